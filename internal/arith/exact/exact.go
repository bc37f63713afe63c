// Package exact computes elementary functions with the same bits on every
// architecture.
//
// Package math does not: it has assembly for some architectures, and the
// compiler fuses its multiplications and additions on others. Here every
// product is rounded by an explicit conversion, which forbids fusing. Results
// are within a few units in the last place. Division, math.Sqrt, math.Floor,
// math.Round, math.Mod, math.Ldexp and math.Frexp are exactly specified and need no twin.
package exact

import "math"

// Sincos returns the sine and cosine of an angle in radians.
func Sincos(radians float64) (sin, cos float64) {
	return SincosTurns(radians / (2 * math.Pi))
}

// SincosTurns returns the sine and cosine of 2*pi*turns. It is exact at
// multiples of a quarter turn.
func SincosTurns(turns float64) (sin, cos float64) {
	quarters := float64(math.Mod(turns, 1) * 4)
	whole := math.Round(quarters)
	x := float64((quarters - whole) * (math.Pi / 2))
	square := float64(x * x)
	sin, cos = 1, 1
	for n := 18; n > 0; n -= 2 { // Taylor series, innermost term first
		sin = 1 - float64(sin*square)/float64(n*(n+1))
		cos = 1 - float64(cos*square)/float64(n*(n-1))
	}
	sin = float64(sin * x)
	switch int(whole) & 3 {
	case 1:
		return cos, -sin
	case 2:
		return -sin, -cos
	case 3:
		return -cos, sin
	}
	return sin, cos
}

// Log returns the natural logarithm, with the special cases of math.Log.
func Log(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 1) {
		return math.Log(x)
	}
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = float64(2*fraction), exponent-1
	}
	// log(fraction) = 2 atanh(s)
	s := (fraction - 1) / (fraction + 1)
	square := float64(s * s)
	sum := 0.0
	for n := 23; n > 0; n -= 2 {
		sum = 2/float64(n) + float64(sum*square)
	}
	return float64(float64(exponent)*math.Ln2) + float64(s*sum)
}

// Exp returns e to the power x, with the special cases of math.Exp.
func Exp(x float64) float64 {
	if !(math.Abs(x) < 800) {
		return math.Exp(x)
	}
	const ln2High = 0x1.62e42feep-1 // so short that its product with k is exact
	k := math.Round(x / math.Ln2)
	rest := (x - float64(k*ln2High)) - float64(k*(math.Ln2-ln2High))
	sum := 1.0
	for n := 14; n > 0; n-- {
		sum = 1 + float64(sum*rest)/float64(n)
	}
	return math.Ldexp(sum, int(k))
}

// Atan returns the arctangent in radians.
func Atan(x float64) float64 {
	if math.Abs(x) > 1 {
		return math.Copysign(math.Pi/2, x) - Atan(1/x)
	}
	for range 2 { // each time halves the angle
		x /= 1 + math.Sqrt(1+float64(x*x))
	}
	square, sum := float64(x*x), 0.0
	for n := 23; n > 0; n -= 2 {
		sum = 4/float64(n) - float64(sum*square)
	}
	return float64(sum * x)
}
