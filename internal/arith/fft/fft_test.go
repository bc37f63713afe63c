package fft

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

func TestAgreesWithGonumAndReturns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, kernel := range isa.Kernels() {
		set := vector.Loops.For(kernel)
		for n := 1; n <= 4096; n *= 2 {
			points, lane := make([]vector.Point, n), random.IntN(vector.Lanes)
			signal := make([]complex128, n)
			at := func(k int) complex128 {
				return complex(float64(points[k][lane]), float64(points[k][vector.Lanes+lane]))
			}
			for k := range points {
				for i := range points[k] {
					points[k][i] = random.Float32() - 0.5
				}
				signal[k] = at(k)
			}
			plan, convolved := NewPlan(n), slices.Clone(points)
			plan.Forward(set, points)
			for k, want := range fourier.NewCmplxFFT(n).Coefficients(nil, signal) {
				if got := at(Reverse(k, n)); cmplx.Abs(got-want) > 1e-6*math.Sqrt(float64(n)) {
					t.Fatalf("%s, %d points: frequency %d is %v, want %v", kernel, n, k, got, want)
				}
			}
			plan.Inverse(set, points)
			for k, want := range signal {
				if got := at(k) / complex(float64(n), 0); cmplx.Abs(got-want) > 1e-6 {
					t.Fatalf("%s, %d points: point %d comes back as %v, want %v", kernel, n, k, got, want)
				}
			}
			if plan.Convolve(set, convolved, slices.Repeat([]float32{1, 0}, n)); !slices.Equal(convolved, points) {
				t.Fatalf("%s, %d points: Convolve is not Forward and Inverse", kernel, n)
			}
		}
	}
}
