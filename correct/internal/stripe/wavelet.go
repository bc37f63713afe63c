package stripe

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/lanes"
)

// daubechies5 is the low-pass filter of Daubechies' wavelet with five vanishing moments.
var daubechies5 = [...]float64{
	0.0033357252854737712, -0.012580751999081999, -0.006241490212798274, 0.07757149384004572, -0.032244869584638375,
	-0.24229488706638203, 0.13842814590132074, 0.7243085284377729, 0.6038292697971896, 0.16010239797419293,
}

// Damper is the wavelet-Fourier filter of Münch et al. Goroutines may share it.
//
// The filter damps the lowest frequencies along the views, in the wavelet bands
// that are fine across the columns. Those frequencies pass the wavelet's
// low-pass along the views unchanged, so the two transforms can swap: the few
// damped frequencies are picked out first, and only they meet the wavelets.
// They are cosines, as if the views were mirrored, so that the last view need
// not resemble the first.
type Damper struct {
	level   int
	weights []float64   // for each frequency, the damped share over the cosine's squared norm
	cosines [][]float32 // for each frequency and view
}

// NewDamper returns the filter for stripes up to about 2^level columns wide.
// Sigma is the width of its Gaussian, in cycles per scan.
func NewDamper(views, level int, sigma float64) *Damper {
	const reach = 4 // in sigmas; the Gaussian is 3e-4 there
	d := &Damper{level: level}
	for halves := range min(views, int(math.Ceil(2*reach*sigma))+1) {
		x := float64(halves) / (2 * sigma)
		d.weights = append(d.weights, exact.Exp(-x*x/2)*float64(min(halves+1, 2))/float64(views))
		cosine := make([]float32, views)
		for view := range cosine {
			_, cos := exact.SincosTurns(float64(halves*(2*view+1)) / float64(4*views))
			cosine[view] = float32(cos)
		}
		d.cosines = append(d.cosines, cosine)
	}
	return d
}

// Scratch returns the number of values that Damp needs for each column.
func (d *Damper) Scratch() int { return len(d.cosines) }

// Damp filters a sinogram.
func (d *Damper) Damp(ctx context.Context, s Sinogram, scratch []float32) error {
	amplitudes := func(frequency int) []float32 { return scratch[frequency*s.Columns:][:s.Columns] }
	eachTerm := func(do func(samples, amplitudes []float32, cosine float32)) error {
		return s.inBands(ctx, func(band run) {
			for view := range s.Order {
				for frequency, cosine := range d.cosines {
					do(s.line(view)[band.start:band.stop], amplitudes(frequency)[band.start:band.stop], cosine[view])
				}
			}
		})
	}
	clear(scratch[:d.Scratch()*s.Columns])
	err := eachTerm(func(samples, amplitudes []float32, cosine float32) {
		lanes.Best().AddScaled(amplitudes, samples, cosine)
	})
	if err != nil {
		return err
	}
	signal := make([]float64, s.Columns)
	for frequency, weight := range d.weights {
		for k, value := range amplitudes(frequency) {
			signal[k] = float64(value)
		}
		for k, coarse := range approximate(signal, d.level) {
			amplitudes(frequency)[k] = float32(weight * (coarse - signal[k]))
		}
	}
	return eachTerm(lanes.Best().AddScaled)
}

// approximate returns a signal without its wavelet details of that many levels.
// Beyond its ends the signal is reflected.
func approximate(signal []float64, level int) []float64 {
	if level == 0 {
		return signal
	}
	coarse, result := make([]float64, (len(signal)+len(daubechies5)-1)/2), make([]float64, len(signal))
	for i := range coarse {
		for j, tap := range daubechies5 {
			coarse[i] += float64(tap * signal[lanes.Reflect(2*i+1-j, len(signal))])
		}
	}
	for i, value := range approximate(coarse, level-1) {
		for j, tap := range daubechies5 {
			if k := 2*i + 1 - j; k >= 0 && k < len(result) {
				result[k] += float64(tap * value)
			}
		}
	}
	return result
}
