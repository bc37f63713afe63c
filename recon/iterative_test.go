package recon_test

import (
	"context"
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// exactCase returns the case of an object's exact attenuation, whose value is per the settings' unit.
func exactCase(s recon.Settings, object phantom.Phantom, rows int) trial.Case {
	sinograms, voxel := measure(s, object, rows), float32(must(recon.NewPlan(s)).VoxelSize())
	for i := range sinograms {
		sinograms[i] *= voxel
	}
	return trial.Case{Settings: s, Scan: recon.Scan{
		Samples: array.Of(sinograms, [3]int{rows, len(s.Angles), s.Columns}).Permute([3]int{1, 0, 2}),
	}}
}

// The ball is off the axis in every direction, and the cylinder runs through both ends of the detector.
func TestIterativeMethodsFindValuesAndPlaces(t *testing.T) {
	t.Parallel()
	const rows = 24
	for _, s := range beams(48, 40, rows) {
		c := exactCase(s, append(phantom.Sphere(9, -6, 2, 7), phantom.Disc(-10, 8, 6)...), rows)
		for method, count := range map[recon.Method]int{recon.SIRT: 60, recon.CGLS: 12, recon.TV: 40} {
			c.Method, c.Iteration = method, recon.Iteration{Count: count, Weight: 0.5}
			got := slices{onCPU(t, c).Slices, c.Plan(t).Settings()}
			ball := func(radius float64) statistics {
				return got.over(func(x, y, z float64) bool { return math.Hypot(math.Hypot(x-9, y+6), z-2) < radius })
			}
			ends := got.over(func(x, y, z float64) bool { return math.Hypot(x+10, y-8) < 3 && math.Abs(z) > rows/2-4 })
			core, all := ball(4), ball(9)
			if math.Abs(core.mean-1) > 0.04 || math.Abs(ends.mean-1) > 0.06 || math.Hypot(math.Hypot(all.x-9, all.y+6), all.z-2) > 0.1 {
				t.Errorf("%s, %q: the ball has %.3f at %.2f, %.2f, %.2f, and the cylinder's ends %.3f",
					method, s.Geometry, core.mean, all.x, all.y, all.z, ends.mean)
			}
		}
	}
}

// What is reported is checked against a projection of the result.
func TestTheResidualOfCGLSFallsSteadily(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 0))
	for _, s := range beams(64, 48, 1)[:2] {
		sinogram := measure(s, phantom.SheppLogan(56, 1), 1)
		for i := range sinogram {
			sinogram[i] += float32(0.1 * random.NormFloat64())
		}
		plain, slice, again := must(recon.NewPlan(s)), make([]float32, 64*64), make([]float32, len(sinogram))
		s.Method, s.Iteration.Count = recon.CGLS, 100
		residuals := must(must(host()).Reconstruct(t.Context(), slice, must(recon.NewPlan(s)), recon.Sinogram(sinogram, 64))).Residuals()
		for i := 1; i < 100; i++ {
			if !(residuals[i] < residuals[i-1]) {
				t.Fatalf("%q: the residual goes from %g to %g in iteration %d", s.Geometry, residuals[i-1], residuals[i], i+1)
			}
		}
		must(recon.Project(t.Context(), must(host()), again, plain, slice))
		if found := trial.RelativeError(again, sinogram); math.Abs(found/residuals[99]-1) > 1e-3 {
			t.Errorf("%q: the last residual is %g, but %g is reported", s.Geometry, found, residuals[99])
		}
	}
}

// At the minimum, scaling the slice gains as much in the misfit as it costs in the penalty.
func TestTVReachesTheMinimumThatItStates(t *testing.T) {
	t.Parallel()
	const side, weight = 64, 7
	s := recon.Settings{Columns: side, Angles: recon.EvenAngles(30, math.Pi), Center: recon.Middle(side)}
	measured, plain := measure(s, phantom.SheppLogan(50, 1), 1), must(recon.NewPlan(s))
	for inner, count := range map[int]int{0: 500, 8: 500} {
		s.Method, s.Iteration = recon.TV, recon.Iteration{Count: count, Inner: inner, Weight: weight, Bounds: [2]float64{0, math.Inf(1)}}
		slice := onCPU(t, trial.Case{Settings: s, Scan: recon.Sinogram(measured, side)}).Slices
		projected := make([]float32, len(measured))
		must(recon.Project(t.Context(), must(host()), projected, plain, slice))
		var gain, variation float64
		for i, sample := range projected {
			gain += float64(sample * (measured[i] - sample))
		}
		for i, value := range slice[:side*side-side] {
			variation += math.Hypot(float64(slice[i+1]-value), float64(slice[i+side]-value))
		}
		if math.Abs(gain/(weight*variation)-1) > 0.01 {
			t.Errorf("%d inner steps: the misfit gains %g, and the penalty costs %g", inner, gain, weight*variation)
		}
	}
}

