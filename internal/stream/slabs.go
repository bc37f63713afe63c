package stream

import (
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/stream/pipeline"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// slab is the slices that are computed in one call.
type slab struct {
	// wanted are the indices of its slices in the pass.
	wanted stack.Range
	// computed are the slices that a method with footprints makes for them, those between included.
	// Without footprints it equals wanted.
	computed stack.Range
	// footprint is what they are made from, and counted the part of that whose repairs count.
	footprint, counted prepare.Part
	// reads are the indices of its rows among those of the pass.
	reads stack.Range
}

// With footprints, a slice is made of many rows, most of which it shares with its
// neighbours. Each slab reads and filters the rows that it needs afresh.
const (
	// tallSlab is the height of a slab that wastes little on rows that the next needs too.
	tallSlab = 256
	// widestGap is the widest step across which a slab goes on: computing the slices
	// between costs less than filtering their rows again.
	widestGap = 16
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
	if c.traits.Footprints == nil {
		return c
	}
	c.rows, c.computed = nil, 0
	for _, wanted := range c.groups(p.Slices[len(p.Slices)-1] + 1) {
		rows := c.footprint(c.hull(wanted)).Rows
		c.rows = append(c.rows, subset.Count(rows.Start, rows.Stop)...)
		slices.Sort(c.rows)
		c.rows = slices.Compact(c.rows)
		c.computed += c.hull(wanted).Len()
	}
	if c.fetches() { // a slab that no ray sees may name any row
		_, all := c.traits.Footprints.Footprint(p.Slices[0], c.hull(stack.Range{Stop: len(p.Slices)}).Len())
		c.rows = subset.Count(min(all.From, c.rows[0]), max(all.To, c.rows[len(c.rows)-1]+1))
	}
	return c
}

// fetches reports whether the method fetches its slabs in runs of views.
func (c cutter) fetches() bool { return c.traits.Footprints != nil && c.traits.Footprints.Fetches() }

func (c cutter) footprint(slices stack.Range) prepare.Part {
	return partOf(c.traits.Footprints.Footprint(slices.Start, slices.Len()))
}

func partOf(views, rows geometry.Span) prepare.Part {
	return prepare.Part{Views: stack.Range{Start: views.From, Stop: views.To}, Rows: stack.Range{Start: rows.From, Stop: rows.To}}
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
		case c.traits.Footprints == nil:
			return group.Len() < height
		}
		return c.Slices[i]-c.Slices[group.Start] < height && c.Slices[i]-c.Slices[i-1] <= widestGap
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
		s := slab{wanted, wanted, prepare.Part{Rows: wanted}, prepare.Part{Rows: wanted}, wanted}
		if c.traits.Footprints != nil {
			s.computed = c.hull(wanted)
			s.footprint, s.counted = c.footprint(s.computed), partOf(c.traits.Footprints.Counted(s.computed.Start, s.computed.Len()))
			rows := s.footprint.Rows
			if s.counted.Rows.Len() <= 0 {
				s.counted.Rows = stack.Range{Start: rows.Start, Stop: rows.Start}
			}
			first, _ := slices.BinarySearch(c.rows, rows.Start)
			s.reads = rows.From(rows.Start - first)
		}
		slabs = append(slabs, s)
	}
	return slabs
}

// extent returns the most slices and the most rows of any slab of up to that height.
func (c cutter) extent(height int) (tallest, rows int) {
	if c.traits.Footprints == nil {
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
	case c.traits.Footprints != nil:
		if d.Unit, d.Grain = c.bestHeight(d.Unit), 1; c.fetches() {
			d.Tallest = min(d.Unit, d.Slices)
		}
	case c.traits.Iterations > 0: // reading and a slab's fixed costs count for nothing, and an interruption loses less
		d.Grain, d.Tallest = 1, d.Unit
	}
	layout := pipeline.Fit(d, budget)
	layout.Height, _ = c.extent(layout.Height)
	return layout
}

// bestHeight returns the best height of slabs with footprints, for a device that is fastest at multiples of unit.
func (c cutter) bestHeight(unit int) int {
	const step, mostReads = tallSlab / 8, 2
	if c.fetches() { // the memory must not grow with the scan's length
		return max(unit, min(tallSlab, max(tallSlab/4, len(c.rows)/2))/unit*unit)
	}
	// A small volume still gets a few slabs, so that reading and writing overlap computing.
	height := max(unit, min(tallSlab, max(tallSlab/2, c.computed/4/unit*unit)))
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
