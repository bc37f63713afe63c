package recon_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
)

const inDegrees = math.Pi / 180

type ball struct {
	at     geometry.Vector
	radius float64
}

// chiral has no mirror symmetry, and fits a detector of 64 x 48 whose pixels are 1 at the axis.
var chiral = []ball{{geometry.Vector{12, 3, -6}, 8}, {geometry.Vector{-10, 14, 7}, 6}, {geometry.Vector{-4, -17, 1}, 5}, {geometry.Vector{-19, -3, -9}, 3}}

// chords returns the exact chords through balls of the value 1.
func chords(t *geometry.Trajectory, balls []ball) recon.Scan {
	var samples []float32
	for view := range t.Angles {
		v := t.View(view)
		for i := range t.Rows * t.Columns {
			end, way := v.Ray(float64(i%t.Columns), float64(i/t.Columns))
			way = way.Unit()
			var sum float64
			for _, b := range balls {
				apart := b.at.Minus(end).Without(way)
				sum += 2 * math.Sqrt(max(b.radius*b.radius-apart.Dot(apart), 0))
			}
			samples = append(samples, float32(sum))
		}
	}
	return recon.Scan{Samples: array.Of(samples, [3]int{len(t.Angles), t.Rows, t.Columns})}
}

// against returns a volume's relative error against the balls' share of each voxel, and each ball's mean value well within it.
func against(volume []float32, g geometry.Grid, balls []ball) (relative float64, means []float64) {
	truth, sums := make([]float32, len(volume)), make([][2]float64, len(balls))
	for i := range truth {
		p := g.Point(float64(i/g.Size/g.Size), float64(i/g.Size%g.Size), float64(i%g.Size))
		for k, b := range balls {
			within := b.radius - p.Minus(b.at).Length()
			if within > min(2*g.Voxel, b.radius/2) {
				sums[k] = [2]float64{sums[k][0] + float64(volume[i]), sums[k][1] + 1}
			}
			for part := 0; within > -2*g.Voxel && part < 27; part++ {
				offset := geometry.Vector{float64(part%3-1) * g.Voxel, float64(part/3%3-1) * g.Voxel, float64(part/9-1) * g.Spacing}
				if p.Plus(offset.Times(1.0/3)).Minus(b.at).Length() < b.radius {
					truth[i] += 1.0 / 27
				}
			}
		}
	}
	for _, sum := range sums {
		if sum[1] > 0 {
			means = append(means, sum[0]/sum[1])
		}
	}
	return trial.RelativeError(volume, truth), means
}

func coneBench() geometry.Setup {
	return geometry.Setup{
		Beam: geometry.Cone, Columns: 64, Rows: 48, PixelWidth: 2, Center: 31.2, RowOffset: 0.7,
		SourceAxis: 160, SourceDetector: 320, Angles: recon.EvenAngles(120, 2*math.Pi),
	}
}

func parallelBench(s *geometry.Setup) {
	s.Beam, s.PixelWidth, s.SourceAxis, s.SourceDetector = geometry.Parallel, 1, 0, 0
}

// helical sets a pitch in heights of a detector of 16 rows, and enough turns for the balls.
func helical(s *geometry.Setup, heights float64) {
	turns := math.Ceil(44/math.Abs(16*heights)) + 1
	s.Rows, s.Pitch, s.Angles = 16, 16*heights, recon.EvenAngles(int(turns*110.3), turns*2*math.Pi)
}

