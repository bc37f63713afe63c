package job

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// rangeSlices is the number of whole slices from which the automatic range is decided.
const rangeSlices = 9

// rangeFinder decides the values that an integer output can hold.
type rangeFinder struct {
	Pass
	low, high float64
}

func (j *Job) newRangeFinder(backend recon.Backend) (*rangeFinder, error) {
	whole, err := j.Replan(image.Rect(0, 0, j.Size, j.Size))
	if err != nil {
		return nil, err
	}
	// Eight bits are too few to spend on a slice's outliers.
	outliers := 0
	if j.settings.Type == array.Uint8 {
		outliers = whole.Pixels() / 10000
	}
	_, rows, _ := j.shape()
	f := &rangeFinder{NewPass("finding the range", backend, whole, subset.Spread(rangeSlices, rows/j.rowBin)), math.Inf(1), math.Inf(-1)}
	f.Store = func(_ context.Context, _ stack.Range, results []float32, _ prepare.Repairs) error {
		for slice := range slices.Chunk(results, whole.Pixels()) {
			f.low, f.high = min(f.low, -largest(slice, -1, outliers)), max(f.high, largest(slice, +1, outliers))
		}
		return nil
	}
	return f, nil
}

// largest returns the largest of sign times each value, once that many larger ones are left out.
func largest(values []float32, sign float32, skip int) float64 {
	top := slices.Repeat([]float32{-math.MaxFloat32}, skip+1) // rising
	for _, value := range values {
		if value *= sign; value > top[0] {
			at, _ := slices.BinarySearch(top, value)
			copy(top, top[1:at])
			top[at-1] = value
		}
	}
	return float64(top[0])
}

// findRange returns the range of the fixed slices, with a margin for the others.
func (j *Job) findRange(ctx context.Context, f *rangeFinder) ([2]float64, error) {
	if _, err := j.Stream(ctx, f.Pass); err != nil {
		return [2]float64{}, err
	}
	margin := float64(0.05 * (f.high - f.low))
	if margin == 0 {
		margin = max(1, math.Abs(f.high))
	}
	// A few digits, so that what is printed can be given as --range.
	digits := 3 + max(0, len(strconv.FormatFloat(max(f.high, -f.low)/margin, 'f', 0, 64))-2)
	short := func(x float64) float64 {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits, 64), 64)
		return x
	}
	limits := [2]float64{short(f.low - margin), short(f.high + margin)}
	j.report.Note(fmt.Sprintf("range: %g:%g (a guess from %s of the whole scan: --range sets another)", limits[0], limits[1], count(len(f.Slices), "slice")))
	return limits, nil
}
