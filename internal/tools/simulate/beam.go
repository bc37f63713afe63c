package simulate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/tools/phantom"
)

// Beam is what a scan's files say of its trajectory. A parallel beam without a pixel size has none of it.
type Beam struct {
	Geometry       geometry.Beam `json:"geometry,omitempty"`
	SourceAxis     float64       `json:"source_axis_cm,omitempty"`
	SourceDetector float64       `json:"source_detector_cm,omitempty"`
	PixelSize      float64       `json:"pixel_size_cm,omitempty"` // on the detector
	// RowOffset is how many rows after the middle one a cone's central ray ends.
	RowOffset float64 `json:"row_offset,omitempty"`
}

// Follow sets the scan's trajectory, whose lengths are in cm, or else in pixels.
func (s *Scan) Follow(t *geometry.Trajectory, inCM bool) {
	if s.trajectory, s.Center = t, t.Center; inCM {
		s.Beam = Beam{t.Beam, t.SourceAxis, t.SourceDetector, t.PixelWidth, t.RowOffset}
	}
}

// Voxel returns a pixel's width at the axis, which is the unit of the object's lengths, in the unit that its value is per.
func (s Scan) Voxel() float64 { return s.trajectory.AtAxis(s.trajectory.PixelWidth) }

// height returns how far along the axis the detector reaches in the course of the scan, in voxels.
func (s Scan) height() float64 {
	t := s.trajectory
	turns := (slices.Max(t.Angles) - slices.Min(t.Angles)) / (2 * math.Pi)
	return float64(float64(s.Rows)*(t.PixelHeight/t.PixelWidth)) + float64(math.Abs(t.Pitch)*turns)/s.Voxel()
}

// middle returns the place, in voxels, from which the object's position counts: level with the middle row, if the rows have slices.
func (s Scan) middle() geometry.Vector {
	if t := s.trajectory; t.Level() {
		return geometry.Vector{2: float64(-t.RowOffset * (t.PixelHeight / t.PixelWidth))}
	}
	return geometry.Vector{}
}

// record stores the attenuation that one row of one view shows in dst, with all its faults but the noise.
func (s Scan) record(dst []float32, object phantom.Phantom, view, row int, move correct.Move) {
	line := func(dst []float32, row int) []float32 {
		s.project(dst, object, view, row, move.Shift)
		s.harden(dst)
		return dst
	}
	line(dst, row)
	if s.Faults[Fringes] > 0 {
		s.propagate(line(make([]float32, len(dst)), max(row-1, 0)), dst, line(make([]float32, len(dst)), min(row+1, s.Rows-1)))
	}
	s.spoil(dst, view, row)
}

// project stores the line integrals of one row in dst, in a view whose picture has moved by some columns and rows.
func (s Scan) project(dst []float32, object phantom.Phantom, view, row int, shift [2]float64) {
	t := s.trajectory
	fan := t.Beam == geometry.Fan
	if t.Level() && t.Square() {
		z := float64((phantom.Height(row, s.Rows) - shift[1]) * (t.PixelHeight / t.PixelWidth))
		ray := phantom.Ray{Angle: t.Angles[view], Center: t.Center + shift[0], Distance: t.Distance(), SourceZ: -s.middle()[2], Z: z}
		if fan {
			ray.SourceZ = z
		}
		if ray.Distance == 0 { // a closed form, which is much faster
			object.Project(dst, ray.Angle, ray.Center, z)
		} else {
			object.ProjectCone(dst, ray)
		}
		return
	}
	v, middle := t.View(view), s.middle()
	object.Trace(dst, func(k int) (point, direction geometry.Vector) {
		column, row := float64(k)-shift[0], float64(row)-shift[1]
		point, direction = v.Ray(column, row)
		if fan { // the source is level with each pixel's image at the axis
			point[2], direction[2] = t.AtAxis(float64((column-t.Center)*v.Column[2])+float64((row-t.CenterRow())*v.Row[2])), 0
		}
		return point.Times(1 / s.Voxel()).Minus(middle), direction
	})
}

// Fit returns the radius of the largest object at the scan's position that every view sees whole.
func (s Scan) Fit() float64 {
	t := s.trajectory
	aside := t.Aside(0)
	fit := min(s.Center, float64(s.Columns-1)-s.Center) + 0.5
	if !t.Square() {
		fit = min(math.Abs(aside(-0.5)), math.Abs(aside(float64(s.Columns)-0.5))) / s.Voxel()
	}
	if d := t.Distance(); d > 0 {
		fit = fit * d / math.Sqrt(float64(d*d)+float64(fit*fit))
	}
	if s.Object == Sphere {
		fit = min(fit, s.offAxis()+float64(s.height()/2))
	}
	return max(1, fit-s.offAxis())
}

func (s Scan) offAxis() float64 {
	return math.Sqrt(float64(s.Position[0]*s.Position[0]) + float64(s.Position[1]*s.Position[1]))
}

// CheckSource refuses an object that the source would run through.
func (s Scan) CheckSource() error {
	t := s.trajectory
	if endless := s.Object == Disc || s.Object == Porous || s.Object == Pins; endless && !t.Upright() {
		return fmt.Errorf("the object %s is an endless rod along z, and these poses turn about another axis: use %s or %s", s.Object, SheppLogan, Sphere)
	}
	if reach := s.offAxis() + s.Radius; reach >= cmp.Or(t.Distance(), math.Inf(1)) {
		return fmt.Errorf("the object reaches the source: it extends %.4g voxels from the axis, and the source is %.4g away; "+
			"check the distances and --pixel-size", reach, t.Distance())
	}
	return nil
}
