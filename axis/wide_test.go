package axis

import (
	"math"
	"testing"

	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// local makes the object a grainy rod two to eight detectors wide, with the axis anywhere in it.
func (t *trial) local() {
	t.columns = oneOf(t, 128, 256)
	width := float64(t.columns)
	t.center, t.noise = recon.Middle(t.columns)+t.between(-0.08, 0.08)*width, oneOf(t, 0.002, 0.005)
	radius := t.between(1, 4) * width
	sin, cos := math.Sincos(t.between(0, 2*math.Pi))
	off := t.between(0, radius-0.6*width)
	t.object = phantom.Disc(off*cos, off*sin, radius)
	for i := range 200 {
		y, x := math.Sincos(t.between(0, 2*math.Pi))
		distance := (radius - 10) * math.Sqrt(t.Float64())
		t.object = append(t.object, phantom.Disc(off*cos+distance*x, off*sin+distance*y, t.between(3, 10))...)
		t.object[i+1].Value = 0.5 - float64(i%2)
	}
	t.angles = recon.EvenAngles(oneOf(t, 360, 720), math.Pi)
	if t.IntN(2) == 0 {
		t.angles = append(t.angles, math.Pi)
	}
	all := t.angles
	t.angles = nil
	for _, view := range Views(Scan{Angles: all}, 128) {
		t.angles = append(t.angles, all[view])
	}
}

func TestErrorsHoldInLocalTomography(t *testing.T) {
	var sound, honest int
	count := 2 * *trials
	for seed := range count {
		trial := newTrial(seed)
		trial.local()
		trial.rows = []float64{0, 1, 2}
		r := find(t, trial.scan())
		if r.Doubt != "" {
			continue
		}
		sound++
		switch off := math.Abs(r.Center - trial.center); {
		case off <= max(3*r.Error, 0.25):
			honest++
		case off > 1:
			t.Errorf("seed %d: %g +- %.2g, but the axis is at %.2f", seed, r.Center, r.Error, trial.center)
		}
	}
	t.Logf("of %d results, %d are not doubtful, and %d of those lie within their errors", count, sound, honest)
	// One more may miss, for the sake of small counts.
	if 20*(honest+1) < 19*sound || 3*sound < 2*count {
		t.Error("two thirds must be sound, and 95% of those honest")
	}
}
