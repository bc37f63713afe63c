package axis

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/exact"
)

// In local tomography the rays cross features far outside the field of view, which
// pass faster than the seam's fits can follow. If most of the sample lies to one
// side of the axis they all pass one way, and every row is shifted alike. So a
// truncated object is searched again as if it were this many detectors wide.
const wideObject = 8

// truncated reports whether the object seems to reach past the detector.
func (s Scan) truncated(turn circle) bool {
	const blocks, share = 32, 0.1
	size := max(1, s.Columns/blocks)
	level := func(view, first int) (sum float64) {
		for row := range s.Rows {
			for _, value := range s.sinogram(row)[view*s.Columns+first:][:size] {
				sum += float64(value)
			}
		}
		return sum
	}
	// Each end of the half turn counts apart, since an edge that was levelled as air is as often below zero as above.
	n, most := len(turn.views), 8
	for _, views := range [][]int{turn.views[:min(n, most)], turn.views[max(0, n-most):]} {
		levels := make([]float64, s.Columns/size)
		for i := range levels {
			for _, view := range views {
				levels[i] += level(view, i*(s.Columns-size)/(len(levels)-1))
			}
			levels[i] = math.Abs(levels[i])
		}
		if max(levels[0], levels[len(levels)-1]) > share*slices.Max(levels) {
			return true
		}
	}
	return false
}

// checkedBy returns a result if the search for a wide object agrees with it, and else the
// better of the two. That search is noisier, but has only about half of the shift.
func (r Result) checkedBy(wide Result) Result {
	const slight, plain = 0.15, 0.25 // columns
	if wide.evidence() == 0 || r.evidence() == 0 {
		return r
	}
	sin, cos := exact.Sincos(wide.Tilt)
	apart := math.Abs(wide.Center + (r.Row-wide.Row)*sin/cos - r.Center)
	switch {
	case apart <= slight:
		return r
	case apart > max(plain, 1.5*wide.Error) && (wide.Doubt == "" || r.Doubt != ""):
		return wide.withError(float64(0.3 * min(apart, 2)))
	}
	return r.withError(float64(apart / 2))
}

// withError returns the result with one more source of error.
func (r Result) withError(columns float64) Result {
	r.Error = math.Sqrt(float64(r.Error*r.Error) + float64(columns*columns))
	r.Confidence = min(r.Confidence, confidence(r.Error/mostError))
	if r.Doubt == "" && r.Error > mostError {
		r.Doubt = "the object is much wider than the detector, so " + uncertainBy(r.Error)
	}
	return r
}
