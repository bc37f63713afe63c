package cpu

import (
	"cmp"
	"context"
	"image"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/hierarchy"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// stripSamples is how many of each view are merged at a time, so that those which are added to stay in the caches.
const stripSamples = 4096

// merging is the hierarchical method's work on a slab. It filters a block of views as the cone kernel has them,
// and each task takes those down through all the levels of one box.
type merging struct {
	*cone
	posed *posed // nil unless the general backprojector is the last level
	loops *hierarchy.Set
	// totals holds the cone kernel's from block to block, box by box and in its order.
	totals []float32
}

// windows are the same window of several views, in (view, column, row) order.
type windows struct {
	hierarchy.Window
	samples []float32
	pitch   vector.Pitch
}

// mergeSpace is one worker's memory for views. Each buffer grows to the largest box's.
type mergeSpace struct {
	levels                  []mem.Buffer
	clamped, shifted, pairs mem.Buffer
}

func (s *mergeSpace) free() {
	for i := range s.levels {
		s.levels[i].Free()
	}
	s.clamped.Free()
	s.shifted.Free()
	s.pairs.Free()
}

// newBlockLayout has a chunk for each block of views, with a vector of copies beyond each end of a cone's rows.
func newBlockLayout(t *contract.Tables, rows contract.Span) coneLayout {
	if t.IsCone() {
		rows = contract.Span{From: rows.From - vector.Lanes, To: rows.To + vector.Lanes}
	}
	l := newConeLayout(t, rows)
	l.chunk = t.Hierarchy.Length
	return l
}

func mergingScratchBytes(t *contract.Tables) int {
	return max(coneScratchBytes(t, 0), generalScratchBytes(t))
}

// totalSamples returns the most that merging.totals holds for a slab.
func totalSamples(t *contract.Tables, slices int) int {
	if t.General != nil {
		return 0
	}
	tiles := tilesOf(t.Region)
	return tiles.Dx() * tiles.Dy() * hierarchy.Side * hierarchy.Side * (wholeVectors(slices) + min(slices-1, 1)*vector.Lanes)
}

func (b *Backend) hierarchyMemory(plan *recon.Plan, slices int) int64 {
	t := contract.Of(plan)
	rows, views := t.MostRows(slices), t.MostViews(slices)
	if t.General != nil {
		views = contract.RebinViews
	}
	bytes := newBlockLayout(t, contract.Span{To: rows}).filteredBytes() + 4*(rows*t.Columns+totalSamples(t, slices))
	return int64(bytes+b.threads*(mergingScratchBytes(t)+4*t.Hierarchy.Samples(slices, false))) + b.rebinner.Memory(plan, slices, views)
}

// runHierarchy takes the source of a fan or cone beam. The general backprojector's views are rebinned as they are needed.
func (b *Backend) runHierarchy(ctx context.Context, dst []float32, w workers, plan *recon.Plan, source *lines, scan recon.Scan) (stats recon.Stats, err error) {
	t := w.tables
	m := merging{cone: newCone(dst, w, source, scan), loops: hierarchy.Loops.For(b.features)}
	m.coneLayout = newBlockLayout(t, m.rows)
	if err = b.reserve(m.cone, mergingScratchBytes(t)); err != nil {
		return stats, err
	}
	if m.totals, err = mem.Get[float32](&b.quantised, totalSamples(t, m.slices.Len())); err != nil {
		return stats, err
	}
	if t.General != nil {
		m.posed = &posed{Tables: t, loops: general.Loops.For(b.features), arithmetic: formula.Loops.For(b.features), slices: m.slices, dst: dst}
	}
	if b.merged == nil {
		b.merged = make([]mergeSpace, b.threads)
	}
	clear(dst)
	views := t.ViewsOf(m.slices)
	for i := views.From / m.chunk; i*m.chunk < views.To; i++ {
		block := &t.Hierarchy.Blocks[i]
		if t.General == nil {
			err = m.filterChunk(ctx, block.Span, m.filtered)
		}
		for first := block.From; t.General != nil && first < block.To && err == nil; first += contract.RebinViews {
			some := contract.Span{From: first, To: min(first+contract.RebinViews, block.To)}
			rebinned, own, err := b.rebinner.Rebin(ctx, plan, scan, m.slices, some)
			if stats.Add(own); err != nil {
				return stats, err
			}
			m.source, m.firstRow = newLines(b.set, rebinned), m.rows.From
			m.source.firstView = first
			if err := m.filterChunk(ctx, some, m.filtered[(first-block.From)*m.pitch.View:]); err != nil {
				return stats, err
			}
		}
		filtered := windows{hierarchy.Window{Columns: t.HeldColumns(), Rows: m.stored}, m.filtered, m.pitch}
		boxes := t.Hierarchy.Divide(block, t.Region, m.slices)
		failures := make([]error, b.threads)
		err = cmp.Or(err, m.stage(ctx, "backproject", len(boxes), func(a *arena, i int) {
			box := boxes[i]
			t.Hierarchy.Complete(block, &box)
			failures[a.worker] = cmp.Or(failures[a.worker], m.descend(a, &b.merged[a.worker], block, 0, &box, &filtered))
		}))
		if err = cmp.Or(err, cmp.Or(failures...)); err != nil {
			break
		}
	}
	return stats, err
}

// descend merges a level's views for a box, and adds those to its voxels.
func (m *merging) descend(a *arena, s *mergeSpace, block *hierarchy.Block, level int, box *hierarchy.Box, from *windows) error {
	if len(s.levels) == level {
		s.levels = append(s.levels, mem.Buffer{})
	}
	l, column := &block.Levels[level], ceilDiv(box.Rows.Len(), hierarchy.Lanes)*hierarchy.Lanes
	// An odd number of cache lines to a view keeps the views that are added to together out of one cache set.
	merged := windows{Window: box.Window, pitch: vector.Pitch{View: (ceilDiv(column*box.Columns.Len(), 16) | 1) * 16, Column: column, FirstRow: box.Rows.From}}
	samples := wholeVectors(l.Merged()) * merged.pitch.View
	all, err := mem.Get[float32](&s.levels[level], samples+coneSlack)
	if err != nil {
		return err
	}
	merged.samples = all[vector.LongestRun:]
	clear(merged.samples[l.Merged()*merged.pitch.View : samples])
	if err := m.merge(s, &merged, from, l, box.Moves, min(level, 1)); err != nil {
		return err
	}
	for i := range box.Parts {
		if err := m.descend(a, s, block, level+1, &box.Parts[i], &merged); err != nil {
			return err
		}
	}
	switch space := (arena{space: a.space}); {
	case level < len(block.Levels)-1:
	case m.posed != nil:
		return m.addPosed(newBoxSpace(&space), s, block, box, &merged)
	default:
		m.addCone(&space, block, box, &merged)
	}
	return nil
}

// merge shifts each view and adds it to the merged ones, a strip of columns at a time. Its twin is shaders/glsl/merge.comp.
// Later is 0 for the first level, whose views have only every other column.
func (m *merging) merge(s *mergeSpace, merged, from *windows, l *hierarchy.Level, moves []hierarchy.Move, later int) error {
	const more, step = hierarchy.ColumnTaps - 1, hierarchy.Fine
	pitch, taps := merged.pitch.Column, hierarchy.Shifts()
	width := ceilDiv(merged.Columns.Len(), ceilDiv(merged.Columns.Len(), max(stripSamples/pitch, 8*more)))
	shifted, err1 := mem.Get[float32](&s.shifted, (width+more+2*step)*pitch)
	clamped, err2 := mem.Get[float32](&s.clamped, (width+more)*(pitch+hierarchy.Lanes))
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	if later == 0 {
		clear(shifted)
	}
	for first := 0; first < merged.Columns.Len(); first += width {
		strip := merged.Window
		strip.Columns = contract.Span{To: width}.Shift(strip.Columns.From + first).Intersect(strip.Columns)
		of := func(view int) []float32 {
			return merged.samples[view*merged.pitch.View+first*pitch:][:strip.Columns.Len()*pitch]
		}
		begun, done := 0, 0 // merged views
		finish := func(views int) {
			for ; begun < min(views+hierarchy.Shares, l.Merged()); begun++ {
				clear(of(begun))
			}
			for ; done < views; done++ {
				m.set.Screen(of(done)) // a GPU may flush what is tiny, so both do
			}
		}
		for i := range l.Terms {
			finish(int(l.Terms[i].First))
			term, move, next := &l.Terms[i], moves[i], min(i+1, len(moves)-1)
			read, skipped, apart, aside := m.Hierarchy.Reads(strip, move), 0, pitch, int(moves[next].Whole[0]-move.Whole[0])
			if later == 0 { // the zeros keep their places
				skipped, apart, aside = read.Columns.From&1, step*pitch, aside/step
				read.Columns = contract.Span{From: read.Columns.From >> 1, To: (read.Columns.To + 1) >> 1}
			}
			switch dst := shifted[:read.Columns.Len()*apart]; {
			case !m.IsCone():
				from.clamp(dst, apart, int(term.View), read)
			case read.Columns.Intersect(from.Columns) == read.Columns && read.Rows.Intersect(from.Rows) == read.Rows:
				ahead := int(l.Terms[next].View-term.View)*from.pitch.View + aside*from.pitch.Column + int(moves[next].Whole[1]-move.Whole[1])
				m.loops.Down(dst, from.column(int(term.View), read.Columns.From)[read.Rows.From-from.Rows.From:], &taps.Rows[move.Phase[1]],
					pitch, apart, from.pitch.Column, ahead+hierarchy.Lanes)
			default:
				from.clamp(clamped, pitch+hierarchy.Lanes, int(term.View), read)
				m.loops.Down(dst, clamped, &taps.Rows[move.Phase[1]], pitch, apart, pitch+hierarchy.Lanes, 0)
			}
			across, view, shares := m.loops.Across, int(term.First), term.Weights[:]
			if only, kept := term.Only(); kept {
				across, view, shares = m.loops.AcrossOne, view+only, shares[only:only+1]
			}
			across(merged.samples[view*merged.pitch.View+first*pitch:], shifted[skipped*pitch:][:(strip.Columns.Len()+more)*pitch], shares,
				&taps.Columns[later][move.Phase[0]], pitch, merged.pitch.View)
		}
		finish(l.Merged())
	}
	return nil
}

func (w *windows) column(view, column int) []float32 {
	return w.samples[view*w.pitch.View+(column-w.Columns.From)*w.pitch.Column:]
}

// clamp copies some of a view's samples. Beyond the window, those at its edges repeat.
func (w *windows) clamp(dst []float32, pitch, view int, read hierarchy.Window) {
	rows := read.Rows.Len()
	above := min(max(w.Rows.From-read.Rows.From, 0), rows)
	below := min(max(w.Rows.To-read.Rows.From, 0), rows)
	for i := range read.Columns.Len() {
		src, own := w.column(view, min(max(read.Columns.From+i, w.Columns.From), w.Columns.To-1))[:w.Rows.Len()], dst[i*pitch:][:rows]
		repeat(own[:above], src[0])
		if above < below {
			copy(own[above:below], src[read.Rows.From+above-w.Rows.From:])
		}
		repeat(own[below:], src[len(src)-1])
	}
}

// totalsOf returns those of a box of the last level, or of the tile and slices in its place.
func (m *merging) totalsOf(box *hierarchy.Box) []float32 {
	const side, height = hierarchy.Side, hierarchy.Height
	tiles, own := tilesOf(m.Region), tilesOf(box.Pixels).Min
	// Only the slab's first and last boxes may have fewer slices.
	first := min(height-m.slices.From%height, m.slices.Len())
	below := max(box.Slices.From-m.slices.From-first, 0) + min(box.Slices.From-m.slices.From, 1)*wholeVectors(first)
	size := side * side * wholeVectors(box.Slices.Len())
	return m.totals[below*side*side*tiles.Dx()*tiles.Dy()+((own.Y-tiles.Min.Y)*tiles.Dx()+own.X-tiles.Min.X)*size:][:size]
}

// tilesOf returns the columns and rows of the last level's boxes that some pixels are in.
func tilesOf(r image.Rectangle) image.Rectangle {
	return image.Rectangle{r.Min.Div(hierarchy.Side), r.Max.Add(image.Pt(hierarchy.Side-1, hierarchy.Side-1)).Div(hierarchy.Side)}
}

// addCone has the kernel of a fan or cone beam backproject a box from its merged views. The last block's completes it.
func (m *merging) addCone(a *arena, block *hierarchy.Block, box *hierarchy.Box, merged *windows) {
	own := &columns{
		Tables: m.Tables, set: m.set, tile: box.Pixels, slices: box.Slices, totals: m.totalsOf(box), pitch: merged.pitch, within: true,
		across: vector.Axis{Low: float32(box.Columns.From), High: float32(box.Columns.To - 2)},
		down:   vector.Down{Low: float32(box.Rows.From), High: float32(box.Rows.To - 1)},
	}
	if _, own.taps = newTileSpace(a, 0); block.From == 0 {
		clear(own.totals)
	}
	for first := 0; first < len(block.Views); first += vector.Group {
		var fan vector.Fan
		for i := range vector.Group {
			v := min(first+i, len(block.Views)-1) // the samples of those that fill the group are zeros
			view := &block.Views[v]
			fan.Cos[i], fan.Sin[i], fan.NearCos[i], fan.NearSin[i] = view.Across[0], view.Across[1], view.Depth[1], -view.Depth[0]
			fan.Weight[i], fan.Center[i], own.down.Center[i] = view.Weight, box.Principals[v][0], box.Principals[v][1]
		}
		own.addGroup(&fan, merged.samples[first*merged.pitch.View:])
	}
	if block.To == len(m.Views) {
		held, out := m.arrays(own.totals, box.Pixels, box.Slices)
		array.Copy(out, held)
	}
}

// addPosed has the general backprojector do so, from a copy in its own order.
func (m *merging) addPosed(space boxSpace, s *mergeSpace, block *hierarchy.Block, box *hierarchy.Box, merged *windows) (err error) {
	columns, rows := box.Columns.Len(), box.Rows.Len()
	held := posedViews{views: append([]general.View{}, block.Views...), plane: general.NewPlane(box.Columns, box.Rows), samples: 2 * rows * columns}
	if held.filtered, err = mem.Get[float32](&s.pairs, len(held.views)*held.samples); err != nil {
		return err
	}
	for v := range held.views {
		held.views[v].Principal = box.Principals[v]
		pairs := mem.Cast[[2]float32](held.filtered[v*held.samples:][:held.samples])
		for i := range columns {
			column := merged.column(v, box.Columns.From+i)[:rows]
			for row, sample := range column {
				pairs[row*columns+i] = [2]float32{sample, column[min(row+1, rows-1)]}
			}
		}
	}
	for z := box.Slices.From; z < box.Slices.To; z += generalDepth {
		m.posed.backproject(space, &held, box.Pixels, contract.Span{To: generalDepth}.Shift(z).Intersect(box.Slices))
	}
	return nil
}
