package cpu

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// Try is [recon.Try] on all the backend's threads, in the memory that so many slices together take.
func (b *Backend) Try(ctx context.Context, plan *recon.Plan, trials []recon.Trial, together int, counts []int,
	done func([]recon.Score) bool,
) ([][]recon.Score, error) {
	count, each := b.solvers(plan, max(1, together))
	groups := slices.Collect(slices.Chunk(trials, each))
	scores := make([][][]recon.Score, len(groups))
	err := parallel.For(ctx, count, len(groups), func(_, i int) (err error) {
		own := &Backend{features: b.features, set: b.set, threads: b.threads / count}
		scores[i], err = recon.Try(ctx, own, plan, groups[i], counts, done)
		return err
	})
	return slices.Concat(scores...), err
}
