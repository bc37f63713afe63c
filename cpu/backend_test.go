package cpu_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
)

func open(t testing.TB, kernel string, threads int) *cpu.Backend {
	t.Helper()
	backend, err := cpu.New(cpu.Options{Kernel: kernel, Threads: threads})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = backend.Close() })
	return backend
}

// cases calls check with seeded random cases.
func cases(seed uint64, count int, check func(c trial.Case, random *rand.Rand)) {
	updates := 20_000_000
	if testing.Short() { // under an emulator or the race detector
		count, updates = count/6, updates/20
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		check(trial.Random(random, updates), random)
	}
}

func TestPinnedDigests(t *testing.T) {
	for _, kernel := range isa.Names() {
		t.Run(kernel, func(t *testing.T) {
			if _, runs := isa.Named(kernel); !runs {
				t.Skip("this processor lacks the kernel's instructions, so no test runs it")
			}
			defer isa.Limit(kernel)()
			trial.Pinned(t, open(t, kernel, 0))
		})
	}
}

// The backends are reused, so what one case leaves in their memory is tested too.
func TestNoChoiceChangesTheBits(t *testing.T) {
	plain := open(t, "generic", 1)
	var backends []*cpu.Backend
	for i, kernel := range cpu.Kernels() {
		backends = append(backends, open(t, kernel, 2+3*i))
	}
	cases(1, 150, func(c trial.Case, random *rand.Rand) {
		want, whole := c.Run(t, plain), c.Plan(t).Settings().Region
		for _, backend := range backends {
			other, height := c.Reordered(random), 1+random.IntN(2*c.Scan.Samples.Shape[1])
			if other.Region = whole; random.IntN(2) == 0 {
				other.Region = trial.Region(random, whole)
			}
			what := fmt.Sprintf("%s in slabs of %d on %v", backend.Describe().Kernel, height, other)
			trial.Equal(t, what, other.RunSlabs(t, backend, height), want.Crop(whole, other.Region))
		}
	})
}

func TestRandomCasesAgreeWithTheReference(t *testing.T) {
	backend := open(t, "", 0)
	cases(2, 80, func(c trial.Case, _ *rand.Rand) {
		if c.Size < 15 { // too few pixels for an error to average over
			return
		}
		got, want := c.Run(t, backend), c.Run(t, recon.Reference{})
		if got.Repaired != want.Repaired || got.Blank != want.Blank {
			t.Errorf("%v: %d repaired and %d blank, want %d and %d", c, got.Repaired, got.Blank, want.Repaired, want.Blank)
		}
		if e := trial.RelativeError(got.Slices, want.Slices); e > 5e-3 {
			t.Errorf("%v: relative error %.2g", c, e)
		}
	})
}

func TestNormalizeGivesWhatReconstructFilters(t *testing.T) {
	backend := open(t, "", 0)
	cases(3, 60, func(c trial.Case, random *rand.Rand) {
		c = c.Reordered(random)
		shape := c.Scan.Samples.Shape
		sinograms := make([]float32, c.Scan.Samples.Len())
		stats, err := cpu.Normalize(t.Context(), sinograms, c.Scan, 3)
		if err != nil {
			t.Fatal(err)
		}
		ready := trial.Case{Settings: c.Settings, Scan: recon.Scan{Samples: array.Of(sinograms, [3]int{shape[1], shape[0], shape[2]}).Permute([3]int{1, 0, 2})}}
		got := ready.Run(t, backend)
		got.Repaired, got.Blank = got.Repaired+stats.Repaired, got.Blank+stats.Blank
		trial.Equal(t, c.String(), got, c.Run(t, backend))
	})
}

func TestNormalizeRepairs(t *testing.T) {
	nan, e := float32(math.NaN()), float32(math.E)
	scan := recon.Scan{Signal: recon.Intensity, Samples: array.Of([]float32{
		0, 1 / e, -1, nan, 1 / (e * e * e * e), 0,
		0, 0, 0, 0, 0, 0,
		1, 1, 1, 1, 1, 1,
	}, [3]int{3, 1, 6})}
	got := make([]float32, 18)
	stats, err := cpu.Normalize(t.Context(), got, scan, 0)
	if err != nil || stats.Repaired != 10 || stats.Blank != 1 {
		t.Fatalf("%+v, %v; want 10 repaired and 1 blank", stats, err)
	}
	for i, want := range []float32{1, 1, 2, 3, 4, 4, 0.5, 0.5, 1, 1.5, 2, 2, 0, 0, 0, 0, 0, 0} {
		if !(math.Abs(float64(got[i]-want)) < 1e-6) {
			t.Errorf("sample %d is %g, want %g", i, got[i], want)
		}
	}
}

func TestConcurrentCalls(t *testing.T) {
	backend, c := open(t, "", 2), trial.Head(40, 30, 9)
	want := c.Run(t, backend)
	results := make([]trial.Result, 4)
	var calls sync.WaitGroup
	for i := range results {
		calls.Go(func() { results[i] = c.RunSlabs(t, backend, 1+2*i) })
	}
	calls.Wait()
	for _, got := range results {
		trial.Equal(t, "a concurrent call", got, want)
	}
}

func TestCancelledCallFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c := trial.Head(16, 16, 1)
	if _, err := open(t, "", 0).Reconstruct(ctx, make([]float32, 256), c.Plan(t), c.Scan); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestUnknownKernelIsRefused(t *testing.T) {
	if _, err := cpu.New(cpu.Options{Kernel: "mmx"}); err == nil || !strings.Contains(err.Error(), "generic") {
		t.Errorf("got %v, want the list of kernels", err)
	}
}
