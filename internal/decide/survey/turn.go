package survey

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const fewestViews, fewestPoints = 8, 16

// FitsBetter reports whether a parallel beam's sample of attenuation contradicts its views' angles,
// and agrees far better with those angles times a factor.
func FitsBetter(s Sample, angles []float64, factor float64) bool {
	const farBetter, telling = 3, 0.01
	const grid = 0.25 // the square of the half point by which the grid can keep a view from its mirror image
	if len(angles) < fewestViews || s.points() < fewestPoints {
		return false
	}
	s = s.withoutStripes().coarse()
	if factor < 1 && s.goesRound() {
		return false
	}
	others := slices.Clone(angles)
	floats.Scale(factor, others)
	misfit := s.misfit(angles, true) - grid*s.steepness()
	return misfit > telling*s.turning() && misfit > farBetter*s.misfit(others, false)
}

// CirclesTwiceAsFast reports whether the object's center of mass follows twice its angles, and not those.
// That is less proof than [FitsBetter], but holds for a point source and a tilted axis too.
func CirclesTwiceAsFast(s Sample, angles []float64) bool {
	const leastSway, farBetter = 0.003, 25 // the first is a share of the detector
	if len(angles) < 3*fewestViews/2 || s.points() < fewestPoints {
		return false
	}
	centers, _ := s.moments()
	if centers == nil {
		return false
	}
	least := leastSway * float64(s.points())
	return sinusoidMisfit(centers, angles, 1) > max(least*least, farBetter*sinusoidMisfit(centers, angles, 2))
}

// goesRound reports whether the views that lie half the scan apart mirror each other better than others do,
// each pair about its own axis. So a full turn shows itself even if the sample drifts.
func (s Sample) goesRound() bool {
	const better = 2
	var opposite, other float64
	half := len(s.rows[0]) / 2
	for view := range half {
		opposite += s.mirrorMisfit([][2]int{{view, view + half}})
		other += s.mirrorMisfit([][2]int{{view, view + half*5/8}})
	}
	return other > better*opposite
}

// coarse returns the sample in about 64 points, which is enough to tell a turn from half of one.
func (s Sample) coarse() Sample {
	size := max(1, s.points()/64)
	fewer := Sample{rows: make([][][]float64, len(s.rows)), columns: s.columns, block: s.block * size}
	for row, lines := range s.rows {
		for _, line := range lines {
			points := make([]float64, len(line)/size)
			for k := range points {
				points[k] = mean(line[k*size:][:size])
			}
			fewer.rows[row] = append(fewer.rows[row], points)
		}
	}
	return fewer
}

// turning returns the largest energy of a view's difference from the first.
func (s Sample) turning() (most float64) {
	for view := range s.rows[0] {
		most = max(most, s.distance(0, view))
	}
	return most
}

// steepness returns the mean energy of a view's difference from itself, moved by a point.
func (s Sample) steepness() (energy float64) {
	for _, lines := range s.rows {
		for _, line := range lines {
			shifted, _ := spreads(line[1:], line)
			energy += shifted / float64(len(lines))
		}
	}
	return energy
}

// distance returns the energy of the difference between two views, summed over the rows.
func (s Sample) distance(a, b int) (energy float64) {
	for _, lines := range s.rows {
		difference, _ := spreads(lines[a], lines[b])
		energy += difference
	}
	return energy
}

// spreads returns the variance of the difference of two lines, and the sum of their own variances.
func spreads(a, b []float64) (difference, both float64) {
	var sumA, sumB, squares, products float64
	for k, x := range a {
		y := b[k]
		sumA, sumB, squares, products = sumA+x, sumB+y, squares+x*x+y*y, products+x*y
	}
	n := float64(len(a))
	both = (squares - (sumA*sumA+sumB*sumB)/n) / n
	return both - 2*(products-sumA*sumB/n)/n, both
}

