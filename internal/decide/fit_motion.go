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

// movingViews is jitter or drift: each view has a shift of its own.
type movingViews struct{}

// moving reports whether such shifts explain much of the misfit, and are large enough to matter.
func (c *check) moving() bool {
	const pixels, harm = 0.25, 0.15 // the last as a shift along the rows: one across them does none to a rod
	share, m := 0.35, c.best.Motion()
	if c.bench.Orbit == geometry.Laminography { // whose volume absorbs most of a shift
		share = 0.12
	}
	if c.scan.BeamMoves { // whose patterns shift too
		share += 0.1
	}
	return m.Share > share && m.Usual > share/2 && math.Hypot(m.Pixels[0], m.Pixels[1]) > pixels && c.copy.Pixels(m.Share*c.best.Misfit) > harm
}

func (movingViews) judge(_ context.Context, c *check) bool {
	if c.moving() {
		m := c.best.Motion()
		c.warnOfMotion(fmt.Sprintf("the views move against each other, by at least %.2f columns and %.2f rows", m.Pixels[0], m.Pixels[1]))
	}
	return false
}

// warnOfMotion tells how the sample moves, unless the run has shifts or has been told of some. It returns false.
func (c *check) warnOfMotion(how string) bool {
	if setting.Shifts.AtPreset(c.given) && c.inquiry.scan.Shifts == nil && !c.warnedOfMotion {
		remedy := "--shifts auto"
		if !setting.Series.AtPreset(c.given) {
			remedy = "--shifts a table, or --series fewer views if the sample changes within a step"
		}
		c.Warnf(notice.Motion, "%s, which smears the slices: give %s", how, remedy)
	}
	c.warnedOfMotion = true
	return false
}

// unlikeTurns is a scan of several turns, in which the views at one angle differ.
type unlikeTurns struct{}

func (unlikeTurns) judge(ctx context.Context, c *check) bool {
	const gross = 0.02
	var r fit.Repeats
	if c.bench.Pitch != 0 || c.searches(helix{}) || c.best.Stretch != 1 && c.inquiry.scan.AnglesGuessed || c.poses != nil {
		return false
	}
	if r, c.err = c.copy.Repeats(ctx, 2*grossMisfit); r.Pixels < grossPixels {
		return false
	}
	if r.Moved || c.warnedOfMotion {
		return c.warnOfMotion(fmt.Sprintf("the sample has moved by about %.2g pixels between the first turn and the last", r.Pixels))
	}
	var rows float64
	proven := r.OfDetail > gross && c.aboveNoise(ctx, r.OfDetail/2)
	if proven && c.err == nil {
		rows, c.err = c.copy.Climb(ctx)
	}
	if rows != 0 {
		const within = 0.03
		helix{}.stop(c, Measurement{rows * c.stated.PixelHeight, within * math.Abs(rows) * c.stated.PixelHeight})
	} else if !setting.Shifts.Searches(c.given) {
		c.Warnf(notice.StopIf(proven, notice.UnlikeTurns, notice.DoubtfulTurns), "the first and the last turn show different things at the same angles, and one volume would average them: "+
			"give --series auto for a sample that changes, --pitch for a helix, or --views for one turn")
	}
	return proven
}

// unlikeHalves is a full turn that nothing else explains, though half of it is explained.
type unlikeHalves struct{}

func (unlikeHalves) judge(ctx context.Context, c *check) bool {
	const farBetter, least = 8, 0.05
	if !c.bench.PlanarRows() || c.best.Turns() < 0.9 || c.warnedOfMotion || c.fitsAnything() || c.best.Misfit < least || !c.aboveNoise(ctx, c.best.Misfit) {
		return false
	}
	scale, scan := quickScale, c.scan
	scale.Turns, scan.Bench = 0.45, c.best.Bench
	if half := c.load(ctx, scan, scale); half != nil {
		defer half.Close()
		if half.Solve(scan.Bench).Misfit < c.best.Misfit/farBetter {
			c.Warnf(notice.OppositeViews, "opposite views disagree, which smears the slices: the sample may have changed or moved, "+
				"so try --series auto or --shifts auto, and check the angles and the geometry")
		}
	}
	return false
}

// sidewaysDrift is a sample, or an axis, that moves along the rows at an even pace.
type sidewaysDrift struct{}

func (sidewaysDrift) parameter() *fit.Parameter { return fit.Drift }

// In half a turn it cannot be told from another center.
func (sidewaysDrift) near(c *check) bool { return c.best.Turns() > 0.7 }

func (d sidewaysDrift) starts(c *check) []float64 {
	if width := float64(c.stated.Columns); d.near(c) {
		return []float64{-0.12 * width, -0.06 * width, 0.06 * width, 0.12 * width}
	}
	return nil
}

func (sidewaysDrift) judge(ctx context.Context, c *check) bool {
	if e := c.evidence(ctx, fit.Drift); e.notable() {
		c.warnOfMotion(fmt.Sprintf("the sample drifts sideways, by about %.2g columns", math.Abs(e.Value)*c.best.Turns()))
	}
	return false
}
