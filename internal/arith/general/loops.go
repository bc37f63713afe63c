// Package general holds the tables and the inner loops of the backprojector and the projector that take any poses.
//
// Both work on blocks of voxels or rays in two steps. The first finds where each falls among the samples of a plane,
// and the second interpolates there, or for the projector's transpose adds there. The four samples of one interpolation
// lie side by side in memory, so no processor needs a gather instruction.
package general

//go:generate go run -C ../asmgen -tags purego . ../general

import (
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// Block is the most voxels or rays that one call takes. Their number n must be a multiple of vector.Lanes.
// A loop may fill more of its result's arrays than n.
const Block = 256

// Affine has the factors of x, y and z, and an offset.
type Affine [4]float32

func (f *Affine) at(x, y, z float32) float32 { return f.finish(f.begin(x, y), z) }

func (f *Affine) begin(x, y float32) float32      { return float32(x*f[0]) + float32(y*f[1]) }
func (f *Affine) finish(begun, z float32) float32 { return (begun + float32(z*f[2])) + f[3] }

// Pixels are some of a slice's. Across, Down and Depth hold the part of a view's functions that all slices share.
type Pixels struct{ X, Y, Across, Down, Depth [Block]float32 }

// Taps say where each voxel or ray falls on a plane of samples.
type Taps struct {
	// Index counts pairs of samples. From there on lie the upper and the lower one on the left, and those on the right.
	Index [Block]int32
	// Left and Right are the weights of the two columns, and Down the share of the lower row.
	Left, Right, Down [Block]float32
}

// Plane describes the samples. Positions are clamped to Low and High, which have a column and a row and are not
// negative. Their Index is Base + column*Steps[0] + row*Steps[1].
type Plane struct {
	Low, High [2]float32
	Steps     [2]int32
	Base      int32
}

// NewPlane describes a view's samples in (row, column) order. The last column is read only beside the one before it.
func NewPlane(columns, rows geometry.Span) Plane {
	return Plane{
		Low: [2]float32{float32(columns.From), float32(rows.From)}, High: [2]float32{float32(columns.To - 2), float32(rows.To - 1)},
		Steps: [2]int32{1, int32(columns.Len())}, Base: -int32(columns.From) - int32(rows.From)*int32(columns.Len()),
	}
}

// split returns one direction's part of an index, and the fraction that is left of the position.
func (p *Plane) split(direction int, position float32) (int32, float32) {
	position = min(max(position, p.Low[direction]), p.High[direction])
	whole := int32(position)
	return whole * p.Steps[direction], position - float32(whole)
}

func (t *Taps) setColumn(i int, plane *Plane, column, weight float32) {
	index, fraction := plane.split(0, column)
	t.Index[i], t.Right[i] = index+plane.Base, fraction*weight
	t.Left[i] = weight - float32(fraction*weight)
}

func (t *Taps) setRow(i int, plane *Plane, column int32, row float32) {
	index, fraction := plane.split(1, row)
	t.Index[i], t.Down[i] = column+index, fraction
}

// Set is one implementation of every loop. A field is documented by the plain Go function that defines its
// result. The assembly twins give the same bits, and so do the shaders general*.comp.
type Set struct {
	Begin            func(pixels *Pixels, view *View, n int)
	Columns          func(taps *Taps, pixels *Pixels, view *View, plane *Plane, z float32, n int)
	Rows             func(taps, columns *Taps, pixels *Pixels, view *View, plane *Plane, z float32, n int)
	Turns, HalfTurns func(taps, columns *Taps, pixels *Pixels, view *View, z float32, n int)

	Aim   func(rays *Rays, column *Column, rows, present []float32, first int)
	Cross func(taps *Taps, rays *Rays, plane *Plane, depth float32, n int)

	Interpolate func(sums, samples []float32, taps, weights *Taps, ahead int)
	Scatter     func(cells, values []float32, taps *Taps)
}

// Loops has the set for each processor.
var Loops = isa.NewTable(&Set{beginGo, columnsGo, rowsGo, turnsGo, halfTurnsGo, aimGo, crossGo, interpolateGo, scatterGo})

// beginGo prepares the pixels for a view.
func beginGo(pixels *Pixels, view *View, n int) {
	for i := range n {
		x, y := pixels.X[i], pixels.Y[i]
		pixels.Across[i], pixels.Down[i], pixels.Depth[i] = view.Across.begin(x, y), view.Down.begin(x, y), view.Depth.begin(x, y)
	}
}

// columnsGo finds the columns on which a view sees some pixels of the slice at z, and weights them by the squared
// magnification, which it leaves in Down. Unless the detector leans, they are the same in every slice.
func columnsGo(taps *Taps, pixels *Pixels, view *View, plane *Plane, z float32, n int) {
	for i := range n {
		magnification := vector.Reciprocal(view.Depth.finish(pixels.Depth[i], z))
		column := float32(view.Across.finish(pixels.Across[i], z)*magnification) + view.Principal[0]
		taps.setColumn(i, plane, column, float32(float32(magnification*magnification)*view.Weight))
		taps.Down[i] = magnification
	}
}

// rowsGo adds the rows to those columns. It leaves the weights where they are.
func rowsGo(taps, columns *Taps, pixels *Pixels, view *View, plane *Plane, z float32, n int) {
	for i := range n {
		taps.setRow(i, plane, columns.Index[i], float32(view.Down.finish(pixels.Down[i], z)*columns.Down[i])+view.Principal[1])
	}
}

// ramp goes from -1/2 to 1/2 while x does.
func ramp(x float32) float32 { return min(max(x, -0.5), 0.5) }

// share returns how much of a ramp of that steepness lies between two places.
func share(phase, behind, ahead, steepness float32) float32 {
	return ramp(float32((ahead-phase)*steepness)) - ramp(float32((behind-phase)*steepness))
}

// LeastOverlap bounds the width of a helix's ramps from below, in radians, for voxels outside the field of view.
const LeastOverlap = 1.0 / 64

// turnsGo gives a view of a helix its share among those that see a voxel from the same side: see [Helix].
func turnsGo(taps, columns *Taps, pixels *Pixels, view *View, z float32, n int) {
	for i := range n {
		x, y := pixels.X[i], pixels.Y[i]
		steepness := vector.Reciprocal(max(view.Overlap.at(x, y, z), LeastOverlap))
		weight := share(view.Phase.at(x, y, z), view.Behind, view.Ahead, steepness)
		taps.Left[i], taps.Right[i] = columns.Left[i]*weight, columns.Right[i]*weight
	}
}

// Arctangent has the factors of t, t³, t⁵ and t⁷ in (1 + t²) atan(t).
var Arctangent = [4]float32{1, 2.0 / 3, -2.0 / 15, 2.0 / 35}

// halfTurnsGo gives a view of a cone's helix its share among those that see a voxel along the same line, from either side.
func halfTurnsGo(taps, columns *Taps, pixels *Pixels, view *View, z float32, n int) {
	for i := range n {
		x, y := pixels.X[i], pixels.Y[i]
		depth := view.Depth.finish(pixels.Depth[i], z)
		t := min(max(float32(view.Tangent.at(x, y, z)*columns.Down[i]), -1), 1)
		square, odd := float32(t*t), Arctangent[3]
		for k := 2; k >= 0; k-- {
			odd = float32(odd*square) + Arctangent[k]
		}
		phase := view.Phase.at(x, y, z) + float32(float32(odd*t)*depth)
		reach := float32(float32((square+1)*(math.Pi/2)) * depth)
		weight := float32(share(phase, 0-reach, reach, view.Steepness) * depth)
		taps.Left[i], taps.Right[i] = columns.Left[i]*weight, columns.Right[i]*weight
	}
}

// Rays cross the planes of a volume at Origin + depth*Slope, which have a column and a row of the plane.
type Rays struct {
	Origin, Slope [2][Block]float32
	// Length is the path from one plane to the next.
	Length [Block]float32
}

// overRoot returns the reciprocal square root, as a formula does.
func overRoot(x float32) float32 {
	r := math.Float32frombits(formula.RootBits - math.Float32bits(x)>>1)
	for range 2 {
		r *= 1.5 - float32(float32(float32(x*0.5)*r)*r)
	}
	return r
}

// aimGo works out the rays of some of a column's rows, into the places from first on. Present is 0 for a row that is not there.
func aimGo(rays *Rays, column *Column, rows, present []float32, first int) {
	for k, row := range rows {
		i, square := first+k, column.Squares[0]
		scale := vector.Reciprocal(column.Lead.at(row))
		for d := range 2 {
			slope := float32(column.Slope[d].at(row) * scale)
			rays.Origin[d][i], rays.Slope[d][i] = column.Origin[d].at(row)*scale, slope
			square += float32(float32(slope*slope) * column.Squares[1+d])
		}
		rays.Length[i] = float32(square*overRoot(square)) * present[k]
	}
}

// crossGo finds where rays cross the plane at a depth. They are weighted by their length.
func crossGo(taps *Taps, rays *Rays, plane *Plane, depth float32, n int) {
	for i := range n {
		taps.setColumn(i, plane, float32(depth*rays.Slope[0][i])+rays.Origin[0][i], rays.Length[i])
		taps.setRow(i, plane, taps.Index[i], float32(depth*rays.Slope[1][i])+rays.Origin[1][i])
	}
}

// interpolateGo adds to each sum what its taps take from the samples. Left and Right are those of the weights.
// Its twins prefetch the samples whose Index is ahead by so much.
func interpolateGo(sums, samples []float32, taps, weights *Taps, _ int) {
	for i := range sums {
		near := samples[2*int(taps.Index[i]):][:4]
		upper := float32(near[0]*weights.Left[i]) + float32(near[2]*weights.Right[i])
		lower := float32(near[1]*weights.Left[i]) + float32(near[3]*weights.Right[i])
		sums[i] += upper + float32(taps.Down[i]*(lower-upper))
	}
}

// scatterGo is the transpose of interpolateGo. Each index is even, and has a cell of four sums to itself.
func scatterGo(cells, values []float32, taps *Taps) {
	for i, value := range values {
		cell, lower := cells[2*int(taps.Index[i]):][:4], float32(value*taps.Down[i])
		upper := value - lower
		cell[0] += float32(upper * taps.Left[i])
		cell[1] += float32(lower * taps.Left[i])
		cell[2] += float32(upper * taps.Right[i])
		cell[3] += float32(lower * taps.Right[i])
	}
}
