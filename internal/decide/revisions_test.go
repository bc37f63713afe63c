package decide_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/beamline"
)

func TestOnlyCorrectedArithmeticHasARevision(t *testing.T) {
	const fan = "geometry=fan source-axis=900mm source-detector=1800mm pixel-size=1mm "
	s := newScene(3, "rod", 360)
	clean, shut := s.arrays(), s.arrays()
	clear(frame(shut.Flats, 2))
	if got := beamline.Recipe(t, shut, "").Revisions(); got["flats or darks that the others contradict"] == 0 {
		t.Errorf("with a shut flat: %v", got)
	}
	if len(s.angles) < 100 || s.angles[99] > 2*math.Pi {
		t.Fatalf("%d views are too few for the gaps below", len(s.angles))
	}
	for line, want := range map[string][]string{
		"":                         nil,
		"rings=sorting":            nil,
		"method=cgls iterations=1": {"--method cgls"},
		"rings=all":                {"--rings all"},
		"phase=paganin delta-beta=9 energy=20keV propagation-distance=1cm pixel-size=1um": {"--phase"},
		"views=0:10,20:40,50:":       nil,
		fan + "views=0:10,20:":       nil,
		fan + "views=0:10,20:40,50:": {"a fan or cone with several gaps"},
	} {
		if got := slices.Sorted(maps.Keys(beamline.Recipe(t, clean, line).Revisions())); !slices.Equal(got, want) {
			t.Errorf("%q has the revisions %q, want %q", line, got, want)
		}
	}
}
