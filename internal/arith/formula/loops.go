package formula

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// loop stores an operation's result for each pair of samples. Dst may be a or b.
type loop func(dst, a, b []float32)

// Set is one implementation of every operation. The assembly takes whole multiples of vector.Lanes.
type Set [ops]loop

// generic defines the results.
var generic = Set{
	Add: func(dst, a, b []float32) {
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	},
	Sub: func(dst, a, b []float32) {
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	},
	Mul: func(dst, a, b []float32) {
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	},
	Min: func(dst, a, b []float32) {
		for i := range dst {
			dst[i] = min(a[i], b[i])
		}
	},
	Max: func(dst, a, b []float32) {
		for i := range dst {
			dst[i] = max(a[i], b[i])
		}
	},
	Root: func(dst, a, _ []float32) {
		for i := range dst {
			dst[i] = math.Float32frombits(RootBits - math.Float32bits(a[i])>>1)
		}
	},
}

// Loops has the set for each processor.
var Loops = isa.NewTable(&generic)

// Do stores an operation's result for each of dst's samples. Dst may be a or b.
func (s *Set) Do(op Op, dst, a, b []float32) {
	whole := len(dst) &^ (vector.Lanes - 1)
	s[op](dst[:whole], a[:whole], b[:whole])
	if whole < len(dst) {
		generic[op](dst[whole:], a[whole:], b[whole:])
	}
}
