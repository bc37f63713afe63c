package stripe

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
)

// A column is dead if it varies this much less from view to view than those
// around it, or this much more. Below stuck it need not stand out from the noise.
const (
	stuck    = 0.2
	sluggish = 0.5
	restless = 1.5
)

// RemoveDead interpolates across the columns that do not respond or that
// fluctuate, by algorithm 6 of Vo et al., and returns how many there were.
func (s Sinogram) RemoveDead(ctx context.Context, background *lanes.Median, snr float64) (columns int, err error) {
	runs, _, err := s.findDead(ctx, background, snr)
	for _, r := range runs {
		columns += s.interpolate(r)
	}
	return columns, err
}

// RemoveSurelyDead is RemoveDead, but spares the columns of an object: those that
// are not smoother for it, and those that fluctuate as their mirror images about a center do.
func (s Sinogram) RemoveSurelyDead(ctx context.Context, background *lanes.Median, snr, center float64) (int, error) {
	runs, ratios, err := s.findDead(ctx, background, snr)
	if err != nil {
		return 0, err
	}
	columns, image := 0, newMirror(center, s.Columns).image(ratios)
	for _, r := range runs {
		own, opposite := slices.Max(ratios[r.start:r.stop]), slices.Max(image[r.start-1:r.stop+1])
		mirrored := own > restless && opposite > max(restless, own/2)
		if !mirrored && s.breaksLines(r) {
			columns += s.interpolate(r)
		}
	}
	return columns, nil
}

// breaksLines reports whether the lines bend much more across a run than they would if it were interpolated.
func (s Sinogram) breaksLines(r run) bool {
	var with, without float32
	for view := range s.Order {
		line := s.line(view)
		slope := (line[r.stop] - line[r.start-1]) / float32(r.stop-r.start+1)
		before, after := slope, slope
		if r.start > 1 {
			before = line[r.start-1] - line[r.start-2]
		}
		if r.stop+1 < len(line) {
			after = line[r.stop+1] - line[r.stop]
		}
		without += abs(slope-before) + abs(after-slope)
		for k := r.start; k <= r.stop; k++ {
			with += abs(line[k] - line[k-1] - before)
			before = line[k] - line[k-1]
		}
		with += abs(after - before)
	}
	return with > 2*without
}

func abs(x float32) float32 { return max(x, -x) }

// findDead returns the runs of dead columns, and how much each column varies beside those around it.
func (s Sinogram) findDead(ctx context.Context, background *lanes.Median, snr float64) ([]run, []float64, error) {
	rough, err := s.roughness(ctx)
	if err != nil {
		return nil, nil, err
	}
	points := make([]lanes.Point, s.Columns)
	for k, value := range rough {
		points[k][0] = float32(value)
	}
	usual, ratios := medians(background, points), slices.Repeat([]float64{1}, s.Columns)
	for k := range ratios {
		if usual[k][0] > 0 {
			ratios[k] = rough[k] / float64(usual[k][0])
		}
	}
	marked := outliers(ratios, snr, 0)
	for k, ratio := range ratios {
		marked[k] = ratio < stuck || marked[k] && (ratio < sluggish || ratio > restless)
	}
	return slices.DeleteFunc(innerRuns(marked), func(r run) bool { return !abrupt(rough, ratios, r) }), ratios, nil
}

// abrupt reports whether a run lies between ordinary columns that it differs
// from, as a fault of the detector does and the rim of an object does not.
func abrupt(rough, ratios []float64, r run) bool {
	least, most := slices.Min(rough[r.start:r.stop]), slices.Max(rough[r.start:r.stop])
	for _, k := range []int{r.start - 1, r.stop} {
		if ratios[k] < sluggish || least >= sluggish*rough[k] && most <= restless*rough[k] {
			return false
		}
	}
	return true
}

// roughness returns each column's distance from its own running mean over the views.
func (s Sinogram) roughness(ctx context.Context) ([]float64, error) {
	const reach, window = 5, 11
	rough := make([]float64, s.Columns)
	return rough, s.inBands(ctx, func(band run) {
		part := func(view int) []float32 { return s.line(lanes.Reflect(view, len(s.Order)))[band.start:band.stop] }
		sums, excess := make([]float32, band.stop-band.start), make([]float32, band.stop-band.start)
		for first, view := part(0), -reach; view <= reach; view++ {
			for k, value := range part(view) {
				excess[k] += first[k] - value
			}
		}
		for view := range s.Order {
			lanes.Best().Roughen(sums, excess, part(view), part(view+1), part(view+reach+1), part(view-reach), window)
		}
		for k, sum := range sums {
			rough[band.start+k] = float64(sum)
		}
	})
}

// interpolate draws a straight line across a run, in every view, and returns its width.
func (s Sinogram) interpolate(r run) int {
	for view := range s.Order {
		r.bridge(s.line(view))
	}
	s.Changes.add(func(line []float32, _ int) { r.bridge(line) })
	return r.stop - r.start
}

func (r run) bridge(line []float32) {
	left := line[r.start-1]
	slope := (line[r.stop] - left) / float32(r.stop-r.start+1)
	for k := r.start; k < r.stop; k++ {
		line[k] = left + float32(slope*float32(k-r.start+1))
	}
}
