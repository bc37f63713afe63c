package decide_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
)

const (
	nearCone  = "geometry=cone source-axis=60mm source-detector=120mm pixel-size=1mm "
	wideRays  = "pixel-size=0.5mm "
	helixLine = nearCone + "pitch=12mm"
)

func TestTheCenterIsFoundWithoutAWarningOnEveryTrajectory(t *testing.T) {
	for line, turns := range map[string]float64{
		helixLine: 3, nearCone + "pitch=-20mm center-row=13": 3, wideRays + "pitch=20mm": 2.5, helixLine + " tilt=2 slant=3": 2,
		nearCone + "lamino-angle=30": 1, wideRays + "lamino-angle=-25": 1, nearCone + "lamino-angle=4": 1,
		nearCone + "slant=8 tip=-4": 1, nearCone + "detector=curved": 1, nearCone + "stage-offset=2mm": 1,
		nearCone + "pixel-size=1mm,1.7mm tilt=1.5": 1, nearCone + "slant=-6": 0.65,
	} {
		const center = 35.3
		r, said, err := beamline.Try(t, beamline.Grains(t, line+" center=35.3", turns, int(72*turns), 32, 64), line)
		if err != nil || math.Abs(r.Center-center) > 0.2 || len(said.Warnings) > 0 {
			t.Errorf("%s: %v, with the warnings %q and the notes %q", line, err, said.Warnings, said.Notes)
		}
	}
}

func TestAHelixThatHidesItsAxisAsksForTheCenter(t *testing.T) {
	a := beamline.Grains(t, helixLine, 2, 144, 32, 64)
	a.Projections = a.Projections.Flip(1) // which reverses the pitch
	if _, said, err := beamline.Try(t, a, helixLine); err != nil || !slices.Contains(said.Codes, notice.NoCenter) {
		t.Errorf("got %v and the warnings %q", err, said.Warnings)
	}
}

func TestOnlyLaminographyHasDefaultAngles(t *testing.T) {
	a := beamline.Grains(t, nearCone+"lamino-angle=30", 1, 36, 16, 32)
	a.Angles = nil
	r := beamline.Recipe(t, a, nearCone+"lamino-angle=30 center=middle")
	if last := r.Selection.Angles[35]; r.Trajectory.Orbit != geometry.Laminography || math.Abs(last-2*math.Pi*35/36) > 1e-12 {
		t.Errorf("the last view of the %s is at %g", r.Trajectory.Orbit, last)
	}
	if _, _, err := beamline.Try(t, a, wideRays+"pitch=2mm"); err == nil || !strings.Contains(err.Error(), "--angles") {
		t.Errorf("a helix without angles gives %v", err)
	}
}

func TestAHelixOfSeveralTurnsMayHaveAnglesInRadians(t *testing.T) {
	a := beamline.Grains(t, helixLine, 3, 60, 32, 32)
	a.Angles = nil
	for _, angles := range []string{"0:18.849556", "0:1080"} {
		r, said, err := beamline.Try(t, a, helixLine+" center=middle angles="+angles)
		if err != nil || len(said.Warnings) > 0 || math.Abs(r.Selection.Angles[20]-2*math.Pi) > 1e-6 {
			t.Errorf("%s gives %v, and the notes %q and %q", angles, err, said.Notes, said.Warnings)
		}
	}
}

func TestWhatATrajectoryDoesNotAllowIsRefusedByName(t *testing.T) {
	a := beamline.Grains(t, nearCone, 2, 48, 16, 32)
	for line, name := range map[string]string{
		"pitch=2mm":        "--pixel-size",
		"voxel-size=1mm":   "--pixel-size",
		"detector=curved":  "--detector",
		"stage-offset=1mm": "--stage-offset",
		nearCone + "lamino-angle=20 hardening=auto":  "laminography",
		nearCone + "height=5 slices=5":               "0:5",
		nearCone + "geometry=fan save-vectors=v.txt": "--save-vectors",
		"pixel-size=1mm,2mm planes=specimen":         "--voxel-size",
		"vectors=v.txt tip=1":                        "--tip",
	} {
		if !strings.HasPrefix(line, "vectors") {
			line += " center=middle"
		}
		if _, _, err := beamline.Try(t, a, line); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gives %v, which does not name %s", line, err, name)
		}
	}
}
