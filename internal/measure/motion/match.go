package motion

import (
	"math"
	"slices"
)

// fewestRows are those that it takes to see a shift across them.
const fewestRows = 6

// matcher compares a view with its model. Each goroutine needs its own.
type matcher struct {
	rows, columns int
	truncated     bool
	blurs         int // how often both are smoothed
	// aligned is a view with its shift undone. View and model are what is compared.
	aligned, view, model []float32
	line, weights        []float32
}

func newMatcher(s Scan, blurs int) *matcher {
	return &matcher{
		s.Rows, s.Columns, s.Truncated, blurs,
		make([]float32, s.frame()), make([]float32, s.frame()), make([]float32, s.frame()),
		make([]float32, s.Columns), make([]float32, s.Columns),
	}
}

// step is how far a view still lies from its model. Doubt is half of what the frame's two sides differ by in that.
// Gain is the share of a small shift that a step would find: that of the slopes which the two have in common, less the damping.
type step struct{ by, doubt, gain [2]float64 }

// sums are the normal equations of a step, and the squares of what the two frames' slopes differ by.
type sums struct{ x, y, xx, xy, yy, apartX, apartY float64 }

// keepDetail takes the running mean off each line of a frame. What is wider than that, a truncated scan does not determine.
func (m *matcher) keepDetail(frame []float32) {
	n := m.columns
	reach := max(2, n/12)
	share := 1 / float32(2*reach+1)
	for ; len(frame) > 0; frame = frame[n:] {
		copy(m.line, frame)
		var sum float32
		for k := -reach; k <= reach; k++ {
			sum += m.line[min(max(k, 0), n-1)]
		}
		for k, value := range m.line {
			frame[k] = value - float32(sum*share)
			sum += m.line[min(k+reach+1, n-1)] - m.line[max(k-reach, 0)]
		}
	}
}

// smooth blurs a line by a kernel of three samples, with that share in each neighbour.
func smooth(dst, src []float32, share float32) {
	n := len(dst)
	dst[0], dst[n-1] = src[0], src[n-1]
	for k := 1; k < n-1; k++ {
		dst[k] = src[k] + float32(share*((src[k-1]-src[k])+(src[k+1]-src[k])))
	}
}

// fade returns the weight of a place along an axis, which falls to 0 where a shifted frame has only repeated its edge.
func fade(place, length int, shift, width float64) float32 {
	from := float64(place) + shift
	room := min(float64(place), float64(length-1-place), from, float64(length-1)-from)
	return float32(min(max((room-0.5)/width, 0), 1))
}

// fadeEnds gives the weights of a shifted line, which rise over a share of it from each end.
func (m *matcher) fadeEnds(shift, share float64) {
	for k := range m.weights {
		m.weights[k] = fade(k, m.columns, shift, max(2, float64(m.columns)*share))
	}
}

// taper takes a frame's lines to zero at both ends, so that their truncation draws nothing.
func (m *matcher) taper(frame []float32, shift float64) {
	m.fadeEnds(shift, 0.15)
	for line := range slices.Chunk(frame, m.columns) {
		for k, weight := range m.weights {
			line[k] *= weight
		}
	}
}

// match returns the step towards the peak of the correlation between a view, which has had a shift undone, and its model.
func (m *matcher) match(aligned []float32, shift [2]float64, model func(row int) []float32) step {
	n := m.columns
	for row := range m.rows {
		// Backprojection and projection each interpolate, which blurs the model as much as this does the view.
		smooth(m.view[row*n:][:n], aligned[row*n:], 1.0/6)
		copy(m.model[row*n:][:n], model(row))
		for range m.blurs {
			for _, frame := range [][]float32{m.view, m.model} {
				copy(m.line, frame[row*n:])
				smooth(frame[row*n:][:n], m.line, 0.25)
			}
		}
	}
	if m.truncated {
		m.keepDetail(m.view)
		m.keepDetail(m.model)
	}
	m.fadeEnds(shift[0], map[bool]float64{false: 0.03, true: 0.1}[m.truncated])
	var sides [2]sums
	for row := range m.rows {
		weight, above, below := float32(1), row, row
		if m.rows >= fewestRows {
			weight, above, below = fade(row, m.rows, shift[1], 1.5), row-1, row+1
		}
		for side, ends := range [2][2]int{{1, n / 2}, {n / 2, n - 1}} {
			if weight > 0 {
				sides[side].add(m.sum(row, above, below, ends), float64(weight))
			}
		}
	}
	whole := sides[0]
	whole.add(sides[1], 1)
	// Each side's share of the pull should be its share of the curvature.
	by := whole.solve(whole.x, whole.y)
	left := sides[0]
	doubt := whole.solve(2*(left.x-float64(left.xx*by[0])-float64(left.xy*by[1])), 2*(left.y-float64(left.xy*by[0])-float64(left.yy*by[1])))
	return step{by, doubt, [2]float64{whole.solve(whole.xx-whole.apartX, whole.xy)[0], whole.solve(whole.xy, whole.yy-whole.apartY)[1]}}
}

