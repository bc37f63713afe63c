package cpu

import (
	"context"
	"fmt"
	"time"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// Rebinner does the part of some plans that the host does for every backend. It normalises a scan, resamples
// it to the detector that the kernel takes, and weights it. Its zero value is ready, and it must be freed.
type Rebinner struct {
	// Threads is as in [Options].
	Threads     int
	made, frame mem.Buffer
}

// Rebin returns some views of what the kernel makes some slices of, which lasts until the next call.
// The slices are counted as [recon.Scan.FirstSlice] is, and from 0 if each has a row of its own.
func (r *Rebinner) Rebin(ctx context.Context, plan *recon.Plan, scan recon.Scan, slices, views geometry.Span) (
	_ recon.Scan, stats recon.Stats, err error,
) {
	t, threads := contract.Of(plan), parallel.Threads(r.Threads)
	_, read := t.Footprint(slices)
	rows, size := t.Rows(slices), frameBytes(read.Len(), t.Rebin.From.Columns)
	made, err := mem.Get[float32](&r.made, views.Len()*rows.Len()*t.Columns)
	if err != nil {
		return recon.Scan{}, stats, err
	}
	work := rebinning{Tables: t, workers: workers{threads: threads, stages: map[string]time.Duration{}}, slices: slices, read: read, rows: rows}
	if work.scratch, err = r.frame.Bytes(threads * size); err != nil {
		return recon.Scan{}, stats, err
	}
	for first := views.From; first < views.To && err == nil; first += contract.RebinViews {
		var own recon.Stats
		own, err = work.run(ctx, made[(first-views.From)*rows.Len()*t.Columns:], scan, contract.Span{From: first, To: min(first+contract.RebinViews, views.To)})
		stats.Add(own)
	}
	stats.Stages = work.stages
	return recon.Scan{Samples: array.Of(made, [3]int{views.Len(), rows.Len(), t.Columns}), FirstRow: rows.From, FirstSlice: slices.From}, stats, err
}

// rebinning is the work on a slab, which reads some of the scan's rows and makes some of the kernel's.
type rebinning struct {
	*contract.Tables
	workers
	slices, read, rows contract.Span
}

// run makes as many views as may be fetched at once.
func (w *rebinning) run(ctx context.Context, made []float32, scan recon.Scan, views contract.Span) (recon.Stats, error) {
	held, firstView, err := scan.Holding(ctx, w.Around(views))
	if err != nil {
		return recon.Stats{}, err
	}
	_, firstRow := w.Slab(scan.FirstSlice, scan.FirstRow, 0)
	columns := w.Rebin.From.Columns
	if shape := held.Samples.Shape; shape[2] != columns || w.read.From < firstRow || w.read.To > firstRow+shape[1] {
		return recon.Stats{}, fmt.Errorf("the rows %d:%d of %d columns are needed, but the scan has the rows %d:%d of %d",
			w.read.From, w.read.To, columns, firstRow, firstRow+shape[1], shape[2])
	}
	// Rows may be normalised several times, so only the counter counts their repairs.
	source := newLines(vector.Best(), held)
	counter := &lines{set: source.set, samples: source.samples, planes: source.planes, scattered: source.scattered, counted: source.counted}
	countedViews, countedRows := w.Counted(w.slices)
	err = w.stage(ctx, "rebin", views.Len(), func(a *arena, i int) {
		frame, space := newFrame(a, w.read.Len(), columns)
		normalise := func(from *lines, view int, rows contract.Span) func(row int) []float32 {
			line := func(row int) []float32 { return frame[(row-w.read.From)*columns:][:columns] }
			from.read(space, contract.Span{To: 1}.Shift(view-firstView), rows.Shift(-firstRow), func(_, row int) []float32 { return line(row + firstRow) })
			return line
		}
		view, own := views.From+i, made[i*w.rows.Len()*w.Columns:]
		if view >= countedViews.From && view < countedViews.To && countedRows.Len() > 0 {
			normalise(counter, view, countedRows)
		}
		w.Rebin.Make(func(row int) []float32 { return own[(row-w.rows.From)*w.Columns:][:w.Columns] }, view, w.rows,
			func(view int, rows contract.Span) func(row int) []float32 { return normalise(source, view, rows) })
	})
	return counter.stats(), err
}

// newFrame returns a worker's room for the attenuation of some of a view's rows.
func newFrame(a *arena, rows, columns int) ([]float32, lineSpace) {
	const largestElement = 8
	return take[float32](a, rows*columns), lineSpace{spare: take[float32](a, columns), packed: take[byte](a, rows*columns*largestElement)}
}

func frameBytes(rows, columns int) int {
	var a arena
	newFrame(&a, rows, columns)
	return a.used
}

// Memory returns the bytes that it holds for that many views of up to that many slices.
func (r *Rebinner) Memory(plan *recon.Plan, slices, views int) int64 {
	t := contract.Of(plan)
	if t.Rebin == nil {
		return 0
	}
	rows, each := t.MostRows(slices), frameBytes(t.MostRead(slices), t.Rebin.From.Columns)
	if t.Rebin.Differentiates {
		each += 2 * 3 * 4 * (rows + 2) * t.Columns // three frames, and as many that await collection
	}
	return 4*int64(views)*int64(rows*t.Columns) + int64(parallel.Threads(r.Threads)*each)
}

// Free gives its memory back.
func (r *Rebinner) Free() {
	r.made.Free()
	r.frame.Free()
}
