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
	_, firstRow := t.Slab(scan.FirstSlice, scan.FirstRow, 0)
	_, read := t.Footprint(slices)
	held, firstView, err := scan.Holding(ctx, t.Around(views))
	if err != nil {
		return recon.Scan{}, stats, err
	}
	start, rows, columns := time.Now(), t.Rows(slices), t.Rebin.From.Columns
	if shape := held.Samples.Shape; shape[2] != columns || read.From < firstRow || read.To > firstRow+shape[1] {
		return recon.Scan{}, stats, fmt.Errorf("the rows %d:%d of %d columns are needed, but the scan has the rows %d:%d of %d",
			read.From, read.To, columns, firstRow, firstRow+shape[1], shape[2])
	}
	made, err := mem.Get[float32](&r.made, views.Len()*rows.Len()*t.Columns)
	if err != nil {
		return recon.Scan{}, stats, err
	}
	size := frameBytes(read.Len(), columns)
	frames, err := r.frame.Bytes(threads * size)
	if err != nil {
		return recon.Scan{}, stats, err
	}
	// Rows may be normalised several times, so only the counter counts their repairs.
	source := newLines(vector.Best(), held)
	counter := &lines{set: source.set, samples: source.samples, planes: source.planes, scattered: source.scattered, counted: source.counted}
	countedViews, countedRows := t.Counted(slices)
	err = parallel.For(ctx, threads, views.Len(), func(worker, i int) error {
		frame, space := newFrame(&arena{space: frames[worker*size:][:size]}, read.Len(), columns)
		normalise := func(from *lines, view int, rows contract.Span) func(row int) []float32 {
			line := func(row int) []float32 { return frame[(row-read.From)*columns:][:columns] }
			from.read(space, contract.Span{To: 1}.Shift(view-firstView), rows.Shift(-firstRow), func(_, row int) []float32 { return line(row + firstRow) })
			return line
		}
		view := views.From + i
		if view >= countedViews.From && view < countedViews.To && countedRows.Len() > 0 {
			normalise(counter, view, countedRows)
		}
		own := made[i*rows.Len()*t.Columns:][:rows.Len()*t.Columns]
		t.Rebin.Make(func(row int) []float32 { return own[(row-rows.From)*t.Columns:][:t.Columns] }, view, rows,
			func(view int, rows contract.Span) func(row int) []float32 { return normalise(source, view, rows) })
		return nil
	})
	stats = counter.stats()
	stats.Stages = map[string]time.Duration{"rebin": time.Since(start)}
	return recon.Scan{Samples: array.Of(made, [3]int{views.Len(), rows.Len(), t.Columns}), FirstRow: rows.From, FirstSlice: slices.From}, stats, err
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
