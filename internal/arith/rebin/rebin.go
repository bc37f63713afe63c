// Package rebin turns a scan's attenuation into what a kernel takes, where that differs from what the detector gives:
// it resamples each view onto another detector, differentiates it and weights it. The host does this for every backend.
package rebin

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// Frames returns the function that gives the lines of some of a view's rows. They need only last until it is called again.
type Frames func(view int, rows geometry.Span) (line func(row int) []float32)

// Map says how the views of one trajectory become those of another, which has the same sources. Nothing may change it.
type Map struct {
	From, To *geometry.Trajectory
	// Resamples is set unless both have the same pixels, but for the Border.
	Resamples bool
	// OwnRows is set if each row is made from that of the same number alone.
	OwnRows bool
	// Mean is the width and the height, in To's pixels, of the box over which one of them averages. It is never less than one of From's.
	Mean [2]float64
	// Border is the number of rows of zeros at each end of To.
	Border int
	// PadZero continues a row with zeros, and not with its end samples.
	PadZero bool
	// Differentiates is set for a helix whose views are shared among half turns: see [Map.differentiate].
	Differentiates bool
	// Active, if it is not nil, returns the rows of a view that are not all zeros.
	Active func(view int) geometry.Span
	// Weigh, if it is not nil, returns the function that weights a line of a view.
	Weigh func(view int) func(line []float32, row int)

	needs geometry.Footprint
}

// Done completes a map.
func (m Map) Done() *Map {
	if !m.Resamples || m.OwnRows {
		return &m
	}
	if m.Active != nil { // a row goes all over the frames
		m.needs = slices.Repeat(geometry.Footprint{{To: m.From.Rows}}, m.To.Rows)
		return &m
	}
	pairs := make([]pair, len(m.To.Angles))
	for view := range pairs {
		pairs[view] = m.pair(view)
	}
	m.needs = geometry.NewFootprint(m.To.Rows, m.From.Rows, func(row int) (low, high float64) {
		low, high = math.Inf(1), math.Inf(-1)
		for i := range pairs {
			least, most := pairs[i].reach(row)
			low, high = min(low, least), max(high, most)
		}
		return low, high
	})
	return &m
}

// Needs returns the rows of From that some of To's are made of.
func (m *Map) Needs(rows geometry.Span) geometry.Span {
	if m.Differentiates {
		rows = widen(rows, m.To.Rows)
	}
	switch {
	case m.OwnRows:
		return rows
	case m.Resamples:
		return m.needs.Of(rows)
	}
	return geometry.Span{From: min(max(rows.From-m.Border, 0), m.From.Rows-1), To: min(max(rows.To-m.Border, 1), m.From.Rows)}
}

// Neighbours returns the views that some are made of.
func (m *Map) Neighbours(views geometry.Span) geometry.Span {
	if m.Differentiates {
		return widen(views, len(m.To.Angles))
	}
	return views
}

func widen(s geometry.Span, n int) geometry.Span {
	return geometry.Span{From: max(s.From-1, 0), To: min(s.To+1, n)}
}

// Make stores some rows of one of To's views where place says.
func (m *Map) Make(place func(row int) []float32, view int, rows geometry.Span, frames Frames) {
	active := geometry.Span{From: m.Border, To: m.To.Rows - m.Border}
	switch {
	case m.OwnRows:
		active = rows
	case m.Active != nil:
		active = m.Active(view)
	}
	for row := rows.From; row < rows.To; row++ {
		if row < active.From || row >= active.To {
			clear(place(row))
		}
	}
	if rows = rows.Intersect(active); rows.Len() == 0 {
		return
	}
	if m.Differentiates {
		m.differentiate(place, view, rows, frames)
	} else {
		m.resample(place, view, rows, frames)
	}
	if m.Weigh != nil {
		weigh := m.Weigh(view)
		for row := rows.From; row < rows.To; row++ {
			weigh(place(row), row)
		}
	}
}

// Sinograms makes some rows of every view. Both dst and src are in (row, view, column) order, and src starts with From's row first.
func (m *Map) Sinograms(ctx context.Context, dst []float32, rows geometry.Span, src []float32, first int) error {
	views := len(m.To.Angles)
	frames := func(view int, _ geometry.Span) func(row int) []float32 {
		return func(row int) []float32 { return src[((row-first)*views+view)*m.From.Columns:][:m.From.Columns] }
	}
	return parallel.For(ctx, 0, views, func(_, view int) error {
		m.Make(func(row int) []float32 { return dst[((row-rows.From)*views+view)*m.To.Columns:][:m.To.Columns] }, view, rows, frames)
		return nil
	})
}

// differentiate stores what, once it is ramp-filtered, is the Hilbert transform of the derivative along the helix at
// a fixed direction of the ray (Noo, Pack and Heuscher, Physics in Medicine and Biology 48, 2003). That is the running sum
// of the derivative along the row. Unlike a filtered view of FDK's, it may be weighted for each voxel after the filter.
func (m *Map) differentiate(place func(row int) []float32, view int, rows geometry.Span, frames Frames) {
	t := m.To
	near, wide := m.Neighbours(geometry.Span{From: view, To: view + 1}), widen(rows, t.Rows)
	frame := func(view int, rows geometry.Span) func(row int) []float32 {
		samples := make([]float32, rows.Len()*t.Columns)
		line := func(row int) []float32 { return samples[(row-rows.From)*t.Columns:][:t.Columns] }
		m.resample(line, view, rows, frames)
		return line
	}
	own, before, after := frame(view, wide), frame(near.From, rows), frame(near.To-1, rows)
	perAngle, perColumn := 1/(t.Angles[near.To-1]-t.Angles[near.From]), 1/t.Distance()
	for row := rows.From; row < rows.To; row++ {
		beside := widen(geometry.Span{From: row, To: row + 1}, t.Rows)
		dst, line, above, below, earlier, later := place(row), own(row), own(beside.From), own(beside.To-1), before(row), after(row)
		height := float64(row) - t.CenterRow()
		rise, perRow := float64(height*t.PixelHeight/t.SourceDetector), height/float64(max(beside.Len()-1, 1))
		// Both parts of the derivative are taken midway between two columns.
		change := func(k int, tangent float64) float64 {
			return float64(float64(later[k]-earlier[k])*perAngle) + float64(float64(below[k]-above[k])*perRow*tangent)
		}
		sum := float64(line[0])
		for dst[0] = line[0]; len(line) > 1; line, dst = line[1:], dst[1:] {
			k := t.Columns - len(line)
			tangent := float64((float64(k) + 0.5 - t.Center) * perColumn)
			square := 1 + float64(tangent*tangent)
			derivative := float64(square*float64(line[1]-line[0])) + float64((change(k, tangent)+change(k+1, tangent))*perColumn/2)
			sum += derivative / math.Sqrt(square+float64(rise*rise))
			dst[1] = float32(sum)
		}
	}
}
