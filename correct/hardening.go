package correct

import (
	"math"
	"slices"
)

// Polynomial maps measured attenuation to that of a beam of one energy. It has the coefficients from the power 0 on.
type Polynomial []float64

// Apply stores the polynomial of each sample in dst, which may be src itself. It returns the largest sample.
func (p Polynomial) Apply(dst, src []float32) (largest float32) {
	// Four sums at once hide the wait for each product.
	const together = 4
	var space [16]float32
	terms := space[:0]
	for _, term := range slices.Backward(p) {
		terms = append(terms, float32(term))
	}
	largest = -math.MaxFloat32
	for k := 0; k < len(src); k += together {
		var x [together]float32
		if k+together <= len(src) {
			x = [together]float32(src[k:])
		} else {
			x = [together]float32{src[k], src[min(k+1, len(src)-1)], src[len(src)-1], src[k]}
		}
		var a, b, c, d float32
		for _, term := range terms {
			a, b, c, d = float32(a*x[0])+term, float32(b*x[1])+term, float32(c*x[2])+term, float32(d*x[3])+term
		}
		if x[0] > largest || x[1] > largest || x[2] > largest || x[3] > largest {
			largest = max(x[0], x[1], x[2], x[3])
		}
		if k+together <= len(src) {
			dst[k], dst[k+1], dst[k+2], dst[k+3] = a, b, c, d
		} else {
			copy(dst[k:len(src)], []float32{a, b, c})
		}
	}
	return largest
}

// At returns the polynomial's value.
func (p Polynomial) At(x float64) (y float64) {
	for _, term := range slices.Backward(p) {
		y = float64(y*x) + term
	}
	return y
}

// RisesTo returns the attenuation up to which the polynomial rises from 0, to three digits. It may be infinite.
func (p Polynomial) RisesTo() float64 {
	const least, most, step = 1e-6, 1e9, 1.002
	for x, before := least, p.At(0); x < most; x *= step {
		y := p.At(x)
		if !(y > before) {
			return x / step
		}
		before = y
	}
	return math.Inf(1)
}
