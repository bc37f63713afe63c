package correct_test

import (
	"math"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/correct"
)

func TestAPolynomialOnLinesOfAnyLength(t *testing.T) {
	p := correct.Polynomial{0.5, 1, -0.25}
	for n := 1; n < 10; n++ {
		line := uniform(n)
		got := slices.Clone(line)
		if largest := p.Apply(got, got); largest != slices.Max(line) {
			t.Errorf("the largest of %v is not %g", line, largest)
		}
		for k, x := range line {
			if want := 0.5 + x - x*x/4; math.Abs(float64(got[k]-want)) > 1e-6 {
				t.Errorf("sample %d of %d is %g, want %g", k, n, got[k], want)
			}
		}
	}
	if peak, none := p.RisesTo(), (correct.Polynomial{0, 1, 0.2}).RisesTo(); math.Abs(peak-2) > 0.01 || !math.IsInf(none, 1) {
		t.Errorf("they rise to %g and %g, want 2 and no end", peak, none)
	}
}
