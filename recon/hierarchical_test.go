package recon_test

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
)

// bothWays returns a case's slices by the hierarchical method and by backprojection.
func bothWays(t *testing.T, c trial.Case) (merged, direct []float32) {
	t.Helper()
	backend := must(cpu.New(cpu.Options{}))
	defer backend.Close()
	direct, c.Method = c.Run(t, backend).Slices, recon.Hierarchical
	if kernel := c.Plan(t).Kernel(); kernel != "hierarchical" {
		t.Errorf("the kernel is %s", kernel)
	}
	return c.Run(t, backend).Slices, direct
}

// The balls lie across the corner of four boxes, at a height where the rays lean by 14 degrees unless the case has another.
func TestHierarchicalValuesOnEveryTrajectory(t *testing.T) {
	type setup = geometry.Setup
	helix := func(s *setup, pitch float64) {
		s.RowOffset, s.Rows, s.Pitch, s.Angles = 0, 12, pitch, recon.EvenAngles(int(720*24/math.Abs(pitch)), 2*math.Pi*24/math.Abs(pitch))
	}
	for _, c := range []struct {
		name   string
		adjust func(s *setup, r *recon.Settings)
	}{
		{"a cone, far from the source's plane", func(*setup, *recon.Settings) {}},
		{"a cone, in that plane", func(s *setup, _ *recon.Settings) { s.RowOffset = 0 }},
		{"a short scan", func(s *setup, _ *recon.Settings) { s.RowOffset, s.Angles = 0, recon.EvenAngles(450, -225*inDegrees) }},
		{"an offset axis", func(s *setup, r *recon.Settings) { s.Center, s.Columns, r.OffsetAxis, r.Size = 9.3, 44, true, 64 }},
		{"uneven steps", func(s *setup, _ *recon.Settings) {
			for i := range s.Angles {
				s.Angles[i] += 0.01*math.Sin(float64(i*i)) + 0.1*math.Sin(s.Angles[i])
			}
		}},
		{"a fan", func(s *setup, _ *recon.Settings) { s.Beam, s.RowOffset, s.Rows = geometry.Fan, 0, 2 }},
		{"crooked and jittering", func(s *setup, _ *recon.Settings) { s.RowOffset, s.Slant, s.Tip, s.Tilt = 0, 0.07, -0.05, 0.02 }},
		{"laminography", func(s *setup, r *recon.Settings) {
			s.RowOffset, s.Rows, s.LaminoAngle, r.Height = 0, 40, 30*inDegrees, 8
		}},
		{"a helix", func(s *setup, r *recon.Settings) { helix(s, 8); r.Height = 8 }},
		{"a steep helix", func(s *setup, r *recon.Settings) { helix(s, -15); r.Height = 8 }},
	} {
		s, own := coneBench(), trial.Case{}
		s.Rows, s.RowOffset, s.Angles = 16, -40, recon.EvenAngles(720, 2*math.Pi)
		c.adjust(&s, &own.Settings)
		if own.Trajectory = must(geometry.New(s)); s.Slant != 0 {
			own.Trajectory = must(geometry.FromVectors(s, trial.Jittered(rand.New(rand.NewPCG(1, 2)), own.Trajectory.Poses(), 0.3, false)))
		}
		g := own.Plan(t).Grid()
		z := g.Point(geometry.Middle(g.Height), 0, 0)[2]
		balls := []ball{{geometry.Vector{3, -2, z}, 9}, {geometry.Vector{-16, 14, z + 1}, 3}, {geometry.Vector{17, 15, z - 1}, 4}}
		own.Scan = chords(own.Trajectory, balls)
		merged, direct := bothWays(t, own)
		got, means := against(merged, g, balls)
		want, directMeans := against(direct, g, balls)
		pixels := g.Size * g.Size
		largest, rms := trial.BlurredDifference(merged[g.Height/2*pixels:][:pixels], direct[g.Height/2*pixels:][:pixels], g.Size)
		t.Logf("%s: RMSE %.3f of fbp's, mean %+.3f%%; blurred, %.3f%% RMS and %.2f%% at worst", c.name, got/want, 100*(means[0]/directMeans[0]-1), 100*rms, 100*largest)
		if !(got < 1.1*want && math.Abs(means[0]/directMeans[0]-1) < 0.005 && largest < 0.01) {
			t.Errorf("%s is too far from backprojection", c.name)
		}
	}
}

