package general

import (
	"fmt"
	"image"
	"math"

	"github.com/tomogl/tomogl/geometry"
)

// View holds the backprojector's constants of one view. Its functions take a voxel's coordinates in the grid's steps.
type View struct {
	// A voxel falls on the column Across/Depth + Principal[0] and the row Down/Depth + Principal[1]. Depth is about 1 at the axis.
	Across, Down, Depth Affine
	// These and Behind, Ahead and Steepness are a [Helix]'s.
	Phase, Overlap, Tangent Affine

	Principal                        [2]float32
	Weight, Behind, Ahead, Steepness float32
	// Slices are those that the view adds to, from and up to.
	Slices [2]int32
}

// Helix says how one view of a helix shares a voxel with other turns. Heights are measured in the angle by which the source rises so far.
//
// The view's share is ramp((Ahead - Phase)/Overlap) - ramp((Behind - Phase)/Overlap). What is Behind for one view is Ahead
// for the one before it on the same line, so the shares of a line add up to 1, whatever the ramps' width.
// For half turns those two places follow from the fan angle, as the window of Tam and Danielsson does.
type Helix struct {
	// Phase is the voxel's height above the source, and Tangent over the depth is that of its fan angle.
	Phase, Overlap, Tangent geometry.Affine
	Behind, Ahead           float64
	// Heights has the least and the largest z at which the share may be above 0.
	Heights [2]float64
}

// Share returns the view's share of a point.
func (h Helix) Share(p geometry.Vector) float64 {
	ramp := func(end float64) float64 {
		return min(max((end-h.Phase.At(p))/max(h.Overlap.At(p), LeastOverlap), -0.5), 0.5)
	}
	return ramp(h.Ahead) - ramp(h.Behind)
}

// Spec is what the backprojector's tables are made from.
type Spec struct {
	// Trajectory has the flat detector whose rows are filtered.
	Trajectory *geometry.Trajectory
	Grid       geometry.Grid
	Region     image.Rectangle
	Masked     bool
	Weights    []float64
	// Helix is nil for other orbits. HalfTurns says how it is read.
	Helix     func(view int) Helix
	HalfTurns bool
}

// Backprojector holds the tables that backends read. Nothing may change them.
type Backprojector struct {
	Spec
	Views []View
	// Columns is the least and the largest position that the region reads.
	Columns [2]float64
	// Rows is the footprint among the detector's rows.
	Rows   geometry.Footprint
	middle float64 // the slice whose z is 0
}

// NewBackprojector computes the tables, with the same bits on every architecture. Positions count columns from left before the first.
func NewBackprojector(s Spec, left int) (*Backprojector, error) {
	const clearance = 0.01 // keeps the magnification of any voxel below 100
	t, g := s.Trajectory, s.Grid
	b := &Backprojector{
		Spec: s, Views: make([]View, len(t.Angles)), Columns: [2]float64{math.Inf(1), math.Inf(-1)},
		middle: min(max(geometry.Middle(g.Height)-g.Origin[2]/g.Spacing, -float64(g.Height)), float64(2*g.Height)),
	}
	whole, outline := g.Outline(image.Rect(0, 0, g.Size, g.Size), s.Masked), g.Outline(s.Region, s.Masked)
	var views []geometry.View // unless it is a helix, whose slices need every row
	for i := range t.Angles {
		view := t.View(i)
		if s.Helix == nil {
			views = append(views, view)
		}
		slices := b.setView(i, &view, left)
		for _, slice := range []int{slices.From, slices.To - 1}[:min(2, slices.Len())] {
			up := geometry.Vector{2: float64(float64(slice) * g.Spacing)}
			for _, corner := range whole {
				if !(view.Depth.At(corner.Plus(up)) >= clearance*t.AtAxis(1)) {
					return nil, fmt.Errorf("the volume reaches the source of view %d: check the distances and the pixel size, or make the volume smaller", i)
				}
			}
			for _, corner := range outline {
				column, _ := view.Project(corner.Plus(up))
				b.Columns = [2]float64{min(b.Columns[0], column), max(b.Columns[1], column)}
			}
		}
	}
	b.Rows = geometry.NewFootprint(g.Height, t.Rows, func(slice int) (low, high float64) {
		if s.Helix != nil {
			return 0, float64(t.Rows)
		}
		low, high = math.Inf(1), math.Inf(-1)
		for i := range views {
			for _, corner := range outline {
				_, row := views[i].Project(corner.Plus(geometry.Vector{2: float64(float64(slice) * g.Spacing)}))
				low, high = min(low, row), max(high, row)
			}
		}
		return low, high
	})
	return b, nil
}

// setView fills in a view's constants, and returns the slices that it adds to.
func (b *Backprojector) setView(i int, v *geometry.View, left int) geometry.Span {
	g, scale := b.Grid, 1/b.Trajectory.AtAxis(1)
	zero := g.Point(b.middle, geometry.Middle(g.Size), geometry.Middle(g.Size))
	inSteps := func(f geometry.Affine) Affine {
		return Affine{float32(f.Slope[0] * g.Voxel), float32(f.Slope[1] * g.Voxel), float32(f.Slope[2] * g.Spacing), float32(f.At(zero))}.flushed()
	}
	// Positions count from the axis's image. The detector's own principal point may be too far off for float32.
	point, _, _ := b.Trajectory.Bench(i)
	aside, below := v.Across.At(point)/v.Depth.At(point), v.Down.At(point)/v.Depth.At(point)
	view := View{
		Across: inSteps(v.Across.Plus(v.Depth.Times(-aside)).Times(scale)), Down: inSteps(v.Down.Plus(v.Depth.Times(-below)).Times(scale)),
		Depth:     inSteps(v.Depth.Times(scale)),
		Principal: [2]float32{float32(v.Principal[0] + aside + float64(left)), float32(v.Principal[1] + below)}, Weight: float32(b.Weights[i]),
	}
	slices := geometry.Span{To: g.Height}
	if b.Helix != nil {
		h := b.Helix(i)
		view.Phase, view.Overlap, view.Tangent = inSteps(h.Phase), inSteps(h.Overlap), inSteps(h.Tangent)
		if view.Behind, view.Ahead = float32(h.Behind), float32(h.Ahead); b.HalfTurns {
			view.Steepness = float32(1 / h.Overlap.Offset)
		}
		slices = g.Between(h.Heights[0], h.Heights[1])
	}
	view.Slices = [2]int32{int32(slices.From), int32(slices.To)}
	b.Views[i] = view
	return slices
}

// flushed drops what only rounding has left of a zero, so that no product with it is a denormal number.
func (f Affine) flushed() Affine {
	for i, factor := range f {
		f[i] = flush(float64(factor))
	}
	return f
}

func flush(x float64) float32 {
	if math.Abs(x) < 0x1p-40 {
		return 0
	}
	return float32(x)
}

// Middle returns the number of the slice whose z is 0. Slice k has the z float32(k) - Middle().
func (b *Backprojector) Middle() float32 { return float32(b.middle) }
