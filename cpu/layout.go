package cpu

import (
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

const (
	// batchLines is the number of lines that are filtered together.
	batchLines = 2 * vector.Lanes
	// margin is the number of zero columns on each side of the quantised ones, so
	// that a window which lies beyond them can be moved onto zeros.
	margin = vector.Window + vector.Slack
	// pointBytes is the size of a vector.Point.
	pointBytes = 4 * batchLines
)

// layout says where the lines of a group of slices lie in memory. A line is one
// view of one slice.
//
// Views 2p and 2p+1 of a slice are the real and imaginary parts of one signal.
// Signals are numbered in (pair of views, slice) order, and each vector.Lanes of
// them make a batch. Filtered and quantised samples stay in their batch, in
// (column, line) order. For a planar kernel, which needs a line's columns side by
// side, quantised samples are in (signal, part, column) order instead.
type layout struct {
	*contract.Tables
	kernel vector.Kernel
	// round is the number of blocks that are filtered before they are quantised.
	round int
	// stored is the number of quantised columns, with the margins.
	stored int
}

func newLayout(tables *contract.Tables, kernel vector.Kernel, threads int) layout {
	const tasksPerThread = 4
	l := layout{Tables: tables, kernel: kernel, stored: tables.Used.Len() + 2*margin}
	l.round = min(tables.Blocks(), ceilDiv(tasksPerThread*threads, l.batches(contract.Block)))
	return l
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// batches returns the number of batches that hold the first views.
func (l *layout) batches(views int) int {
	return ceilDiv(ceilDiv(views, 2)*l.kernel.Lanes, vector.Lanes)
}

// line returns the view and the slice of one of a batch's lines.
func (l *layout) line(batch, line int) (view, slice int) {
	signal := batch*vector.Lanes + line%vector.Lanes
	return signal/l.kernel.Lanes*2 + line/vector.Lanes, signal % l.kernel.Lanes
}

// sample returns the index of a quantised sample. Columns count from the left margin's start.
func (l *layout) sample(view, slice, column int) int {
	signal := view/2*l.kernel.Lanes + slice
	if l.kernel.Planar() {
		return signal*l.pitch() + view%2*l.stored + column
	}
	return (signal/vector.Lanes*l.stored+column)*batchLines + view%2*vector.Lanes + signal%vector.Lanes
}

// pitch returns the distance between a planar kernel's quantised lines of one view.
func (l *layout) pitch() int { return 2 * l.stored }

func (l *layout) filteredBytes() int {
	return l.batches(min(l.round*contract.Block, len(l.Views))) * l.Used.Len() * pointBytes
}

func (l *layout) quantisedBytes() int { return l.batches(len(l.Views)) * l.stored * pointBytes / 2 }

// scratchBytes returns the size of one worker's space, which the stages use in turn.
func (l *layout) scratchBytes() int {
	var filter, tile arena
	newFilterSpace(&filter, l.Tables)
	l.tileSpace(&tile)
	return max(filter.used, tile.used)
}
