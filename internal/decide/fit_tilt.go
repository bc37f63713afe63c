package decide

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/internal/measure/fit"
	"github.com/tomogl/tomogl/internal/setting"
)

// axisTilt is an axis that leans in the detector's plane.
type axisTilt struct{}

func (axisTilt) parameter() *fit.Parameter { return fit.Tilt }
func (axisTilt) row() *setting.Row         { return setting.Tilt.Row }
func (axisTilt) near(*check) bool          { return true }
func (axisTilt) starts(*check) []float64   { return nil }

func (t axisTilt) judge(ctx context.Context, c *check) bool {
	if setting.Tilt.Searches(c.given) && !c.searches(t) || c.inquiry.scan.Turns != 0 {
		return false
	}
	// The search for the center sees every column, so a wide detector's tilt may show only there, by so many standard errors.
	const unaided = 8
	e, found, free := c.evidence(ctx, fit.Tilt), c.axis, c.guesses(t) && !c.searches(t) && !c.warnedOfMotion
	drifts := free && found != nil && !found.Doubtful && found.Drifts(0, 1) && (e.gain > 0 || math.Abs(found.Tilt) > unaided*found.TiltError)
	matched := Measurement{Error: math.Inf(1)}
	if free {
		matched = t.matched(ctx, c)
	}
	switch {
	case matched.Value != 0 && !(drifts && found.TiltError < matched.Error) && !(e.decisive() && e.Accuracy/degree < matched.Error):
		settle(c.inquiry, setting.Tilt, number(matched.Value), setting.Guessed)
		c.Notef("fit: --tilt %g (found where opposite views overlap, to about %g)", matched.Value, matched.Error)
		c.found[setting.Tilt.JSON] = matched
	case drifts && (!e.decisive() || found.TiltError < e.Accuracy/degree) && (matched.Value != 0 || c.allows(ctx, fit.Tilt, found.Tilt*degree)):
		settle(c.inquiry, setting.Tilt, setting.Number{Word: setting.Auto}, setting.Guessed)
	case !c.searches(t) && e.gain > 0 && e.gain < 2 && matched.Value == 0 && c.skewsMean():
	default:
		adopt(ctx, c, t, setting.Tilt, inDegrees, number)
	}
	return false
}

// matched returns the tilt at which opposite views match, in degrees, if that is clear and moves the volume's rim enough to matter.
func (axisTilt) matched(ctx context.Context, c *check) Measurement {
	const understated, slight, bias = 1.5, 0.4, 0.02 // the last two in columns, at the rim
	m, rim := c.opposites(ctx), max(c.rim(), float64(c.stated.Rows)*c.stated.PixelHeight/2)
	within := float64(understated*m.TiltError) + bias/rim
	if change := math.Abs(m.Tilt - c.stated.Tilt); !(change > max(4*within, slight/rim) || change > max(3*within, 1/rim)) {
		return Measurement{Error: math.Inf(1)}
	}
	return toError(m.Tilt/degree, within/degree)
}

// skewsMean reports whether the best solution's tilt spoils the symmetry of a full turn's mean. That has the sample's round part,
// which the fit leaves out.
func (c *check) skewsMean() bool {
	const clearly = 2
	with, _ := c.copy.Asymmetry(c.best.Bench)
	without, _ := c.copy.Asymmetry(fit.Tilt.With(c.best.Bench, c.stated.Tilt))
	return c.best.Turns() > 0.9 && with > clearly*without
}

// allows reports whether the frames fit a parameter's value about as well as the best solution.
func (c *check) allows(ctx context.Context, p *fit.Parameter, value float64) bool {
	const aboutAsWell = 1.1
	return c.best.Solved() && c.copy.Refine(ctx, c.copy.Solve(p.With(c.best.Bench, value)), []*fit.Parameter{fit.Center}, nil).Misfit < aboutAsWell*c.best.Misfit
}
