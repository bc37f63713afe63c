package decide

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/internal/measure/fit"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// axisTilt is an axis that leans in the detector's plane.
type axisTilt struct{}

func (axisTilt) parameter() *fit.Parameter { return fit.Tilt }
func (axisTilt) row() *setting.Row         { return setting.Tilt.Row }
func (axisTilt) near(*check) bool          { return true }
func (axisTilt) starts(*check) []float64   { return nil }

func (t axisTilt) judge(ctx context.Context, c *check) bool {
	// The search for the center sees every column, so a wide detector's tilt may show only there, by so many standard errors.
	const unaided = 8
	switch e, found := c.evidence(ctx, fit.Tilt), c.axis; {
	case setting.Tilt.Searches(c.given) && !c.searches(t) || c.inquiry.scan.Turns != 0:
	case c.guesses(t) && !c.searches(t) && !c.warnedOfMotion && found != nil && !found.Doubtful && found.Drifts(0, 1) &&
		(e.gain > 0 || math.Abs(found.Tilt) > unaided*found.TiltError) && (!e.decisive() || found.TiltError < e.Accuracy/degree) && c.allows(ctx, fit.Tilt, found.Tilt*degree):
		settle(c.inquiry, setting.Tilt, setting.Number{Word: setting.Auto}, setting.Guessed)
	case !c.searches(t) && e.gain > 0 && e.gain < 2 && c.skewsMean():
	case !e.decisive() && !e.notable() && !c.warnedOfMotion && t.hinted(c, 5):
		c.Warnf(notice.Calibration, "half a turn shows a tilt only where its ends meet, and those suggest --tilt %.2g: compare the top and bottom slices with that", e.Value/degree)
	default:
		adopt(ctx, c, t, setting.Tilt, inDegrees, number)
	}
	return false
}

// hinted reports whether half a turn, in which a tilt removes little of the misfit, shows a small one by so many standard errors.
func (t axisTilt) hinted(c *check, errors float64) bool {
	const halfTurn, least = 0.55, 0.02
	e, fitted := c.best.Estimates[fit.Tilt]
	change := math.Abs(e.Value - c.stated.Tilt)
	rim := change * float64(c.finder.InUse.Len()) / 2
	return fitted && c.guesses(t) && !c.searches(t) && c.bench.Level() && c.best.Turns() < halfTurn && !c.scan.Wide &&
		change > errors*e.Error && rim > 0.5 && rim < 3 && e.Rise*change*change > least*c.best.Misfit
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