// Each trajectory must do about as well as a square detector on a circle does, with the same beam and as many views in a turn.
// Rebinning interpolates once more, and a helix of half turns has half of those views.
func TestEveryTrajectoryGivesTheBalls(t *testing.T) {
	const measured, onSide, rebinned = 1, 2, 4
	type setup = geometry.Setup
	for _, c := range []struct {
		name   string
		traits int
		adjust func(s *setup, r *recon.Settings)
	}{
		{"crooked and jittering", measured, func(s *setup, _ *recon.Settings) { s.Slant, s.Tip, s.Tilt = 4*inDegrees, -3*inDegrees, 1.5*inDegrees }},
		{"about y, upside down", measured | onSide, func(s *setup, r *recon.Settings) { s.Tilt, r.Mask = math.Pi, recon.MaskNone }},
		{"a large tilt", rebinned, func(s *setup, _ *recon.Settings) { s.Tilt, s.Rows = 70*inDegrees, 64 }},
		{"curved", rebinned, func(s *setup, _ *recon.Settings) { s.Curved = true }},
		{"oblong", 0, func(s *setup, _ *recon.Settings) { s.PixelHeight = 1.5 }},
		{"a slanted short scan", measured, func(s *setup, _ *recon.Settings) {
			s.Slant, s.Angles = 10*inDegrees, recon.EvenAngles(120, -210*inDegrees)
		}},
		{"a slanted offset axis", 0, func(s *setup, r *recon.Settings) {
			s.Slant, s.Columns, s.Center, r.OffsetAxis = 10*inDegrees, 40, 8.3, true
		}},
		{"a measured helix about y", measured | onSide, func(s *setup, r *recon.Settings) { helical(s, -0.6); r.Mask = recon.MaskNone }},
		{"a steep helix", rebinned, func(s *setup, _ *recon.Settings) { helical(s, -1.45) }},
		{"a helix with an offset axis", 0, func(s *setup, r *recon.Settings) { helical(s, 0.6); s.Columns, s.Center, r.OffsetAxis = 40, 31, true }},
		{"a parallel helix", 0, func(s *setup, _ *recon.Settings) { parallelBench(s); helical(s, 1.7) }},
		{"a crooked parallel beam", rebinned, func(s *setup, _ *recon.Settings) {
			parallelBench(s)
			s.Slant, s.Tip, s.Tilt = 15*inDegrees, 20*inDegrees, 5*inDegrees
		}},
		{"parallel poses of a half turn", measured, func(s *setup, _ *recon.Settings) { parallelBench(s); s.Angles = recon.EvenAngles(120, math.Pi) }},
		{"fine voxels off the axis", rebinned, func(_ *setup, r *recon.Settings) { r.VoxelSize, r.Size, r.Height, r.Origin = 0.7, 30, 28, chiral[0].at }},
		{"coarse voxels", 0, func(_ *setup, r *recon.Settings) { r.VoxelSize = 2.5 }},
		{"coarse voxels by the Fourier method", rebinned, func(s *setup, r *recon.Settings) { parallelBench(s); r.VoxelSize, r.Method = 1.5, recon.Fourier }},
	} {
		s, balls := coneBench(), append([]ball{}, chiral...)
		var own trial.Case
		c.adjust(&s, &own.Settings)
		circle := trial.Case{Settings: recon.Settings{OffsetAxis: own.OffsetAxis, Mask: own.Mask}}
		square := setup{Beam: s.Beam, Columns: s.Columns, Rows: 48, PixelWidth: s.PixelWidth, Center: s.Center, SourceAxis: s.SourceAxis, SourceDetector: s.SourceDetector, Angles: s.Angles}
		if s.Pitch != 0 {
			square.Angles = recon.EvenAngles(110, 2*math.Pi)
		}
		if s.Pitch != 0 && s.Beam == geometry.Parallel {
			square.Angles = square.Angles[:55]
		}
		circle.Trajectory, own.Trajectory = must(geometry.New(square)), must(geometry.New(s))
		circle.Scan = chords(circle.Trajectory, balls)
		most, _ := against(onCPU(t, circle).Slices, circle.Plan(t).Grid(), balls)
		if most *= 1.15; c.traits&rebinned != 0 {
			most *= 1.2
		}
		if c.traits&measured != 0 {
			own.Trajectory = must(geometry.FromVectors(s, trial.Jittered(rand.New(rand.NewPCG(1, 2)), own.Trajectory.Poses(), 0.3, c.traits&onSide != 0)))
		}
		for i := 0; i < len(balls) && c.traits&onSide != 0; i++ {
			balls[i].at = geometry.Vector{balls[i].at[0], balls[i].at[2], -balls[i].at[1]}
		}
		own.Scan = chords(own.Trajectory, balls)
		relative, means := against(onCPU(t, own).Slices, own.Plan(t).Grid(), balls)
		if t.Logf("%s: error %.4f of at most %.4f; values %.4f", c.name, relative, most, means); !(relative <= most) || math.Abs(means[0]-1) > 0.015 {
			t.Errorf("%s: the error or the largest ball's value is too far off", c.name)
		}
	}
}

