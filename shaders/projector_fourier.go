//go:build cgo && !darwin

package shaders

import (
	"slices"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
)

// setGrids gives the projector what it needs to sum lines by Fourier transforms. Its last tables let tangle.comp take views as they lie.
func (p *projector) setGrids() {
	t := p.Shear.Linogram
	p.grids = gridding{
		&block{e: p.e, job: &job{compute: p.q}, part: contract.Span{To: 1}, shared: glctx.Uniforms{}},
		new(fourierSpace), t, roundUp(len(p.Angles), linogram.Block),
	}
	f, bytes := p.grids.space, gridBytes(&p.Spec)
	f.setTables(p.q, t)
	for i, buffer := range []*glctx.Buffer{&f.work, &f.spectra, &f.lines} {
		p.q.Reserve(buffer, bytes[i])
	}
	places := make([]int32, p.grids.allViews)
	for view := range places {
		places[view] = int32(view)
	}
	glctx.Set(p.q, &p.last[0], places)
	glctx.Set(p.q, &p.last[1], slices.Repeat([]float32{1}, len(places)))
}

// paired is lines of samples that share signals two by two, as paired.glsl describes them.
type paired struct {
	signals
	samples  *glctx.Buffer
	uniforms glctx.Uniforms
}

// pairedViews returns a run of the sheared views. Two of them that are so far apart share a signal.
func (p *projector) pairedViews(views contract.Span, apart int) paired {
	along := p.grids.tables.Along.Len()
	s := signals{&p.grids.space.work, along, roundUp(views.Len(), 2*apart) / 2, workSignals}
	return paired{s, p.tables[1], s.uniforms(glctx.Uniforms{
		"lines": [2]int{views.From, views.To}, "apart": apart, "strides": [2]int{along, 1}, "places": [2]int{0, along}, "isMasked": false, "adds": false,
	})}
}

// pairedLines returns a slice's columns or its rows.
func (p *projector) pairedLines(volume *glctx.Buffer, half int) paired {
	t, pairs, strides := p.grids.tables, roundUp(p.Side, linogram.Block)/2, [2]int{1, p.Side}
	if half == linogram.AlongRows {
		strides = [2]int{p.Side, 1}
	}
	s := signals{&p.grids.space.lines, t.Along.Len(), pairs, pairs}
	return paired{s, volume, s.uniforms(glctx.Uniforms{
		"lines": [2]int{0, p.Side}, "apart": linogram.Block / 2, "strides": strides, "places": [2]int{t.First, t.First + p.Side},
		"isMasked": true, "adds": half == linogram.AlongRows, "rounder": float32(linogram.Rounder),
	})}
}

// move runs to_signals or from_signals.
func (p *projector) move(name string, lines paired) {
	p.grids.run(name, [3]int{ceilDiv(lines.points, threads), lines.count, 1}, lines.uniforms, lines.buffer, lines.samples, p.tables[0])
}

// fourierBack takes the sheared views to a slice. Its twin is in cpu/projector_fourier.go.
func (p *projector) fourierBack(volume *glctx.Buffer) {
	g, t := p.grids, p.grids.tables
	for first := 0; first < len(p.Angles); first += 2 * workSignals {
		run := contract.Span{From: first, To: min(first+2*workSignals, len(p.Angles))}
		g.shared["firstView"], g.shared["views"] = first, run.Len()
		p.step("backproject", func() {
			views := p.pairedViews(run, 1)
			p.move("to_signals", views)
			g.storeSpectra(views.signals)
		})
	}
	for half := range 2 {
		lines := p.pairedLines(volume, half)
		for first := 0; first < t.Frequencies(); first += workSignals {
			p.step("backproject", func() { g.transformGrids(half, first, contract.Span{To: 2 * lines.count / linogram.Block}) })
		}
		p.step("backproject", func() {
			g.transform(lines.signals, t.Along, &g.space.along, false)
			p.move("from_signals", lines)
		})
	}
}

// fourierForward is the transpose of fourierBack.
func (p *projector) fourierForward(volume *glctx.Buffer) {
	g, f, t, bytes := p.grids, p.grids.space, p.grids.tables, gridBytes(&p.Spec)
	p.q.Fill(&f.spectra, 0, bytes[1], 0)
	for half, spokes := range t.Halves {
		if len(spokes) == 0 {
			continue
		}
		p.step("project", func() {
			lines := p.pairedLines(volume, half)
			p.move("to_signals", lines)
			g.transform(lines.signals, t.Along, &f.along, true)
		})
		for first := 0; first < t.Frequencies(); first += workSignals {
			p.step("project", func() {
				grids, uniforms := g.grids(first)
				uniforms["side"], uniforms["along"], uniforms["count"] = p.Side, t.Along.Len(), len(spokes)
				p.q.Fill(&f.work, 0, bytes[0], 0)
				g.run("untangle_lines", [3]int{ceilDiv(p.Side, threads), grids.count, 1}, uniforms, &f.work, &f.mirrors, &f.places, &f.scales, &f.lines)
				g.transform(grids, t.Across, &f.across, false)
				g.run("interpolate", [3]int{ceilDiv(len(spokes), threads), grids.count, 1}, uniforms, &f.work, &f.spokes[half], &f.spectra, &f.taps)
			})
		}
	}
	spectra := signals{&f.spectra, g.allViews, t.Frequencies(), t.Frequencies()}
	for first := 0; first < len(p.Angles); first += 2 * workSignals {
		p.step("project", func() {
			views := p.pairedViews(contract.Span{From: first, To: min(first+2*workSignals, len(p.Angles))}, linogram.Block/2)
			g.tangle(spectra, 0, contract.Span{To: 2 * views.count / linogram.Block}.Shift(first/linogram.Block), &p.last[0], &p.last[1], &f.work)
			g.transform(views.signals, t.Along, &f.along, false)
			p.move("from_signals", views)
		})
	}
}
