package survey

import (
	"fmt"
	"math"

	"github.com/tomogl/tomogl/internal/volume/stack"
)

// The signals, as --signal names them.
const (
	Attenuation  = "attenuation"
	Transmission = "transmission"
	Counts       = "counts"
)

// brightestTransmission is the most that air may read and still count as near 1.
const brightestTransmission = 1.5

// Guess is what a sample without flats seems to measure.
type Guess struct {
	Signal string // empty if nothing decides it
	Reason string
	// Doubtful is set if no edge clearly sees air.
	Doubtful bool
}

// GuessSignal looks for air at either edge, and compares it with the object.
func GuessSignal(s Sample) Guess {
	low, high := s.Extremes()
	switch {
	case !finite(low):
		return Guess{Reason: "the samples that were looked at are all NaN or infinite"}
	case low < -0.1*math.Abs(high):
		return Guess{Signal: Attenuation, Reason: fmt.Sprintf("values reach %.3g, well below zero", low)}
	}
	return guessFromEdges(s.withoutBorders())
}

// candidate is an edge that may see air.
type candidate struct {
	level, slope, roughness float64
	steady, clear           bool
}

func guessFromEdges(s Sample) Guess {
	low, high := s.Extremes()
	noise := s.noise()
	var dark, bright *candidate
	brightEdges := 0
	for _, e := range s.edges() {
		v := e.compare(noise, high-low)
		c := &candidate{e.level(), e.slope(noise), e.roughness(noise), e.steady(noise, high-low), v.clear}
		brightEdges += max(0, v.sign)
		switch {
		case v.sign < 0 && (dark == nil || c.level < dark.level):
			dark = c
		case v.sign > 0 && c.level > 0 && (bright == nil || c.level > bright.level):
			bright = c
		}
	}
	switch {
	case dark != nil && (bright == nil || math.Abs(dark.level) <= 0.02*high):
		// Air has no attenuation. An edge that has much is inside the object, or a dim part of a beam.
		return Guess{Attenuation, fmt.Sprintf("the edge, at %.3g, is darker than the object", dark.level), dark.level > float64(0.15*high)+noise}
	case bright == nil:
		return Guess{Reason: "neither edge is clearly darker or brighter than the rest"}
	case dark != nil && dark.roughness < bright.roughness:
		return Guess{Reason: "one edge is darker than the rest and the other brighter"}
	}
	// The top of a wide object can be as even as air.
	even := dark == nil && bright.steady && bright.clear && bright.slope <= 0.003*(high-low)
	reason := fmt.Sprintf("the edge, at %.4g, is brighter than the object", bright.level)
	switch {
	case math.Abs(bright.level-1) <= min(0.1+noise, brightestTransmission-1):
		return Guess{Transmission, reason, dark != nil || !bright.steady}
	case bright.level <= brightestTransmission:
		return Guess{Transmission, reason, !even || brightEdges < 2}
	case !bright.steady:
		return Guess{Reason: "no edge sees air"}
	}
	return Guess{Counts, reason, !even}
}

// FindAir returns the columns to take as the flat in a sample of counts: the
// brighter edge, and the other if it is as bright. It reports whether they seem to see air.
func FindAir(s Sample) (columns []stack.Range, seesAir bool) {
	s = s.withoutBorders()
	low, high := s.Extremes()
	noise, edges := s.noise(), s.edges()
	best, other := edges[0], edges[1]
	if other.level() > best.level() || !finite(best.level()) {
		best, other = other, best
	}
	seesAir = best.steady(noise, high-low)
	if other.level() >= 0.98*best.level() && other.steady(noise, high-low) && other.columns() != best.columns() {
		return []stack.Range{edges[0].columns(), edges[1].columns()}, true
	}
	return []stack.Range{best.columns()}, seesAir
}

// Image returns the columns of a sample of intensities that lie inside any dark or empty borders.
func Image(s Sample) stack.Range { return s.withoutBorders().columns }
