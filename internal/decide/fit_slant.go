package decide

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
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
	const least = 0.25 // less can be owed to the volume's other scale
	if !c.searches(s) && c.evidence(ctx, fit.Slant).gain < least {
		return false
	}
	// A moved stage adds a slant of its own.
	adopt(ctx, c, s, setting.Slant, func(slant float64) float64 { return (slant-c.stated.Slant)/degree + setting.Slant.In(c.trial) }, same)
	return false
}

// Slants that move the rim of the volume by these many columns are worth taking, and do harm.
const slightSlant, harmfulSlant = 0.2, 0.5

// overlapSlant is what the columns that an offset axis's opposite views share show of the slant, in degrees.
type overlapSlant struct {
	change, within float64 // from the stated one, and its standard error
	// ofStage is the change that a moved stage would make, and column that which moves the volume's rim by one.
	ofStage, column float64
}

// mayBeStage reports whether that of a moved stage matters, and lies within so many errors.
func (o overlapSlant) mayBeStage(errors float64) bool {
	return math.Abs(o.ofStage) > slightSlant*o.column && !(math.Abs(o.change-o.ofStage) > errors*o.within)
}

// judgeOverlap settles the slant of an offset axis.
func (s detectorSlant) judgeOverlap(ctx context.Context, c *check) {
	const errors, precise = 4, 0.3 // the second in columns
	match := c.opposites(ctx)
	o := overlapSlant{change: (match.Slant - c.stated.Slant) / degree, within: match.SlantError / degree}
	if o.column = 1 / (c.rim() * c.rim() * c.stated.Convergence * degree); c.stated.Slant == 0 {
		o.ofStage = exact.Atan((c.best.Center-geometry.Middle(c.stated.Columns))*c.stated.Convergence) / degree
	}
	m, size := toError(o.change+setting.Slant.In(c.trial), o.within), math.Abs(o.change)
	switch {
	case c.err != nil:
		return
	case o.mayBeStage(3) && size > 3.5*o.within && size > 2*math.Abs(o.change-o.ofStage):
		m.Value = units.Round(o.ofStage, 100)
		c.Notef("fit: --slant %g (opposite views show that the stage was moved sideways, and not the detector)", m.Value)
	case c.searches(s) && !(o.within < min(o.column, usualSlant/2/degree)):
		c.warnUnshown(setting.Slant.Row)
		return
	case c.searches(s) || size > max(slightSlant*o.column, errors*o.within) && o.within < max(min(precise*o.column, 1.5), size/10):
		c.Notef("fit: --slant %g (found where opposite views overlap, to about %g)", m.Value, m.Error)
	default:
		o.doubt(c, match, m)
		return
	}
	settle(c.inquiry, setting.Slant, m.Value, setting.Guessed)
	c.found[setting.Slant.JSON] = m
}

// doubt warns of an overlap that leaves room for a harmful slant, if anything speaks for one or it shows next to nothing. Otherwise it notes a slight doubt.
func (o overlapSlant) doubt(c *check, match axissearch.Match, m Measurement) {
	size, harmful := math.Abs(o.change), harmfulSlant*o.column
	crooked := len(c.found) > 0 || setting.Tilt.Source(*c.decided) == setting.Guessed || math.Abs(match.Tilt-c.stated.Tilt) > max(4*match.TiltError, 0.1/c.rim())
	stage := o.mayBeStage(2) && math.Abs(o.ofStage) > harmful
	room := min(size+float64(2*o.within), usualSlant/2/degree)
	switch {
	case size > max(harmful, 3*o.within) && (size < 0.75*usualSlant/degree || size > 4*o.within):
		c.Warnf(notice.Calibration, "opposite views suggest --slant %g, but only to about %g: compare the rim of a slice with that", m.Value, m.Error)
	case stage || room > harmful && crooked || room > o.column && o.within > harmful && c.stated.Slant == 0:
		advice := "the bench's --slant, which is 0 for a detector that is square to the ray through the axis"
		if stage {
			advice, room = fmt.Sprintf("--slant 0 for a detector that was moved, as is assumed, or --slant %.3g for a stage", o.ofStage), math.Abs(o.ofStage)
		}
		c.Warnf(notice.Calibration, "the overlap of this offset axis is too narrow or too plain to show a slant, which puts the rim of the slices "+
			"%.2g pixels in doubt: give %s", room/o.column, advice)
	case o.mayBeStage(3):
		c.Notef("slant: none, as for a detector that was moved; the frames cannot tell that from a moved stage, which needs --slant %.3g", o.ofStage)
	case c.stated.Slant == 0 && room > slightSlant*o.column:
		c.Notef("slant: none, but the overlap of this offset axis cannot show a small one; give --slant if the bench has one")
	}
}
