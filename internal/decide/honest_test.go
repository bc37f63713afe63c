package decide_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
	"github.com/tomogl/tomogl/recon"
)

var phantoms = flag.Int("phantoms", 0, "seeded scans in each survey of the axis's errors; docs/validation.md has those of 200")

// score counts the results of a survey.
type score struct{ results, doubtful, honest int }

// add counts a result that is off by some pixels, and reports whether it is honest.
func (s *score) add(off, stated float64, doubtful bool) bool {
	s.results++
	switch {
	case doubtful:
		s.doubtful++
	case math.Abs(off) <= max(3*stated, 0.25):
		s.honest++
	default:
		return false
	}
	return true
}

func (s score) String() string {
	return fmt.Sprintf("%d of %d, and %d doubtful", s.honest, s.results-s.doubtful, s.doubtful)
}

// holds reports whether 95% of the results that are not doubtful are honest.
func (s score) holds() bool { return 20*s.honest >= 19*(s.results-s.doubtful) }

// judge scores a center and a tilt, and reports whether both are honest. A tilt is off by its drift in the first row.
func (s *specimen) judge(found *axissearch.Axis, center, tilt *score) bool {
	half := recon.Middle(s.rows)
	off := found.Center - s.center - axissearch.Drift(s.tilt, found.Row-half)
	centerHolds := center.add(off, found.Error, found.Doubtful)
	unknown := found.Doubtful || found.TiltError == 0
	return tilt.add(axissearch.Drift(found.Tilt-s.tilt, half), axissearch.Drift(found.TiltError, half), unknown) && centerHolds
}

func TestSurveyOfStatedErrors(t *testing.T) {
	if *phantoms == 0 {
		t.Skip("takes minutes: make test-surveys runs it")
	}
	lines := [...]string{"tilt=0", "tilt=auto"}
	var centers, tilts [len(lines)]score
	for seed := range *phantoms {
		s := newSpecimen(seed)
		s.stripes, s.tilt = oneOf(s, 0, 0.005, 0.02), oneOf(s, 0, 0.5, 3)*s.between(-1, 1)
		scan := s.scan()
		for i, line := range lines {
			if a := beamline.Recipe(t, scan, s.settings()+line).Axis; !s.judge(a, &centers[i], &tilts[i]) {
				t.Logf("%d, %v, %s: center %g +- %g for %.2f, tilt %g +- %g for %.2f",
					seed, s, line, a.Center, a.Error, s.center, a.Tilt, a.TiltError, s.tilt)
			}
		}
	}
	for i, line := range lines {
		t.Logf("%s: honest centers %v; tilts %v", line, centers[i], tilts[i])
		if !centers[i].holds() || !tilts[i].holds() || 10*centers[i].doubtful > *phantoms {
			t.Errorf("%s: 95%% must be honest, and at most 10%% doubtful", line)
		}
	}
}

func TestSurveyOfWarnings(t *testing.T) {
	if *phantoms == 0 {
		t.Skip("takes minutes: make test-surveys runs it")
	}
	warned := 0
	for seed := range *phantoms {
		// Local tomography, the last kind, is rightly told that its edges see no air.
		s := newSpecimen(1000 + seed + seed/(len(specimenKinds)-1))
		_, said, err := beamline.Try(t, s.scan(), s.settings())
		if err != nil {
			t.Fatalf("%d, %v: %v", seed, s, err)
		}
		if len(said.Codes) > 0 {
			warned++
			t.Logf("%d, %v: %q", seed, s, said.Warnings)
		}
	}
	t.Logf("%d of %d are warned of", warned, *phantoms)
	if 100*warned > *phantoms {
		t.Error("at most 1% may be")
	}
}

// The outline of a ball is upright however it is turned, and that of a flattened one leans the other way.
func TestTiltOfRoundObjects(t *testing.T) {
	for _, c := range []struct {
		name                 string
		height, source, tilt float64
		turns                float64
		smooth               bool
	}{
		{name: "a ball in a cone", height: 28, source: 250, tilt: 3, turns: 1},
		{name: "an upright ball", height: 28, turns: 0.5},
		{name: "a flattened ball", height: 22, tilt: -2, turns: 0.5},
		{name: "a smooth ball", height: 28, tilt: 3, turns: 1, smooth: true},
	} {
		s := &specimen{
			Rand: rand.New(rand.NewPCG(1, 1)), rows: 60, columns: 80, center: 41.3, photons: 5e4,
			angles: recon.EvenAngles(60, c.turns*2*math.Pi), tilt: c.tilt, source: c.source,
		}
		s.fill(spheroid{radius: 28, height: c.height, value: 0.02})
		if c.smooth {
			s.object = s.object[:1]
		}
		scan := s.scan()
		if a := beamline.Recipe(t, scan, s.settings()).Axis; !s.judge(a, &score{}, &score{}) || a.Doubtful {
			t.Errorf("%s: %+v", c.name, a)
		}
		r, said, err := beamline.Try(t, scan, s.settings()+"tilt=auto")
		if err != nil {
			t.Fatal(err)
		}
		want := c.tilt
		if c.smooth {
			want = 0
		}
		warned := slices.Contains(said.Codes, notice.Tilt)
		if math.Abs(r.Tilt-want) > 0.4 || math.Abs(r.Center-s.center) > 0.15 || warned != c.smooth {
			t.Errorf("%s: tilt %g and center %g from %+v, with the warnings %q", c.name, r.Tilt, r.Center, r.Axis, said.Warnings)
		}
	}
}
