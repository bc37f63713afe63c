package survey

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/notice"
)

// Wider is the warning for a truncated object.
const Wider = "an object wider than the detector gives no true values"

// CheckEdges returns warnings about the edges of a sample of attenuation, which
// should see air and read zero. FromIntensity says that it is the logarithm of a transmission.
// With an offset axis, the object is meant to cover one edge.
func CheckEdges(s Sample, fromIntensity, offsetAxis bool) []notice.Warning {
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
	var warnings []notice.Warning
	if air.steady(noise, high-low) || air.level() < 0 {
		baseline = air.level()
		worst := air.furthestView()
		switch {
		case fromIntensity && math.Abs(worst) > farFromAir+noise:
			warnings = append(warnings, notice.AirLevel.Warningf(
				"air at the detector's edge has a transmission of %.3g, far from 1: "+
					"if the beam changed, give --air with columns that see only air; if the edge sees no air, %s",
				math.Exp(-worst), Wider))
		case !fromIntensity && math.Abs(baseline) > tolerance+noise:
			warnings = append(warnings, notice.AirLevel.Warningf(
				"the detector's edge has an attenuation of %.3g, far from 0: "+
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
			warnings = append(warnings, notice.Truncated.Warningf("the object reaches the detector's edge, and %s", Wider))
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
	// A symmetric view matches both ways, but for what the pixel grid leaves.
	const grid = 0.01
	s = s.withoutStripes()
	same, furthest := s.changes()
	return same < 0.5*furthest && s.mirrorDistance(len(s.rows[0])-1, center, reach) > float64(2*same)+float64(grid*furthest)
}

// LooksLikeHalfTurn reports whether a sample's last view mirrors its first about an axis within
// reach columns of center, where in a full turn it would repeat it, and the middle one would mirror it.
func LooksLikeHalfTurn(s Sample, center, reach float64) bool {
	s = s.withoutStripes()
	same, furthest := s.changes()
	if !finite(same) {
		return false
	}
	views := len(s.rows[0])
	misfit := min(same, s.mirrorDistance(views/2, center, reach))
	return misfit > 0.05*furthest && s.mirrorDistance(views-1, center, reach) < misfit/4
}

// changes returns the distances from the first view to the last, and to the furthest between
// them. They are NaN if the sample is too small to tell.
func (s Sample) changes() (last, furthest float64) {
	views := len(s.rows[0])
	if views < 8 || s.points() < 16 {
		return math.NaN(), math.NaN()
	}
	unmirrored := func(point int) int { return point }
	for view := 1; view < views-1; view++ {
		furthest = max(furthest, s.distance(view, unmirrored))
	}
	return s.distance(views-1, unmirrored), furthest
}

// mirrorDistance returns the least distance from the first view to another's mirror image about an axis within reach columns of center.
func (s Sample) mirrorDistance(view int, center, reach float64) float64 {
	// Mirroring about an axis at point a takes point p to 2a-p.
	twice := func(column float64) float64 {
		return 2 * (column - float64(s.columns.Start) - float64(s.block-1)/2) / float64(s.block)
	}
	least := math.Inf(1)
	for sum := int(math.Floor(twice(center - reach))); float64(sum) < twice(center+reach)+1; sum++ {
		if d := s.distance(view, func(point int) int { return sum - point }); d < least {
			least = d
		}
	}
	return least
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
