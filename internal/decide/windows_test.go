package decide

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestHalfTurnsAreFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		degrees       func(view int) float64
		views, stride int
	}{
		"rising":         {func(v int) float64 { return 6 * float64(v) }, 30, 30},
		"falling":        {func(v int) float64 { return 77 - 6*float64(v) }, 30, 30},
		"wrapping":       {func(v int) float64 { return 6 * float64(v%60) }, 30, 30},
		"starting again": {func(v int) float64 { return 6 * float64(v%30) }, 30, 30},
		"with both ends": {func(v int) float64 { return 6 * float64(v%31) }, 30, 31},
		"jittering":      {func(v int) float64 { return 6*float64(v) + 0.3*random.NormFloat64() }, 30, 30},
		"interlaced":     {func(v int) float64 { return 6*float64(v) + []float64{0, 3, 1.5, 4.5}[v/30%4] }, 30, 30},
		"turning back":   {func(v int) float64 { return 180 - math.Abs(180-6*float64(v%60)) }, 30, 30},
		"golden":         {func(v int) float64 { return 111.246 * float64(v) }, 0, 30},
	} {
		angles := make([]float64, 8*c.stride)
		for view := range angles {
			angles[view] = c.degrees(view) * degree
		}
		turns := turnsOf(angles, math.Pi)
		if len(turns) != min(8, c.views) {
			t.Errorf("%s: the half turns are %v", name, turns)
		}
		for i, turn := range turns {
			if turn.Start != i*c.stride || turn.Len() != c.views {
				t.Errorf("%s: the half turns are %v", name, turns)
				break
			}
		}
	}
}
