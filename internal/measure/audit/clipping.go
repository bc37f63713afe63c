package audit

import (
	"math"
	"math/bits"
)

// masked is the least value that marks a bad pixel, as photon counters store the largest uint32 there.
const masked = 1 << 32

// Clipping looks for samples that pile up at a camera's full scale, whatever that is. The zero value is ready.
type Clipping struct {
	// Top is the highest sample.
	Top float32

	samples int
	atTop   int // those whose left neighbour is there too, which leaves out hot pixels
	// Noise makes a line's curvature change its sign at most samples, and an object at few.
	bends, reversals int
}

// Add takes a line of counts.
func (c *Clipping) Add(line []float32) {
	const rounding = 2 // the most that it can bend a straight line
	for _, value := range line {
		if value > c.Top && value < masked {
			c.Top, c.atTop = value, 0
		}
	}
	c.samples += len(line)
	var last float32
	for k := 1; k < len(line)-1; k++ {
		left, value, right := line[k-1], line[k], line[k+1]
		if value == c.Top && left == c.Top {
			c.atTop++
		}
		if left == c.Top || value == c.Top || right == c.Top || value == 0 {
			continue
		}
		bend := left - value + right - value
		if bend*last < -rounding*rounding {
			c.reversals++
		}
		c.bends, last = c.bends+1, bend
	}
}

// share returns that of the samples at the top, or 0 if they are few enough to do no harm.
func (c *Clipping) share() float64 {
	const harmless, fewest = 0.005, 8
	if share := float64(c.atTop) / float64(c.samples); c.atTop >= fewest && share > harmless {
		return share
	}
	return 0
}

// noisy reports whether the samples below the top are.
func (c *Clipping) noisy() bool {
	const share, fewest = 0.4, 64 // pure noise gives 0.73
	return c.bends >= fewest && float64(c.reversals) > share*float64(c.bends)
}

// OfViews returns the share of the samples that are saturated. The air of a simulated scan is as even
// as saturation, so it is 0 unless the other samples have noise.
func (c *Clipping) OfViews() float64 {
	if !c.noisy() {
		return 0
	}
	return c.share()
}

// OfFlat is [Clipping.OfViews] for a flat. One that is not constant needs no noise, if its top is a converter's.
func (c *Clipping) OfFlat() float64 {
	const lowest = 255
	top := float64(c.Top)
	if c.bends > 0 && top >= lowest && top == math.Floor(top) && bits.OnesCount32(uint32(top)+1) == 1 {
		return c.share()
	}
	return c.OfViews()
}
