package exact

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAgreesWithPackageMath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		x := (random.Float64() - 0.5) * 40
		sin, cos := Sincos(x)
		for name, pair := range map[string][2]float64{
			"sin": {sin, math.Sin(x)}, "cos": {cos, math.Cos(x)}, "atan": {Atan(x), math.Atan(x)},
			"exp": {Exp(x) / math.Exp(x), 1}, "log": {Log(math.Abs(x)), math.Log(math.Abs(x))},
		} {
			if !(math.Abs(pair[0]-pair[1]) < 5e-15) {
				t.Fatalf("%s(%g) is %g, want %g", name, x, pair[0], pair[1])
			}
		}
	}
}

func TestQuarterTurnsAreExact(t *testing.T) {
	for quarter, want := range map[float64][2]float64{0: {0, 1}, 1: {1, 0}, 2: {0, -1}, -1: {-1, 0}, 4003: {-1, 0}} {
		if sin, cos := SincosTurns(quarter / 4); sin != want[0] || cos != want[1] {
			t.Errorf("%g quarters give %g, %g", quarter, sin, cos)
		}
	}
}

// This also runs on arm64, where the compiler would fuse what it may.
func TestPinnedBits(t *testing.T) {
	var digest uint64
	for i := range 5000 {
		x := float64(i-2500) / 97
		sin, cos := Sincos(x)
		for _, y := range []float64{sin, cos, Atan(x), Exp(x), Log(math.Abs(x))} {
			digest = digest*1099511628211 + math.Float64bits(y)
		}
	}
	if want := uint64(0x83d004e59e3421c3); digest != want {
		t.Errorf("the digest is %#x, want %#x", digest, want)
	}
}
