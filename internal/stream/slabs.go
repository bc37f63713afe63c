package stream

import (
	"slices"

	"github.com/tomogl/tomogl/internal/stream/pipeline"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// slab is the slices that are computed in one call.
type slab struct {
	// wanted are the indices of its slices in the pass.
	wanted stack.Range
	// computed are the slices that a method with a halo makes for them, those between included.
	// Without a halo it equals wanted.
	computed stack.Range
	// reads are the indices of its rows among those of the pass. Own are those with the numbers of its slices.
	reads, own stack.Range
}

// With a halo, a slice is made of many rows, most of which it shares with its
// neighbours. Each slab reads and filters the rows that it needs afresh.
const (
	// haloSlab is the height of a slab that wastes little on rows that the next needs too.
	haloSlab = 256
	// haloGap is the widest step across which a slab goes on: computing the slices
	// between costs less than filtering their rows again.
	haloGap = 16
)

// cutter cuts a pass into slabs.
type cutter struct {
	Pass
	traits Traits
	// rows are those that the pass reads, after binning.
	rows []int
	// computed is the number of slices that it computes.
	computed int
}

func newCutter(p Pass) cutter {
	c := cutter{Pass: p, traits: p.Method.Traits(), rows: p.Slices, computed: len(p.Slices)}
	if c.traits.Halo == nil {
		return c
	}
	c.rows, c.computed = nil, 0
	next := 0 // the first row that is not yet among them
	for _, wanted := range c.groups(p.Slices[len(p.Slices)-1] + 1) {
		rows := c.traits.Halo(c.hull(wanted))
		from := max(next, rows.Start)
		next = max(from, rows.Stop)
		c.rows = append(c.rows, subset.Count(from, next)...)
		c.computed += c.hull(wanted).Len()
	}
	return c
}

// hull returns the slices from the first to the last of some indices.
func (c cutter) hull(indices stack.Range) stack.Range {
	return stack.Range{Start: c.Slices[indices.Start], Stop: c.Slices[indices.Stop-1] + 1}
}

// groups returns the indices of the slices that share a slab, for slabs of up to that height.
func (c cutter) groups(height int) (groups []stack.Range) {
	joins := func(group stack.Range, i int) bool {
		switch {
		case c.position(i) != c.position(i-1)+1:
			return false
		case c.traits.Whole:
			return true
		case c.traits.Halo == nil:
			return group.Len() < height
		}
		return c.Slices[i]-c.Slices[group.Start] < height && c.Slices[i]-c.Slices[i-1] <= haloGap
	}
	for i := range c.Slices {
		if last := len(groups) - 1; last >= 0 && joins(groups[last], i) {
			groups[last].Stop++
		} else {
			groups = append(groups, stack.One(i))
		}
	}
	return groups
}

// cut returns slabs of up to that height.
func (c cutter) cut(height int) (slabs []slab) {
	for _, wanted := range c.groups(height) {
		s := slab{wanted, wanted, wanted, wanted}
		if c.traits.Halo != nil {
			s.computed = c.hull(wanted)
			rows := c.traits.Halo(s.computed)
			first, _ := slices.BinarySearch(c.rows, rows.Start)
			s.reads, s.own = rows.From(rows.Start-first), s.computed.From(rows.Start-first)
		}
		slabs = append(slabs, s)
	}
	return slabs
}

// extent returns the most slices and the most rows of any slab of up to that height.
func (c cutter) extent(height int) (tallest, rows int) {
	if c.traits.Halo == nil {
		return height, height
	}
	for _, s := range c.cut(height) {
		tallest, rows = max(tallest, s.computed.Len()), max(rows, s.reads.Len())
	}
	return tallest, rows
}

// fit returns the fastest layout within a budget, or else the smallest.
// Grain is a height at whose multiples reading is fastest.
func (c cutter) fit(budget int64, grain int, memory func(slices, rows int) (slab, shared int64)) pipeline.Layout {
	d := pipeline.Demand{
		Slices: c.computed, Unit: max(1, c.traits.Unit), Grain: grain, InFlight: max(1, c.traits.Calls),
		Memory: func(height int) (slab, shared int64) { return memory(c.extent(height)) },
	}
	switch {
	case c.traits.Whole:
		d.Unit, d.Grain, d.Slices = 1, 1, 1
	case c.traits.Halo != nil:
		d.Unit, d.Grain = c.haloUnit(d.Unit), 1
	case c.traits.Iterations > 0: // reading and a slab's fixed costs count for nothing, and an interruption loses less
		d.Grain, d.Tallest = 1, d.Unit
	}
	layout := pipeline.Fit(d, budget)
	layout.Height, _ = c.extent(layout.Height)
	return layout
}

// haloUnit returns the best height of slabs with a halo, for a device that is fastest at multiples of unit.
func (c cutter) haloUnit(unit int) int {
	const step, mostReads = haloSlab / 8, 2
	// A small volume still gets a few slabs, so that reading and writing overlap computing.
	height := max(unit, min(haloSlab, max(haloSlab/2, c.computed/4/unit*unit)))
	// A wide cone needs taller ones, or its rows would be read and filtered more than twice.
	for least := c.reads(max(c.computed, height)); c.reads(height) > mostReads*least; {
		height += step
	}
	return height
}

// reads returns the rows that all slabs of up to that height read together.
func (c cutter) reads(height int) (rows int) {
	for _, s := range c.cut(height) {
		rows += s.reads.Len()
	}
	return rows
}

// gather drops from a slab's results the slices that were computed only because they lie between others.
func (c cutter) gather(s slab, results []float32) []float32 {
	if s.wanted.Len() == s.computed.Len() {
		return results
	}
	kept := results[:0]
	for _, samples := range c.traits.Images {
		for _, slice := range c.Slices[s.wanted.Start:s.wanted.Stop] {
			kept = append(kept, results[(slice-s.computed.Start)*samples:][:samples]...)
		}
		results = results[s.computed.Len()*samples:]
	}
	return kept
}
