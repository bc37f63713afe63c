package stripe

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
)

const (
	// sectors is the number of groups of neighbouring views that vote on a column.
	sectors = 64
	// crossover is the frequency, in radians a column, below which a pattern is
	// taken for the object's and not the detector's.
	crossover = 0.25
	// usualLimit is how many standard deviations still count as usual.
	usualLimit = 4
	// narrow is the widest stripe that is told from an edge by its shape alone.
	narrow = 3
)

// RemoveOffsets takes from each column the constant that a wrong gain adds to its attenuation.
//
// Offsets show in the second difference across columns, alike in every view,
// while an edge that moves shows in few. So they are fitted to the second
// difference that most views agree on, by least squares in which each offset
// and each difference is weighted by how large it is expected to be.
func (s Sinogram) RemoveOffsets(ctx context.Context) error {
	if s.Columns < 2*narrow+2 {
		return nil
	}
	bends, err := s.commonBends(ctx)
	if err != nil {
		return err
	}
	offsets := make([]float32, s.Columns)
	if ofOffsets, ofObject := variances(bends); ofOffsets != nil {
		for k, offset := range fitOffsets(bends, ofOffsets, ofObject) {
			offsets[k] = float32(offset)
		}
	}
	const views = 64
	return s.each(ctx, ceilDiv(len(s.Order), views), func(_, task int) {
		for view := task * views; view < min(len(s.Order), (task+1)*views); view++ {
			lanes.Best.AddScaled(s.line(view), offsets, -1)
		}
	})
}

// commonBends returns the second difference at each column that most views
// share. The first and last columns have none.
func (s Sinogram) commonBends(ctx context.Context) ([]float64, error) {
	groups := min(sectors, len(s.Order))
	means, bends := make([]float32, groups*s.Columns), make([]float64, s.Columns)
	err := s.each(ctx, groups, func(_, group int) {
		first, end := group*len(s.Order)/groups, (group+1)*len(s.Order)/groups
		for view := first; view < end; view++ {
			lanes.Best.AddScaled(means[group*s.Columns:][:s.Columns], s.line(view), 1/float32(end-first))
		}
	})
	if err != nil {
		return nil, err
	}
	return bends, s.inBands(ctx, func(band run) {
		votes := make([]float32, groups)
		for k := max(1, band.start); k < min(band.stop, s.Columns-1); k++ {
			for group := range votes {
				near := means[group*s.Columns+k-1:]
				votes[group] = (near[0] - near[1]) + (near[2] - near[1])
			}
			bends[k] = innerMean(votes)
		}
	})
}

// stripeHeight returns the height of a stripe whose second differences are, in
// order, those before it, at its first column, at its last, and after it. It is
// not positive for an edge or a peak, which bend the wrong way on one side.
func stripeHeight(before, first, last, after float64) float64 {
	return max(min(before, -first, -last, after), min(-before, first, last, -after))
}

// variances returns the expected square of each column's offset, and of the
// object's own second difference there, or nil if nothing bends.
func variances(bends []float64) (ofOffsets, ofObject []float64) {
	n, sizes := len(bends), make([]float64, len(bends))
	for k, bend := range bends {
		sizes[k] = math.Abs(bend)
	}
	if slices.Max(sizes) == 0 {
		return nil, nil
	}
	// 85% of normal values lie within 1.44 deviations, and a second difference has 6 times their variance.
	deviation := max(quantile(sizes, 0.85)/1.44, slices.Max(sizes)*1e-5)
	usual := deviation * deviation / 6
	ofOffsets = slices.Repeat([]float64{usual}, n)
	ofObject = slices.Repeat([]float64{usual * (crossover * crossover * crossover * crossover)}, n)
	limits := slices.Repeat([]float64{usualLimit * deviation}, n)
	for width := 1; width <= narrow; width++ {
		for k := 1; k+width < n; k++ {
			height := stripeHeight(bends[k-1], bends[k], bends[k+width-1], bends[k+width])
			if !(height > deviation) {
				continue
			}
			for i := k - 1; i <= k+width; i++ {
				limits[i] = max(limits[i], 3*height)
				if i >= k && i < k+width {
					ofOffsets[i] = max(ofOffsets[i], height*height)
				}
			}
		}
	}
	// What no stripe explains is an edge that stands still, such as a centred
	// cylinder's. Its second difference falls off as distance^-1.5.
	const reach = 32
	for k, size := range sizes {
		for i := max(0, k-reach); size > limits[k] && i < min(n, k+reach+1); i++ {
			distance := float64(max(1, i-k, k-i))
			ofObject[i] += size * size / (distance * distance * distance)
		}
	}
	return ofOffsets, ofObject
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