// misfit returns the energy of what some angles leave unexplained. Views half a turn apart must mirror each
// other, those a turn apart must be equal, and the object's place and width must follow sinusoids.
// If it is lenient, it takes off what it can put down to pairs that are not quite so far apart.
func (s Sample) misfit(angles []float64, lenient bool) float64 {
	last := len(angles) - 1
	step := math.Abs(angles[last]-angles[0]) / float64(last)
	// partner returns the view that is nearest to lying some angle after another, and its distance in steps.
	partner := func(view int, apart float64) (other int, off float64) {
		off = math.Inf(1)
		for i, angle := range angles {
			if d := math.Abs(math.Abs(angle-angles[view])-apart) / step; i > view && d < off {
				other, off = i, d
			}
		}
		return other, off
	}
	var pairs [][2]int
	var slack float64
	for view := range last {
		if other, off := partner(view, math.Pi); off < 0.5 || view == 0 {
			pairs = append(pairs, [2]int{view, other})
			slack += min(off, 1) * max(s.distance(view, view+1), s.distance(other-1, other))
		}
	}
	misfit := s.mirrorMisfit(pairs)
	if lenient {
		misfit = max(0, misfit-slack/float64(len(pairs)))
	}
	if other, off := partner(0, 2*math.Pi); off <= 1 {
		ends := s.distance(0, other)
		if lenient {
			ends -= off * max(s.distance(0, 1), s.distance(other-1, other))
		}
		misfit = max(misfit, ends)
	}
	return misfit + s.sway(angles)
}

// mirrorMisfit returns the mean energy by which some pairs of views fail to mirror each other.
// Each row takes the axis that suits it best, so a tilt does no harm.
func (s Sample) mirrorMisfit(pairs [][2]int) (energy float64) {
	points := s.points()
	// Any one view has some narrow part that mirrors itself, but a full turn may have an offset axis.
	overlap := points * 5 / 8
	if len(pairs) > 2 {
		overlap = max(8, points/8)
	}
	for _, lines := range s.rows {
		var mirrors [][]float64
		var whole float64
		for _, pair := range pairs {
			mirror := slices.Clone(lines[pair[1]])
			slices.Reverse(mirror)
			_, both := spreads(lines[pair[0]], mirror)
			mirrors, whole = append(mirrors, mirror), whole+both/float64(len(pairs))
		}
		// The share of their variance in which they differ cannot be lowered by overlapping only in air.
		var shares []float64
		for shift := overlap - points; shift <= points-overlap; shift++ {
			difference, both := whole/1e4, whole/1e4
			for i, pair := range pairs {
				d, b := spreads(lines[pair[0]][max(0, shift):min(points, points+shift)], mirrors[i][max(0, -shift):])
				difference, both = difference+d, both+b
			}
			shares = append(shares, difference/both)
		}
		if whole > 0 {
			energy += whole * lowest(shares)
		}
	}
	return energy
}

// lowest returns the least of some values that are not negative, from a parabola through the three lowest.
func lowest(values []float64) float64 {
	i := floats.MinIdx(values)
	if i == 0 || i == len(values)-1 || values[i-1] == values[i+1] {
		return values[i]
	}
	slope, bend := (values[i+1]-values[i-1])/2, values[i+1]-2*values[i]+values[i-1]
	return max(0, values[i]-slope*slope/(2*bend))
}

// sway returns the energy that it takes to move and stretch the views, so that their center of mass follows a
// sinusoid of their angles, and their variance one of twice those. It is 0 unless the object stays in sight,
// since only then they must.
func (s Sample) sway(angles []float64) float64 {
	centers, variances := s.moments()
	if centers == nil {
		return 0
	}
	moved, stretched := sinusoidMisfit(centers, angles, 1), sinusoidMisfit(variances, angles, 2)/(4*mean(variances))
	return s.steepness() * (moved + stretched)
}

