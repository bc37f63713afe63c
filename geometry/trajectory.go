package geometry

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/exact"
)

// Beam is the shape of the beam.
type Beam string

// The beams.
const (
	Parallel Beam = "parallel"
	// Fan treats each detector row as a flat fan of its own.
	Fan Beam = "fan"
	// Cone has one point source for the whole frame.
	Cone Beam = "cone"
)

// Orbit is the path that the source takes round the object, as far as filtered backprojection cares.
type Orbit string

// The orbits.
const (
	Circle       Orbit = "circle"
	Helix        Orbit = "helix"
	Laminography Orbit = "laminography"
	// Stack is a cone's circles about one axis, one above another. Only measured poses are taken for it.
	Stack Orbit = "stack"
	// Irregular is any other, which needs an iterative method.
	Irregular Orbit = "irregular"
)

const degree = math.Pi / 180

// levelBeam is the most by which the beam of a circle or a helix leans towards the axis.
const levelBeam = 5 * degree

// Setup is the settings of a bench. The zero value of a field leaves its part square and at rest.
type Setup struct {
	Beam Beam // default Parallel
	// Columns and Rows are the detector's. Rows may be 0 if each is a slice of its own.
	Columns, Rows int
	// PixelWidth is a column's, by default 1, and PixelHeight a row's, by default PixelWidth.
	PixelWidth, PixelHeight float64
	// Curved puts the columns on an arc about the source, along which PixelWidth is measured.
	Curved bool

	Angles []float64
	// Center is the column that the central ray meets, and RowOffset how many rows after the middle one it does so.
	Center, RowOffset float64
	// SourceAxis and SourceDetector are the distances from a point source, along the central ray.
	SourceAxis, SourceDetector float64

	// LaminoAngle turns B towards V, for the source and the detector alike.
	LaminoAngle float64
	// Pitch is how far both rise along z in one turn. They pass z = 0 midway between the least and the largest angle.
	Pitch float64
	// Slant turns the detector's U towards its normal, which starts as B. Tip then turns its V towards
	// that normal, and Tilt its U towards its V, all about the central ray's end.
	Slant, Tip, Tilt float64
}

// Pose is where one view was taken from, as ASTRA's vector geometries have it.
// A curved detector is described by the plane that touches it.
type Pose struct {
	// Source is the place of a point source, or the direction of a parallel beam.
	Source Vector
	// Detector is its middle. Column and Row are the steps to the next column and the next row.
	Detector, Column, Row Vector
}

// Trajectory is a detector with a pose for each view. Nothing may change it: its methods return new ones.
type Trajectory struct {
	// Setup is as it was given, with its defaults. For measured poses it is the nearest bench, with no slant, tip or tilt.
	Setup
	Orbit Orbit

	frame   frame
	middle  float64  // the angle at which a helix passes the frame's origin
	poses   []Pose   // nil if they follow from the setup
	middles []Vector // of each view's circle in a stack, or nil
}

// frame is where a bench stands: its x, y and z, of which the last is the rotation axis.
type frame struct{ origin, x, y, z Vector }

var upright = frame{x: Vector{1, 0, 0}, y: Vector{0, 1, 0}, z: Vector{0, 0, 1}}

// New returns the circle, helix or laminography scan of a bench.
func New(s Setup) (*Trajectory, error) {
	s.Beam, s.PixelWidth, s.Angles = cmp.Or(s.Beam, Parallel), cmp.Or(s.PixelWidth, 1), slices.Clone(s.Angles)
	s.PixelHeight = cmp.Or(s.PixelHeight, s.PixelWidth)
	if err := s.check(); err != nil {
		return nil, err
	}
	t := &Trajectory{Setup: s, Orbit: orbitOf(s.Pitch != 0, math.Abs(s.LaminoAngle) > levelBeam), frame: upright}
	if len(s.Angles) > 0 {
		t.middle = float64((slices.Min(s.Angles) + slices.Max(s.Angles)) / 2)
	}
	return t, nil
}

func orbitOf(rises, leans bool) Orbit {
	switch {
	case rises && leans:
		return Irregular
	case rises:
		return Helix
	case leans:
		return Laminography
	}
	return Circle
}

