package cpu

import (
	"cmp"
	"context"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/trace"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// group is the work on the slices that share a kernel's lanes.
type group struct {
	layout
	workers

	source *lines
	// The group has count slices, of the scan's rows from first on. Any other lanes are zero.
	first, count int

	filtered  []vector.Point // the batches of one round
	quantised []int16
	peaks     []float32         // by slice and view
	scales    []contract.Scales // by block and lane
	passes    [][]pass          // by block
}

func (b *Backend) newGroup(w workers, l layout, source *lines, first, count int) (*group, error) {
	filtered, err1 := b.filtered.Bytes(l.filteredBytes())
	quantised, err2 := b.quantised.Bytes(l.quantisedBytes())
	scratch, err3 := b.scratch.Bytes(b.threads * l.scratchBytes())
	w.scratch = scratch
	return &group{
		layout: l, workers: w,
		source: source, first: first, count: count,
		filtered: mem.Cast[vector.Point](filtered), quantised: mem.Cast[int16](quantised),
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
	views, rows := contract.Span{To: len(g.Views)}, contract.Span{To: g.count}.Shift(g.first)
	g.trace.Lines(trace.Quantise, views, rows, g.Used.Len(), g.quantisedValue)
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
			g.filter(filtered(i), newFilterSpace(space, g.Tables), start+i)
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

// filter stores the used columns of a filtered batch in dst, and notes its peaks.
func (g *group) filter(dst []vector.Point, space filterSpace, batch int) {
	firstView, firstSlice := g.line(batch, 0)
	lastView, lastSlice := g.line(batch, batchLines-1)
	views := contract.Span{From: firstView, To: lastView + 1}.Intersect(contract.Span{To: len(g.Views)})
	rows := contract.Span{From: g.first + firstSlice, To: g.first + lastSlice + 1}.Intersect(contract.Span{To: g.first + g.count})
	points := g.filterBatch(space, g.source, views, rows, min(g.kernel.Lanes, vector.Lanes))

	var largest vector.Point
	g.set.Largest(&largest, points[g.Left+g.Live.From:g.Left+g.Live.To])
	for line, magnitude := range largest {
		if view, slice := g.line(batch, line); g.has(view, slice) {
			g.peaks[slice*len(g.Views)+view] = contract.Peak(magnitude, g.Views[view].Weight)
		}
	}
	copy(dst, points[g.Left+g.Used.From:])
}

// has reports whether a line is part of the scan, and does not just fill a batch.
func (g *group) has(view, slice int) bool { return view < len(g.Views) && slice < g.count }
