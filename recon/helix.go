package recon

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/general"
)

// helix shares each voxel among the turns that see it. Heights are in radians: the angle over which the source rises so far.
//
// If the detector sees every voxel for more than a turn, the views that see it from the same side share it, and the result
// is FDK's mean over a full turn. Otherwise those that see it along the same line do, from either side. For a cone that
// needs views which are differentiated along the helix. Both are exact for an object that does not change with height.
type helix struct {
	*geometry.Trajectory
	coverage
	// first and last are the ends of the angles that the views cover.
	first, last float64
	// low and high are the heights above the source that every view sees at the axis.
	low, high float64
	// radius is that of the field of view, as a share of the source's distance: 0 for a parallel beam.
	radius float64
	// period is the angle between the views that share a voxel, or 0 if no weighting fits.
	period float64
	// overlap is the width of the ramps between a cone's half turns, or else 0.
	overlap float64
}

// leastOverlap is the narrowest ramp between full turns.
const leastOverlap = 15 * degree

func newHelix(s Settings, t *geometry.Trajectory) (*helix, error) {
	h := &helix{Trajectory: t, first: slices.Min(t.Angles), last: slices.Max(t.Angles)}
	// The angles do not wrap round, so the period ends in a wedge.
	step := (h.last - h.first) / float64(max(len(t.Angles)-1, 1))
	h.coverage = cover(t.Angles, h.last-h.first+max(10*degree, 20*step))
	h.first, h.last = h.first-float64(step/2), h.last+float64(step/2)

	near, far := s.sides()
	if s.OffsetAxis {
		near = far
	}
	point, _, _ := t.Bench(0)
	reach := float64(near * s.pixelAtAxis())
	if t.Beam != geometry.Parallel {
		reach /= math.Sqrt(1 + float64(near/s.distance()*(near/s.distance())))
	}
	reach = min(reach, float64(float64(s.Size)*s.voxelSize()/2)+s.Origin.Minus(point).Without(t.Axis()).Length())
	if t.Beam != geometry.Parallel {
		h.radius = reach / t.SourceAxis
	}
	h.findWindow(reach)

	span, most := h.last-h.first+1e-9, 2*math.Abs(t.Pitch)*(h.high-h.low)/(2*math.Pi)
	if s.Method == Projection {
		most = math.Inf(1)
	}
	roomy := float64((1-h.radius)*(h.high-h.low))-2*math.Pi >= leastOverlap
	spare, widest := h.halfTurns()
	switch {
	case t.Beam == geometry.Parallel && !s.OffsetAxis && span >= math.Pi && spare >= 0:
		h.period = math.Pi
	case roomy && span >= 2*math.Pi:
		h.period = 2 * math.Pi
	case t.Beam != geometry.Parallel && !s.OffsetAxis && spare >= 0 && span > 2*(widest+step):
		h.period, h.overlap = math.Pi, min(max(2*spare, 2*step), span-float64(2*widest), math.Pi)
	}
	return h, h.check(s, most)
}

// findWindow sets low and high, for voxels that reach so far from the axis.
func (h *helix) findWindow(reach float64) {
	low, high := math.Inf(-1), math.Inf(1)
	for view := range h.Angles {
		v := h.View(view)
		var corners []float64
		for _, corner := range v.Corners() {
			corners = append(corners, h.HeightSeen(view, &v, corner))
		}
		slices.Sort(corners)
		bottom, top := h.Window(view)
		low, high = max(low, bottom, corners[1]), min(high, top, corners[2])
	}
	if h.Beam == geometry.Parallel || !h.Measured() { // a beam that leans sees other heights off the axis
		lean := float64(reach * math.Abs(h.LaminoAngle))
		low, high = low+lean, high-lean
	}
	high = max(low, high)
	h.low, h.high = min(low/h.rise(), high/h.rise()), max(low/h.rise(), high/h.rise())
}

// rise returns how far the source rises in one radian.
func (h *helix) rise() float64 { return h.Pitch / (2 * math.Pi) }

// halfTurns returns by how much the detector is higher than half turns need, at its tightest, and the most that they
// need above or below the source. A voxel needs the views between the two ends of a chord of the helix through it.
func (h *helix) halfTurns() (spare, widest float64) {
	const places = 64
	if h.Beam == geometry.Parallel {
		return h.high - h.low - math.Pi - 1e-6, math.Pi / 2
	}
	spare = math.Inf(1)
	for i := range places {
		sin, cos := exact.SincosTurns(float64(i) / places)
		depth := 1 + float64(h.radius*cos)
		tangent := h.radius * sin / depth
		reach := float64(depth * (1 + float64(tangent*tangent)) * (math.Pi/2 + exact.Atan(tangent)))
		spare, widest = min(spare, float64(depth*min(h.high, -h.low))-reach), max(widest, reach)
	}
	return spare, widest
}

