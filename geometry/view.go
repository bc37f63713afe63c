package geometry

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
)

// View is a pose together with its detector, and takes points to pixels and pixels to rays.
type View struct {
	Pose
	// A point p falls on the detector's plane in the column Principal[0] + Across.At(p)/Depth.At(p), and
	// in the row Principal[1] + Down.At(p)/Depth.At(p). Depth is 0 at a point source, and 1 on that plane.
	Across, Down, Depth Affine
	Principal           [2]float64

	middle   [2]float64
	parallel bool
	arc      float64 // a curved detector's radius in columns, or 0
}

// View returns one view's.
func (t *Trajectory) View(view int) View {
	v := View{Pose: t.Pose(view), middle: [2]float64{Middle(t.Columns), Middle(t.Rows)}, parallel: t.Beam == Parallel}
	normal := v.Column.Cross(v.Row).Unit()
	ray, from := v.Source, Vector{}
	if v.Depth.Offset = 1; !v.parallel {
		distance := normal.Dot(v.Detector.Minus(v.Source))
		ray, from, v.Depth = normal, v.Source, Along(normal.Times(1/distance), v.Source)
		if t.Curved {
			v.arc = math.Abs(distance) / v.Column.Length()
		}
	}
	volume := v.Column.Cross(v.Row).Dot(ray)
	v.Across, v.Down = Along(v.Row.Cross(ray).Times(1/volume), from), Along(ray.Cross(v.Column).Times(1/volume), from)
	v.Principal = [2]float64{v.middle[0] - v.Across.At(v.Detector), v.middle[1] - v.Down.At(v.Detector)}
	return v
}

// Project returns the column and the row that see a point.
func (v *View) Project(p Vector) (column, row float64) {
	depth := v.Depth.At(p)
	return v.Pixel(v.Across.At(p)/depth, v.Down.At(p)/depth)
}

// Pixel returns the column and the row whose ray meets the detector's plane that many steps from the principal point.
func (v *View) Pixel(across, down float64) (column, row float64) {
	column, row = across, down
	if v.arc != 0 {
		tangent := column / v.arc
		column, row = float64(v.arc*exact.Atan(tangent)), row/math.Sqrt(1+float64(tangent*tangent))
	}
	return v.Principal[0] + column, v.Principal[1] + row
}

// Ray returns where the ray of a column and a row meets the detector's plane, and its direction,
// which for a point source is the way from there to that point.
func (v *View) Ray(column, row float64) (end, direction Vector) {
	if v.arc != 0 {
		sin, cos := exact.Sincos((column - v.Principal[0]) / v.arc)
		column, row = v.Principal[0]+v.arc*sin/cos, v.Principal[1]+(row-v.Principal[1])/cos
	}
	end = v.Detector.Plus(v.Column.Times(column - v.middle[0])).Plus(v.Row.Times(row - v.middle[1]))
	if v.parallel {
		return end, v.Source
	}
	return end, end.Minus(v.Source)
}

// Edges returns the middles of the detector's four edges, as (column, row).
func (v *View) Edges() [4][2]float64 {
	c, r := v.middle[0], v.middle[1]
	return [4][2]float64{{-0.5, r}, {c + c + 0.5, r}, {c, -0.5}, {c, r + r + 0.5}}
}

// Corners returns the detector's, as (column, row).
func (v *View) Corners() [4][2]float64 {
	c, r := v.middle[0]+v.middle[0]+0.5, v.middle[1]+v.middle[1]+0.5
	return [4][2]float64{{-0.5, -0.5}, {c, -0.5}, {-0.5, r}, {c, r}}
}

// Aside returns the function that tells, in one view, how far the ray of a column in the middle row passes beside the
// rotation axis, towards U. For a point source that is the tangent of the fan angle, times the distance SourceAxis.
func (t *Trajectory) Aside(view int) func(column float64) float64 {
	v := t.View(view)
	point, u, b := t.Bench(view)
	return func(column float64) float64 {
		end, direction := v.Ray(column, v.middle[1])
		if v.parallel {
			return end.Minus(point).Dot(u)
		}
		return t.SourceAxis * direction.Dot(u) / direction.Dot(b)
	}
}
