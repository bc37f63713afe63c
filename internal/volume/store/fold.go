package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/array"
)

// Fold lets a format read an array of four axes as one of three, whose first axis runs through the first two.
// It does so chunk by chunk, so a chunk in C order stays one block.
type Fold struct {
	// Axis is the header's axis that is folded into the next, or -1 if there are at most three.
	Axis int
	// Lengths and Chunk are those of the two axes.
	Lengths, Chunk [2]int

	header []int64
}

// FitFour is [Fit] for a format that may have four axes. Chunk has a length for each axis, or is nil.
// The format must pass its array through [Fold.View].
func FitFour(lengths, chunk []int64) (shape, axes [3]int, dims int, f Fold, err error) {
	f = Fold{Axis: -1, header: lengths}
	long := slices.DeleteFunc(slices.Clone(lengths), func(n int64) bool { return n == 1 })
	if len(long) != 4 || long[0] < 0 || long[0] > MaxLength {
		shape, axes, dims, err = Fit(lengths)
		return shape, axes, dims, f, err
	}
	lengths, f.Axis = slices.Clone(lengths), slices.Index(lengths, long[0])
	lengths[f.Axis] = min(1, long[0])
	if shape, axes, dims, err = Fit(lengths); err != nil {
		return shape, axes, dims, f, err
	}
	f.Lengths, f.Chunk = [2]int{int(long[0]), shape[0]}, [2]int{1, 1}
	if len(chunk) == len(lengths) {
		f.Chunk = [2]int{int(min(max(1, chunk[f.Axis]), MaxLength)), int(min(max(1, chunk[axes[0]]), MaxLength))}
	}
	shape[0] = f.chunks(0) * f.Chunk[0] * f.chunks(1) * f.Chunk[1]
	if _, _, _, err = Fit([]int64{int64(shape[0]), int64(shape[1]), int64(shape[2])}); err != nil {
		err = fmt.Errorf("its shape %v has too many images: save it in parts", f.header)
	}
	return shape, axes, dims, f, err
}

func (f Fold) chunks(axis int) int { return (f.Lengths[axis] + f.Chunk[axis] - 1) / f.Chunk[axis] }

// Place returns where an index of the folded axis lies along the two.
func (f Fold) Place(index int) (outer, inner int) {
	chunk, within := index/(f.Chunk[0]*f.Chunk[1]), index%(f.Chunk[0]*f.Chunk[1])
	return chunk/f.chunks(1)*f.Chunk[0] + within/f.Chunk[1], chunk%f.chunks(1)*f.Chunk[1] + within%f.Chunk[1]
}

// View returns the format's array with its images in C order, and with [Array.Lengths].
func (f Fold) View(a *Array) *Array {
	if f.Axis >= 0 && f.Chunk != [2]int{1, 1} {
		indices := make([]int, f.Lengths[0]*f.Lengths[1])
		for index := range a.Shape[0] {
			if outer, inner := f.Place(index); outer < f.Lengths[0] && inner < f.Lengths[1] {
				indices[outer*f.Lengths[1]+inner] = index
			}
		}
		a = a.Select(indices)
		a.Chunk[0] = min(a.Chunk[0], f.Chunk[1])
	}
	a.Lengths, a.Outer = f.header, f.Lengths[0]
	return a
}

// Unfold returns the three-axis arrays that lie along one of the four axes of a, whose first has that length.
func (a *Array) Unfold(outer, axis int) (parts []*Array) {
	inner := a.Shape[0] / outer
	lengths := []int{outer, inner, a.Shape[1], a.Shape[2]}
	for i := range lengths[axis] {
		parts = append(parts, a.unfoldAt(lengths, axis, i))
		parts[i].Outer, parts[i].Lengths = 0, nil
	}
	return parts
}

func (a *Array) unfoldAt(lengths []int, axis, index int) *Array {
	strides := [2]int{lengths[1], 1}
	if axis < 2 {
		images := make([]int, lengths[1-axis])
		for k := range images {
			images[k] = index*strides[axis] + k*strides[1-axis]
		}
		return a.Select(images)
	}
	part := New(a.Name, a.Format, a.Type, [3]int{lengths[0], lengths[1], lengths[5-axis]}, 3)
	part.Chunk = [3]int{1, a.Chunk[0], a.Chunk[4-axis]}
	part.Fill = func(ctx context.Context, threads int, dst array.Array, at [3]int) error {
		return For(ctx, threads, dst.Shape[0], func(threads, k int) error {
			image, first := dst.Slice(0, k, k+1, 1), (at[0]+k)*strides[0]+at[1]
			if axis == 2 {
				return a.Fill(ctx, threads, image.Permute([3]int{1, 0, 2}), [3]int{first, index, at[2]})
			}
			return a.Fill(ctx, threads, image.Permute([3]int{1, 2, 0}), [3]int{first, at[2], index})
		})
	}
	return part
}
