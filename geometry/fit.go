package geometry

import (
	"errors"
	"math"
	"slices"
)

// These say how near measured poses must be to an orbit.
const (
	// orbitTolerance bounds a source's distance from the orbit, as a share of its radius, or a parallel beam's angle from it.
	orbitTolerance = 0.03
	// leastTravel is the share of the detector's height that a helix travels in all.
	// No view may be higher or lower than its orbit by more, unless by less than mostStray rows.
	leastTravel, mostStray = 0.1, 4
)

// direction returns that of the ray to a pose's middle.
func (t *Trajectory) direction(p Pose) Vector {
	if t.Beam == Parallel {
		return p.Source.Unit()
	}
	return p.Detector.Minus(p.Source).Unit()
}

// fitOrbit sets the frame, the angles, the pitch, the laminography angle and the orbit.
func (t *Trajectory) fitOrbit() {
	var directions, places []Vector
	for _, p := range t.poses {
		directions = append(directions, t.direction(p))
		if places = append(places, p.Source); t.Beam == Parallel {
			places[len(places)-1] = p.Detector.Without(t.direction(p))
		}
	}
	axis, regular := leastSpread(directions)
	t.frame = frameAbout(axis)
	beams := directions // across the axis, they are B
	if t.Beam == Cone {
		center, found := t.frame.fitCircle(places)
		if regular = regular && found; regular {
			t.frame.origin, beams = center, nil
			for _, source := range places {
				beams = append(beams, center.Minus(source))
			}
		}
	}
	f := t.frame
	var heights, radii, leans []float64
	for view, b := range beams {
		angle := azimuth(-b.Dot(f.x), b.Dot(f.y))
		if view > 0 {
			angle += float64(2 * math.Pi * math.Round((t.Angles[view-1]-angle)/(2*math.Pi)))
		}
		t.Angles, heights = append(t.Angles, angle), append(heights, places[view].Dot(f.z))
		radii = append(radii, b.Without(f.z).Length())
		leans = append(leans, azimuth(directions[view].Dot(f.z), directions[view].Without(f.z).Length()))
	}
	t.middle, t.LaminoAngle = float64((slices.Min(t.Angles)+slices.Max(t.Angles))/2), mean(leans)
	slope, level := fitLine(t.Angles, heights, t.middle)
	first := t.View(0)
	height := float64(t.Rows) * first.Row.Length() * first.Depth.At(f.origin.Plus(f.z.Times(heights[0])))
	if math.Abs(slope)*(slices.Max(t.Angles)-slices.Min(t.Angles)) <= leastTravel*math.Abs(height) {
		slope, level = 0, mean(heights)
	}
	t.Pitch, t.frame.origin = 2*math.Pi*slope, f.origin.Plus(f.z.Times(level))
	radius, upward := mean(radii), 0.0
	stray := math.Abs(height) * max(leastTravel, mostStray/float64(t.Rows))
	for view, p := range t.poses {
		off, above := leans[view]-t.LaminoAngle, math.Abs(heights[view]-level-float64(slope*(t.Angles[view]-t.middle)))
		if t.Beam == Cone {
			off = max(math.Abs(radii[view]-radius), above) / radius
			upward = max(upward, math.Abs(p.Row.Dot(f.z))*float64(t.Rows)/2/p.Detector.Minus(p.Source).Length())
		}
		regular = regular && math.Abs(off) <= orbitTolerance && above <= stray
	}
	// A cone whose detector only stands high or low is still a circle.
	if t.Orbit = orbitOf(slope != 0, math.Abs(t.LaminoAngle) > max(levelBeam, upward)); !regular {
		t.Orbit, t.frame, t.Pitch = Irregular, upright, 0
	}
	if t.Beam == Cone {
		t.fitStack(heights, math.Abs(height)*leastTravel)
	}
}

