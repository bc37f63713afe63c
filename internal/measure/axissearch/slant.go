package axissearch

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/lanes"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// An offset axis measures most rays once, and those fit any slant. But a slant bends the scale of the columns that opposite views
// share: both sides' rays move the same way, by the square of their distance from the axis.

// FindSlant returns that of a point source's full turn and its standard error, in degrees. It starts from the bench's,
// and from a center in the middle row. The frames are first turned by a tilt. The error is infinite if they show none.
func (f Finder) FindSlant(ctx context.Context, center, tilt float64) (slant, within float64, err error) {
	const mostViews, rows, rounds, narrowest, steepest = 480, 9, 6, 6, 45
	_, height, width := f.Shape()
	reach := int(min(center-float64(f.InUse.Start), float64(f.InUse.Stop-1)-center)*0.98) - 1
	top := min(max(f.CenterRow()-rows/2, 0), max(0, height-rows))
	if reach < narrowest || f.CenterRow() < 0 || f.CenterRow() >= height {
		return 0, math.Inf(1), nil
	}
	p := probe{views: subset.Pick(f.Views, subset.Spread(mostViews, len(f.Views))), bands: subset.Count(top, min(height, top+rows)), depth: 1}
	p.columns = stack.Range{Start: max(f.InUse.Start, int(center)-reach*5/4-4), Stop: min(f.InUse.Stop, int(center)+reach*5/4+5)}
	if tilt == 0 || f.Bench.Aspect() != 1 {
		center += Drift(tilt, (float64(f.CenterRow())-f.MiddleRow())*f.Bench.Aspect())
	} else if p.rotation, _ = correct.NewRotation(tilt*degree, center, height, width); p.rotation == nil {
		return 0, math.Inf(1), nil // so steep a tilt is reported where it is used
	}
	var buffer mem.Buffer
	defer buffer.Free()
	lines, err := p.read(ctx, f.Reader, &buffer)
	if err != nil {
		return 0, 0, err
	}
	o, setup := newOverlap(lines, subset.Pick(f.Angles, p.views), p.columns.Start, reach), f.Bench.Setup
	setup.Center, setup.Tilt = center, 0
	for round := 0; round < rounds && ctx.Err() == nil; round++ {
		step, stepError := o.step(setup)
		if setup.Center, setup.Slant = setup.Center+step[0], setup.Slant+step[1]; !(math.Abs(setup.Slant) < steepest*degree) {
			return 0, math.Inf(1), nil
		}
		within = stepError + math.Abs(step[1])
	}
	return setup.Slant / degree, within / degree, ctx.Err()
}

// overlap is some rows in the columns that opposite views share, smoothed, and without what all views have in common.
type overlap struct {
	lines        prepare.Block
	turn         []turnView // rising, with the last again before them and the first after
	first, reach int        // the first column of the lines, and how far from the axis they are compared
}

func newOverlap(lines prepare.Block, angles []float64, first, reach int) overlap {
	o := overlap{lines: lines, first: first, reach: reach}
	for row := range lines.Rows.Len() {
		mean := make([]float32, lines.Columns)
		for view := range angles {
			line := lines.Line(row, view)
			for k, before := 0, line[0]; k < len(line); k++ {
				line[k], before = (before+line[k])+(line[k]+line[min(k+1, len(line)-1)]), line[k]
				mean[k] += line[k] / float32(len(angles))
			}
		}
		for view := range angles {
			lanes.Best().AddScaled(lines.Line(row, view), mean, -1)
		}
	}
	for view, angle := range angles {
		o.turn = append(o.turn, turnView{math.Remainder(angle, 2*math.Pi), view})
	}
	slices.SortStableFunc(o.turn, func(a, b turnView) int { return cmp.Compare(a.angle, b.angle) })
	low, high := o.turn[0], o.turn[len(o.turn)-1]
	o.turn = slices.Concat([]turnView{{high.angle - 2*math.Pi, high.line}}, o.turn, []turnView{{low.angle + 2*math.Pi, low.line}})
	return o
}

// at gives visit each row's value and slope at an angle and in a column.
func (o overlap) at(angle, column float64, visit func(row int, value, slope float64)) {
	angle = math.Remainder(angle, 2*math.Pi)
	next := max(1, sort.Search(len(o.turn)-1, func(i int) bool { return o.turn[i].angle > angle }))
	before, after := o.turn[next-1], o.turn[next]
	share := (angle - before.angle) / max(after.angle-before.angle, 1e-12)
	for row := range o.lines.Rows.Len() {
		var near [3]float64
		for i := range near {
			place := column + float64(i-1-o.first)
			a, b := interpolate(o.lines.Line(row, before.line), place), interpolate(o.lines.Line(row, after.line), place)
			near[i] = a + float64(share*(b-a))
		}
		visit(row, near[1], float64((near[2]-near[0])/2))
	}
}

// step returns that of Gauss and Newton for a setup's center and slant, and the standard error of the slant. Each sector of the
// turn counts as one measurement. A ray's slope is multiplied by that of its opposite, since its own noise would shorten the step.
func (o overlap) step(s geometry.Setup) (step [2]float64, within float64) {
	const sectors, nudge, mostPlaces = 24, 1e-3, 64
	t, err := geometry.New(s)
	s.Slant += nudge
	nudged, errNudged := geometry.New(s)
	if err != nil || errNudged != nil {
		return [2]float64{0, math.NaN()}, 0
	}
	var normal [3]float64
	var pulls [sectors][2]float64
	own := make([][2]float64, o.lines.Rows.Len())
	for _, apart := range subset.Spread(mostPlaces, o.reach+1) {
		right, left := columnOf(t, s.Center+float64(apart)), columnOf(t, s.Center-float64(apart))
		bend := (columnOf(nudged, s.Center+float64(apart)) - right + columnOf(nudged, s.Center-float64(apart)) - left) / (2 * nudge)
		_, fan := t.Chord(0, s.Center+float64(apart))
		for i, view := range o.turn[1 : len(o.turn)-1] {
			o.at(view.angle+fan, right, func(row int, value, slope float64) { own[row] = [2]float64{value, slope} })
			o.at(view.angle+math.Pi-fan, left, func(row int, value, slope float64) {
				rise, pull := float64(-4*own[row][1]*slope), float64((value-own[row][0])*(own[row][1]-slope))
				normal = [3]float64{normal[0] + rise, normal[1] + float64(rise*bend), normal[2] + float64(rise*bend*bend)}
				sum := &pulls[i*sectors/(len(o.turn)-2)]
				sum[0], sum[1] = sum[0]+pull, sum[1]+float64(pull*bend)
			})
		}
	}
	determinant := float64(normal[0]*normal[2]) - float64(normal[1]*normal[1])
	if !(normal[0] > 0 && determinant > 0) {
		return [2]float64{0, math.NaN()}, 0
	}
	for _, pull := range pulls {
		slant := (float64(normal[0]*pull[1]) - float64(normal[1]*pull[0])) / determinant
		step = [2]float64{step[0] + (float64(normal[2]*pull[0])-float64(normal[1]*pull[1]))/determinant, step[1] + slant}
		within += float64(slant * slant)
	}
	return step, math.Sqrt(within)
}
