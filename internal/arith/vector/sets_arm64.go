//go:build !purego

package vector

import "github.com/tomogl/tomogl/internal/arith/isa"

// NEON replaces the backprojection and the FFT, where nearly all the time goes.
func init() {
	neon := *Generic
	neon.Difference, neon.Forward, neon.Inverse = differenceNEON, forwardNEON, inverseNEON
	neon.Pairs, neon.Multiply = pairsNEON, multiplyNEON
	neon.Kernels = []Kernel{
		assemblyKernel(32, 25, 8, gather32NEON, add32NEON),
		assemblyKernel(16, 9, 8, gather16NEON, add16NEON),
		assemblyKernel(8, 1, 8, gather8NEON, add8NEON),
	}
	Loops.Add(isa.NEON, &neon)
}
