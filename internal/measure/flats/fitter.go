package flats

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/linear"
)

// fitter finds the coefficients of the eigenflats in views that show a sample too. It fits the air as it is, and
// everywhere the second differences, of which a sample has little. Each counts by the inverse of its variance among the views.
type fitter struct {
	// Air is the number of pixels that see only air.
	Air int

	features  []feature
	basis     [][]float64 // each eigenflat's features
	variances []float64
}

// feature is a second difference over so many pixels, or for 0 the pixel itself.
type feature struct{ at, step int }

// newFitter returns the one for images of some width, whose rows come in bands of some height. It learns the sample from some views.
func newFitter(eigenflats, views [][]float64, width, band int) *fitter {
	const rounds, quietest = 4, 1e-10
	f := &fitter{}
	for at, air := range findAir(eigenflats, views, width) {
		if column := at % width; column > 0 && column < width-1 {
			f.features = append(f.features, feature{at, 1})
		}
		if row := at / width % band; row > 0 && row < band-1 {
			f.features = append(f.features, feature{at, width})
		}
		if air {
			f.features, f.Air = append(f.features, feature{at, 0}), f.Air+1
		}
	}
	for _, image := range eigenflats {
		f.basis = append(f.basis, f.featuresOf(image))
	}
	f.variances = slices.Repeat([]float64{1e-4}, len(f.features))
	for range rounds {
		variances := slices.Repeat([]float64{quietest}, len(f.features))
		for _, view := range views {
			for i, x := range f.featuresOf(sumOf(append(f.fit(view), -1), append(slices.Clip(eigenflats), view))) {
				variances[i] += x * x / float64(len(views))
			}
		}
		f.variances = variances
	}
	return f
}

// findAir marks the pixels from each end of a row on whose mean stays as near to 0 as the beam's changes allow.
func findAir(eigenflats, views [][]float64, width int) []bool {
	mean := sumOf(slices.Repeat([]float64{1 / float64(len(views))}, len(views)), views)
	var variance float64
	for _, image := range eigenflats {
		variance += linear.Dot(image, image) / float64(len(mean))
	}
	var ends []float64
	for at := 0; at < len(mean); at += width {
		ends = append(ends, min(mean[at], mean[at+width-1]))
	}
	slices.Sort(ends)
	air, level, tolerance := make([]bool, len(mean)), ends[len(ends)/2], math.Sqrt(variance)
	for start := 0; start < len(mean) && math.Abs(level) < 3*tolerance; start += width {
		for _, end := range [][2]int{{start, 1}, {start + width - 1, -1}} {
			// The last such pixel may be touched by the sample.
			for n, at := 1, end[0]; n < width && max(mean[at], mean[at+end[1]]) < level+tolerance; n, at = n+1, at+end[1] {
				air[at] = true
			}
		}
	}
	return air
}

func (f *fitter) featuresOf(image []float64) []float64 {
	values := make([]float64, len(f.features))
	for i, feature := range f.features {
		if values[i] = image[feature.at]; feature.step > 0 {
			values[i] = (image[feature.at-feature.step] - values[i]) + (image[feature.at+feature.step] - values[i])
		}
	}
	return values
}

// fit returns the coefficients of a view's attenuation. Cauchy's weights pass over the sample's edges. It is safe for concurrent use.
func (f *fitter) fit(view []float64) (coefficients []float64) {
	const rounds, prior = 3, 1 // the coefficients are expected to be like the flats' own
	values, explained := f.featuresOf(view), []float64(nil)
	weighted := make([]float64, len(values))
	for range rounds {
		weights := slices.Clone(f.variances)
		for i, x := range explained {
			weights[i] = float64((weights[i] + float64((values[i]-x)*(values[i]-x))) / 2)
		}
		normal, right := make([][]float64, len(f.basis)), make([]float64, len(f.basis))
		for k, features := range f.basis {
			for i, x := range features {
				weighted[i] = x / weights[i]
			}
			normal[k], right[k] = make([]float64, len(f.basis)), linear.Dot(weighted, values)
			for j := range k + 1 {
				normal[k][j] = linear.Dot(weighted, f.basis[j])
				normal[j][k] = normal[k][j]
			}
			normal[k][k] += prior
		}
		coefficients, _ = linear.Fit(right, normal...)
		explained = sumOf(coefficients, f.basis)
	}
	return coefficients
}
