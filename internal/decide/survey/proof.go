package survey

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// The checks of this file tell a contradiction from a suspicion. Only the first may stop a run.

// Covered reports for the left and the right edge of a sample of attenuation whether the object reaches it.
func Covered(s Sample) (left, right bool) {
	const share = 0.1
	_, high := s.Extremes()
	level, edges := share*high+3*s.noise(), s.edges()
	return covered([2]edge{edges[0], edges[0]}, level), covered([2]edge{edges[1], edges[1]}, level)
}

// InSight reports whether both edges of a sample of attenuation see air. If not, a symmetric object may fit any span.
func InSight(s Sample) bool {
	left, right := Covered(s)
	return !left && !right
}

// NotAFullTurn reports whether the views that lie half the scan apart fail to mirror each other, however they are
// shifted, or lie too far apart for a drift. A round object that drifts in a full turn passes for half of one.
func NotAFullTurn(s Sample) bool {
	const farWorse, beyondDrift = 3, 0.2 // the second is a share of the detector
	const grid = 0.25                    // as in FitsBetter
	s = s.withoutStripes().coarse()
	if centers, _ := s.moments(); centers != nil && slices.Max(centers)-slices.Min(centers) > beyondDrift*float64(s.points()) {
		return true
	}
	views := len(s.rows[0])
	var opposite float64
	for view := range views / 2 {
		opposite += s.mirrorMisfit([][2]int{{view, view + views/2}}) / float64(views/2)
	}
	return opposite-grid*s.steepness() > farWorse*s.mirrorMisfit([][2]int{{0, views - 1}})
}

// EndsSeeAir reports whether the level of a raw sample's first view is that of air, in attenuation or transmission.
// A foil that fills the detector has blank views too, but at another level.
func EndsSeeAir(s Sample) bool {
	const near = 0.05 // of the usual distance from that level
	level := mean(s.rows[len(s.rows)/2][0])
	var distances []float64
	for _, line := range s.rows[len(s.rows)/2] {
		distances = append(distances, math.Abs(mean(line)-level))
	}
	return min(math.Abs(level), math.Abs(level-1)) < near*quantile(distances, 0.85)
}

// TurnsUpAndDown reports whether the object's height, or its extent, follows a sinusoid of the angles or of twice
// those, which may only be assumed. Neither a beam that wanders nor a sample that sags does.
func TurnsUpAndDown(s Sample, angles []float64) bool {
	const farBetter = 25 // than a straight line
	var profiles [][]float64
	for view := range s.rows[0] {
		var means []float64
		for _, lines := range s.rows {
			means = append(means, mean(lines[view]))
		}
		profiles = append(profiles, means)
	}
	centers, variances := Sample{rows: [][][]float64{profiles}}.moments()
	follows := func(values []float64, rate float64) bool {
		start, slope := stat.LinearRegression(angles, values, nil, false)
		rest := slices.Clone(values)
		floats.AddScaled(rest, -slope, angles)
		floats.AddConst(-start, rest)
		return floats.Dot(rest, rest)/float64(len(rest)) > farBetter*min(sinusoidMisfit(values, angles, rate), sinusoidMisfit(values, angles, 2*rate))
	}
	return centers != nil && (follows(centers, 1) || follows(variances, 2))
}
