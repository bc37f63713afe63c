package cpu

import (
	"image"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

func projectorTiling(spec *rays.Spec) tiling {
	along, _ := spec.Sheared()
	return newTiling(len(spec.Angles), along, image.Rect(0, 0, spec.Side, spec.Side))
}

// gridSpace is a worker's memory for projecting by Fourier transforms.
type gridSpace struct {
	fourierSpace
	stretch stretchSpace
}

func newGridSpace(a *arena, spec *rays.Spec) (s gridSpace) {
	along, _ := spec.Sheared()
	s.pitch = oddLines(along + 3*gridMargin)
	s.points, s.lines = take[vector.Point](a, along), take[float32](a, linogram.Block*s.pitch)
	s.tile, s.stretch = take[float32](a, tileBytes/2), newStretchSpace(a, spec)
	return s
}

// overGrids runs tasks, each in its space.
func (p *projector) overGrids(stage string, tasks int, do func(space gridSpace, task int)) {
	p.each(stage, tasks, func(a *arena, task int) { do(newGridSpace(a, &p.Spec), task) })
}

// batch returns the views that share a transform.
func (p *projector) batch(i int) contract.Span {
	return contract.Span{From: i * linogram.Block, To: min((i+1)*linogram.Block, len(p.Angles))}
}

// fourierBack is the Fourier method on sheared views.
func (p *projector) fourierBack(volume, views []float32) {
	g, lines, spectra := p.grids, mem.Cast[linogram.Tile](p.slice), mem.Cast[linogram.Tile](p.sheared)
	p.overGrids("backproject", g.batches, func(space gridSpace, batch int) {
		own := p.batch(batch)
		if clear(space.stretch.detector); own.Len() < linogram.Block {
			clear(space.lines)
		}
		for i := range own.Len() {
			p.toSheared(space.lines[(i%2*vector.Lanes+i/2)*space.pitch:][:len(space.points)], space.stretch, views, own.From+i)
		}
		p.transpose(mem.Cast[float32](space.points), linogram.Block, space.lines, space.pitch, linogram.Block, len(space.points))
		g.storeSpectra(spectra, space.points, batch)
	})
	for half, blocks := range g.blocks {
		p.overGrids("backproject", g.bands, func(space gridSpace, task int) {
			g.transformGrids(space.fourierSpace, lines, spectra, half, g.bands-1-task)
		})
		p.overGrids("backproject", blocks.Len(), func(space gridSpace, block int) { g.addLines(space.fourierSpace, volume, lines, half, block) })
	}
}

// fourierForward takes the transposes of fourierBack's steps, from the last to the first.
func (p *projector) fourierForward(views, volume []float32) {
	g, lines, spectra := p.grids, mem.Cast[linogram.Tile](p.slice), mem.Cast[linogram.Tile](p.sheared)
	for band := range g.bands { // the last batch need not be full
		spectra[(band+1)*g.batches-1] = linogram.Tile{}
	}
	for half, blocks := range g.blocks {
		p.overGrids("project", blocks.Len(), func(space gridSpace, block int) { g.transformLines(space.fourierSpace, lines, volume, half, block) })
		p.overGrids("project", g.bands, func(space gridSpace, task int) {
			g.interpolate(space.fourierSpace, spectra, lines, half, g.bands-1-task)
		})
	}
	unscaled := slices.Repeat([]float32{1}, linogram.Block)
	p.overGrids("project", g.batches, func(space gridSpace, batch int) {
		points, own := g.join(space.fourierSpace, spectra[batch:], g.batches, unscaled), p.batch(batch)
		p.transpose(space.lines[gridMargin:], space.pitch, mem.Cast[float32](points), linogram.Block, len(points), linogram.Block)
		clear(space.stretch.sheared)
		for i := range own.Len() {
			line := space.lines[i*space.pitch+gridMargin-1:][:len(points)+2]
			line[0], line[len(points)+1] = 0, 0
			p.toColumns(views, space.stretch, line, 0, len(points), own.From+i)
		}
	})
}

// transformLines stores the scaled spectra of a block of a whole slice's lines. They are tiles in
// (band, block) order, each with a point for each line.
func (g *gridding) transformLines(space fourierSpace, lines []linogram.Tile, slice []float32, half, block int) {
	t, side := g.linogram, len(g.inside)
	own, pixels := contract.Span{From: block * linogram.Block, To: min((block+1)*linogram.Block, side)}, space.points[t.First:]
	clear(space.points)
	if half == linogram.AlongColumns {
		for y, inside := range g.inside {
			if inside = inside.Intersect(own); inside.Len() > 0 {
				copy(pixels[y][inside.From-own.From:], g.row(slice, y)[inside.From:inside.To])
			}
		}
	} else {
		g.transpose(mem.Cast[float32](pixels), linogram.Block, slice[own.From*side:], side, own.Len(), side)
		for x, inside := range g.inside { // the mask is symmetric
			inside = inside.Intersect(own).Shift(-own.From)
			if inside.Len() == 0 {
				pixels[x] = vector.Point{}
			} else if inside.Len() < own.Len() {
				clear(pixels[x][:inside.From])
				clear(pixels[x][inside.To:])
			}
		}
	}
	t.Along.Forward(g.loops, space.points)
	turned := space.tile[tileBytes/4:][:tileBytes/4]
	for band := range g.bands {
		g.loops.UntangleLines(mem.Cast[vector.Point](space.tile), space.points, g.mirrors(band), t.Scales[own.From:])
		g.transpose(turned, linogram.Block, space.tile, linogram.Block, linogram.Block, linogram.Block)
		g.set.Stream(mem.Cast[byte](lines[band*g.blocks[half].Len()+block][:]), mem.Cast[byte](turned))
	}
	g.set.Fence()
}

// interpolate makes the grids of a band from the lines' spectra, and takes the terms of a half of the views from them.
func (g *gridding) interpolate(space fourierSpace, spectra, lines []linogram.Tile, half, band int) {
	t := g.linogram
	points, own := space.points[:t.Across.Len()], mem.Cast[vector.Point](lines[band*g.blocks[half].Len():])
	clear(points)
	for line, place := range t.Places[:len(g.inside)] {
		points[place] = own[line]
	}
	t.Across.Inverse(g.loops, points)
	from, to, pitch := g.cells(space, half, band)
	space.clearCells(pitch, min(from, 0), 0)
	space.clearCells(pitch, len(points), max(to, len(points)))
	from, to = max(from, 0), min(to, len(points))
	g.transpose(space.lines[2*(gridMargin+from):], pitch, mem.Cast[float32](points[from:]), vector.Lanes, 2*(to-from), vector.Lanes)
	g.loops.Interpolate(mem.Cast[float32](spectra[band*g.batches:]), space.lines, mem.Cast[[3]int32](t.Halves[half]),
		t.Taps, pitch, band*vector.Lanes, int(t.Origin+gridMargin<<linogram.SlopeBits))
}