// moments returns each view's center of mass and variance, or nil if the object does not stay in sight.
func (s Sample) moments() (centers, variances []float64) {
	const evenMass = 1.5
	views, edge := len(s.rows[0]), s.points()/10
	masses, centers, variances := make([]float64, views), make([]float64, views), make([]float64, views)
	for view := range views {
		for _, lines := range s.rows {
			line := lines[view]
			air := min(mean(line[:edge]), mean(line[len(line)-edge:]))
			for point, value := range line {
				masses[view] += value - air
				centers[view] += float64((value - air) * float64(point))
				variances[view] += float64((value - air) * float64(point*point))
			}
		}
		centers[view] /= masses[view]
		variances[view] = variances[view]/masses[view] - float64(centers[view]*centers[view])
	}
	if !(slices.Max(masses) < evenMass*slices.Min(masses) && mean(variances) > 0) {
		return nil, nil
	}
	return centers, variances
}

// sinusoidMisfit returns the mean square of what a constant and a sinusoid of rate times the angles leave.
func sinusoidMisfit(values, angles []float64, rate float64) float64 {
	var one, sin, cos []float64
	for _, angle := range angles {
		one, sin, cos = append(one, 1), append(sin, math.Sin(rate*angle)), append(cos, math.Cos(rate*angle))
	}
	rest := slices.Clone(values)
	terms := [][]float64{one, sin, cos, rest}
	for i, term := range terms[:3] { // Gram-Schmidt
		for _, later := range terms[i+1:] {
			floats.AddScaled(later, -floats.Dot(later, term)/floats.Dot(term, term), term)
		}
	}
	return floats.Dot(rest, rest) / float64(len(rest))
}

// oppositeViews returns some views of a full turn's first half, each with the three around its opposite.
func oppositeViews(views int) (groups [][]int) {
	const count = 8
	half := views / 2
	for i := range count {
		view := i * (views - half - 1) / count
		groups = append(groups, []int{view, view + half - 1, view + half, view + half + 1})
	}
	return groups
}

// ViewsForEnds returns the rising views of a full turn that [EndsCoincide] needs.
func ViewsForEnds(views int) []int {
	all := append(slices.Concat(oppositeViews(views)...), 1, views-2, views-1)
	slices.Sort(all)
	return slices.Compact(all)
}

// EndsCoincide reports whether a full turn's last view is at the angle of its first, and not one step before it.
// The sample has [ViewsForEnds] of that many views. If noise hides the steps, an odd number decides.
func EndsCoincide(s Sample, views int) bool {
	seen, odd := ViewsForEnds(views), views%2 == 1
	var misfits [3]float64
	for i := range misfits {
		var pairs [][2]int
		for _, group := range oppositeViews(views) {
			pairs = append(pairs, [2]int{slices.Index(seen, group[0]), slices.Index(seen, group[1+i])})
		}
		misfits[i] = s.mirrorMisfit(pairs)
	}
	// With an even number of steps the middle one of the three is opposite. With an odd number the opposite
	// lies between it and the inner one, and the outer one is three times as far off as they are.
	inner, middle, outer := misfits[0], misfits[1], misfits[2]
	if odd {
		inner, outer = outer, inner
	}
	switch {
	case min(inner, outer) > 3*middle:
		return odd
	case outer > 4*max(inner, middle):
		return !odd
	}
	// That fails if the sample drifts, and the ends fail if it hardly changes there. The energy of a difference is
	// that of the noise, and some more for each square of the steps between the views. From the last to the first
	// there are 0 steps or 1, and from the last but one to the second 2 or 3.
	last := len(seen) - 1
	before, after := s.distance(last-1, last), s.distance(0, 1)
	ends, one, across := s.distance(last, 0), float64((before+after)/2), s.distance(last-1, 1)
	switch {
	case ends < min(before, after)/2: // a sharp edge that crosses a pixel makes one step far larger than the next
		return true
	case ends < float64(2*one) && across > 3*one:
		return false
	}
	return odd
}
