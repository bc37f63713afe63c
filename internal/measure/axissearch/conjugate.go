package axissearch

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/axis"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// No row of a helix or a laminography scan sees a ray twice. But each plane that is parallel to the axis holds the source
// twice in a turn, and something in it is measured both times:
//
//   - in a helix, the ray from the one source to the other, which lies on the edge of the Tam-Danielsson window;
//   - in laminography, the sum of the plane's rays, each over the sine of its elevation.
//
// Sorted by the planes' angles, those make the sinogram of a parallel beam's full turn, which package axis can search.
// Sorting needs the center, but only roughly, so the search starts from a few guesses and repeats from the best result.

// conjugates is the search for the axis of a scan that is not level.
type conjugates struct {
	Finder
	probe probe
	lines prepare.Block
	// turns has the views of some turns, in the order of their angles.
	turns [][]turnView
}

type turnView struct {
	angle float64
	line  int // its place among the probe's views
}

// tap is the weight of a place on the detector.
type tap struct{ column, row, weight float64 }

// findConjugate searches for the axis of a helix or a laminography scan with a known tilt.
func (f Finder) findConjugate(ctx context.Context, tilt float64) (*Axis, error) {
	const mostGuesses, rounds, settled = 9, 5, 0.05
	c, columns := conjugates{Finder: f}, f.InUse
	count := min(int(16*c.fanWidth(f.Bench)), mostGuesses) | 1 // between the guesses, the planes are at most 1/16 radian out
	var guesses []*geometry.Trajectory
	for i := range count {
		guess, err := f.trial(float64(columns.Start)+float64(columns.Len())*(float64(i)+0.5)/float64(count)-0.5, tilt)
		if err == nil { // a curved detector cannot have its center everywhere
			guesses = append(guesses, guess)
		}
	}
	if guesses == nil {
		guesses = append(guesses, f.Bench)
	}
	c.choose(guesses)
	var buffer mem.Buffer
	defer buffer.Free()
	var err error
	if c.lines, err = c.probe.read(ctx, f.Reader, &buffer); err != nil {
		return nil, err
	}
	var best *Axis
	for _, guess := range guesses {
		found, err := c.search(ctx, guess)
		if err != nil {
			return nil, err
		}
		if best == nil || found.evidence() > best.evidence() {
			best = found
		}
	}
	for round, moved := 0, math.Inf(1); round < rounds && moved > settled && best.evidence() > 0; round++ {
		guess, err := f.trial(best.Center, tilt)
		if err == nil {
			best, err = c.search(ctx, guess)
		}
		if err != nil {
			return nil, err
		}
		moved = math.Abs(best.Center - guess.Center)
	}
	return best, nil
}

// trial returns the bench with another center, which holds in the center row, and with a tilt in degrees.
func (f Finder) trial(center, tilt float64) (*geometry.Trajectory, error) {
	s := f.Bench.Setup
	s.Center, s.Tilt = center, tilt*degree
	return geometry.New(s)
}

// fanWidth returns the angle between the planes of the first and the last column.
func (c *conjugates) fanWidth(t *geometry.Trajectory) float64 {
	_, left := t.Chord(0, float64(c.InUse.Start))
	_, right := t.Chord(0, float64(c.InUse.Stop))
	return right - left
}

