package survey

import (
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/stack"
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
	low, high := s.extremes()
	switch {
	case !finite(low):
		return Guess{Reason: "the samples that were looked at are all NaN or infinite"}
	case low < -0.1*math.Abs(high):
		return Guess{Signal: Attenuation, Reason: fmt.Sprintf("values reach %.3g, well below zero", low)}
	}
	s = s.withoutBorders()
	low, high = s.extremes()
	noise := s.noise()
	var dark, bright *edge
	for _, e := range s.edges() {
		switch side := e.side(noise, high-low); {
		case side < 0 && (dark == nil || e.level() < dark.level()):
			dark = &e
		case side > 0 && (bright == nil || e.level() > bright.level()):
			bright = &e
		}
	}
	switch {
	case dark != nil && (bright == nil || math.Abs(dark.level()) <= 0.02*high):
		return Guess{Attenuation, fmt.Sprintf("the edge, at %.3g, is darker than the object", dark.level()), !dark.steady(noise, high-low)}
	case bright == nil:
		return Guess{Reason: "neither edge is clearly darker or brighter than the rest"}
	case dark != nil && dark.roughness(noise) < bright.roughness(noise):
		return Guess{Reason: "one edge is darker than the rest and the other brighter"}
	}
	return bright.asAir(bright.steady(noise, high-low), dark != nil)
}

// side returns -1 if the edge is the darkest part of the sample, +1 if it is the brightest, else 0.
func (e edge) side(noise, contrast float64) int {
	lines := slices.Concat(e.sample.rows...)
	if !e.steady(noise, contrast) {
		// The object covers it, and may make it bright or dark by chance.
		return e.contrast(lines, noise, 20)
	}
	if side := e.contrast(lines, noise, 4); side != 0 {
		return side
	}
	// A faint object shows only in the mean of many lines.
	return e.contrast([][]float64{profile(lines)}, noise/math.Sqrt(float64(len(lines))), 10)
}

// asAir returns what follows if a bright edge is air.
func (e edge) asAir(steady, contested bool) Guess {
	level := e.level()
	reason := fmt.Sprintf("the edge, at %.4g, is brighter than the object", level)
	switch {
	case level > brightestTransmission && !steady:
		return Guess{Reason: "no edge sees air"}
	case level > brightestTransmission:
		return Guess{Counts, reason, contested}
	}
	return Guess{Transmission, reason, (contested || !steady) && math.Abs(level-1) > 0.05}
}

// FindAir returns the columns to take as the flat in a sample of counts: the
// brighter edge, and the other if it is as bright. It reports whether they seem to see air.
func FindAir(s Sample) (columns []stack.Range, seesAir bool) {
	s = s.withoutBorders()
	low, high := s.extremes()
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
