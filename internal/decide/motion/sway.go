package motion

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/linear"
)

// split returns what is smooth over the angles in some values, but for their mean, and the rest without that too.
// Chance is the root mean square that the first would have if the values were all like the second.
func split(values, angles []float64) (sway, jitter []float64, chance float64) {
	const perRadian, viewsToOne, most = 3, 16, 40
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
		sway = append(sway, value-jitter[view]-multiples[0])
	}
	return sway, jitter, linear.RootMeanSquare(jitter) * math.Sqrt(float64(len(waves))/float64(len(values)))
}

func along(axis int, shifts [][2]float64) (values []float64) {
	for _, shift := range shifts {
		values = append(values, shift[axis])
	}
	return values
}

// dropSway takes the sway off the shifts along one axis. The coarse detail of a truncated scan does not determine that.
func dropSway(shifts [][2]float64, axis int, angles []float64) {
	sway, _, _ := split(along(axis, shifts), angles)
	for view, by := range sway {
		shifts[view][axis] -= by
	}
}

// strayOf returns the share by which a view's sum exceeds its model's, times the width of its shadow.
func (s *search) strayOf(view []float32, model func(row int) []float32) float64 {
	var excess, sum, first, second float64
	for row := range s.Height {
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

// vetSway leaves out a sideways sway that may be no motion. A sway shows only in a view's coarsest features, such as its
// center of mass, which a hardened or scattered beam moves too. That also changes the view's sum, as no motion does.
func (s *search) vetSway(found *Found) {
	const beyondChance = 3
	sway, _, chance := split(along(0, found.Shifts), s.Angles)
	doubt, _, _ := split(s.astray, s.Angles)
	size := linear.RootMeanSquare(sway)
	if size > beyondChance*chance && size < linear.RootMeanSquare(doubt) {
		dropSway(found.Shifts, 0, s.Angles)
		found.Doubted, found.Errors[0] = size, max(found.Errors[0], size/2)
	}
}
