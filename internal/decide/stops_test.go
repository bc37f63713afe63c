package decide_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
	"github.com/tomogl/tomogl/recon"
)

// stops returns the codes that deciding on a scan gives, and those of them that stop a run.
func stops(t *testing.T, a input.Arrays, line string) (all, stopping []notice.Code) {
	t.Helper()
	_, said, err := beamline.Try(t, a, line)
	if err != nil {
		t.Fatal(err)
	}
	return said.Codes, slices.DeleteFunc(slices.Clone(said.Codes), func(c notice.Code) bool { return !c.Stops() })
}

// Symmetric objects that drift, or that leave the detector, can look as if their angles were wrong.
func TestRightAnglesNeverStopARun(t *testing.T) {
	tally(t, 60, 0, []string{"tube", "lattice", "square"}, func(seed int, kind string) string {
		s := newScene(seed, kind, float64(180+seed%2*180))
		if share := s.random.Float64() * float64(s.columns); seed%2 == 0 {
			s.center = 0.1*float64(s.columns) + 0.3*share
		} else {
			s.drift = 0.1 * share
		}
		if _, codes := stops(t, s.arrays(), s.centered()); len(codes) > 0 {
			return fmt.Sprint(s, codes)
		}
		return ""
	})
}

// drawn returns attenuation with a little noise, from a function of the angle and of the places across and down a frame.
func drawn(views, rows, columns int, span float64, value func(angle, across, down float64) float64) input.Arrays {
	random, angles := rand.New(rand.NewPCG(1, 2)), recon.EvenAngles(views, span)
	var samples []float32
	for _, angle := range angles {
		for i := range rows * columns {
			across, down := float64(i%columns)-recon.Middle(columns), float64(i/columns)-recon.Middle(rows)
			samples = append(samples, float32(value(angle, across, down)+0.002*random.NormFloat64()))
		}
	}
	return input.Arrays{Projections: array.Of(samples, [3]int{views, rows, columns}), Angles: angles}
}

func ball(radius, x, y float64) float64 { return math.Sqrt(max(0, radius*radius-x*x-y*y)) / radius }

func TestOnlyAProvenCauseStopsARun(t *testing.T) {
	const middle = "signal=attenuation center=middle"
	for name, c := range map[string]struct {
		scan input.Arrays
		line string
		want notice.Code
	}{
		"a horizontal axis": {drawn(60, 64, 64, math.Pi, func(a, x, y float64) float64 {
			return ball(10, x, y-14*math.Sin(a+0.4))
		}), middle, notice.Axes},
		"a ball that sags": {drawn(60, 64, 64, math.Pi, func(a, x, y float64) float64 {
			return ball(16, x, y-2*a)
		}), middle, notice.DoubtfulAxes},
		"a beam whose stripes wander": {drawn(60, 64, 64, math.Pi, func(a, x, y float64) float64 {
			return ball(20, x, 0) + 0.04*math.Sin(y/3+a*a)
		}), middle, ""},
		"an object past the near edge": {drawn(90, 1, 96, 2*math.Pi, func(a, x, _ float64) float64 {
			return ball(50, x+32.5-9*math.Sin(a), 0)
		}), "signal=attenuation center=15", notice.OffsetAxis},
		"radians that were taken for degrees": {drawn(60, 1, 64, math.Pi*math.Pi/180, func(_, x, _ float64) float64 {
			return ball(20, x, 0)
		}), middle, notice.OneView},
		"a small object near that edge": {drawn(90, 1, 96, 2*math.Pi, func(a, x, _ float64) float64 {
			return ball(6, x+27.5-3*math.Sin(a), 0)
		}), "signal=attenuation center=20", notice.Truncated},
	} {
		if all, codes := stops(t, c.scan, c.line); !slices.Contains(all, c.want) && c.want != "" || len(codes) > 0 != c.want.Stops() {
			t.Errorf("%s gives %q, want %s", name, all, c.want)
		}
	}
}
