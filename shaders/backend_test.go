//go:build cgo && !darwin

package shaders

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
)

// openEngine opens the first device. A machine without one fails the test:
// Mesa's llvmpipe runs anywhere.
func openEngine(t *testing.T) *glEngine {
	t.Helper()
	var first *glEngine
	if err := eachEngine(0, func(e engine) bool { first = e.(*glEngine); return false }); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(first.close)
	return first
}

// untested returns a backend that uses a variant without the self-test.
func untested(e engine, v variant) *Backend {
	return &Backend{
		engine: e, device: deviceOf(0, e.info()), choice: candidate{variant: v},
		warnings: []string{"untested"}, tested: map[variant]error{coneVariant: nil},
	}
}

func cpuBackend(t *testing.T) recon.Backend {
	t.Helper()
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return backend
}

func TestPinnedDigests(t *testing.T) {
	for _, kernel := range Kernels() {
		backend, err := Open(Options{Kernel: kernel})
		if err != nil {
			t.Fatal(err)
		}
		if about := backend.Describe(); about.Kernel != kernel || backend.Warnings() != nil {
			t.Errorf("asked for %s, got %+v with the warnings %q", kernel, about, backend.Warnings())
		}
		trial.Pinned(t, backend)
		if err := backend.Close(); err != nil || testing.Short() {
			break
		}
	}
}

func TestEveryVariantGivesTheCPUsBits(t *testing.T) {
	e, host, random := openEngine(t), cpuBackend(t), rand.New(rand.NewPCG(4, 0))
	rounds := 5 * len(variants)
	if testing.Short() {
		rounds = 6
	}
	for round := range rounds {
		v, c := variants[round%len(variants)], trial.Random(random, 6_000_000).Reordered(random)
		if random.IntN(3) == 0 {
			c.Region = trial.Region(random, c.Plan(t).Settings().Region)
		}
		height := 1 + random.IntN(3*c.Scan.Samples.Shape[1])
		trial.Equal(t, fmt.Sprintf("%v in slabs of %d on %v", v, height, c), c.RunSlabs(t, untested(e, v), height), c.Run(t, host))
	}
}

// A small device needs bands, windows, short batches and many dispatches, and
// an old one cannot keep buffers mapped.
func TestSmallDeviceGivesTheSameBits(t *testing.T) {
	e, host := openEngine(t), cpuBackend(t)
	e.context.Limits = glctx.Limits{StorageBlock: 1100 << 10, TextureSide: 256, TextureDepth: 16}
	wide := trial.Head(100, 130, 5)
	wide.Size, wide.Mask = 400, recon.MaskNone
	cone := trial.Head(100, 40, 60)
	cone.Geometry, cone.SourceAxis, cone.SourceDetector, cone.Rows = recon.Cone, 100, 200, 60
	for _, v := range []variant{variants[0], variants[4], variants[8]} {
		backend := untested(e, v)
		backend.choice.rate = 1e7
		s, err := newSizes(contract.Of(wide.Plan(t)), v, 5, e.context.Limits)
		if err != nil || len(s.bands()) < 2 || s.windows < 2 || s.batch >= 5 {
			t.Fatalf("the limits do not split the work: %d bands, %d windows, batch %d, %v", len(s.bands()), s.windows, s.batch, err)
		}
		trial.Equal(t, v.String(), wide.Run(t, backend), wide.Run(t, host))
	}
	trial.Equal(t, "cone", cone.Run(t, untested(e, variants[0])), cone.Run(t, host))

	huge := trial.Head(3000, 64, 1)
	_, err := untested(e, variants[0]).Reconstruct(t.Context(), make([]float32, 3000*3000), huge.Plan(t), huge.Scan)
	if err == nil || !strings.Contains(err.Error(), "3000 columns") {
		t.Errorf("got %v, want the detector refused", err)
	}
}

func TestConcurrentCallsAfterACancelledOne(t *testing.T) {
	backend, c := untested(openEngine(t), variants[0]), trial.Head(40, 300, 40)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := backend.Reconstruct(ctx, make([]float32, 40*40*40), c.Plan(t), c.Scan); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	results := make([]trial.Result, 3)
	var calls sync.WaitGroup
	for i := range results {
		calls.Go(func() { results[i] = c.RunSlabs(t, backend, 8+16*i) })
	}
	calls.Wait()
	for _, got := range results {
		trial.Equal(t, "a concurrent call", got, c.Run(t, cpuBackend(t)))
	}
}

func TestOpenExplainsWhatItCannotOpen(t *testing.T) {
	devices, err := Devices()
	if err != nil {
		t.Fatal(err)
	}
	beyond := len(devices)
	refusals := map[string]Options{"there is no GPU": {Device: &beyond}, "no kernel \"avx2\"": {Kernel: "avx2"}}
	if last := beyond - 1; !devices[last].Hardware {
		refusals["GPU|software"] = Options{Device: &last, RequireHardware: true}
	}
	for want, options := range refusals {
		first, second, _ := strings.Cut(want, "|")
		if _, err := Open(options); err == nil || !strings.Contains(err.Error(), first) && (second == "" || !strings.Contains(err.Error(), second)) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
}

func TestTimingsAreCached(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles every variant")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	e := openEngine(t)
	rates := cachedRates(e, 32)
	if len(rates) != len(variants) {
		t.Fatalf("timed %v, want all %d variants", rates, len(variants))
	}
	jobs := e.jobs
	if again := cachedRates(e, 32); e.jobs != jobs || again[variants[0].String()] != rates[variants[0].String()] {
		t.Error("the second call measured again")
	}
	path, _ := tuningPath(e.info())
	newer := e.info()
	newer.Version += ".1"
	if other, _ := tuningPath(newer); other == path {
		t.Error("another driver has the same cache")
	}
	if err := os.WriteFile(path, []byte(`{"version": 1, "updates_per`), 0o600); err != nil {
		t.Fatal(err)
	}
	if len(cachedRates(e, 32)) != len(variants) || e.jobs == jobs {
		t.Error("a torn cache was not replaced")
	}
}
