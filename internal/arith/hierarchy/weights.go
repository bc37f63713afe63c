package hierarchy

import (
	"math"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/linear"
)

const (
	// Fine is the number of samples that merged views have for each of the detector's columns. Linear interpolation between
	// those passes detail beyond the detector's limit, which sharpens edges once many views are summed.
	Fine = 2
	// ColumnTaps is the number of columns that a shifted sample is made of.
	ColumnTaps = 4
	// RowTaps is that of the rows.
	RowTaps = 6
	// Shares is the number of merged views that a view is added to.
	Shares = 4
	// Phases are the parts of a pixel to which shifts are rounded.
	Phases = 256
)

// fit says which waves an interpolation is fitted to: those up to band times the highest frequency
// that samples can hold, with their errors divided by that power of their frequency.
type fit struct {
	band  float64
	power int
}

// Shifts are repeated, so they must leave long waves alone. Merging damps short waves in a box's corners, which would show in noise.
var columnShifts, rowShifts, merging = fit{0.75, 2}, fit{0.95, 2}, fit{0.7, 1}

// weights returns those of samples at some nodes, about 1 apart, that come nearest to the value at a place. Their sum is exactly 1.
func (f fit) weights(nodes []float64, at float64) []float64 {
	const waves, least = 6, 0x1p-16
	// The unknowns are the weights but the first, which is what they leave of 1.
	response := func(node float64) (parts []float64) {
		for k := range waves {
			frequency := f.band * (float64(k) + 0.5) / (2 * waves)
			sin, cos := exact.SincosTurns(float64(frequency * (node - at)))
			for range f.power {
				sin, cos = sin/frequency, cos/frequency
			}
			parts = append(parts, sin, cos)
		}
		return parts
	}
	first := response(nodes[0])
	beyondFirst := func(node float64) []float64 {
		parts := response(node)
		for i := range parts {
			parts[i] -= first[i]
		}
		return parts
	}
	var terms [][]float64
	for _, node := range nodes[1:] {
		terms = append(terms, beyondFirst(node))
	}
	others, _ := linear.Fit(beyondFirst(at), terms...)
	weights := append([]float64{1}, others...)
	for i := 1; i < len(weights); i++ {
		weights[i] = float64(math.Round(weights[i]/least) * least)
		weights[0] -= weights[i]
	}
	return weights
}

// Taps has, for each phase of a shift, the weights of the samples about its place.
type Taps struct {
	Rows [Phases][RowTaps]float32
	// Columns has the first level's, and the other levels'. The first takes the filtered columns with a zero
	// between each two, and interpolates them linearly, as direct backprojection does.
	Columns [2][Phases][ColumnTaps]float32
}

// Shifts returns the taps.
var Shifts = sync.OnceValue(func() *Taps {
	var t Taps
	for phase := range Phases {
		at := float64(float64(phase) / Phases)
		for i, weight := range rowShifts.weights([]float64{-2, -1, 0, 1, 2, 3}, at) {
			t.Rows[phase][i] = float32(weight)
		}
		nodes := []float64{-1, 0, 1, 2}
		for i, weight := range columnShifts.weights(nodes, at) {
			t.Columns[0][phase][i], t.Columns[1][phase][i] = float32(1-float64(math.Abs(nodes[i]-at)/Fine)), float32(weight)
		}
	}
	return &t
})

// Sharpen returns a filter's response with the gain that undoes the last level's linear interpolation between columns.
func Sharpen(response []float64) []float64 {
	n, sharper := len(response), slices.Clone(response)
	for k := 1; k < n; k++ {
		turns := float64(min(k, n-k)) / float64(2*Fine*n)
		sin, _ := exact.SincosTurns(turns)
		gain := 2 * math.Pi * turns / sin
		sharper[k] *= gain * gain
	}
	return sharper
}
