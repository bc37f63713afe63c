package recon

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
)

// The limits on a scan and its slices.
const (
	MaxColumns = 1 << 16 // detector columns
	MaxViews   = 1 << 20 // views in a scan
	MaxSize    = 1 << 17 // pixels along a slice's side
	MaxRows    = 1 << 16 // detector rows, unless each is a slice of its own
	MaxHeight  = 1 << 20 // slices of a free grid
)

// These keep every float32 product finite and normal.
const minPixelSize, maxPixelSize = 1e-12, 1e4

// Method names the way in which views become a slice.
type Method string

// The methods. Each gives the same bits on every backend. The first three filter the views, and differ from each other
// in the finest detail. The others are iterative: see [Iteration].
const (
	// Backprojection sums every view at every pixel.
	Backprojection Method = "fbp"
	// Fourier sums the views' spectra, in a time that grows little faster than the slice's area. It is for parallel
	// beams. A region takes about half the time of the whole slice, however small it is.
	Fourier Method = "fourier"
	// Hierarchical merges the views into fewer for ever smaller boxes of voxels, and backprojects those. It is for every scan
	// that Backprojection takes and Fourier does not. Where merging would save little, it is Backprojection: see [Plan.Kernel].
	Hierarchical Method = "hierarchical"
	// SIRT is the simultaneous iterative reconstruction technique. It finds coarse structure first, so fewer
	// iterations are smoother.
	SIRT Method = "sirt"
	// CGLS is least squares by conjugate gradients. It needs far fewer iterations than SIRT, and takes no bounds.
	CGLS Method = "cgls"
	// TV is least squares with a penalty on the total variation, which keeps edges and flattens what lies between.
	TV Method = "tv"
	// Projection makes no slices. It is for a plan that only [Project] takes, which needs no weighting.
	Projection Method = "project"
)

// Methods returns every method, the default first.
func Methods() []Method { return []Method{Backprojection, Fourier, Hierarchical, SIRT, CGLS, TV} }

// Iterative reports whether the method runs on a [Projector].
func (m Method) Iterative() bool { return m == SIRT || m == CGLS || m == TV }

func (m Method) backprojects() bool { return m == Backprojection || m == Hierarchical }

// Filter names the window that shapes the ramp filter.
type Filter string

// The filters, from the sharpest to the smoothest.
const (
	Ramp       Filter = "ramp"
	SheppLogan Filter = "shepp-logan"
	Cosine     Filter = "cosine"
	Hamming    Filter = "hamming"
	Hann       Filter = "hann"
	Parzen     Filter = "parzen"
	// NoFilter leaves out the ramp too, which gives a plain backprojection.
	NoFilter Filter = "none"
)

// Filters returns every filter, the default first.
func Filters() []Filter {
	return []Filter{Ramp, SheppLogan, Cosine, Hamming, Hann, Parzen, NoFilter}
}

// Pad says what continues a row beyond the detector while it is filtered.
type Pad string

// The ways to pad.
const (
	PadEdge Pad = "edge" // the first and the last sample
	PadZero Pad = "zero"
)

// Mask says which pixels of a slice are set to zero.
type Mask string

// The masks.
const (
	MaskCircle Mask = "circle" // those outside the circle that fits the slice
	MaskNone   Mask = "none"
)

