package general

import (
	"fmt"
	"image"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// The projector is Joseph's in three dimensions. A ray crosses the planes of the volume that face it most, and takes a
// bilinear interpolation from each. The volume's axes are (row, column, slice). A plane's rows run along the first of
// the two that it has, and it has a border of zeros, so that its voxel i is at the position i + 1.

// Clearance is the share of the way from the axis to the source that a volume may reach. It bounds the rays through a voxel.
const Clearance = 0.9

// Linear has a value in the detector's middle row, and its growth from row to row.
type Linear [2]float32

func (l *Linear) at(row float32) float32 { return float32(row*l[1]) + l[0] }

// Column holds the rays of one detector column in one view. Their Origin and Slope are these over Lead.
type Column struct {
	Lead          Linear
	Origin, Slope [2]Linear
	// Squares has the squared steps from plane to plane, from column to column and from row to row, in voxels.
	Squares [3]float32
	// Axis is the one that the planes are square to, and Planes are those on which some ray may be within the volume.
	Axis   int32
	Planes [2]int32
}

// Projector holds the tables that backends read. Nothing may change them.
type Projector struct {
	// Shape is the volume's.
	Shape [3]int
	// Columns are in (view, column) order.
	Columns []Column
	// Rows has each row's distance from the middle one, and Present is 1 for those that the detector has. Both fill their last vector.
	Rows, Present []float32
	// Matrices has, for each view, the functions of a voxel's place in the volume that give its column and its row,
	// each times its depth, and that depth. They only narrow the search for the rays that touch it.
	Matrices [][3]Affine
	// Slices has, for each group of views, those that its rays may touch.
	Slices []geometry.Span
}

// Others returns the axes along which a plane's columns and rows are counted.
func Others(axis int) [2]int { return [3][2]int{{2, 1}, {2, 0}, {1, 0}}[axis] }

// Depth returns what [Rays] take for a plane's.
func (p *Projector) Depth(axis, plane int) float32 { return float32(plane - p.Shape[axis]/2) }

// CheckProjector returns an error if a grid cannot be projected. If it is round, only the cylinder that fits it counts.
func CheckProjector(t *geometry.Trajectory, g geometry.Grid, round bool) error {
	const leastLead = 0.1
	g.Size, g.Height = g.Size+2, g.Height+2
	outline := g.Outline(image.Rect(0, 0, g.Size, g.Size), round)
	for view := range t.Angles {
		v := t.View(view)
		for _, corner := range outline {
			top := corner.Plus(geometry.Vector{2: float64(float64(g.Height-1) * g.Spacing)})
			if !(min(v.Depth.At(corner), v.Depth.At(top)) >= (1-Clearance)*t.AtAxis(1)) {
				return fmt.Errorf("the volume is too near the source of view %d to project: check the distances and the pixel size, or make the volume smaller", view)
			}
		}
		for _, column := range []float64{0, geometry.Middle(t.Columns), float64(t.Columns - 1)} {
			if c := newColumn(&v, g, column, t.Rows); !(math.Abs(float64(c.Lead[1]))*geometry.Middle(t.Rows) <= 1-leastLead) {
				return fmt.Errorf("the cone of view %d is too tall to project: use fewer of the detector's rows", view)
			}
		}
	}
	return nil
}

// NewProjector computes the tables for a flat detector and a grid that have been checked, with the same bits on every architecture.
func NewProjector(t *geometry.Trajectory, g geometry.Grid) *Projector {
	p := &Projector{Shape: [3]int{g.Size, g.Size, g.Height}, Columns: make([]Column, 0, len(t.Angles)*t.Columns)}
	for row := 0; row < t.Rows || row%vector.Lanes != 0; row++ {
		p.Rows, p.Present = append(p.Rows, float32(float64(min(row, t.Rows-1))-geometry.Middle(t.Rows))), append(p.Present, float32(min(max(t.Rows-row, 0), 1)))
	}
	p.Slices = make([]geometry.Span, (len(t.Angles)+vector.Group-1)/vector.Group)
	ofPlace := func(f geometry.Affine) Affine {
		return Affine{float32(-f.Slope[1] * g.Voxel), float32(f.Slope[0] * g.Voxel), float32(f.Slope[2] * g.Spacing), float32(f.At(g.Point(0, 0, 0)))}
	}
	for view := range t.Angles {
		v := t.View(view)
		p.Matrices = append(p.Matrices, [3]Affine{
			ofPlace(v.Across.Plus(v.Depth.Times(v.Principal[0]))), ofPlace(v.Down.Plus(v.Depth.Times(v.Principal[1]))), ofPlace(v.Depth),
		})
		for column := range t.Columns {
			c := newColumn(&v, g, float64(column), t.Rows)
			p.Slices[view/vector.Group] = p.Slices[view/vector.Group].Hull(p.bound(&c))
			p.Columns = append(p.Columns, c)
		}
	}
	return p
}

func newColumn(v *geometry.View, g geometry.Grid, column float64, rows int) (c Column) {
	shape, steps := [3]int{g.Size, g.Size, g.Height}, geometry.Vector{1, 1, g.Spacing / g.Voxel}
	// In the volume's own axes, the rays of the middle row and the next.
	var points, ways [2]geometry.Vector
	for i := range points {
		end, way := v.Ray(column, geometry.Middle(rows)+float64(i))
		if v.Depth.Slope != (geometry.Vector{}) {
			end = v.Source
		}
		points[i][2], points[i][0], points[i][1] = g.Place(end)
		ways[i] = geometry.Vector{-way[1] / g.Voxel, way[0] / g.Voxel, way[2] / g.Spacing}
	}
	axis := 0
	for other := range 3 {
		if math.Abs(ways[0][other]) > math.Abs(ways[0][axis]) {
			axis = other
		}
	}
	linear := func(of func(point, way geometry.Vector) float64) Linear {
		first, next := of(points[0], ways[0])/ways[0][axis], of(points[1], ways[1])/ways[0][axis]
		return Linear{flush(first), flush(next - first)}
	}
	c.Axis, c.Squares[0] = int32(axis), float32(steps[axis]*steps[axis])
	c.Lead = linear(func(_, way geometry.Vector) float64 { return way[axis] })
	for d, other := range Others(axis) {
		c.Squares[1+d] = float32(steps[other] * steps[other])
		c.Slope[d] = linear(func(_, way geometry.Vector) float64 { return way[other] })
		c.Origin[d] = linear(func(point, way geometry.Vector) float64 {
			return float64((point[other]+1)*way[axis]) + float64((float64(shape[axis]/2)-point[axis])*way[other])
		})
	}
	return c
}

// bound sets a column's planes, and returns the slices that its rays may touch.
func (p *Projector) bound(c *Column) geometry.Span {
	const slack = 0.25
	axis := int(c.Axis)
	// The other rays lie between those of the first row and the last.
	var origins, slopes [2][2]float64
	for end, row := range []float32{p.Rows[0], p.Rows[len(p.Rows)-1]} {
		for d := range 2 {
			lead := float64(c.Lead.at(row))
			slopes[d][end] = float64(c.Slope[d].at(row)) / lead
			origins[d][end] = float64(c.Origin[d].at(row))/lead + float64(float64(p.Depth(axis, 0))*slopes[d][end])
		}
	}
	planes := geometry.Span{To: p.Shape[axis]}
	// above returns the planes on which origin + plane*slope is not negative.
	above := func(origin, slope float64) geometry.Span {
		at := int(min(max(-origin/slope+1, 0), float64(p.Shape[axis]+1)))
		switch {
		case slope > 0:
			return geometry.Span{From: at - 1, To: p.Shape[axis]}
		case slope < 0:
			return geometry.Span{To: at}
		case origin >= 0:
			return planes
		}
		return geometry.Span{}
	}
	for d, other := range Others(axis) {
		o, s, high := origins[d], slopes[d], float64(p.Shape[other]+1)+slack
		planes = planes.Intersect(above(o[0]+slack, s[0]).Hull(above(o[1]+slack, s[1]))).Intersect(above(high-o[0], -s[0]).Hull(above(high-o[1], -s[1])))
	}
	if c.Planes = [2]int32{int32(planes.From), int32(planes.To)}; axis == 2 || planes.Len() == 0 {
		return planes
	}
	low, high := math.Inf(1), math.Inf(-1)
	for end := range 2 {
		for _, plane := range c.Planes {
			at := origins[0][end] + float64(float64(plane)*slopes[0][end])
			low, high = min(low, at), max(high, at)
		}
	}
	return geometry.Span{From: int(max(low-2, 0)), To: int(min(high+2, float64(p.Shape[2])))}
}
