package correct_test

import (
	"math"
	"testing"

	"github.com/tomogl/tomogl/correct"
)

func TestPhaseRetrievalSmoothsOblongPixelsByTheSameLength(t *testing.T) {
	const rows, columns, period, aspect, ripple = 256, 16, 32, 3, 0.05
	p := correct.Paganin{DeltaBeta: 500, Energy: 25, Distance: 10, PixelSize: 1e-4, Aspect: aspect}
	filter, err := correct.NewPhaseFilter(p, rows, columns)
	if err != nil {
		t.Fatal(err)
	}
	src, dst := make([]float32, rows*columns), make([]float32, rows*columns)
	for i := range src {
		src[i] = float32(-math.Log(1 + ripple*math.Cos(2*math.Pi*float64(i/columns)/period)))
	}
	if _, err := filter.Apply(dst, src, nil, 0, rows); err != nil {
		t.Fatal(err)
	}
	turns := p.Length() / aspect * 2 * math.Pi / period
	if got, want := math.Exp(-float64(dst[rows/2*columns]))-1, ripple/(1+turns*turns); math.Abs(got/want-1) > 0.01 {
		t.Errorf("the ripple is left with %g, want %g", got, want)
	}
}
