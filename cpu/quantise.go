package cpu

import (
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// pass is one integer sum: the views of a block that have the fine step, or
// those that have the coarse one. Each slice decides that alone.
type pass struct {
	views []passView
	steps [vector.MaxLanes]float32 // in the order of the sums, repeated
}

// passView is a view, with a bit for each slice that sums it in this pass.
type passView struct {
	view  int
	lanes uint32
	nudge int64 // is added to its positions
}

func (g *group) decideScales(block, slice int) {
	views := g.BlockViews(block)
	g.scales[block*g.kernel.Lanes+slice] = contract.NewScales(g.peaks[slice*len(g.Views):][views.From:views.To])
}

// scale returns a line's scale, and whether it is the coarse one.
func (g *group) scale(view, slice int) (scale float32, coarse bool) {
	scales := g.scales[view/contract.Block*g.kernel.Lanes+slice]
	if g.peaks[slice*len(g.Views)+view] > scales.Limit {
		return scales.Coarse, true
	}
	return scales.Fine, false
}

// quantisedValue returns a sample of one of the scan's rows times its step.
func (g *group) quantisedValue(view, row, column int) float32 {
	slice := row - g.first
	scale, coarse := g.scale(view, slice)
	if coarse {
		scale *= contract.Nudges
	}
	return float32(g.quantised[g.sample(view, slice, margin+column)]) * g.Step(scale)
}

// planPasses returns a block's fine pass, and its coarse one if it has outliers.
func (g *group) planPasses(block int) []pass {
	var fine, coarse pass
	for lane := range vector.MaxLanes {
		slice := lane % g.kernel.Lanes
		if g.kernel.Planar() {
			slice = lane / vector.StripRows % g.kernel.Lanes
		}
		if slice < g.count {
			scales := g.scales[block*g.kernel.Lanes+slice]
			fine.steps[lane], coarse.steps[lane] = g.Step(scales.Fine), g.Step(contract.Nudges*scales.Coarse)
		}
	}
	views, all := g.BlockViews(block), uint32(1<<g.count-1)
	for view := views.From; view < views.To; view++ {
		var outliers uint32
		for slice := range g.count {
			if _, is := g.scale(view, slice); is {
				outliers |= 1 << slice
			}
		}
		if outliers != all {
			fine.views = append(fine.views, passView{view, all &^ outliers, 0})
		}
		for i := 0; i < contract.Nudges && outliers != 0; i++ {
			coarse.views = append(coarse.views, passView{view, outliers, contract.Nudge(i)})
		}
	}
	if len(coarse.views) == 0 {
		return []pass{fine}
	}
	return []pass{fine, coarse}
}

// quantise weights a filtered batch and rounds it to integers.
func (g *group) quantise(filtered []vector.Point, space *arena, batch int) {
	var scales, dithers vector.Point
	for line := range batchLines {
		if view, slice := g.line(batch, line); g.has(view, slice) {
			scale, _ := g.scale(view, slice)
			scales[line], dithers[line] = g.Views[view].Weight*scale, g.Views[view].Dither
		}
	}
	stored := g.quantised[batch*g.stored*batchLines:][:g.stored*batchLines]
	if !g.kernel.Planar() {
		columns := mem.Cast[vector.Samples](stored)
		clear(columns[:margin])
		g.set.Quantise(columns[margin:], filtered, &scales, &dithers)
		clear(columns[margin+len(filtered):])
		return
	}
	// The parts of signal i are lines i and Lanes+i, so each half goes to every other stored line.
	columns := take[vector.Samples](space, len(filtered))
	g.set.Quantise(columns, filtered, &scales, &dithers)
	clear(stored)
	for half := range 2 {
		g.set.Transpose16(mem.Cast[uint16](stored)[half*g.stored+margin:], g.pitch(),
			mem.Cast[uint16](columns)[half*vector.Lanes:], batchLines, len(columns), vector.Lanes)
	}
}
