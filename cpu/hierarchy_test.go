package cpu_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/testkit/trial"
)

var mergedRounds = flag.Int("merged", 10, "the number of random scans that the hierarchical method is tried on")

func TestTheHierarchicalMethodHasTheSameBitsOnEveryKernelSlabAndRegion(t *testing.T) {
	random, rounds := rand.New(rand.NewPCG(15, 0)), *mergedRounds
	if testing.Short() {
		rounds = 3
	}
	for round := range rounds {
		c := trial.RandomMerged(random)
		want, whole := c.Run(t, open(t, "generic", 1)), c.Plan(t).Settings().Region
		for _, kernel := range cpu.Kernels()[:max(len(cpu.Kernels())-1, 1)] {
			other, height := c.Reordered(random), 1+random.IntN(40)
			what := fmt.Sprintf("round %d, %s in slabs of %d on %v", round, kernel, height, c)
			trial.Equal(t, what, other.RunSlabs(t, open(t, kernel, 1+random.IntN(3)), height), want)
			other.Region = trial.Region(random, whole)
			got := other.Run(t, open(t, kernel, 2))
			got.Repaired, got.Blank = want.Repaired, want.Blank // a region reads fewer rows
			trial.Equal(t, what, got, want.Crop(whole, other.Region))
		}
	}
}