// sum adds up some columns of one row.
func (m *matcher) sum(row, above, below int, ends [2]int) sums {
	n := m.columns
	p, pUp, pDown := m.view[row*n:][:n], m.view[above*n:][:n], m.view[below*n:][:n]
	q, qUp, qDown := m.model[row*n:][:n], m.model[above*n:][:n], m.model[below*n:][:n]
	var x, y, xx, xy, yy, apartX, apartY float32
	for k := ends[0]; k < ends[1]; k++ {
		w, rest := m.weights[k], q[k]-p[k]
		// Four times the slopes of their mean.
		px, qx, py, qy := p[k+1]-p[k-1], q[k+1]-q[k-1], pDown[k]-pUp[k], qDown[k]-qUp[k]
		across, down := px+qx, py+qy
		apartX, apartY = apartX+float32(w*(px-qx)*(px-qx)), apartY+float32(w*(py-qy)*(py-qy))
		wx, wy := float32(w*across), float32(w*down)
		pull := wy
		if !m.truncated { // the slope of a model's coarse errors would pull the view towards the rows that are modelled best
			pull = float32(w * (py + py))
		}
		x, y = x+float32(wx*rest), y+float32(pull*rest)
		xx, xy, yy = xx+float32(wx*across), xy+float32(wx*down), yy+float32(wy*down)
	}
	return sums{float64(4 * x), float64(4 * y), float64(xx), float64(xy), float64(yy), float64(apartX), float64(apartY)}
}

func (s *sums) add(other sums, weight float64) {
	s.x, s.y = s.x+float64(weight*other.x), s.y+float64(weight*other.y)
	s.xx, s.xy, s.yy = s.xx+float64(weight*other.xx), s.xy+float64(weight*other.xy), s.yy+float64(weight*other.yy)
	s.apartX, s.apartY = s.apartX+float64(weight*other.apartX), s.apartY+float64(weight*other.apartY)
}

// solve returns the step that answers a pull, of at most a pixel. An axis along which nothing changes gets none.
func (s sums) solve(x, y float64) (by [2]float64) {
	const damping = 1e-3
	floor := float64(damping * (s.xx + s.yy))
	xx, yy := s.xx+floor, s.yy+floor
	area := float64(xx*yy) - float64(s.xy*s.xy)
	if !(area > 0 && area <= math.MaxFloat64) {
		return by
	}
	for axis, pull := range [2]float64{float64(x*yy) - float64(y*s.xy), float64(y*xx) - float64(x*s.xy)} {
		by[axis] = min(max(pull/area, -1), 1)
	}
	return by
}

// patterned reports whether the slopes across the rows that each view shares with the next are mostly those of single
// pixels in the mean frame. An object's move from view to view, or go on over a few columns.
func (s Scan) patterned() bool {
	const apart, most = 3, 0.8
	n, frame := float64(len(s.Angles)), s.frame()
	slope := func(at int) float64 { return float64(s.Samples[at+2*s.Columns] - s.Samples[at]) }
	mean := make([]float64, max(0, frame-2*s.Columns))
	var shared, fixed float64
	for view := range s.Angles {
		for i := range mean {
			mean[i] += slope(view*frame+i) / n
			shared += slope(view*frame+i) * slope((view+1)%len(s.Angles)*frame+i) / n
		}
	}
	for i, own := range mean {
		fixed += float64(own * (own - mean[(i+apart)%len(mean)]))
	}
	return fixed > most*shared
}
