//go:build cgo && linux

package shaders

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/gllayer"
	"github.com/tomogl/tomogl/internal/testkit/trial"
)

// runInLoans reconstructs a case from and into memory that the backend lends, with guards round the slices.
func runInLoans(t *testing.T, b *Backend, c trial.Case) trial.Result {
	t.Helper()
	const guard = 12345
	allocate := func(n int) []byte {
		data, release, err := b.Allocate(n)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(release)
		return data
	}
	plan, stored := c.Plan(t), c.Scan.Samples.Data
	c.Scan.Samples.Data = allocate(8 + len(stored))[8:]
	copy(c.Scan.Samples.Data, stored)
	all := mem.Cast[float32](allocate(4 * (c.Scan.Samples.Shape[1]*plan.Pixels() + 2)))
	all[0], all[len(all)-1] = guard, guard
	stats, err := b.Reconstruct(t.Context(), all[1:len(all)-1], plan, c.Scan)
	if err != nil || all[0] != guard || all[len(all)-1] != guard {
		t.Fatalf("%v: %v, and the guards are %g and %g", c, err, all[0], all[len(all)-1])
	}
	return trial.Result{Slices: all[1 : len(all)-1], Repaired: stats.Repaired, Blank: stats.Blank}
}

func TestLentMemoryIsNotCopiedOnTheHost(t *testing.T) {
	e, c := openEngine(t, gllayer.Options{}), trial.Head(30, 300, 20)
	e.context.Limits.StorageBlock = 1100 << 10
	c.Size = 300 // in two bands
	trial.Equal(t, "in loans", runInLoans(t, untested(e, firstOf("alu")), c), c.Run(t, cpuBackend(t)))
	slot := <-e.idle
	if len(slot.bands) < 2 || slot.bands[0].staging.Data != nil || e.blocks[0].staging.Data != nil {
		t.Errorf("a staging area was used, or there are only %d bands", len(slot.bands))
	}
}

func TestLentMemoryGivesTheSameBitsInAnyOrder(t *testing.T) {
	backend, random := untested(openEngine(t, gllayer.Options{}), firstOf("texture")), rand.New(rand.NewPCG(8, 0))
	for round := range 24 {
		c := trial.Random(random, 500_000).Reordered(random)
		backend.choice.overlap = round%2 == 0
		trial.Equal(t, fmt.Sprint(c), runInLoans(t, backend, c), c.Run(t, cpuBackend(t)))
	}
}
