package geometry

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// PoseError tells of a view whose pose or matrix cannot be used.
type PoseError struct {
	View        int
	what, fault string
}

func (e PoseError) Error() string {
	return fmt.Sprintf("the %s of view %d %s", e.what, e.View, e.fault)
}

// FromVectors returns the trajectory of measured poses. Of the setup it takes Beam, which must be Parallel or Cone,
// Columns, Rows and Curved. It finds the orbit that the poses are near to, about whichever axis.
func FromVectors(s Setup, poses []Pose) (*Trajectory, error) {
	switch {
	case s.Beam != Parallel && s.Beam != Cone:
		return nil, fmt.Errorf("poses describe a %s or a %s beam, and not a %s beam", Cone, Parallel, s.Beam)
	case s.Beam == Parallel && s.Curved:
		return nil, errors.New("a curved detector is an arc about the source, and a parallel beam has none")
	case s.Columns < 1 || s.Rows < 1 || len(poses) == 0:
		return nil, fmt.Errorf("there are %d poses for a detector of %d columns and %d rows: none may be 0", len(poses), s.Columns, s.Rows)
	}
	t := &Trajectory{Setup: Setup{Beam: s.Beam, Columns: s.Columns, Rows: s.Rows, Curved: s.Curved}, poses: slices.Clone(poses)}
	for view, pose := range poses {
		if err := pose.check(s.Beam); err != nil {
			return nil, PoseError{view, "pose", err.Error()}
		}
	}
	t.fitOrbit()
	return t, t.fitBench()
}

func (p Pose) check(beam Beam) error {
	const largest, leastSine = 1e15, 1e-3
	for _, vector := range []Vector{p.Source, p.Detector, p.Column, p.Row} {
		if !(vector.Length() <= largest) {
			return errors.New("is not finite")
		}
	}
	normal := p.Column.Unit().Cross(p.Row.Unit())
	switch {
	case !(min(p.Column.Length(), p.Row.Length()) >= 1/largest):
		return errors.New("is degenerate: its step to the next column or row is zero")
	case normal.Length() < leastSine:
		return errors.New("is degenerate: its columns and rows run the same way")
	case beam == Parallel && !(math.Abs(normal.Dot(p.Source.Unit())) >= leastSine):
		return errors.New("is degenerate: its rays have no direction, or run along the detector")
	case beam == Cone && !(math.Abs(normal.Dot(p.Detector.Minus(p.Source).Unit())) >= leastSine):
		return errors.New("is degenerate: its source lies in the detector's plane")
	}
	return nil
}

// Matrix takes a point (x, y, z, 1) to a multiple of (column, row, 1), counted from the first pixel's centre.
type Matrix [3][4]float64

// FromMatrices is [FromVectors] for projection matrices of any scale and sign. They tell the beam themselves. They do
// not tell the detector's distance, which follows from the setup's PixelWidth; without one it passes through the origin.
func FromMatrices(s Setup, matrices []Matrix) (*Trajectory, error) {
	poses := make([]Pose, len(matrices))
	for view, m := range matrices {
		var beam Beam
		if poses[view], beam = m.pose(s); view > 0 && beam != s.Beam {
			return nil, PoseError{view, "matrix", fmt.Sprintf("is a %s beam's, and those before it are a %s beam's", beam, s.Beam)}
		}
		if s.Beam = beam; poses[view].check(beam) != nil {
			return nil, PoseError{view, "matrix", "is degenerate or not finite, or has its source level with the origin"}
		}
	}
	return FromVectors(s, poses)
}

func (m Matrix) pose(s Setup) (p Pose, beam Beam) {
	var rows [3]Vector
	for i := range rows { // the origin's depth becomes 1
		rows[i] = Vector(m[i][:3]).Times(1 / m[2][3])
	}
	if beam = Cone; rows[2] == (Vector{}) {
		beam, rows[2] = Parallel, rows[1].Cross(rows[0]).Unit()
	}
	volume := rows[0].Dot(rows[1].Cross(rows[2]))
	p.Column, p.Row = rows[1].Cross(rows[2]).Times(1/volume), rows[2].Cross(rows[0]).Times(1/volume)
	toMiddle := p.Column.Times(Middle(s.Columns) - m[0][3]/m[2][3]).Plus(p.Row.Times(Middle(s.Rows) - m[1][3]/m[2][3]))
	if beam == Parallel {
		p.Source, p.Detector = rows[2], toMiddle
		return p, beam
	}
	toFirst := rows[0].Cross(rows[1]).Times(1 / volume)
	toOrigin := toFirst.Plus(p.Column.Times(m[0][3] / m[2][3])).Plus(p.Row.Times(m[1][3] / m[2][3]))
	depth := 1.0
	if s.PixelWidth > 0 {
		depth = s.PixelWidth / p.Column.Length()
	}
	p.Source = toOrigin.Times(-1)
	p.Detector, p.Column, p.Row = p.Source.Plus(toOrigin.Plus(toMiddle).Times(depth)), p.Column.Times(depth), p.Row.Times(depth)
	return p, beam
}
