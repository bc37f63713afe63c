package cpu

import (
	"image"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// columns is a tile of columns of voxels of a fan or cone beam, with what adds views to it.
type columns struct {
	*contract.Tables
	set    *vector.Set
	tile   image.Rectangle
	slices contract.Span
	totals []float32     // in (y, x, slice) order, with whole vectors of slices
	taps   []vector.Taps // of one line of the tile

	// These describe the filtered views. Within is set if no row needs clamping.
	pitch  vector.Pitch
	across vector.Axis
	down   vector.Down
	within bool
}

// addLine adds a group of views to a line of columns. Each has its taps, and its totals are step after the last one's.
type addLine func(totals, filtered []float32, taps []vector.Taps, step int)

// newTileSpace returns a worker's memory for a tile of up to that many slices.
func newTileSpace(a *arena, slices int) (totals []float32, taps []vector.Taps) {
	return take[float32](a, coneTile*coneTile*wholeVectors(slices)), take[vector.Taps](a, coneTile)
}

// backproject adds a chunk of views to a tile of some slices.
func (c *cone) backproject(a *arena, views contract.Span, tile image.Rectangle, slices contract.Span) {
	own := &columns{Tables: c.Tables, set: c.set, tile: tile, slices: slices, pitch: c.pitch, across: c.Source.Across}
	own.totals, own.taps = newTileSpace(a, slices.Len())
	if axis := c.Source.Down(); c.IsCone() {
		from, to := rowsMet(c.Source, slices, c.Reach(tile))
		own.down.Low, own.down.High = axis.Low, axis.High
		repeat(own.down.Center[:], axis.Center)
		own.within = from >= float64(min(c.stored.From, 0)) && to <= float64(max(c.stored.To, c.Source.Rows)) &&
			math.Abs(c.Source.CenterRow)+to < vector.RunLimit
	}
	held, out := c.arrays(own.totals, tile, slices)
	if views.From == 0 || slices.Len()%vector.Lanes != 0 {
		clear(own.totals)
	}
	if views.From > 0 {
		array.Copy(held, out)
	}
	for view := views.From; view < views.To; view += vector.Group {
		own.addGroup(&c.Source.Groups[view/vector.Group], c.filtered[(view-views.From)*c.pitch.View:])
	}
	array.Copy(out, held)
}

// arrays returns a tile's totals and its place in the slab, in the same shape.
func (c *cone) arrays(totals []float32, tile image.Rectangle, slices contract.Span) (held, out array.Array) {
	depth, own := wholeVectors(slices.Len()), tile.Sub(c.Region.Min)
	held = array.Of(totals[:tile.Dy()*tile.Dx()*depth], [3]int{tile.Dy(), tile.Dx(), depth}).Permute([3]int{2, 0, 1}).Slice(0, 0, slices.Len(), 1)
	out = c.out.Slice(0, slices.From-c.slices.From, slices.To-c.slices.From, 1)
	return held, out.Slice(1, own.Min.Y, own.Max.Y, 1).Slice(2, own.Min.X, own.Max.X, 1)
}

// addGroup adds a group of views. The tile's lines run as near to the rays as
// they can, so that neighbours find their detector columns in the first-level cache.
func (c *columns) addGroup(fan *vector.Fan, filtered []float32) {
	tile, depth, add := c.tile, wholeVectors(c.slices.Len()), c.kernel(fan)
	lines, along := contract.Span{From: tile.Min.Y, To: tile.Max.Y}, contract.Span{From: tile.Min.X, To: tile.Max.X}
	lineStep, step := tile.Dx()*depth, depth
	upright := math.Abs(float64(fan.Cos[vector.Group/2])) > math.Abs(float64(fan.Sin[vector.Group/2]))
	if upright {
		lines, along, lineStep, step = along, lines, step, lineStep
	}
	for line := lines.From; line < lines.To; line++ {
		inside := c.Inside(line).Intersect(along) // the mask is the same both ways
		if inside.Len() == 0 {
			continue
		}
		taps := c.taps[:inside.Len()]
		for i := range taps {
			x, y := inside.From+i, line
			if upright {
				x, y = y, x
			}
			c.set.Aim(&taps[i], fan, &c.across, c.Coordinate(x), -c.Coordinate(y))
		}
		add(c.totals[(line-lines.From)*lineStep+(inside.From-along.From)*step:], filtered, taps, step)
	}
}

// kernel returns the fastest addLine for a group of views.
func (c *columns) kernel(fan *vector.Fan) addLine {
	set, count := c.set, c.slices.Len()
	if !c.IsCone() {
		return func(totals, filtered []float32, taps []vector.Taps, step int) {
			for i := range taps {
				set.Fan(totals[i*step:][:ceilDiv(count, set.Width)*set.Width], filtered[c.slices.From-c.pitch.FirstRow:], &taps[i], &c.pitch)
			}
		}
	}
	drift := c.drift(fan)
	if drift > vector.MaxRise-1 {
		set = vector.Generic
	}
	heights := make([]float32, ceilDiv(count, set.Width)*set.Width)
	for z := range heights {
		heights[z] = c.Source.Height(c.slices.From + z)
	}
	runs := set.Clamped
	if c.within && len(set.Runs) > 0 && drift <= set.Runs[len(set.Runs)-1].Drift {
		runs = set.Runs
	}
	if runs == nil {
		repeat(heights[count:], heights[count-1])
		down, reach := c.Source.Down(), int((1+drift)*float64(count-1))+4
		return func(totals, filtered []float32, taps []vector.Taps, step int) {
			for i := range taps {
				set.Cone(totals[i*step:][:len(heights)], heights, filtered, &taps[i], &c.pitch, &down, reach)
			}
		}
	}
	return func(totals, filtered []float32, taps []vector.Taps, step int) {
		z := 0
		for _, run := range runs {
			for ; drift <= run.Drift && z+run.Voxels <= len(heights); z += run.Voxels {
				run.Add(totals[z:], heights[z:z+run.Voxels], filtered, taps, &c.pitch, step, &c.down)
			}
		}
	}
}

// drift returns how far from 1 a group of views may magnify the tile's unmasked voxels.
func (c *columns) drift(fan *vector.Fan) float64 {
	const rounding = 1e-5
	first, last := c.tile.Min, c.tile.Max.Sub(image.Pt(1, 1))
	var near, far float32
	for v := range vector.Group {
		x0, x1 := -float32(c.Coordinate(first.X)*fan.NearSin[v]), -float32(c.Coordinate(last.X)*fan.NearSin[v])
		y0, y1 := -float32(c.Coordinate(first.Y)*fan.NearCos[v]), -float32(c.Coordinate(last.Y)*fan.NearCos[v])
		near, far = min(near, min(x0, x1)+min(y0, y1)), max(far, max(x0, x1)+max(y0, y1))
	}
	return max(1/(1+max(float64(near), -c.Reach(c.tile)/c.Source.Distance))-1, 1-1/(1+float64(far))) + rounding
}
