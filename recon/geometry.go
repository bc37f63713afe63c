package recon

import (
	"errors"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/internal/arith/contract"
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

// VoxelSize returns the side of a slice's pixel: PixelSize divided by the magnification.
func (p *Plan) VoxelSize() float64 { return p.settings.voxelSize() }

func (s Settings) voxelSize() float64 {
	if s.Geometry == Parallel {
		return s.PixelSize
	}
	return s.PixelSize * s.SourceAxis / s.SourceDetector
}

// distance returns that from the source to the axis in voxels, which is also
// that from the source to the detector in detector pixels.
func (s Settings) distance() float64 { return s.SourceDetector / s.PixelSize }

// sides returns the distances from the center to the detector's nearer and farther end.
func (s Settings) sides() (near, far float64) {
	left, right := s.Center+0.5, float64(s.Columns)-0.5-s.Center
	return min(left, right), max(left, right)
}

// fieldOfView returns the side of the default slice.
func (s Settings) fieldOfView() int {
	if _, far := s.sides(); s.OffsetAxis && far <= MaxColumns {
		return int(2 * far)
	}
	return s.Columns
}

// Rows returns the detector rows, from up to but without to, that count slices
// from the slice first on are made of. Only a cone beam needs other rows than
// the slices' own, and those are always among them. An iterative method needs all of a cone's.
func (p *Plan) Rows(first, count int) (from, to int) {
	if p.settings.Geometry == Cone && p.settings.Method.Iterative() {
		return 0, p.settings.Rows
	}
	rows := contract.Of(p).Rows(contract.Span{From: first, To: first + count})
	return rows.From, rows.To
}

// checkGeometry validates the beam, once the rest of the settings are valid.
func (s Settings) checkGeometry() error {
	const leastOverlap = 2
	if near, _ := s.sides(); s.OffsetAxis && near < leastOverlap {
		return fmt.Errorf("the center %g is too near the detector's edge: an offset axis needs at least %d columns on its short side", s.Center, leastOverlap)
	}
	switch s.Geometry {
	case Parallel:
		if s.SourceAxis != 0 || s.SourceDetector != 0 {
			return errors.New("a parallel beam has no source distances: leave them out, or set the geometry to fan or cone")
		}
		return nil
	case Fan, Cone:
		return s.checkSource()
	}
	return fmt.Errorf("unknown geometry %q: use %s, %s or %s", s.Geometry, Parallel, Fan, Cone)
}

func (s Settings) checkSource() error {
	const (
		clearance   = 0.99 // keeps the magnification of any voxel below 100
		maxDistance = 1e15
	)
	radius := float64(s.Size) / 2
	if s.Mask == MaskNone {
		radius *= math.Sqrt2
	}
	switch {
	case !(s.SourceAxis > 0):
		return fmt.Errorf("a %s beam needs the source-axis distance, above 0", s.Geometry)
	case !(s.SourceDetector > 0):
		return fmt.Errorf("a %s beam needs the source-detector distance, above 0", s.Geometry)
	case s.SourceDetector < s.SourceAxis:
		return fmt.Errorf("the detector is nearer to the source than the axis is: source-detector is %.4g times source-axis, and must be at least as long",
			s.SourceDetector/s.SourceAxis)
	case !(s.distance() <= maxDistance && s.voxelSize() >= minPixelSize):
		return fmt.Errorf("the source is %.3g pixels from the detector and magnifies %.3g times: check the distances and the pixel size", s.distance(), s.SourceDetector/s.SourceAxis)
	case radius >= clearance*s.distance():
		return fmt.Errorf("the volume reaches the source: its radius is %.0f voxels, and the source is %.4g from the axis; check the distances and the pixel size, or make the size smaller",
			radius, s.distance())
	case s.Geometry == Cone && (s.Rows < 1 || s.Rows > MaxRows):
		return fmt.Errorf("the detector has %d rows: a cone beam's must have 1 to %d", s.Rows, MaxRows)
	case !(math.Abs(s.RowOffset) <= MaxRows):
		return fmt.Errorf("the row offset %g is out of range: it must be within +-%d", s.RowOffset, MaxRows)
	}
	return nil
}
