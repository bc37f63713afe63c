package survey

import (
	"fmt"
	"math"
	"slices"
)

// Wider is the warning for a truncated object.
const Wider = "an object wider than the detector gives no true values"

// CheckEdges returns warnings about the edges of a sample of attenuation, which
// should see air and read zero. FromIntensity says that it is the logarithm of a transmission.
// With an offset axis, the object is meant to cover one edge.
func CheckEdges(s Sample, fromIntensity, offsetAxis bool) []string {
	const fewestPoints, farFromAir = 8, 0.05
	if s.points() < fewestPoints {
		return nil
	}
	low, high := s.extremes()
	noise, edges := s.noise(), s.edges()
	air := edges[0]
	if edges[1].level() < air.level() {
		air = edges[1]
	}
	tolerance, baseline := farFromAir*max(high, -low), 0.0
	var warnings []string
	if air.steady(noise, high-low) || air.level() < 0 {
		baseline = air.level()
		worst := air.furthestView()
		switch {
		case fromIntensity && math.Abs(worst) > farFromAir+noise:
			warnings = append(warnings, fmt.Sprintf("air at the detector's edge has a transmission of %.3g, far from 1: "+
				"if the beam changed, give --air with columns that see only air; if the edge sees no air, %s", math.Exp(-worst), Wider))
		case !fromIntensity && math.Abs(baseline) > tolerance+noise:
			warnings = append(warnings, fmt.Sprintf("the detector's edge has an attenuation of %.3g, far from 0: "+
				"if it sees air, give --air with its columns; if not, %s", baseline, Wider))
		}
	}
	if fromIntensity {
		tolerance = max(tolerance, farFromAir)
	}
	if offsetAxis {
		edges = [2]edge{air, air}
	}
	if baseline == 0 || warnings == nil {
		if covered(edges, baseline+2*tolerance+3*noise) {
			warnings = append(warnings, "the object reaches the detector's edge, and "+Wider)
		}
	}
	return warnings
}

// furthestView returns the edge's level in the views that are furthest from zero, apart from single ones.
func (e edge) furthestView() float64 {
	levels := make([]float64, len(e.sample.rows[0]))
	for view := range levels {
		var rows []float64
		for _, lines := range e.sample.rows {
			rows = append(rows, e.of(lines[view]))
		}
		levels[view] = median(rows)
	}
	low, high := quantile(levels, 0.1), quantile(levels, 0.9)
	if -low > high {
		return low
	}
	return high
}

// covered reports whether an edge is above a level in several views of some row.
func covered(edges [2]edge, level float64) bool {
	for _, e := range edges {
		for levels := range slices.Chunk(e.sample.measure(e.of), len(e.sample.rows[0])) {
			if quantile(levels, 0.85) > level {
				return true
			}
		}
	}
	return false
}

// LooksLikeFullTurn reports whether a sample's last view repeats its first as it
// is, where a half turn would mirror it about an axis within reach columns of center.
func LooksLikeFullTurn(s Sample, center, reach float64) bool {
	views, points := len(s.rows[0]), s.points()
	if views < 8 || points < 16 {
		return false
	}
	unmirrored := func(point int) int { return point }
	same, furthest := s.distance(views-1, unmirrored), 0.0
	for view := 1; view < views-1; view++ {
		furthest = max(furthest, s.distance(view, unmirrored))
	}
	if !(same < 0.5*furthest) {
		return false
	}
	// Mirroring about an axis at point a takes point p to 2a-p.
	twice := func(column float64) float64 {
		return 2 * (column - float64(s.columns.Start) - float64(s.block-1)/2) / float64(s.block)
	}
	for sum := int(math.Floor(twice(center - reach))); float64(sum) < twice(center+reach)+1; sum++ {
		if s.distance(views-1, func(point int) int { return sum - point }) < 2*same {
			return false
		}
	}
	return true
}

// distance returns the mean squared difference between the first view and
// another whose points are moved, apart from an offset in each line.
func (s Sample) distance(view int, move func(point int) int) float64 {
	var total float64
	for _, lines := range s.rows {
		var sum, squares, n float64
		for point, value := range lines[0] {
			if other := move(point); other >= 0 && other < len(lines[view]) {
				d := value - lines[view][other]
				sum, squares, n = sum+d, squares+float64(d*d), n+1
			}
		}
		total += (squares - sum*sum/n) / n
	}
	return total
}
