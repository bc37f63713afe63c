package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// The kernels are compared on whole scans, in package cpu.

// guard is the number of elements on each side of a buffer that must stay as they are.
const guard = 16

// hostile returns floats of every magnitude, NaNs and the bounds of the valid range among them.
func hostile(random *rand.Rand, n int) []float32 {
	bits := make([]uint32, n+2*guard)
	for i := range bits {
		ordinary := math.Float32bits(1 + 6e4*random.Float32())
		bits[i] = []uint32{random.Uint32(), TinyBits - uint32(i%2), HugeBits - uint32(i%2), 0, ordinary, ordinary, ordinary, ordinary}[random.IntN(8)]
	}
	return mem.Cast[float32](bits)
}

func TestRowTwinsAtEverySmallLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, kernel := range isa.Kernels() {
		set := Loops.For(kernel)
		for n := range 70 {
			row, dark, before, after := hostile(random, n), hostile(random, n), hostile(random, n), hostile(random, n)
			clear(dark[:n/2])
			weights := slices.Repeat([]float32{0.3}, n)
			for name, run := range map[string]func(*Set, []float32) bool{
				"screen":    func(s *Set, row []float32) bool { return s.Screen(row) },
				"logarithm": func(s *Set, row []float32) bool { return s.Logarithm(row, dark, before, after, 0.25) },
				"scale":     func(s *Set, row []float32) bool { s.Scale(row, weights); return true },
				"widen":     func(s *Set, row []float32) bool { s.Widen(row, mem.Cast[uint16](after)[:n]); return true },
				"stream": func(s *Set, row []float32) bool {
					s.Stream(mem.Cast[byte](row), mem.Cast[byte](after[:n]))
					s.Fence()
					return true
				},
			} {
				got, want := slices.Clone(row), slices.Clone(row)
				if run(set, got[guard:][:n]) != run(Generic, want[guard:][:n]) || !slices.Equal(mem.Cast[uint32](got), mem.Cast[uint32](want)) {
					t.Fatalf("%s %s of %d gives\n%v, want\n%v", kernel, name, n, got, want)
				}
			}
		}
	}
}

func TestLogarithmIsAccurate(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 20_000 {
		seen, beam := float32(math.Exp(60*random.Float64()-30)), []float32{1 + 6e4*random.Float32()}
		row := []float32{seen}
		want := math.Log(float64(beam[0]) / float64(seen))
		if !Generic.Logarithm(row, []float32{0}, beam, beam, 0) || math.Abs(float64(row[0])-want) > 1.5e-7*max(1, math.Abs(want)) {
			t.Fatalf("log(%g / %g) is %g, want %g", beam[0], seen, row[0], want)
		}
	}
}

func TestReciprocalIsAccurate(t *testing.T) {
	for x := float32(0.01); x < 2; x *= 1.001 {
		if e := math.Abs(float64(Reciprocal(x))*float64(x) - 1); e > 2e-7 {
			t.Fatalf("1/%g is off by %g", x, e)
		}
	}
}

func checkTranspose[T uint16 | uint32](t *testing.T, name string, transpose Transpose[T]) {
	t.Helper()
	const dstStride, srcStride = 41, 43
	src := make([]T, 40*srcStride)
	for i := range src {
		src[i] = T(i + 1)
	}
	for rows := range 36 {
		for columns := range 20 {
			dst := make([]T, 2*guard+20*dstStride)
			transpose(dst[guard:], dstStride, src, srcStride, rows, columns)
			for i, got := range dst {
				var want T
				if c, r := (i-guard)/dstStride, (i-guard)%dstStride; i >= guard && c < columns && r < rows {
					want = src[r*srcStride+c]
				}
				if got != want {
					t.Fatalf("%s of %d x %d: element %d is %d, want %d", name, rows, columns, i-guard, got, want)
				}
			}
		}
	}
}

func TestTransposesAtEverySmallSize(t *testing.T) {
	for _, kernel := range isa.Kernels() {
		set := Loops.For(kernel)
		checkTranspose(t, kernel.String(), set.Transpose16)
		checkTranspose(t, kernel.String(), set.Transpose32)
	}
}
