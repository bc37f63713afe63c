package fit

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/internal/arith/lanes"
)

// Repeats is how the views at one angle differ between the first and the last turn of a scan.
type Repeats struct {
	// Misfit is what that would leave. Pixels is the shift that would leave as much.
	Misfit, Pixels float64
	// OfDetail is the part of it that is neither broad nor alike at every angle, as a change of the beam is.
	OfDetail float64
	// Moved is set if shifts explain most of it.
	Moved bool
}

// Repeats compares views from the scan's first turn with the last at their angles. It is zero unless there are about two turns or more,
// and the misfit is some least one and clearly no chance. Only what differs alike in the next view counts, so noise and zingers do not.
func (c *Copy) Repeats(ctx context.Context, least float64) (r Repeats, _ error) {
	const places, firstLook, errors, symmetric, broad = 16, 5, 3.5, 20, 2
	var firsts, differences, nexts []float32
	var slack []float64 // more than the interpolation adds
	size, pixels := c.weights.size(), len(c.frame)
	common, turn := make([]float32, pixels), int(0.9*float64(len(c.Bench.Angles))/max(2, c.Bench.Turns()))
	judge := func() (mean, standardError float64) {
		var squares float64
		for i, less := range slack {
			alike := (dot(differences[i*size:][:size], nexts[i*size:]) - less) / float64(2*size) / c.energy()
			mean, squares = mean+alike/float64(len(slack)), squares+alike*alike/float64(len(slack))
		}
		return mean, math.Sqrt(max(0, squares-float64(mean*mean)) / float64(len(slack)-1))
	}
	certain := func(errors float64) float64 {
		if mean, standardError := judge(); mean > max(least, errors*standardError) {
			return mean
		}
		return 0
	}
	for i := range places {
		view := int(math.Mod(float64(i)*math.Phi, 1) * float64(turn))
		later, share := c.Bench.lastAt(view, len(c.Bench.Angles)-2-turn+view)
		if mean, _ := judge(); later == 0 || i == firstLook && mean < least/2 {
			return r, nil
		}
		frames, err := c.mixes(ctx, []int{view, view + 1, later - 1, later, later + 1},
			[]float32{1, 0, 0, 0, 0}, []float32{1, 0, -share, share - 1, 0}, []float32{0, 1, 0, -share, share - 1}, []float32{0, 0, 1, -2, 1})
		if err != nil {
			return r, err
		}
		waves := c.weights.of(frames[pixels:])
		firsts, differences, nexts = append(firsts, frames[:pixels]...), append(differences, waves[:size]...), append(nexts, waves[size:2*size]...)
		slack = append(slack, float64(share*(1-share)/2)*dot(waves[2*size:], waves[2*size:]))
		lanes.Best().AddScaled(common, frames[pixels:][:pixels], 1)
	}
	// What changes alike at every angle is the beam's pattern, unless it is a shift, or perhaps a round object's growth.
	const shifted = 0.6
	slopes := c.slopesOf(firsts)
	r.Moved = c.motion(differences, slopes).Share > shifted
	if even, odd := c.parts(c.Bench, common); r.Moved || dot(even, even) > symmetric*dot(odd, odd) {
		r.Misfit = certain(errors)
	}
	c.weights.withoutMean(differences)
	c.weights.withoutMean(nexts)
	r.Misfit = max(r.Misfit, certain(errors))
	for first := 0; first < len(nexts); first += c.weights.across.columns {
		clear(nexts[first:][:broad])
	}
	r.OfDetail = certain(errors / 2)
	r.Pixels = math.Sqrt(2 * r.Misfit / c.perView(slopes[0]))
	return r, nil
}

// lastAt returns the second of the last two views about the angle of one, up to some view, and the weight of the first.
// It is 0 if no later turn has any. The nearer is often at just that angle.
func (b Bench) lastAt(view, last int) (later int, share float32) {
	apart := func(a, c int) float64 { return math.Remainder(b.Angles[a]-b.Angles[c], 2*math.Pi) }
	for later = last; later > view+max(2, len(b.Angles)/4); later-- {
		if after, before := apart(later, view), apart(later-1, view); after*before <= 0 && after != before && math.Abs(after-before) < math.Pi/8 {
			return later, float32(after / (after - before))
		}
	}
	return 0, 0
}
