package survey

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Sways reports whether the center of mass of a sample of attenuation follows a sinusoid
// of rate times its views' angles, and clearly none at another rate. If the angles are
// right, the rate is 1 for any object that stays in sight.
func Sways(s Sample, angles []float64, rate, other float64) bool {
	const fewest, evenMass, leastSway, better = 12, 1.1, 0.003, 5
	masses, centers := make([]float64, len(angles)), make([]float64, len(angles))
	for view := range angles {
		for _, lines := range s.rows {
			for point, value := range lines[view] {
				masses[view], centers[view] = masses[view]+value, centers[view]+float64(value*float64(point))
			}
		}
		centers[view] /= masses[view] * float64(s.points())
	}
	if len(angles) < fewest || !(slices.Max(masses) < evenMass*slices.Min(masses)) {
		return false
	}
	misfit := sinusoidMisfit(centers, angles, other)
	return misfit > leastSway && misfit > better*sinusoidMisfit(centers, angles, rate)
}

// sinusoidMisfit returns the root mean square of what a constant and a sinusoid of rate times the angles leave of values.
func sinusoidMisfit(values, angles []float64, rate float64) float64 {
	var one, sin, cos []float64
	for _, angle := range angles {
		one, sin, cos = append(one, 1), append(sin, math.Sin(rate*angle)), append(cos, math.Cos(rate*angle))
	}
	rest := slices.Clone(values)
	terms := [][]float64{one, sin, cos, rest}
	for i, term := range terms[:3] { // Gram-Schmidt
		for _, later := range terms[i+1:] {
			floats.AddScaled(later, -floats.Dot(later, term)/floats.Dot(term, term), term)
		}
	}
	return math.Sqrt(floats.Dot(rest, rest) / float64(len(rest)))
}
