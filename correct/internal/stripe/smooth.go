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
	for _, r := range runs {
		for k := r.start; k < r.stop; k++ {
			s.changed[k].Store(true)
		}
	}
	return s.eachBlock(ctx, median, func(ranks []lanes.Point, sums []float32, smooth func(...run) []lanes.Point) {
		smoothed := smooth(runs...)
		for _, r := range runs {
			for k := r.start; k < r.stop; k++ {
				ranks[k] = smoothed[k]
				sums[k] = fold(smoothed[k][:], 1)[0]
			}
		}
	})
}

// RemovePartial mends the stripes that are one column wide and show in only some
// ranks. It moves their samples towards the running median, but no further than
// the stripe is high. That spares the object's peaks, which a median cuts off.
func (s *Sorted) RemovePartial(ctx context.Context, median *lanes.Median, levelled Levelled) error {
	if s.Columns < 5 {
		return nil
	}
	return s.eachBlock(ctx, median, func(ranks []lanes.Point, sums []float32, smooth func(...run) []lanes.Point) {
		bends := make([]float64, len(ranks))
		for k := 1; k < len(ranks)-1; k++ {
			bends[k] = float64(((sums[k-1] - sums[k]) + (sums[k+1] - sums[k])) / float32(block))
		}
		limit := float64(usualLimit * deviation(ranks))
		for k := 2; k < len(ranks)-2; k++ {
			if math.Abs(bends[k]) <= 2*limit {
				continue
			}
			h := shapeAt(bends, run{k, k + 1})
			if !h.sheer || h.least <= limit || levelled.explains(h) {
				continue
			}
			s.changed[k].Store(true)
			height, smoothed := float32(h.height), smooth(h.run)[k]
			for lane, sample := range ranks[k] {
				ranks[k][lane] += max(-height, min(height, smoothed[lane]-sample))
			}
		}
	})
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
// The object's own peaks stand out from a wide median too. So a stripe must have
// steep sides, and be no round object for all that levelled knows.
func (s *Sorted) RemoveLarge(ctx context.Context, median *lanes.Median, snr float64, levelled Levelled) (
	columns int, err error,
) {
	if s.Columns < 5 {
		return 0, nil
	}
	sample := s.sample
	usual, heights, b := medians(median, sample), make([]float64, s.Columns), newBallot(block)
	for first := 0; first < s.Columns; first += block {
		own := heights[first:min(first+block, s.Columns)]
		for i := range own {
			for lane := range block {
				b.cast[lane][i] = sample[first+i][lane] - usual[first+i][lane]
			}
		}
		b.count()
		for i := range own {
			_, excess := b.column(i)
			own[i] = innerMean(excess)
		}
	}
	// On a slope the median changes nothing, so most heights can be zero, however noisy the scan.
	marked := outliers(heights, snr, float64(2*deviation(sample)))
	var runs []run
	for _, r := range innerRuns(marked) {
		if r, steep := plateau(heights, r); steep && !levelled.mayBeRound(heights, r) {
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

// mayBeRound reports whether a run of heights may be a round object's: its mirror
// image is as high or, if it has none, it lies among others of its kind as layers do.
func (l Levelled) mayBeRound(heights []float64, r run) bool {
	const side, reach = 2, 16 // columns
	if l.edges == nil {
		return false
	}
	var own, opposite, around float64
	image := l.mirror.image(heights)
	for k := max(0, r.start-reach); k < min(len(heights), r.stop+reach); k++ {
		if k >= r.start && k < r.stop {
			own, opposite = own+heights[k], opposite+image[k]
		} else if k < r.start-side || k >= r.stop+side {
			around = max(around, math.Abs(heights[k]))
		}
	}
	if l.mirror.tells(r.start, 0) && l.mirror.tells(r.stop-1, 0) {
		return opposite/own > 0.5
	}
	return 2*around > math.Abs(own)/float64(r.stop-r.start)
}