// fitBench sets the distances, the pixel's size and the center, as means over the views.
func (t *Trajectory) fitBench() error {
	var near, depths, widths, heights, columns, rows []float64
	for view, p := range t.poses {
		v, direction := t.View(view), t.direction(p)
		point, _, _ := t.Bench(view)
		if across := direction.Without(t.frame.z); t.Orbit != Irregular { // go along the axis to the ray
			onRay := p.Detector.Plus(direction.Times(point.Minus(p.Detector).Dot(across) / across.Dot(across)))
			point = point.Plus(t.frame.z.Times(onRay.Minus(point).Dot(t.frame.z)))
		}
		if !(v.Depth.At(point) > 0) {
			return errors.New("the poses look away from the middle of the volume: the source must be on one side of it, and the detector on the other")
		}
		column, row := v.Project(point)
		near, depths = append(near, point.Minus(p.Source).Length()), append(depths, v.Depth.At(point))
		widths, heights = append(widths, p.Column.Length()), append(heights, p.Row.Length())
		columns, rows = append(columns, column), append(rows, row)
	}
	t.PixelWidth, t.PixelHeight, t.Center, t.RowOffset = mean(widths), mean(heights), mean(columns), mean(rows)-Middle(t.Rows)
	if t.Beam == Cone {
		t.SourceAxis, t.SourceDetector = mean(near), mean(near)/mean(depths)
	}
	return nil
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

func centroid(points []Vector) (sum Vector) {
	for _, p := range points {
		sum = sum.Plus(p)
	}
	return sum.Times(1 / float64(len(points)))
}

// fitLine returns the slope of the least-squares line through some points, and its value at one x.
func fitLine(xs, ys []float64, at float64) (slope, value float64) {
	x0, y0 := mean(xs), mean(ys)
	var xx, xy float64
	for i, x := range xs {
		xx, xy = xx+float64((x-x0)*(x-x0)), xy+float64((x-x0)*(ys[i]-y0))
	}
	if xx > 0 {
		slope = xy / xx
	}
	return slope, y0 + float64(slope*(at-x0))
}

// leastSpread returns the normal of the plane that some unit vectors' ends lie nearest to, with its largest
// component positive. It reports false, and returns z, if they lie on a line.
func leastSpread(points []Vector) (Vector, bool) {
	const rounds, flattest = 40, 1e-12
	var scatter [3]Vector
	middle := centroid(points)
	for _, p := range points {
		for i := range scatter {
			scatter[i] = scatter[i].Plus(p.Minus(middle).Times((p[i] - middle[i]) / float64(len(points))))
		}
	}
	// The adjugate's largest eigenvector is the scatter's least.
	adjugate := [3]Vector{scatter[1].Cross(scatter[2]), scatter[2].Cross(scatter[0]), scatter[0].Cross(scatter[1])}
	largest := 2
	for i := range adjugate {
		if adjugate[i][i] > adjugate[largest][largest] {
			largest = i
		}
	}
	if !(adjugate[largest][largest] > flattest) {
		return upright.z, false
	}
	normal := adjugate[largest].Unit()
	for range rounds {
		normal = Vector{adjugate[0].Dot(normal), adjugate[1].Dot(normal), adjugate[2].Dot(normal)}.Unit()
	}
	return normal, true
}

func frameAbout(axis Vector) frame {
	x := upright.x
	if math.Abs(axis[0]) > 0.8 {
		x = upright.y
	}
	x = x.Without(axis).Unit()
	return frame{x: x, y: axis.Cross(x), z: axis}
}

// fitCircle returns the middle of the circle about the frame's z that some points lie nearest to (Kasa's fit).
func (f frame) fitCircle(points []Vector) (center Vector, found bool) {
	middle := centroid(points).Without(f.z)
	var xx, xy, yy, xr, yr float64
	for _, p := range points {
		x, y := p.Minus(middle).Dot(f.x), p.Minus(middle).Dot(f.y)
		half := float64((float64(x*x) + float64(y*y)) / 2)
		xx, xy, yy, xr, yr = xx+float64(x*x), xy+float64(x*y), yy+float64(y*y), xr+float64(x*half), yr+float64(y*half)
	}
	determinant := float64(xx*yy) - float64(xy*xy)
	x, y := (float64(xr*yy)-float64(yr*xy))/determinant, (float64(yr*xx)-float64(xr*xy))/determinant
	return middle.Plus(f.x.Times(x)).Plus(f.y.Times(y)), determinant > 1e-9*(xx+yy)*(xx+yy)
}
