package flats

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// WarnOfMotion warns if the first flats differ in a pattern that stands out from their noise, and reports whether they do.
func WarnOfMotion(ctx context.Context, q notice.Teller, from sample.Reader) (bool, error) {
	const most, rows, bin, visible = 12, 5, 2, 0.005
	_, height, columns := from.Shape()
	in := from.Input
	if in.Flats == nil || len(in.Flats[0].Used()) < Fewest || columns < 8*bin {
		return false, nil
	}
	used := in.Flats[0].Used()
	read, err := sample.Stored(ctx, in.Flats[0].Frames, from.Resources, [3][]int{subset.Pick(used, subset.Spread(most, len(used))), sample.FixedRows(rows, height), subset.Count(0, columns/bin*bin)})
	if err != nil {
		return false, err
	}
	samples, size := read.Float32s(), read.Shape[1]*read.Shape[2]/bin
	sums, mean := make([]float64, len(samples)/bin), make([]float64, size)
	for i, x := range samples {
		sums[i/bin], mean[i/bin%size] = sums[i/bin]+float64(x), mean[i/bin%size]+float64(x)/float64(read.Shape[0])
	}
	var changes [][]float64
	for frame := range slices.Chunk(sums, size) {
		for k := range frame {
			if frame[k] /= mean[k]; !(math.Abs(frame[k]-1) < 0.5) {
				frame[k] = 1
			}
		}
		// What is even along a row hardly shows in a slice.
		var change []float64
		for row := range slices.Chunk(frame, columns/bin) {
			_, rest := linear.Fit(row, slices.Repeat([]float64{1}, len(row)))
			change = append(change, rest...)
		}
		changes = append(changes, withoutSpots(change))
	}
	weights, _ := components(changes)
	var squares float64
	for _, own := range weights {
		squares += linear.Dot(sumOf(own, changes), sumOf(own, changes)) / float64(size)
	}
	if squares > visible*visible {
		q.Warnf(notice.MovingFlats, "the beam moves: the flats differ in a pattern of %.2g%%, which their mean leaves in the views "+
			"as streaks and rings: give --flat-model dynamic", 100*math.Sqrt(squares))
	}
	return squares > visible*visible, nil
}

// withoutSpots zeroes the few values that are far larger than the rest, as zingers are.
func withoutSpots(values []float64) []float64 {
	const usual, far = 0.95, 3
	sizes := make([]float64, len(values))
	for k, value := range values {
		sizes[k] = math.Abs(value)
	}
	slices.Sort(sizes)
	for k, value := range values {
		if math.Abs(value) > far*sizes[int(usual*float64(len(sizes)))] {
			values[k] = 0
		}
	}
	return values
}
