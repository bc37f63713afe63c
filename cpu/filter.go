package cpu

import (
	"github.com/tomogl/tomogl/internal/contract"
	"github.com/tomogl/tomogl/internal/mem"
	"github.com/tomogl/tomogl/internal/vector"
)

// filterSpace is one worker's memory for filtering a batch.
type filterSpace struct {
	lineSpace
	lines  []float32 // batchLines lines, pitch apart
	pitch  int
	points []vector.Point
}

func (l layout) filterSpace(a *arena) filterSpace {
	const largestElement = 8
	// An odd number of cache lines to a line keeps a column out of a single cache set.
	pitch := (ceilDiv(l.Columns, 16) | 1) * 16
	return filterSpace{
		points: take[vector.Point](a, l.FFT.Len()),
		lines:  take[float32](a, batchLines*pitch), pitch: pitch,
		lineSpace: lineSpace{spare: take[float32](a, l.Columns), packed: take[byte](a, batchLines*l.Columns*largestElement)},
	}
}

// filter stores the used columns of a filtered batch in dst, and notes its peaks.
func (g *group) filter(dst []vector.Point, space filterSpace, batch int) {
	g.load(space, batch)
	points := space.points
	g.set.Transpose32(mem.Cast[uint32](points[g.Left:]), batchLines, mem.Cast[uint32](space.lines), space.pitch, batchLines, g.Columns)
	g.padAndDifference(points)
	g.FFT.Convolve(g.set, points, g.Response)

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

// load reads the attenuation of a batch's lines.
func (g *group) load(space filterSpace, batch int) {
	at := func(line int) []float32 { return space.lines[line*space.pitch:][:g.Columns] }
	for line := range batchLines {
		if !g.has(g.line(batch, line)) {
			clear(at(line))
		}
	}
	firstView, firstSlice := g.line(batch, 0)
	lastView, lastSlice := g.line(batch, batchLines-1)
	if !g.has(firstView, firstSlice) {
		return
	}
	views := contract.Span{From: firstView, To: min(lastView+1, len(g.Views))}
	rows := contract.Span{From: g.first + firstSlice, To: g.first + min(lastSlice+1, g.count)}
	g.source.read(space.lineSpace, views, rows, func(view, row int) []float32 {
		return at(view%2*vector.Lanes + (view-firstView)/2*g.kernel.Lanes + row - rows.From)
	})
}

// padAndDifference continues the rows round the circle of points, and replaces
// each point by its leaky difference from the one before it. That takes out the
// bulk of a wide object, whose rounding errors in the FFT would swamp the detail
// that the ramp keeps. Its twin is shaders/glsl/pad.comp.
func (g *group) padAndDifference(points []vector.Point) {
	left, right := points[:g.Left], points[g.Left+g.Columns:]
	row := points[g.Left : g.Left+g.Columns]
	var before, after vector.Point
	if g.PadEdge {
		before, after = row[0], row[len(row)-1]
	}
	// These are the joints round the circle: at the start of the row, then along
	// the right padding, over the wrap and along the left padding.
	start := [...]vector.Point{before, row[0]}
	if len(left) == 0 {
		start[0] = after
	}
	rest := [...]vector.Point{row[len(row)-1], after, after, before, before}
	g.set.Difference(start[:], g.Leak)
	g.set.Difference(rest[:], g.Leak)
	g.set.Difference(row, g.Leak)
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
