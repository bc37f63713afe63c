package phantom

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Porous returns an oval rod of value 1 that fits a circle, with round pores of many sizes over a height.
func Porous(radius, height float64) Phantom {
	const pores, tries, oval = 80, 2000, 0.8
	rod := Phantom{{Value: 1, A: radius, B: float64(oval * radius), C: math.Inf(1)}}
	random := rand.NewPCG(1, 1)
	within := func(limit float64) float64 {
		return float64(limit * (float64(float64(random.Uint64()>>11)/(1<<52)) - 1))
	}
	for try := 0; try < tries && len(rod) <= pores; try++ {
		x, y, z, share := within(1), within(1), within(float64(height/2)), within(1)
		size := float64(radius * (0.02 + float64(0.1*share*share*share*share)))
		pore := Ellipsoid{Value: -1, X: float64(x * radius), Y: float64(y * oval * radius), Z: z, A: size, B: size, C: size}
		touches := func(e Ellipsoid) bool {
			dx, dy, dz := e.X-pore.X, e.Y-pore.Y, e.Z-pore.Z
			return math.Sqrt(float64(dx*dx)+float64(dy*dy)+float64(dz*dz)) < e.A+size
		}
		if math.Sqrt(float64(x*x)+float64(y*y))+size/oval/radius < 0.95 && !slices.ContainsFunc(rod[1:], touches) {
			rod = append(rod, pore)
		}
	}
	return rod
}

// Pins returns a rod of value 1 with three pins that are 25 times as dense, and two faint inserts between them.
func Pins(radius float64) Phantom {
	rod := Disc(0, 0, radius)
	for _, part := range [][4]float64{{-0.5, -0.3, 0.06, 24}, {0.5, -0.3, 0.06, 24}, {0, 0.55, 0.06, 24}, {0, -0.3, 0.15, 0.1}, {0.25, 0.15, 0.1, -0.1}} {
		insert := Disc(part[0]*radius, part[1]*radius, part[2]*radius)[0]
		insert.Value = part[3]
		rod = append(rod, insert)
	}
	return rod
}
