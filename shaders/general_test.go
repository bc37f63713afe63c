//go:build cgo && !darwin

package shaders

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/gllayer"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
)

// Small buffers cut a slab into batches and bands, and a projector's volume and views into parts.
func TestAnyTrajectoryHasTheCPUsBits(t *testing.T) {
	e, host := openEngine(t, gllayer.Options{Hostile: true}), cpuBackend(t)
	random, rounds := rand.New(rand.NewPCG(13, 0)), 25
	if testing.Short() {
		rounds = 6
	}
	for round := range rounds {
		e.context.Limits.StorageBlock, e.context.Limits.Memory = []int{1 << 27, 400 << 10}[round%2], 1<<30
		c := trial.RandomPosed(random, []recon.Method{recon.Backprojection, recon.Backprojection, recon.Backprojection, recon.Backprojection, recon.CGLS}[round%5])
		height := 1 + random.IntN(30)
		if c.Plan(t).Whole() {
			height, c.Iteration.Count = 1000, 1
		}
		trial.Equal(t, fmt.Sprintf("round %d in slabs of %d on %v", round, height, c), c.Reordered(random).RunSlabs(t, untested(e, variants[0]), height), c.Run(t, host))
	}
}

// Small buffers cut a slab into batches and bands, a block of views into chunks, and its boxes into batches.
func TestTheHierarchicalMethodHasTheCPUsBits(t *testing.T) {
	e, host := openEngine(t, gllayer.Options{Hostile: true}), cpuBackend(t)
	random, rounds := rand.New(rand.NewPCG(14, 0)), 12
	if testing.Short() {
		rounds = 1
	}
	for round := range rounds {
		e.context.Limits.StorageBlock, e.context.Limits.Memory = 1<<27, []int{1 << 30, 200 << 20}[round%2]
		c, height := trial.RandomMerged(random), 1+random.IntN(80)
		trial.Equal(t, fmt.Sprintf("round %d in slabs of %d on %v", round, height, c), c.Reordered(random).RunSlabs(t, untested(e, variants[0]), height), c.Run(t, host))
	}
}
