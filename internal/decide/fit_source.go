package decide

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/geometry"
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
	// In less than a turn of a wide object, so does a wavering beam.
	const nearlyAll = 8
	proven := e.gross() && (!c.scan.Wide || c.stated.Turns() > 0.9) && (e.gain > nearlyAll || !c.aboveNoise(ctx, c.best.Misfit))
	c.Warnf(notice.StopIf(proven, notice.Geometry, notice.Calibration), "the frames fit a point source about %.0f pixels from the detector "+
		"better than a parallel beam, which smears the slices: give --geometry cone or fan with its distances%s%s", 1/math.Abs(e.Value),
		map[bool]string{true: ", and --angles with the opposite sign"}[e.Value < 0], map[bool]string{false: "; if the sample swayed, give --shifts auto"}[proven])
	return true
}
