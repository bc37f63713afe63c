package recon

import (
	"cmp"
	"math"
	"slices"
)

const degree = math.Pi / 180

// direction is a set of views that look along the same lines, or nearly.
type direction struct {
	views []int
	width float64 // from the first view's angle to the last one's
	gap   float64 // from the last view's angle to the next direction
}

// coverage is what a scan's angles cover of one period.
type coverage struct {
	weights    []float64 // the angle that each view covers
	directions int
	wedges     []wedge
	missing    float64 // the sum of their widths
}

// wedge is a run of angles that no view covers.
type wedge struct{ width, end float64 }

// cover shares a period out among the views. A direction covers half the gap on
// either side, and its views share that equally. The weights add up to the
// period unless a wedge is missing, which the views beside it cannot stand in for.
func cover(angles []float64, period float64) coverage {
	directions := groupDirections(angles, period)
	c := coverage{weights: make([]float64, len(angles)), directions: len(directions)}
	gaps := make([]float64, len(directions))
	for i, d := range directions {
		gaps[i] = d.gap
		if usual := usualGap(directions, i); d.gap > max(4*usual, 3*degree) {
			gaps[i] = usual
			c.missing += d.gap - usual
			next := angles[directions[(i+1)%len(directions)].views[0]]
			c.wedges = append(c.wedges, wedge{width: d.gap - usual, end: next - float64(usual/2)})
		}
	}
	for i, d := range directions {
		covered := d.width + float64((gaps[i]+gaps[(i+len(gaps)-1)%len(gaps)])/2)
		for _, view := range d.views {
			c.weights[view] = covered / float64(len(d.views))
		}
	}
	return c
}

// fold returns an angle modulo the period, from 0 up.
func fold(angle, period float64) float64 {
	if angle = math.Mod(angle, period); angle < 0 {
		return angle + period
	}
	return angle
}

// groupDirections sorts the views by their angle modulo the period, and joins
// those that are much closer than the mean step.
func groupDirections(angles []float64, period float64) []direction {
	folded, order := make([]float64, len(angles)), make([]int, len(angles))
	for view, angle := range angles {
		order[view], folded[view] = view, fold(angle, period)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(folded[a], folded[b]) })

	// Start after a gap that no direction spans, since one may straddle the period's end.
	tolerance := period / float64(len(angles)) / 4
	for n := len(order); folded[order[0]]+period-folded[order[n-1]] <= tolerance; {
		folded[order[0]] += period
		order = append(order[1:], order[0])
	}

	var directions []direction
	for first := 0; first < len(order); {
		end := first + 1
		for end < len(order) && folded[order[end]]-folded[order[first]] <= tolerance {
			end++
		}
		last, next := folded[order[end-1]], folded[order[0]]+period
		if end < len(order) {
			next = folded[order[end]]
		}
		directions = append(directions, direction{order[first:end], last - folded[order[first]], next - last})
		first = end
	}
	return directions
}

// usualGap returns the step of the scan around gap i: the second widest of its
// neighbours, so that one more wedge among them does not count.
func usualGap(directions []direction, i int) float64 {
	const reach = 8
	n := len(directions)
	if n == 1 {
		return directions[i].gap
	}
	var widest, second float64
	for d := 1; d < n; d++ {
		if d > reach {
			d = max(d, n-reach)
		}
		gap := directions[(i+d)%n].gap
		widest, second = max(widest, gap), max(second, min(widest, gap))
	}
	if n <= reach {
		return widest
	}
	return second
}
