package motion

import "math"

// fewestRows are those that it takes to see a shift across them.
const fewestRows = 6

// matcher compares a view with its model. Each goroutine needs its own.
type matcher struct {
	rows, columns int
	truncated     bool
	view, model   []float32
	line, weights []float32
}

func newMatcher(s Scan) *matcher {
	return &matcher{
		s.Height, s.Columns, s.Truncated, make([]float32, s.frame()), make([]float32, s.frame()),
		make([]float32, s.Columns), make([]float32, s.Columns),
	}
}

// step is how far a view still lies from its model. Doubt is half of what the frame's two sides differ by in that.
type step struct{ by, doubt [2]float64 }

// sums are the normal equations of a step.
type sums struct{ x, y, xx, xy, yy float64 }

// keepDetail takes the running mean off each line of a frame. What is wider than that, a truncated scan does not determine.
func (m *matcher) keepDetail(frame []float32) {
	n := m.columns
	reach := max(3, n/16)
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

// match returns the step towards the peak of the correlation between a view, which has had a shift undone, and its model.
func (m *matcher) match(aligned []float32, shift [2]float64, model func(row int) []float32) step {
	n := m.columns
	for row := range m.rows {
		// Backprojection and projection each interpolate, which blurs the model as much as this does the view.
		smooth(m.view[row*n:][:n], aligned[row*n:], 1.0/6)
		copy(m.model[row*n:][:n], model(row))
	}
	if m.truncated {
		m.keepDetail(m.view)
		m.keepDetail(m.model)
	}
	for k := range m.weights {
		m.weights[k] = fade(k, n, shift[0], max(2, float64(n)/32))
	}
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
	return step{by, doubt}
}

// sum adds up some columns of one row.
func (m *matcher) sum(row, above, below int, ends [2]int) sums {
	n := m.columns
	p, pUp, pDown := m.view[row*n:][:n], m.view[above*n:][:n], m.view[below*n:][:n]
	q, qUp, qDown := m.model[row*n:][:n], m.model[above*n:][:n], m.model[below*n:][:n]
	var x, y, xx, xy, yy float32
	for k := ends[0]; k < ends[1]; k++ {
		w, rest := m.weights[k], q[k]-p[k]
		// Four times the slopes of their mean.
		across, down := (p[k+1]-p[k-1])+(q[k+1]-q[k-1]), (pDown[k]-pUp[k])+(qDown[k]-qUp[k])
		wx, wy := float32(w*across), float32(w*down)
		x, y = x+float32(wx*rest), y+float32(wy*rest)
		xx, xy, yy = xx+float32(wx*across), xy+float32(wx*down), yy+float32(wy*down)
	}
	return sums{float64(4 * x), float64(4 * y), float64(xx), float64(xy), float64(yy)}
}

func (s *sums) add(other sums, weight float64) {
	s.x, s.y = s.x+float64(weight*other.x), s.y+float64(weight*other.y)
	s.xx, s.xy, s.yy = s.xx+float64(weight*other.xx), s.xy+float64(weight*other.xy), s.yy+float64(weight*other.yy)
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
