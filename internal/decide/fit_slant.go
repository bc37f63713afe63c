package decide

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/fit"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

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
	case c.searches(s) || math.Abs(slant-stated) > max(least, errors*within) && within < max(harmful*column, math.Abs(slant-stated)/(2*errors)):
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
