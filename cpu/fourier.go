package cpu

import (
	"cmp"
	"context"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

const (
	tileBytes = linogram.Block * pointBytes
	// gridMargin is the room at each end of a grid for the cells beyond it.
	gridMargin = 16
	// resampledRun is the number of points that are resampled and transposed within the first-level cache.
	resampledRun = 128
)

// fourierLayout says where the Fourier method keeps its work. The lanes hold the views, the frequencies
// and the lines of one slice in turn, so a lone slice is as fast as many.
type fourierLayout struct {
	*contract.Tables
	workers int
	// together is the number of slices that go through each stage at once, so that every thread has work.
	together int
	// A slice's spectra are tiles in (band of frequencies, batch of views) order, and
	// its transformed grids tiles in (block of lines, band) order.
	batches, bands int
	// blocks are those that the region touches, for each half of the views.
	blocks [2]contract.Span
}

func newFourierLayout(t *contract.Tables, slices, threads int) fourierLayout {
	const tasksPerThread, leastBytes = 8, 4 << 20
	l := fourierLayout{
		Tables: t, workers: threads,
		batches: ceilDiv(len(t.Views), linogram.Block), bands: t.Linogram.Frequencies() / vector.Lanes,
	}
	l.blocks = contract.LineBlocks(t.Region)
	enough := max(ceilDiv(tasksPerThread*threads, l.bands), leastBytes/(tileBytes*(l.spectraTiles()+l.lineTiles())))
	l.together = max(1, min(slices, enough))
	return l
}

func (l fourierLayout) spectraTiles() int { return l.bands * l.batches }
func (l fourierLayout) lineTiles() int    { return l.bands * max(l.blocks[0].Len(), l.blocks[1].Len()) }

func (l fourierLayout) bytes() int64 {
	return int64(l.together*tileBytes*(l.spectraTiles()+l.lineTiles()) + l.workers*l.scratchBytes())
}

// fourierSpace is one worker's memory, which the stages use in turn.
type fourierSpace struct {
	filterSpace
	tile []float32
}

// space lays out a worker's memory. Its lines have room for a filtered view, a grid, or a line of the slice.
func (l fourierLayout) space(a *arena) fourierSpace {
	t := l.Linogram
	line := max(l.Resampled.Len()+linogram.Slack, t.Across.Len()+3*gridMargin)
	return fourierSpace{
		filterSpace: newWideFilterSpace(a, l.Tables, t.Along.Len(), line),
		tile:        take[float32](a, linogram.Block*resampledRun),
	}
}

func (l fourierLayout) scratchBytes() int {
	var a arena
	l.space(&a)
	return a.used
}

// fourier is the work on some slices.
type fourier struct {
	fourierLayout
	workers
	loops          *linogram.Set
	source         *lines
	spectra, lines []linogram.Tile
	inside         []contract.Span // the unmasked columns of each of the region's rows
}

func (b *Backend) runFourier(ctx context.Context, dst []float32, w workers, source *lines) error {
	pixels := w.tables.Region.Dx() * w.tables.Region.Dy()
	f := &fourier{
		fourierLayout: newFourierLayout(w.tables, len(dst)/pixels, b.threads),
		workers:       w, loops: linogram.Loops.For(b.features), source: source,
	}
	for y := f.Region.Min.Y; y < f.Region.Max.Y; y++ {
		f.inside = append(f.inside, f.Inside(y).Intersect(contract.Span{From: f.Region.Min.X, To: f.Region.Max.X}))
	}
	var errs [3]error
	f.spectra, errs[0] = mem.Get[linogram.Tile](&b.filtered, f.together*f.spectraTiles())
	f.lines, errs[1] = mem.Get[linogram.Tile](&b.quantised, f.together*f.lineTiles())
	f.scratch, errs[2] = b.scratch.Bytes(b.threads * f.scratchBytes())
	err := cmp.Or(errs[:]...)
	for first := 0; first < len(dst)/pixels && err == nil; first += f.together {
		count := min(f.together, len(dst)/pixels-first)
		// each runs some tasks for every slice. An error means that ctx has ended, and then none runs.
		each := func(name string, tasks int, do func(space fourierSpace, slice, task int)) {
			err = f.stage(ctx, name, count*tasks, func(a *arena, i int) { do(f.space(a), i/tasks, i%tasks) })
		}
		each("filter", f.batches, func(space fourierSpace, slice, batch int) {
			f.transformViews(space, f.spectra[slice*f.spectraTiles():], first+slice, batch)
		})
		for half, blocks := range f.blocks {
			each("backproject", f.bands, func(space fourierSpace, slice, task int) {
				// The highest frequencies take longest.
				f.transformGrids(space, f.lines[slice*f.lineTiles():], f.spectra[slice*f.spectraTiles():], half, f.bands-1-task)
			})
			each("backproject", blocks.Len(), func(space fourierSpace, slice, task int) {
				points := f.transformLines(space, f.lines[slice*f.lineTiles()+task*f.bands:], blocks.From+task)
				if out := dst[(first+slice)*pixels:]; half == linogram.AlongColumns {
					f.storeColumns(out, points, blocks.From+task)
				} else {
					f.addRows(space, out, points, blocks.From+task)
				}
			})
		}
	}
	return err
}

// transformViews filters and resamples a batch of one row's views, and stores their spectra.
func (f *fourier) transformViews(space fourierSpace, spectra []linogram.Tile, row, batch int) {
	t := f.Linogram
	views := contract.Span{To: linogram.Block}.Shift(batch * linogram.Block).Intersect(contract.Span{To: len(t.Views)})
	points := f.filterBatch(space.filterSpace, f.source, views, contract.Span{From: row, To: row + 1}, 1)
	used := f.Used.Shift(-f.Resampled.From)
	f.transpose(space.lines[used.From:], space.pitch, mem.Cast[float32](points[f.Left+f.Used.From:]), linogram.Block,
		used.Len(), linogram.Block)
	for line := range linogram.Block {
		clear(space.lines[line*space.pitch:][:used.From])
		clear(space.lines[line*space.pitch:][used.To:f.Resampled.Len()])
	}
	clear(space.tile)
	for first := 0; first < t.Along.Len(); first += resampledRun {
		run := min(resampledRun, t.Along.Len()-first)
		for i, view := range t.Views[views.From:views.To] {
			line := i%2*vector.Lanes + i/2
			position := view.Origin + int64(first)*int64(view.Step) - int64(f.Resampled.From+1)<<linogram.PositionBits
			f.loops.Resample(space.tile[line*resampledRun:][:run], space.lines[line*space.pitch:][:space.pitch],
				int(position), int(view.Step), view.Weight)
		}
		f.transpose(mem.Cast[float32](points[first:]), linogram.Block, space.tile, resampledRun, linogram.Block, run)
	}
	t.Along.Forward(f.loops, points)
	for band := range f.bands {
		f.loops.Untangle(spectra[band*f.batches+batch][:], points, t.Mirrors[band*vector.Lanes:][:vector.Lanes])
	}
}

// transformGrids spreads a half of the views on the grids of a band, and stores what those give each line.
func (f *fourier) transformGrids(space fourierSpace, lines, spectra []linogram.Tile, half, band int) {
	t, first := f.Linogram, band*vector.Lanes
	from, to := t.Cells(half, first+vector.Lanes)
	from, to = from&^7, (to+7)&^7         // whole blocks are transposed fastest
	pitch := 2*space.pitch - vector.Lanes // an odd number of cache lines
	for grid := range vector.Lanes {
		clear(space.lines[grid*pitch+2*(gridMargin+from):][:2*(to-from)])
	}
	f.loops.Spread(space.lines, mem.Cast[float32](spectra[band*f.batches:]), mem.Cast[[3]int32](t.Halves[half]),
		t.Taps, pitch, first, int(t.Origin+gridMargin<<linogram.SlopeBits))
	points := space.points[:t.Across.Len()]
	from, to = max(from, 0), min(to, len(points))
	clear(points[:from])
	clear(points[to:])
	f.transpose(mem.Cast[float32](points[from:]), vector.Lanes, space.lines[2*(gridMargin+from):], pitch,
		vector.Lanes, 2*(to-from))
	t.Across.Forward(f.loops, points)
	sorted, turned := mem.Cast[vector.Point](space.tile), space.tile[tileBytes/4:][:tileBytes/4]
	for i := range f.blocks[half].Len() {
		for line, place := range t.Places[(f.blocks[half].From+i)*linogram.Block:][:linogram.Block] {
			sorted[line] = points[place]
		}
		f.transpose(turned, linogram.Block, space.tile, linogram.Block, linogram.Block, linogram.Block)
		f.set.Stream(mem.Cast[byte](lines[i*f.bands+band][:]), mem.Cast[byte](turned))
	}
	f.set.Fence()
}

// transformLines returns the pixels of a block of lines, with a point for each place along the whole slice.
func (f *fourier) transformLines(space fourierSpace, tiles []linogram.Tile, block int) []vector.Point {
	t, points := f.Linogram, space.points
	points[t.Along.Place(t.Frequencies())] = vector.Point{}
	for band := range f.bands {
		f.loops.Tangle(points, tiles[band][:], t.Mirrors[band*vector.Lanes:][:vector.Lanes], t.Scales[block*linogram.Block:])
	}
	t.Along.Inverse(f.loops, points)
	return points[t.First:]
}

// storeColumns starts a slice with a block of its columns.
func (f *fourier) storeColumns(slice []float32, points []vector.Point, block int) {
	left := block * linogram.Block
	columns := contract.Span{From: left, To: left + linogram.Block}
	for i, inside := range f.inside {
		if y, inside := f.Region.Min.Y+i, inside.Intersect(columns); inside.Len() > 0 {
			copy(f.row(slice, y)[inside.From-f.Region.Min.X:], points[y][inside.From-left:inside.To-left])
		}
	}
}

// addRows completes a block of a slice's rows.
func (f *fourier) addRows(space fourierSpace, slice []float32, points []vector.Point, block int) {
	top, left, width := block*linogram.Block, f.Region.Min.X, f.Region.Dx()
	f.transpose(space.lines, space.pitch, mem.Cast[float32](points[left:]), linogram.Block, width, linogram.Block)
	for y := max(top, f.Region.Min.Y); y < min(top+linogram.Block, f.Region.Max.Y); y++ {
		inside := f.inside[y-f.Region.Min.Y].Shift(-left)
		row, from, to := f.row(slice, y), min(inside.From, width), min(inside.To, width)
		clear(row[:from])
		f.loops.Add(row[from:to], space.lines[(y-top)*space.pitch:][from:to], f.Gain)
		clear(row[to:])
	}
}

func (f *fourier) row(slice []float32, y int) []float32 {
	return slice[(y-f.Region.Min.Y)*f.Region.Dx():][:f.Region.Dx()]
}
