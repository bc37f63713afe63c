package mirror

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/vector"
)

// Evidence ends the comparisons, and returns the curve of how much they speak
// for an axis at each half column. For n independent samples that correlate with
// their mirror image by r, that is the log likelihood ratio -n/2 log(1 - r^2),
// with the sign of r.
func (m *Matcher) Evidence() []float32 {
	m.sums.flush()
	evidence := make([]float32, m.points())
	// Floors under the energy keep air and the transform's rounding from matching.
	perColumn, overall := float32(2e-4), float32(4e-6*float32(m.columns))
	logs := m.logs[:len(evidence)]
	for _, b := range m.bands {
		shared, mismatch, product := m.shared[b.level][:len(evidence)], b.energy[:len(evidence)], b.product[:len(evidence)]
		for i := range evidence {
			r := (product[i] + product[i]) / (mismatch[i] + float32(perColumn*shared[i]) + overall)
			mismatch[i] = 1 - r
			if logs[i] = 1 - float32(r*r); !(logs[i] > 1e-5) {
				logs[i] = 1e-5
			}
		}
		vector.Best().Logarithm(logs, m.zeros, m.ones, m.ones, 0) // the negative logarithm
		half := float32(b.density / 2)
		if !b.moving {
			half /= 2 // the detail and the slope of still lines say much the same
		}
		for i := range evidence {
			sign := math.Float32bits(product[i]) & (1 << 31)
			evidence[i] += math.Float32frombits(math.Float32bits(logs[i]*shared[i]*half) ^ sign)
		}
	}
	return evidence
}

// Peak is a maximum of the evidence.
type Peak struct {
	Column float64
	// Error is the standard error of Column. It may be infinite.
	Error    float64
	Evidence float64
}

// vote is what a band says of the axis near a point. Lengths are in points.
type vote struct {
	mismatch []float32
	// offset is where the band's mismatch is least, and variance how uncertain that is.
	offset, variance float64
	weight           float64 // of its mismatch in the sum of all
}

// Refine places the peak of the evidence at a point to a fraction of a column.
func (m *Matcher) Refine(evidence []float32, point int) Peak {
	peak := Peak{Column: float64(point) / 2, Error: math.Inf(1), Evidence: float64(evidence[point])}
	var votes []vote
	for _, b := range m.bands {
		if v, ok := m.vote(b, point); ok {
			votes = append(votes, v)
		}
	}
	at, found := least(votes, point, m.points())
	if !found {
		return peak
	}
	var information, scatter float64
	for _, v := range votes {
		off := v.offset - (at - float64(point))
		information, scatter = information+1/v.variance, scatter+off*off/v.variance
	}
	// Bands overlap, so they know less than their sum. They know less still if they disagree.
	const overlap = 2
	peak.Column = at / 2
	peak.Error = math.Sqrt(overlap*max(1, scatter/float64(max(1, len(votes)-1)))/information) / 2
	return peak
}

func (m *Matcher) vote(b band, point int) (v vote, ok bool) {
	step := 1 << max(0, b.level-1)
	if point < step || point+step >= len(b.energy) {
		return v, false
	}
	before, here, after := float64(b.energy[point-step]), float64(b.energy[point]), float64(b.energy[point+step])
	slope, bend := (after-before)/float64(2*step), (after-here+before-here)/float64(step*step)
	// Two samples are spent on the axis and the noise.
	samples := float64(b.density*float64(m.shared[b.level][point])) - 2
	// The peak was chosen for its height, so part of each correlation is luck.
	sure := 1 - here - 1.5*here/math.Sqrt(samples)
	if !(bend > 0 && sure > 0 && samples > 0) {
		return v, false
	}
	v.mismatch, v.offset = b.energy, -slope/bend
	// The best match lies up to half a point away.
	near := max(-0.5, min(0.5, v.offset))
	best := max(here+float64(near*(slope+float64(bend*near/2))), here/8, 1e-5)
	v.variance = best*(2-best)/(samples*sure*bend) + float64(4*b.bias*b.bias)
	v.weight = 1 / (v.variance * bend)
	return v, true
}

// least returns where the weighted sum of the mismatches has its minimum next to a point.
func least(votes []vote, point, points int) (at float64, found bool) {
	const reach = 3
	sum := func(i int) (total float64) {
		for _, v := range votes {
			total += float64(v.weight * float64(v.mismatch[i]))
		}
		return total
	}
	for len(votes) > 0 && point >= reach && point+reach < points {
		var around [2*reach + 1]float64
		for i := range around {
			around[i] = sum(point + i - reach)
		}
		switch {
		case around[reach-1] < around[reach]:
			point--
		case around[reach+1] < around[reach]:
			point++
		default:
			return float64(point) + minimum(around), true
		}
	}
	return 0, false
}

// minimum returns where the polynomial through values at -3 to 3 is least, near 0.
func minimum(y [7]float64) float64 {
	for order := 1; order < len(y); order++ { // Newton's divided differences
		for i := len(y) - 1; i >= order; i-- {
			y[i] = (y[i] - y[i-1]) / float64(order)
		}
	}
	low, high := -1.0, 1.0
	for range 16 {
		x, value, slope := float64((low+high)/2), 0.0, 0.0
		for i := len(y) - 1; i >= 0; i-- {
			d := x - float64(i-3)
			value, slope = float64(value*d)+y[i], float64(slope*d)+value
		}
		if slope > 0 {
			high = x
		} else {
			low = x
		}
	}
	return float64((low + high) / 2)
}
