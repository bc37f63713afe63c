package lanes

import (
	"math/bits"
	"slices"
)

// MaxSlots is the most slots that a program may use.
const MaxSlots = 1 << 16

// Sorter returns the program that sorts n slots, and leaves rank i in slot
// Place(i, n). It is Batcher's odd-even merge sort, depth first so that most of
// it runs in the first-level cache.
func Sorter(n int) []Exchange {
	var program []Exchange
	exchange := func(a, b int) {
		if b < n { // the slots beyond would hold infinity
			low, high := uint16(Place(a, n)), uint16(Place(b, n))
			program = append(program, Exchange{low, high, low, high})
		}
	}
	var merge func(first, span, stride int)
	merge = func(first, span, stride int) {
		if 2*stride >= span {
			exchange(first, first+stride)
			return
		}
		merge(first, span, 2*stride)
		merge(first+stride, span, 2*stride)
		for i := first + stride; i+stride < first+span; i += 2 * stride {
			exchange(i, i+stride)
		}
	}
	var sort func(first, span int)
	sort = func(first, span int) {
		if span == 1 || first >= n {
			return
		}
		sort(first, span/2)
		sort(first+span/2, span/2)
		if first+span/2 < n {
			merge(first, span, 1)
		}
	}
	sort(0, 1<<bits.Len(uint(n-1)))
	return program
}

// Place shuffles each whole run of 32 among n slots. Unshuffled, the slots of a
// merge would lie a power of two apart, and so in few sets of the cache.
func Place(rank, n int) int {
	if rank >= n&^31 {
		return rank
	}
	return rank ^ (rank>>5^rank>>10)&31
}

// Median is a running median over Points, in each lane apart.
//
// It makes a tile of neighbouring medians at once. What their windows have in
// common is sorted once; then the tile is halved again and again, and each half
// merges in the samples that it has to itself.
type Median struct {
	window, slots int
	program       []Exchange
	results       []uint16 // the slot of each median of a tile
}

// NewMedian returns the median of an odd number of samples, up to about a thousand.
func NewMedian(window int) *Median {
	tile := 1 << (bits.Len(uint(window)) - 1)
	b := builder{window: window, wires: tile + window - 1, sorted: map[[2]int][]int{}}
	b.narrow(0, tile, b.sort(tile-1, window))
	return b.allocate(tile + window - 1)
}

// Slots returns the length of the scratch space that Apply needs.
func (m *Median) Slots() int { return m.slots }

// Apply stores in dst the medians around src[first], src[first+1] and so on.
// Beyond its ends src is reflected.
func (m *Median) Apply(set *Set, dst, src []Point, first int, slots []Point) {
	inputs := slots[:m.slots][:len(m.results)+m.window-1]
	for done := 0; done < len(dst); done += len(m.results) {
		if start := first + done - m.window/2; start >= 0 && start+len(inputs) <= len(src) {
			copy(inputs, src[start:])
		} else {
			for i := range inputs {
				inputs[i] = src[Reflect(start+i, len(src))]
			}
		}
		set.ExchangeValues(slots, m.program)
		for i, slot := range m.results[:min(len(m.results), len(dst)-done)] {
			dst[done+i] = slots[slot]
		}
	}
}

// Reflect maps any index into 0 to n-1, as mirrors beyond both ends would.
func Reflect(i, n int) int {
	i = (i%(2*n) + 2*n) % (2 * n)
	return min(i, 2*n-1-i)
}

// builder draws a network in which every value has a wire of its own. The first
// wires are the inputs.
type builder struct {
	window, wires int
	steps         [][4]int // as the fields of Exchange
	sorted        map[[2]int][]int
	results       []int
}

func (b *builder) exchange(x, y int) []int {
	b.steps = append(b.steps, [4]int{x, y, b.wires, b.wires + 1})
	b.wires += 2
	return []int{b.wires - 2, b.wires - 1}
}

// sort returns the wires that hold the inputs from start up to stop, in order.
func (b *builder) sort(start, stop int) []int {
	if stop-start == 1 {
		return []int{start}
	}
	key, middle := [2]int{start, stop}, (start+stop)/2
	if b.sorted[key] == nil {
		b.sorted[key] = b.merge(b.sort(start, middle), b.sort(middle, stop))
	}
	return b.sorted[key]
}

// merge is Batcher's odd-even merge for lists of any lengths.
func (b *builder) merge(x, y []int) []int {
	switch {
	case len(x) == 0 || len(y) == 0:
		return slices.Concat(x, y)
	case len(x) == 1 && len(y) == 1:
		return b.exchange(x[0], y[0])
	}
	var halves [2][2][]int
	for list, wires := range [][]int{x, y} {
		for i, wire := range wires {
			halves[i%2][list] = append(halves[i%2][list], wire)
		}
	}
	even, odd := b.merge(halves[0][0], halves[0][1]), b.merge(halves[1][0], halves[1][1])
	merged := []int{even[0]}
	for even = even[1:]; len(even) > 0 && len(odd) > 0; even, odd = even[1:], odd[1:] {
		merged = append(merged, b.exchange(odd[0], even[0])...)
	}
	return slices.Concat(merged, even, odd)
}

// narrow finds the medians of the windows that begin at start up to stop, from
// the sorted candidates that they share.
func (b *builder) narrow(start, stop int, shared []int) {
	// With stop-start-1 samples still to come, only so many in the middle can be the median.
	if spare := (len(shared) - (stop - start)) / 2; spare > 0 {
		shared = shared[spare : len(shared)-spare]
	}
	if stop-start == 1 {
		b.results = append(b.results, shared[0])
		return
	}
	middle := (start + stop) / 2
	b.narrow(start, middle, b.merge(shared, b.sort(middle-1, stop-1)))
	b.narrow(middle, stop, b.merge(shared, b.sort(start+b.window, middle+b.window)))
}

// allocate drops the steps that no median needs, and lets wires share slots.
func (b *builder) allocate(inputs int) *Median {
	reads := make([]int, b.wires)
	for _, wire := range b.results {
		reads[wire]++
	}
	var needed [][4]int
	for _, step := range slices.Backward(b.steps) {
		if reads[step[2]]+reads[step[3]] > 0 {
			reads[step[0]]++
			reads[step[1]]++
			needed = append(needed, step)
		}
	}
	m := &Median{window: b.window, slots: inputs}
	slot := make([]uint16, b.wires)
	for wire := range inputs {
		slot[wire] = uint16(wire)
	}
	var free []uint16
	release := func(wire int) {
		if reads[wire] == 0 {
			free = append(free, slot[wire])
		}
	}
	for _, step := range slices.Backward(needed) {
		for _, wire := range step[:2] {
			reads[wire]--
			release(wire)
		}
		for _, wire := range step[2:] {
			if len(free) == 0 {
				free, m.slots = append(free, uint16(m.slots)), m.slots+1
			}
			slot[wire], free = free[len(free)-1], free[:len(free)-1]
		}
		release(step[2])
		release(step[3])
		m.program = append(m.program, Exchange{slot[step[0]], slot[step[1]], slot[step[2]], slot[step[3]]})
	}
	for _, wire := range b.results {
		m.results = append(m.results, slot[wire])
	}
	return m
}
