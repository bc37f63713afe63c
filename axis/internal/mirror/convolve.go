package mirror

import (
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// convolver gathers pairs of lines until they fill the lanes of a transform.
// With a pair as the real and imaginary parts of one signal, the imaginary part
// of that signal convolved with itself is twice the convolution of the pair.
type convolver struct {
	plan    *Plan
	lines   []float32 // the first line of each lane, then the second; later, a curve for each lane
	points  []vector.Point
	targets [][]float32
}

func newConvolver(p *Plan) *convolver {
	return &convolver{plan: p, lines: make([]float32, 2*vector.Lanes*p.columns), points: make([]vector.Point, p.fft.Len())}
}

// add adds the convolution of a and b to the curve dst, by the next flush at the latest.
func (c *convolver) add(dst, a, b []float32) {
	lane, columns := len(c.targets), c.plan.columns
	copy(c.lines[lane*columns:], a)
	copy(c.lines[(vector.Lanes+lane)*columns:], b)
	if c.targets = append(c.targets, dst); len(c.targets) == vector.Lanes {
		c.flush()
	}
}

func (c *convolver) flush() {
	const tile, width = 128, 2 * vector.Lanes
	used, columns, length := len(c.targets), c.plan.columns, c.plan.points()
	if used == 0 {
		return
	}
	clear(c.lines[used*columns : vector.Lanes*columns])
	clear(c.lines[(vector.Lanes+used)*columns:])
	lines, points := mem.Cast[uint32](c.lines), mem.Cast[uint32](c.points)
	for k := 0; k < columns; k += tile {
		vector.Best().Transpose32(points[k*width:], width, lines[k:], columns, width, min(tile, columns-k))
	}
	clear(c.points[columns:])
	c.plan.fft.Forward(vector.Best(), c.points)
	for i := range c.points {
		point := &c.points[i]
		for lane := range vector.Lanes {
			re, im := point[lane], point[vector.Lanes+lane]
			point[lane], point[vector.Lanes+lane] = (re-im)*(re+im), (re+re)*im
		}
	}
	c.plan.fft.Inverse(vector.Best(), c.points)
	for i := 0; i < length; i += tile {
		vector.Best().Transpose32(lines[i:], length, points[i*width+vector.Lanes:], width, min(tile, length-i), vector.Lanes)
	}
	scale := 0.5 / float32(len(c.points))
	for lane, dst := range c.targets {
		for i, value := range c.lines[lane*length:][:len(dst)] {
			dst[i] += float32(value * scale)
		}
	}
	c.targets = c.targets[:0]
}
