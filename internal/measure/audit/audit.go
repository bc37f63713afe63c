// Package audit holds a scan against itself: each flat and dark against its group, each view against its
// neighbours, and samples against full scale.
package audit

import (
	"math"
	"slices"
)

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// quantile returns that quantile of some values, or 0 if there are none.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[int(math.Round(q*float64(len(sorted)-1)))]
}

func median(values []float64) float64 { return quantile(values, 0.5) }

func medianOfThree(a, b, c float64) float64 { return max(min(a, b), min(max(a, b), c)) }

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

// fillIn replaces each value that is not finite by the last one that is. It reports false if none is.
func fillIn(values []float64) bool {
	first := slices.IndexFunc(values, finite)
	if first < 0 {
		return false
	}
	last := values[first]
	for k, value := range values {
		if finite(value) {
			last = value
		}
		values[k] = last
	}
	return true
}
