package decide

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/measure/fit"
)

// variables returns those of the table that pass a test.
func (c *check) variables(test func(variable) bool) (some []variable) {
	for _, a := range alternatives {
		if v, ok := a.(variable); ok && test(v) {
			some = append(some, v)
		}
	}
	return some
}

func parameters(variables []variable) (all []*fit.Parameter) {
	for _, v := range variables {
		all = append(all, v.parameter())
	}
	return all
}

// usualSlant is the most that a bench has by mistake.
const usualSlant = 10 * degree

// refine improves the best solution by some parameters, by those that are searched for, and by any near one that helps.
func (c *check) refine(ctx context.Context, free []*fit.Parameter) {
	held := func(p *fit.Parameter) bool { return p == fit.Slant && c.slantHeld }
	start, asked := c.best.Bench, free
	free = slices.DeleteFunc(slices.Clone(asked), held)
	var others []*fit.Parameter
	for _, v := range c.variables(func(v variable) bool { return !slices.Contains(free, v.parameter()) }) {
		switch p := v.parameter(); {
		case c.searches(v) || p.In(c.best.Bench) != p.In(c.stated):
			free = append(free, p)
		case v.near(c) && !held(p):
			others = append(others, p)
		}
	}
	refined := c.copy.Refine(ctx, c.best, free, others)
	kept := slices.DeleteFunc(slices.Clone(others), func(p *fit.Parameter) bool { return !c.sharp(refined, p) })
	if len(kept) < len(others) {
		refined = c.copy.Refine(ctx, c.best, free, kept)
	}
	c.best = refined
	// A steep slant rescales the volume by its square, which can flatter a round sample. So its gain must rise likewise.
	if steep := math.Abs(refined.Slant-c.stated.Slant) / usualSlant; steep > 0.7 && !c.slantHeld && !c.searches(detectorSlant{}) && !(c.evidence(ctx, fit.Slant).gain > steep*steep) {
		c.slantHeld, c.best = true, c.copy.Solve(fit.Slant.With(start, c.stated.Slant))
		c.refine(ctx, asked)
	}
}

// onlyDrifts reports whether a parameter is a pitch in less than a turn, and cannot hide angles that were wrongly assumed.
// That frees the ends from meeting, but is only warned of, and only if they do not meet.
func (c *check) onlyDrifts(s fit.Solution, p *fit.Parameter) bool {
	return p == fit.Pitch && s.Turns() < 0.9 && !c.inquiry.scan.AnglesGuessed
}

// sharp reports whether a solution owes its misfit to the value of some parameters, and not to a freedom that those give it.
func (c *check) sharp(s fit.Solution, some ...*fit.Parameter) bool {
	const steep = 5 * degree
	return !slices.ContainsFunc(some, func(p *fit.Parameter) bool {
		frees := map[*fit.Parameter]bool{fit.Center: true, fit.LaminoAngle: true, fit.Pitch: !c.onlyDrifts(s, p), fit.Tilt: math.Abs(s.Tilt) > steep}
		clearly := map[bool]float64{false: 1.3, true: 1.15}[p == fit.LaminoAngle] // which a few beads show broadly
		return frees[p] && c.copy.Sharpness(s, p, p.In(c.stated)) < clearly
	})
}

// A misfit is gross from this share of the views' energy, and from that of a shift by so many columns.
const grossMisfit, grossPixels = 0.004, 0.4

// wrongSpanPixels is the least that a wrong span leaves.
const wrongSpanPixels = 0.25

// noiseLevel returns the misfit that noise leaves at most.
func (c *check) noiseLevel(ctx context.Context) float64 {
	if math.IsNaN(c.noise) && c.err == nil {
		c.noise, c.err = c.copy.Noise(ctx)
	}
	return c.noise
}

// aboveNoise reports whether a misfit is well above that.
func (c *check) aboveNoise(ctx context.Context, misfit float64) bool {
	return misfit > 2*c.noiseLevel(ctx)
}

