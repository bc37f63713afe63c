package recon

import (
	"errors"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// scales are the powers of two that bring samples to about 1 while they are on a projector, so that neither their
// unit nor the limits of float32 matter. There is one for each lane, since each slice is a problem of its own,
// and one for a whole cone.
type scales []float64

// newScales returns those of count images that share that many lanes.
func newScales(samples []float32, plan *Plan, count, lanes int) (scales, error) {
	const widest = 60
	if contract.Of(plan).Projection.Rows > 0 {
		count, lanes = 1, 1
	}
	s := slices.Repeat(scales{1}, lanes)
	for i := range count {
		var largest uint32
		for _, sample := range samples[i*len(samples)/count:][:len(samples)/count] {
			largest = max(largest, math.Float32bits(sample)&^(1<<31))
		}
		if largest >= vector.HugeBits {
			return nil, errors.New("a sample is not a number, or is infinite or huge")
		}
		_, exponent := math.Frexp(float64(math.Float32frombits(largest)))
		s[i] = math.Ldexp(1, min(-exponent, widest))
	}
	return s, nil
}

// times returns a value as each lane has it.
func (s scales) times(value float64) []float32 {
	return each(s, func(_ int, scale float64) float64 { return scale * value })
}

// undo takes the scales off count images, and multiplies them by a factor.
func (s scales) undo(samples []float32, count int, factor float64) {
	for i := range count {
		image, factor := samples[i*len(samples)/count:][:len(samples)/count], float32(factor/s[i%len(s)])
		for k := range image {
			image[k] *= factor
		}
	}
}

// each returns a formula's constant for each lane. It is within the range in which no device rounds differently.
func each(lanes []float64, value func(lane int, own float64) float64) []float32 {
	const least, most = 0x1p-62, 0x1p62
	values := make([]float32, len(lanes))
	for i, own := range lanes {
		if v := value(i, own); math.Abs(v) >= least {
			values[i] = float32(min(max(v, -most), most))
		}
	}
	return values
}

// rescale multiplies each lane of a buffer by its own factor.
func rescale(p Projector, b Buffer, factors []float32) {
	var f formula.Formula
	f.Store(b, f.Load(b).Scaled(factors...))
	p.Evaluate(&f)
}
