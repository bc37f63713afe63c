package correct

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/fft"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// mostTaps is the farthest that a columnFilter's taps reach.
const mostTaps = 24

// columnFilter divides the spectrum down the columns by a + (length*k)^2, with another a in each lane.
//
// Without the band's edge its kernel would be an exponential, which one recursion up and one down make at any length.
// The edge adds a ripple that falls off as 1/(length*distance)^2, for which a few taps do.
type columnFilter struct {
	// ratio is the exponential's from row to row, and gain its height. A recursion over a constant ends at twice endless times that.
	ratio, gain, endless [vector.Lanes]float32
	// taps[k] weighs the sum of the rows k above and k below.
	taps [mostTaps + 1][vector.Lanes]float32
}

// columnFilters returns the filter of each band of a transform of n points along the rows. They take off its factor of n.
// Length is in columns, and tall in rows.
func columnFilters(n int, length, tall float64, reach int) []columnFilter {
	const points = 4 * mostTaps // of the integral over the frequencies
	var cosines [mostTaps + 1][points]float64
	for k := range reach + 1 {
		for i := range points {
			_, cosines[k][i] = exact.SincosTurns(float64(k*(2*i+1)) / (4 * points))
		}
	}
	filters := make([]columnFilter, n/vector.Lanes)
	for place := range n {
		frequency := fft.Reverse(place, n)
		x := 2 * math.Pi * length * float64(min(frequency, n-frequency)) / float64(n)
		a := 1 + float64(x*x)
		var ratio, gain float64
		if decay := math.Sqrt(a) / tall; decay < 3 { // else the taps hold all of the kernel
			ratio = float64(float32(exact.Exp(-decay)))
			gain = float64(float32(-exact.Log(ratio) / (2 * a))) // for the ratio as it was rounded
		}
		var rest [points]float64
		for i := range rest {
			k := tall * math.Pi * float64(2*i+1) / (2 * points)
			rest[i] = 1/(a+float64(k*k)) - gain*(1-ratio)*(1+ratio)/(float64((1-ratio)*(1-ratio))+float64(2*ratio*(1-cosines[1][i])))
		}
		f, lane := &filters[place/vector.Lanes], place%vector.Lanes
		f.ratio[lane], f.gain[lane], f.endless[lane] = float32(ratio), float32(gain/float64(n)), float32(0.5/(1-ratio))
		middle := float64(0.5/a) - gain/(1-ratio) // which makes a constant come out right
		for k := 1; k <= reach; k++ {
			var tap float64
			for i, value := range rest {
				tap += float64(value * cosines[k][i])
			}
			if tap /= points; k == reach { // the ripple alternates, so the rest of it sums to about half of this
				tap = float64(tap / 2)
			}
			f.taps[k][lane], middle = float32(tap/float64(n)), middle-tap
		}
		f.taps[0][lane] = float32(middle / float64(n))
	}
	return filters
}