// FDK is exact for an object that does not change with height, whatever the pose.
func TestARodKeepsItsValueOnEveryOrbit(t *testing.T) {
	for name, adjust := range map[string]func(s *geometry.Setup){
		"laminography":          func(s *geometry.Setup) { s.LaminoAngle, s.Rows = 25*inDegrees, 64 },
		"parallel laminography": func(s *geometry.Setup) { parallelBench(s); s.LaminoAngle = -30 * inDegrees },
		"crooked":               func(s *geometry.Setup) { s.Slant, s.Tip, s.Tilt = -25*inDegrees, 20*inDegrees, 1.9*inDegrees },
		"full turns":            func(s *geometry.Setup) { s.Rows, s.Pitch, s.Angles = 16, 10, recon.EvenAngles(333, 6*math.Pi) },
		"half turns":            func(s *geometry.Setup) { s.Rows, s.Pitch, s.Angles = 16, -22, recon.EvenAngles(333, 4*math.Pi) },
	} {
		s, rod := coneBench(), geometry.Vector{5, -4, 0}
		adjust(&s)
		c := trial.Case{Settings: recon.Settings{Trajectory: must(geometry.New(s))}}
		if s.Pitch == 0 {
			c.Height = 8
		}
		var samples []float32
		for view := range s.Angles {
			v := c.Trajectory.View(view)
			for i := range s.Rows * s.Columns {
				end, way := v.Ray(float64(i%s.Columns), float64(i/s.Columns))
				level := way.Without(geometry.Vector{2: 1})
				apart := rod.Minus(end).Without(geometry.Vector{2: 1}).Without(level.Unit())
				samples = append(samples, float32(2*math.Sqrt(max(16*16-apart.Dot(apart), 0))*way.Length()/level.Length()))
			}
		}
		c.Scan.Samples = array.Of(samples, [3]int{len(s.Angles), s.Rows, s.Columns})
		g, worst := c.Plan(t).Grid(), 0.0
		for i, value := range c.Run(t, must(host())).Slices {
			if p := g.Point(geometry.Middle(g.Height), float64(i/g.Size%g.Size), float64(i%g.Size)); p.Minus(rod).Length() < 12 {
				worst = max(worst, math.Abs(float64(value)-1))
			}
		}
		t.Logf("%s: %d slices, off by up to %.4f", name, g.Height, worst)
		if !(worst < 0.015) {
			t.Errorf("%s: some voxel of the rod is off by %.4f", name, worst)
		}
	}
}

func TestACircleGivesTheSameBitsThroughTheGeneralKernel(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for tried := 0; tried < 12; {
		c := trial.Random(random, 1_500_000)
		if c.Geometry != recon.Cone || c.SourceDetector > 1e5*c.PixelSize { // poses in float64 place so far a source too coarsely
			continue
		}
		tried++
		c.RowOffset = 0
		general := c
		general.Height = c.Rows
		if fast, slow := c.Plan(t).Kernel(), general.Plan(t).Kernel(); fast != "cone" || slow != "general" {
			t.Fatalf("the kernels are %s and %s", fast, slow)
		}
		trial.Equal(t, c.String(), general.Run(t, must(host())), c.Run(t, must(host())))
	}
}

