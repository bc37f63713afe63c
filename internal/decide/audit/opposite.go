package audit

import (
	"cmp"
	"math"
	"slices"
)

// Geometry says which rays are opposite. Its lengths are in columns, and count among those that are read.
type Geometry struct {
	Center float64
	// Source is the distance from a point source to the detector, as in axis.Scan, or 0 for a parallel beam.
	Source float64
}

// Mismatch says that opposite rays disagree, and what would make them agree. At most one remedy is not 0.
type Mismatch struct {
	// Source is that of a fan in which they agree. It is negative if the scan must also turn the other way.
	Source float64
	// Motion is the range, in columns, of sideways shifts of the views by which they agree.
	Motion float64
}

// turn is the views of a sheet, in their order around the circle.
type turn struct {
	*Sheet
	views  []int
	angles []float64
	step   float64           // the usual angle from one to the next
	lines  map[int][]float64 // the attenuation of the views that have been needed
	chosen []int             // the views whose rays are compared
}

// Opposite holds the rays of a complete sheet against their opposites. It returns nil if they agree,
// or if the views do not go far enough round to tell. An axis that is merely elsewhere is no mismatch.
func (s *Sheet) Opposite(g Geometry) *Mismatch {
	// Shares of the difference between any two views: the least that is worth a search for its cause,
	// and the least that is worth a warning without one.
	const slight, gross = 0.02, 0.15
	const anyAngle = 0.7 // a turn that no usual object is symmetric under
	t := newTurn(s)
	if t == nil {
		return nil
	}
	near, far := t.energy(t.turned(t.step)), t.energy(t.turned(anyAngle))
	// Without noise, a round object about the axis leaves only rounding errors to compare.
	const rounding = 1e-3
	line := t.attenuation(t.chosen[0])
	floor := max(s.floor(), rounding*(slices.Max(line)-slices.Min(line)))
	least := max(near+slight*(far-near), floor*floor/4)
	if far < 2*near || !(t.energy(t.mirrored(g, nil)) > least) {
		return nil
	}
	centered, misfit := t.bestCenter(g)
	if !(misfit > least) {
		return nil
	}
	explains := func(left float64) bool { return left < misfit/2 && left < near+(misfit-near)/4 }
	source, leftBySource := t.bestSource(g)
	if other, left := t.bestSource(centered); left < leftBySource {
		source, leftBySource = other, left
	}
	shifts := t.bestShifts(centered)
	leftByMotion := t.energy(t.mirrored(centered, shifts))
	switch {
	case g.Source == 0 && explains(leftBySource) && !(leftByMotion < leftBySource):
		return &Mismatch{Source: source}
	case misfit < max(2.5*near, near+gross*(far-near)):
		return nil
	case explains(leftByMotion):
		// A shift of the mirror image is the mean of those of two views, half a turn apart.
		return &Mismatch{Motion: 2 * (quantile(shifts, 0.97) - quantile(shifts, 0.03))}
	}
	return &Mismatch{}
}

func newTurn(s *Sheet) *turn {
	const compared, fewestViews, widestStep = 48, 36, math.Pi / 18
	t := &turn{Sheet: s, lines: map[int][]float64{}}
	for view := range s.Angles {
		t.views = append(t.views, view)
	}
	slices.SortFunc(t.views, func(a, b int) int { return cmp.Compare(onCircle(s.Angles[a]), onCircle(s.Angles[b])) })
	var gaps []float64
	for i, view := range t.views {
		t.angles = append(t.angles, onCircle(s.Angles[view]))
		gaps = append(gaps, t.angles[i]-t.angles[max(0, i-1)])
	}
	t.step = quantile(gaps, 0.9)
	if len(t.views) < fewestViews || s.points() < 4*fewestPoints || t.step == 0 || t.step > widestStep {
		return nil
	}
	for i := range min(compared, len(t.views)) {
		view := t.views[i*len(t.views)/min(compared, len(t.views))]
		if t.between(s.Angles[view]+math.Pi).before != nil && t.attenuation(view) != nil {
			t.chosen = append(t.chosen, view)
		}
	}
	if len(t.chosen) < compared/2 {
		return nil
	}
	return t
}

func (t *turn) attenuation(view int) []float64 {
	line, known := t.lines[view]
	if !known {
		if line = t.line(view); line != nil {
			line = t.attenuate(line)
		}
		t.lines[view] = line
	}
	return line
}

// blend is a line between two views. It has neither in a gap.
type blend struct {
	before, after []float64
	share         float64
}

// between returns the line at an angle.
func (t *turn) between(angle float64) blend {
	n := len(t.angles)
	next, found := slices.BinarySearch(t.angles, onCircle(angle))
	last := (next + n - 1) % n
	if found {
		last = next
	}
	next %= n
	gap := onCircle(t.angles[next] - t.angles[last])
	b := blend{before: t.attenuation(t.views[last]), after: t.attenuation(t.views[next])}
	if gap > 2.5*t.step || b.before == nil || b.after == nil {
		return blend{}
	}
	if gap > 0 {
		b.share = onCircle(angle-t.angles[last]) / gap
	}
	return b
}

