package contract

import (
	"math"
	"slices"
)

const (
	// MaxSample is the largest quantised sample: 256 views of it, times a weight
	// of 256, fit an int32.
	MaxSample = 32766
	// MinPeak bounds the scale, so that no step or sum is a denormal number.
	MinPeak = 0x1p-64
	// OutlierRatio is how far a view's peak may exceed its block's median before
	// the view gets the coarse step.
	OutlierRatio = 8
	// Nudges is how often a view with the coarse step is summed, each time at
	// positions that are moved by Nudge. Their mean has that many times finer
	// weights, which a streak as sharp as a zinger's needs.
	Nudges = 4
)

// Nudge returns the i-th of the moves that divide 1/256 column evenly.
func Nudge(i int) int64 { return int64(2*i+1-Nudges) << (FractionBits - 9) / Nudges }

// Scales are the powers of two by which one slice's views of one block are
// multiplied before they are rounded. Views whose peak is above Limit, such as
// those with a zinger, are summed apart, so they do not coarsen the others.
type Scales struct {
	Limit        float32
	Fine, Coarse float32
}

// Peak returns a view's peak from the largest magnitude in its filtered row.
func Peak(largest, weight float32) float32 { return max(largest*weight, MinPeak) }

// NewScales decides the scales from the peaks of a block's views. Its twin is
// shaders/glsl/scales.comp.
func NewScales(peaks []float32) Scales {
	var space [Block]float32
	sorted := append(space[:0], peaks...)
	slices.Sort(sorted)
	// So few views can be above the limit that all their nudges fit one sum.
	limit := max(OutlierRatio*sorted[len(sorted)/2], sorted[len(sorted)-1-len(sorted)/Nudges])
	fine := len(sorted) - 1
	for sorted[fine] > limit {
		fine--
	}
	return Scales{Limit: limit, Fine: scaleFor(sorted[fine]), Coarse: scaleFor(sorted[len(sorted)-1])}
}

// scaleFor returns the largest power of two that keeps peak within MaxSample.
func scaleFor(peak float32) float32 {
	exponent := math.Float32bits(peak) >> 23
	scale := math.Float32frombits((127 + 127 + 14 - exponent) << 23)
	if peak*scale > MaxSample {
		scale *= 0.5
	}
	return scale
}

// Step returns what one unit of an integer sum is worth at that scale.
func (t *Tables) Step(scale float32) float32 { return t.Gain / (256 * scale) }

// Reciprocals returns 1/n for each n up to the number of columns, with which
// gaps in a row are interpolated. GLSL has no exact division.
func (t *Tables) Reciprocals() []float32 {
	table := make([]float32, t.Columns+1)
	for n := 1; n < len(table); n++ {
		table[n] = 1 / float32(n)
	}
	return table
}
