package cpu

import (
	"image"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// columns is one worker's memory for a tile of columns of voxels.
type columns struct {
	totals []float32     // in (y, x, slice) order
	taps   []vector.Taps // of one line of the tile
}

func newColumns(a *arena, voxels int) columns {
	return columns{totals: take[float32](a, voxels), taps: take[vector.Taps](a, coneTile)}
}

// addLine adds a group of views to a line of columns. Each has its taps, and its totals are step after the last one's.
type addLine func(totals, filtered []float32, taps []vector.Taps, step int)

// backproject adds a chunk of views to a tile of the slices from the slab's first on.
func (c *cone) backproject(a *arena, views contract.Span, tile image.Rectangle, first int) {
	count := min(vector.Depth, c.slices.Len()-first)
	depth := wholeVectors(count)
	space, corner := newColumns(a, tile.Dx()*tile.Dy()*depth), tile.Min.Sub(c.Region.Min)
	held := array.Of(space.totals, [3]int{tile.Dy(), tile.Dx(), depth}).Permute([3]int{2, 0, 1}).Slice(0, 0, count, 1)
	out := c.out.Slice(0, first, first+count, 1)
	out = out.Slice(1, corner.Y, corner.Y+tile.Dy(), 1).Slice(2, corner.X, corner.X+tile.Dx(), 1)
	if views.From == 0 || count < depth {
		clear(space.totals)
	}
	if views.From > 0 {
		array.Copy(held, out)
	}
	add := c.kernel(tile, first, count)
	for view := views.From; view < views.To; view += vector.Group {
		c.addGroup(space, tile, &c.Source.Groups[view/vector.Group], c.filtered[(view-views.From)*c.pitch.View:], add)
	}
	array.Copy(out, held)
}

// addGroup adds a group of views to a tile. Its lines run as near to the rays as
// they can, so that neighbours find their detector columns in the first-level cache.
func (c *cone) addGroup(space columns, tile image.Rectangle, fan *vector.Fan, filtered []float32, add addLine) {
	depth := len(space.totals) / (tile.Dx() * tile.Dy())
	lines, along := contract.Span{From: tile.Min.Y, To: tile.Max.Y}, contract.Span{From: tile.Min.X, To: tile.Max.X}
	lineStep, step := tile.Dx()*depth, depth
	upright := math.Abs(float64(fan.Cos[0])) > math.Abs(float64(fan.Sin[0]))
	if upright {
		lines, along, lineStep, step = along, lines, step, lineStep
	}
	for line := lines.From; line < lines.To; line++ {
		inside := c.Inside(line).Intersect(along) // the mask is the same both ways
		if inside.Len() == 0 {
			continue
		}
		taps := space.taps[:inside.Len()]
		for i := range taps {
			x, y := inside.From+i, line
			if upright {
				x, y = y, x
			}
			c.set.Aim(&taps[i], fan, &c.Source.Across, c.Coordinate(x), -c.Coordinate(y))
		}
		add(space.totals[(line-lines.From)*lineStep+(inside.From-along.From)*step:], filtered, taps, step)
	}
}

// kernel returns the fastest addLine for a tile of count slices from the slab's first on.
func (c *cone) kernel(tile image.Rectangle, first, count int) addLine {
	set, radius := c.set, c.Reach(tile)
	rise := c.Source.Magnification(radius)
	if c.IsCone() && rise > vector.MaxRise {
		set = vector.Generic
	}
	depth := ceilDiv(count, set.Width) * set.Width
	if !c.IsCone() {
		return func(totals, filtered []float32, taps []vector.Taps, step int) {
			for i := range taps {
				set.Fan(totals[i*step:][:depth], filtered[first:], &taps[i], &c.pitch)
			}
		}
	}
	slices := contract.Span{To: count}.Shift(c.slices.From + first)
	within := c.within(slices, radius)
	if within && len(set.Runs) > 0 {
		return c.runs(slices, rise)
	}
	heights, down, reach := make([]float32, depth), c.Source.Down(), int(rise*float64(count-1))+4
	for z := range heights {
		heights[z] = c.Source.Height(min(slices.From+z, slices.To-1))
	}
	add := set.Cone
	if within {
		add = set.ConeWithin
	}
	return func(totals, filtered []float32, taps []vector.Taps, step int) {
		for i := range taps {
			add(totals[i*step:][:depth], heights, filtered, &taps[i], &c.pitch, &down, reach)
		}
	}
}

// within reports whether some slices need no clamping within a radius of the axis.
func (c *cone) within(slices contract.Span, radius float64) bool {
	from, to := rowsMet(c.Source, slices, radius)
	if len(c.set.Runs) == 0 && from < 0 {
		return false // only a run takes a negative row
	}
	return from >= float64(min(c.stored.From, 0)) && to <= float64(max(c.stored.To, c.Source.Rows)) &&
		math.Abs(c.Source.CenterRow)+to < vector.RunLimit
}

// runs returns the addLine that takes some slices in the longest runs that their greatest magnification allows.
func (c *cone) runs(slices contract.Span, rise float64) addLine {
	heights, center := make([]float32, wholeVectors(slices.Len())), c.Source.Down().Center
	for z := range heights {
		heights[z] = c.Source.Height(slices.From + z)
	}
	runs := c.set.Runs
	for !runs[0].Fits(rise) { // the least magnification is nearer to 1, and the shortest run fits MaxRise
		runs = runs[1:]
	}
	return func(totals, filtered []float32, taps []vector.Taps, step int) {
		z := 0
		for _, run := range runs {
			for ; z+run.Voxels <= len(heights); z += run.Voxels {
				run.Add(totals[z:], heights[z:], filtered, taps, &c.pitch, step, center)
			}
		}
	}
}
