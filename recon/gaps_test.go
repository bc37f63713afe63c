package recon_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// turnWithout returns a full turn in steps of a degree, without the angles of some gaps: from, and up to.
func turnWithout(gaps ...[2]int) (angles []float64) {
	for angle := range 360 {
		kept := true
		for _, gap := range gaps {
			kept = kept && (angle-gap[0]+360)%360 >= gap[1]-gap[0]
		}
		if kept {
			angles = append(angles, float64(angle)*math.Pi/180)
		}
	}
	return angles
}

func TestOppositeRaysFillTheGapsOfATurn(t *testing.T) {
	object := append(phantom.Disc(25, -14, 18), phantom.Disc(-20, 25, 9)...)
	s := recon.Settings{Geometry: recon.Fan, Columns: 128, Center: 62.2, Angles: turnWithout()}
	whole := onCPU(t, divergent(object, s, 1, 250)).Slices
	for _, gaps := range [][][2]int{
		{{100, 120}, {200, 220}}, {{-10, 30}, {40, 50}}, {{0, 10}, {120, 130}, {240, 250}}, {{20, 100}, {110, 160}},
	} {
		s.Angles = turnWithout(gaps...)
		c := divergent(object, s, 1, 250)
		got := onBoth(t, c)
		checkBall(t, fmt.Sprint(gaps), got, object[0], 0.003)
		// Fewer views alias differently, which is all that may differ.
		if e := trial.RelativeError(got.samples, whole); e > 0.06 || c.Plan(t).Warnings() != nil {
			t.Errorf("%v: the slice differs by %.2g, and the warnings are %q", gaps, e, c.Plan(t).Warnings())
		}
	}
	ball := phantom.Sphere(14, -9, 0, 8)
	s = recon.Settings{Geometry: recon.Cone, Columns: 64, Center: 31.5}
	s.Angles = turnWithout([2]int{5, 45}, [2]int{90, 130})
	checkBall(t, "a cone", onBoth(t, divergent(ball, s, 24, 200)), ball[0], 0.01)
}

func TestOnlyRaysThatWereNeverMeasuredAreAWarning(t *testing.T) {
	// With the center at 63.5 the fan opens by 28.5 degrees. At 30 its nearer side opens by half of 13.7.
	for _, c := range []struct {
		center float64
		gaps   [][2]int
		want   string
	}{
		{63.5, [][2]int{{0, 20}, {180, 200}}, "2 gaps"},
		{63.5, [][2]int{{0, 20}, {140, 160}}, "2 gaps"},
		{63.5, [][2]int{{0, 20}, {220, 240}}, "2 gaps"},
		{63.5, [][2]int{{0, 20}, {130, 150}}, ""},
		{63.5, [][2]int{{0, 20}, {230, 240}}, ""},
		{63.5, [][2]int{{50, 60}, {200, 360}}, "2 gaps"},
		{63.5, [][2]int{{195, 360}}, "cover 195 degrees and 208.5 are needed"},
		{30, [][2]int{{195, 360}}, ""},
		{97, [][2]int{{195, 360}}, ""},
		{30, [][2]int{{190, 360}}, "cover 190 degrees and 193.7 are needed"},
	} {
		s := recon.Settings{Geometry: recon.Fan, Columns: 128, Center: c.center, Angles: turnWithout(c.gaps...)}
		object := phantom.Disc(8, -5, 18)
		scan := divergent(object, s, 1, 250)
		got := strings.Join(scan.Plan(t).Warnings(), "\n")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: the warnings are %q", c, got)
		}
		if c.want == "" {
			checkBall(t, fmt.Sprint(c), onBoth(t, scan), object[0], 0.005)
		}
	}
}
