// Package phantom makes test objects of ellipsoids, whose projections and
// slices are known exactly. Its results have the same bits on every architecture.
//
// Lengths are in pixels. The origin is on the rotation axis, halfway up the
// detector; x runs right and y up in a slice, and z grows with the detector's row.
package phantom

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
)

// Ellipsoid adds Value to every point inside it.
type Ellipsoid struct {
	Value   float64
	X, Y, Z float64 // its centre
	// A, B and C are its half-axes along x, y and z before it is turned. An
	// infinite C makes a cylinder.
	A, B, C float64
	Turn    float64 // about z, anticlockwise, in radians
}

// Phantom is a sum of ellipsoids.
type Phantom []Ellipsoid

// Disc returns a cylinder of value 1 whose axis passes through (x, y).
func Disc(x, y, radius float64) Phantom {
	return Phantom{{Value: 1, X: x, Y: y, A: radius, B: radius, C: math.Inf(1)}}
}

// SheppLogan returns the head of Shepp and Logan (1974), with the higher
// contrast of Toft (1996), that fits a slice of the given side. Its slice at z = 0
// is the usual one, and its features shrink away from there; those of the skull
// would vanish at z = +-0.81*height.
func SheppLogan(side, height float64) Phantom {
	table := [...][7]float64{ // value, x, y, a, b, c, degrees
		{1, 0, 0, 0.69, 0.92, 0.81, 0},
		{-0.8, 0, -0.0184, 0.6624, 0.874, 0.78, 0},
		{-0.2, 0.22, 0, 0.11, 0.31, 0.44, -18},
		{-0.2, -0.22, 0, 0.16, 0.41, 0.56, 18},
		{0.1, 0, 0.35, 0.21, 0.25, 0.6, 0},
		{0.1, 0, 0.1, 0.046, 0.046, 0.1, 0},
		{0.1, 0, -0.1, 0.046, 0.046, 0.1, 0},
		{0.1, -0.08, -0.605, 0.046, 0.023, 0.1, 0},
		{0.1, 0, -0.606, 0.023, 0.023, 0.05, 0},
		{0.1, 0.06, -0.605, 0.023, 0.046, 0.05, 0},
	}
	radius := side / 2
	var head Phantom
	for _, e := range table {
		head = append(head, Ellipsoid{
			Value: e[0], X: e[1] * radius, Y: e[2] * radius,
			A: e[3] * radius, B: e[4] * radius, C: e[5] * height, Turn: e[6] * (math.Pi / 180),
		})
	}
	return head
}

// section returns the half-axes of the ellipse at height z, or false if there is none.
func (e Ellipsoid) section(z float64) (a, b float64, ok bool) {
	height := (z - e.Z) / e.C
	shrink := math.Sqrt(1 - float64(height*height))
	return e.A * shrink, e.B * shrink, shrink > 0
}

// Project stores the line integrals at height z in line, for a view at that
// angle in radians whose rotation axis is at the column center.
func (p Phantom) Project(line []float32, angle, center, z float64) {
	clear(line)
	sin, cos := exact.Sincos(angle)
	for _, e := range p {
		a, b, ok := e.section(z)
		if !ok {
			continue
		}
		across, along := exact.Sincos(angle - e.Turn)
		square := float64(a*a*along*along) + float64(b*b*across*across)
		middle := center + float64(e.X*cos) + float64(e.Y*sin)
		reach, scale := math.Sqrt(square), 2*e.Value*a*b/square
		for k := max(0, int(math.Ceil(middle-reach))); k < len(line) && float64(k) < middle+reach; k++ {
			t := float64(k) - middle
			line[k] += float32(scale * math.Sqrt(max(0, square-float64(t*t))))
		}
	}
}

// Scan returns the attenuation of a whole scan in (view, row, column) order.
func (p Phantom) Scan(angles []float64, rows, columns int, center float64) []float32 {
	scan := make([]float32, len(angles)*rows*columns)
	for view, angle := range angles {
		for row := range rows {
			p.Project(scan[(view*rows+row)*columns:][:columns], angle, center, Height(row, rows))
		}
	}
	return scan
}

// Height returns the z of a detector row.
func Height(row, rows int) float64 { return float64(float64(2*row-(rows-1)) / 2) }

// Slice stores the true slice at height z in dst, in (row, column) order. Each
// pixel is the mean of 4 x 4 points.
func (p Phantom) Slice(dst []float32, side int, z float64) {
	const points = 4
	clear(dst[:side*side])
	coordinate := func(point int) float64 { return float64(float64(2*point+1-points*side) / (2 * points)) }
	for _, e := range p {
		a, b, ok := e.section(z)
		if !ok {
			continue
		}
		// Along a row of points, the inside is where a quadratic in x is at most 0.
		sin, cos := exact.Sincos(e.Turn)
		xx := float64(cos*cos/(a*a)) + float64(sin*sin/(b*b))
		xy := sin * cos * (1/(a*a) - 1/(b*b))
		for row := range points * side {
			y := -coordinate(row) - e.Y
			discriminant := xx - y*y/(a*a*b*b)
			if discriminant <= 0 {
				continue
			}
			middle, reach := e.X-xy*y/xx-coordinate(0), math.Sqrt(discriminant)/xx
			from, to := max(0, int(math.Ceil(points*(middle-reach)))), min(points*side, int(math.Floor(points*(middle+reach)))+1)
			for from < to {
				covered := min(to, from/points*points+points) - from
				dst[row/points*side+from/points] += float32(e.Value * float64(covered) / (points * points))
				from += covered
			}
		}
	}
}
