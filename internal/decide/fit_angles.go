package decide

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/measure/fit"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// direction is a point source that turns against its angles.
type direction struct{}

// Both signs of the angles have the same freedom.
func (direction) compete(ctx context.Context, c *check) {
	const clearly = 0.7
	if c.stated.Convergence == 0 {
		return
	}
	b := fit.Convergence.With(c.best.Bench, -c.best.Convergence)
	if b.Turns() < 0.9 && c.best.Misfit > grossMisfit { // the wrong sign misleads the search for a short scan's center
		b = c.copy.Recentered(ctx, b)
	}
	if other := c.copy.Solve(b); other.Misfit < clearly*c.best.Misfit {
		c.best = other
	}
}

func (direction) judge(ctx context.Context, c *check) bool {
	const slight = 0.1 // pixels
	if c.best.Convergence*c.stated.Convergence >= 0 {
		return false
	}
	stated := c.without(fit.Convergence).Or(c.copy.Solve(fit.Convergence.With(c.best.Bench, -c.best.Convergence)))
	left := c.left(ctx, stated)
	gain := stated.Misfit - left
	// What lies beyond the volume can favour either way.
	if gain > left*map[bool]float64{false: 1.0 / 3, true: 2}[c.scan.Wide] && c.copy.Pixels(gain) > slight {
		first, last := c.ends()
		proven := !c.scan.Wide && -c.best.Convergence < 2.5*c.stated.Convergence || gain > 3*left // a much nearer source fits more of anything
		c.Warnf(notice.StopIf(proven, notice.Direction, notice.DoubtfulDirection), "the scan %s the other way than its angles say, "+
			"which smears the slices of a point source: %s --angles with the opposite sign, %g:%g",
			map[bool]string{true: "turns", false: "may turn"}[proven], map[bool]string{true: "give", false: "compare a slice with"}[proven],
			units.Round(-first, 1e6), units.Round(-last-(last-first)/c.steps(), 1e6))
	}
	return true
}

// ends returns the angles of the file's first and last view, in degrees.
func (c *check) ends() (first, last float64) {
	angles := c.inquiry.scan.Angles
	return angles[0] / degree, angles[len(angles)-1] / degree
}

// steps returns the number of those between the file's views.
func (c *check) steps() float64 { return float64(len(c.inquiry.scan.Angles) - 1) }

// span is views that cover more or less than their angles say.
type span struct{}

func (span) parameter() *fit.Parameter { return fit.Stretch }

// Less than half a turn fits anything.
func (span) near(c *check) bool { return c.best.Turns() > 0.7 }

// Half a turn fits much, so a full one is always tried in its place. Views that are not symmetric cannot mirror their opposites by chance.
func (span) compete(ctx context.Context, c *check) {
	const byChance, slight = 0.1, 1.5 // the last in columns
	if turns := c.stated.Turns(); turns < 0.45 || turns > 0.55 {
		return
	}
	half := c.best
	c.best = c.copy.Solve(c.copy.Recentered(ctx, fit.Stretch.With(c.stated, 2)))
	_, odd := c.copy.Asymmetry(c.best.Bench)
	odd = min(odd, 1)
	nearly := c.best.Misfit < 3*byChance*odd && (c.best.Misfit < 20*half.Misfit || c.copy.Pixels(half.Misfit) > wrongSpanPixels)
	if nearly || c.best.Misfit < half.Misfit/2 {
		c.refine(ctx, []*fit.Parameter{fit.Stretch})
		left := c.best.Beside(half)
		better := left < half.Misfit/c.farBetter() && half.Misfit > grossMisfit && c.aboveNoise(ctx, half.Misfit)
		// A full turn's mean is symmetric, but for its stripes. One edge of an oval swings as a part would about an axis far to the side.
		aboutAsWell, columns := 2.0, c.finder.InUse
		switch ofMean, _ := c.copy.Asymmetry(c.best.Bench); {
		case ofMean <= byChance:
		case math.Abs(c.best.Center-float64(columns.Start)-geometry.Middle(columns.Len())) < float64(columns.Len())/10:
			aboutAsWell = 1
		default:
			aboutAsWell, better = 0, better && c.copy.Pixels(half.Misfit) > grossPixels
		}
		mirrored := left < min(byChance*odd, aboutAsWell*half.Misfit) && c.aboveNoise(ctx, odd/4) && math.Abs(c.best.Drift) < slight
		c.fullTurn = math.Abs(c.best.Stretch-2) < 0.1 && (mirrored || better) && c.sharp(c.best, fit.Center)
	}
	if c.far = fit.Stretch; !c.fullTurn {
		c.best, c.far = half, nil
	}
}

