// Package stripe removes the stripes of a sinogram, which become rings in its
// slice. Package correct is its public face, and docs/methods.md has the
// methods and their sources.
package stripe

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// Sinogram is the work on one sinogram. Its methods change Samples in place.
type Sinogram struct {
	// Samples are finite, and in (view, column) order.
	Samples []float32
	Columns int
	// Order lists the views by rising angle.
	Order   []int
	Threads int
	// Changes, unless it is nil, is told all that is done to Samples.
	Changes *Changes
}

// Changes repeat what was done to a sinogram on each of its lines alone, with the same bits.
type Changes []func(line []float32, view int)

func (c *Changes) add(change func(line []float32, view int)) {
	if c != nil {
		*c = append(*c, change)
	}
}

// line returns the view with the i-th smallest angle.
func (s Sinogram) line(i int) []float32 { return s.Samples[s.Order[i]*s.Columns:][:s.Columns] }

// each runs tasks that cannot fail.
func (s Sinogram) each(ctx context.Context, tasks int, do func(worker, task int)) error {
	return parallel.For(ctx, s.Threads, tasks, func(worker, task int) error {
		do(worker, task)
		return nil
	})
}

// inBands calls do for bands of columns, of which each thread gets one.
func (s Sinogram) inBands(ctx context.Context, do func(band run)) error {
	width := block * ceilDiv(s.Columns, block*parallel.Threads(s.Threads))
	return s.each(ctx, ceilDiv(s.Columns, width), func(_, task int) {
		do(run{task * width, min(s.Columns, (task+1)*width)})
	})
}

// run is the columns from start up to but without stop.
type run struct{ start, stop int }

// innerRuns returns the runs of marked columns that have a neighbour on both sides.
func innerRuns(marked []bool) (runs []run) {
	for start := 0; start < len(marked); start++ {
		stop := start
		for stop < len(marked) && marked[stop] {
			stop++
		}
		if start > 0 && stop > start && stop < len(marked) {
			runs = append(runs, run{start, stop})
		}
		start = stop
	}
	return runs
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// quantile returns the value that a share of the values are below.
func quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)))]
}

// innerMean returns the mean of the middle half of sorted values.
func innerMean(values []float32) float64 {
	inner, sum := values[len(values)/4:len(values)-len(values)/4], 0.0
	for _, value := range inner {
		sum += float64(value)
	}
	return sum / float64(len(inner))
}

// ballot sorts the votes that some lines cast on each of 32 columns.
type ballot struct {
	program       []lanes.Exchange
	cast, ranked  []lanes.Point // a point for each line
	votes, sorted []float32
}

func newBallot(lines int) *ballot {
	return &ballot{lanes.Sorter(lines), make([]lanes.Point, lines), make([]lanes.Point, lines), make([]float32, lines), make([]float32, lines)}
}

// count sorts what has been cast.
func (b *ballot) count() {
	copy(b.ranked, b.cast)
	sortPoints(b.ranked, b.program)
}

// column returns the votes on one column: as they were cast, and sorted.
func (b *ballot) column(lane int) (votes, sorted []float32) {
	for i := range b.votes {
		b.votes[i], b.sorted[i] = b.cast[i][lane], b.ranked[lanes.Place(i, len(b.ranked))][lane]
	}
	return b.votes, b.sorted
}

// sortPoints runs a program of [lanes.Sorter].
func sortPoints(points []lanes.Point, program []lanes.Exchange) {
	values := mem.Cast[float32](points)
	lanes.Best().AddScaled(values, values, float32(math.Copysign(0, -1))) // turns -0 into 0, and changes nothing else
	lanes.Best().ExchangeValues(points, program)
}

// medians returns the running median of a row of points.
func medians(median *lanes.Median, points []lanes.Point) []lanes.Point {
	dst := make([]lanes.Point, len(points))
	median.Apply(lanes.Best(), dst, points, 0, make([]lanes.Point, median.Slots()))
	return dst
}

// outliers marks the values that stand out, by algorithm 4 of Vo et al. A line
// through the middle half of the sorted values spans the noise, which is taken
// to be at least floor.
func outliers(values []float64, snr, floor float64) []bool {
	n, sorted := len(values), slices.Sorted(slices.Values(values))
	middle := float64(float64(n-1) / 2)
	var sum, moment, squares float64
	for i := n / 4; i < n-n/4; i++ {
		x := float64(i) - middle
		sum, moment, squares = sum+sorted[i], moment+float64(x*sorted[i]), squares+float64(x*x)
	}
	mean, noise := sum/float64(n-n/4*2), max(floor, moment/max(squares, 1)*float64(n-1))
	extreme, threshold := float64(noise*(0.5+snr)), float64(noise*(0.5+float64(snr/2)))
	marked := make([]bool, n)
	for k, value := range values {
		marked[k] = sorted[n-1]-mean >= extreme && value-mean > threshold || mean-sorted[0] >= extreme && mean-value > threshold
	}
	return marked
}
