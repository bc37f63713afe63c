//go:build cgo && linux

package shaders

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/internal/testkit/gllayer"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
)

func TestPinnedDigests(t *testing.T) {
	var cases []string // the first kernel runs all
	for _, kernel := range Kernels() {
		backend, err := Open(Options{Kernel: kernel})
		if err != nil {
			t.Fatal(err)
		}
		if about := backend.Describe(); about.Kernel != kernel || backend.Warnings() != nil {
			t.Errorf("asked for %s, got %+v with the warnings %q", kernel, about, backend.Warnings())
		}
		trial.Pinned(t, backend, cases...)
		cases = []string{"head", "zinger", "counts", "offset"} // the others do not depend on the kernel
		if err := backend.Close(); err != nil || testing.Short() {
			break
		}
	}
}

func TestEveryVariantGivesTheCPUsBits(t *testing.T) {
	e, host, random := openEngine(t, gllayer.Options{}), cpuBackend(t), rand.New(rand.NewPCG(4, 0))
	rounds := 4 * len(variants)
	if testing.Short() {
		rounds = 6
	}
	for round := range rounds {
		v, c := variants[round%len(variants)], trial.Random(random, 6_000_000).Reordered(random)
		if random.IntN(3) == 0 {
			c.Region = trial.Region(random, c.Plan(t).Settings().Region)
		}
		height := 1 + random.IntN(3*c.Scan.Samples.Shape[1])
		trial.Equal(t, fmt.Sprintf("%v in slabs of %d on %v", v, height, c), c.RunSlabs(t, untested(e, v), height),
			c.Run(t, host))
	}
}

// A small device needs sweeps, bands, windows, short batches and many dispatches, and
// an old one cannot keep buffers mapped.
func TestSmallDeviceGivesTheSameBits(t *testing.T) {
	e, host := openEngine(t, gllayer.Options{}), cpuBackend(t)
	e.context.Limits = glctx.Limits{StorageBlock: 1100 << 10, Memory: 7 << 20, TextureSide: 256, TextureDepth: 16}
	wide := trial.Head(100, 70, 5)
	wide.Size, wide.Mask = 800, recon.MaskNone
	cone := trial.Head(100, 40, 60)
	cone.Geometry, cone.SourceAxis, cone.SourceDetector, cone.Rows = recon.Cone, 100, 200, 60
	for _, v := range []variant{firstOf("alu"), firstOf("hybrid"), firstOf("texture")} {
		backend := untested(e, v)
		backend.choice.rate, backend.choice.overlap = 1e8, v.kernel == "alu"
		s, err := newSizes(contract.Of(wide.Plan(t)), v, 5, e.context.Limits)
		if err != nil || s.band >= s.sweep || s.sweep >= wide.Size || s.windows < 2 || s.batch >= 5 {
			t.Fatalf("the limits do not split the work: bands of %d, sweeps of %d, %d windows, batch %d, %v", s.band,
				s.sweep, s.windows, s.batch, err)
		}
		trial.Equal(t, v.String(), wide.Run(t, backend), wide.Run(t, host))
	}
	trial.Equal(t, "cone", cone.Run(t, untested(e, variants[0])), cone.Run(t, host))
	fourier := trial.Head(100, 70, 5)
	fourier.Method = recon.Fourier
	trial.Equal(t, "Fourier", fourier.Run(t, untested(e, variants[0])), fourier.Run(t, host))

	huge := trial.Head(3000, 64, 1)
	_, err := untested(e, variants[0]).Reconstruct(t.Context(), make([]float32, 3000*3000), huge.Plan(t), huge.Scan)
	if err == nil || !strings.Contains(err.Error(), "3000 columns") {
		t.Errorf("got %v, want the detector refused", err)
	}
}

// The rays that cross a slice's columns run through the volume's parts in either order, and TV reads across their borders.
func TestAnIterativeConeSpansSeveralBuffers(t *testing.T) {
	e, host := openEngine(t, gllayer.Options{Hostile: true}), cpuBackend(t)
	e.context.Limits.StorageBlock, e.context.Limits.Memory = 64<<10, 1<<30
	c := trial.Head(27, 29, 21)
	c.Geometry, c.SourceAxis, c.SourceDetector, c.Rows, c.Angles = recon.Cone, 40, 70, 21, recon.EvenAngles(29, 2*math.Pi)
	for _, c.Method = range []recon.Method{recon.CGLS, recon.TV} {
		c.Iteration = recon.Iteration{Count: 2, Weight: 0.1}
		spec := &contract.Of(c.Plan(t)).Projection
		volume, views := spec.Shapes(1)
		if a, b := partsOf(volume, recon.Volume, spec, e.context.Limits), partsOf(views, recon.Views, spec, e.context.Limits); len(a) < 3 || len(b) < 3 {
			t.Fatalf("the volume has the parts %v, and the views %v", a, b)
		}
		trial.Equal(t, string(c.Method), c.Run(t, untested(e, variants[0])), c.Run(t, host))
	}
}

// Its transforms are longer than shared memory, and a cell gets more spokes than one dispatch adds.
func TestTheFourierMethodAtLargeSizes(t *testing.T) {
	if testing.Short() {
		t.Skip("takes some seconds")
	}
	backend, host := untested(openEngine(t, gllayer.Options{}), variants[0]), cpuBackend(t)
	wide, many := trial.Head(4400, 6, 1), trial.Head(20, 2*mostSpokes+300, 1)
	wide.Region = image.Rect(2000, 900, 2040, 930)
	for _, c := range []trial.Case{wide, many} {
		c.Method = recon.Fourier
		trial.Equal(t, c.String(), c.Run(t, backend), c.Run(t, host))
	}
}

func TestConcurrentCallsAfterACancelledOne(t *testing.T) {
	backend, c := untested(openEngine(t, gllayer.Options{}), variants[0]), trial.Head(40, 300, 40)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := backend.Reconstruct(ctx, make([]float32, 40*40*40), c.Plan(t), c.Scan); !errors.Is(err,
		context.Canceled) {
		t.Errorf("got %v", err)
	}
	// This one is cancelled with blocks on their way.
	ctx, cancel = context.WithCancel(t.Context())
	gllayer.Use(t, gllayer.Options{Replace: replacements{"glDispatchCompute": func(c gllayer.Call) uintptr { cancel(); return c.Check() }}})
	if _, err := backend.Reconstruct(ctx, make([]float32, 40*40*40), c.Plan(t), c.Scan); !errors.Is(err,
		context.Canceled) {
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
		if _, err := Open(options); err == nil ||
			!strings.Contains(err.Error(), first) && (second == "" || !strings.Contains(err.Error(), second)) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
}
