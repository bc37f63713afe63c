package audit

import (
	"cmp"
	"math"
	"slices"

	"github.com/tomogl/tomogl/recon"
)

// Faults are the views of a sheet that its other views contradict. Each list rises, and no view is in two.
type Faults struct {
	Dim      []int // almost no beam reached them
	Foreign  []int // they do not continue the views beside them
	Repeated []int // they are copies of the view before
}

// Any reports whether there is a fault.
func (f Faults) Any() bool { return len(f.Dim)+len(f.Foreign)+len(f.Repeated) > 0 }

// outline is a view's attenuation in so few points that noise and fine structure are gone.
type outline struct {
	view   int
	angle  float64
	beam   float64 // the mean intensity
	points []float64
}

// Neighbours holds each view of a complete sheet against those beside it.
func (s *Sheet) Neighbours() (f Faults) {
	const fewestViews = 12
	var outlines []outline
	for view := 0; view < len(s.Angles) && s.points() >= fewestPoints; view++ {
		if line := s.line(view); line != nil {
			outlines = append(outlines, outline{view, s.Angles[view], mean(line), s.attenuate(coarsen(line))})
		}
	}
	if s.Signal == recon.Intensity {
		f.Dim = dim(outlines)
	}
	outlines = without(outlines, f.Dim)
	if len(outlines) < fewestViews {
		return f
	}
	f.Foreign = s.foreign(byAngle(slices.Clone(outlines)))
	f.Repeated = s.repeated(without(outlines, f.Foreign))
	return f
}

func without(outlines []outline, views []int) []outline {
	return slices.DeleteFunc(outlines, func(o outline) bool {
		_, found := slices.BinarySearch(views, o.view)
		return found
	})
}

// coarsen returns about 32 points of a line. It leaves out the highest and lowest of each four, for zingers' sake.
func coarsen(line []float64) []float64 {
	const wanted = 32
	size := max(1, len(line)/wanted)
	points := make([]float64, len(line)/size)
	for k := range points {
		block := line[k*size:][:size]
		points[k] = mean(block)
		if size > 2 {
			points[k] = (points[k]*float64(size) - slices.Min(block) - slices.Max(block)) / float64(size-2)
		}
	}
	return points
}

// dim returns the views whose intensity is a small part of the usual one, by far more than the views vary.
func dim(outlines []outline) (views []int) {
	const part, deviations = 0.1, 8
	var beams, steps []float64
	for i, o := range outlines {
		beams, steps = append(beams, o.beam), append(steps, math.Abs(o.beam-outlines[max(0, i-1)].beam))
	}
	usual := median(beams)
	limit := min(part*usual, usual-deviations*median(steps))
	for _, o := range outlines {
		if o.beam < limit && limit > 0 {
			views = append(views, o.view)
		}
	}
	return views
}

// repeated returns the views that equal the one before them, though they are at another angle.
// Without noise two views may well be equal, so the others must differ in most points.
func (s *Sheet) repeated(outlines []outline) (views []int) {
	const most = 0.9
	var shares []float64
	for i, o := range outlines[1:] {
		before, changed := outlines[i], 0
		earlier := s.of(s.stored, before.view)
		for k, value := range s.of(s.stored, o.view) {
			if value < earlier[k] || value > earlier[k] {
				changed++
			}
		}
		switch {
		case changed > 0:
			shares = append(shares, float64(changed)/float64(len(earlier)))
		case o.angle != before.angle:
			views = append(views, o.view)
		}
	}
	if quantile(shares, 1-most) < 0.3 {
		return nil
	}
	return views
}

// byAngle orders the views of an interlaced scan around the circle. Those of any other keep their order.
func byAngle(outlines []outline) []outline {
	rising := func(a, b outline) int { return cmp.Compare(a.angle, b.angle) }
	falling := func(a, b outline) int { return rising(b, a) }
	if slices.IsSortedFunc(outlines, rising) || slices.IsSortedFunc(outlines, falling) {
		return outlines
	}
	for i := range outlines {
		outlines[i].angle = onCircle(outlines[i].angle)
	}
	slices.SortStableFunc(outlines, rising)
	return outlines
}

func onCircle(angle float64) float64 { return angle - 2*math.Pi*math.Floor(angle/(2*math.Pi)) }

// change is how two outlines differ.
type change struct {
	level float64 // in their mean
	shape float64 // on average, apart from that
	// moved is how much attenuation must move how far to make one shape of the other. A turning object changes
	// that at an even pace, even where a plate or a lattice lines up with the rays.
	moved float64
}

