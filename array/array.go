// Package array describes three-dimensional arrays whose memory order is kept
// apart from their logical shape.
//
// Reordering, cropping or flipping an [Array] gives a view of the same memory.
// [Copy] moves the elements between any two orders with a cache-blocked
// transpose.
package array

import (
	"fmt"
	"math/bits"

	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Array is a view of a three-dimensional array. Element (i, j, k) is element
// number Offset + i*Strides[0] + j*Strides[1] + k*Strides[2] of Data.
type Array struct {
	Data    []byte
	Type    Type
	Shape   [3]int
	Strides [3]int // in elements; negative along a flipped axis
	Offset  int    // in elements
}

// New views data as an array in C order: the last axis is contiguous.
func New(data []byte, t Type, shape [3]int) Array {
	return Array{Data: data, Type: t, Shape: shape, Strides: [3]int{shape[1] * shape[2], shape[2], 1}}
}

// Of views elements as an array in C order, without copying them.
func Of[T Element](elements []T, shape [3]int) Array {
	return New(mem.Cast[byte](elements), typeOf[T](), shape)
}

// Len returns the number of elements.
func (a Array) Len() int { return a.Shape[0] * a.Shape[1] * a.Shape[2] }

// Permute returns the view whose axis i is axis order[i] of a, as NumPy's
// transpose does.
func (a Array) Permute(order [3]int) Array {
	view := a
	for i, axis := range order {
		view.Shape[i], view.Strides[i] = a.Shape[axis], a.Strides[axis]
	}
	return view
}

// Slice returns the view of every step-th index of an axis, from start up to
// but without stop. It panics if they are out of range, as a slice expression does.
func (a Array) Slice(axis, start, stop, step int) Array {
	if start < 0 || stop < start || stop > a.Shape[axis] || step < 1 {
		panic(fmt.Sprintf("array: slice %d:%d:%d of an axis of length %d", start, stop, step, a.Shape[axis]))
	}
	a.Offset += start * a.Strides[axis]
	a.Shape[axis] = (stop - start + step - 1) / step
	a.Strides[axis] *= step
	return a
}

// Part returns the view of a box of that shape, whose first element is at corner. It panics as Slice does.
func (a Array) Part(corner, shape [3]int) Array {
	for axis, start := range corner {
		a = a.Slice(axis, start, start+shape[axis], 1)
	}
	return a
}

// Flip returns the view in which an axis runs backwards.
func (a Array) Flip(axis int) Array {
	a.Offset += (a.Shape[axis] - 1) * a.Strides[axis]
	a.Strides[axis] = -a.Strides[axis]
	return a
}

// Check returns an error unless a has a valid type and every element lies
// inside Data. The other functions of this package assume that it has.
func (a Array) Check() error {
	if a.Type.Size() == 0 {
		return fmt.Errorf("array has no valid element type (%v)", a.Type)
	}
	if min(a.Shape[0], a.Shape[1], a.Shape[2]) < 0 {
		return fmt.Errorf("array has the negative shape %v", a.Shape)
	}
	if min(a.Shape[0], a.Shape[1], a.Shape[2]) == 0 {
		return nil
	}
	have := len(a.Data) / a.Type.Size()
	first, last, inside := a.Offset, a.Offset, true
	for axis, stride := range a.Strides {
		high, reach := bits.Mul64(uint64(a.Shape[axis]-1), uint64(max(stride, -stride)))
		inside = inside && high == 0 && reach < uint64(have)
		if stride < 0 {
			first -= int(reach)
		} else {
			last += int(reach)
		}
	}
	if !inside || first < 0 || last < first || last >= have {
		return fmt.Errorf("an array of shape %v with strides %v does not fit its %d %v elements", a.Shape, a.Strides, have, a.Type)
	}
	return nil
}

// index returns the position of element (i, j, k) in Data, in elements.
func (a Array) index(i, j, k int) int {
	return a.Offset + i*a.Strides[0] + j*a.Strides[1] + k*a.Strides[2]
}
