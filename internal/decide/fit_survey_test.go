package decide_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
	"github.com/tomogl/tomogl/recon"
)

var (
	benches    = flag.Int("benches", 0, "seeded crooked benches in the fit's survey, beside twice three times as many right ones; docs/validation.md has 100")
	firstBench = flag.Int("first-bench", 0, "the first seed of that survey")
)

// fitCodes are the warnings that the fit gives.
var fitCodes = []notice.Code{
	notice.Axes, notice.Direction, notice.WrongSpan, notice.AngleSpan, notice.Geometry, notice.Calibration, notice.UnlikeTurns,
	notice.DoubtfulAxes, notice.DoubtfulDirection, notice.DoubtfulTurns, notice.Motion, notice.OppositeViews, notice.Tilt,
}

// flawed returns a scan whose geometry is right, with some flaws of a real one.
func flawed(seed int) *specimen {
	s := newSpecimen(5000 + seed)
	s.rows = oneOf(s, 1, 12, 24, 48)
	s.photons = oneOf(s, 300, 3e3, 2e4, 5e4)
	s.stripes, s.hardening = oneOf(s, 0, 0.003, 0.02), oneOf(s, 0, 0.1, 0.3)
	s.scatter, s.waver = oneOf(s, 0, 0.02, 0.08), oneOf(s, 0, 0.01, 0.04)
	switch turns := oneOf(s, 0, 0, 0, 0, 0.6, 2, 3); {
	case turns > 0:
		s.angles = recon.EvenAngles(len(s.angles), turns*2*math.Pi)
		if s.kind != "local" && s.IntN(2) == 0 {
			s.source = s.between(2.5, 6) * float64(s.columns)
		}
	case s.kind == "centred rod" && s.IntN(2) == 0:
		s.object = s.object[:1]
	}
	if seed%3 == 2 {
		s.offsetAxis()
	}
	return s
}

// harsh returns a small scan whose geometry is right, and the settings of its orbit. Many have no detail, and most have gross flaws.
func harsh(seed int) (s *specimen, line string) {
	s = newSpecimen(20000 + seed)
	s.rows, s.photons = oneOf(s, 8, 8, 24, 48), oneOf(s, 2e3, 3e4)
	s.stripes, s.hardening, s.waver = oneOf(s, 0, 0, 0.03), oneOf(s, 0, 0, 0.3), oneOf(s, 0, 0, 0.04)
	s.spots, s.drift, s.fringes = oneOf(s, 0, 2e-4, 1e-3), oneOf(s, 0, 0, 0.02), oneOf(s, 0, 0, 2.)
	shrink := oneOf(s, 0.4, 0.7, 1)
	for i := range s.object {
		e := &s.object[i]
		e.x, e.y, e.z, e.radius, e.height, e.value = shrink*e.x, shrink*e.y, shrink*e.z, shrink*e.radius, shrink*e.height, e.value/shrink
	}
	if s.object[0].radius > 0.42*float64(s.columns) {
		s.kind = "local"
	}
	s.object = s.object[:oneOf(s, 1, 4, len(s.object))]
	views, turns := oneOf(s, 90, 121, 200), oneOf(s, 0.5, 0.65, 1, 1, 2, 3)
	if s.source = 0; turns > 0.5 && s.kind != "local" && s.IntN(3) > 0 {
		s.source = s.between(2, 20) * float64(s.columns)
	}
	s.angles = recon.EvenAngles(views, 2*math.Pi*turns)
	switch centered := fmt.Sprintf("center=%g ", s.center); {
	case s.IntN(3) > 0 || s.kind == "local":
	case turns == 1:
		s.lamino = oneOf(s, 12., -25, 35)
		line = centered + fmt.Sprintf("lamino-angle=%g ", s.lamino)
	case turns > 1:
		pitch := s.between(0.3, 1) * float64(s.rows)
		rising(-pitch * turns)(s)
		line = centered + fmt.Sprintf("pitch=%gmm ", pitch)
		if s.source == 0 {
			line += "pixel-size=1mm "
		}
	}
	return s, line
}

// leftAlone fails if the fit stops any of some right scans, or changes or warns of over 1% of them.
func leftAlone(t *testing.T, right func(seed int) (*specimen, string)) {
	t.Helper()
	scans, stopped, narrow := max(15, 3**benches), 0, 0
	tally(t, scans, scans/100, specimenKinds, func(seed int, _ string) string {
		s, line := right(*firstBench + seed)
		scan := s.scan()
		if span := s.angles[len(s.angles)-1]; s.source == 0 && span < math.Pi && seed%2 == 0 {
			scan.Angles = nil
		}
		r, said, err := beamline.Try(t, scan, s.settings()+line)
		if err != nil {
			return fmt.Sprint(s, line, err)
		}
		complaints := slices.DeleteFunc(slices.Clone(said.Notes), func(note string) bool { return !strings.HasPrefix(note, "fit:") })
		for i, code := range said.Codes {
			if s.side > 0 && s.source > 0 && strings.Contains(said.Warnings[i], "too plain to show a slant") { // which is so
				narrow++
			} else if slices.Contains(fitCodes, code) || code.Stops() {
				complaints = append(complaints, string(code)+": "+said.Warnings[i])
			}
			if code.Stops() {
				stopped++
			}
		}
		if len(complaints) > 0 || r.Tilt != 0 {
			return fmt.Sprint(s, line, r.Tilt, complaints)
		}
		return ""
	})
	t.Logf("%d offset axes cannot show their slant", narrow)
	if stopped > 0 {
		t.Errorf("%d scans are stopped", stopped)
	}
}

