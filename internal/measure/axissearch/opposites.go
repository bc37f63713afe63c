package axissearch

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// opposites is a band of the columns that opposite views share, in some views and in those that are opposite to them.
type opposites struct {
	columns, rows geometry.Sampling
	frames        []float32 // smoothed
	// own are the views whose rays are looked up in the others. Turn has all, by rising angles, twice round.
	own, turn []turnView
	step      float64 // the usual one between the angles
	// flat is set if the rows are compared as they are, since they are too few or each has a source of its own.
	flat bool
}

// readOpposites reads those within reach of the axis, about a row. It returns nil if there are too few.
func (f Finder) readOpposites(ctx context.Context, buffer *mem.Buffer, center float64, row int) (*opposites, error) {
	const mostColumns, mostRows, fewestRows, narrowest, margin, mostPairs, mostViews = 256, 48, 12, 6, 3, 32, 480
	_, height, _ := f.Shape()
	reach := int(min(center-float64(f.InUse.Start), float64(f.InUse.Stop-1)-center))
	if reach < narrowest || row < 0 || row >= height {
		return nil, nil //nolint:nilnil // nothing is wrong
	}
	o, bin := &opposites{flat: f.Bench.Beam == geometry.Fan || height < fewestRows}, (2*reach+mostColumns-1)/mostColumns
	first, end := max(f.InUse.Start, int(center)-reach*9/8-margin*bin), min(f.InUse.Stop, int(center)+reach*9/8+margin*bin)
	o.columns = geometry.Sampling{Start: first, Step: 1, Bin: bin, Count: (end - first) / bin}
	// A narrow overlap needs more pairs of views. A point source needs all, since each column has its opposite in another one.
	views, pairs := f.Views, min(f.InUse.Len()*f.InUse.Len()/(reach*reach), mostPairs)
	if f.Bench.Beam != geometry.Parallel {
		views, pairs = subset.Pick(views, subset.Spread(mostViews, len(views))), mostViews
	}
	if views = o.pair(f.Angles, views, pairs); len(o.own) == 0 {
		return nil, nil //nolint:nilnil // nor here
	}
	rowBin := max(1, min(int(float64(bin)/f.Bench.Aspect()), height/(2*fewestRows)))
	count := min(height/rowBin, mostRows, max(fewestRows, searchSamples/len(views)/o.columns.Count))
	o.rows = geometry.Sampling{Start: min(max(row-count*rowBin/2, 0), height-count*rowBin), Step: 1, Bin: rowBin, Count: count}
	var err error
	if o.frames, err = f.Coarse(ctx, buffer, views, o.columns, o.rows); err != nil {
		return nil, err
	}
	for frame := range slices.Chunk(o.frames, count*o.columns.Count) {
		for line := range slices.Chunk(frame, o.columns.Count) {
			smooth(line, 1)
		}
		for k := 0; k < o.columns.Count && !o.flat; k++ {
			smooth(frame[k:], o.columns.Count)
		}
	}
	return o, nil
}

// smooth weights the samples that are a stride apart by 1, 2, 1.
func smooth(samples []float32, stride int) {
	for k, before := 0, samples[0]; k < len(samples); k += stride {
		after := samples[k]
		if k+stride < len(samples) {
			after = samples[k+stride]
		}
		samples[k], before = (before+samples[k])+(samples[k]+after), samples[k]
	}
}

// pair chooses up to that many own views from the first half turn of some. It returns the views that must be read, rising.
func (o *opposites) pair(angles []float64, views []int, pairs int) (needed []int) {
	least := slices.Min(subset.Pick(angles, views))
	for _, view := range views {
		o.turn = append(o.turn, turnView{math.Mod(angles[view]-least, 2*math.Pi), view})
	}
	slices.SortStableFunc(o.turn, func(a, b turnView) int { return cmp.Compare(a.angle, b.angle) })
	o.turn = slices.CompactFunc(o.turn, func(a, b turnView) bool { return math.Abs(a.angle-b.angle) < 1e-5 })
	n := len(o.turn)
	o.step = o.turn[n-1].angle / float64(n-1)
	for _, v := range o.turn[:n] {
		o.turn = append(o.turn, turnView{v.angle + 2*math.Pi, v.line})
	}
	for _, v := range o.turn[:n] {
		if _, _, _, ok := o.between(v.angle + math.Pi); ok && v.angle+math.Pi < min(o.turn[n-1].angle+float64(1.5*o.step), 2*math.Pi-float64(o.step/2)) {
			o.own = append(o.own, v)
		}
	}
	if len(o.own) > pairs { // the last of a half turn would be next to the first's opposite
		o.own = subset.Pick(o.own, subset.Spread(pairs+1, len(o.own))[:pairs])
	}
	for _, v := range o.own {
		before, after, _, _ := o.between(v.angle + math.Pi)
		needed = append(needed, v.line, before, after)
	}
	if pairs >= len(views) {
		needed = slices.Clone(views)
	}
	slices.Sort(needed)
	needed = slices.Compact(needed)
	for _, some := range [][]turnView{o.own, o.turn} {
		for i := range some {
			some[i].line, _ = slices.BinarySearch(needed, some[i].line)
		}
	}
	return needed
}

// between returns the views that an angle lies between, and the share of the second. Within a step of a scan's end, that is beyond both.
func (o *opposites) between(angle float64) (before, after int, share float64, ok bool) {
	const widest, farthest, coarsest = 4, 1.1, 0.2 // steps, and radians
	next := 1 + sort.Search(len(o.turn)-2, func(i int) bool { return o.turn[i+1].angle > angle })
	low, high := o.turn[next-1], o.turn[next]
	ok = high.angle-low.angle < widest*o.step
	if early, late := angle-low.angle, high.angle-angle; !ok && early < late && next > 1 {
		low, high, ok = o.turn[next-2], low, early < farthest*o.step
	} else if !ok && next+1 < len(o.turn) {
		low, high, ok = high, o.turn[next+1], late < farthest*o.step
	}
	return low.line, high.line, (angle - low.angle) / (high.angle - low.angle), ok && o.step < coarsest
}

// spot is a place among the samples: the first of the four about it, and the shares of those to its right and below.
type spot struct {
	first       int
	right, down float32
}

// spotAt returns that of a column and a row of the detector, and whether it has neighbours all round.
func (o *opposites) spotAt(column, row float64) (spot, bool) {
	x, y := o.columns.Place(column), o.rows.Place(row)
	inside := x >= 1 && x < float64(o.columns.Count-2) && (o.flat || y >= 1 && y < float64(o.rows.Count-2))
	if !inside {
		return spot{}, false
	}
	if o.flat {
		y = math.Round(y)
	}
	return spot{int(y)*o.columns.Count + int(x), float32(x - math.Floor(x)), float32(y - math.Floor(y))}, true
}

// at returns a frame's value at a spot, and how it rises from one of its columns, and of its rows, to the next.
func (o *opposites) at(line int, s spot) (value [3]float64) {
	width := o.columns.Count
	frame, below := o.frames[line*width*o.rows.Count:], width
	if o.flat {
		below = 0
	}
	near := func(i int) float64 {
		top := frame[i] + float32(s.right*(frame[i+1]-frame[i]))
		bottom := frame[i+below] + float32(s.right*(frame[i+below+1]-frame[i+below]))
		return float64(top + float32(s.down*(bottom-top)))
	}
	return [3]float64{near(s.first), (near(s.first+1) - near(s.first-1)) / 2, (near(s.first+below) - near(s.first-below)) / 2}
}
