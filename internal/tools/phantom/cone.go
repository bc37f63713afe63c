package phantom

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
)

// Ray places one detector row in a beam from a point source. Lengths are in
// voxels, on a detector that is moved to the axis.
type Ray struct {
	Angle, Center float64
	// Distance is that from the source to the axis.
	Distance float64
	// SourceZ is the source's height, and Z the row's. They are equal in a fan beam.
	SourceZ, Z float64
}

// ProjectCone stores the line integrals from the source to each column in line.
func (p Phantom) ProjectCone(line []float32, ray Ray) {
	sin, cos := exact.Sincos(ray.Angle)
	p.Trace(line, func(k int) (point, direction geometry.Vector) {
		u := float64(k) - ray.Center
		x, y := float64(u*cos), float64(u*sin)
		return geometry.Vector{x, y, ray.Z}, geometry.Vector{x - float64(ray.Distance*sin), y + float64(ray.Distance*cos), ray.Z - ray.SourceZ}
	})
}

// Trace stores in line the integral along each column's ray, which runs through a point in a direction.
func (p Phantom) Trace(line []float32, ray func(column int) (point, direction geometry.Vector)) {
	clear(line)
	points, ways := make([]geometry.Vector, len(line)), make([]geometry.Vector, len(line))
	for k := range line {
		points[k], ways[k] = ray(k)
	}
	for _, e := range p {
		sin, cos := exact.Sincos(e.Turn)
		// toBall maps a direction into the space in which the ellipsoid is the unit ball.
		toBall := func(v geometry.Vector) geometry.Vector {
			return geometry.Vector{(float64(v[0]*cos) + float64(v[1]*sin)) / e.A, (float64(v[1]*cos) - float64(v[0]*sin)) / e.B, v[2] / e.C}
		}
		for k, way := range ways {
			from, along := toBall(points[k].Minus(geometry.Vector{e.X, e.Y, e.Z})), toBall(way)
			square, shift := along.Dot(along), from.Dot(along)
			if inside := 1 - from.Dot(from) + shift*shift/square; inside > 0 {
				line[k] += float32(2 * e.Value * math.Sqrt(inside*way.Dot(way)/square))
			}
		}
	}
}

// Seen returns the phantom with its lengths counted from a place, in steps of that size.
func (p Phantom) Seen(from geometry.Vector, step float64) Phantom {
	seen := slices.Clone(p)
	for i := range seen {
		e := &seen[i]
		e.X, e.Y, e.Z, e.A, e.B, e.C = (e.X-from[0])/step, (e.Y-from[1])/step, (e.Z-from[2])/step, e.A/step, e.B/step, e.C/step
	}
	return seen
}

// Sphere returns a ball of value 1.
func Sphere(x, y, z, radius float64) Phantom {
	return Phantom{{Value: 1, X: x, Y: y, Z: z, A: radius, B: radius, C: radius}}
}
