package phantom

import (
	"math"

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
	clear(line)
	sin, cos := exact.Sincos(ray.Angle)
	dot := func(a, b [3]float64) float64 { return float64(a[0]*b[0]) + float64(a[1]*b[1]) + float64(a[2]*b[2]) }
	rise := ray.Z - ray.SourceZ
	for _, e := range p {
		turnSin, turnCos := exact.Sincos(e.Turn)
		// toBall maps a direction into the space in which the ellipsoid is the unit ball.
		toBall := func(x, y, z float64) [3]float64 {
			return [3]float64{(float64(x*turnCos) + float64(y*turnSin)) / e.A, (float64(y*turnCos) - float64(x*turnSin)) / e.B, z / e.C}
		}
		for k := range line {
			// The ray is followed from the detector, which stays exact however far the source is.
			u := float64(k) - ray.Center
			x, y := float64(u*cos), float64(u*sin)
			way := [3]float64{x - float64(ray.Distance*sin), y + float64(ray.Distance*cos), rise}
			from, along := toBall(x-e.X, y-e.Y, ray.Z-e.Z), toBall(way[0], way[1], way[2])
			square, shift := dot(along, along), dot(from, along)
			if inside := 1 - dot(from, from) + shift*shift/square; inside > 0 {
				line[k] += float32(2 * e.Value * math.Sqrt(inside*dot(way, way)/square))
			}
		}
	}
}

// Sphere returns a ball of value 1.
func Sphere(x, y, z, radius float64) Phantom {
	return Phantom{{Value: 1, X: x, Y: y, Z: z, A: radius, B: radius, C: radius}}
}
