//go:build cgo

package compare

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/trace"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
	"github.com/tomogl/tomogl/shaders"
)

func host(t *testing.T) recon.Backend {
	t.Helper()
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return backend
}

func locate(t *testing.T, a, b recon.Backend, c trial.Case) *Origin {
	t.Helper()
	plan := c.Plan(t)
	origin, err := Locate(t.Context(), a, b, make([]float32, 2*c.Scan.Samples.Shape[1]*plan.Pixels()), plan, c.Scan)
	if err != nil {
		t.Fatal(err)
	}
	return origin
}

// A stage that differed without harm would get the blame for a later one's fault.
func TestEveryStageOfASoundGPUHasTheCPUsBits(t *testing.T) {
	gpu, err := shaders.Open(shaders.Options{Kernel: "hybrid"})
	if err != nil {
		t.Fatal(err)
	}
	defer gpu.Close()
	random, rounds := rand.New(rand.NewPCG(6, 0)), 40
	if testing.Short() {
		rounds = 6
	}
	for range rounds {
		c := trial.Random(random, 1_000_000).Reordered(random)
		if origin := locate(t, gpu, host(t), c); origin != nil {
			t.Errorf("%v: %v", c, origin)
		}
	}
}

// misreading is a backend that gets one sample of its scan wrong.
type misreading struct {
	recon.Backend
	index int
}

func (m misreading) Reconstruct(ctx context.Context, dst []float32, plan *recon.Plan, scan recon.Scan) (
	recon.Stats, error,
) {
	sample := &mem.Cast[float32](scan.Samples.Data)[m.index]
	defer func(was float32) { *sample = was }(*sample)
	*sample = -3
	return m.Backend.Reconstruct(ctx, dst, plan, scan)
}

func TestTheFirstSampleThatDiffersIsFound(t *testing.T) {
	const columns, views, rows = 40, 30, 5
	c, index := trial.Head(columns, views, rows), (17*rows+3)*columns+21
	right := mem.Cast[float32](c.Scan.Samples.Data)[index]
	want := OriginSample{
		View: 17, Row: 3, Column: 21, Values: [2]Number{-3, Number(right)}, Lines: 1, AllLines: views * rows,
	}
	origin := locate(t, misreading{host(t), index}, host(t), c)
	if origin == nil || origin.Stage != trace.Normalise || *origin.Sample != want {
		t.Errorf("got %v, want %+v", origin, want)
	}
}
