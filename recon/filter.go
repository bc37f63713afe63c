package recon

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/fft"
)

// response returns the filter's gain at each frequency of a row padded to n points.
func response(s Settings, n int) []float64 {
	gains := ramp(n)
	for k := range gains {
		switch f := float64(2*min(k, n-k)) / float64(n) / s.Cutoff; {
		case f > 1:
			gains[k] = 0
		case s.Filter == NoFilter:
			gains[k] = 1
		default:
			gains[k] *= window(s.Filter, f)
		}
	}
	return gains
}

// window returns a filter's factor on the ramp at the fraction f of the cutoff.
func window(filter Filter, f float64) float64 {
	switch filter {
	case SheppLogan:
		if f == 0 {
			return 1
		}
		sin, _ := exact.SincosTurns(f / 4)
		return sin / (f * (math.Pi / 2))
	case Cosine:
		_, cos := exact.SincosTurns(f / 4)
		return cos
	case Hamming:
		_, cos := exact.SincosTurns(f / 2)
		return 0.54 + float64(0.46*cos)
	case Hann:
		_, cos := exact.SincosTurns(f / 2)
		return (1 + cos) / 2
	case Parzen:
		if f <= 0.5 {
			return 1 - float64(6*f*f*(1-f))
		}
		return 2 * (1 - f) * (1 - f) * (1 - f)
	default:
		return 1
	}
}

// ramp returns the transform of the Ram-Lak kernel on n points. Sampling |f|
// instead would lose the kernel's sum, and shift every value of the slice.
// The FFT is written out because a library's rounds differently on arm64.
func ramp(n int) []float64 {
	re, im := make([]float64, n), make([]float64, n)
	re[0] = 0.25
	for k := 1; k < n; k += 2 {
		distance := math.Pi * float64(min(k, n-k))
		re[fft.Reverse(k, n)] = -1 / (distance * distance)
	}
	for half := 1; half < n; half *= 2 {
		for j := range half {
			sin, cos := exact.SincosTurns(-float64(j) / float64(2*half))
			for a := j; a < n; a += 2 * half {
				b := a + half
				x, y := float64(re[b]*cos)-float64(im[b]*sin), float64(im[b]*cos)+float64(re[b]*sin)
				re[a], im[a], re[b], im[b] = re[a]+x, im[a]+y, re[a]-x, im[a]-y
			}
		}
	}
	return re
}
