package correct

import (
	"github.com/tomogl/tomogl/internal/arith/lanes"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

const pointLen = len(lanes.Point{})

// spectrum holds some rows of two tiles side by side, transformed along the
// rows. One tile is the real part and the other the imaginary, which a real and
// even filter keeps apart.
type spectrum struct {
	*PhaseFilter
	pair       [2]int // the tiles
	first, end int    // the rows
	work       []lanes.Point
	// bands have a point for each row, whose lanes are neighbouring places of its
	// transform. One more band is spare.
	bands []lanes.Point
}

func (s *spectrum) band(i int) []lanes.Point {
	return s.bands[i*bandStride(s.end-s.first):][:s.end-s.first]
}

// part returns the real or the imaginary parts of points, with a stride of pointLen.
func part(points []lanes.Point, i int) []uint32 { return mem.Cast[uint32](points)[i*vector.Lanes:] }

// load transforms the transmission of a few rows, one in each lane.
func (s *spectrum) load(src []float32, row, rows int) {
	t := s.across
	work := s.work[:t.plan.Len()]
	for i, tile := range s.pair {
		origin := tile*t.step - t.margin
		from, to := max(0, -origin), min(len(work), t.size-origin)
		vector.Best().Transpose32(part(work[from:], i), pointLen, mem.Cast[uint32](src[origin+from:]), t.size, rows, to-from)
		repeat(work[:from], &work[from], i)
		repeat(work[to:], &work[to-1], i)
	}
	lanes.Best().Clamp(work, &[2]float32{-Opaque, Opaque})
	lanes.Best().Transmit(work, &lanes.Exponential)
	t.plan.Forward(vector.Best(), work)
	for band := range len(work) / vector.Lanes {
		for i := range s.pair {
			vector.Best().Transpose32(part(s.band(band)[row-s.first:], i), pointLen, part(work[band*vector.Lanes:], i), pointLen, vector.Lanes, rows)
		}
	}
}

// repeat copies one part of an edge into points.
func repeat(points []lanes.Point, edge *lanes.Point, i int) {
	type half = [vector.Lanes]float32
	value := half(edge[i*vector.Lanes:])
	for k := range points {
		*(*half)(points[k][i*vector.Lanes:]) = value
	}
}

// filter takes a band through the transform down the columns and back, for the rows from start to stop.
func (s *spectrum) filter(i, start, stop int) {
	t := s.down
	work, band, original := s.work[:t.plan.Len()], s.band(i), s.band(s.across.plan.Len()/vector.Lanes)
	copy(original, band)
	for top := start / t.step * t.step; top < stop; top += t.step {
		origin := top - t.margin
		from := max(0, -origin)
		to := from + copy(work[from:], original[origin+from-s.first:])
		for k := range from {
			work[k] = work[from]
		}
		for k := to; k < len(work); k++ {
			work[k] = work[to-1]
		}
		t.plan.Forward(vector.Best(), work)
		lanes.Best().Divide(work, (*[vector.Lanes]float32)(s.across.terms[i*vector.Lanes:]), t.terms)
		t.plan.Inverse(vector.Best(), work)
		wanted := max(start, top)
		copy(band[wanted-s.first:], work[wanted-origin:min(stop, top+t.step)-origin])
	}
}

// store undoes the transform of load, and leaves transmission in dst.
func (s *spectrum) store(dst []float32, row, rows int) {
	t := s.across
	work := s.work[:t.plan.Len()]
	for band := range len(work) / vector.Lanes {
		for i := range s.pair {
			vector.Best().Transpose32(part(work[band*vector.Lanes:], i), pointLen, part(s.band(band)[row-s.first:], i), pointLen, rows, vector.Lanes)
		}
	}
	t.plan.Inverse(vector.Best(), work)
	for i, tile := range s.pair {
		left := tile * t.step
		vector.Best().Transpose32(mem.Cast[uint32](dst[left:]), t.size, part(work[t.margin:], i), pointLen, min(t.step, t.size-left), rows)
	}
}
