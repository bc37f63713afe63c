package recon

import (
	"cmp"
	"fmt"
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

// viewWeights returns the angle that each view covers. Opposite views see the
// same lines, so angles count modulo a half turn. A direction covers half the
// gap on either side, and its views share that equally. The weights add up to pi
// unless a wedge is missing, which the views beside it cannot stand in for.
func viewWeights(angles []float64) (weights []float64, warnings []string) {
	directions := groupDirections(angles)
	gaps := make([]float64, len(directions))
	missing := 0.0
	for i, d := range directions {
		gaps[i] = d.gap
		if usual := usualGap(directions, i); d.gap > max(4*usual, 3*degree) {
			gaps[i] = usual
			missing += d.gap - usual
		}
	}
	weights = make([]float64, len(angles))
	for i, d := range directions {
		covered := d.width + float64((gaps[i]+gaps[(i+len(gaps)-1)%len(gaps)])/2)
		for _, view := range d.views {
			weights[view] = covered / float64(len(d.views))
		}
	}
	switch {
	case len(directions) == 1 && len(angles) > 2:
		warnings = append(warnings, fmt.Sprintf("all %d views look along the same direction: check the angles and their unit", len(angles)))
	case missing > 0:
		warnings = append(warnings, fmt.Sprintf(
			"the views cover %.4g of 180 degrees, and a wedge of %.4g is missing: slices will be smeared and their values too low",
			180-missing/degree, missing/degree))
	}
	return weights, warnings
}

// groupDirections sorts the views by their angle modulo a half turn, and joins
// those that are much closer than the mean step.
func groupDirections(angles []float64) []direction {
	folded, order := make([]float64, len(angles)), make([]int, len(angles))
	for view, angle := range angles {
		order[view], folded[view] = view, math.Mod(angle, math.Pi)
		if folded[view] < 0 {
			folded[view] += math.Pi
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(folded[a], folded[b]) })

	// Start after a gap that no direction spans, since one may straddle 0 and pi.
	tolerance := math.Pi / float64(len(angles)) / 4
	for n := len(order); folded[order[0]]+math.Pi-folded[order[n-1]] <= tolerance; {
		folded[order[0]] += math.Pi
		order = append(order[1:], order[0])
	}

	var directions []direction
	for first := 0; first < len(order); {
		end := first + 1
		for end < len(order) && folded[order[end]]-folded[order[first]] <= tolerance {
			end++
		}
		last, next := folded[order[end-1]], folded[order[0]]+math.Pi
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
