package stripe

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
)

// Smooth replaces each sample by the running median of its rank, which is algorithm 3 of Vo et al.
func (s *Sorted) Smooth(ctx context.Context, median *lanes.Median) error {
	return s.replace(ctx, median, []run{{0, s.Columns}})
}

func (s *Sorted) replace(ctx context.Context, median *lanes.Median, runs []run) error {
	return s.eachBlock(ctx, median, func(ranks []lanes.Point, smooth func(...run) []lanes.Point) {
		smoothed := smooth(runs...)
		for _, r := range runs {
			copy(ranks[r.start:r.stop], smoothed[r.start:])
		}
	})
}

// SmoothGently is Smooth, but moves no sample further than the stripes of its
// ranks usually are high, unless it is in a stripe one column wide. That spares
// the object's peaks, which a median cuts off.
func (s *Sorted) SmoothGently(ctx context.Context, median *lanes.Median) error {
	if s.Columns < 5 {
		return nil
	}
	return s.eachBlock(ctx, median, func(ranks []lanes.Point, smooth func(...run) []lanes.Point) {
		smoothed, limit := smooth(run{0, s.Columns}), float32(usualLimit*deviation(ranks))
		for k := range ranks {
			point := &smoothed[k]
			for lane, sample := range &ranks[k] {
				change := point[lane] - sample
				if math.Float32bits(change)&^(1<<31) > math.Float32bits(limit) {
					point[lane] = sample + restrain(ranks, k, lane, change, limit)
				}
			}
		}
		copy(ranks, smoothed)
	})
}

// restrain returns what is allowed of a change that is beyond the limit.
func restrain(ranks []lanes.Point, k, lane int, change, limit float32) float32 {
	sign := math.Float32frombits(math.Float32bits(change)&(1<<31) | math.Float32bits(1))
	if k >= 2 && k+2 < len(ranks) {
		if before := -sign * bend(ranks, k-1, lane); before > limit {
			limit = max(limit, min(before, sign*bend(ranks, k, lane)/2, -sign*bend(ranks, k+1, lane), sign*change))
		}
	}
	return float32(sign * limit)
}

// bend returns the second difference at a column that has two neighbours.
func bend(ranks []lanes.Point, k, lane int) float32 {
	return (ranks[k-1][lane] - ranks[k][lane]) + (ranks[k+1][lane] - ranks[k][lane])
}

// deviation estimates the standard deviation from column to column, from a sample of them.
func deviation(ranks []lanes.Point) float64 {
	const sample = 256
	sizes := make([]float64, min(sample, len(ranks)-2))
	for i := range sizes {
		sizes[i] = math.Abs(float64(bend(ranks, 1+i*(len(ranks)-2)/len(sizes), i%block)))
	}
	// Half of normal values lie within 0.6745 deviations, and a second difference has sqrt(6) of them.
	return quantile(sizes, 0.5) / (0.6745 * 2.449)
}

// RemoveLarge finds wide stripes, gives their columns the running median of
// each rank, and returns how many columns that was. It is algorithm 5 of Vo et
// al. without the normalisation of all other columns.
//
// The object's own peaks stand out from a wide median too. So a stripe must have steep sides.
func (s *Sorted) RemoveLarge(ctx context.Context, median *lanes.Median, snr float64) (columns int, err error) {
	if s.Columns < 5 {
		return 0, nil
	}
	sample := make([]lanes.Point, s.Columns)
	for lane := range block {
		rank := (2*lane + 1) * len(s.Order) / (2 * block)
		for k := range sample {
			sample[k][lane] = s.ranks(rank / block)[k][rank%block]
		}
	}
	excess, heights := medians(median, sample), make([]float64, s.Columns)
	for k := range excess {
		for lane := range block {
			excess[k][lane] = sample[k][lane] - excess[k][lane]
		}
		heights[k] = innerMean(excess[k][:])
	}
	// On a slope the median changes nothing, so most heights can be zero, however noisy the scan.
	marked := outliers(heights, snr, float64(2*deviation(sample)))
	var runs []run
	for _, r := range innerRuns(marked) {
		if r, steep := plateau(heights, r); steep {
			runs, columns = append(runs, r), columns+r.stop-r.start
		}
	}
	if columns == 0 {
		return 0, nil
	}
	return columns, s.replace(ctx, median, runs)
}

// plateau trims the low ends of a run, and reports whether it is then wide and
// rises on both sides by most of its peak within two columns.
func plateau(heights []float64, r run) (run, bool) {
	const low, most = 0.25, 0.7
	peak := slices.MaxFunc(heights[r.start:r.stop], func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	for heights[r.start]/peak < low {
		r.start++
	}
	for heights[r.stop-1]/peak < low {
		r.stop--
	}
	return r, r.stop-r.start > narrow && (heights[r.start+1]-heights[r.start-1])/peak > most && (heights[r.stop-2]-heights[r.stop])/peak > most
}
