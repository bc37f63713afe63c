package cpu

import (
	"cmp"
	"context"
	"time"

	"github.com/tomogl/tomogl/internal/contract"
	"github.com/tomogl/tomogl/internal/mem"
	"github.com/tomogl/tomogl/internal/parallel"
	"github.com/tomogl/tomogl/internal/vector"
)

// group is the work on the slices that share a kernel's lanes.
type group struct {
	layout
	set     *vector.Set
	threads int
	stages  map[string]time.Duration

	source *lines
	// The group has count slices, of the scan's rows from first on. Any other lanes are zero.
	first, count int

	filtered  []vector.Point // the batches of one round
	quantised []int16
	scratch   []byte
	peaks     []float32         // by slice and view
	scales    []contract.Scales // by block and lane
	passes    [][]pass          // by block
}

func (b *Backend) newGroup(l layout, source *lines, first, count int, stages map[string]time.Duration) (*group, error) {
	filtered, err1 := b.filtered.Bytes(l.filteredBytes())
	quantised, err2 := b.quantised.Bytes(l.quantisedBytes())
	scratch, err3 := b.scratch.Bytes(b.threads * l.scratchBytes())
	return &group{
		layout: l, set: b.set, threads: b.threads, stages: stages,
		source: source, first: first, count: count,
		filtered: mem.Cast[vector.Point](filtered), quantised: mem.Cast[int16](quantised), scratch: scratch,
		peaks:  make([]float32, count*len(l.Views)),
		scales: make([]contract.Scales, l.Blocks()*l.kernel.Lanes),
		passes: make([][]pass, l.Blocks()),
	}, cmp.Or(err1, err2, err3)
}

// run reconstructs the group's slices into dst.
func (g *group) run(ctx context.Context, dst []float32) error {
	for block := 0; block < g.Blocks(); block += g.round {
		if err := g.prepare(ctx, block, min(g.round, g.Blocks()-block)); err != nil {
			return err
		}
	}
	tiles := g.tiles()
	return g.stage(ctx, "backproject", len(tiles), func(space *arena, i int) {
		g.backproject(dst, g.tileSpace(space), tiles[i])
	})
}

// prepare turns some blocks of views into quantised samples and their passes.
func (g *group) prepare(ctx context.Context, block, blocks int) error {
	start := g.batches(block * contract.Block)
	batches := g.batches(g.BlockViews(block+blocks-1).To) - start
	filtered := func(i int) []vector.Point { return g.filtered[i*g.Used.Len():][:g.Used.Len()] }

	// An error means that ctx has ended, and then the later stages do nothing.
	return cmp.Or(
		g.stage(ctx, "filter", batches, func(space *arena, i int) {
			g.filter(filtered(i), g.filterSpace(space), start+i)
		}),
		g.stage(ctx, "quantise", blocks*g.count, func(_ *arena, i int) {
			g.decideScales(block+i/g.count, i%g.count)
		}),
		g.stage(ctx, "quantise", blocks+batches, func(space *arena, i int) {
			if i < blocks {
				g.passes[block+i] = g.planPasses(block + i)
			} else {
				g.quantise(filtered(i-blocks), space, start+i-blocks)
			}
		}),
	)
}

// stage runs tasks on all threads, each with its worker's scratch space.
func (g *group) stage(ctx context.Context, name string, tasks int, do func(space *arena, task int)) error {
	start, size := time.Now(), len(g.scratch)/g.threads
	err := parallel.For(ctx, g.threads, tasks, func(worker, task int) error {
		do(&arena{space: g.scratch[worker*size:][:size]}, task)
		return nil
	})
	g.stages[name] += time.Since(start)
	return err
}
