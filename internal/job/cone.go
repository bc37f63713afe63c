package job

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/stream/pipeline"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// A cone beam's slice is made of many detector rows, most of which it shares with
// its neighbours. So its slabs are spans of slices, not positions in a pass, and
// each reads and filters the rows that it needs afresh.
const (
	// coneSlab is the height of a slab that wastes little on rows that the next needs too.
	coneSlab = 256
	// coneGap is the widest step across which a slab goes on: computing the slices
	// between costs less than filtering their rows again.
	coneGap = 16
)

// cone lays out a pass of a cone beam.
type cone struct {
	Pass
	// spans are the runs of slices that may share slabs.
	spans []stack.Range
	// rows are the detector rows that the spans need, after binning.
	rows   []int
	reader *prepare.Reader
}

// sourceFor returns the source of the rows that a pass needs.
func (j *Job) sourceFor(p Pass, budget int64) *source {
	if j.Geometry != recon.Cone {
		return j.newSource(budget, p.Slices)
	}
	c := &cone{Pass: p}
	for _, run := range c.cut(recon.MaxRows) {
		from, to := p.Plan.Rows(run.Start, run.Len())
		if len(c.rows) > 0 {
			from = max(from, c.rows[len(c.rows)-1]+1)
		}
		c.spans, c.rows = append(c.spans, run), append(c.rows, subset.Count(from, max(from, to))...)
	}
	s := j.newSource(budget, c.rows)
	s.cone, c.reader = c, &s.Reader
	return s
}

// slabs returns what the pipeline reads from, its slabs, and the source's positions that each reads.
func (s *source) slabs(p Pass, height int) (reader pipeline.Reader, slabs, reads []stack.Range) {
	if s.cone != nil {
		slabs = s.cone.cut(height)
		return s.cone, slabs, s.cone.reads(slabs...)
	}
	slabs = pipeline.Cut(len(p.Slices), height, p.Apart)
	return &s.Reader, slabs, slabs
}

// cut returns slabs of up to that height, which start and end at slices of the pass.
func (c *cone) cut(height int) (slabs []stack.Range) {
	for i, slice := range c.Slices {
		if last := len(slabs) - 1; i > 0 && slice-slabs[last].Start < height && slice-c.Slices[i-1] <= coneGap && (c.Apart == nil || !c.Apart(i)) {
			slabs[last].Stop = slice + 1
		} else {
			slabs = append(slabs, stack.Range{Start: slice, Stop: slice + 1})
		}
	}
	return slabs
}

// reads returns the positions in rows that each slab needs.
func (c *cone) reads(slabs ...stack.Range) []stack.Range {
	reads := make([]stack.Range, len(slabs))
	for i, slab := range slabs {
		from, to := c.Plan.Rows(slab.Start, slab.Len())
		first, _ := slices.BinarySearch(c.rows, from)
		reads[i] = stack.Range{Start: first, Stop: first + to - from}
	}
	return reads
}

// extent returns the most slices and the most rows of any slab of up to that height.
func (c *cone) extent(height int) (tallest, rows int) {
	slabs := c.cut(height)
	for i, read := range c.reads(slabs...) {
		tallest, rows = max(tallest, slabs[i].Len()), max(rows, read.Len())
	}
	return tallest, rows
}

// fit is [pipeline.Fit] for a demand whose Memory is given apart, by slices and rows.
func (c *cone) fit(d pipeline.Demand, budget int64, memory func(slices, rows int) (slab, shared int64)) pipeline.Layout {
	d.Slices = 0
	for _, span := range c.spans {
		d.Slices += span.Len()
	}
	// A small volume still gets a few slabs, so that reading and writing overlap computing.
	d.Unit, d.Grain = max(d.Unit, min(coneSlab, max(coneSlab/2, d.Slices/4/d.Unit*d.Unit))), 1
	d.Memory = func(height int) (slab, shared int64) { return memory(c.extent(height)) }
	layout := pipeline.Fit(d, budget)
	layout.Height, _ = c.extent(layout.Height)
	return layout
}

// Read implements [pipeline.Reader] for a span of slices. It counts the repairs
// of the rows that have the slices' numbers, as backends do, so each counts once.
func (c *cone) Read(ctx context.Context, space *prepare.Space, slab stack.Range) (recon.Scan, prepare.Repairs, error) {
	read := c.reads(slab)[0]
	own := read.Start + slab.Start - c.rows[read.Start]
	scan, repairs, err := c.reader.ReadAround(ctx, space, read, stack.Range{Start: own, Stop: own + slab.Len()})
	scan.FirstRow, scan.FirstSlice = c.rows[read.Start], slab.Start
	return scan, repairs, err
}

// Free implements [pipeline.Reader].
func (c *cone) Free() { c.reader.Free() }

// gather drops the slices of a slab that are not in the pass. It returns the
// positions of the others, and their results.
func (c *cone) gather(slab stack.Range, results []float32) (stack.Range, []float32) {
	first, _ := slices.BinarySearch(c.Slices, slab.Start)
	end, _ := slices.BinarySearch(c.Slices, slab.Stop)
	if end-first == slab.Len() {
		return stack.Range{Start: first, Stop: end}, results
	}
	parts, kept := c.Parts, results[:0]
	if parts == nil {
		parts = []int{c.Samples}
	}
	for _, samples := range parts {
		for _, slice := range c.Slices[first:end] {
			kept = append(kept, results[(slice-slab.Start)*samples:][:samples]...)
		}
		results = results[slab.Len()*samples:]
	}
	return stack.Range{Start: first, Stop: end}, kept
}
