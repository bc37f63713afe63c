package hdf5

import "slices"

// span is a selection along one axis: count blocks of indices, stride apart, or a rising list.
type span struct {
	start, stride, count, block int
	list                        []int
}

func run(start, length int) span { return span{start: start, stride: length, count: 1, block: length} }

func (s span) len() int { return s.count*s.block + len(s.list) }

// index returns the i-th selected index.
func (s span) index(i int) int {
	if s.list != nil {
		return s.list[i]
	}
	return s.start + i/s.block*s.stride + i%s.block
}

// below returns how many of the selected indices are less than index.
func (s span) below(index int) int {
	if s.list != nil {
		n, _ := slices.BinarySearch(s.list, index)
		return n
	}
	if index <= s.start {
		return 0
	}
	return min(s.len(), (index-s.start)/s.stride*s.block+min((index-s.start)%s.stride, s.block))
}

// selection is a regular selection along a dataset's three axes.
type selection struct {
	spans [3]span
	// open is the axis along which it has no end, or -1. The span there is as
	// long as the dataset allows.
	open int
	// beyond is set if it reaches past the dataset's end.
	beyond bool
}

// selected reads a dataspace's selection, or reports that it is not regular.
func (d *dataset) selected(space hid) (s selection, regular bool) {
	const hyperslabs, all = 2, 3
	s = selection{spans: [3]span{run(0, d.Shape[0]), run(0, d.Shape[1]), run(0, d.Shape[2])}, open: -1}
	kind := h5sGetSelectType(space)
	if kind == all {
		return s, true
	}
	if shape, _ := extent(space); kind != hyperslabs || len(shape) != d.rank {
		return s, false
	}
	var start, stride, count, block coordinates
	if h5sIsRegularHyperslab(space) <= 0 || h5sGetRegularHyperslab(space, &start[0], &stride[0], &count[0], &block[0]) < 0 {
		return d.listedFrames(space)
	}
	for i, axis := range d.axes {
		if axis < 0 {
			continue
		}
		length := d.Shape[i]
		// Clamping keeps the arithmetic in range, and anything clamped still lies beyond the end.
		clamp := func(c coordinates) int { return int(min(c[axis], uint64(length)+1)) }
		p := span{start: clamp(start), stride: clamp(stride), count: clamp(count), block: clamp(block)}
		if count[axis] == unlimited || block[axis] == unlimited {
			s.open = i
			if block[axis] == unlimited {
				p = run(p.start, length-p.start)
			} else {
				p.count = (length - p.start - p.block + p.stride) / max(p.stride, 1)
			}
		}
		if p.count == 1 {
			p.stride = p.block
		}
		if p.count < 1 || p.block < 1 {
			p = span{stride: 1, block: 1}
		} else if p.stride < p.block {
			return s, false
		}
		s.spans[i], s.beyond = p, s.beyond || p.len() > 0 && p.index(p.len()-1) >= length
	}
	return s, true
}

// listedFrames reads a selection that is the same rectangle of any list of frames.
func (d *dataset) listedFrames(space hid) (s selection, ok bool) {
	blocks := int(h5sGetSelectBlocks(space))
	if d.rank != 3 || blocks < 1 || blocks > d.Shape[0] {
		return s, false
	}
	corners := make([][2][3]uint64, blocks) // each block's first and last element
	if h5sGetSelectBlockList(space, 0, uint64(blocks), &corners[0][0][0]) < 0 {
		return s, false
	}
	s.open = -1
	for i, c := range corners {
		for axis, last := range c[1] {
			if c[0][axis] > last || axis > 0 && (c[0][axis] != corners[0][0][axis] || last != corners[0][1][axis]) || i > 0 && c[0][0] <= corners[i-1][1][0] {
				return s, false
			}
			if s.beyond = last >= uint64(d.Shape[axis]); s.beyond {
				return s, true
			}
			if axis > 0 {
				s.spans[axis] = run(int(c[0][axis]), int(last-c[0][axis])+1)
			}
		}
		for frame := c[0][0]; frame <= c[1][0]; frame++ {
			s.spans[0].list = append(s.spans[0].list, int(frame))
		}
	}
	return s, true
}

func (s selection) shape() [3]int {
	return [3]int{s.spans[0].len(), s.spans[1].len(), s.spans[2].len()}
}

// rectangle reports whether the selection has no gaps inside a frame.
func (s selection) rectangle() bool {
	return s.spans[1].list == nil && s.spans[1].stride == s.spans[1].block && s.spans[2].stride == s.spans[2].block
}
