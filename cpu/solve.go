package cpu

import (
	"context"
	"time"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// solvers returns how many problems are solved at once, and how many slices each has. A parallel beam's
// projector takes one slice, which then stays in its own processor's caches.
func (b *Backend) solvers(plan *recon.Plan, slices int) (count, each int) {
	if !plan.SolvesSingly() {
		return 1, slices
	}
	return max(1, min(b.threads, slices)), 1
}

func (b *Backend) solvingMemory(plan *recon.Plan, slices int) int64 {
	spec := &contract.Of(plan).Projection
	count, each := b.solvers(plan, slices)
	host, device := plan.SolvingMemory(each)
	slice, sheared := projectorRoom(spec)
	return spec.Bytes() + int64(count)*(host+device+4*int64(slice+sheared)) + int64(b.threads*projectorScratch(spec, each))
}

// solve is Reconstruct for an iterative method.
func (b *Backend) solve(ctx context.Context, dst []float32, plan *recon.Plan, scan recon.Scan) (stats recon.Stats, err error) {
	slices := len(dst) / plan.Pixels()
	count, each := b.solvers(plan, slices)
	parts := make([]recon.Stats, slices/each)
	err = parallel.For(ctx, count, len(parts), func(_, i int) (err error) {
		// The last few slices share the threads that would be idle.
		sharing, part := min(count, len(parts)-i/count*count), scan
		own := &Backend{features: b.features, set: b.set, threads: b.threads / sharing}
		if part.FirstSlice += i * each; len(parts) > 1 && plan.OwnRows() {
			part = scan.Rows(i, i+1)
		}
		parts[i], err = recon.Solve(ctx, own, dst[i*each*plan.Pixels():][:each*plan.Pixels()], plan, part,
			func(dst []float32, scan recon.Scan) (recon.Stats, error) {
				return Normalize(ctx, dst, scan, own.threads)
			})
		for stage := range parts[i].Stages {
			parts[i].Stages[stage] /= time.Duration(sharing)
		}
		return err
	})
	for _, part := range parts {
		stats.Add(part)
	}
	return stats, err
}