// check refuses a helix that leaves gaps. Most is the pitch from which even the axis has some.
func (h *helix) check(s Settings, most float64) error {
	heights := func(pitch float64) float64 { return math.Abs(pitch) / (float64(h.Rows) * h.AtAxis(h.PixelHeight)) }
	if s.OffsetAxis && s.Method != Projection {
		most /= 2
	}
	spare, _ := h.halfTurns()
	switch {
	case math.Abs(h.Pitch) > most:
		return fmt.Errorf("the pitch leaves gaps between the turns: it is %.3g times the detector's height at the axis, and no method takes more than %.3g; check the pitch and its unit",
			heights(h.Pitch), heights(most))
	case s.Method.Iterative() || s.Method == Projection:
	case h.period == 0 && (spare < 0 || s.OffsetAxis && h.last-h.first >= 2*math.Pi):
		return fmt.Errorf("the pitch, %.3g times the detector's height at the axis, leaves gaps towards the rim of the slices, which %s cannot bridge: "+
			"check the pitch, make the size smaller, or %s", heights(h.Pitch), s.Method, useIterative)
	case h.period == 0:
		return fmt.Errorf("the helix covers %.4g degrees, which is too few for any slice by %s: check the angles, or %s", (h.last-h.first)/degree, s.Method, useIterative)
	case h.overlap > 0 && !slices.IsSorted(h.Angles) && !slices.IsSortedFunc(h.Angles, func(a, b float64) int { return cmp.Compare(b, a) }),
		h.overlap > 0 && len(slices.Compact(slices.Clone(h.Angles))) < len(h.Angles):
		return fmt.Errorf("a helix of this pitch needs each view once and in the order of the angles for %s: leave out repeated views, or %s", s.Method, useIterative)
	}
	return nil
}

// covered returns the least and the largest height along the axis at which voxels within a radius get all their shares.
func (h *helix) covered(radius float64) [2]float64 {
	from, to := h.first, h.last
	switch {
	case h.overlap > 0:
		within := helix{Trajectory: h.Trajectory, radius: radius}
		_, widest := within.halfTurns()
		from, to = from+widest+float64(h.overlap/2), to-widest-float64(h.overlap/2)
	case h.period > 0:
		from += h.period + max(float64((1-radius)*h.low), float64((1+radius)*h.low))
		to += min(float64((1-radius)*h.high), float64((1+radius)*h.high)) - h.period
	}
	point, _, _ := h.Bench(0)
	from, to = float64((from-h.Angles[0])*h.rise()), float64((to-h.Angles[0])*h.rise())
	return [2]float64{point.Dot(h.Axis()) + min(from, to), point.Dot(h.Axis()) + max(from, to)}
}

// weighting returns the weights of the views, and of the columns of an offset axis.
func (h *helix) weighting(s fans) (w weighting, err error) {
	w = weighting{views: slices.Clone(h.weights), wedges: max(len(h.wedges)-1, 0)}
	if w.wedges > 0 {
		w.warnings = []string{"the helix's views have a gap, so a wedge of angles is missing: the slices at that height will be smeared"}
	}
	switch {
	case s.OffsetAxis:
		w.columns, err = overlapWeights(s)
	case h.period == 2*math.Pi:
		for view := range w.views {
			w.views[view] /= 2
		}
	}
	return w, err
}

// shares returns how a view shares the voxels with other turns.
func (h *helix) shares(view int) general.Helix {
	const endless = 1e20
	point, u, b := h.Bench(view)
	g := general.Helix{Phase: geometry.Along(h.Axis().Times(1/h.rise()), point), Heights: [2]float64{math.Inf(-1), math.Inf(1)}}
	if h.Upright() {
		ends := []float64{(1 - h.radius) * h.low, (1 + h.radius) * h.low, (1 - h.radius) * h.high, (1 + h.radius) * h.high}
		from, to := float64(slices.Min(ends)*h.rise()), float64(slices.Max(ends)*h.rise())
		slack := float64(float64(h.Columns)*h.AtAxis(h.PixelWidth)*h.Axis().Without(geometry.Vector{2: 1}).Length()) + h.AtAxis(h.PixelHeight)
		g.Heights = [2]float64{point[2] + min(from, to) - slack, point[2] + max(from, to) + slack}
	}
	if h.overlap > 0 {
		g.Tangent, g.Overlap.Offset = geometry.Along(u.Times(1/h.SourceAxis), point), h.overlap
		return g
	}
	depth := geometry.Affine{Offset: 1}
	if h.Beam != geometry.Parallel {
		depth = depth.Plus(geometry.Along(b.Times(1/h.SourceAxis), point))
	}
	// The share is above 0 just where the detector sees the voxel. The first and the last turn stand in for those beyond them.
	g.Phase, g.Overlap = g.Phase.Plus(depth.Times(-(h.low+h.high)/2)), depth.Times(h.high-h.low).Plus(geometry.Affine{Offset: -h.period})
	g.Behind, g.Ahead = -h.period/2, h.period/2
	if h.Angles[view]-h.period < h.first {
		g.Behind = -endless
	}
	if h.Angles[view]+h.period > h.last {
		g.Ahead = endless
	}
	return g
}

// slicesOf returns the slices that a view of a helix or a stack adds to.
func (p *Plan) slicesOf(view int) geometry.Span {
	heights := p.shares(view).Heights
	return p.grid.Between(heights[0], heights[1])
}

// weighRows multiplies each slice's line of a parallel beam by its view's share, which is the same all over the slice.
func (p *Plan) weighRows(view int) func(line []float32, slice int) {
	h := p.helix.shares(view)
	return func(line []float32, slice int) {
		share := float32(h.Share(p.grid.Point(float64(slice), 0, 0)))
		for k := range line {
			line[k] *= share
		}
	}
}
