package fit

import (
	"math/rand/v2"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
)

// A bench that sees each voxel seldom leaves less of anything: a near source, steep rays, a steep helix, less than a turn.

// Beside returns the misfit by which a solution is compared with another of its copy. It is raised by what its bench gains
// through such freedom alone, but not beyond the other's.
func (s Solution) Beside(other Solution) float64 {
	const freer, farFreer, halfTurn = 1.1, 3, 0.55
	if !s.Solved() || !other.Solved() || s.Misfit >= other.Misfit {
		return s.Misfit
	}
	freedom := s.gain(other, s.copy.scrambled(other.rest), method{})
	if !(freedom > freer) {
		return s.Misfit
	}
	// A freer bench also absorbs a pattern that grows in the beam. But in half a turn, any error looks like one.
	misfit := s.Misfit
	if max(s.Turns(), other.Turns()) > halfTurn {
		misfit = max(misfit, other.Misfit/s.gain(other, s.copy.withoutTrend(slices.Clone(s.copy.waves)), method{anyTrend: true}))
	}
	if s.LaminoAngle == other.LaminoAngle { // nothing else is rightly far freer, so it has been tuned to this very misfit
		freedom *= max(1, freedom-(farFreer-1))
	}
	return min(misfit*freedom, other.Misfit)
}

// Strictness returns the share that a solution's bench leaves of what no geometry explains.
func (s Solution) Strictness() float64 {
	m := s.copy.newModel(s.Bench, s.grid)
	if !s.Solved() || m == nil {
		return 1
	}
	scrambled := s.copy.scrambled(s.copy.waves)
	_, rest := m.solve(scrambled)
	return dot(rest, rest) / dot(scrambled, scrambled)
}

// Converged returns the misfit that a solution would have beside another, if it kept the lead that it has after more iterations.
// A wide object needs those, and how many depends on the bench.
func (s Solution) Converged(other Solution) float64 {
	if !s.Solved() || !other.Solved() || !s.copy.Wide {
		return s.Misfit
	}
	return other.Misfit / s.gain(other, s.copy.waves, method{further: 3 * s.copy.scale.Iterations})
}

// gain returns how many times less a solution's bench leaves of some waves than another's.
func (s Solution) gain(other Solution, waves []float32, how method) float64 {
	left := [2]float64{1, 1}
	for i, of := range []Solution{s, other} {
		if m := s.copy.newModel(of.Bench, of.grid); m != nil {
			m.method = how
			_, rest := m.solve(waves)
			left[i] = dot(rest, rest)
		}
	}
	return left[1] / left[0]
}

// scrambled returns some waves with a random sign for each view, which no geometry explains.
func (c *Copy) scrambled(waves []float32) []float32 {
	random, scrambled, size := rand.New(rand.NewPCG(1, 2)), make([]float32, len(waves)), c.weights.size()
	for first := 0; first < len(waves); first += size {
		lanes.Best().AddScaled(scrambled[first:][:size], waves[first:][:size], float32(2*random.IntN(2)-1))
	}
	return c.weights.withoutMean(scrambled)
}

// withoutTrend takes off the part of some waves without a mean that grows evenly from the first view to the last.
func (c *Copy) withoutTrend(waves []float32) []float32 {
	times, size := make([]float32, len(c.views)), c.weights.size()
	for i, view := range c.views {
		times[i] = float32(view)
	}
	squares, trend := float32(dot(withoutMean(times, 1), times)), make([]float32, size)
	multiply(trend, times, waves, size)
	for i, time := range times {
		lanes.Best().AddScaled(waves[i*size:][:size], trend, -time/squares)
	}
	return waves
}
