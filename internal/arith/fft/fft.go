// Package fft transforms a batch of float32 signals at once, one in each vector
// lane, with a fixed order of operations that the GPU repeats.
//
// Forward is a radix-4 decimation in frequency, with one radix-2 stage at the
// end if the length needs it. It leaves the frequencies in bit-reversed order,
// which is the order that Inverse reads, so a convolution never sorts them.
// Neither direction scales: a round trip multiplies by the length.
package fft

import (
	"math/bits"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// cached is the most points that go through all their stages together: 16 KiB,
// which stay in the first-level cache.
const cached = 128

// Plan holds the twiddle factors for one length. Goroutines may share it.
type Plan struct {
	n int
	// Twiddles[q+j] serves butterfly j of the stage that spans 4q points.
	Twiddles []vector.Twiddle
}

// NewPlan returns the plan for n points, a power of two.
func NewPlan(n int) *Plan {
	p := &Plan{n: n, Twiddles: make([]vector.Twiddle, max(n/2, 1))}
	for quarter := n / 4; quarter > 0; quarter /= 4 {
		for j := range quarter {
			twiddle := &p.Twiddles[quarter+j]
			if quarter < n/4 {
				*twiddle = p.Twiddles[4*(quarter+j)]
				continue
			}
			for power := range twiddle {
				sin, cos := exact.SincosTurns(float64((power+1)*j) / float64(n))
				twiddle[power] = [2]float32{float32(cos), float32(-sin)}
			}
		}
	}
	return p
}

// Len returns the number of points.
func (p *Plan) Len() int { return p.n }

// Reverse returns the place of frequency k among n transformed points, and the
// frequency at place k.
func Reverse(k, n int) int { return int(bits.Reverse64(uint64(k)) >> (65 - bits.Len(uint(n)))) }

// Forward transforms Len points in place.
func (p *Plan) Forward(set *vector.Set, points []vector.Point) {
	p.walk(set, points[:p.n], true, nil, false)
}

// Inverse undoes Forward, but for a factor of Len.
func (p *Plan) Inverse(set *vector.Set, points []vector.Point) {
	p.walk(set, points[:p.n], false, nil, true)
}

// Convolve is Forward, a product with response, and Inverse, in fewer trips
// through memory. The response has a real and an imaginary part for each place.
func (p *Plan) Convolve(set *vector.Set, points []vector.Point, response []float32) {
	p.walk(set, points[:p.n], true, response, true)
}

// walk runs the stages depth first.
func (p *Plan) walk(set *vector.Set, points []vector.Point, forward bool, response []float32, inverse bool) {
	if len(points) <= cached {
		p.leaf(set, points, forward, response, inverse)
		return
	}
	quarter := len(points) / 4
	if forward {
		set.Forward(points, p.Twiddles[quarter:2*quarter])
	}
	for at := 0; at < len(points); at += quarter {
		p.walk(set, points[at:at+quarter], forward, response[min(2*at, len(response)):], inverse)
	}
	if inverse {
		set.Inverse(points, p.Twiddles[quarter:2*quarter])
	}
}

// leaf runs the stages breadth first.
func (p *Plan) leaf(set *vector.Set, points []vector.Point, forward bool, response []float32, inverse bool) {
	odd := bits.TrailingZeros(uint(len(points))) % 2
	if forward {
		for quarter := len(points) / 4; quarter > 0; quarter /= 4 {
			set.Forward(points, p.Twiddles[quarter:2*quarter])
		}
		if odd == 1 {
			set.Pairs(points)
		}
	}
	if len(response) > 0 {
		set.Multiply(points, response[:2*len(points)])
	}
	if inverse {
		if odd == 1 {
			set.Pairs(points)
		}
		for quarter := 1 << odd; 4*quarter <= len(points); quarter *= 4 {
			set.Inverse(points, p.Twiddles[quarter:2*quarter])
		}
	}
}
