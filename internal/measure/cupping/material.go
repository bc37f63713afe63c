package cupping

import (
	"math"
	"slices"
)

// material is where some slices show the object's main material.
type material struct {
	side int
	// level is its usual value.
	level float64
	// outline is the share of each pixel that it fills.
	outline []float32
	// pixels lie well inside it, and rise. They are at most every second one along each side.
	pixels []int
	doubt  string
}

const (
	// edge is how many pixels a boundary blurs.
	edge = 3
	// fewestPixels tell a curve.
	fewestPixels = 40
)

func newMaterial(all []float32, side int) *material {
	m := &material{side: side}
	// Noise must not riddle the material with holes.
	smooth := slices.Clone(all)
	sweep(smooth, side, 1, func(a, b, c float32) float32 { return (a + b + c) / 3 })
	m.level = massMedian(smooth)
	m.outline = make([]float32, len(all))
	core, half := make([]float32, len(all)), float32(m.level/2)
	for i, value := range smooth {
		if value > half {
			m.outline[i], core[i] = 1, 1
		}
	}
	sweep(core, side, edge, func(a, b, c float32) float32 { return min(a, b, c) })
	near := slices.Clone(m.outline)
	sweep(near, side, edge, func(a, b, c float32) float32 { return max(a, b, c) })
	var filled int
	var air float64
	for i, value := range core {
		if value > 0 && i%side%2 == 0 && i/side%side%2 == 0 {
			m.pixels = append(m.pixels, i)
		}
		if filled += int(m.outline[i]); near[i] == 0 {
			air += float64(smooth[i])
		}
	}
	switch {
	case !(m.level > 0):
		m.doubt = "the slices show no object"
	case len(m.pixels) < fewestPixels || 4*len(m.pixels) < filled/10:
		m.doubt = "the material is too thin, or too noisy, to show how flat it is"
	case air > 0.25*m.level*float64(filled):
		m.doubt = "the object is not of one material"
	}
	return m
}

// sweep replaces each pixel of some slices by what combine makes of it and its neighbours, that often along each side.
func sweep(all []float32, side, times int, combine func(before, own, after float32) float32) {
	old := make([]float32, side*side)
	for slice := range slices.Chunk(all, side*side) {
		for range times {
			for _, step := range []int{1, side} {
				copy(old, slice)
				for i := side; i < len(slice)-side; i++ {
					slice[i] = combine(old[i-step], old[i], old[i+step])
				}
			}
		}
	}
}

// massMedian returns the value above which half of the positive values' sum lies.
func massMedian(values []float32) float64 {
	const enough = 1 << 16
	var some []float64
	var sum float64
	for i := 0; i < len(values); i += len(values)/enough | 1 {
		if x := float64(values[i]); x > 0 {
			some, sum = append(some, x), sum+x
		}
	}
	slices.Sort(some)
	var below float64
	for _, x := range some {
		if below += x; below >= sum/2 {
			return x
		}
	}
	return 0
}

// inside returns the values of the pixels inside the material, less their mean in each slice.
// The slices have only every second pixel along each side.
func (m *material) inside(all []float32) []float64 {
	values := make([]float64, len(m.pixels))
	for first, i := 0, 0; first < len(values); first = i {
		var sum float64
		for ; i < len(values) && m.pixels[i]/m.side/m.side == m.pixels[first]/m.side/m.side; i++ {
			pixel, half := m.pixels[i], halved(m.side)
			values[i] = float64(all[(pixel/m.side/m.side*half+pixel/m.side%m.side/2)*half+pixel%m.side/2])
			sum += values[i]
		}
		for k := first; k < i; k++ {
			values[k] -= sum / float64(i-first)
		}
	}
	return values
}

// dropOutliers leaves out the pixels that a fit leaves far from the material. It reports whether those were few.
func (m *material) dropOutliers(rest []float64) bool {
	const deviations, perDeviation, least = 4, 0.6745, 0.03
	sizes := make([]float64, len(rest))
	for i, x := range rest {
		sizes[i] = math.Abs(x)
	}
	slices.Sort(sizes)
	limit, kept := max(deviations*sizes[len(sizes)/2]/perDeviation, least*m.level), m.pixels[:0]
	for i, pixel := range m.pixels {
		if math.Abs(rest[i]) <= limit {
			kept = append(kept, pixel)
		}
	}
	m.pixels = kept
	return len(kept) >= max(fewestPixels, len(rest)*9/10)
}

// span returns how far some values inside the material lie apart, as a share of the highest.
func (m *material) span(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	low, high := sorted[len(sorted)/100], sorted[len(sorted)-1-len(sorted)/100]
	return (high - low) / (m.level + high)
}

// pairs calls visit with the values of every two pixels of the material that lie an even number of columns or rows apart.
func (m *material) pairs(values []float64, apart int, visit func(a, b float64)) {
	for _, step := range []int{apart, apart * m.side} {
		other := 0
		for i, pixel := range m.pixels {
			for other < len(m.pixels)-1 && m.pixels[other] < pixel+step {
				other++
			}
			if m.pixels[other] == pixel+step {
				visit(values[i], values[other])
			}
		}
	}
}

// covariance returns that of values so far apart, as a share of the level's square, and its standard error.
func (m *material) covariance(values []float64, apart int) (mean, within float64) {
	var n, sum, squares float64
	m.pairs(values, apart, func(a, b float64) {
		product := float64(a * b / m.level / m.level)
		n, sum, squares = n+1, sum+product, squares+float64(product*product)
	})
	n = max(n, 1)
	return sum / n, math.Sqrt(squares) / n
}

// unevenness returns how much some values surely vary over more pixels than noise and small pores do, as a share of the level.
func (m *material) unevenness(values []float64) float64 {
	mean, within := m.covariance(values, 2*max(3, m.side/100))
	return math.Sqrt(max(0, mean-float64(3*within)))
}

// doubtOfMean returns what noise and small pores do to the mean of some values, as a share of the level.
func (m *material) doubtOfMean(values []float64) float64 {
	own, _ := m.covariance(values, 0)
	near, _ := m.covariance(values, 2)
	return math.Sqrt((own + float64(4*max(0, near))) / float64(len(values)))
}