// at returns the attenuation at a point, or NaN if that was not measured.
func (b blend) at(point float64) float64 {
	if !(point >= 0 && point <= float64(len(b.before)-1)) {
		return math.NaN()
	}
	k := min(int(point), len(b.before)-2)
	left, right := b.before[k]+b.share*(b.after[k]-b.before[k]), b.before[k+1]+b.share*(b.after[k+1]-b.before[k+1])
	return left + (point-float64(k))*(right-left)
}

// pairing stores the rays that those of the i-th chosen view are compared with.
type pairing func(dst []float64, i int)

func (t *turn) turned(by float64) pairing {
	return func(dst []float64, i int) {
		line := t.between(t.Angles[t.chosen[i]] + by)
		for k := range dst {
			dst[k] = line.at(float64(k))
		}
	}
}

// mirrored pairs each ray with its opposite. Shifts, if not nil, move the axis in each chosen view.
func (t *turn) mirrored(g Geometry, shifts []float64) pairing {
	block := float64(t.block())
	return func(dst []float64, i int) {
		center, angle := g.Center, t.Angles[t.chosen[i]]+math.Pi
		if shifts != nil {
			center += shifts[i]
		}
		center = (center - float64(t.Columns.Start) - (block-1)/2) / block
		line := t.between(angle)
		for k := range dst {
			if g.Source != 0 {
				line = t.between(angle - 2*math.Atan((float64(k)-center)*block/g.Source))
			}
			dst[k] = line.at(2*center - float64(k))
		}
	}
}

// differences returns those of the i-th chosen view from the rays that it is paired with, less their mean,
// which a flickering beam changes. They are NaN where there is no pair, and nil if that is nearly everywhere.
func (t *turn) differences(i int, pair pairing) []float64 {
	d := make([]float64, t.points())
	pair(d, i)
	var sum, n float64
	for k, value := range t.attenuation(t.chosen[i]) {
		if d[k] -= value; !math.IsNaN(d[k]) {
			sum, n = sum+d[k], n+1
		}
	}
	if n < 2*fewestPoints {
		return nil
	}
	for k := range d {
		d[k] -= sum / n
	}
	return d
}

// energy returns how much paired rays usually differ: the mean square in the median view.
// What a point's differences share in all views, as from a stripe or an uneven beam, is left out.
func (t *turn) energy(pair pairing) float64 {
	var all [][]float64
	sums, counts := make([]float64, t.points()), make([]float64, t.points())
	for i := range t.chosen {
		d := t.differences(i, pair)
		for k, value := range d {
			if finite(value) {
				sums[k], counts[k] = sums[k]+value, counts[k]+1
			}
		}
		if d != nil {
			all = append(all, d)
		}
	}
	if len(all) < len(t.chosen)/2 {
		return math.NaN()
	}
	var energies []float64
	for _, d := range all {
		for k := range d {
			d[k] -= sums[k] / counts[k]
		}
		energies = append(energies, meanSquare(d))
	}
	return median(energies)
}

// meanSquare returns that of the finite values, or NaN.
func meanSquare(values []float64) float64 {
	var sum, n float64
	for _, value := range values {
		if finite(value) {
			sum, n = sum+value*value, n+1
		}
	}
	return sum / n
}

// minimise returns the place within reach of 0 at which a cost is least, to an eighth of a unit.
func minimise(reach, unit float64, cost func(x float64) float64) (best, lowest float64) {
	const steps = 16
	lowest = cost(0)
	try := func(x float64) {
		if c := cost(x); c < lowest {
			best, lowest = x, c
		}
	}
	for i := 1.0; i <= steps; i++ {
		try(i * reach / steps)
		try(-i * reach / steps)
	}
	for step := reach / steps / 2; step > unit/16; step /= 2 {
		from := best
		try(from - step)
		try(from + step)
	}
	return best, lowest
}

// bestCenter returns the geometry with the axis at which opposite rays agree best, and their energy there.
func (t *turn) bestCenter(g Geometry) (Geometry, float64) {
	shift, misfit := minimise(float64(t.Columns.Len())/8, float64(t.block()), func(shift float64) float64 {
		return t.energy(t.mirrored(Geometry{g.Center + shift, g.Source}, nil))
	})
	return Geometry{g.Center + shift, g.Source}, misfit
}

// bestSource returns the distance of the source with which opposite rays agree best, and their energy there.
func (t *turn) bestSource(g Geometry) (source, misfit float64) {
	const unit = 0.05 // of the fan's width over its length
	width := float64(t.Columns.Len())
	spread, misfit := minimise(1, unit, func(spread float64) float64 {
		return t.energy(t.mirrored(Geometry{g.Center, width / spread}, nil))
	})
	return width / spread, misfit
}

// bestShifts returns the shift of the axis with which each chosen view agrees best with its opposite.
func (t *turn) bestShifts(g Geometry) []float64 {
	shifts := make([]float64, len(t.chosen))
	for i := range shifts {
		shifts[i], _ = minimise(float64(t.Columns.Len())/16, float64(t.block()), func(shift float64) float64 {
			return meanSquare(t.differences(i, t.mirrored(Geometry{g.Center + shift, g.Source}, nil)))
		})
	}
	return shifts
}