func (span) starts(c *check) (stretches []float64) {
	spans, stated := []float64{180, 200, 240, 280, 320, 360, 540, 720}, 360*c.stated.Turns()
	if c.inquiry.scan.AnglesGuessed {
		spans = append(spans, 150, 900, 1080, 1440, 1800, 2160, 2880, 3600)
	}
	for _, degrees := range spans {
		// Half a turn also fits a full one whose sample has moved, so it must have more to explain.
		if degrees < 210 && stated > 320 && c.best.Misfit < 0.05 && (math.Abs(c.best.Drift) > 1 || c.first.Motion().Share > 0.3) {
			continue
		}
		if degrees < 300 && c.stated.LaminoAngle != 0 && !c.inquiry.scan.AnglesGuessed { // so few steep rays fit anything
			continue
		}
		if stretch := degrees * c.steps() / (c.steps() + 1) / stated; math.Abs(stretch-1) > 0.05 && stated < 400 && stated > 150 {
			stretches = append(stretches, stretch)
		}
	}
	return stretches
}

func (span) judge(ctx context.Context, c *check) bool {
	const halfTurn, far = 172, 0.03
	e, guessed := c.evidence(ctx, fit.Stretch), c.inquiry.scan.AnglesGuessed
	first, last := c.ends()
	covered := math.Abs(last-first) * c.best.Stretch
	if guessed && 360*c.best.Turns() < halfTurn && c.best.Stretch < 1-far {
		c.Warnf(notice.WrongSpan, "nothing states the angles, and the views do not fit %s, since the last does not mirror the first: "+
			"the scan may cover less than half a turn, which the frames cannot measure, so give --angles", input.UsualAngles)
		return true
	}
	gross := e.gross() || c.fullTurn
	if !e.notable() && !gross || 360*c.best.Turns() < halfTurn*0.9 {
		return false
	}
	flags, stop, endpoint := c.rangeOf(toError(covered, e.Error*math.Abs(last-first)))
	if guessed && stop == 180 {
		return false
	}
	if guessed && gross {
		settle(c.inquiry, setting.Angles, fmt.Sprintf("0:%g", stop), setting.Guessed)
		if !setting.Endpoint.Given(c.given) {
			settle(c.inquiry, setting.Endpoint, endpoint, setting.Guessed)
		}
		c.Warnf(notice.AngleSpan, "nothing states the angles, and the frames fit %s, which is taken in place of %s: check that, and give it",
			flags, input.UsualAngles)
		return false
	}
	// A far shorter span measures few rays twice, and so also absorbs a pattern that grows in the beam.
	proven := gross && math.Abs(c.best.Stretch-1) > far && (c.best.Stretch > 0.7 || e.gain > 3 && c.first.Misfit > 5*grossMisfit)
	c.Warnf(notice.StopIf(proven, notice.WrongSpan, notice.AngleSpan), "the frames fit a span of about %.4g degrees better than the %.4g of their angles: "+
		"give %s", covered, math.Abs(last-first), flags)
	return proven
}

// rangeOf returns the flags for views whose first and last lie so many degrees apart. It prefers whole half turns, with or without
// a last view at their end. Where the error hides that one step, an odd number of views has one.
func (c *check) rangeOf(covered Measurement) (flags string, stop float64, endpoint bool) {
	stop = float64(180 * math.Round(covered.Value/180))
	step, slack := stop/c.steps(), stop/200
	if stop == 180 {
		slack = 14
	}
	switch short := stop - covered.Value; {
	case math.Abs(short-float64(step/2)) > step+float64(5*covered.Error)+slack:
		stop, endpoint = units.Round(covered.Value, 10), true
	case covered.Error < step/4 && stop > 180: // half a turn shows its end only where that meets its start
		endpoint = short < step/2
	default:
		endpoint = int(c.steps())%2 == 0
	}
	if first, last := c.ends(); last < first {
		stop = -stop
	}
	return fmt.Sprintf("--angles 0:%g%s", stop, map[bool]string{true: " --endpoint"}[endpoint]), stop, endpoint
}
