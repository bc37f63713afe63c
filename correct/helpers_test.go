package correct_test

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/oracle"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// must returns a value that a test's own valid settings make.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scan is a sinogram with its geometry.
type scan struct {
	samples []float32
	angles  []float64
	columns int
}

// project returns a half turn of an object, scaled to a peak attenuation.
func project(object phantom.Phantom, views, columns int, peak float32) scan {
	angles := recon.EvenAngles(views, math.Pi)
	samples := object.Scan(angles, 1, columns, recon.Middle(columns))
	scale := peak / slices.Max(samples)
	for i := range samples {
		samples[i] *= scale
	}
	return scan{samples, angles, columns}
}

// changed returns a copy whose samples have been through change.
func (s scan) changed(change func(view, column int, sample float32) float32) scan {
	s.samples = slices.Clone(s.samples)
	for i, sample := range s.samples {
		s.samples[i] = change(i/s.columns, i%s.columns, sample)
	}
	return s
}

// noisy adds the noise of a beam of that many photons.
func (s scan) noisy(photons float64) scan {
	random := rand.New(rand.NewPCG(7, 7))
	return s.changed(func(_, _ int, x float32) float32 {
		return x + float32(random.NormFloat64()/math.Sqrt(photons*math.Exp(-float64(x))))
	})
}

// shuffled returns the scan with its views in another order, and where each came from.
func (s scan) shuffled() (scan, []int) {
	from := rand.New(rand.NewPCG(3, 3)).Perm(len(s.angles))
	other := s.changed(func(view, k int, _ float32) float32 { return s.samples[from[view]*s.columns+k] })
	other.angles = make([]float64, len(from))
	for view := range from {
		other.angles[view] = s.angles[from[view]]
	}
	return other, from
}

func (s scan) withoutRings(t testing.TB, settings correct.Rings) (scan, int) {
	s.samples = slices.Clone(s.samples)
	return s, must(must(correct.NewRingFilter(settings, s.angles, s.columns)).Remove(t.Context(), s.samples, nil, 0))
}

func (s scan) withoutZingers(threshold float64) (scan, int) {
	src := s.samples
	s.samples = make([]float32, len(src))
	return s, must(must(correct.NewZingerFilter(threshold, s.angles, s.columns)).Remove(s.samples, src))
}

func (s scan) slice(t testing.TB) []float32 {
	plan := must(recon.NewPlan(recon.Settings{Columns: s.columns, Angles: s.angles, Center: recon.Middle(s.columns)}))
	backend, dst := must(cpu.New(cpu.Options{})), make([]float32, plan.Pixels())
	defer backend.Close()
	must(backend.Reconstruct(t.Context(), dst, plan, recon.Sinogram(s.samples, s.columns)))
	return dst
}

// meanWithin returns the mean of a square slice within a radius of (x, y).
func meanWithin(slice []float32, x, y, radius float64) float64 {
	side := int(math.Sqrt(float64(len(slice))))
	var sum, count float64
	for i, value := range slice {
		if math.Hypot(float64(i%side)-recon.Middle(side)-x, recon.Middle(side)-float64(i/side)-y) < radius {
			sum, count = sum+float64(value), count+1
		}
	}
	return sum / count
}

func rmse(a, b []float32) float64 {
	var sum float64
	for i := range a {
		sum += math.Pow(float64(a[i]-b[i]), 2)
	}
	return math.Sqrt(sum / float64(len(a)))
}

func largestDifference(a, b []float32) (most float64) {
	for i := range a {
		most = max(most, math.Abs(float64(a[i]-b[i])))
	}
	return most
}

// inPython returns what a script makes of x, a float64 array with that many columns.
func inPython(t *testing.T, samples []float32, columns string, script string) []float32 {
	path := filepath.Join(t.TempDir(), "x")
	if err := os.WriteFile(path, mem.Cast[byte](samples), 0o600); err != nil {
		t.Fatal(err)
	}
	oracle.Python(t, "import sys, numpy as np\nx = np.fromfile(sys.argv[1], 'f4').astype(float).reshape(-1, "+columns+")\n"+
		script+"\nnp.ascontiguousarray(x, 'f4').tofile(sys.argv[1])", path)
	return mem.Cast[float32](must(os.ReadFile(path)))
}

// uniform returns values from 0 to 1 that are the same on every architecture.
func uniform(n int) []float32 {
	random, values := rand.New(rand.NewPCG(5, uint64(n))), make([]float32, n)
	for i := range values {
		values[i] = random.Float32()
	}
	return values
}
