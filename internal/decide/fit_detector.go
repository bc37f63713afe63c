package decide

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/fit"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// centerRow is a cone whose central ray meets another row.
type centerRow struct{}

func (centerRow) parameter() *fit.Parameter { return fit.CenterRow }
func (centerRow) row() *setting.Row         { return setting.CenterRow.Row }

// An unknown object cannot tell it from a laminography angle.
func (centerRow) near(c *check) bool { return c.best.LaminoAngle == 0 }

func (r centerRow) starts(c *check) []float64 {
	if rows := float64(c.stated.Rows); r.near(c) {
		return []float64{-0.4 * rows, -0.2 * rows, 0.2 * rows, 0.4 * rows}
	}
	return nil
}

func (r centerRow) judge(ctx context.Context, c *check) bool {
	adopt(ctx, c, r, setting.CenterRow, func(offset float64) float64 { return geometry.Middle(c.stated.Rows) + offset }, number)
	return false
}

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
	case !c.searches(t) && e.gain > 0 && c.skewsMean():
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

// detectorSlant is a detector that is not square to the ray through the axis, as after a sideways move of the stage.
type detectorSlant struct{}

func (detectorSlant) parameter() *fit.Parameter { return fit.Slant }
func (detectorSlant) row() *setting.Row         { return setting.Slant.Row }
func (detectorSlant) near(*check) bool          { return true }
func (detectorSlant) starts(*check) []float64   { return nil }

func (s detectorSlant) judge(ctx context.Context, c *check) bool {
	if setting.OffsetAxis.In(c.given) { // most rays are measured once, so the copy fits almost any slant
		if (c.searches(s) || c.guesses(s)) && c.bench.Level() {
			s.judgeOverlap(ctx, c)
		}
		return false
	}
	// A moved stage adds a slant of its own.
	adopt(ctx, c, s, setting.Slant, func(slant float64) float64 { return (slant-c.stated.Slant)/degree + setting.Slant.In(c.trial) }, same)
	return false
}

// judgeOverlap settles the slant of an offset axis, from the few columns that opposite views share.
func (s detectorSlant) judgeOverlap(ctx context.Context, c *check) {
	const errors, ofTwo, slight, harmful = 5, 3, 0.2, 0.5 // the last two in columns, at the rim
	f, setup, stated := c.finder, c.bench.Setup, c.stated.Slant/degree
	setup.RowOffset = c.best.RowOffset
	var slant, within float64
	if f.Bench, c.err = geometry.New(setup); c.err == nil {
		slant, within, c.err = f.FindSlant(ctx, c.best.MiddleCenter(), c.best.Tilt/degree)
	}
	rim := max(c.best.Center-float64(f.InUse.Start), float64(f.InUse.Stop)-c.best.Center)
	column := fit.Slant.Pixel(c.best.Bench, rim) / degree
	least := slight * column
	ofStage := exact.Atan((c.best.Center-geometry.Middle(setup.Columns))*c.stated.Convergence) / degree
	m := toError(slant-stated+setting.Slant.In(c.trial), within)
	mayBeStage := stated == 0 && math.Abs(ofStage) > least && !(math.Abs(slant-ofStage) > ofTwo*within)
	switch {
	case c.err != nil:
		return
	case mayBeStage && math.Abs(slant) > (ofTwo+0.5)*within && math.Abs(slant) > 2*math.Abs(slant-ofStage):
		m.Value = units.Round(ofStage, 100)
		c.Notef("fit: --slant %g (opposite views show that the stage was moved sideways, and not the detector)", m.Value)
	case c.searches(s) && !(within < column):
		c.warnUnshown(setting.Slant.Row)
		return
	case c.searches(s) || math.Abs(slant-stated) > max(least, errors*within) && within < harmful*column:
		c.Notef("fit: --slant %g (found where opposite views overlap, to about %g)", m.Value, m.Error)
	case math.Abs(slant-stated) > max(harmful*column, ofTwo*within):
		c.Warnf(notice.Calibration, "opposite views suggest --slant %g, but only to about %g: compare the rim of a slice with that", m.Value, m.Error)
		return
	case mayBeStage && math.Abs(ofStage) > harmful*column && !(math.Abs(slant-ofStage) > (ofTwo-1)*within):
		c.Warnf(notice.Calibration, "the overlap of this offset axis is too narrow or too plain to show what was moved, which puts the rim of the slices "+
			"%.2g pixels in doubt: give --slant 0 for a detector that was moved, as is assumed, or --slant %.3g for a stage", math.Abs(ofStage)/column, ofStage)
		return
	case mayBeStage:
		c.Notef("slant: none, as for a detector that was moved; the frames cannot tell that from a moved stage, which needs --slant %.3g", ofStage)
		return
	default:
		if stated == 0 && !(errors*within < least) {
			c.Notef("slant: none, but the overlap of this offset axis cannot show a small one; give --slant if the bench has one")
		}
		return
	}
	settle(c.inquiry, setting.Slant, m.Value, setting.Guessed)
	c.found[setting.Slant.JSON] = m
}

// sourceDistance is a source that is nearer or farther than is stated, or a point source where none is.
type sourceDistance struct{}

func (sourceDistance) parameter() *fit.Parameter { return fit.Convergence }
func (sourceDistance) row() *setting.Row         { return setting.SourceDetector.Row }
func (sourceDistance) near(*check) bool          { return true }

func (sourceDistance) starts(c *check) []float64 {
	near := 0.5 / float64(c.stated.Columns)
	if c.stated.Convergence == 0 {
		return []float64{-near, near}
	}
	return []float64{c.stated.Convergence / 2, 2 * c.stated.Convergence}
}

func (s sourceDistance) judge(ctx context.Context, c *check) bool {
	e := c.evidence(ctx, fit.Convergence)
	if c.stated.Convergence != 0 {
		stated := float64(setting.SourceDetector.In(c.trial))
		adopt(ctx, c, s, setting.SourceDetector, func(convergence float64) float64 { return stated * c.stated.Convergence / convergence }, length,
			func(m Measurement) string {
				return fmt.Sprintf(", with --source-axis %v if the magnification is right", length(toError(m.Value/c.bench.Magnification(), m.Error).Value))
			})
		return false
	}
	if !e.notable() {
		return false
	}
	// A sample that sways twice in a turn moves much as a point source would show it, but leaves more.
	const nearlyAll = 8
	proven := e.gross() && (e.gain > nearlyAll || !c.aboveNoise(ctx, c.best.Misfit))
	c.Warnf(notice.StopIf(proven, notice.Geometry, notice.Calibration), "the frames fit a point source about %.0f pixels from the detector "+
		"better than a parallel beam, which smears the slices: give --geometry cone or fan with its distances%s%s", 1/math.Abs(e.Value),
		map[bool]string{true: ", and --angles with the opposite sign"}[e.Value < 0], map[bool]string{false: "; if the sample swayed, give --shifts auto"}[proven])
	return true
}
