package survey

import (
	"math"
	"math/bits"
	"slices"
)

// Saturated returns the share of a flat's pixels that read the highest count of a
// converter, and that count. The share is 0 if they are few enough to be hot
// pixels, or if the flat is constant, as a simulated one may be.
func Saturated(flat []float32) (share, limit float64) {
	const hot, lowest, highest = 0.01, 255, 1<<24 - 1
	top := slices.Max(flat)
	if limit = float64(top); !(limit >= lowest && limit <= highest) || limit != math.Floor(limit) || bits.OnesCount32(uint32(limit)+1) != 1 {
		return 0, 0
	}
	full := 0
	for _, value := range flat {
		if value == top {
			full++
		}
	}
	if share = float64(full) / float64(len(flat)); share <= hot || full == len(flat) {
		return 0, 0
	}
	return share, limit
}

// Dim returns the places of the views whose intensity is a small part of the
// usual one, by far more than the views vary. It passes over NaN.
func Dim(levels []float64) (places []int) {
	const part, deviations = 0.1, 8
	usual := median(levels)
	steps := make([]float64, len(levels))
	for i, level := range levels {
		steps[i] = math.Abs(level - levels[max(0, i-1)])
	}
	limit := min(part*usual, usual-float64(deviations*median(steps)))
	for i, level := range levels {
		if level < limit && limit > 0 {
			places = append(places, i)
		}
	}
	return places
}

// EndsAreBlank reports whether a sample's first and last views show one even
// level, and others an object. So does a scan whose columns are taken for its views.
func EndsAreBlank(s Sample) bool {
	const fewest, blank = 8, 0.01
	views := len(s.rows[0])
	if views < fewest || s.points() < fewest {
		return false
	}
	reliefs := make([]float64, views)
	for _, lines := range s.rows {
		level := mean(lines[0])
		for view, line := range lines {
			for _, value := range line {
				if d := value - level; finite(d) {
					reliefs[view] += float64(d * d)
				}
			}
		}
	}
	ends := max(reliefs[0], reliefs[views-1])
	return ends < blank*quantile(reliefs, 0.85)
}
