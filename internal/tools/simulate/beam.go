package simulate

import (
	"cmp"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// Beam is the point source of a fan or cone scan. Its zero value is a parallel beam.
type Beam struct {
	Geometry       recon.Geometry `json:"geometry,omitempty"`
	SourceAxis     float64        `json:"source_axis_cm,omitempty"`
	SourceDetector float64        `json:"source_detector_cm,omitempty"`
	PixelSize      float64        `json:"pixel_size_cm,omitempty"` // on the detector
	// RowOffset is how many rows after the middle one a cone's central ray ends.
	RowOffset float64 `json:"row_offset,omitempty"`
}

// Distance returns that from the source to the axis, in voxels.
func (b Beam) Distance() float64 { return b.SourceDetector / b.PixelSize }

// voxelSize returns it in cm, or 0 for a parallel beam, whose lengths are in pixels.
func (b Beam) voxelSize() float64 {
	if b.Geometry == "" {
		return 0
	}
	return b.PixelSize * b.SourceAxis / b.SourceDetector
}

// Voxel returns a voxel's side in the unit that the object's value is per: cm, or for a parallel beam pixels.
func (b Beam) Voxel() float64 { return cmp.Or(b.voxelSize(), 1) }

// record stores the attenuation that one row of one view shows in dst, with all its faults but the noise.
func (s Scan) record(dst []float32, object phantom.Phantom, view, row int, move correct.Move) {
	line := func(dst []float32, row int) []float32 {
		s.project(dst, object, view, float64(phantom.Height(row, s.Rows))-move.Shift[1], s.Center+move.Shift[0])
		s.harden(dst)
		return dst
	}
	line(dst, row)
	if s.Faults[Fringes] > 0 {
		s.propagate(line(make([]float32, len(dst)), max(row-1, 0)), dst, line(make([]float32, len(dst)), min(row+1, s.Rows-1)))
	}
	s.spoil(dst, view, row)
}

// project stores the line integrals at the height z of one view in dst.
func (s Scan) project(dst []float32, object phantom.Phantom, view int, z, center float64) {
	if s.Geometry == "" {
		object.Project(dst, s.Angles[view], center, z)
		return
	}
	ray := phantom.Ray{Angle: s.Angles[view], Center: center, Distance: s.Distance(), SourceZ: z, Z: z}
	if s.Geometry == recon.Cone {
		ray.SourceZ = s.RowOffset
	}
	object.ProjectCone(dst, ray)
}

// Fit returns the radius of the largest object at the scan's position that every view sees whole.
func (s Scan) Fit() float64 {
	fit := min(s.Center, float64(s.Columns-1)-s.Center) + 0.5
	if d := s.Distance(); s.Geometry != "" {
		fit = fit * d / math.Sqrt(float64(d*d)+float64(fit*fit))
	}
	if s.Object == Sphere {
		fit = min(fit, s.offAxis()+float64(float64(s.Rows)/2))
	}
	return max(1, fit-s.offAxis())
}

func (s Scan) offAxis() float64 {
	return math.Sqrt(float64(s.Position[0]*s.Position[0]) + float64(s.Position[1]*s.Position[1]))
}

// CheckSource refuses an object that the source would run through.
func (s Scan) CheckSource() error {
	if reach := s.offAxis() + s.Radius; s.Geometry != "" && reach >= s.Distance() {
		return fmt.Errorf("the object reaches the source: it extends %.4g voxels from the axis, and the source is %.4g away; check the distances and --pixel-size", reach, s.Distance())
	}
	return nil
}