// The region has two levels, and reaches from the axis to the rim of a slice whose fan has a half-angle of 14 degrees.
func TestHierarchicalNoiseIsEvenWithinABox(t *testing.T) {
	const side, views, rows, box = 512, 1600, 12, 32
	random, samples := rand.New(rand.NewPCG(3, 4)), make([]float32, views*rows*side)
	for i := range samples {
		samples[i] = random.Float32() - 0.5
	}
	c := trial.Case{Scan: recon.Scan{Samples: array.Of(samples, [3]int{views, rows, side})}, Settings: recon.Settings{
		Columns: side, Center: 255.2, Angles: recon.EvenAngles(views, 2*math.Pi), Geometry: recon.Cone, Rows: rows, RowOffset: 0.3,
		SourceAxis: 1000, SourceDetector: 1000, Region: image.Rect(256, 160, 480, 352),
	}}
	merged, direct := bothWays(t, c)
	// Each pixel counts by how far it is from its box's middle: 0 within 4 pixels, 1 within 4 of a corner, and 2 on an edge.
	var squares [3][2]float64
	for i := range merged {
		x, y := i%c.Region.Dx()%box, i/c.Region.Dx()%c.Region.Dy()%box
		x, y = min(x, box-1-x), min(y, box-1-y)
		for place, is := range []bool{min(x, y) >= 12, max(x, y) < 4, min(x, y) == 0} {
			if is {
				squares[place] = [2]float64{squares[place][0] + float64(merged[i]*merged[i]), squares[place][1] + float64(direct[i]*direct[i])}
			}
		}
	}
	noise := func(place int) float64 { return math.Sqrt(squares[place][0] / squares[place][1]) }
	t.Logf("the noise over fbp's is %.3f in a box's middle, %.3f in its corners and %.3f on its edges", noise(0), noise(1), noise(2))
	near(t, "the corners' noise over the middle's", noise(1)/noise(0), 1, 0.03)
	near(t, "the edges' noise over the middle's", noise(2)/noise(0), 1, 0.03)
}

func TestViewsThatCannotBeMergedAreBackprojected(t *testing.T) {
	golden := recon.EvenAngles(900, 900*math.Pi*(3-math.Sqrt(5)))
	for name, adjust := range map[string]func(s *geometry.Setup){
		"few views":        func(s *geometry.Setup) { s.Angles = recon.EvenAngles(300, 2*math.Pi) },
		"golden angles":    func(s *geometry.Setup) { s.Angles = golden },
		"one angle":        func(s *geometry.Setup) { clear(s.Angles) },
		"a shaking roll":   func(s *geometry.Setup) { s.Slant = 0.01 },
		"a parallel helix": func(s *geometry.Setup) { parallelBench(s); s.Pitch = 2 },
	} {
		s, random := coneBench(), rand.New(rand.NewPCG(5, 6))
		s.Rows, s.Angles = 3, recon.EvenAngles(900, 2*math.Pi)
		adjust(&s)
		c := trial.Case{Settings: recon.Settings{Trajectory: must(geometry.New(s)), Region: image.Rect(20, 20, 40, 30)}}
		if poses := c.Trajectory.Poses(); s.Slant != 0 {
			for i := range poses {
				poses[i].Column = poses[i].Column.Plus(poses[i].Row.Times(0.02 * float64(1-2*random.IntN(2))))
			}
			c.Trajectory = must(geometry.FromVectors(s, poses))
		}
		c.Scan = chords(c.Trajectory, chiral[2:3])
		want := c.Run(t, must(host()))
		c.Method = recon.Hierarchical
		trial.Equal(t, name, c.Run(t, must(host())), want)
	}
}
