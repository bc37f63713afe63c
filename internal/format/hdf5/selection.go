package hdf5

import (
	"slices"

	"github.com/tomogl/tomogl/internal/format/hdf5/libhdf5"
)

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

// selected returns a selection of the dataset, or reports that it is not regular.
func (d *dataset) selected(stored libhdf5.Selection) (s selection, regular bool) {
	s = selection{spans: [3]span{run(0, d.Shape[0]), run(0, d.Shape[1]), run(0, d.Shape[2])}, open: -1}
	switch {
	case stored.All:
		return s, true
	case stored.Blocks != nil && d.rank == 3:
		return d.listedFrames(stored.Blocks)
	case stored.Regular == nil || len(stored.Regular) != d.rank:
		return s, false
	}
	for i, axis := range d.axes {
		if axis < 0 {
			continue
		}
		length, h := d.Shape[i], stored.Regular[axis]
		// Clamping keeps the arithmetic in range, and anything clamped still lies beyond the end.
		clamp := func(n uint64) int { return int(min(n, uint64(length)+1)) }
		p := span{start: clamp(h.Start), stride: clamp(h.Stride), count: clamp(h.Count), block: clamp(h.Block)}
		if h.Count == libhdf5.Unlimited || h.Block == libhdf5.Unlimited {
			s.open = i
			if h.Block == libhdf5.Unlimited {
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
func (d *dataset) listedFrames(corners [][2][3]uint64) (s selection, ok bool) {
	s.open = -1
	for i, c := range corners {
		for axis, last := range c[1] {
			unlike := axis > 0 && (c[0][axis] != corners[0][0][axis] || last != corners[0][1][axis])
			if c[0][axis] > last || unlike || i > 0 && c[0][0] <= corners[i-1][1][0] {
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
