//go:build cgo && !darwin

package shaders

import (
	"maps"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/recon"
)

func (p *projector) setTables() {
	p.geometry = glctx.Uniforms{
		"side": p.Side, "columns": p.Columns,
		"slices": p.shapes[recon.Volume][2] / p.variant.slices, "rows": p.shapes[recon.Views][2] / p.variant.slices,
	}
	table := func() *glctx.Buffer {
		p.tables = append(p.tables, new(glctx.Buffer))
		return p.tables[len(p.tables)-1]
	}
	glctx.Set(p.q, table(), p.Inside)
	if p.Shear != nil {
		length, _ := p.Sheared()
		maps.Copy(p.geometry, glctx.Uniforms{
			"samples": length, "allViews": len(p.Angles), "firstTurned": p.Shear.First, "pad": rays.Pad,
		})
		p.q.Reserve(table(), shearedBytes(&p.Spec, p.shapes[recon.Volume][2]))
		glctx.Set(p.q, table(), p.Shear.Views)
		glctx.Set(p.q, &p.last[0], p.Shear.Forward)
		glctx.Set(p.q, &p.last[1], p.Shear.Back)
		return
	}
	cone := p.Cone()
	maps.Copy(p.geometry, glctx.Uniforms{
		"isCone": p.Rows > 0, "center": float32(p.Center), "near": float32(1 / p.Distance),
		"pad": cone.Pad, "nearest": cone.Nearest, "planeRow": cone.Row, "planeSlice": cone.Slice,
		"lastRow": cone.LastRow, "lastSlice": cone.LastSlice,
	})
	glctx.Set(p.q, table(), p.Rays)
	glctx.Set(p.q, table(), p.Depths)
	glctx.Set(p.q, table(), p.Obliquity)
	for half, sheaves := range p.Sheaves {
		glctx.Set(p.q, &p.last[half], sheaves)
	}
}

// shader returns the function that runs one of the projector's shaders on so many samples, each of that many terms.
func (p *projector) shader(stage string, volume, views recon.Buffer) func(name string, samples, terms, last int, uniforms glctx.Uniforms) {
	return func(name string, samples, terms, last int, uniforms glctx.Uniforms) {
		buffers := slices.Concat([]*glctx.Buffer{p.buffers[volume], p.buffers[views]}, p.tables, []*glctx.Buffer{&p.last[last]})
		p.run(stage, programKey{name: name, variant: p.variant}, samples/p.variant.slices, terms*p.variant.slices, uniforms, buffers...)
	}
}

func (p *projector) Forward(views, volume recon.Buffer) {
	run := p.shader("project", volume, views)
	count, samples := p.lines(views)
	if p.Shear == nil {
		run("forward", count*samples, p.Side, 0, nil)
		return
	}
	run("shear", shearedBytes(&p.Spec, p.shapes[recon.Views][2])/4, p.Side, 0, glctx.Uniforms{"isBack": false})
	run("stretch", count*samples, 1, 0, glctx.Uniforms{"isBack": false})
}

func (p *projector) Back(volume, views recon.Buffer) {
	run := p.shader("backproject", volume, views)
	count, samples := p.lines(volume)
	if p.Shear != nil {
		run("stretch", shearedBytes(&p.Spec, p.shapes[recon.Views][2])/4, 1, 1, glctx.Uniforms{"isBack": true})
		run("shear", count*samples, len(p.Angles), 1, glctx.Uniforms{"isBack": true})
		return
	}
	p.q.Fill(p.buffers[volume], 0, 4*count*samples, 0)
	// A voxel next to the source is met by more rays, and by more rows of each.
	step := max(1, int(mostTurns/16*p.Nearest()*p.Nearest()))
	for half, sheaves := range p.Sheaves {
		for first := 0; first < len(sheaves); first += step {
			last := min(first+step, len(sheaves))
			run("back", count*samples, last-first, half, glctx.Uniforms{"isTurned": half == rays.Columns, "sheafRange": [2]int{first, last}})
		}
	}
}
