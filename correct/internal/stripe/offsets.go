package stripe

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
)

const (
	// crossover is the frequency, in radians a column, below which a pattern is
	// taken for the object's and not the detector's.
	crossover = 0.18
	// usualLimit is how many standard deviations still count as usual.
	usualLimit = 4
)

// Levelled is what RemoveOffsets learnt of a sinogram. Its zero value knows of no round object.
type Levelled struct {
	mirror mirror
	// edges has the expected square of the bend that round objects give each column.
	edges []float64
}

// RemoveOffsets takes from each column the constant that a wrong gain adds to
// its attenuation. The center is the axis's column, or NaN if that is unknown.
//
// Offsets show in the second difference across columns, alike in every view,
// while an edge that moves shows in few. So they are fitted to the second
// difference that most views agree on, by least squares in which each offset
// and each difference is weighted by how large it is expected to be. Where
// neither the noise nor the mirror leaves room for stripes, nothing changes.
func (s Sinogram) RemoveOffsets(ctx context.Context, center float64) (Levelled, error) {
	if s.Columns < 2*narrow+2 {
		return Levelled{}, nil
	}
	found, err := s.steady(ctx)
	if err != nil {
		return Levelled{}, err
	}
	// This much is expected everywhere, to keep the equations solvable.
	least := float64(1e-12 * slices.Max(squaresOf(found.bends)))
	if least == 0 {
		return Levelled{}, nil
	}
	shapes := found.narrowShapes()
	m := bestMirror(withoutStripes(found.bends, shapes), center)
	deviation := found.stripeDeviation(m)
	shapes = standingOut(shapes, deviation, m.image(found.bends))
	levelled := Levelled{mirror: m, edges: m.roundEdges(withoutStripes(found.bends, shapes))}
	shapes = slices.DeleteFunc(shapes, func(h shape) bool { return !h.sheer && levelled.explains(h) })

	ofOffsets, ofObject := found.variances(deviation, shapes, levelled.edges, least)
	return levelled, s.subtract(ctx, fitOffsets(found.bends, ofOffsets, ofObject))
}

// subtract takes a line from every view.
func (s Sinogram) subtract(ctx context.Context, line []float64) error {
	if !slices.ContainsFunc(line, func(offset float64) bool { return offset != 0 }) {
		return nil
	}
	offsets := make([]float32, s.Columns)
	for k, offset := range line {
		offsets[k] = float32(offset)
	}
	s.Changes.add(func(line []float32, _ int) { lanes.Best().AddScaled(line, offsets, -1) })
	const views = 64
	return s.each(ctx, ceilDiv(len(s.Order), views), func(_, task int) {
		for view := task * views; view < min(len(s.Order), (task+1)*views); view++ {
			lanes.Best().AddScaled(s.line(view), offsets, -1)
		}
	})
}

// stripeDeviation returns the standard deviation of the bends that the usual stripes make. It may be 0.
func (s steady) stripeDeviation(m mirror) float64 {
	const (
		// Columns sample the two sides of a sharp edge at different places, so this much of it looks one-sided.
		aliased = 0.25
		// The margin keeps the scatter of the estimate from finding stripes in noise.
		margin = 1.5
	)
	image := m.image(s.bends)
	products := make([]float64, len(image))
	for k := range products {
		products[k] = s.bends[k] * image[k]
	}
	others := m.paired.means(products, 16)
	for k, shared := range others {
		others[k] = margin * (s.errors[k] + float64(aliased*max(0, shared)))
	}
	return m.oneSided(s.bends, others)
}

// explains reports whether round objects may cast a shape. Without any mirror, edges
// may as well be stripes that lie close together, and do not explain a single column.
func (l Levelled) explains(h shape) bool {
	if l.edges == nil || h.stop-h.start == 1 && l.mirror == (mirror{}) {
		return false
	}
	return slices.Max(l.edges[h.start-1:h.stop+1]) > h.height*h.height/16
}

// variances returns the expected square of each column's offset, and of what else bends there.
func (s steady) variances(deviation float64, high []shape, edges []float64, least float64) (
	offsets, object []float64,
) {
	n, square := len(s.bends), float64(deviation*deviation)
	// A second difference has 6 times the variance of the offsets.
	usual := square / 6
	offsets = slices.Repeat([]float64{usual + least}, n)
	explained := make([]bool, n)
	for _, h := range high {
		for k := h.start; k < h.stop; k++ {
			offsets[k] = max(offsets[k], h.height*h.height)
			explained[k-1], explained[k], explained[k+1] = true, true, true
		}
	}
	smooth := float64(usual*(crossover*crossover*crossover*crossover)) + least
	object = make([]float64, n)
	for k, bend := range s.bends {
		object[k] += smooth + s.stray[k] + edges[k]
		if explained[k] || bend*bend <= usualLimit*usualLimit*(square+s.errors[k]) {
			continue
		}
		// What no narrow stripe explains is an edge, or the side of a large stripe.
		// The second difference of a cylinder's edge falls off as distance^-1.5.
		const reach = 32
		for i := max(0, k-reach); i < min(n, k+reach+1); i++ {
			distance := float64(max(1, i-k, k-i))
			object[i] += bend * bend / (distance * distance * distance)
		}
	}
	return offsets, object
}

// fitOffsets minimises the sum of offset^2/ofOffsets and (bend - the offsets' bend)^2/ofObject.
func fitOffsets(bends, ofOffsets, ofObject []float64) []float64 {
	n, stencil := len(bends), [3]float64{1, -2, 1}
	// The normal equations are symmetric. upper[k][j] is their element (k, k+j).
	upper, x := make([][3]float64, n+2), make([]float64, n+2)
	for k := range n {
		upper[k][0] += 1 / ofOffsets[k]
		for i := 0; i < 3 && k > 0 && k < n-1; i++ {
			x[k-1+i] += stencil[i] * bends[k] / ofObject[k]
			for j := i; j < 3; j++ {
				upper[k-1+i][j-i] += stencil[i] * stencil[j] / ofObject[k]
			}
		}
	}
	for k := range n {
		for i := 1; i < 3; i++ {
			factor := upper[k][i] / upper[k][0]
			x[k+i] -= float64(factor * x[k])
			for j := i; j < 3; j++ {
				upper[k+i][j-i] -= float64(factor * upper[k][j])
			}
		}
	}
	for k := n - 1; k >= 0; k-- {
		x[k] = (x[k] - float64(upper[k][1]*x[k+1]) - float64(upper[k][2]*x[k+2])) / upper[k][0]
	}
	return x[:n]
}
