package recon

import (
	"math"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// weigher returns what multiplies the general backprojector's lines by their redundancy and by the weights of FDK.
// Views that are differentiated have had those.
func (p *Plan) weigher(t *geometry.Trajectory, differentiated bool) func(view int) func(line []float32, row int) {
	// The views of a bench all have the first one's weights.
	alike := sync.OnceValue(func() []float32 {
		weights, table := cosines(t, 0), make([]float32, t.Rows*t.Columns)
		for row := range t.Rows {
			weights(table[row*t.Columns:][:t.Columns], row)
		}
		return table
	})
	return func(view int) func(line []float32, row int) {
		scale, shares := vector.Best().Scale, p.weighting.ofView(view, t.Columns)
		weights, own := slices.Repeat([]float32{1.0 / contract.Headroom}, t.Columns), cosines(t, view)
		return func(line []float32, row int) {
			switch {
			case differentiated:
			case p.trajectory.Measured():
				own(weights, row)
			default:
				weights = alike()[row*t.Columns:]
			}
			if shares != nil {
				scale(line, shares)
			}
			scale(line, weights)
		}
	}
}

// cosines returns the function that stores the weights of a view's rays in one row.
//
// A ray r's weight is det(source's velocity, r, axis) / (|r| det(column's step, r, axis)). That is the cosine of a detector
// which is square to the beam, and for any other pose it keeps FDK exact for an object that does not change with height.
func cosines(t *geometry.Trajectory, view int) func(dst []float32, row int) {
	v, axis := t.View(view), t.Axis()
	point, _, _ := t.Bench(view)
	inward, scale := point.Minus(v.Source).Without(axis), t.AtAxis(t.PixelWidth)/t.AtAxis(1)/t.AtAxis(1)/contract.Headroom
	return func(dst []float32, row int) {
		_, first := v.Ray(0, float64(row))
		step, toward := v.Column, inward
		if t.Beam == geometry.Parallel {
			first = first.Unit()
			step, toward = geometry.Vector{}, first.Without(axis)
		}
		// Along the row, the numerator is linear and the squared length a parabola.
		toward = toward.Times(scale / v.Column.Cross(first).Dot(axis))
		start, slope, a, b, c := toward.Dot(first), toward.Dot(step), first.Dot(first), float64(2*first.Dot(step)), step.Dot(step)
		for column := range dst {
			k := float64(column)
			dst[column] = float32(math.Abs(start+float64(k*slope)) / math.Sqrt(a+float64(k*(b+float64(k*c)))))
		}
	}
}
