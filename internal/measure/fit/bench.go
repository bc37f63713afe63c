package fit

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
)

// Bench is a geometry that the frames are held against. Its lengths count the detector's columns as they are seen at
// the axis, since an unknown object shows no scale.
type Bench struct {
	// Setup has a parallel beam, and the angles of all the scan's views.
	geometry.Setup
	// Convergence is 1 over the distance from the source to the detector. It is negative if the scan turns against its angles.
	Convergence float64
	// Stretch multiplies the angles.
	Stretch float64
	// Drift is how many columns the axis moves by in a turn.
	Drift float64

	poses *geometry.Trajectory // if they were given one by one, and so cannot vary
}

// NewBench returns that of a trajectory.
func NewBench(t *geometry.Trajectory) Bench {
	b, pixel := Bench{Setup: t.Setup, Stretch: 1}, t.AtAxis(t.PixelWidth)
	if t.Distance() > 0 {
		b.Convergence = 1 / t.Distance()
	}
	if t.Measured() {
		b.poses = t
	}
	b.Beam, b.SourceAxis, b.SourceDetector = geometry.Parallel, 0, 0
	b.PixelWidth, b.PixelHeight, b.Pitch = 1, t.Aspect(), t.Pitch/pixel
	return b
}

// Turns returns how many turns lie between the least and the largest angle.
func (b Bench) Turns() float64 {
	return math.Abs(b.Stretch) * (slices.Max(b.Angles) - slices.Min(b.Angles)) / (2 * math.Pi)
}

// MiddleCenter returns the axis's column in the detector's middle row.
func (b Bench) MiddleCenter() float64 { return b.Center - b.lean(b.RowOffset) }

// lean returns the columns that the axis moves by over some rows.
func (b Bench) lean(rows float64) float64 {
	sin, cos := exact.Sincos(b.Tilt)
	return rows * b.PixelHeight * sin / cos
}

// angles returns those of some views, stretched about their middle.
func (b Bench) angles(views []int) []float64 {
	middle, stretch := float64((b.Angles[views[0]]+b.Angles[views[len(views)-1]])/2), b.Stretch
	if b.Convergence < 0 {
		stretch = -stretch
	}
	angles := make([]float64, len(views))
	for i, view := range views {
		angles[i] = stretch * (b.Angles[view] - middle)
	}
	return angles
}

func (b Bench) trajectory(views []int) (*geometry.Trajectory, error) {
	if b.poses != nil {
		return b.poses.Select(views), nil
	}
	s := b.Setup
	if s.Angles = b.angles(views); b.Convergence != 0 {
		s.Beam, s.SourceAxis = geometry.Cone, 1/math.Abs(b.Convergence)
		s.SourceDetector = s.SourceAxis
	}
	return geometry.New(s)
}

// Parameter is one number of a bench.
type Parameter struct {
	// Of returns where a bench keeps it.
	Of func(b *Bench) *float64
	// Pixel returns about how much of it moves the rim of a volume of that radius by one column.
	Pixel func(b Bench, radius float64) float64
	// Shows reports whether the frames can depend on it. Flat is set if each of their rows is fitted on its own.
	Shows func(b Bench, flat bool) bool
	// shift, unless it is nil, returns how far a unit of it moves what a pixel sees, in columns and rows.
	shift func(b Bench, angle, column, row float64) [2]float64
}

// With returns a bench in which it has that value. The axis stays where it is on the detector.
func (p *Parameter) With(b Bench, value float64) Bench {
	center := b.MiddleCenter()
	if *p.Of(&b) = value; p != Center {
		b.Center += center - b.MiddleCenter()
	}
	return b
}

// In returns its value.
func (p *Parameter) In(b Bench) float64 { return *p.Of(&b) }

func always(Bench, bool) bool          { return true }
func inFrames(_ Bench, flat bool) bool { return !flat }

func overRadius(_ Bench, radius float64) float64 { return 1 / radius }

// The parameters.
var (
	Center = &Parameter{
		Of: func(b *Bench) *float64 { return &b.Center }, Pixel: func(Bench, float64) float64 { return 1 }, Shows: always,
		shift: func(Bench, float64, float64, float64) [2]float64 { return [2]float64{1, 0} },
	}
	CenterRow = &Parameter{
		Of:    func(b *Bench) *float64 { return &b.RowOffset },
		Pixel: func(b Bench, radius float64) float64 { return 1 / (radius * math.Abs(b.Convergence) * b.PixelHeight) },
		Shows: func(b Bench, flat bool) bool { return !flat && b.Convergence != 0 },
	}
	Tilt = &Parameter{
		Of: func(b *Bench) *float64 { return &b.Tilt }, Pixel: overRadius, Shows: inFrames,
		shift: func(b Bench, _, column, row float64) [2]float64 {
			return [2]float64{(row - geometry.Middle(b.Rows)) * b.PixelHeight, (b.Center - column) / b.PixelHeight}
		},
	}
	Slant = &Parameter{
		Of:    func(b *Bench) *float64 { return &b.Slant },
		Pixel: func(b Bench, radius float64) float64 { return min(1/(radius*radius*math.Abs(b.Convergence)), 0.1) },
		Shows: func(b Bench, _ bool) bool { return b.Convergence != 0 && !b.Curved },
	}
	Convergence = &Parameter{
		Of:    func(b *Bench) *float64 { return &b.Convergence },
		Pixel: func(b Bench, radius float64) float64 { return math.Copysign(2/(radius*radius), b.Convergence) }, Shows: always,
	}
	Pitch = &Parameter{
		Of: func(b *Bench) *float64 { return &b.Pitch }, Pixel: func(Bench, float64) float64 { return 2 }, Shows: inFrames,
		shift: func(b Bench, angle, _, _ float64) [2]float64 {
			return [2]float64{0, -angle / (2 * math.Pi * b.PixelHeight)}
		},
	}
	Drift = &Parameter{
		Of: func(b *Bench) *float64 { return &b.Drift }, Pixel: func(Bench, float64) float64 { return 2 }, Shows: always,
		shift: func(_ Bench, angle, _, _ float64) [2]float64 { return [2]float64{angle / (2 * math.Pi), 0} },
	}
	LaminoAngle = &Parameter{Of: func(b *Bench) *float64 { return &b.LaminoAngle }, Pixel: overRadius, Shows: inFrames}
	Stretch     = &Parameter{
		Of:    func(b *Bench) *float64 { return &b.Stretch },
		Pixel: func(b Bench, radius float64) float64 { return b.Stretch / (radius * math.Pi * min(b.Turns(), 1)) }, Shows: always,
	}
)
