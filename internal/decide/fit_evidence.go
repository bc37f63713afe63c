package decide

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/fit"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// evidence is how strongly the frames speak for another value of a parameter than the stated one.
type evidence struct {
	fit.Estimate
	// gain is the misfit that it removes, as a multiple of what is left. Pixels is the shift that would cause as much.
	// Rim is how many columns it moves the rim of the volume by.
	gain, pixels, rim float64
}

// evidence returns that for a parameter. It is 0 unless the value is many standard errors from the stated one, so
// a parameter gets none for a freedom that fits anything.
func (c *check) evidence(ctx context.Context, p *fit.Parameter) (e evidence) {
	const errors, least = 5, 0.05
	e.Estimate = c.best.Estimates[p]
	change := e.Value - p.In(c.stated)
	gain := float64(e.Rise * change * change)
	if c.fitsAnything() || !(math.Abs(change) > max(errors*e.Error, 2*e.Accuracy) && gain > least*c.best.Misfit) {
		return e
	}
	stated := c.without(p)
	left := c.left(ctx, stated)
	if c.onlyDrifts(c.best, p) && c.aboveNoise(ctx, stated.Misfit) && stated.Misfit < 10*grossMisfit { // more is not from the ends alone
		left = min(left, 1.5*c.best.Misfit)
	}
	// That step lets only the center follow, and the estimate's rise holds only nearby.
	if gain = float64(2 * gain); c.far == p {
		gain = math.Inf(1)
	}
	gain = max(0, min(gain, stated.Misfit-left))
	// Upright rods fit steeper rays better, and round ones a slant's other scale, whatever the sign.
	if (p == fit.CenterRow || p == fit.Slant) && gain > 0 && c.far != p {
		gain = min(gain, max(0, c.takenBack(p, 2).Misfit-c.best.Misfit)/2)
	}
	e.rim = math.Abs(change / p.Pixel(c.best.Bench, c.rim()))
	if e.gain, e.pixels = gain/left, c.copy.Pixels(gain); c.scan.Wide { // what lies beyond the volume is no noise, and can favour anything
		e.gain /= 2
	}
	return e
}

// without returns the best solution with a parameter's stated value.
func (c *check) without(p *fit.Parameter) fit.Solution { return c.takenBack(p, 1) }

// takenBack returns it with a parameter's change taken back so many times. Its center's may be too, since another can stand in for a slant.
func (c *check) takenBack(p *fit.Parameter, times float64) fit.Solution {
	b := p.With(c.best.Bench, p.In(c.stated)+float64((1-times)*(p.In(c.best.Bench)-p.In(c.stated))))
	centered := b
	centered.Center += float64(times * (c.stated.MiddleCenter() - b.MiddleCenter()))
	return c.copy.Solve(b).Or(c.copy.Solve(centered))
}

// left returns the misfit by which the best solution is compared with another. What it leaves less than noise would is no merit.
func (c *check) left(ctx context.Context, other fit.Solution) float64 {
	const ofNoise = 0.3 // which is reckoned high, and of which any volume absorbs a part
	return max(c.best.Beside(other), c.best.Converged(other), ofNoise*c.noiseLevel(ctx))
}

// fitsAnything reports whether an offset axis, which measures most rays once, has an object wider than it sees or a doubtful center.
// Either passes for another geometry.
func (c *check) fitsAnything() bool {
	doubtful := c.axis != nil && c.axis.Doubtful && setting.Center.Source(c.trial) == setting.Guessed
	return setting.OffsetAxis.In(c.given) && (c.scan.Wide || doubtful)
}

// decisive reports whether a setting should be taken from the frames. A large change must remove more than it leaves.
func (e evidence) decisive() bool {
	return (e.gain > 0.15 && (e.pixels > 0.06 || e.rim > 0.3) || e.gain > 0.05 && e.rim > 1 && e.rim < 3) && (e.pixels < 1 || e.gain > 1)
}

// beyondBeam reports whether some evidence removes more than the patterns of a moving beam could.
func (c *check) beyondBeam(ctx context.Context, e evidence) bool {
	return !c.scan.BeamMoves || c.aboveNoise(ctx, 2*e.gain*c.best.Misfit)
}

// notable reports whether a stated setting should be doubted, and gross whether that gives a wrong volume.
func (e evidence) notable() bool { return e.gain > 0.5 && e.pixels > 0.2 }
func (e evidence) gross() bool   { return e.gain > 1.5 && e.pixels > grossPixels }

// states reports whether the user or the input has given a setting a value.
func (c *check) states(row *setting.Row) bool {
	return !row.Searches(c.given) && (row.Given(c.given) || row.Source(c.trial) == setting.Stated)
}

// pixel returns the width of a column at the axis, in cm, or 0 if that is unknown.
func (c *check) pixel() float64 {
	if setting.PixelSize.In(c.trial).Width <= 0 {
		return 0
	}
	return c.bench.AtAxis(c.bench.PixelWidth)
}

// rim returns how far from the axis the columns in use reach.
func (c *check) rim() float64 {
	return max(c.best.Center-float64(c.finder.InUse.Start), float64(c.finder.InUse.Stop)-c.best.Center)
}