func TestGeometriesThatCannotWorkAreRefusedByName(t *testing.T) {
	for want, adjust := range map[string]func(s *geometry.Setup, r *recon.Settings){
		"pitch leaves gaps":         func(s *geometry.Setup, r *recon.Settings) { helical(s, 2.2); r.Method = recon.SIRT },
		"gaps towards the rim":      func(s *geometry.Setup, _ *recon.Settings) { helical(s, 1.9) },
		"too few for any slice":     func(s *geometry.Setup, _ *recon.Settings) { s.Pitch, s.Angles = 10, recon.EvenAngles(50, 2) },
		"use the method sirt, cgls": func(s *geometry.Setup, _ *recon.Settings) { s.Pitch, s.LaminoAngle = 10, 0.4 },
		"needs a full turn":         func(s *geometry.Setup, _ *recon.Settings) { s.LaminoAngle, s.Angles = 0.4, recon.EvenAngles(50, 4) },
		"reaches the source":        func(_ *geometry.Setup, r *recon.Settings) { r.Origin[1] = 150 },
		"too near the source":       func(_ *geometry.Setup, r *recon.Settings) { r.Origin[1], r.Method = 150, recon.TV },
		"sees none of the slices":   func(_ *geometry.Setup, r *recon.Settings) { r.Origin[2], r.Height = 100, 10 },
		"for a level circle": func(s *geometry.Setup, r *recon.Settings) {
			parallelBench(s)
			s.LaminoAngle, r.Method = 0.4, recon.Fourier
		},
		"centred on the axis": func(s *geometry.Setup, r *recon.Settings) { s.Beam, r.Origin[0] = geometry.Fan, 3 },
		"voxel size NaN":      func(_ *geometry.Setup, r *recon.Settings) { r.VoxelSize = math.NaN() },
	} {
		s, settings := coneBench(), recon.Settings{}
		adjust(&s, &settings)
		settings.Trajectory = must(geometry.New(s))
		if _, err := recon.NewPlan(settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Gaussians are smooth enough for voxels to follow, and their line integrals are Gaussians too.
func TestTheGeneralProjectorGivesLineIntegralsAndCGLSUndoesThem(t *testing.T) {
	const size, height, views, sigma = 40, 27, 40, 2.5
	centres := []geometry.Vector{{8, 2, -3}, {-6, 9, 4}, {-3, -10, 1}}
	for i, adjust := range []func(s *geometry.Setup){
		func(s *geometry.Setup) { s.Pitch, s.LaminoAngle, s.Curved, s.PixelHeight = 10, 0.1, true, 1.6 },
		func(s *geometry.Setup) { s.Slant, s.Tip, s.Tilt, s.LaminoAngle = 0.1, -0.1, 0.3, 0.7 },
		func(s *geometry.Setup) { parallelBench(s); s.LaminoAngle = -0.4 },
		func(s *geometry.Setup) { parallelBench(s); s.Slant = 0.3 },
	} {
		s := coneBench()
		s.Columns, s.Center, s.Rows, s.Angles = 44, 21.2, 36, recon.EvenAngles(views, 2*math.Pi)
		adjust(&s)
		c := trial.Case{Settings: recon.Settings{Trajectory: must(geometry.New(s)), Method: recon.Projection, Size: size, Height: height}}
		plan, shape := c.Plan(t), [3]int{s.Rows, views, s.Columns}
		volume, got, want := make([]float32, height*size*size), make([]float32, s.Rows*views*s.Columns), make([]float32, s.Rows*views*s.Columns)
		gaussian := func(apart geometry.Vector) float32 { return float32(math.Exp(-apart.Dot(apart) / 2 / sigma / sigma)) }
		for _, centre := range centres {
			for i := range volume {
				volume[i] += gaussian(plan.Grid().Point(float64(i/size/size), float64(i/size%size), float64(i%size)).Minus(centre))
			}
			for view := range views {
				v := c.Trajectory.View(view)
				for i := range s.Rows * s.Columns {
					end, way := v.Ray(float64(i%s.Columns), float64(i/s.Columns))
					want[(i/s.Columns*views+view)*s.Columns+i%s.Columns] += sigma * float32(math.Sqrt(2*math.Pi)) * gaussian(centre.Minus(end).Without(way.Unit()))
				}
			}
		}
		must(recon.Project(t.Context(), must(host()), got, plan, volume))
		// Linear interpolation blurs by a variance of 1/6, which changes such a Gaussian by 2%.
		if e := trial.RelativeError(got, want); !(e < 0.025) {
			t.Errorf("bench %d: the projections are off by %.3f", i, e)
		}
		if c.Method, c.Iteration.Count, c.Scan.Samples = recon.CGLS, 15, array.Of(want, shape).Permute([3]int{1, 0, 2}); i%3 == 0 {
			if e := trial.RelativeError(onCPU(t, c).Slices, volume); !(e < 0.05) {
				t.Errorf("bench %d: the volume is off by %.3f", i, e)
			}
		}
	}
}

func TestTheGeneralProjectorHasItsTranspose(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	for range 25 {
		c := trial.RandomPosed(random, recon.SIRT)
		p, err := must(host()).Projector(t.Context(), c.Plan(t), 1)
		if err != nil {
			t.Fatal(err)
		}
		var noise, made [2]recon.Buffer
		for _, space := range []recon.Space{recon.Volume, recon.Views} {
			shape := p.Shape(space)
			samples := make([]float32, shape[0]*shape[1]*shape[2])
			for i := range samples {
				samples[i] = float32(random.NormFloat64())
			}
			noise[space], made[space] = p.New(space), p.New(space)
			p.Write(noise[space], [3]int{}, array.Of(samples, shape))
		}
		p.Forward(made[recon.Views], noise[recon.Volume])
		p.Back(made[recon.Volume], noise[recon.Views])
		dot := func(a, b recon.Buffer) (sum float64) {
			parts, _ := p.Dot(a, b)
			for _, part := range parts {
				sum += float64(part)
			}
			return sum
		}
		// A dot product of noise is about as large as the length of its other factor.
		forward, back, size := dot(made[recon.Views], noise[recon.Views]), dot(made[recon.Volume], noise[recon.Volume]), math.Sqrt(dot(made[recon.Views], made[recon.Views]))
		if c.Plan(t).Kernel() == "general-projector" && !(math.Abs(forward-back) <= 1e-4*size) {
			t.Errorf("%v: the dot products are %g and %g, of about %g", c, forward, back, size)
		}
		if err := p.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
