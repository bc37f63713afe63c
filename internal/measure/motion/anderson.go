package motion

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/linear"
)

// anderson is the state of Anderson acceleration. A drift that is smooth over the views bends the model nearly as
// it moves them, so each round takes off only a small share of it.
type anderson struct{ results, steps [][]float64 }

func flat(shifts [][2]float64) (all []float64) {
	for _, shift := range shifts {
		all = append(all, shift[0], shift[1])
	}
	return all
}

func minus(a, b []float64) []float64 {
	difference := make([]float64, len(a))
	for i := range a {
		difference[i] = a[i] - b[i]
	}
	return difference
}

// accelerate takes the shifts before and after a round, and moves the latter to the mix of all rounds' results whose steps
// cancel best. It returns the root mean square of the whole change.
func (h *anderson) accelerate(before []float64, after [][2]float64) (moved float64) {
	result := flat(after)
	step := minus(result, before)
	var terms [][]float64
	for _, earlier := range h.steps {
		terms = append(terms, minus(step, earlier))
	}
	shares, _ := linear.Fit(step, terms...)
	leap := make([]float64, len(result))
	for k, share := range shares {
		for i, earlier := range h.results[k] {
			leap[i] += float64(share * (earlier - result[i]))
		}
	}
	h.results, h.steps = append(h.results, result), append(h.steps, step)
	// The rounds are linear only over a fraction of a pixel.
	const farthest = 0.25
	scale := min(1, farthest/math.Sqrt(linear.Dot(leap, leap)/float64(len(after))))
	for i, by := range leap {
		after[i/2][i%2] += float64(scale * by)
	}
	change := minus(flat(after), before)
	return math.Sqrt(linear.Dot(change, change) / float64(len(after)))
}
