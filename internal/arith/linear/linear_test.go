package linear_test

import (
	"math"
	"testing"

	"github.com/tomogl/tomogl/internal/arith/linear"
)

func TestFitFindsALineAndSkipsARepeatedTerm(t *testing.T) {
	// The values are 2 + 3x, and something that is orthogonal to both terms.
	one, x, twice := []float64{1, 1, 1}, []float64{0, 1, 2}, []float64{0, 2, 4}
	multiples, rest := linear.Fit([]float64{3, 3, 9}, one, x, twice)
	for i, want := range []float64{2, 3, 0, 1, -2, 1} {
		if got := append(multiples, rest...)[i]; math.Abs(got-want) > 1e-12 {
			t.Fatalf("got %v and %v", multiples, rest)
		}
	}
}