// choose settles the turns, and the probe that has their lines for some guesses.
func (c *conjugates) choose(guesses []*geometry.Trajectory) {
	const mostTurns, mostBands, mostViews, samples = 5, 32, 256, 4 * searchSamples
	_, height, _ := c.Shape()
	columns, t := c.InUse, guesses[len(guesses)/2]
	needed := make([]bool, height)
	for _, guess := range guesses {
		for _, k := range subset.Spread(mostBands, columns.Len()) {
			taps, _ := c.taps(guess, float64(columns.Start+k), 1)
			for _, tap := range slices.Concat(taps[0], taps[1]) {
				needed[min(max(int(tap.row+0.5), 0), height-1)] = true
			}
		}
	}
	c.probe = probe{columns: columns}
	for c.probe.bands == nil || len(c.probe.bands) > mostBands {
		c.probe.bands, c.probe.depth = nil, c.probe.depth+1
		for first := 0; first+c.probe.depth <= height; first += c.probe.depth {
			if slices.Contains(needed[max(0, first-c.probe.depth):min(height, first+2*c.probe.depth)], true) {
				c.probe.bands = append(c.probe.bands, first)
			}
		}
	}

	var all []turnView
	for _, view := range c.Views {
		if all = append(all, turnView{c.Angles[view], view}); t.Pitch == 0 && c.FullTurn {
			all[len(all)-1].angle = math.Mod(math.Mod(c.Angles[view], 2*math.Pi)+2*math.Pi, 2*math.Pi)
		}
	}
	slices.SortStableFunc(all, func(a, b turnView) int { return cmp.Compare(a.angle, b.angle) })
	length, span := 2*math.Pi+c.fanWidth(t), all[len(all)-1].angle-all[0].angle
	count := min(max(int(span/length), 1), mostTurns)
	for i := range count {
		middle := all[0].angle + span*(float64(i)+0.5)/float64(count)
		turn := slices.DeleteFunc(slices.Clone(all), func(v turnView) bool { return math.Abs(v.angle-middle) > length/2 })
		turn = subset.Pick(turn, subset.Spread(min(max(quickViews, samples/count/len(c.probe.bands)/columns.Len()), mostViews), len(turn)))
		if len(turn) == 0 { // the selection has a gap here
			turn = all[:1:1]
		}
		for _, v := range turn {
			c.probe.views = append(c.probe.views, v.line)
		}
		c.turns = append(c.turns, slices.Clone(turn))
	}
	slices.Sort(c.probe.views)
	c.probe.views = slices.Compact(c.probe.views)
	for _, turn := range c.turns {
		for i := range turn {
			turn[i].line, _ = slices.BinarySearch(c.probe.views, turn[i].line)
		}
	}
}

// taps returns what is measured twice in the plane of a column, in the first and in the second half of a turn, with
// taps that many rows apart. It also returns the plane's fan angle.
func (c *conjugates) taps(t *geometry.Trajectory, column float64, apart int) (taps [2][]tap, fan float64) {
	const levelRay = 0.01 // the sine below which rays get no more weight
	view := t.View(0)
	nearest, fan := t.Chord(0, column)
	if t.Pitch != 0 {
		for half, turn := range []float64{math.Pi, -math.Pi} {
			x, y := view.Project(nearest.Plus(t.Axis().Times(t.Pitch * (turn - 2*fan) / (4 * math.Pi))))
			for _, rows := range []int{-apart, 0, apart} { // against noise
				taps[half] = append(taps[half], tap{x, y + float64(rows), 1})
			}
		}
		return taps, fan
	}
	x0, y0 := view.Project(nearest)
	x1, y1 := view.Project(nearest.Plus(t.Axis().Times(t.AtAxis(t.PixelHeight))))
	for first := 0; first+apart <= t.Rows; first += apart {
		y := float64(first) + geometry.Middle(apart)
		x := x0 + (y-y0)*(x1-x0)/(y1-y0)
		_, direction := view.Ray(x, y)
		taps[0] = append(taps[0], tap{x, y, 1 / max(math.Abs(direction.Unit().Dot(t.Axis())), levelRay)})
	}
	return [2][]tap{taps[0], taps[0]}, fan
}

// share is the weight of a sample, by its place in the probe's lines of the first view.
type share struct {
	place  int
	weight float64
}

