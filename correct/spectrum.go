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
	pair       tilePair
	first, end int // the rows
	work       []lanes.Point
	// bands have a point for each row, whose lanes are neighbouring places of its
	// transform.
	bands []lanes.Point
}

func (s *spectrum) band(i int) []lanes.Point {
	return s.bands[i*bandStride(s.end-s.first):][:s.end-s.first]
}

// part returns the real or the imaginary parts of points, with a stride of pointLen.
func part(points []lanes.Point, i int) []uint32 { return mem.Cast[uint32](points)[i*vector.Lanes:] }

// load transforms the transmission of a few rows, one in each lane.
func (s *spectrum) load(src []float32, row, rows int) {
	t := s.pair
	work := s.work[:t.plan.Len()]
	for i := range 2 {
		origin := min(t.left+i*t.step, s.columns-1) - t.margin
		from, to := max(0, -origin), min(len(work), s.columns-origin)
		vector.Best().Transpose32(part(work[from:], i), pointLen, mem.Cast[uint32](src[origin+from:]), s.columns, rows, to-from)
		repeat(work[:from], &work[from], i)
		repeat(work[to:], &work[to-1], i)
	}
	lanes.Best().Clamp(work, &[2]float32{-Opaque, Opaque})
	lanes.Best().Transmit(work, &lanes.Exponential)
	t.plan.Forward(vector.Best(), work)
	for band := range len(work) / vector.Lanes {
		for i := range 2 {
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

// filter filters a band down the columns, for the rows from start to stop.
func (s *spectrum) filter(i, start, stop int) {
	const floor = 0x1p-60
	set, c, band, t := lanes.Best(), &s.pair.filters[i], s.band(i), s.down
	n := len(band)
	padded, up, down := s.work[:n+2*s.reach], s.work[n+2*s.reach:][:n+1], s.work[2*n+2*s.reach+1:][:n+1]
	original := padded[s.reach:][:n]
	copy(original, band)
	for k := range s.reach {
		padded[k], padded[s.reach+n+k] = band[0], band[n-1]
	}
	for top := start / t.step * t.step; top < stop; top += t.step {
		first, end := s.Needs(top, top+1)
		first, end, from, to := first-s.first, end-s.first, max(start, top)-s.first, min(stop, top+t.step)-s.first
		// Each recursion starts as if its first row had no end.
		up[first], down[end] = lanes.Point{}, lanes.Point{}
		set.Weigh(up[first:first+1], original[first:], original[first:], &c.endless)
		set.Weigh(down[end:end+1], original[end-1:], original[end-1:], &c.endless)
		set.DecayUp(up[first:to+1], original[first:to], &c.ratio, floor)
		set.DecayDown(down[from:end+1], original[from:end], &c.ratio, floor)
		out := band[from:to]
		clear(out)
		for k := s.reach; k >= 0; k-- {
			set.Weigh(out, padded[s.reach+from-k:], padded[s.reach+from+k:], &c.taps[k])
		}
		set.Weigh(out, up[from+1:], down[from:], &c.gain)
	}
}

// store undoes the transform of load, and leaves transmission in dst.
func (s *spectrum) store(dst []float32, row, rows int) {
	t := s.pair
	work := s.work[:t.plan.Len()]
	for band := range len(work) / vector.Lanes {
		for i := range 2 {
			vector.Best().Transpose32(part(work[band*vector.Lanes:], i), pointLen, part(s.band(band)[row-s.first:], i), pointLen, rows, vector.Lanes)
		}
	}
	t.plan.Inverse(vector.Best(), work)
	for i := range 2 {
		// Rows of a power of two share a set of the cache, which holds eight.
		for left, first := t.left+i*t.step, 0; left < s.columns && first < rows; first += 8 {
			vector.Best().Transpose32(mem.Cast[uint32](dst[first*s.columns+left:]), s.columns, part(work[t.margin:], i)[first:], pointLen,
				min(t.step, s.columns-left), min(8, rows-first))
		}
	}
}
