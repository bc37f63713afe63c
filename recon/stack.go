package recon

import (
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/general"
)

// stackShares shares the heights among the circles of a stack. Each is reconstructed as if it were alone,
// and two neighbours are blended where both see the whole slice. It also returns the heights that they cover.
func stackShares(s Settings, t *geometry.Trajectory) (shares func(view int) general.Helix, covered [2]float64, _ error) {
	const endless, narrowest = 1e20, 4 // voxels
	type circle struct{ source, low, high, behind, ahead float64 }
	voxel, own := s.voxelSize(), make([]*circle, len(t.Angles))
	var circles []*circle
	for _, views := range t.Circles() {
		point, _, _ := t.Bench(views.From)
		c := &circle{source: point.Dot(t.Axis()) / voxel, behind: -endless, ahead: endless}
		for view := views.From; view < views.To; view++ {
			low, high := t.Window(view)
			c.low, c.high, own[view] = c.low+low/voxel/float64(views.Len()), c.high+high/voxel/float64(views.Len()), c
		}
		circles = append(circles, c)
	}
	slices.SortStableFunc(circles, func(a, b *circle) int { return int(math.Copysign(1, a.source-b.source)) })
	near, far := s.sides()
	if s.OffsetAxis {
		near = far
	}
	ramp, rim := math.Inf(1), 1-min(near/s.distance(), 0.5)
	for i, above := range circles[1:] {
		below := circles[i]
		apart, reach := above.source-below.source, below.high-above.low
		if reach < apart && s.Method != Projection {
			return nil, covered, fmt.Errorf("the stacked circles leave a gap of %.3g voxels between two of them, which no view sees", apart-reach)
		}
		below.ahead = float64((below.source + above.source + float64(rim*(below.high+above.low))) / 2)
		above.behind, ramp = below.ahead, min(ramp, apart, max(float64(rim*reach)-apart, min(reach-apart, narrowest), 1))
	}
	first, last := circles[0], circles[len(circles)-1]
	return func(view int) general.Helix {
		c := own[view]
		h := general.Helix{Phase: geometry.Along(t.Axis().Times(1/voxel), geometry.Vector{}), Behind: c.behind, Ahead: c.ahead}
		if h.Overlap.Offset, h.Heights = ramp, [2]float64{math.Inf(-1), math.Inf(1)}; t.Upright() {
			slack := float64(ramp/2) + 1 + float64(float64(s.Size)*t.Axis().Without(geometry.Vector{2: 1}).Length())
			h.Heights = [2]float64{(max(c.behind, c.source+c.low) - slack) * voxel, (min(c.ahead, c.source+c.high) + slack) * voxel}
		}
		return h
	}, [2]float64{(first.source + first.low) * voxel, (last.source + last.high) * voxel}, nil
}

// weighStack weights each circle of a stack by itself.
func weighStack(s fans, t *geometry.Trajectory) (w weighting, _ error) {
	var columns [][]float32
	for _, views := range t.Circles() {
		part := s
		part.Angles, part.differing = s.Angles[views.From:views.To], views.Len()
		part.aside = func(view int) func(float64) float64 { return s.aside(views.From + view) }
		own, err := weighCircle(part)
		if err != nil {
			return w, err
		}
		w.views, w.wedges = append(w.views, own.views...), max(w.wedges, own.wedges)
		w.warnings, columns = slices.Compact(append(w.warnings, own.warnings...)), append(columns, own.columns)
	}
	for i, views := range t.Circles() {
		if !slices.ContainsFunc(columns, func(table []float32) bool { return table != nil }) {
			break
		}
		if columns[i] == nil {
			columns[i] = []float32{1}
		}
		w.columns = append(w.columns, slices.Repeat(columns[i], views.Len()*s.Columns/len(columns[i]))...)
	}
	return w, nil
}
