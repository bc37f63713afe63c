package decide_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
)

// discs returns a sinogram of 96 columns without its angles. Each disc is x, y, radius and value.
func discs(views int, step float64, all ...[4]float64) input.Arrays {
	const columns = 96
	samples := make([]float32, views*columns)
	for i := range samples {
		sin, cos := math.Sincos(float64(i/columns) * step)
		for _, d := range all {
			u := float64(i%columns) - 47.5 - d[0]*cos - d[1]*sin
			samples[i] += float32(2 * d[3] * math.Sqrt(max(d[2]*d[2]-u*u, 0)))
		}
	}
	return input.Arrays{Projections: array.Of(samples, [3]int{views, 1, columns})}
}

func TestTheEndOfAFullTurnIsTold(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range 200 {
		views, grain := 120+trial%2, [4]float64{25, 5, 8, 0.02}
		steps := views - trial/2%2
		if trial >= 4 {
			sin, cos := math.Sincos(2 * math.Pi * random.Float64())
			grain = [4]float64{25 * cos, 25 * sin, 6 + 4*random.Float64(), 0.02}
		}
		step := 2 * math.Pi / float64(steps)
		recipe := beamline.Recipe(t, discs(views, step, [4]float64{0, 0, 20, 0.01}, grain), "center=middle")
		if got := recipe.Scan.Angles[1]; math.Abs(got-step) > 1e-9 {
			t.Errorf("%d views of %v: a turn has %.1f steps, want %d", views, grain, 2*math.Pi/got, steps)
		}
	}
}

func TestAttenuationThatRoundingWouldEraseIsRefused(t *testing.T) {
	for value, refused := range map[float64]bool{1e-22: true, 1e-15: true, 1e-12: false} {
		_, _, err := beamline.Try(t, discs(60, math.Pi/60, [4]float64{6, 0, 10, value}), "center=middle signal=attenuation")
		if refused != (err != nil) || refused && !strings.Contains(err.Error(), "multiply them") {
			t.Errorf("%g: got %v", value, err)
		}
	}
}
