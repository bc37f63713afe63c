package flats

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/linear"
)

// fitter finds the coefficients of the eigenflats in images that show a sample too, from some features of those.
// Each counts by the inverse of its variance among the images.
type fitter struct {
	features  []feature
	basis     [][]float64 // each eigenflat's features
	variances []float64
	prior     float64 // the inverse of the coefficients' expected variance
}

// feature is a second difference over so many pixels, or for 0 the pixel itself.
type feature struct{ at, step int }

// featuresIn returns those of views of some width, whose rows come in bands of some height: the air as it is, and
// everywhere the second differences, of which a sample has little.
func featuresIn(air []bool, width, band int) (features []feature) {
	for at, isAir := range air {
		if column := at % width; column > 0 && column < width-1 {
			features = append(features, feature{at, 1})
		}
		if row := at / width % band; row > 0 && row < band-1 {
			features = append(features, feature{at, width})
		}
		if isAir {
			features = append(features, feature{at, 0})
		}
	}
	return features
}

// newFitter returns one that learns the sample from some views.
func newFitter(eigenflats, views [][]float64, features []feature, prior float64) *fitter {
	const rounds, quietest = 4, 1e-10
	f := &fitter{features: features, prior: prior}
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
	const rounds = 3
	values, explained := f.featuresOf(view), []float64(nil)
	for range rounds {
		weights := slices.Clone(f.variances)
		for i, x := range explained {
			weights[i] = float64((weights[i] + float64((values[i]-x)*(values[i]-x))) / 2)
		}
		normal, right := f.equations(weights, values)
		coefficients, _ = linear.Fit(right, normal...)
		explained = sumOf(coefficients, f.basis)
	}
	return coefficients
}

// equations returns the normal ones, for features with those variances.
func (f *fitter) equations(variances, values []float64) (normal [][]float64, right []float64) {
	weighted := make([]float64, len(values))
	for k, features := range f.basis {
		for i, x := range features {
			weighted[i] = x / variances[i]
		}
		normal, right = append(normal, make([]float64, len(f.basis))), append(right, linear.Dot(weighted, values))
		for j := range k + 1 {
			normal[k][j] = linear.Dot(weighted, f.basis[j])
			normal[j][k] = normal[k][j]
		}
		normal[k][k] += f.prior
	}
	return normal, right
}

// follow changes each view's coefficients, which one fitter has found, so that their steps from view to view come near to those
// that another has. That is least squares, which falls apart into one tridiagonal system for each of some combinations of them.
func follow(coefficients, steps [][]float64, ofViews, ofSteps *fitter) {
	const alike = 4 // views in a row that the sample misleads in the same way
	own, _ := ofViews.equations(ofViews.variances, ofViews.variances)
	other, _ := ofSteps.equations(ofSteps.variances, ofSteps.variances)
	inward, outward := diagonalise(own), make([][]float64, len(own))
	for k, vector := range inward {
		outward[k] = sumOf([]float64{1 / math.Sqrt(own[k][k])}, [][]float64{vector})
		inward[k] = sumOf([]float64{math.Sqrt(own[k][k])}, [][]float64{vector})
	}
	whitened := make([][]float64, len(own))
	for k := range whitened {
		for _, vector := range outward {
			whitened[k] = append(whitened[k], linear.Dot(sumOf(outward[k], other), vector))
		}
	}
	found, n := slices.Clone(coefficients), len(coefficients)
	for k, vector := range diagonalise(whitened) {
		in, out, stiffness := sumOf(vector, inward), sumOf(vector, outward), float64(alike*whitened[k][k])
		// The change of each view is solved for, by elimination.
		change, diagonal := make([]float64, n), slices.Repeat([]float64{1}, n)
		for v := 1; v < n; v++ {
			pull := float64(stiffness * (linear.Dot(in, steps[v]) - linear.Dot(in, found[v]) + linear.Dot(in, found[v-1])))
			change[v-1], diagonal[v-1] = change[v-1]-pull, diagonal[v-1]+stiffness
			change[v], diagonal[v] = pull+stiffness*change[v-1]/diagonal[v-1], 1+stiffness-stiffness*stiffness/diagonal[v-1]
		}
		var next float64
		for v := n - 1; v >= 0; v-- {
			next = (change[v] + float64(stiffness*next)) / diagonal[v]
			coefficients[v] = sumOf([]float64{1, next}, [][]float64{coefficients[v], out})
		}
	}
}
