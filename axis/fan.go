package axis

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/recon"
)

// A fan's ray through column k at the angle a is the parallel ray at the angle
// a - atan((k - center)/SourceDetector). Sorted by that angle, the rays mirror
// each other as a parallel beam's do. Sorting needs the center, but only roughly,
// so the search starts from a few guesses and repeats from the best result.

type fan struct {
	*searcher
	turn circle
	// detectors is how wide the object is taken to be.
	detectors float64
}

func newFan(s *searcher) fan {
	return fan{s, newCircle(s.Angles, Views(s.Scan, mostViews)), 1}
}

func findFan(ctx context.Context, search *searcher) (Result, error) {
	f, scan := newFan(search), search.Scan
	// Between these guesses, opposite rays are at most 1/16 radian out.
	guesses := int(min(16*float64(scan.Columns)/scan.SourceDetector, 24)) | 1
	best, err := f.search(ctx, recon.Middle(scan.Columns), 64, 1)
	for i := 0; i < guesses && err == nil; i++ {
		if i == guesses/2 {
			continue
		}
		var result Result
		result, err = f.search(ctx, float64(scan.Columns)*(float64(i)+0.5)/float64(guesses), 64, 1)
		if result.evidence() > best.evidence() {
			best = result
		}
	}
	for round, moved := 0, math.Inf(1); round < 6 && moved > 0.1 && err == nil && best.evidence() > 0; round++ {
		guess := best.Center
		best, err = f.search(ctx, guess, 512, 1)
		moved = math.Abs(best.Center - guess)
	}
	if err != nil || best.evidence() == 0 {
		return best, err
	}
	reversed, err := f.reversed(ctx, best.Center, best)
	if reversed {
		best.Confidence, best.Doubt = min(best.Confidence, 0.25), otherWay
	}
	if reversed || err != nil || f.turn.closed() || !scan.truncated(f.turn) {
		return best, err
	}
	f.detectors = wideObject
	wide, err := f.search(ctx, best.Center, 512, 1)
	return best.checkedBy(wide), err
}

const otherWay = "opposite rays match much better if the scan turns the other way"

// Reversed reports whether the doubt is that a fan beam turns against its angles.
func (r Result) Reversed() bool { return r.Doubt == otherWay }

// directionViews is enough views to a half turn to tell the direction of rotation.
const directionViews = 128

// Reversed reports whether a fan beam with a known center seems to turn against
// its angles. It is much quicker than [Find], whose result tells the same.
func Reversed(ctx context.Context, scan Scan, center float64) (bool, error) {
	err := scan.check()
	if err != nil || scan.SourceDetector == 0 || scan.tooSmall() || notFinite(center) {
		return false, err
	}
	f := newFan(newSearcher(scan.withRows(), false))
	forward, err := f.search(ctx, center, directionViews, 1)
	if err != nil {
		return false, err
	}
	return f.reversed(ctx, center, forward)
}

// reversed reports whether the other direction of rotation does clearly better than the result for the given one.
func (f fan) reversed(ctx context.Context, center float64, forward Result) (bool, error) {
	other, err := f.search(ctx, center, directionViews, -1)
	return other.evidence() > 1.5*forward.evidence() && other.Doubt == "", err
}

// evidence returns the best score, or 0 if the search found nothing.
func (r Result) evidence() float32 {
	if !slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Used }) {
		return 0
	}
	return slices.Max(r.Scores)
}

// search sorts the rays into parallel views, about that many to a half turn, for
// a guess of the center. A direction of -1 reverses the rotation.
func (f fan) search(ctx context.Context, guess float64, views int, direction float64) (Result, error) {
	leads := make([]float64, f.Columns)
	for k := range leads {
		leads[k] = direction * exact.Atan((float64(k)-guess)/f.SourceDetector)
	}
	first, span, count := 0.0, 2*math.Pi, 2*min(views, max(2, len(f.turn.views)/2))
	steps := count
	if !f.turn.closed() {
		first = -slices.Min(leads)
		if span = f.turn.span() - slices.Max(leads) - first; span < math.Pi/2 {
			return f.nothing(lacking(math.Pi - max(0, span))), nil
		}
		count = max(fewestViews, min(int(span/f.turn.step)+1, int(span/math.Pi*float64(4*views))))
		steps = count - 1
	}
	angles := make([]float64, count)
	for i := range angles {
		angles[i] = first + span*float64(i)/float64(steps)
	}
	method := newMethod(newCircle(angles, Views(Scan{Angles: angles}, 2*views)), f.Columns, f.detectors)
	var used []int
	for _, line := range method.lines {
		for _, s := range line {
			used = append(used, s.line)
		}
	}
	slices.Sort(used)
	used = slices.Compact(used)
	// Only the views in use are made, one after the other.
	for _, line := range method.lines {
		for i := range line {
			line[i].line, _ = slices.BinarySearch(used, line[i].line)
		}
	}
	return f.run(ctx, method, func(w *worker, row int) []float32 {
		rebinned := resize(&w.rebinned, len(used)*f.Columns)
		for i, view := range used {
			f.rebin(rebinned[i*f.Columns:][:f.Columns], f.sinogram(row), angles[view], leads)
		}
		return rebinned
	})
}

// rebin stores the parallel view at an angle in line. Column k has it in the
// fan's view that is leads[k] further on.
func (f fan) rebin(line, sinogram []float32, angle float64, leads []float64) {
	var before, after []float32
	var from, width float64 // of the angles between those two views
	for k, lead := range leads {
		at := angle + lead
		if !(at >= from && at < from+width) {
			folded := max(0, min(at, f.turn.span()))
			if f.turn.closed() {
				folded = fold(at)
			}
			i, j, since, until := f.turn.bracket(folded)
			before, after = sinogram[f.turn.views[i]*f.Columns:], sinogram[f.turn.views[j]*f.Columns:]
			from, width = at-since, max(since+until, 1e-12)
		}
		line[k] = before[k] + float32(float32((at-from)/width)*(after[k]-before[k]))
	}
}
