// Package stripe removes the stripes of a sinogram, which become rings in its
// slice. Package correct is its public face, and docs/corrections.md has the
// methods and their sources.
package stripe

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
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

// inBands calls do for bands of columns that are narrow enough for the first-level cache.
func (s Sinogram) inBands(ctx context.Context, do func(band run)) error {
	const width = 512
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

// innerMean sorts values, and returns the mean of their middle half.
func innerMean(values []float32) float64 {
	slices.Sort(values)
	inner, sum := values[len(values)/4:len(values)-len(values)/4], 0.0
	for _, value := range inner {
		sum += float64(value)
	}
	return sum / float64(len(inner))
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
