//go:build !purego

package vector

// accelerated returns the NEON set, which every arm64 processor runs. It
// replaces the backprojection and the FFT, where nearly all the time goes.
func accelerated() []*Set {
	neon := *Generic
	neon.Name = "neon"
	neon.Difference, neon.Forward, neon.Inverse = differenceNEON, forwardNEON, inverseNEON
	neon.Pairs, neon.Multiply = pairsNEON, multiplyNEON
	neon.Kernels = []Kernel{
		assemblyKernel(32, 25, 8, gather32NEON, add32NEON),
		assemblyKernel(16, 9, 8, gather16NEON, add16NEON),
		assemblyKernel(8, 1, 8, gather8NEON, add8NEON),
	}
	return []*Set{&neon}
}

// Fence orders the stores of Set.Stream before those that follow.
func Fence() {}
