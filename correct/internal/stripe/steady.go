package stripe

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/internal/arith/lanes"
)

const (
	// sectors is the number of groups of neighbouring views that vote on a column.
	sectors = 64
	// farStep is the distance, in columns, over which noise is told from the object.
	farStep = 6
)

// steady is what stands still in a sinogram, as second differences across the
// columns. Those are called bends here. The first and last columns have none.
type steady struct {
	// bends are those that most views share.
	bends []float64
	// errors are their variances, from the noise and from edges that pass by.
	errors []float64
	// stray is the part of those that does not cancel from one column to the next, as that of noise does.
	stray []float64
}

// sectorMeans returns the mean line of each of so many groups of neighbouring views.
func (s Sinogram) sectorMeans(ctx context.Context, groups int) ([]float32, error) {
	means := make([]float32, groups*s.Columns)
	return means, s.each(ctx, groups, func(_, group int) {
		first, end := group*len(s.Order)/groups, (group+1)*len(s.Order)/groups
		for view := first; view < end; view++ {
			lanes.Best().AddScaled(means[group*s.Columns:][:s.Columns], s.line(view), 1/float32(end-first))
		}
	})
}

func (s Sinogram) steady(ctx context.Context) (steady, error) {
	groups := min(sectors, len(s.Order))
	means, err := s.sectorMeans(ctx, groups)
	if err != nil {
		return steady{}, err
	}
	n := s.Columns
	found := steady{bends: make([]float64, n), errors: make([]float64, n), stray: make([]float64, n)}
	err = s.inBands(ctx, func(band run) {
		b, far := newBallot(groups), make([]float32, groups)
		// bend returns a sector's second difference between columns that are step apart.
		bend := func(group, k, step int) float32 {
			line := means[group*n:]
			return (line[k-step] - line[k]) + (line[k+step] - line[k])
		}
		first, end := max(1, band.start), min(band.stop, n-1)
		for k := first; k < end; k++ {
			lane := (k - first) % block
			if lane == 0 {
				for group := range b.cast {
					for i := range min(block, end-k) {
						b.cast[group][i] = bend(group, k+i, 1)
					}
				}
				b.count()
			}
			var calm bool
			found.bends[k], found.errors[k], calm = agreement(b.column(lane))
			found.stray[k] = float64(found.errors[k] / 2) // what trimming the votes leaves uncancelled
			if step := min(farStep, k, n-1-k); calm {
				// Across a step noise bends no more than across one column, but the variances
				// of independent bends add up to 2/3 step^3 times their own.
				for group := range far {
					far[group] = bend(group, k, step)
				}
				found.stray[k] = min(found.stray[k], varianceOfMean(far, mean(far))*1.5/float64(step*step*step))
			}
		}
	})
	found.errors, found.stray = blur(found.errors, 1), blur(found.stray, 1)
	return found, err
}

// agreement returns what some votes agree on, and its variance. That is their mean
// if they are calm, as noise is, and else the mean of their middle half. It uses up scratch, which has them sorted.
func agreement(votes, scratch []float32) (value, variance float64, calm bool) {
	const wild = 3 // times the range of the middle half, or four deviations
	n := len(votes)
	value = innerMean(scratch)
	low, high := scratch[n/4], scratch[n-1-n/4]
	calm = max(value-float64(scratch[0]), float64(scratch[n-1])-value) < wild*float64(high-low)
	for i, vote := range votes {
		scratch[i] = max(low, min(high, vote))
	}
	variance = 4 * varianceOfMean(scratch, value) // Tukey and McLaughlin's, for a mean that is trimmed by half
	if calm {
		value = mean(votes)
	}
	return value, variance, calm
}

func mean(values []float32) float64 {
	var total float64
	for _, value := range values {
		total += float64(value)
	}
	return total / float64(len(values))
}

// varianceOfMean returns the variance of the mean of a series of votes.
func varianceOfMean(votes []float32, mean float64) float64 {
	const mostAlike = 0.9
	var squares, products, before float64
	for _, vote := range votes {
		off := float64(vote) - mean
		squares += float64(off * off)
		products += float64(off * before)
		before = off
	}
	if squares == 0 {
		return 0
	}
	// An edge near the axis lingers for many sectors, whose votes then count as few.
	alike := max(0, min(mostAlike, products/squares))
	return squares / float64(len(votes)*len(votes)) * (1 + alike) / (1 - alike)
}

// blur returns values smoothed with the weights (1 2 1)/4, step columns apart.
func blur(values []float64, step int) []float64 {
	n := len(values)
	blurred := make([]float64, n)
	for k, value := range values {
		blurred[k] = float64((values[max(0, k-step)] + value + value + values[min(n-1, k+step)]) / 4)
	}
	return blurred
}

// deviationOf estimates a standard deviation from some squares. It lets a few be
// outliers, and most be zero.
func deviationOf(squares []float64) float64 {
	return math.Sqrt(max(0, quantile(squares, 0.85)) / squareAt85)
}

// squareAt85 is the square of the 1.44 deviations within which 85% of normal values lie.
const squareAt85 = 2.07

func squaresOf(values []float64) []float64 {
	squares := make([]float64, len(values))
	for k, value := range values {
		squares[k] = value * value
	}
	return squares
}

// means returns for each column of a run the mean of the run's values within reach. Other columns get 0.
func (r run) means(values []float64, reach int) []float64 {
	sums, means := make([]float64, len(values)+1), make([]float64, len(values))
	for k, value := range values {
		sums[k+1] = sums[k] + value
	}
	for k := r.start; k < r.stop; k++ {
		from, to := max(r.start, k-reach), min(r.stop, k+reach+1)
		means[k] = (sums[to] - sums[from]) / float64(to-from)
	}
	return means
}
