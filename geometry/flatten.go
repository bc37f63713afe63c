package geometry

import "math"

// Flat describes a flat detector that is to take the place of a trajectory's own.
type Flat struct {
	// Square puts it square to the beam, with its rows along the source's path. Otherwise it stays in the detector's plane.
	Square                  bool
	PixelWidth, PixelHeight float64
	// Rows, unless it is 0, is its height. Its middle is then Above the plane z = 0, even on a helix.
	Rows  int
	Above float64
	// Border is a number of further rows at each end.
	Border int
}

// facing returns a view's pose with steps of the length 1, on a plane that is square to the beam or else the detector's own.
func (t *Trajectory) facing(view int, square bool) Pose {
	p := t.Pose(view)
	if !square {
		p.Column, p.Row = p.Column.Unit(), p.Row.Unit()
		return p
	}
	point, u, b := t.Bench(view)
	if p.Detector, p.Column, p.Row = point, u, t.frame.z; t.Orbit == Laminography {
		b, p.Row = turn(b, p.Row, t.LaminoAngle)
	}
	if t.Beam != Parallel {
		p.Detector = p.Source.Plus(b.Times(t.SourceDetector))
	}
	return p
}

// RowLean returns the sine of the largest angle by which the detector's rows lean out of the plane of the source's path.
func (t *Trajectory) RowLean() (most float64) {
	for view := range t.Angles {
		most = max(most, math.Abs(t.Pose(view).Column.Unit().Dot(t.facing(view, true).Row)))
	}
	return most
}

// Flatten returns the trajectory with the same sources and a flat detector that reaches as far as its own.
func (t *Trajectory) Flatten(f Flat) *Trajectory {
	n := *t
	n.Columns, n.Rows, n.Curved, n.Slant, n.Tip, n.Tilt, n.poses = 1, 1, false, 0, 0, 0, make([]Pose, len(t.Angles))
	low, high := [2]float64{math.Inf(1), math.Inf(1)}, [2]float64{math.Inf(-1), math.Inf(-1)}
	for view := range n.poses {
		n.poses[view] = t.facing(view, f.Square)
		own, plane := t.View(view), n.View(view)
		for _, edge := range own.Edges() {
			end, _ := own.Ray(edge[0], edge[1])
			across, down := plane.Project(end)
			low, high = [2]float64{min(low[0], across), min(low[1], down)}, [2]float64{max(high[0], across), max(high[1], down)}
		}
	}
	count := func(length, pixel float64) int { return int(min(max(math.Ceil(length/pixel-1e-3), 1), 1<<30)) }
	n.Columns, n.Rows = count(high[0]-low[0], f.PixelWidth), count(high[1]-low[1], f.PixelHeight)
	aside, above := float64((low[0]+high[0])/2), float64((low[1]+high[1])/2)
	if f.Rows > 0 {
		n.Rows, above = f.Rows, f.Above
	}
	for i := range n.poses {
		p := &n.poses[i]
		if point, _, _ := t.Bench(i); f.Rows > 0 {
			p.Detector = p.Detector.Minus(point)
		}
		p.Detector = p.Detector.Plus(p.Column.Times(aside)).Plus(p.Row.Times(above))
		p.Column, p.Row = p.Column.Times(f.PixelWidth), p.Row.Times(f.PixelHeight)
	}
	if !f.Square {
		aside, above = aside-float64((t.Center-Middle(t.Columns))*t.PixelWidth), above-float64(t.RowOffset*t.PixelHeight)
	}
	n.PixelWidth, n.PixelHeight, n.Rows = f.PixelWidth, f.PixelHeight, n.Rows+2*f.Border
	n.Center, n.RowOffset = Middle(n.Columns)-aside/f.PixelWidth, -above/f.PixelHeight
	return &n
}

// Bordered returns the trajectory with that many more rows at each end of the detector.
func (t *Trajectory) Bordered(rows int) *Trajectory {
	n := *t
	n.Rows += 2 * rows
	return &n
}
