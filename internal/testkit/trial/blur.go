package trial

import (
	"math"
	"slices"
)

// BlurredDifference returns the largest and the RMS difference of two square slices after a Gaussian blur of one
// pixel. Both are shares of the contrast of want: its highest value less its lowest.
func BlurredDifference(got, want []float32, side int) (largest, rms float64) {
	a, b := blur(got, side), blur(want, side)
	for i := range a {
		largest, rms = max(largest, math.Abs(a[i]-b[i])), rms+(a[i]-b[i])*(a[i]-b[i])
	}
	contrast := float64(slices.Max(want) - slices.Min(want))
	return largest / contrast, math.Sqrt(rms/float64(len(a))) / contrast
}

// blur takes what lies beyond the slice for zero.
func blur(slice []float32, side int) []float64 {
	const reach = 4
	from := make([]float64, side*side)
	for i := range from {
		from[i] = float64(slice[i])
	}
	for range 2 { // along the rows, and transposed
		to := make([]float64, len(from))
		for d := -reach; d <= reach; d++ {
			weight := math.Exp(-float64(d*d)/2) / math.Sqrt(2*math.Pi)
			for y := range side {
				for x := max(0, -d); x < min(side, side-d); x++ {
					to[x*side+y] += weight * from[y*side+x+d]
				}
			}
		}
		from = to
	}
	return from
}
