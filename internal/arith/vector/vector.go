// Package vector holds the inner loops of the CPU backend. Each has a plain Go
// version, which defines its result, and assembly twins that give the same bits.
//
// The assembly is written by the module internal/arith/asmgen.
package vector

//go:generate go run -C ../asmgen -tags purego . ../vector

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/isa"
)

// Set is one implementation of every loop. A field is documented by the plain
// Go function that Generic has in it.
type Set struct {
	Transpose16 Transpose[uint16]
	Transpose32 Transpose[uint32]
	Stream      func(dst, src []byte)
	// Fence orders the stores of Stream before those that follow.
	Fence func()

	Widen     func(dst []float32, src []uint16)
	Screen    func(row []float32) (valid bool)
	Logarithm func(row, dark, before, after []float32, blend float32) (valid bool)
	Scale     func(row, weights []float32)

	Difference func(points []Point, leak float32)
	Forward    func(points []Point, twiddles []Twiddle)
	Inverse    func(points []Point, twiddles []Twiddle)
	Pairs      func(points []Point)
	Multiply   func(points []Point, response []float32)

	Largest  func(largest *Point, points []Point)
	Quantise func(dst []Samples, points []Point, scale, dither *Point)

	// Kernels are the backprojection kernels, the one with most lanes first.
	Kernels []Kernel
	Fold    func(totals []float32, sums []int32, steps *[MaxLanes]float32)

	// Row, Fan and Cone take a multiple of Width voxels.
	Width int
	Aim   func(taps *Taps, fan *Fan, across *Axis, x, y float32)
	Row   func(totals, xs, filtered []float32, fan *Fan, across *Axis, columns int, y float32)
	Fan   func(totals, filtered []float32, taps *Taps, pitch *Pitch)
	// Runs are for rows that need no clamping, and Clamped for any. In each the fastest is first, and the last has Width voxels.
	Runs, Clamped []Run
	// Cone stands in where there is no Clamped. It takes one column of any height, and one center for all views.
	// No voxel's rows are reach or more after the first one's.
	Cone func(totals, heights, filtered []float32, taps *Taps, pitch *Pitch, down *Axis, reach int)
}

// Generic is the plain Go set.
var Generic = &Set{
	Transpose16: TransposeGo[uint16], Transpose32: TransposeGo[uint32], Stream: streamGo, Fence: func() {},
	Widen: widenGo, Screen: screenGo, Logarithm: logarithmGo, Scale: scaleGo,
	Difference: differenceGo, Forward: forwardGo, Inverse: inverseGo, Pairs: pairsGo, Multiply: multiplyGo,
	Largest: largestGo, Quantise: quantiseGo,
	Kernels: []Kernel{genericKernel(8, 5), genericKernel(1, 1)}, Fold: foldGo,
	Width: 1, Aim: aimGo, Row: rowGo, Fan: fanGo, Clamped: []Run{{1, math.Inf(1), runGo}},
}

// Loops has the set for each processor.
var Loops = isa.NewTable(Generic)

// Best returns the fastest set that may be used.
func Best() *Set { return Loops.For(isa.Allowed()) }
