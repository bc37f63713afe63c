package decide

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// chooseWindows returns the views of each step of a series, from those that are selected.
func chooseWindows(q inquiry, views []int) (windows [][]int, err error) {
	asked, steps := setting.Series.In(q.given), q.scan.Steps
	switch {
	case q.scan.AngleError != nil:
		return nil, q.scan.AngleError
	case q.scan.AnglesGuessed && steps == 0:
		return nil, fmt.Errorf("a series has no default angles, and %s states none: give --angles, such as 0:1800 for ten half turns", q.scan.Name)
	case q.scan.FlatsOfSteps && asked.Views > 0:
		return nil, fmt.Errorf("each step of %s has flats of its own, so no window can reach across two: give --series auto", q.scan.Name)
	case q.bench.Orbit == geometry.Helix || q.bench.Orbit == geometry.Stack:
		return nil, errors.New("the turns of a helix, or of stacked cones, show other parts of the sample, so they make no --series")
	case setting.Shifts.In(q.given) == setting.Auto:
		return nil, errors.New("--shifts auto needs a sample that stays the same, which that of a --series does not: give a table")
	}
	if all, _, _ := q.shape(); steps > 0 && !setting.Views.AtPreset(q.given) {
		each, first := all/steps, views
		if first[len(first)-1] >= each && setting.Views.In(q.given)[len(setting.Views.In(q.given))-1].Stop >= 0 {
			return nil, fmt.Errorf("--views counts within each step, and a step has %d: stay within 0:%[1]d", each)
		}
		first, views = slices.DeleteFunc(slices.Clone(first), func(view int) bool { return view >= each }), nil
		for i := range steps * len(first) {
			views = append(views, i/len(first)*each+first[i%len(first)])
		}
	}
	if asked.Views == 0 && steps > 0 {
		asked.Views, asked.Stride = len(views)/steps, len(views)/steps
	}
	var ranges []stack.Range
	for start := 0; asked.Views > 0 && start+asked.Views <= len(views); start += asked.Stride {
		ranges = append(ranges, stack.Range{Start: start, Stop: start + asked.Views})
	}
	period, turn := 2*math.Pi, "full turn"
	if q.bench.OppositesMirror() && !setting.OffsetAxis.In(q.given) {
		period, turn = math.Pi, "half turn"
	}
	if asked.Views == 0 {
		ranges = turnsOf(subset.Pick(q.scan.Angles, views), period)
	}
	switch {
	case ranges == nil && asked.Views == 0:
		return nil, fmt.Errorf("--series auto finds no %s of views that follow each other in angle (%s): "+
			"check --angles, or give the views of a step, as in --series %d", turn, q.scan.AngleSource, max(2, len(views)/4))
	case ranges == nil:
		return nil, fmt.Errorf("--series %v: the scan has only %s in use", asked, notice.Count(len(views), "view"))
	}
	used, end := 0, 0
	for _, r := range ranges {
		windows = append(windows, views[r.Start:r.Stop:r.Stop])
		used, end = used+r.Stop-max(r.Start, end), r.Stop
	}
	text := fmt.Sprintf("series: %s of %s", notice.Count(len(windows), "step"), notice.Count(len(windows[len(windows)/2]), "view"))
	if asked.Views == 0 {
		text += ", each a " + turn
	}
	if used < len(views) {
		text += ", which leave over " + notice.Count(len(views)-used, "view")
	}
	q.Note(text)
	return windows, nil
}

// turnsOf returns the runs of views that each cover a period of the angle. The angles may wrap round,
// start again, turn back, or be interlaced from turn to turn.
func turnsOf(angles []float64, period float64) (turns []stack.Range) {
	const fewest, coarsest, jump = 8, 22.5 * degree, 45 * degree
	move := func(i int) float64 { return math.Remainder(angles[i]-angles[i-1], 2*math.Pi) }
	for start, last := 0, 0; start+fewest <= len(angles); {
		// covered[i] is how far the view start+i lies from the first.
		covered, sense := []float64{0}, math.Copysign(1, move(start+1)+move(start+2)+move(start+3))
		for i := start + 1; i < len(angles) && covered[len(covered)-1] < period; i++ {
			by := float64(sense * move(i))
			if by > jump || by < 0 && (by < -jump || i+2 < len(angles) && sense*(move(i)+move(i+1)+move(i+2)) < 0) {
				break
			}
			covered = append(covered, covered[len(covered)-1]+by)
		}
		step := covered[len(covered)-1] / float64(max(1, len(covered)-1))
		short := func(views int) float64 { return (period - covered[views-1]) / step } // 1 if they close the turn
		views := 1
		for views < len(covered) && short(views) > 1.5 {
			views++
		}
		if last > 0 && last <= len(covered) && math.Abs(short(last)-1) < 0.5 {
			views = last
		}
		if views >= fewest && step > 0 && step <= coarsest && short(views) < 2.5 {
			turns, last = append(turns, stack.Range{Start: start, Stop: start + views}), views
		}
		// A view at the end of a sweep may only repeat its first.
		if start += views; views == len(covered)-1 && start+1 < len(angles) && math.Abs(move(start+1)) > jump {
			start++
		}
	}
	return turns
}

// timeOf returns the time of a window, and its unit: the mean of its views', or else of their numbers.
func timeOf(scan *input.Source, views []int) (time float64, unit string) {
	for _, view := range views {
		switch {
		case scan.Times != nil:
			time, unit = time+(scan.Times[view]-scan.Times[views[0]]), "s"
		case scan.Steps > 0:
			time, unit = time+float64(view*scan.Steps/len(scan.Angles)), "step"
		default:
			time, unit = time+float64(view), "view"
		}
	}
	if time /= float64(len(views)); scan.Times != nil {
		time += scan.Times[views[0]]
	}
	return time, unit
}