// With even views the step comes from a formula, and one that is too long would diverge.
func TestTVWithInnerStepsSettlesWhateverTheViews(t *testing.T) {
	t.Parallel()
	const side = 70
	repeated := recon.EvenAngles(120, math.Pi)
	for view := range repeated {
		repeated[view] = repeated[view/6*6]
	}
	for name, angles := range map[string][]float64{
		"few": recon.EvenAngles(12, math.Pi), "many": recon.EvenAngles(500, math.Pi), "repeated": repeated,
		"a full turn": recon.EvenAngles(24, 2*math.Pi), "an odd full turn": recon.EvenAngles(101, 2*math.Pi),
	} {
		c := exactCase(recon.Settings{Columns: side, Angles: angles, Center: recon.Middle(side) + 0.9}, phantom.Disc(4, 3, 25), 1)
		c.Method, c.Size, c.Iteration = recon.TV, side, recon.Iteration{Count: 60, Inner: 2, Weight: 1e-3}
		stats := must(must(host()).Reconstruct(t.Context(), make([]float32, side*side), c.Plan(t), c.Scan))
		if r := stats.Residuals(); !(r[59] < 0.01 && r[59] < 1.01*r[29]) {
			t.Errorf("%s: the residual goes from %.3g to %.3g", name, r[29], r[59])
		}
	}
}

func TestSubsetsEndWhereSIRTDoes(t *testing.T) {
	t.Parallel()
	const rows = 8
	s := beams(32, 72, rows)[2]
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(s.Angles), func(i, j int) { s.Angles[i], s.Angles[j] = s.Angles[j], s.Angles[i] })
	c := exactCase(s, append(phantom.Sphere(5, -4, 1, 5), phantom.Disc(-6, 5, 4)...), rows)
	c.Method, c.Iteration = recon.SIRT, recon.Iteration{Count: 48, Bounds: [2]float64{0, math.Inf(1)}}
	want := onCPU(t, c)
	c.Iteration.Subsets = 6
	got := onCPU(t, c)
	if distance := trial.RelativeError(got.Slices, want.Slices); distance > 0.02 || distance == 0 {
		t.Errorf("the volumes are %.3g apart", distance)
	}
	if c.Iteration.Count = 7; !testing.Short() {
		trial.Equal(t, "the GPU", c.Run(t, must(gpu())), onCPU(t, c))
	}
}

func TestEmptyAndHugeSlicesDoNotDisturbOthers(t *testing.T) {
	s := beams(32, 20, 3)[1]
	sinograms := measure(s, phantom.Disc(2, 1, 9), 3)
	for i := range 20 * 32 {
		sinograms[i], sinograms[20*32+i] = 0, sinograms[20*32+i]*0x1p50
	}
	for _, s.Method = range []recon.Method{recon.SIRT, recon.CGLS, recon.TV} {
		s.Iteration.Count = 30
		got := onCPU(t, trial.Case{Settings: s, Scan: recon.Scan{Samples: array.Of(sinograms, [3]int{3, 20, 32}).Permute([3]int{1, 0, 2})}})
		for i, plain := range got.Slices[2*32*32:] {
			if got.Slices[i] != 0 || got.Slices[32*32+i] != plain*0x1p50 {
				t.Fatalf("%s: pixel %d is %g, %g and %g", s.Method, i, got.Slices[i], got.Slices[32*32+i], plain)
			}
		}
	}
}

// overeager backprojects far too much after its first time.
type overeager struct {
	recon.Projector
	calls int
}

func (o *overeager) Back(volume, views recon.Buffer) {
	o.Projector.Back(volume, views)
	if o.calls++; o.calls > 1 {
		var f formula.Formula
		f.Store(volume, f.Load(volume).Scaled(3))
		o.Evaluate(&f)
	}
}

type faulty struct{ *cpu.Backend }

func (f faulty) Projector(ctx context.Context, plan *recon.Plan, count int) (recon.Projector, error) {
	p, err := f.Backend.Projector(ctx, plan, count)
	return &overeager{Projector: p}, err
}

func TestDivergingIsAnError(t *testing.T) {
	c := trial.Head(32, 20, 1)
	c.Method = recon.SIRT
	_, err := recon.Solve(t.Context(), faulty{must(host())}, make([]float32, 32*32), c.Plan(t), c.Scan,
		func(dst []float32, scan recon.Scan) (recon.Stats, error) {
			return cpu.Normalize(t.Context(), dst, scan, 1)
		})
	if !errors.Is(err, recon.ErrDiverged) {
		t.Errorf("the error is %v", err)
	}
}

func TestWrongIterationsAreRefused(t *testing.T) {
	for phrase, iteration := range map[string]recon.Iteration{
		"iterations": {Count: -1}, "weight": {Weight: math.NaN()}, "bounds": {Bounds: [2]float64{2, 1}}, "extent": {Extent: 8},
		"support has 5 x 4":   {Support: image.NewAlpha(image.Rect(0, 0, 5, 4))},
		"zero everywhere":     {Support: image.NewAlpha(image.Rect(0, 0, 32, 32))},
		"too near the source": {Extent: 120}, "inner steps": {Inner: -1}, "only for SIRT on a cone": {Subsets: 2},
	} {
		s := beams(32, 20, 1)[1]
		s.Method, s.Iteration = recon.TV, iteration
		if _, err := recon.NewPlan(s); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want an error about %q, got %v", phrase, err)
		}
	}
}
