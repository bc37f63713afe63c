package axissearch

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/format/units"
)

// steepestTilt is the largest that is looked for, in degrees.
const steepestTilt = 10

// FindUpright searches for the axis, and then again in frames that are turned upright: about a tilted axis,
// the mirror image of a row runs through other rows, which shifts the center of a tapered object.
// It returns the tilt that it was given, unless that is to be found too.
func (f Finder) FindUpright(ctx context.Context, tilt float64) (*Axis, float64, error) {
	const rounds, settled = 3, 0.1 // in columns
	if !f.Bench.Level() {
		a, err := f.findConjugate(ctx, tilt)
		return a, tilt, err
	}
	a, err := f.find(ctx)
	if err != nil {
		return nil, 0, err
	}
	if f.AutoTilt && a.Tilted {
		tilt = a.Tilt
	}
	if f.Bench.Aspect() != 1 { // only frames of square pixels can be turned
		return a, tilt, nil
	}
	for round, moved := 0, math.Inf(1); round < rounds && tilt != 0 && moved > settled; round++ {
		pivot, before := a.CenterAt(f.MiddleRow(), tilt), tilt
		turned, err := f.searchTurned(ctx, a.probe, pivot, tilt)
		if err != nil {
			return nil, 0, err
		}
		a = a.or(turned)
		if f.AutoTilt && a.TiltError > 0 {
			tilt = a.Tilt
		}
		moved = math.Abs(a.CenterAt(f.MiddleRow(), tilt)-pivot) + math.Abs(Drift(tilt-before, f.MiddleRow()))
	}
	if f.AutoTilt && !a.Doubtful && a.TiltError > 2*a.driftError {
		return f.matchTilt(ctx, a, tilt)
	}
	return a, tilt, nil
}

// searchTurned searches a probe in frames that are turned by a tilt about a column of the middle row.
func (f Finder) searchTurned(ctx context.Context, p probe, pivot, tilt float64) (_ *Axis, err error) {
	_, rows, columns := f.Shape()
	p.rotation, err = correct.NewRotation(tilt*degree, max(0, min(pivot, float64(columns-1))), rows, columns)
	if err != nil {
		return nil, fmt.Errorf("--tilt: %w", err)
	}
	found, err := f.search(ctx, p)
	if err != nil {
		return nil, err
	}
	// Back to the columns of the frames as they are stored.
	lean := func(column, row float64) float64 { return units.Round(column+Drift(tilt, row-f.MiddleRow()), 100) }
	for i, row := range found.Rows {
		found.Rows[i].Center = lean(row.Center, row.Row)
	}
	found.Center, found.Tilt = lean(found.Center, found.Row), units.Round(found.Tilt+tilt, 1000)
	found.Tilted = found.TiltError > 0 && math.Abs(found.Tilt) > 4*found.driftError
	return found, nil
}

// matchTilt finds the tilt of a round object, whose rows do not drift with it: it is the one at which
// opposite views match best. It keeps an earlier result and its tilt if they agree with that.
func (f Finder) matchTilt(ctx context.Context, a *Axis, tilt float64) (*Axis, float64, error) {
	_, rows, columns := f.Shape()
	// Turning smooths the noise, which would pass for a better match, unless some rows are averaged anyway.
	deep := probe{views: a.probe.views, columns: a.probe.columns, depth: min(closerDepth, rows)}
	for _, first := range a.probe.bands {
		deep.bands = append(deep.bands, max(0, min(first+(a.probe.depth-deep.depth)/2, rows-deep.depth)))
	}
	pivot := a.CenterAt(f.MiddleRow(), 0)
	// A step moves the detector's ends by under a row.
	c := climb{step: 1.5 / float64(columns) / degree, heights: map[int]float64{}}
	c.measure = func(tilt float64) (float64, error) {
		found, err := f.searchTurned(ctx, deep, pivot, tilt)
		if err != nil || found.Scores == nil {
			return 0, err
		}
		return float64(max(0, slices.Max(found.Scores))), nil
	}
	from, to, err := c.summit()
	if err != nil {
		return nil, 0, err
	}
	if max(-from, to) >= steepestTilt { // nothing inside the object shows the tilt either
		return a, 0, nil
	}
	// Interpolation alone can move the summit by half a step.
	from, to = from-float64(c.step/2), to+float64(c.step/2)
	best, within := units.Round((from+to)/2, 1000), errorInDegrees((to-from)/5*degree)
	if math.Abs(best-tilt) > 2*within {
		tilt = best
		if math.Abs(best) <= 2*within {
			tilt = 0
		}
		if a, err = f.searchTurned(ctx, a.probe, pivot, tilt); err != nil {
			return nil, 0, err
		}
	}
	a.Tilt, a.TiltError, a.driftError, a.Tilted = best, within, within, tilt != 0
	return a, tilt, nil
}

// climb looks for the highest evidence among the multiples of a step of tilt.
type climb struct {
	step    float64
	measure func(tilt float64) (float64, error)
	heights map[int]float64 // by multiple
	top     int
}

// summit returns the tilts between which the evidence is as high as at its top, for all that noise can tell.
func (c *climb) summit() (from, to float64, err error) {
	if c.heights[0], err = c.measure(0); err != nil {
		return 0, 0, err
	}
	for start := c.top + 1; start != c.top; {
		start = c.top
		for _, direction := range []int{-1, 1} {
			if err := c.descend(start, direction); err != nil {
				return 0, 0, err
			}
		}
	}
	places := slices.Sorted(maps.Keys(c.heights))
	to = c.end(places)
	slices.Reverse(places)
	return c.end(places), to, nil
}

// level returns the evidence that is clearly below the top.
func (c *climb) level() float64 { return c.heights[c.top] - float64(3*math.Sqrt(c.heights[c.top])) }

// descend measures in ever longer strides, until the evidence falls below the level or the tilt is too steep.
func (c *climb) descend(start, direction int) (err error) {
	last := int(math.Ceil(steepestTilt / c.step))
	for stride := direction; ; stride *= 2 {
		place := max(-last, min(last, start+stride))
		if _, known := c.heights[place]; !known {
			if c.heights[place], err = c.measure(float64(place) * c.step); err != nil {
				return err
			}
		}
		if c.heights[place] > c.heights[c.top] {
			c.top = place
		}
		if c.heights[place] < c.level() || place == direction*last {
			return nil
		}
	}
}

// end returns the tilt at which the evidence last falls below the level, along some places.
func (c *climb) end(places []int) float64 {
	i := len(places) - 1
	for c.heights[places[i]] < c.level() {
		i--
	}
	place := float64(places[i])
	if i+1 < len(places) {
		above, below := c.heights[places[i]], c.heights[places[i+1]]
		place += float64(places[i+1]-places[i]) * (above - c.level()) / (above - below)
	}
	return float64(place * c.step)
}
