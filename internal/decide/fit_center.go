package decide

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/fit"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// wrongCenter is an axis that the search has put in the wrong column, as stripes can make it, or has left in doubt.
type wrongCenter struct{}

func (w wrongCenter) judge(ctx context.Context, c *check) bool {
	const far = 2 // columns
	switch center := c.best.MiddleCenter(); {
	case setting.Center.Source(c.trial) != setting.Guessed || len(c.found) > 0 || c.warnedOfMotion || c.axis == nil:
	case c.axis.Doubtful && !c.bench.Level():
		w.find(ctx, c)
	case !c.axis.Doubtful && math.Abs(center-c.stated.MiddleCenter()) > far && c.evidence(ctx, fit.Center).gross():
		c.Warnf(notice.Center, "the frames fit --center %.1f far better than the one that was found: "+
			"compare slices with tomogl center --sweep, and give --center", center)
	}
	return false
}

// find takes the center of a helix or a laminography scan, whose own search has few rays to go by, if a column to either side fits far worse.
func (wrongCenter) find(ctx context.Context, c *check) {
	const precise, farWorse = 0.25, 4 // the first in columns
	c.best = c.copy.Refine(ctx, c.best, []*fit.Parameter{fit.Center}, nil)
	beside := c.copy.Solve(fit.Center.With(c.best.Bench, c.best.Center-1)).Or(c.copy.Solve(fit.Center.With(c.best.Bench, c.best.Center+1)))
	if within := c.best.Estimates[fit.Center].Accuracy; within > 0 && within < precise && beside.Misfit > farWorse*c.left(ctx, beside) {
		c.found[setting.Center.Keyword()] = Measurement{units.Round(c.best.MiddleCenter(), 100), math.Ceil(within*100) / 100}
	}
}
