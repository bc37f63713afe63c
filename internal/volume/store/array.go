// Package store holds what the readers of all formats share: arrays in files,
// plain or in compressed chunks, and views that reorder, select and join them.
//
// A format describes where its samples lie and gets an [Array]. No file stays
// open between reads, so a scan may have any number of files.
package store

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Fill stores in dst, whatever its memory order, the elements that start at origin,
// on up to that many threads.
type Fill func(ctx context.Context, threads int, dst array.Array, origin [3]int) error

// Array is a stored array. It is a [stack.Stack].
type Array struct {
	Name, Format string
	Type         array.Type
	Shape        [3]int
	Dims         int    // see [stack.Info]
	Chunk        [3]int // see [stack.Info]
	Fill         Fill
	// Lengths is the header's shape, in a format that may have four axes. If it has, the first two
	// are folded into axis 0, and Outer is the length of the first. Otherwise that is 0.
	Lengths []int64
	Outer   int
	// Voxel has the distances between the images, rows and columns in cm, in a format that always states them. One that is unknown is 0.
	Voxel [3]float64

	Files []string // the files that hold the samples
	// Notes and Warnings are what the user should know of how it was read.
	Notes    []string
	Warnings []notice.Warning

	order   [3]int  // the axes, from the slowest in the file to the fastest
	flipped [3]bool // the axes that run backwards in the file
}

// New returns an array that is stored in C order. Its Fill is still to be set.
func New(name, format string, t array.Type, shape [3]int, dims int) *Array {
	return &Array{Name: name, Format: format, Type: t, Shape: shape, Dims: dims, Chunk: [3]int{1, 1, 1}, order: [3]int{0, 1, 2}}
}

// Warnf adds a warning.
func (a *Array) Warnf(code notice.Code, format string, args ...any) {
	a.Warnings = append(a.Warnings, code.Warningf(format, args...))
}

// Info implements [stack.Stack].
func (a *Array) Info() stack.Info {
	return stack.Info{Name: a.Name, Format: a.Format, Type: a.Type, Shape: a.Shape, Dims: a.Dims, Chunk: a.Chunk}
}

// Read implements [stack.Stack]. The result has the memory order of the file.
func (a *Array) Read(ctx context.Context, threads int, buf []byte, box stack.Box) (array.Array, error) {
	var origin, stored, inverse [3]int
	for axis, r := range box {
		if r.Start < 0 || r.Stop < r.Start || r.Stop > a.Shape[axis] {
			return array.Array{}, fmt.Errorf("%s: the box %v lies outside its shape %v", a.Name, box, a.Shape)
		}
		origin[axis], stored[axis], inverse[a.order[axis]] = r.Start, box[a.order[axis]].Len(), axis
	}
	size := box.Len() * a.Type.Size()
	if len(buf) < size {
		return array.Array{}, fmt.Errorf("%s: the box %v needs %d bytes, but the buffer has %d", a.Name, box, size, len(buf))
	}
	dst := array.New(buf[:size], a.Type, stored).Permute(inverse)
	if size == 0 {
		return dst, nil
	}
	for axis, flipped := range a.flipped {
		if flipped {
			dst = dst.Flip(axis)
		}
	}
	return dst, a.Fill(ctx, threads, dst, origin)
}

// Close implements [stack.Stack]. It gives back the idle scratch space.
func (a *Array) Close() error {
	freeScratch()
	return nil
}

// Fastest returns the axis along which neighbours are neighbours in the file.
func (a *Array) Fastest() int { return a.order[2] }

// MaxLength is the longest axis that a stored array may have.
const MaxLength = 1 << 24

// Fit returns the shape and Dims for a header's list of lengths. Beyond three,
// axes of length 1 are dropped; axes says which of the list each of the three
// is, or -1. A list of one length gives a single row, with Dims 1.
func Fit(lengths []int64) (shape, axes [3]int, dims int, err error) {
	shape, axes = [3]int{1, 1, 1}, [3]int{-1, -1, -1}
	var kept []int
	for i, n := range lengths {
		if n == 0 {
			return shape, axes, 0, fmt.Errorf("it holds no samples: its shape is %v", lengths)
		}
		if n < 0 || n > MaxLength {
			return shape, axes, 0, fmt.Errorf("its header claims the shape %v, but an axis can have 1 to %d samples", lengths, MaxLength)
		}
		if n > 1 || len(kept)+len(lengths)-i <= 3 {
			kept = append(kept, i)
		}
	}
	if len(kept) > 3 {
		return shape, axes, 0, fmt.Errorf("its shape %v has %d axes: save one scan, with 2 or 3, or a series with 4", lengths, len(lengths))
	}
	for i, axis := range kept {
		shape[3-len(kept)+i], axes[3-len(kept)+i] = int(lengths[axis]), axis
	}
	if high, low := bits.Mul64(uint64(shape[0]), uint64(shape[1]*shape[2])); high != 0 || low >= 1<<56 {
		return shape, axes, 0, fmt.Errorf("its header claims the shape %v, which no disk could hold", lengths)
	}
	return shape, axes, len(kept), nil
}

// Bytes returns the size of an array whose shape came from [Fit].
func Bytes(t array.Type, shape [3]int) int64 {
	return int64(shape[0]) * int64(shape[1]) * int64(shape[2]) * int64(t.Size())
}

// Crop returns the part of a that has the given origin and shape.
func Crop(a array.Array, origin, shape [3]int) array.Array {
	for axis := range 3 {
		a = a.Slice(axis, origin[axis], origin[axis]+shape[axis], 1)
	}
	return a
}

// Packed returns the bytes of a if it lies in C order without gaps, else nil.
func Packed(a array.Array) []byte {
	stride := 1
	for axis := 2; axis >= 0; axis-- {
		if a.Shape[axis] > 1 && a.Strides[axis] != stride {
			return nil
		}
		stride *= a.Shape[axis]
	}
	size := a.Type.Size()
	return a.Data[a.Offset*size : (a.Offset+stride)*size : (a.Offset+stride)*size]
}

// Set gives every element of dst the value of one sample.
func Set(dst array.Array, sample []byte) {
	array.Copy(dst, array.Array{Data: sample, Type: dst.Type, Shape: dst.Shape})
}
