package recon

import (
	"context"
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// referenceFiner is how many times finer the reference samples a view, before it interpolates by a cubic.
const referenceFiner = 8

// shear adds filtered lines, which start at view first, to the slice as the Fourier method does. It resamples each
// at the pixels of the slice's middle row or column, and reads the Fourier series of those samples at every pixel.
func (r Reference) shear(ctx context.Context, slice []float64, plan *Plan, filtered [][]float64, first int) error {
	s, tables := plan.inner, contract.Of(plan)
	n, middle := tables.Linogram.Along.Len(), float64(s.Size/2)-Middle(s.Size)
	transforms := make([][2]*fourier.FFT, parallel.Threads(r.Threads))
	series, steps := make([][]float64, len(filtered)), make([]float64, len(filtered))
	err := parallel.For(ctx, r.Threads, len(filtered), func(worker, v int) error {
		sin, cos := math.Sincos(s.Angles[first+v])
		if steps[v] = cos; math.Abs(sin) > math.Abs(cos) {
			steps[v] = -sin
		}
		live, samples := filtered[v][tables.Left+tables.Live.From:tables.Left+tables.Live.To], make([]float64, n)
		for k := range samples {
			position := s.Center + middle*(cos-sin) + float64(k-n/2)*steps[v]
			samples[k] = interpolateSpline(live, position-float64(tables.Live.From)) / float64(n)
		}
		if transforms[worker][0] == nil {
			transforms[worker] = [2]*fourier.FFT{fourier.NewFFT(n), fourier.NewFFT(referenceFiner * n)}
		}
		spectrum := make([]complex128, referenceFiner*n/2+1)
		copy(spectrum, transforms[worker][0].Coefficients(nil, samples)[:n/2])
		series[v] = transforms[worker][1].Sequence(nil, spectrum)
		return nil
	})
	if err != nil {
		return err
	}
	return parallel.For(ctx, r.Threads, s.Region.Dy(), func(_, i int) error {
		y, pixels := s.Region.Min.Y+i, slice[i*s.Region.Dx():]
		inside := tables.Inside(y).Intersect(contract.Span{From: s.Region.Min.X, To: s.Region.Max.X})
		for v, line := range series {
			sin, cos := math.Sincos(s.Angles[first+v])
			for x := inside.From; x < inside.To; x++ {
				point := float64(n/2) + (float64(x-s.Size/2)*cos-float64(y-s.Size/2)*sin)/steps[v]
				pixels[x-s.Region.Min.X] += plan.weighting.views[first+v] * interpolateCubic(line, referenceFiner*point)
			}
		}
		return nil
	})
}

// interpolateSpline returns the quadratic B-spline of a line. Beyond its ends the line is zero.
func interpolateSpline(line []float64, position float64) float64 {
	nearest := math.Floor(position + 0.5)
	d := position - nearest
	return (0.5-d)*(0.5-d)/2*interpolate(line, nearest-1) + (0.75-d*d)*interpolate(line, nearest) +
		(0.5+d)*(0.5+d)/2*interpolate(line, nearest+1)
}

// interpolateCubic reads a periodic line by the cubic through the four samples around a position above -1.
func interpolateCubic(line []float64, position float64) float64 {
	k, n := int(position+1)-1, len(line)
	d := position - float64(k)
	a, b, c, e := line[(k+n-1)%n], line[(k+n)%n], line[(k+1)%n], line[(k+2)%n]
	return (d+1)*(d-2)*((d-1)*b-d*c)/2 + d*(d-1)*((d+1)*e-(d-2)*a)/6
}
