package survey

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/notice"
)

// Wider is the warning for a truncated object.
const Wider = "an object wider than the detector gives no true values: rely on its shapes alone, or scan a wider field"

// CheckEdges returns warnings about the edges of a sample of attenuation, which
// should see air and read zero. FromIntensity says that it is the logarithm of a transmission.
// With an offset axis, the object is meant to cover one edge. Levelled says that --air was given.
func CheckEdges(s Sample, fromIntensity, offsetAxis, levelled bool) []notice.Warning {
	const fewestPoints, farFromAir = 8, 0.05
	if s.points() < fewestPoints {
		return nil
	}
	low, high := s.Extremes()
	noise, edges := s.noise(), s.edges()
	air := edges[0]
	if edges[1].level() < air.level() {
		air = edges[1]
	}
	tolerance, baseline := farFromAir*max(high, -low), 0.0
	var warnings []notice.Warning
	if air.steady(noise, high-low) || air.level() < 0 {
		baseline = air.level()
		worst, remedy := air.furthestView(), "give --air with columns that see only air"
		if levelled {
			remedy = "the columns that stand for air may see the object, or the beam is uneven"
		}
		switch {
		case fromIntensity && math.Abs(worst) > farFromAir+noise:
			warnings = append(warnings, notice.AirLevel.Warningf(
				"air at the detector's edge has a transmission of %.3g, far from 1: if it sees air, %s; if not, %s",
				math.Exp(-worst), remedy, Wider))
		case !fromIntensity && math.Abs(baseline) > tolerance+noise:
			warnings = append(warnings, notice.AirLevel.Warningf(
				"the detector's edge has an attenuation of %.3g, far from 0: if it sees air, %s; if not, %s",
				baseline, remedy, Wider))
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
