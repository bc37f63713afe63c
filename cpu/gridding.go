package cpu

import (
	"image"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

const (
	tileBytes = linogram.Block * pointBytes
	// gridMargin is the room at each end of a grid for the cells beyond it.
	gridMargin = 16
)

// tiling counts the tiles of one slice. Its spectra are tiles in (band of frequencies, batch of views) order, and
// its transformed grids tiles in (block of lines, band) order.
type tiling struct {
	batches, bands int
	// blocks are those that the region touches, for each half of the views.
	blocks [2]contract.Span
}

func newTiling(views, along int, region image.Rectangle) tiling {
	return tiling{ceilDiv(views, linogram.Block), along / 2 / vector.Lanes, contract.LineBlocks(region)}
}

func (t tiling) spectraTiles() int { return t.bands * t.batches }
func (t tiling) lineTiles() int    { return t.bands * max(t.blocks[0].Len(), t.blocks[1].Len()) }

// fourierSpace is one worker's memory, which the stages use in turn.
type fourierSpace struct {
	filterSpace
	tile []float32
}

// clearCells zeroes some cells of a band's grids, which lie in the space's lines.
func (s fourierSpace) clearCells(pitch, from, to int) {
	for grid := range vector.Lanes {
		clear(s.lines[grid*pitch+2*(gridMargin+from):][:2*(to-from)])
	}
}

// gridding takes views to a region of a slice through their spectra, for the Fourier method and for the projector.
type gridding struct {
	tiling
	*workers
	loops    *linogram.Set
	linogram *linogram.Tables
	region   image.Rectangle
	inside   []contract.Span // the unmasked columns of each of the region's rows
	gain     float32
}

func newGridding(w *workers, loops *linogram.Set, t *linogram.Tables, region image.Rectangle, inside func(y int) contract.Span, gain float32) *gridding {
	g := &gridding{tiling: newTiling(len(t.Views), t.Along.Len(), region), workers: w, loops: loops, linogram: t, region: region, gain: gain}
	for y := region.Min.Y; y < region.Max.Y; y++ {
		g.inside = append(g.inside, inside(y).Intersect(contract.Span{From: region.Min.X, To: region.Max.X}))
	}
	return g
}

// mirrors returns those of a band.
func (g *gridding) mirrors(band int) [][2]int32 {
	return g.linogram.Mirrors[band*vector.Lanes:][:vector.Lanes]
}

// storeSpectra transforms a batch of views.
func (g *gridding) storeSpectra(spectra []linogram.Tile, points []vector.Point, batch int) {
	g.linogram.Along.Forward(g.loops, points)
	for band := range g.bands {
		g.loops.Untangle(spectra[band*g.batches+batch][:], points, g.mirrors(band))
	}
}

// cells returns those that a half of the views reaches on the grids of a band, and how far apart the grids lie in a space.
func (g *gridding) cells(space fourierSpace, half, band int) (from, to, pitch int) {
	from, to = g.linogram.Cells(half, (band+1)*vector.Lanes)
	// Whole blocks are transposed fastest, and the pitch is an odd number of cache lines.
	return from &^ 7, (to + 7) &^ 7, 2*space.pitch - vector.Lanes
}

// addLines adds what a half of the views gives one of the region's blocks of lines to a slice. The columns come first.
func (g *gridding) addLines(space fourierSpace, slice []float32, lines []linogram.Tile, half, i int) {
	block := g.blocks[half].From + i
	points := g.join(space, lines[i*g.bands:], 1, g.linogram.Scales[block*linogram.Block:])[g.linogram.First:]
	if half == linogram.AlongColumns {
		g.storeColumns(slice, points, block)
	} else {
		g.addRows(space, slice, points, block)
	}
}

// transformGrids spreads a half of the views on the grids of a band, and stores what those give each line.
func (g *gridding) transformGrids(space fourierSpace, lines, spectra []linogram.Tile, half, band int) {
	t, first := g.linogram, band*vector.Lanes
	from, to, pitch := g.cells(space, half, band)
	space.clearCells(pitch, from, to)
	g.loops.Spread(space.lines, mem.Cast[float32](spectra[band*g.batches:]), mem.Cast[[3]int32](t.Halves[half]),
		t.Taps, pitch, first, int(t.Origin+gridMargin<<linogram.SlopeBits))
	points := space.points[:t.Across.Len()]
	from, to = max(from, 0), min(to, len(points))
	clear(points[:from])
	clear(points[to:])
	g.transpose(mem.Cast[float32](points[from:]), vector.Lanes, space.lines[2*(gridMargin+from):], pitch,
		vector.Lanes, 2*(to-from))
	t.Across.Forward(g.loops, points)
	sorted, turned := mem.Cast[vector.Point](space.tile), space.tile[tileBytes/4:][:tileBytes/4]
	for i := range g.blocks[half].Len() {
		for line, place := range t.Places[(g.blocks[half].From+i)*linogram.Block:][:linogram.Block] {
			sorted[line] = points[place]
		}
		g.transpose(turned, linogram.Block, space.tile, linogram.Block, linogram.Block, linogram.Block)
		g.set.Stream(mem.Cast[byte](lines[i*g.bands+band][:]), mem.Cast[byte](turned))
	}
	g.set.Fence()
}

// join returns the samples of a block of lines, from the tiles of its bands, which are stride apart.
func (g *gridding) join(space fourierSpace, tiles []linogram.Tile, stride int, scales []float32) []vector.Point {
	t, points := g.linogram, space.points
	points[t.Along.Place(t.Frequencies())] = vector.Point{}
	for band := range g.bands {
		g.loops.Tangle(points, tiles[band*stride][:], g.mirrors(band), scales)
	}
	t.Along.Inverse(g.loops, points)
	return points
}

// storeColumns starts a slice with a block of its columns.
func (g *gridding) storeColumns(slice []float32, points []vector.Point, block int) {
	left := block * linogram.Block
	columns := contract.Span{From: left, To: left + linogram.Block}
	for i, inside := range g.inside {
		if y, inside := g.region.Min.Y+i, inside.Intersect(columns); inside.Len() > 0 {
			copy(g.row(slice, y)[inside.From-g.region.Min.X:], points[y][inside.From-left:inside.To-left])
		}
	}
}

// addRows completes a block of a slice's rows.
func (g *gridding) addRows(space fourierSpace, slice []float32, points []vector.Point, block int) {
	top, left, width := block*linogram.Block, g.region.Min.X, g.region.Dx()
	g.transpose(space.lines, space.pitch, mem.Cast[float32](points[left:]), linogram.Block, width, linogram.Block)
	for y := max(top, g.region.Min.Y); y < min(top+linogram.Block, g.region.Max.Y); y++ {
		inside := g.inside[y-g.region.Min.Y].Shift(-left)
		row, from, to := g.row(slice, y), min(inside.From, width), min(inside.To, width)
		clear(row[:from])
		g.loops.Add(row[from:to], space.lines[(y-top)*space.pitch:][from:to], g.gain)
		clear(row[to:])
	}
}

func (g *gridding) row(slice []float32, y int) []float32 {
	return slice[(y-g.region.Min.Y)*g.region.Dx():][:g.region.Dx()]
}
