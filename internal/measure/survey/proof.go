package survey

import "math"

// The checks of this file tell a contradiction from a suspicion. Only the first may stop a run.

// Covered reports for the left and the right edge of a sample of attenuation whether the object reaches it.
func Covered(s Sample) (left, right bool) {
	const share = 0.1
	_, high := s.Extremes()
	level, edges := float64(share*high)+float64(3*s.noise()), s.edges()
	return covered([2]edge{edges[0], edges[0]}, level), covered([2]edge{edges[1], edges[1]}, level)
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
