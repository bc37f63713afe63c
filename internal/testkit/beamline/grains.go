package beamline

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/recon"
)

// Grains returns uint16 counts of balls along the axis, with noise, two flats and a dark. The line has the settings of
// the scan's geometry, whose views make so many turns. The balls lie within the detector's width, and the height that it sweeps.
func Grains(t testing.TB, line string, turns float64, views, rows, columns int) input.Arrays {
	t.Helper()
	angles := recon.EvenAngles(views, turns*2*math.Pi)
	trajectory, err := Settings(t, line).Trajectory(columns, rows, angles)
	if err != nil {
		t.Fatal(err)
	}
	random, pixel := rand.New(rand.NewPCG(3, 4)), trajectory.AtAxis(trajectory.PixelWidth)
	radius := 0.6 * pixel * min(trajectory.Center, float64(columns)-trajectory.Center)
	height := max(0.6*float64(rows)*trajectory.AtAxis(trajectory.PixelHeight), math.Abs(trajectory.Pitch)*(turns-1))
	if trajectory.Orbit == geometry.Laminography {
		height = radius / 2
	}
	lengths := make([]float64, views*rows*columns)
	for range 12 + int(8*height/radius) {
		at := geometry.Vector{radius * (random.Float64() - 0.5) * 1.4, radius * (random.Float64() - 0.5) * 1.4, height * (random.Float64() - 0.5)}
		size := radius * (0.12 + 0.15*random.Float64())
		for i := range views {
			view, reach := trajectory.View(i), 1.6*size/pixel
			x, y := view.Project(at)
			for row := max(0, int(y-reach)); row < min(rows, int(y+reach)+2); row++ {
				for column := max(0, int(x-reach)); column < min(columns, int(x+reach)+2); column++ {
					end, direction := view.Ray(float64(column), float64(row))
					aside := at.Minus(end).Without(direction.Unit())
					lengths[(i*rows+row)*columns+column] += 2 * math.Sqrt(max(0, size*size-aside.Dot(aside)))
				}
			}
		}
	}
	frames := func(n int, attenuation func(i int) float64) array.Array {
		counts := make([]uint16, n*rows*columns)
		for i := range counts {
			counts[i] = uint16(dark + beam*math.Exp(-attenuation(i))*(1+0.005*random.NormFloat64()))
		}
		return array.Of(counts, [3]int{n, rows, columns})
	}
	return input.Arrays{
		Projections: frames(views, func(i int) float64 { return lengths[i] / radius }),
		Angles:      angles,
		Flats:       frames(2, func(int) float64 { return 0 }),
		Darks:       frames(1, func(int) float64 { return math.Inf(1) }),
	}
}
