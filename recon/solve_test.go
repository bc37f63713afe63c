package recon_test

import (
	"bytes"
	"context"
	"io"
	"math"
	"reflect"
	"testing"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

var iterativeMethods = []recon.Method{recon.SIRT, recon.CGLS, recon.TV}

func TestUnmeasuredSamplesHaveNoSay(t *testing.T) {
	t.Parallel()
	for _, s := range beams(32, 24, 4) {
		for _, method := range iterativeMethods {
			var results [2][]float32
			for k := range results {
				c := exactCase(s, phantom.Disc(2, 1, 11), 4)
				samples := mem.Cast[float32](c.Scan.Samples.Data)
				c.Scan.Unmeasured = make([]bool, len(samples))
				for i := range samples {
					if c.Scan.Unmeasured[i] = i/32%24 == 5 || i%32 == 9; c.Scan.Unmeasured[i] {
						samples[i] *= float32(k)
					}
				}
				c.Method, c.Iteration = method, recon.Iteration{Count: 6, Weight: 0.1, Blur: 0.06}
				results[k] = onCPU(t, c).Slices
			}
			if !reflect.DeepEqual(results[0], results[1]) {
				t.Errorf("%s, %q: they change the slices by %.3g", method, s.Geometry, trial.RelativeError(results[0], results[1]))
			}
		}
	}
}

// A free grid takes the general projector.
func TestALongRodFillsEverySliceOfACone(t *testing.T) {
	t.Parallel()
	const side, rows = 24, 16
	s := recon.Settings{
		Columns: side, Rows: rows, Angles: recon.EvenAngles(30, 2*math.Pi), Center: recon.Middle(side),
		Geometry: recon.Cone, SourceAxis: 60, SourceDetector: 60, PixelSize: 1,
	}
	c := exactCase(s, phantom.Disc(0.5, 1, 9), rows)
	for _, c.Height = range []int{0, rows} {
		for method, count := range map[recon.Method]int{recon.SIRT: 30, recon.CGLS: 6} {
			c.Method, c.Iteration = method, recon.Iteration{Count: count}
			got := slices{onCPU(t, c).Slices, c.Plan(t).Settings()}
			for k := range rows {
				inside := func(x, y, z float64) bool {
					return math.Hypot(x-0.5, y-1) < 7 && math.Abs(z-phantom.Height(k, rows)) < 0.5
				}
				if mean := got.over(inside).mean; !(math.Abs(mean-1) < 0.03) {
					t.Errorf("%s, height %d: slice %d has %.3f", method, c.Height, k, mean)
				}
			}
		}
	}
}

// allStates are checkpoints that keep every state, and start from one that is given.
type allStates struct {
	start  []byte
	states [][]byte
}

func (s *allStates) Load(_ context.Context, read func(io.Reader) error) error {
	if s.start == nil {
		return nil
	}
	return read(bytes.NewReader(s.start))
}

func (s *allStates) Offer(_ int64, _ bool, write func(io.Writer) error) {
	var state bytes.Buffer
	if write(&state) == nil {
		s.states = append(s.states, state.Bytes())
	}
}

func TestAConeGoesOnFromEachCheckpointToTheSameBits(t *testing.T) {
	t.Parallel()
	const count = 4
	c := exactCase(beams(16, 12, 5)[2], phantom.Sphere(1, 2, 0, 5), 5)
	for i, method := range append(iterativeMethods, recon.SIRT, recon.TV) {
		c.Method, c.Iteration = method, recon.Iteration{Count: count, Weight: 0.1}
		if i >= len(iterativeMethods) {
			c.Iteration.Inner, c.Iteration.Subsets = 2, map[recon.Method]int{recon.SIRT: 3}[method]
		}
		run := func(s *allStates) ([]float32, []float64) {
			volume := make([]float32, 5*16*16)
			return volume, must(must(host()).Reconstruct(recon.WithCheckpoints(t.Context(), s), volume, c.Plan(t), c.Scan)).Misfits
		}
		var first allStates
		want, misfits := run(&first)
		if len(first.states) != count {
			t.Fatalf("%s offers %d states", c.Method, len(first.states))
		}
		for done, state := range first.states {
			again := allStates{start: state}
			if got, after := run(&again); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(after, misfits) || len(again.states) != count-1-done {
				t.Errorf("%s: after iteration %d it makes %d more, and ends %.3g away", c.Method, done+1, len(again.states), trial.RelativeError(got, want))
			}
		}
	}
}