// check is written so that NaN fails its comparisons.
func (s Setup) check() error {
	const mostTurn, mostArc = 80 * degree, 60 * degree
	switch {
	case !(s.PixelWidth > 0 && s.PixelHeight/s.PixelWidth >= 1e-6 && s.PixelHeight/s.PixelWidth <= 1e6):
		return fmt.Errorf("the pixel size %g by %g is out of range: both sides must be above 0, and alike within a million times", s.PixelWidth, s.PixelHeight)
	case !(math.Abs(s.Slant) <= mostTurn && math.Abs(s.Tip) <= mostTurn && math.Abs(s.Tilt) <= 2*math.Pi):
		return fmt.Errorf("the detector's slant is %g degrees, its tip %g and its tilt %g: the first two must be within 80",
			s.Slant/degree, s.Tip/degree, s.Tilt/degree)
	case !(math.Abs(s.LaminoAngle) <= mostTurn):
		return fmt.Errorf("the laminography angle is %g degrees: it must be within 80, where 0 is ordinary tomography", s.LaminoAngle/degree)
	case !(math.Abs(s.Pitch) <= 1e9*s.PixelHeight):
		return fmt.Errorf("the pitch %g is out of range", s.Pitch)
	}
	switch s.Beam {
	case Parallel:
		if s.SourceAxis != 0 || s.SourceDetector != 0 {
			return errors.New("a parallel beam has no source distances: leave them out, or set the geometry to fan or cone")
		}
		if s.Curved {
			return errors.New("a curved detector is an arc about the source, and a parallel beam has none: set the geometry to fan or cone")
		}
		return nil
	case Fan:
		if s.Pitch != 0 || s.LaminoAngle != 0 || s.Tip != 0 || s.Tilt != 0 {
			return errors.New("each row of a fan beam lies in a plane of its own, so it has no pitch, laminography angle, tip or tilt: set the geometry to cone")
		}
	case Cone:
	default:
		return fmt.Errorf("unknown geometry %q: use %s, %s or %s", s.Beam, Parallel, Fan, Cone)
	}
	switch {
	case !(s.SourceAxis > 0):
		return fmt.Errorf("a %s beam needs the source-axis distance, above 0", s.Beam)
	case !(s.SourceDetector > 0):
		return fmt.Errorf("a %s beam needs the source-detector distance, above 0", s.Beam)
	case s.SourceDetector < s.SourceAxis:
		return fmt.Errorf("the detector is nearer to the source than the axis is: source-detector is %.4g times source-axis, and must be at least as long",
			s.SourceDetector/s.SourceAxis)
	case s.Curved && (s.Slant != 0 || s.Tip != 0):
		return errors.New("a curved detector faces the source all along its arc, so it has no slant or tip: a turn about the source only moves the center")
	case s.Curved && !(max(s.Center+1, float64(s.Columns)-s.Center) <= mostArc*s.Distance()):
		return errors.New("the curved detector reaches over 60 degrees from the central ray: check the source-detector distance and the pixel size")
	}
	return nil
}

// MoveStage returns the setup of a point source after the rotation axis has moved that far along U. The new central ray
// is the one through the axis, so the detector is slanted, and the distances, the center and the angles change with it.
func (s Setup) MoveStage(offset float64) (Setup, error) {
	if s.SourceAxis == 0 {
		return s, errors.New("in a parallel beam a moved stage only changes the center")
	}
	tangent := offset / s.SourceAxis
	angle, longer := exact.Atan(tangent), math.Sqrt(1+float64(tangent*tangent))
	if s.Curved {
		s.Center += float64(angle * s.Distance())
	} else {
		s.Center, s.Slant, s.SourceDetector = s.Center+float64(tangent*s.Distance()), s.Slant+angle, s.SourceDetector*longer
	}
	s.SourceAxis, s.Angles = s.SourceAxis*longer, slices.Clone(s.Angles)
	for i := range s.Angles {
		s.Angles[i] -= angle
	}
	return s, nil
}

// Distance returns that from the source to the detector in its columns, or 0 for a parallel beam.
func (s Setup) Distance() float64 { return s.SourceDetector / s.PixelWidth }

// CenterRow returns the row that the central ray meets.
func (s Setup) CenterRow() float64 { return Middle(s.Rows) + s.RowOffset }

// AtAxis returns the size of the image at the axis of a length on the detector.
func (s Setup) AtAxis(length float64) float64 {
	if s.Beam == Parallel {
		return length
	}
	return length * s.SourceAxis / s.SourceDetector
}

// Magnification returns the size of the image on the detector of a unit length at the axis.
func (s Setup) Magnification() float64 {
	if s.Beam == Parallel {
		return 1
	}
	return s.SourceDetector / s.SourceAxis
}

// Aspect returns a pixel's height over its width.
func (s Setup) Aspect() float64 { return s.PixelHeight / s.PixelWidth }

// RowSlope returns how much steeper the rays of each row are than those of the row before, or 0 if they are not.
func (s Setup) RowSlope() float64 {
	if s.Beam != Cone {
		return 0
	}
	return s.PixelHeight / s.SourceDetector
}

// Measured reports whether the poses were given one by one.
func (t *Trajectory) Measured() bool { return t.poses != nil }

// Level reports whether the central ray stays in the plane z = 0, so that each detector row can have a slice.
func (t *Trajectory) Level() bool { return !t.Measured() && t.Pitch == 0 && t.LaminoAngle == 0 }

// Square reports whether a flat detector faces the central ray, with its rows across the axis.
func (t *Trajectory) Square() bool {
	return !t.Measured() && !t.Curved && t.Slant == 0 && t.Tip == 0 && t.Tilt == 0
}

// Plain reports whether it is a level circle with a square detector and square pixels.
func (t *Trajectory) Plain() bool { return t.Level() && t.Square() && t.PixelHeight == t.PixelWidth }