// shares returns the samples that make the weighted mean of some taps.
func (c *conjugates) shares(taps []tap) (shares []share) {
	var weights float64
	for _, tap := range taps {
		weights += tap.weight
	}
	bands, width := c.probe.bands, c.lines.Columns
	for _, tap := range taps {
		top := min(max(tap.row-geometry.Middle(c.probe.depth), float64(bands[0])), float64(bands[len(bands)-1]))
		column := min(max(tap.column-float64(c.probe.columns.Start), 0), float64(width-1))
		if math.IsNaN(top + column) { // the plane misses the detector
			continue
		}
		band, _ := slices.BinarySearch(bands, int(top)+1)
		band, k := band-1, int(column)
		down, right := 0.0, column-float64(k)
		if band+1 < len(bands) {
			down = (top - float64(bands[band])) / float64(bands[band+1]-bands[band])
		}
		for i, weight := range []float64{(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right} {
			if weight > 0 {
				shares = append(shares, share{(band+i/2)*len(c.probe.views)*width + k + i%2, weight * tap.weight / weights})
			}
		}
	}
	return shares
}

// measure returns the sum of some shares in one of the probe's views.
func (c *conjugates) measure(shares []share, line int) (sum float64) {
	samples := c.lines.Data[line*c.lines.Columns:]
	for _, s := range shares {
		sum += float64(s.weight * float64(samples[s.place]))
	}
	return sum
}

// interpolate returns a line's value at a place. Its ends go on for ever.
func interpolate(line []float32, place float64) float64 {
	if !(place > 0) {
		return float64(line[0])
	}
	if place >= float64(len(line)-1) {
		return float64(line[len(line)-1])
	}
	k := int(place)
	return float64(line[k]) + float64((place-float64(k))*float64(line[k+1]-line[k]))
}

// search returns what the turns show, for a guess.
func (c *conjugates) search(ctx context.Context, t *geometry.Trajectory) (*Axis, error) {
	columns := c.probe.columns
	shares, fans := make([][2][]share, columns.Len()), make([]float64, columns.Len())
	for k := range shares {
		taps, fan := c.taps(t, float64(columns.Start+k), c.probe.depth)
		shares[k], fans[k] = [2][]share{c.shares(taps[0]), c.shares(taps[1])}, fan
	}
	// All turns get the same angles, from their own first, with an even number of them in a whole turn.
	span, steps := 2*math.Pi, 2
	for _, turn := range c.turns {
		own := turn[len(turn)-1].angle - turn[0].angle
		if span = min(span, own-(fans[len(fans)-1]-fans[0])); own > degree {
			steps = max(steps, int(math.Round(float64(len(turn)-1)*math.Pi/own))*2)
		}
	}
	scan := axis.Scan{Columns: columns.Len(), Threads: c.Resources.Threads}
	for i := range min(steps, int(max(0, span)/(2*math.Pi)*float64(steps))+1) {
		scan.Angles = append(scan.Angles, 2*math.Pi*float64(i)/float64(steps))
	}
	scan.Sinograms = make([]float32, len(c.turns)*len(scan.Angles)*scan.Columns)
	err := parallel.For(ctx, scan.Threads, len(c.turns)*len(scan.Angles), func(_, line int) error {
		turn, i, next := c.turns[line/len(scan.Angles)], line%len(scan.Angles), 0
		for k, fan := range fans {
			own, at := shares[k][2*i/steps], turn[0].angle+scan.Angles[i]+fan-fans[0]
			for next < len(turn) && turn[next].angle < at {
				next++
			}
			before, after := turn[max(next-1, 0)], turn[min(next, len(turn)-1)]
			value := c.measure(own, after.line)
			if after.angle > before.angle {
				value += float64((after.angle - at) / (after.angle - before.angle) * (c.measure(own, before.line) - value))
			}
			scan.Sinograms[line*scan.Columns+k] = float32(value)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	result, err := axis.Find(ctx, scan)
	// The turns are no rows, so they show no tilt.
	result.Tilt, result.TiltError, result.DriftError, result.Tilted = 0, 0, 0, false
	found := newAxis(result, c.probe, t.Aspect())
	found.Center, found.Row = units.Round(columnOf(t, found.Center), 100), t.CenterRow()
	for i := range found.Rows {
		found.Rows[i].Row = found.Row
	}
	return found, err
}

// columnOf returns the column in which a trajectory's detector sees what a square and flat one would see in another.
func columnOf(t *geometry.Trajectory, column float64) float64 {
	view := t.View(0)
	nearest, _ := t.Chord(0, column)
	column, _ = view.Project(nearest)
	return column
}

// searchStraightened searches the sinograms of a slanted or curved detector. It resamples them to a square and flat one,
// about a center that it improves in turn.
func (f Finder) searchStraightened(ctx context.Context, scan axis.Scan, first int) (result axis.Result, err error) {
	const rounds, settled = 4, 0.05
	var buffer mem.Buffer
	defer buffer.Free()
	straight := scan
	if straight.Sinograms, err = mem.Get[float32](&buffer, len(scan.Sinograms)); err != nil {
		return result, err
	}
	places := make([]float64, scan.Columns)
	// What is given of the center plays no part, so that the search can confirm it.
	if result, err = axis.Find(ctx, scan); err != nil {
		return result, err
	}
	for round, moved := 0, math.Inf(1); round < rounds && moved > settled; round++ {
		t, err := f.trial(float64(first)+result.Center, 0)
		if err != nil {
			return result, err
		}
		for k := range places {
			places[k] = columnOf(t, float64(first+k)) - float64(first)
		}
		for start := 0; start < len(scan.Sinograms); start += scan.Columns {
			for k, place := range places {
				straight.Sinograms[start+k] = float32(interpolate(scan.Sinograms[start:][:scan.Columns], place))
			}
		}
		if result, err = axis.Find(ctx, straight); err != nil {
			return result, err
		}
		result.Center = columnOf(t, float64(first)+result.Center) - float64(first)
		moved = math.Abs(float64(first) + result.Center - t.Center)
	}
	return result, nil
}