// changeOf compares two outlines' points. Nil stands for an even line.
func changeOf(a, b []float64) change {
	n := len(a)
	raw := slices.Clone(a)
	for k := range b {
		raw[k] -= b[k]
	}
	smooth := make([]float64, n)
	for k := range smooth {
		middle := min(max(k, 1), n-2)
		smooth[k] = medianOfThree(raw[middle-1], raw[middle], raw[middle+1])
	}
	level := mean(smooth)
	c, carried := change{level: math.Abs(level)}, 0.0
	for _, value := range smooth {
		carried += value - level
		c.shape += math.Abs(value-level) / float64(n)
		c.moved += math.Abs(carried) / float64(n*n)
	}
	return c
}

// excess returns how many times the largest harmless change this is.
func (c change) excess(limit change) float64 {
	over := func(x, most float64) float64 { return x / (most + math.SmallestNonzeroFloat32) }
	return max(over(c.level, limit.level), min(over(c.shape, limit.shape), over(c.moved, limit.moved)))
}

// harmless returns the change from view to view that is too small to matter, beside what the views show.
func (s *Sheet) harmless(outlines []outline) change {
	const share, beamChange = 0.3, 0.4
	var levels, shapes, moved []float64
	for _, o := range outlines {
		c := changeOf(o.points, nil)
		levels, shapes, moved = append(levels, c.level), append(shapes, c.shape), append(moved, c.moved)
	}
	limit := change{beamChange, s.floor(), share * quantile(moved, 0.9)}
	switch {
	case s.Levelled:
		limit.level = math.Inf(1)
	case s.Signal == recon.Attenuation:
		limit.level = (quantile(levels, 0.9) + quantile(shapes, 0.9)) / 2
	}
	return limit
}

// cut parts the views wherever one differs from the next by far more than those around them do.
func cut(outlines []outline, harmless change) (runs [][]outline) {
	const farMore, around, usual = 6, 8, 0.75
	var gaps []float64
	for i, o := range outlines[1:] {
		gaps = append(gaps, math.Abs(o.angle-outlines[i].angle))
	}
	step := quantile(gaps, usual)
	excesses, levels, moved := make([]float64, len(gaps)), make([]float64, len(gaps)), make([]float64, len(gaps))
	for i, gap := range gaps {
		c := changeOf(outlines[i].points, outlines[i+1].points)
		steps := 1.0
		if gap > step {
			steps = gap / step
		}
		excesses[i], levels[i], moved[i] = c.excess(harmless), c.level/steps, c.moved/steps
	}
	everywhere := change{level: quantile(levels, usual), moved: quantile(moved, usual)}
	start := 0
	for i, excess := range excesses {
		if excess <= 1 {
			continue
		}
		from, to := max(0, i-around), min(len(gaps), i+around+1)
		limit := change{
			level: max(harmless.level, farMore*max(everywhere.level, quantile(levels[from:to], usual))),
			moved: max(harmless.moved, farMore*max(everywhere.moved, quantile(moved[from:to], usual))),
		}
		if levels[i] > limit.level || moved[i] > limit.moved {
			runs, start = append(runs, outlines[start:i+1]), i+1
		}
	}
	return append(runs, outlines[start:])
}

// foreign returns the views that are cut off from those which show most of the sample.
func (s *Sheet) foreign(outlines []outline) (views []int) {
	const mostForeign = 90 // per cent
	harmless := s.harmless(outlines)
	runs := cut(outlines, harmless)
	worth := make([]float64, len(runs))
	for i, run := range runs {
		worth[i] = float64(len(run)) * (changeOf(run[len(run)/2].points, nil).shape + s.floor())
	}
	best := slices.Index(worth, slices.Max(worth))
	for _, direction := range []int{-1, 1} {
		// end returns the points of the run's view that lies furthest in a direction.
		end := func(i, towards int) []float64 { return runs[i][max(0, towards*(len(runs[i])-1))].points }
		good := best
		for i := best + direction; i >= 0 && i < len(runs); i += direction {
			// The scan goes on where a view is nearer to the last good one than to the bad one before it.
			next := end(i, -direction)
			toGood, toBad := changeOf(next, end(good, direction)), changeOf(next, end(i-direction, direction))
			if toGood.excess(harmless) < toBad.excess(harmless) {
				good = i
				continue
			}
			for _, o := range runs[i] {
				views = append(views, o.view)
			}
		}
	}
	if len(views) > mostForeign*len(outlines)/100 { // a small part only passes through this row
		return nil
	}
	slices.Sort(views)
	return views
}
