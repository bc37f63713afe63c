//go:build cgo && !darwin

package shaders

import (
	"maps"
	"slices"
	"sort"

	"github.com/tomogl/tomogl/internal/arith/contract"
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
	if p.General != nil {
		p.geometry["present"] = p.Rows
		glctx.Set(p.q, table(), p.General.Columns)
		glctx.Set(p.q, &p.last[0], p.General.Matrices)
		return
	}
	if p.Shear != nil {
		length, _ := p.Sheared()
		maps.Copy(p.geometry, glctx.Uniforms{
			"samples": length, "allViews": len(p.Angles), "firstTurned": p.Shear.First, "pad": rays.Pad,
		})
		p.q.Reserve(table(), shearedBytes(&p.Spec, p.shapes[recon.Volume][2]))
		glctx.Set(p.q, table(), p.Shear.Views)
		if p.Fourier {
			p.setGrids()
			return
		}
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
	p.Restrict(nil)
}

// Restrict implements [recon.Restricting].
func (p *projector) Restrict(views []bool) {
	p.used, p.sheaves = views, p.SheavesOf(views)
	for half, sheaves := range p.sheaves {
		if len(sheaves) > 0 || views == nil {
			glctx.Set(p.q, &p.last[half], sheaves)
		}
	}
}

// usedRuns returns the runs of some views that are projected, counted from their first.
func (p *projector) usedRuns(views contract.Span) (runs []contract.Span) {
	if p.used == nil {
		return []contract.Span{{To: views.Len()}}
	}
	for i, used := range p.used[views.From:views.To] {
		if used {
			runs = append(runs, contract.Span{From: i, To: i + 1})
		}
	}
	return runs
}

// bound returns the buffers of the projector's shaders, in the order of their bindings.
func (p *projector) bound(volume, views *glctx.Buffer, last int) []*glctx.Buffer {
	return slices.Concat([]*glctx.Buffer{volume, views}, p.tables, []*glctx.Buffer{&p.last[last]})
}

// shader returns the function that runs one of the projector's shaders on so many samples, each of that many terms.
func (p *projector) shader(stage string, volume, views *glctx.Buffer) func(name string, samples, terms, last int, uniforms glctx.Uniforms) {
	return func(name string, samples, terms, last int, uniforms glctx.Uniforms) {
		buffers := p.bound(volume, views, last)
		p.run(stage, programKey{name: name, variant: p.variant}, samples/p.variant.slices, terms*p.variant.slices, uniforms, buffers...)
	}
}

func (p *projector) Forward(views, volume recon.Buffer) {
	if p.Shear != nil {
		run, shape := p.shader("project", p.buffers[volume][0], p.buffers[views][0]), p.shapes[recon.Views]
		if p.Fourier {
			p.fourierForward(p.buffers[volume][0])
		} else {
			run("shear", shearedBytes(&p.Spec, shape[2])/4, p.Side, 0, glctx.Uniforms{"isBack": false})
		}
		run("stretch", shape[0]*shape[1]*shape[2], 1, 0, glctx.Uniforms{"isBack": false})
		return
	}
	rows, rowSamples := p.parts(volume)
	parts, samples := p.parts(views)
	name, orders := "forward", []int{1, -1}
	if p.General != nil {
		name = "general_forward"
	}
	if len(rows) == 1 {
		orders = []int{0}
	}
	for _, order := range orders {
		for step := range rows {
			own, part := rows[step], p.buffers[volume][step]
			if order < 0 {
				own = rows[len(rows)-1-step]
			}
			if order != 0 {
				part = p.window(0, volume, contract.Span{From: own.From * rowSamples, To: (own.To + 1) * rowSamples})
			}
			for i, lines := range parts {
				buffers, each := p.bound(part, p.buffers[views][i], 0), samples/p.variant.slices
				for _, run := range p.usedRuns(lines) {
					p.runSome("project", programKey{name: name, variant: p.variant}, contract.Span{From: run.From * each, To: run.To * each},
						p.Side*p.variant.slices, glctx.Uniforms{
							"firstRay": lines.From * p.Columns, "owned": [2]int{own.From, own.To},
							"order": order, "isFirst": step == 0, "isLast": step == len(rows)-1,
						}, buffers...)
				}
			}
		}
	}
}

func (p *projector) Back(volume, views recon.Buffer) {
	if p.General != nil {
		p.generalBack(volume, views)
		return
	}
	parts, samples := p.parts(volume)
	if p.Shear != nil {
		run := p.shader("backproject", p.buffers[volume][0], p.buffers[views][0])
		run("stretch", shearedBytes(&p.Spec, p.shapes[recon.Views][2])/4, 1, 1, glctx.Uniforms{"isBack": true})
		if p.Fourier {
			p.fourierBack(p.buffers[volume][0])
		} else {
			run("shear", p.Side*samples, len(p.Angles), 1, glctx.Uniforms{"isBack": true})
		}
		return
	}
	// A voxel next to the source is met by more rays, and by more rows of each.
	most := max(1, int(mostTurns/16*p.Nearest()*p.Nearest()))
	for i, rows := range parts {
		p.q.Fill(p.buffers[volume][i], 0, 4*rows.Len()*samples, 0)
		for half, sheaves := range p.sheaves {
			firstOf := func(view int) int {
				return sort.Search(len(sheaves), func(i int) bool { return int(sheaves[i].View) >= view })
			}
			for j, own := range p.spans[recon.Views] {
				run, first := p.shader("backproject", p.buffers[volume][i], p.buffers[views][j]), firstOf(own.From)
				for _, some := range cut(firstOf(own.To)-first, most) {
					run("back", rows.Len()*samples, some.Len(), half, glctx.Uniforms{
						"isTurned": half == rays.Columns, "sheafRange": [2]int{first + some.From, first + some.To},
						"firstRow": rows.From, "firstRay": own.From * p.Columns,
					})
				}
			}
		}
	}
}
