package vector

import "math"

// The twins of these functions are in shaders/glsl/normalise.comp.

// Magnitudes from 2^-60 up to 2^60 survive the filter without overflow, and
// without denormal numbers that matter, which a GPU may flush.
const (
	TinyBits = (127 - 60) << 23
	HugeBits = (127 + 60) << 23
	// InvalidBits is the NaN that marks a sample for repair.
	InvalidBits = 0xffffffff
)

// The logarithm of x = m * 2^e, with m between sqrt(1/2) and sqrt(2) and
// t = m - 1, is e*ln 2 + t + t*t*P(t), within 1e-7.
const (
	SqrtHalfBits = 0x3f3504f3
	Ln2          = float32(math.Ln2)
)

// LogPolynomial is P, the highest power first. It interpolates
// (log(1+t) - t) / t^2 at the Chebyshev nodes of the range of t.
var LogPolynomial = [...]float32{
	0.087872654, -0.14159647, 0.14834787, -0.16588488, 0.1997205, -0.25001147, 0.3333367, -0.49999997,
}

func widenGo(dst []float32, src []uint16) {
	for i, x := range src {
		dst[i] = float32(x)
	}
}

// screenGo zeroes tiny attenuation samples and marks huge ones and NaNs as
// invalid. It reports whether all are valid.
func screenGo(row []float32) bool {
	valid := true
	for i, x := range row {
		switch magnitude := math.Float32bits(x) &^ (1 << 31); {
		case magnitude < TinyBits:
			row[i] = 0
		case magnitude >= HugeBits:
			row[i], valid = math.Float32frombits(InvalidBits), false
		}
	}
	return valid
}

// logarithmGo turns intensities into attenuation. The beam is blended from two
// flats that have had the dark subtracted. It marks samples without a logarithm
// as invalid, and reports whether all are valid.
func logarithmGo(row, dark, before, after []float32, blend float32) bool {
	valid := true
	for i, x := range row {
		beam := math.Float32bits(before[i] + float32(blend*(after[i]-before[i])))
		seen := math.Float32bits(x - dark[i])
		if beam-TinyBits >= HugeBits-TinyBits || seen-TinyBits >= HugeBits-TinyBits {
			row[i], valid = math.Float32frombits(InvalidBits), false
			continue
		}
		beamExponent, beamLog := splitLog(beam)
		seenExponent, seenLog := splitLog(seen)
		row[i] = float32(float32(beamExponent-seenExponent)*Ln2) + (beamLog - seenLog)
	}
	return valid
}

// splitLog returns e and log(m) for the number m * 2^e with the given bits.
func splitLog(bits uint32) (int32, float32) {
	exponent := int32(bits-SqrtHalfBits) >> 23
	t := math.Float32frombits(bits-uint32(exponent)<<23) - 1
	sum := LogPolynomial[0]
	for _, coefficient := range LogPolynomial[1:] {
		sum = float32(sum*t) + coefficient
	}
	return exponent, float32(float32(sum*t)*t) + t
}