// toError rounds a value to the second digit of its error, and that error up to its first two.
func toError(value, err float64) Measurement {
	parts := 1.0
	for err*parts < 10 && parts < 1e12 {
		parts *= 10
	}
	return Measurement{units.Round(value, parts), math.Ceil(err*parts) / parts}
}

// measured is a variable that a setting holds.
type measured interface {
	variable
	row() *setting.Row
}

// searches reports whether the user asks for a variable's value, with auto. The tilt of a level scan has a search of its own.
func (c *check) searches(v variable) bool {
	m, ok := v.(measured)
	if !ok || !m.row().Searches(c.given) || c.poses != nil || !v.parameter().Shows(c.stated, c.scan.Fan) {
		return false
	}
	return m.row() != setting.Tilt.Row || !c.bench.Level() || len(c.variables(func(other variable) bool { return other != v && c.searches(other) })) > 0
}

// guesses reports whether a variable is taken from the frames if those are decisive.
func (c *check) guesses(v variable) bool {
	const fewestRows = 12
	m, ok := v.(measured)
	return ok && slices.Contains([]*setting.Row{setting.CenterRow.Row, setting.Tilt.Row, setting.Slant.Row}, m.row()) &&
		!c.states(m.row()) && v.near(c) && v.parameter().Shows(c.stated, c.scan.Fan || c.stated.Rows < fewestRows)
}

// wantsFine reports whether a setting may be taken from a variable, which needs a finer copy.
func (c *check) wantsFine(ctx context.Context, v variable) bool {
	if _, ok := v.(measured); c.searches(v) || !ok || !c.guesses(v) && v != (centerRow{}) {
		return c.searches(v)
	}
	e := c.evidence(ctx, v.parameter())
	return e.notable() || c.guesses(v) && (e.decisive() || e.gain > 0.15 && e.pixels > 0.04)
}

// findsCrooked frees all the settings of a cone that may be guessed, since each hides a part of the others. It goes on from that solution,
// and returns true, if it hints at any.
func (c *check) findsCrooked(ctx context.Context) bool {
	const errors, rim = 3, 0.15 // the second in columns
	// A slight error leaves little.
	if !c.guesses(centerRow{}) || c.fitsAnything() || c.first.Misfit > 2*grossMisfit {
		return false
	}
	near := c.best
	free := parameters(c.variables(c.guesses))
	c.refine(ctx, free)
	hints := slices.ContainsFunc(free, func(p *fit.Parameter) bool {
		e, fitted := c.best.Estimates[p]
		return fitted && math.Abs(e.Value-p.In(c.stated)) > max(errors*e.Error, rim*p.Pixel(c.best.Bench, c.rim()))
	})
	if !hints {
		c.best = near
	}
	return hints
}

// adopt acts on what the frames show of a setting, whose value follows from a variable's. It takes that if it is searched for,
// or may be guessed. Otherwise it warns if the stated value is clearly wrong, and adds what advice returns.
func adopt[T any](ctx context.Context, c *check, v measured, key setting.Key[T], from func(float64) float64, typed func(float64) T, advice ...func(Measurement) string) {
	p := v.parameter()
	e := c.evidence(ctx, p)
	m := toError(from(e.Value), math.Abs(from(e.Value+e.Accuracy)-from(e.Value)))
	// It is unknown if its error could move the rim by a column, or if the views differ by little more than noise.
	switch searched := c.searches(v); {
	case searched && !(e.Rise > 0 && e.Error < math.Abs(p.Pixel(c.best.Bench, c.rim())) && c.aboveNoise(ctx, 1)):
		c.warnUnshown(key.Row)
		return
	case searched && math.Abs(e.Value-p.In(c.stated)) < 2*e.Accuracy: // which may spare a slower kernel
		m.Value = units.Tidy(from(p.In(c.stated)))
		fallthrough
	case searched || c.guesses(v) && e.decisive():
		settle(c.inquiry, key, typed(m.Value), setting.Guessed)
		c.Notef("fit: --%s %v (found in the frames, to about %v)", key.Name, typed(m.Value), typed(m.Error))
	case e.notable() && c.beyondBeam(ctx, e):
		more := fmt.Sprintf(", or --%s auto", key.Name)
		for _, words := range advice {
			more = words(m)
		}
		c.Warnf(notice.Calibration, "the frames fit --%s %v better than the geometry in use, which blurs the slices by about %.2g pixels: give that%s",
			key.Name, typed(m.Value), e.pixels, more)
	default:
		return
	}
	c.found[cmp.Or(key.JSON, key.Keyword())] = m
}

// warnUnshown warns of a search that has found nothing.
func (c *check) warnUnshown(row *setting.Row) {
	c.Warnf(notice.Calibration, "the frames do not show --%s, which needs detail far from the axis, in many views and rows: "+
		"it stays as it would be without auto, unless it is given a value", row.Name)
}

func number(x float64) setting.Number   { return setting.Number{Value: x} }
func same(x float64) float64            { return x }
func length(cm float64) setting.Length  { return setting.Length(cm) }
func inDegrees(radians float64) float64 { return radians / degree }