// Axis returns the direction of the rotation axis, about which the angles rise anticlockwise.
func (t *Trajectory) Axis() Vector { return t.frame.z }

// Upright reports whether the rotation axis runs along z, within a degree.
func (t *Trajectory) Upright() bool { return t.frame.z[2] > 0.9998 }

// Bench returns, for a view, the point of the axis that the central ray of a level beam would meet, and U and B.
func (t *Trajectory) Bench(view int) (point, u, b Vector) {
	sin, cos := exact.Sincos(t.Angles[view])
	f := t.frame
	if t.middles != nil {
		f.origin = t.middles[view]
	}
	return f.origin.Plus(f.z.Times(t.Pitch * (t.Angles[view] - t.middle) / (2 * math.Pi))),
		f.x.Times(cos).Plus(f.y.Times(sin)), f.y.Times(cos).Minus(f.x.Times(sin))
}

// OppositesMirror reports whether views half a turn apart are mirror images. Those of a level point source share only single rays.
func (t *Trajectory) OppositesMirror() bool { return t.Level() && t.Beam == Parallel }

// PlanarRows reports whether the rays of each row stay in one plane across the axis, in every view.
func (t *Trajectory) PlanarRows() bool { return t.Level() && t.Beam != Cone }

// Chord describes the plane, parallel to the axis, in which a view has the rays that a square and flat detector would
// see in a column. It returns the plane's point that is nearest to that of [Trajectory.Bench], and its fan angle.
func (t *Trajectory) Chord(view int, column float64) (nearest Vector, fan float64) {
	point, u, b := t.Bench(view)
	aside := t.AtAxis((column - t.Center) * t.PixelWidth)
	if t.Beam != Parallel {
		_, level := exact.Sincos(t.LaminoAngle)
		fan = exact.Atan(aside / (t.SourceAxis * level))
	}
	_, cos := exact.Sincos(fan)
	normal, _ := turn(u, b, -fan)
	return point.Plus(normal.Times(aside * cos)), fan
}

// Pose returns a view's.
func (t *Trajectory) Pose(view int) Pose {
	if t.Measured() {
		return t.poses[view]
	}
	point, u, b := t.Bench(view)
	b, v := turn(b, t.frame.z, t.LaminoAngle)
	p := Pose{Source: b}
	if t.Beam != Parallel {
		p.Source, point = point.Minus(b.Times(t.SourceAxis)), point.Plus(b.Times(t.SourceDetector-t.SourceAxis))
	}
	u, normal := turn(u, b, t.Slant)
	v, _ = turn(v, normal, t.Tip)
	u, v = turn(u, v, t.Tilt)
	p.Column, p.Row = u.Times(t.PixelWidth), v.Times(t.PixelHeight)
	p.Detector = point.Plus(p.Column.Times(Middle(t.Columns) - t.Center)).Minus(p.Row.Times(t.RowOffset))
	return p
}

// Poses returns every view's.
func (t *Trajectory) Poses() []Pose {
	poses := make([]Pose, len(t.Angles))
	for view := range poses {
		poses[view] = t.Pose(view)
	}
	return poses
}

// Select returns the trajectory of some of the views. The object stays where it is.
func (t *Trajectory) Select(views []int) *Trajectory {
	part := *t
	part.Angles, part.poses, part.middles = nil, nil, nil
	for _, view := range views {
		if part.Angles = append(part.Angles, t.Angles[view]); t.Measured() {
			part.poses = append(part.poses, t.poses[view])
		}
		if t.middles != nil {
			part.middles = append(part.middles, t.middles[view])
		}
	}
	return &part
}

// Sampling takes every Step-th pixel from Start on, and joins each Bin of those into one, of which there are Count.
type Sampling struct{ Start, Step, Bin, Count int }

// Place returns where a position among the original pixels lies among the new ones.
func (s Sampling) Place(position float64) float64 {
	return ((position-float64(s.Start))/float64(s.Step) - Middle(s.Bin)) / float64(s.Bin)
}

// Sample returns the trajectory of frames that are cropped and binned.
func (t *Trajectory) Sample(columns, rows Sampling) *Trajectory {
	n := *t
	wide, high := float64(columns.Step*columns.Bin), float64(rows.Step*rows.Bin)
	n.Columns, n.PixelWidth, n.Center = columns.Count, t.PixelWidth*wide, columns.Place(t.Center)
	n.Rows, n.PixelHeight, n.RowOffset = rows.Count, t.PixelHeight*high, rows.Place(t.CenterRow())-Middle(rows.Count)
	n.poses = slices.Clone(t.poses)
	for i := range n.poses {
		p := &n.poses[i]
		p.Column, p.Row = p.Column.Times(wide), p.Row.Times(high)
		p.Detector = p.Detector.Plus(p.Column.Times(Middle(n.Columns) - columns.Place(Middle(t.Columns)))).
			Plus(p.Row.Times(Middle(n.Rows) - rows.Place(Middle(t.Rows))))
	}
	return &n
}
