package recon_test

import (
	"math"
	"sync"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
	"github.com/tomogl/tomogl/shaders"
)

var (
	host = sync.OnceValues(func() (*cpu.Backend, error) { return cpu.New(cpu.Options{}) })
	gpu  = sync.OnceValues(func() (*shaders.Backend, error) { return shaders.Open(shaders.Options{}) })
)

// onCPU reconstructs a case on the CPU alone.
func onCPU(t *testing.T, c trial.Case) trial.Result {
	t.Helper()
	backend, err := host()
	if err != nil {
		t.Fatal(err)
	}
	return c.Run(t, backend)
}

// onBoth reconstructs a case on the CPU, and unless the test is short checks
// that the GPU gives the same bits.
func onBoth(t *testing.T, c trial.Case) slices {
	t.Helper()
	result := onCPU(t, c)
	if !testing.Short() {
		backend, err := gpu()
		if err != nil {
			t.Fatal(err)
		}
		trial.Equal(t, "the GPU", c.Run(t, backend), result)
	}
	return slices{result.Slices, c.Plan(t).Settings()}
}

// slices are a volume with its complete settings.
type slices struct {
	samples []float32
	recon.Settings
}

// statistics are those of the voxels that a test picks by their place.
type statistics struct {
	mean, least, most float64
	x, y, z           float64 // the centre of mass
}

// over returns the statistics of the voxels whose place is picked. Places count
// from the axis and from the middle slice, with y up.
func (s slices) over(pick func(x, y, z float64) bool) statistics {
	st := statistics{least: math.Inf(1), most: math.Inf(-1)}
	width, height := s.Region.Dx(), s.Region.Dy()
	count, sum := 0.0, 0.0
	for i, sample := range s.samples {
		x, y := float64(s.Region.Min.X+i%width)-recon.Middle(s.Size), recon.Middle(s.Size)-float64(s.Region.Min.Y+i/width%height)
		z, value := phantom.Height(i/(width*height), len(s.samples)/(width*height)), float64(sample)
		if pick(x, y, z) {
			count, sum = count+1, sum+value
			st.x, st.y, st.z = st.x+x*value, st.y+y*value, st.z+z*value
			st.least, st.most = min(st.least, value), max(st.most, value)
		}
	}
	st.mean, st.x, st.y, st.z = sum/count, st.x/sum, st.y/sum, st.z/sum
	return st
}

func (s slices) ring(from, to float64) statistics {
	return s.over(func(x, y, _ float64) bool { return math.Hypot(x, y) >= from && math.Hypot(x, y) < to })
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.5g, want %g +- %g", what, got, want, tolerance)
	}
}

func degrees(from, step float64, count int) []float64 {
	angles := make([]float64, count)
	for i := range angles {
		angles[i] = (from + step*float64(i)) * math.Pi / 180
	}
	return angles
}

// scanOf returns the parallel scan of one slice. Settings that are zero become
// 128 columns, their middle, and 180 views over a half turn.
func scanOf(object phantom.Phantom, s recon.Settings) trial.Case {
	if s.Columns == 0 {
		s.Columns = 128
	}
	if s.Center == 0 {
		s.Center = recon.Middle(s.Columns)
	}
	if s.Angles == nil {
		s.Angles = degrees(0, 1, 180)
	}
	samples := object.Scan(s.Angles, 1, s.Columns, s.Center)
	return trial.Case{Settings: s, Scan: recon.Scan{Samples: array.Of(samples, [3]int{len(s.Angles), 1, s.Columns})}}
}
