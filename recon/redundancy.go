package recon

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// weighting makes every line through the object count once, however often it was measured.
type weighting struct {
	views []float64 // the angle that each view covers
	// columns multiplies a line before it is filtered. It is nil, or has one row
	// for all views, or one for each.
	columns  []float32
	warnings []string
}

func newWeighting(s Settings) (weighting, error) {
	// Opposite views of a parallel beam see the same lines.
	period := 2 * math.Pi
	if s.Geometry == Parallel && !s.OffsetAxis {
		period = math.Pi
	}
	c := cover(s.Angles, period)
	w := weighting{views: c.weights}
	if c.directions == 1 && len(s.Angles) > 2 {
		w.warnings = append(w.warnings, fmt.Sprintf("all %d views look along the same direction: check the angles and their unit", len(s.Angles)))
	}
	needed, missing := period, c.missing
	switch {
	case s.OffsetAxis:
		if c.missing > math.Pi/4 || c.directions < 3 {
			return w, fmt.Errorf("an offset axis needs a full turn, but the views cover %.4g degrees: check the angles", (period-c.missing)/degree)
		}
		w.columns = overlapWeights(s)
	case s.Geometry == Parallel:
	case c.wedge == 0:
		for view := range w.views {
			w.views[view] /= 2
		}
	default:
		const mostWeights = 1 << 28
		if len(s.Angles)*s.Columns > mostWeights {
			return w, fmt.Errorf("a short scan of %d views and %d columns is too large: their product may be %d", len(s.Angles), s.Columns, mostWeights)
		}
		_, far := s.sides()
		needed = math.Pi + float64(2*exact.Atan((far-0.5)/s.distance()))
		missing = c.missing - c.wedge
		// The outermost columns may lack a fraction of a step.
		if short := needed - (period - c.wedge); short > degree {
			missing += short
		}
		w.columns = parkerWeights(s, c.start, period-c.wedge)
	}
	if missing > 0 {
		w.warnings = append(w.warnings, fmt.Sprintf(
			"the views cover %.4g degrees and %.4g are needed, so a wedge of angles is missing: slices will be smeared and their values too low",
			(period-c.missing)/degree, needed/degree))
	}
	return w, nil
}

// ofView returns the weights of a view's columns, or nil.
func (w weighting) ofView(view, columns int) []float32 {
	return contract.ViewRow(w.columns, view, columns)
}

// rise goes smoothly from 0 at x = 0 to 1 at x = 1, and rise(x) + rise(1-x) is 1.
func rise(x float64) float64 {
	if x >= 1 {
		return 1
	}
	sin, _ := exact.SincosTurns(max(x, 0) / 4)
	return sin * sin
}

// overlapWeights fades each view out towards the near end of the detector, as
// the opposite view fades in (Wang, Medical Physics 29, 2002).
func overlapWeights(s Settings) []float32 {
	near, _ := s.sides()
	reach := near - 0.5 // the end column gets no weight, so edge padding continues it with zeros
	if s.Center > Middle(s.Columns) {
		reach = -reach
	}
	weights := make([]float32, s.Columns)
	for k := range weights {
		weights[k] = float32(rise((1 + (float64(k)-s.Center)/reach) / 2))
	}
	return weights
}

// parkerWeights shares the rays that a short scan measures twice between its
// start and its end (Parker, Medical Physics 9, 1982). The ray at the fan angle g
// of the view at b is measured again at -g in the view at b + pi - 2g.
func parkerWeights(s Settings, start, span float64) []float32 {
	fan := make([]float64, s.Columns)
	for k := range fan {
		fan[k] = 2 * exact.Atan((float64(k)-s.Center)/s.distance())
	}
	weights := make([]float32, len(s.Angles)*s.Columns)
	_ = parallel.For(context.Background(), 0, len(s.Angles), func(_, view int) error { // nothing here fails
		b := fold(s.Angles[view]-start, 2*math.Pi)
		for k, twice := range fan {
			weight := 1.0
			if opening := span - math.Pi + twice; b < opening {
				weight = rise(b / opening)
			} else if closing := span - math.Pi - twice; span-b < closing {
				weight = rise((span - b) / closing)
			}
			weights[view*s.Columns+k] = float32(weight)
		}
		return nil
	})
	return weights
}
