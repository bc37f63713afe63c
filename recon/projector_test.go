package recon_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// beams returns a scan of each geometry, with the axis off the middle and the source four radii away.
func beams(columns, views, rows int) []recon.Settings {
	parallel := recon.Settings{Columns: columns, Angles: recon.EvenAngles(views, 2*math.Pi), Center: recon.Middle(columns) + 1.3}
	fan := parallel
	fan.Geometry, fan.SourceAxis, fan.SourceDetector, fan.PixelSize = recon.Fan, float64(columns), 2*float64(columns), 1
	cone := fan
	cone.Geometry, cone.Rows, cone.RowOffset = recon.Cone, rows, -2.4
	return []recon.Settings{parallel, fan, cone}
}

// byTransforms returns the settings of a method that projects by Fourier transforms.
func byTransforms(s recon.Settings) recon.Settings {
	s.Method, s.Iteration = recon.CGLS, recon.Iteration{Fourier: true}
	return s
}

// measure returns an object's exact sinograms, with lengths in voxels, in (row, view, column) order.
func measure(s recon.Settings, object phantom.Phantom, rows int) []float32 {
	sinograms := make([]float32, rows*len(s.Angles)*s.Columns)
	for i := range rows * len(s.Angles) {
		line, z, angle := sinograms[i*s.Columns:][:s.Columns], phantom.Height(i/len(s.Angles), rows), s.Angles[i%len(s.Angles)]
		switch ray := (phantom.Ray{Angle: angle, Center: s.Center, Distance: s.SourceDetector / s.PixelSize, SourceZ: z, Z: z}); s.Geometry {
		case recon.Cone:
			ray.SourceZ = s.RowOffset
			fallthrough
		case recon.Fan:
			object.ProjectCone(line, ray)
		default:
			object.Project(line, angle, s.Center, z)
		}
	}
	return sinograms
}

// draw returns an object's slices.
func draw(object phantom.Phantom, side, rows int) []float32 {
	volume := make([]float32, rows*side*side)
	for row := range rows {
		object.Slice(volume[row*side*side:][:side*side], side, phantom.Height(row, rows))
	}
	return volume
}

func TestProjectionsAreTheAnalyticOnes(t *testing.T) {
	const columns, rows = 256, 70
	for _, s := range beams(columns, 24, rows) {
		object := phantom.SheppLogan(columns, 400)
		if s.Geometry == recon.Cone { // which must end within the volume
			object = append(phantom.Sphere(31, -22, 3, 28), phantom.Sphere(-40, 10, -8, 20)...)
		}
		plan := must(recon.NewPlan(s))
		volume, got := draw(object, columns, rows), make([]float32, rows*24*columns)
		for i := range volume {
			volume[i] /= float32(plan.VoxelSize())
		}
		must(recon.Project(t.Context(), must(host()), got, plan, volume))
		off := trial.RelativeError(got, measure(s, object, rows))
		if t.Logf("%q: %.2g", s.Geometry, off); off > 0.02 {
			t.Errorf("%q: off by %.2g", s.Geometry, off)
		}
	}
}

func TestFourierTransformsProjectAsWellAsTheLinesSums(t *testing.T) {
	for _, columns := range []int{255, 512} {
		s, object := beams(columns, 75, 1)[0], phantom.SheppLogan(float64(columns), 400)
		s.Center = recon.Middle(columns) - 0.3
		var errs []float64
		for _, fourier := range []bool{false, true} {
			s = byTransforms(s)
			s.Iteration.Fourier, s.Iteration.Extent = fourier, columns
			p := must(must(host()).Projector(t.Context(), must(recon.NewPlan(s)), 1))
			slice, views, got := p.New(recon.Volume), p.New(recon.Views), make([]float32, 75*columns)
			p.Write(slice, [3]int{}, array.Of(draw(object, columns, 1), p.Shape(recon.Volume)))
			p.Forward(views, slice)
			must(0, errors.Join(p.Read(array.Of(got, p.Shape(recon.Views)), views, [3]int{}), p.Close()))
			errs = append(errs, trial.RelativeError(got, measure(s, object, 1)))
		}
		if t.Logf("%d columns: %.3g", columns, errs); errs[0] > 0.02 || errs[1] > 1.05*errs[0] {
			t.Errorf("%d columns: off by %.3g, and by %.3g with transforms", columns, errs[0], errs[1])
		}
	}
}

// The mismatch is a share of the two vectors' lengths' product over the root of their samples, which is
// the size of a dot product of noise. A pair that is only alike misses by a tenth or more.
func TestBackIsTheTransposeOfForward(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := beams(150, 37, 40)
	for i := range all {
		all[i].Mask = recon.MaskNone
	}
	for _, s := range append(all, byTransforms(all[0]), byTransforms(beams(165, 300, 1)[0])) {
		p := must(must(host()).Projector(t.Context(), must(recon.NewPlan(s)), 40))
		noise := func(space recon.Space) recon.Buffer {
			shape, b := p.Shape(space), p.New(space)
			samples := make([]float32, shape[0]*shape[1]*shape[2])
			for i := range samples {
				samples[i] = float32(random.NormFloat64())
			}
			p.Write(b, [3]int{}, array.Of(samples, shape))
			return b
		}
		dot := func(a, b recon.Buffer) (sum float64) {
			for _, part := range must(p.Dot(a, b)) {
				sum += float64(part)
			}
			return sum
		}
		x, y, back, forward := noise(recon.Volume), noise(recon.Views), p.New(recon.Volume), p.New(recon.Views)
		p.Forward(forward, x)
		p.Back(back, y)
		mismatch := math.Abs(dot(forward, y)-dot(x, back)) / math.Sqrt(dot(forward, forward))
		if t.Logf("%q: %.2g", s.Geometry, mismatch); !(mismatch < 1e-4) {
			t.Errorf("%q: the two products differ by %.2g", s.Geometry, mismatch)
		}
		must(0, p.Close())
	}
}

func TestEveryWayOfIteratingGivesTheSameBits(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(15, 0))
	for i := range 24 {
		c := trial.RandomIterative(random, 1_000_000)
		want := c.Run(t, must(cpu.New(cpu.Options{Kernel: "generic", Threads: 1})))
		for _, kernel := range cpu.Kernels() {
			backend := must(cpu.New(cpu.Options{Kernel: kernel, Threads: 1 + random.IntN(7)}))
			rows := c.Scan.Samples.Shape[1]
			height := max(1+random.IntN(rows), rows/3)
			trial.Equal(t, kernel+" on "+c.String(), c.Reordered(random).RunSlabs(t, backend, height), want)
		}
		if i%3 == 0 && !testing.Short() {
			trial.Equal(t, "the GPU on "+c.String(), c.Run(t, must(gpu())), want)
		}
		whole := c.Plan(t).Settings().Region
		c.Region = trial.Region(random, whole)
		trial.Equal(t, "a region of "+c.String(), onCPU(t, c), want.Crop(whole, c.Region))
	}
}
