package geometry

import "math"

// fitStack takes the poses for circles about one axis, if their heights are level but for some steps that exceed stray.
func (t *Trajectory) fitStack(heights []float64, stray float64) {
	const fewest, parallel = 8, 0.9998
	var angles []float64
	var middles []Vector
	var first *Trajectory
	for from, to := 0, 1; to <= len(heights); to++ {
		if to < len(heights) && math.Abs(heights[to]-heights[to-1]) <= stray {
			continue
		}
		if to-from < fewest || to-from == len(heights) {
			return
		}
		circle, err := FromVectors(t.Setup, t.poses[from:to])
		if from == 0 {
			first = circle
		}
		if err != nil || circle.Orbit != Circle || circle.Axis().Dot(first.Axis()) < parallel {
			return
		}
		for _, angle := range circle.Angles {
			angles, middles = append(angles, angle), append(middles, circle.frame.origin)
		}
		from = to
	}
	t.Orbit, t.Angles, t.middles, t.frame, t.Pitch, t.LaminoAngle = Stack, angles, middles, first.frame, 0, first.LaminoAngle
}

// Circles returns the views of each circle of a [Stack], and otherwise all the views.
func (t *Trajectory) Circles() []Span {
	circles := []Span{{To: len(t.Angles)}}
	for view := 1; view < len(t.middles); view++ {
		if t.middles[view] != t.middles[view-1] {
			circles[len(circles)-1].To = view
			circles = append(circles, Span{view, len(t.Angles)})
		}
	}
	return circles
}