func TestRightGeometriesAreLeftAlone(t *testing.T) {
	t.Parallel()
	leftAlone(t, func(seed int) (*specimen, string) { return flawed(seed), "" })
}

func TestSmallScansWithGrossFlawsAreLeftAlone(t *testing.T) {
	t.Parallel()
	leftAlone(t, harsh)
}

// crooked returns a textured sample on a bench whose central ray, tilt and slant are off.
func crooked(seed int) *specimen {
	s := newSpecimen(5*seed + []int{0, 0, 1, 3}[seed%4])
	s.columns, s.rows = oneOf(s, 96, 128, 192), oneOf(s, 40, 64)
	width := float64(s.columns)
	s.center, s.photons, s.stripes = recon.Middle(s.columns)+s.between(-0.03, 0.03)*width, oneOf(s, 1e4, 5e4), oneOf(s, 0, 0.002)
	body := spheroid{x: 0.03 * width, radius: s.between(0.28, 0.38) * width, height: oneOf(s, math.Inf(1), 0.8*float64(s.rows))}
	body.value = s.between(0.6, 2) / (2 * body.radius)
	for s.object = nil; len(s.object) < 30; {
		s.fill(body)
	}
	s.source, s.tilt = 0, s.between(-2, 2)
	s.angles = recon.EvenAngles(s.columns, oneOf(s, 1., 2)*math.Pi)
	if seed%5 > 0 {
		s.source, s.angles = s.between(1.8, 4)*width, recon.EvenAngles(s.columns*3/2, oneOf(s, 2, 2, 2, 1.3)*math.Pi)
		s.rowOffset, s.slant = s.between(-0.25, 0.25)*float64(s.rows), s.between(-5, 5)
	}
	if seed%3 == 2 {
		s.offsetAxis()
	}
	return s
}

// errorOf reconstructs a specimen's scan, and returns the root mean square of its error, but for the outer slices.
// Warned is set if the run gave a warning of the fit.
func (s *specimen) errorOf(t *testing.T, a input.Arrays, line string) (rms float64, warned bool) {
	t.Helper()
	var settings config.Settings
	for word := range strings.FieldsSeq(s.settings() + line + " backend=cpu") {
		name, value, _ := strings.Cut(word, "=")
		must(0, settings.Set(name, value))(t)
	}
	options := tomogl.Options{Settings: settings}
	scan := must(tomogl.OpenArrays(t.Context(), tomogl.Arrays{Projections: a.Projections, Flats: a.Flats, Angles: a.Angles}, options))(t)
	defer scan.Close()
	truth, pixels, squares, unit := s.volume(), cmp.Or(s.side, s.columns)*cmp.Or(s.side, s.columns), 0.0, 1.0
	got := make([]float32, len(truth))
	summary := must(must(scan.Decide(t.Context()))(t).RunInto(t.Context(), got))(t)
	if s.source > 0 {
		unit = 0.1 // cm
	}
	first, end := s.rows/5*pixels, (s.rows-s.rows/5)*pixels
	for i := first; i < end; i++ {
		squares += math.Pow(float64(got[i])*unit-float64(truth[i]), 2)
	}
	return math.Sqrt(squares/float64(end-first)) / s.object[0].value, slices.ContainsFunc(summary.Warnings, func(w tomogl.Warning) bool {
		return slices.Contains(fitCodes, notice.Code(w.Code))
	})
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestCrookedBenchesAreCalibrated(t *testing.T) {
	scans := max(3, *benches)
	tally(t, scans, scans/10, specimenKinds, func(seed int, _ string) string {
		s := crooked(*firstBench + seed)
		scan, flags := s.scan(), fmt.Sprintf("center=%g tilt=%g ", s.center, s.tilt)
		if s.source > 0 {
			flags += fmt.Sprintf("center-row=%g slant=%g", recon.Middle(s.rows)+s.rowOffset, s.slant)
		}
		got, warned := s.errorOf(t, scan, "")
		right, _ := s.errorOf(t, scan, flags)
		t.Logf("%d %v: %s: %.3f, %.2f times that with them", seed, s, flags, got, got/right)
		if got <= 1.2*right {
			return ""
		}
		if !warned {
			t.Errorf("seed %d is off, and the run does not warn", seed)
		}
		return fmt.Sprint(s, got/right)
	})
}
