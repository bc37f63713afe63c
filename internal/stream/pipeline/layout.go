package pipeline

import "cmp"

// Layout is how a run uses its memory.
type Layout struct {
	Height   int // slices in a slab
	Buffers  int // slabs that are held at once, both read and computed; 1 overlaps little
	InFlight int // calls of Compute at once
	// Bytes is the memory that the run needs, and Own the part of it in the pipeline's buffers.
	Bytes, Own int64
}

// Demand describes a run to [Fit].
type Demand struct {
	Slices int
	// Unit is the height at whose multiples computing is fastest.
	Unit int
	// Grain is a height at whose multiples reading is fastest.
	Grain int
	// Tallest bounds the height, unless it is 0.
	Tallest int
	// InFlight is the number of calls of Compute that keep the device busy.
	InFlight int
	// Memory returns the bytes of one slab, read and computed, and those that all slabs share.
	Memory func(height int) (slab, shared int64)
}

// Fit returns the fastest layout within a budget. If there is none, it returns
// the smallest, whose Bytes exceed the budget.
func Fit(d Demand, budget int64) Layout {
	var l Layout
	for height := d.bestHeight(); height >= 1; height = d.lower(height) {
		slab, shared := d.Memory(height)
		for buffers := min(d.InFlight+1, (d.Slices+height-1)/height); buffers >= 1; buffers-- {
			l = Layout{Height: height, Buffers: buffers, InFlight: min(d.InFlight, buffers), Own: int64(buffers) * slab}
			if l.Bytes = l.Own + shared; l.Bytes <= budget {
				return l
			}
		}
	}
	return l
}

// bestHeight is one unit, or more where that hides the fixed costs of a slab or
// saves decoding a chunk twice. Taller slabs would only touch more memory and
// overlap less.
func (d Demand) bestHeight() int {
	const smallSlab, tallestGrain = 8 << 20, 128
	height := d.Unit
	if d.Grain <= tallestGrain {
		height *= max(1, (d.Grain+d.Unit-1)/d.Unit)
	}
	slab, _ := d.Memory(height)
	return min(d.Slices, cmp.Or(d.Tallest, d.Slices), height*int(max(1, smallSlab/slab)))
}

// lower returns the next height to try: multiples of the unit, and below it powers of two.
func (d Demand) lower(height int) int {
	if height > d.Unit {
		return max(1, height/2/d.Unit) * d.Unit
	}
	power := 1
	for power < height {
		power *= 2
	}
	return power / 2
}
