package motion

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/linear"
)

// A drift has at most so many half waves in a radian: a few, or about one in a turn.
const anyDrift, slowDrift = 3, 0.6 / math.Pi

// HelixDrift is the root mean square, in the scan's rows, of the least slow drift along the axis that a helix shows.
// That stretches the object and hardly blurs it, so the model's own errors can mimic half as much.
const HelixDrift = 0.4

// split returns what is smooth over the angles in some values, but for their mean, and the rest without that too.
// Chance is the root mean square that the first would have if the values were all like the second.
func split(values, angles []float64, perRadian float64) (drift, jitter []float64, chance float64) {
	const viewsToOne, most = 16, 100
	first, span := slices.Min(angles), slices.Max(angles)-slices.Min(angles)
	waves := make([][]float64, 1+min(int(perRadian*span), len(angles)/viewsToOne, most))
	for k := range waves {
		for _, angle := range angles {
			_, cos := exact.SincosTurns(float64(k) * (angle - first) / (2 * span))
			waves[k] = append(waves[k], cos)
		}
	}
	multiples, jitter := linear.Fit(values, waves...)
	for view, value := range values {
		drift = append(drift, value-jitter[view]-multiples[0])
	}
	return drift, jitter, linear.RootMeanSquare(jitter) * math.Sqrt(float64(len(waves))/float64(len(values)))
}

func along(axis int, shifts [][2]float64) (values []float64) {
	for _, shift := range shifts {
		values = append(values, shift[axis])
	}
	return values
}

// dropDrift takes the drift off the shifts along one axis, unless its root mean square reaches a limit.
func dropDrift(shifts [][2]float64, axis int, angles []float64, perRadian, limit float64) {
	drift, _, _ := split(along(axis, shifts), angles, perRadian)
	if linear.RootMeanSquare(drift) >= limit {
		return
	}
	for view, by := range drift {
		shifts[view][axis] -= by
	}
}

// strayOf returns the share by which a view's sum exceeds its model's, times the width of its shadow.
func (s *search) strayOf(view []float32, model func(row int) []float32) float64 {
	var excess, sum, first, second float64
	for row := range s.Rows {
		expected := model(row)
		for k, value := range view[row*s.Columns:][:s.Columns] {
			weight, place := math.Abs(float64(expected[k])), float64(k)
			excess += float64(value - expected[k])
			sum, first, second = sum+weight, first+float64(weight*place), second+float64(weight*place*place)
		}
	}
	if sum == 0 {
		return 0
	}
	return excess / sum * math.Sqrt(max(0, second/sum-float64(first/sum*(first/sum))))
}

// vetDrift leaves out a sideways drift that may be no motion. A drift shows only in a view's coarsest features, such as its
// center of mass, which a hardened or scattered beam moves too. That also changes the view's sum, as no motion does.
func (s *search) vetDrift(found *Found) {
	const beyondChance = 3
	drift, _, chance := split(along(0, found.Shifts), s.Angles, anyDrift)
	doubt, _, _ := split(s.astray, s.Angles, anyDrift)
	size := linear.RootMeanSquare(drift)
	if size > beyondChance*chance && size < linear.RootMeanSquare(doubt) {
		dropDrift(found.Shifts, 0, s.Angles, anyDrift, math.Inf(1))
		found.Doubted, found.Errors[0] = size, max(found.Errors[0], size/2)
	}
}
