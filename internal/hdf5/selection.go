package hdf5

// span is a selection along one axis: count blocks of indices, stride apart.
type span struct{ start, stride, count, block int }

func run(start, length int) span { return span{start, length, 1, length} }

func (s span) len() int { return s.count * s.block }

// index returns the i-th selected index.
func (s span) index(i int) int { return s.start + i/s.block*s.stride + i%s.block }

// below returns how many of the selected indices are less than index.
func (s span) below(index int) int {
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
	var start, stride, count, block coordinates
	if shape, _ := extent(space); kind != hyperslabs || len(shape) != d.rank || h5sIsRegularHyperslab(space) <= 0 ||
		h5sGetRegularHyperslab(space, &start[0], &stride[0], &count[0], &block[0]) < 0 {
		return s, false
	}
	for i, axis := range d.axes {
		if axis < 0 {
			continue
		}
		length := d.Shape[i]
		// Clamping keeps the arithmetic in range, and anything clamped still lies beyond the end.
		clamp := func(c coordinates) int { return int(min(c[axis], uint64(length)+1)) }
		p := span{clamp(start), clamp(stride), clamp(count), clamp(block)}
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
			p = span{0, 1, 0, 1}
		} else if p.stride < p.block {
			return s, false
		}
		s.spans[i], s.beyond = p, s.beyond || p.len() > 0 && p.index(p.len()-1) >= length
	}
	return s, true
}

func (s selection) shape() [3]int {
	return [3]int{s.spans[0].len(), s.spans[1].len(), s.spans[2].len()}
}

// rectangle reports whether the selection has no gaps inside a frame.
func (s selection) rectangle() bool {
	return s.spans[1].stride == s.spans[1].block && s.spans[2].stride == s.spans[2].block
}