// wantsFar reports whether the best solution leaves enough for a variable to be far off.
func (c *check) wantsFar(ctx context.Context, v variable) bool {
	least, pixels := 10*grossMisfit, grossPixels
	if c.searches(v) || v == (span{}) && (c.inquiry.scan.AnglesGuessed || c.stated.Turns() > 0.9) { // a wrong span can leave little
		least, pixels = grossMisfit, wrongSpanPixels
	}
	return c.best.Misfit > least && c.copy.Pixels(c.best.Misfit) > pixels && len(v.starts(c)) > 0 && c.copy.Shows(v.parameter(), c.stated) &&
		(c.searches(v) || !c.fitsAnything() && !c.moving() && c.aboveNoise(ctx, c.best.Misfit))
}

// start is a solution for a far value of a parameter.
type start struct {
	fit.Solution
	parameter *fit.Parameter
}

// starts returns the solutions for the variables' far values that fit better than the values beside them, the best first.
func (c *check) starts(ctx context.Context, far []variable) (starts []start) {
	base := fit.Center.With(c.stated, c.best.Center)
	for _, v := range c.variables(func(v variable) bool { return c.copy.Shows(v.parameter(), base) && slices.Contains(far, v) }) {
		var row []start
		for _, value := range slices.Sorted(slices.Values(v.starts(c))) {
			b := v.parameter().With(base, value)
			if v.parameter() == fit.Stretch {
				b = c.copy.Recentered(ctx, b)
			}
			if ctx.Err() == nil {
				row = append(row, start{c.copy.Solve(b), v.parameter()})
			}
		}
		for i, s := range row {
			if s.Misfit <= min(row[max(i-1, 0)].Misfit, row[min(i+1, len(row)-1)].Misfit) || v.parameter() == fit.Stretch {
				starts = append(starts, s)
			}
		}
	}
	slices.SortStableFunc(starts, func(a, b start) int { return cmp.Compare(c.score(a.Solution, a.Misfit), c.score(b.Solution, b.Misfit)) })
	return starts
}

// score returns a solution's misfit, raised if it has half a turn in place of more: that fits much, since no ray is measured twice.
func (c *check) score(s fit.Solution, misfit float64) float64 {
	if s.Turns() < 0.6 && c.stated.Turns() > 0.9 {
		return 4 * misfit
	}
	return misfit
}

// farBetter returns how many times less a distant geometry must leave. What lies beyond the volume can favour any.
func (c *check) farBetter() float64 { return map[bool]float64{false: 2.5, true: 6}[c.scan.Wide] }

// searchFar tries the far values on whole frames, and refines those that fit best.
// It keeps the best solution so far unless one is far better.
func (c *check) searchFar(ctx context.Context, far []variable) {
	const refined, enough = 4, 20
	before := *c
	c.copy.Close()
	if c.copy = nil; !c.look(ctx, tallScale, c.best.Bench) {
		c.copy = before.copy
		return
	}
	near, best, least, starts := c.best, c.best, c.score(c.best, c.best.Misfit), c.starts(ctx, far)
	for _, s := range starts[:min(refined, len(starts))] {
		if s.Misfit > 1.5*near.Misfit || least < near.Misfit/enough {
			break
		}
		c.best = s.Solution
		if c.refine(ctx, []*fit.Parameter{s.parameter}); s.parameter == fit.LaminoAngle {
			c.best = c.copy.Nearby(c.best, s.parameter)
			c.refine(ctx, []*fit.Parameter{s.parameter})
		}
		if score := c.score(c.best, c.best.Beside(near)); score < least && c.sharp(c.best, s.parameter, fit.Center) {
			best, least, c.far = c.best, score, s.parameter
		}
	}
	if c.best = best; least > near.Misfit/c.farBetter() && len(c.variables(c.searches)) == 0 {
		c.copy.Close()
		c.copy, c.best, c.noise, c.far = before.copy, before.best, before.noise, before.far
	}
}
