package recon

import (
	"cmp"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/geometry"
)

// Geometry is the shape of the beam.
//
// Fan and cone beams come from a point source and meet a flat detector, whose
// columns run along (cos(a), sin(a)) at the angle a. The source is at
// SourceAxis * (sin(a), -cos(a)), below the slice at the angle 0, and the ray
// from it through the axis meets the detector at a right angle.
type Geometry string

// The geometries.
const (
	Parallel Geometry = "parallel"
	// Fan treats each detector row as a flat fan of its own.
	Fan Geometry = "fan"
	// Cone is the method of Feldkamp, Davis and Kress. Slice i is the plane whose
	// point on the axis is seen by detector row i, so a scan has as many slices as
	// rows. Beyond the detector's first and last rows, those rows are repeated.
	Cone Geometry = "cone"
)

// on returns the settings with the fields that a trajectory takes the place of.
func (s Settings) on(t *geometry.Trajectory) Settings {
	s.Geometry, s.Columns, s.Rows, s.Angles, s.PixelSize = Geometry(t.Beam), t.Columns, t.Rows, t.Angles, t.PixelWidth
	s.Center, s.RowOffset, s.SourceAxis, s.SourceDetector = t.Center, t.RowOffset, t.SourceAxis, t.SourceDetector
	return s
}

// RowSettings returns the settings of one row of a level trajectory, with lengths in its columns. A cone's row is taken for a fan.
func RowSettings(t *geometry.Trajectory) Settings {
	s := Settings{Columns: t.Columns, Angles: t.Angles, Center: t.Center, PixelSize: 1}
	if t.Beam != geometry.Parallel {
		s.Geometry, s.SourceAxis, s.SourceDetector = Fan, t.Distance(), t.Distance()
	}
	return s
}

// trajectory returns the scan's, once the rest of the settings are valid.
func (s Settings) trajectory() (t *geometry.Trajectory, err error) {
	const leastOverlap, maxDistance = 2, 1e15
	if t = s.Trajectory; t == nil {
		if t, err = geometry.New(geometry.Setup{
			Beam: geometry.Beam(s.Geometry), Columns: s.Columns, Rows: s.Rows, PixelWidth: s.PixelSize, Angles: s.Angles,
			Center: s.Center, RowOffset: s.RowOffset, SourceAxis: s.SourceAxis, SourceDetector: s.SourceDetector,
		}); err != nil {
			return nil, err
		}
	}
	switch near, _ := s.sides(); {
	case s.OffsetAxis && near < leastOverlap:
		return nil, fmt.Errorf("the center %g is too near the detector's edge: an offset axis needs at least %d columns on its short side", s.Center, leastOverlap)
	case !(s.distance() <= maxDistance && s.pixelAtAxis() >= minPixelSize):
		return nil, fmt.Errorf("the source is %.3g pixels from the detector and magnifies %.3g times: check the distances and the pixel size", s.distance(), s.SourceDetector/s.SourceAxis)
	case s.ownRows(t):
	case s.Rows < 1 || s.Rows > MaxRows:
		return nil, fmt.Errorf("the detector has %d rows: it must have 1 to %d, unless each is a slice of its own", s.Rows, MaxRows)
	case !(math.Abs(s.RowOffset) <= MaxRows):
		return nil, fmt.Errorf("the row offset %g is out of range: it must be within +-%d", s.RowOffset, MaxRows)
	}
	return t, nil
}

// freeGrid reports whether the slices are other than one for each detector row.
func (s Settings) freeGrid(t *geometry.Trajectory) bool {
	return s.VoxelSize != 0 || s.Height != 0 || s.Origin != geometry.Vector{} || !t.Level()
}

// ownRows reports whether each slice is made of the detector row of its number alone.
func (s Settings) ownRows(t *geometry.Trajectory) bool {
	return s.Geometry != Cone && !s.freeGrid(t) && t.Tip == 0 && t.Tilt == 0
}

// pixelAtAxis returns the width of a column's image at the axis.
func (s Settings) pixelAtAxis() float64 {
	return geometry.Setup{Beam: geometry.Beam(s.Geometry), SourceAxis: s.SourceAxis, SourceDetector: s.SourceDetector}.AtAxis(s.PixelSize)
}

func (s Settings) voxelSize() float64 { return cmp.Or(s.VoxelSize, s.pixelAtAxis()) }

// distance returns that from the source to the detector in its columns, which is also that to the axis in their images.
func (s Settings) distance() float64 { return s.SourceDetector / s.PixelSize }

// sides returns the distances from the center to the detector's nearer and farther end.
func (s Settings) sides() (near, far float64) {
	left, right := s.Center+0.5, float64(s.Columns)-0.5-s.Center
	return min(left, right), max(left, right)
}

// columnsOfView returns the width of the field of view in columns.
func (s Settings) columnsOfView() int {
	if _, far := s.sides(); s.OffsetAxis && far <= MaxColumns {
		return int(2 * far)
	}
	return s.Columns
}