// Settings describe a scan and the slices to make of it. Columns,
// Angles and Center must be set; the zero value of any other field is its default.
//
// Detector column k has its centre at k. At the angle a, the pixel in row r and
// column c of a slice of side n samples the detector of a parallel beam at
//
//	Center + (c - (n-1)/2) cos(a) - (r - (n-1)/2) sin(a)
type Settings struct {
	// Columns is the detector's width.
	Columns int
	// Angles holds each view's angle in radians. They may come in any order, at
	// uneven steps and over any number of turns.
	Angles []float64
	// Center is the column on which the rotation axis is projected; see [Middle].
	Center float64

	Filter Filter  // default Ramp
	Cutoff float64 // where the filter ends, as a fraction of the Nyquist frequency; default 1
	Pad    Pad     // default PadEdge
	Mask   Mask    // default MaskCircle, unless the rotation axis is not z

	// Size is the side of the whole slice in pixels; default Columns, or
	// with OffsetAxis twice the distance from Center to the detector's far end.
	Size int
	// Region is the part of the slice to compute, with X counting columns from
	// the left and Y rows from the top; default all of it.
	Region image.Rectangle
	// PixelSize is the width of a detector column. Values come out per the unit
	// in which it is given; default 1, which gives values per pixel.
	PixelSize float64

	// OffsetAxis says that the scan is a full turn with the axis near one end of
	// the detector, so that opposite views see different halves of the object.
	OffsetAxis bool

	Geometry Geometry // default Parallel
	// SourceAxis and SourceDetector are the distances of a fan or cone beam, in
	// the unit of PixelSize. Center is where the ray through the axis ends.
	SourceAxis, SourceDetector float64
	// Rows is the height of a cone beam's detector, and RowOffset how many rows
	// after its middle one the ray that is square to the axis ends.
	Rows      int
	RowOffset float64

	// Trajectory describes any other scan. If it is set, it takes the place of Columns, Angles, Center,
	// PixelSize and the five fields above, and [Plan.Settings] has those from it.
	Trajectory *geometry.Trajectory
	// VoxelSize, Height and Origin make a grid of cubes that is free of the detector, as [geometry.Grid] has it, in
	// the unit of PixelSize. The defaults are a column's image at the axis, and as many slices as the scan covers.
	// If none is set and the trajectory is level, there is a slice for each detector row.
	VoxelSize float64
	Height    int
	Origin    geometry.Vector

	Method Method // default Backprojection
	// Iteration is for the iterative methods, which use no Filter, Cutoff or Pad.
	Iteration Iteration
}

func (s Settings) centerRow() float64 { return Middle(s.Rows) + s.RowOffset }

// Middle returns the centre of a detector with that many columns.
func Middle(columns int) float64 { return geometry.Middle(columns) }

// EvenAngles returns n angles that divide span evenly, from 0 and without span itself.
func EvenAngles(n int, span float64) []float64 {
	angles := make([]float64, n)
	for i := range angles {
		angles[i] = span * float64(i) / float64(n)
	}
	return angles
}

func orDefault[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}

// complete returns s with the defaults that need no trajectory, and a copy of its angles.
func (s Settings) complete() Settings {
	if s.Trajectory != nil {
		s = s.on(s.Trajectory)
	}
	s.Angles = slices.Clone(s.Angles)
	orDefault(&s.Method, Backprojection)
	orDefault(&s.Filter, Ramp)
	orDefault(&s.Cutoff, 1)
	orDefault(&s.Pad, PadEdge)
	orDefault(&s.Geometry, Parallel)
	orDefault(&s.PixelSize, 1)
	return s
}

// check validates all but the grid. Comparisons are written so that NaN fails them.
func (s Settings) check() error {
	const maxAngle = 1e7
	switch {
	case s.Columns < 1 || s.Columns > MaxColumns:
		return fmt.Errorf("the detector has %d columns: it must have 1 to %d", s.Columns, MaxColumns)
	case len(s.Angles) < 1 || len(s.Angles) > MaxViews:
		return fmt.Errorf("the scan has %d views: it must have 1 to %d", len(s.Angles), MaxViews)
	case !(s.Center >= -0.5 && s.Center <= float64(s.Columns)-0.5) && (s.Trajectory == nil || s.Trajectory.Orbit != geometry.Irregular):
		return fmt.Errorf("the center %g is off the detector: give a column from 0 to %d", s.Center, s.Columns-1)
	case !slices.Contains(Methods(), s.Method) && s.Method != Projection:
		return fmt.Errorf("unknown method %q: use one of %v", s.Method, Methods())
	case s.Method == Fourier && s.Geometry != Parallel:
		return fmt.Errorf("the method %s is for parallel beams: use %s or %s for a %s beam", Fourier, Backprojection, Hierarchical, s.Geometry)
	case !slices.Contains(Filters(), s.Filter):
		return fmt.Errorf("unknown filter %q: use one of %v", s.Filter, Filters())
	case !(s.Cutoff > 0 && s.Cutoff <= 1):
		return fmt.Errorf("the cutoff %g is no fraction of the Nyquist frequency: it must be above 0 and at most 1", s.Cutoff)
	case s.Pad != PadEdge && s.Pad != PadZero:
		return fmt.Errorf("unknown padding %q: use %s or %s", s.Pad, PadEdge, PadZero)
	case !(s.PixelSize >= minPixelSize && s.PixelSize <= maxPixelSize):
		return fmt.Errorf("the pixel size %g is out of range: it must be %g to %g", s.PixelSize, minPixelSize, maxPixelSize)
	}
	for view, angle := range s.Angles {
		if !(math.Abs(angle) <= maxAngle) {
			return fmt.Errorf("the angle of view %d is %g: it must be a number of radians within +-%g", view, angle, maxAngle)
		}
	}
	return nil
}
