package array

import (
	"fmt"

	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Copy copies every element of src to the same index of dst, whatever their
// memory orders. They must not overlap, and Copy panics unless they have the
// same shape and type. It runs on the calling goroutine; to use more, give each
// a slice of the two arrays.
func Copy(dst, src Array) {
	if dst.Shape != src.Shape || dst.Type != src.Type {
		panic(fmt.Sprintf("array: copy of %v %v to %v %v", src.Shape, src.Type, dst.Shape, dst.Type))
	}
	if dst.Len() == 0 {
		return
	}
	for axis, stride := range dst.Strides {
		if stride < 0 {
			dst, src = dst.Flip(axis), src.Flip(axis)
		}
	}
	// Axis 2 becomes the one that is written in sequence, and axis 1 the one
	// that is read in sequence, where that is another.
	order := dst.Order()
	if src.Order()[2] == order[0] {
		order[0], order[1] = order[1], order[0]
	}
	dst, src = dst.Permute(order), src.Permute(order)
	switch dst.Type.Size() {
	case 1:
		copyPlanes(dst, src, vector.TransposeGo[uint8])
	case 2:
		copyPlanes(dst, src, vector.Best().Transpose16)
	case 4:
		copyPlanes(dst, src, vector.Best().Transpose32)
	default:
		copyPlanes(dst, src, vector.TransposeGo[uint64])
	}
}

// Order returns the axes from the slowest in memory to the fastest. Axes of
// length 1 count as the slowest. For an array in C order it is 0, 1, 2.
func (a Array) Order() [3]int {
	slower := func(x, y int) bool {
		if a.Shape[x] == 1 || a.Shape[y] == 1 {
			return a.Shape[y] != 1
		}
		return max(a.Strides[x], -a.Strides[x]) > max(a.Strides[y], -a.Strides[y])
	}
	order := [3]int{0, 1, 2}
	for _, i := range [...]int{0, 1, 0} {
		if slower(order[i+1], order[i]) {
			order[i], order[i+1] = order[i+1], order[i]
		}
	}
	return order
}

// copyPlanes copies one plane of axes 1 and 2 after the other.
func copyPlanes[T any](dst, src Array, transpose vector.Transpose[T]) {
	to, from := mem.Cast[T](dst.Data), mem.Cast[T](src.Data)
	rows, columns := dst.Shape[1], dst.Shape[2]
	tiled := transposeTiled[T]
	if size := dst.Type.Size(); dst.Len()*size >= largeBytes && columns*size >= tileRun {
		tiled = transposeLarge[T]
	}
	for i := range dst.Shape[0] {
		d, s := dst.index(i, 0, 0), src.index(i, 0, 0)
		switch {
		case dst.Strides[2] == 1 && src.Strides[2] == 1:
			for j := range rows {
				copy(to[d+j*dst.Strides[1]:][:columns], from[s+j*src.Strides[1]:][:columns])
			}
		case dst.Strides[2] == 1 && src.Strides[1] == 1 && src.Strides[2] > 0:
			tiled(to[d:], dst.Strides[1], from[s:], src.Strides[2], columns, rows, transpose)
		default:
			copyStrided(to, from, dst.Slice(0, i, i+1, 1), src.Slice(0, i, i+1, 1))
		}
	}
}

// copyStrided copies a plane element by element, in tiles that fit the cache.
func copyStrided[T any](to, from []T, dst, src Array) {
	const tile = 64
	for j0 := 0; j0 < dst.Shape[1]; j0 += tile {
		for k0 := 0; k0 < dst.Shape[2]; k0 += tile {
			for j := j0; j < min(j0+tile, dst.Shape[1]); j++ {
				d, s := dst.index(0, j, k0), src.index(0, j, k0)
				for range min(tile, dst.Shape[2]-k0) {
					to[d] = from[s]
					d += dst.Strides[2]
					s += src.Strides[2]
				}
			}
		}
	}
}
