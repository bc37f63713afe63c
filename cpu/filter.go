package cpu

import (
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/trace"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// filterSpace is one worker's memory for filtering a batch.
type filterSpace struct {
	lineSpace
	lines  []float32 // batchLines lines, pitch apart
	pitch  int
	points []vector.Point
}

func newFilterSpace(a *arena, l *contract.Tables) filterSpace { return newWideFilterSpace(a, l, 0, 0) }

// newWideFilterSpace returns a space with at least that many points, and that many samples in each line.
func newWideFilterSpace(a *arena, l *contract.Tables, points, samples int) filterSpace {
	const largestElement = 8
	// An odd number of cache lines to a line keeps a column out of a single cache set.
	pitch := (ceilDiv(max(l.Columns, samples), 16) | 1) * 16
	return filterSpace{
		points: take[vector.Point](a, max(l.FFT.Len(), points)),
		lines:  take[float32](a, batchLines*pitch), pitch: pitch,
		lineSpace: lineSpace{spare: take[float32](a, l.Columns),
			packed: take[byte](a, batchLines*l.Columns*largestElement)},
	}
}

// filterBatch filters the lines of some views, which start at an even one, and
// of some of the scan's rows. Each pair of views has that many lanes for the rows.
func (w *workers) filterBatch(space filterSpace, source *lines, views, rows contract.Span, lanes int) []vector.Point {
	t := w.tables
	line := func(view, row int) int { return view%2*vector.Lanes + (view-views.From)/2*lanes + row - rows.From }
	place := func(view, row int) []float32 { return space.lines[line(view, row)*space.pitch:][:t.Columns] }
	if views.Len()*rows.Len() < batchLines {
		clear(space.lines)
	}
	if views.Len()*rows.Len() > 0 {
		source.read(space.lineSpace, views, rows, place)
		w.trace.Lines(trace.Normalise, views, rows, t.Columns,
			func(view, row, k int) float32 { return place(view, row)[k] })
		w.weigh(source, views, rows, place)
	}
	w.set.Transpose32(mem.Cast[uint32](space.points[t.Left:]), batchLines, mem.Cast[uint32](space.lines), space.pitch,
		batchLines, t.Columns)
	w.padAndDifference(space.points[:t.FFT.Len()])
	t.FFT.Convolve(w.set, space.points, t.Response)
	kept := space.points[t.Left+t.Kept().From:][:t.Kept().Len()]
	if t.Source != nil {
		w.set.Screen(mem.Cast[float32](kept)) // a GPU may flush what is tiny, so both do
	}
	w.trace.Lines(trace.Filter, views, rows, len(kept),
		func(view, row, k int) float32 { return kept[k][line(view, row)] })
	return space.points
}

// weigh multiplies lines by their redundancy and by their rays' cosines, if they have those.
func (w *workers) weigh(source *lines, views, rows contract.Span, place func(view, row int) []float32) {
	t := w.tables
	for view := views.From; view < views.To; view++ {
		for row := rows.From; row < rows.To; row++ {
			if t.Redundancy != nil {
				w.set.Scale(place(view, row), contract.ViewRow(t.Redundancy, view, t.Columns))
			}
			if source.cosines != nil {
				w.set.Scale(place(view, row), contract.ViewRow(source.cosines, row, t.Columns))
			}
		}
	}
}

// padAndDifference continues the rows round the circle of points, and replaces
// each point by its leaky difference from the one before it. That takes out the
// bulk of a wide object, whose rounding errors in the FFT would swamp the detail
// that the ramp keeps. Its twin is shaders/glsl/pad.comp.
func (w *workers) padAndDifference(points []vector.Point) {
	t := w.tables
	left, right := points[:t.Left], points[t.Left+t.Columns:]
	row := points[t.Left : t.Left+t.Columns]
	var before, after vector.Point
	if t.PadEdge {
		before, after = row[0], row[len(row)-1]
	}
	// These are the joints round the circle: at the start of the row, then along
	// the right padding, over the wrap and along the left padding.
	start := [...]vector.Point{before, row[0]}
	if len(left) == 0 {
		start[0] = after
	}
	rest := [...]vector.Point{row[len(row)-1], after, after, before, before}
	w.set.Difference(start[:], t.Leak)
	w.set.Difference(rest[:], t.Leak)
	w.set.Difference(row, t.Leak)
	row[0] = start[1]
	fill(right, &rest[1], &rest[2])
	fill(left, &rest[3], &rest[4])
}

// fill sets the first point, if there is one, to first and all others to others.
func fill(points []vector.Point, first, others *vector.Point) {
	if len(points) > 0 {
		points[0] = *first
	}
	if len(points) > 1 {
		const run = 32 // points to a copy, read from the first-level cache
		points = points[1:]
		points[0] = *others
		for done := 1; done < len(points); {
			done += copy(points[done:], points[:min(done, run)])
		}
	}
}
