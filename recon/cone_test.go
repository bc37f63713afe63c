package recon_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// divergent returns a scan magnified twice, with voxels of size 1 and the source that far from the axis.
func divergent(object phantom.Phantom, s recon.Settings, rows int, distance float64) trial.Case {
	s.PixelSize, s.SourceAxis, s.SourceDetector, s.Rows = 2, distance, 2*distance, rows
	samples := make([]float32, len(s.Angles)*rows*s.Columns)
	for i := range len(s.Angles) * rows {
		ray := phantom.Ray{Angle: s.Angles[i/rows], Center: s.Center, Distance: distance, SourceZ: s.RowOffset, Z: phantom.Height(i%rows, rows)}
		if s.Geometry == recon.Fan {
			ray.SourceZ = ray.Z
		}
		object.ProjectCone(samples[i*s.Columns:][:s.Columns], ray)
	}
	return trial.Case{Settings: s, Scan: recon.Scan{Samples: array.Of(samples, [3]int{len(s.Angles), rows, s.Columns})}}
}

// checkBall checks the value and the place of a ball or a disc of value 1.
func checkBall(t *testing.T, name string, s slices, ball phantom.Ellipsoid, tolerance float64) {
	t.Helper()
	within := func(margin float64) statistics {
		return s.over(func(x, y, z float64) bool {
			return math.Hypot(math.Hypot(x-ball.X, y-ball.Y), z-ball.Z) < ball.A+margin
		})
	}
	near(t, name+": the value", within(-3).mean, 1, tolerance)
	near(t, name+": x", within(3).x, ball.X, 0.1)
	near(t, name+": y", within(3).y, ball.Y, 0.1)
	near(t, name+": z", within(3).z, ball.Z, 0.1)
}

func TestFanBeam(t *testing.T) {
	object := phantom.Disc(25, -14, 18)
	for name, s := range map[string]recon.Settings{
		"180 views":          {Angles: degrees(0, 2, 180), Center: 63.5},
		"720 views":          {Angles: degrees(0, 0.5, 720), Center: 60.25},
		"backwards":          {Angles: degrees(10, -1, 361), Center: 63.5},
		"a short scan":       {Angles: degrees(-30, 1, 227), Center: 63.5},
		"a short scan, back": {Angles: degrees(100, -1, 227), Center: 63.5},
		"three quarters":     {Angles: degrees(200, 1, 270), Center: 66},
		"an offset detector": {Angles: degrees(0, 1, 360), Center: 14.4, OffsetAxis: true},
	} {
		s.Geometry, s.Columns = recon.Fan, 128
		c := divergent(object, s, 1, 150)
		got := onBoth(t, c)
		checkBall(t, name, got, object[0], 0.01)
		near(t, name+": the air", got.over(func(x, y, _ float64) bool { return math.Hypot(x+20, y-20) < 15 }).mean, 0, 0.005)
		if e := trial.RelativeError(got.samples, c.Run(t, recon.Reference{}).Slices); e > 1e-3 || c.Plan(t).Warnings() != nil {
			t.Errorf("%s: the error is %.2g, and the warnings %q", name, e, c.Plan(t).Warnings())
		}
	}
}

func TestConeBeam(t *testing.T) {
	const rows = 64
	distance := rows / 2 / math.Tan(5*math.Pi/180)
	for _, ball := range []struct {
		z, tolerance float64
	}{{0, 0.01}, {21, 0.03}} {
		object := phantom.Sphere(14, -9, ball.z, 8)
		for name, s := range map[string]recon.Settings{
			"a full turn":  {Angles: degrees(0, 3, 120), Center: 31.5},
			"a short scan": {Angles: degrees(40, -2, 97), Center: 31.5},
			"both offsets": {Angles: degrees(0, 2, 180), Center: 9.3, OffsetAxis: true, RowOffset: 4.5, Size: 64},
		} {
			s.Geometry, s.Columns = recon.Cone, 64
			checkBall(t, fmt.Sprint(name, " at ", ball.z), onBoth(t, divergent(object, s, rows, distance)), object[0], ball.tolerance)
		}
	}
}

func TestAFarSourceGivesTheParallelSlices(t *testing.T) {
	want := trial.Head(64, 180, 9)
	want.Angles = recon.EvenAngles(180, 2*math.Pi)
	head := phantom.SheppLogan(64, 64)
	want.Scan.Samples = array.Of(head.Scan(want.Angles, 9, 64, want.Center), [3]int{180, 9, 64})
	for _, geometry := range []recon.Geometry{recon.Fan, recon.Cone} {
		s := want.Settings
		s.Geometry = geometry
		if e := trial.RelativeError(onBoth(t, divergent(head, s, 9, 1e8)).samples, onCPU(t, want).Slices); e > 1e-3 {
			t.Errorf("%s differs by %.2g", geometry, e)
		}
	}
}

func TestTooShortAScanIsAWarning(t *testing.T) {
	for _, views := range []int{61, 181} {
		c := divergent(nil, recon.Settings{Geometry: recon.Fan, Columns: 128, Center: 63.5, Angles: degrees(0, 1, views)}, 1, 150)
		if warnings := c.Plan(t).Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], fmt.Sprint("cover ", views, " degrees and 225.9 are needed")) {
			t.Errorf("the warnings are %q", warnings)
		}
	}
}

func TestAConeSlabNeedsItsRows(t *testing.T) {
	c := divergent(nil, recon.Settings{Geometry: recon.Cone, Columns: 100, Center: 49.5, Angles: degrees(0, 90, 4)}, 201, 250)
	plan := c.Plan(t)
	// Slice 160 is 60 above the source, and is magnified from 250/300 to 250/200 times.
	if from, to := plan.Rows(160, 1); from != 149 || to != 177 {
		t.Errorf("slice 160 needs the rows %d:%d, want 149:177", from, to)
	}
	c.Scan.Samples, c.Scan.FirstRow, c.Scan.FirstSlice = c.Scan.Samples.Slice(1, 155, 180, 1), 155, 160
	if err := plan.Check(make([]float32, plan.Pixels()), c.Scan); err == nil || !strings.Contains(err.Error(), "149:177") {
		t.Errorf("got %v", err)
	}
}
