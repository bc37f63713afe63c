package cpu

import (
	"cmp"
	"context"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// resampledRun is the number of points that are resampled and transposed within the first-level cache.
const resampledRun = 128

// fourierLayout says where the Fourier method keeps its work. The lanes hold the views, the frequencies
// and the lines of one slice in turn, so a lone slice is as fast as many.
type fourierLayout struct {
	*contract.Tables
	workers int
	// together is the number of slices that go through each stage at once, so that every thread has work.
	together int
	tiling
}

func newFourierLayout(t *contract.Tables, slices, threads int) fourierLayout {
	const tasksPerThread, leastBytes = 8, 4 << 20
	l := fourierLayout{Tables: t, workers: threads, tiling: newTiling(len(t.Views), t.Linogram.Along.Len(), t.Region)}
	enough := max(ceilDiv(tasksPerThread*threads, l.bands), leastBytes/(tileBytes*(l.spectraTiles()+l.lineTiles())))
	l.together = max(1, min(slices, enough))
	return l
}

func (l fourierLayout) bytes() int64 {
	return int64(l.together*tileBytes*(l.spectraTiles()+l.lineTiles()) + l.workers*l.scratchBytes())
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
	source *lines
	grids  *gridding
}

func (b *Backend) runFourier(ctx context.Context, dst []float32, w workers, source *lines) error {
	pixels := w.tables.Region.Dx() * w.tables.Region.Dy()
	f := &fourier{fourierLayout: newFourierLayout(w.tables, len(dst)/pixels, b.threads), workers: w, source: source}
	f.grids = newGridding(&f.workers, linogram.Loops.For(b.features), f.Linogram, f.Region, f.Inside, f.Gain)
	var errs [3]error
	var spectra, lines []linogram.Tile
	spectra, errs[0] = mem.Get[linogram.Tile](&b.filtered, f.together*f.spectraTiles())
	lines, errs[1] = mem.Get[linogram.Tile](&b.quantised, f.together*f.lineTiles())
	f.scratch, errs[2] = b.scratch.Bytes(b.threads * f.scratchBytes())
	err := cmp.Or(errs[:]...)
	for first := 0; first < len(dst)/pixels && err == nil; first += f.together {
		count := min(f.together, len(dst)/pixels-first)
		// each runs some tasks for every slice. An error means that ctx has ended, and then none runs.
		each := func(name string, tasks int, do func(space fourierSpace, slice, task int)) {
			err = f.stage(ctx, name, count*tasks, func(a *arena, i int) { do(f.space(a), i/tasks, i%tasks) })
		}
		each("filter", f.batches, func(space fourierSpace, slice, batch int) {
			f.transformViews(space, spectra[slice*f.spectraTiles():], first+slice, batch)
		})
		for half, blocks := range f.blocks {
			each("backproject", f.bands, func(space fourierSpace, slice, task int) {
				// The highest frequencies take longest.
				f.grids.transformGrids(space, lines[slice*f.lineTiles():], spectra[slice*f.spectraTiles():], half, f.bands-1-task)
			})
			each("backproject", blocks.Len(), func(space fourierSpace, slice, task int) {
				f.grids.addLines(space, dst[(first+slice)*pixels:], lines[slice*f.lineTiles():], half, task)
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
			f.grids.loops.Resample(space.tile[line*resampledRun:][:run], space.lines[line*space.pitch:][:space.pitch],
				int(position), int(view.Step), view.Weight)
		}
		f.transpose(mem.Cast[float32](points[first:]), linogram.Block, space.tile, resampledRun, linogram.Block, run)
	}
	f.grids.storeSpectra(spectra, points, batch)
}
