package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Permute returns the view whose axis i is axis order[i] of a.
func (a *Array) Permute(order [3]int) *Array {
	view := *a
	var inverse [3]int
	for i, axis := range order {
		view.Shape[i], view.Chunk[i], view.flipped[i] = a.Shape[axis], a.Chunk[axis], a.flipped[axis]
		inverse[axis] = i
	}
	view.order = [3]int{inverse[a.order[0]], inverse[a.order[1]], inverse[a.order[2]]}
	view.Fill = func(ctx context.Context, threads int, dst array.Array, at [3]int) error {
		return a.Fill(ctx, threads, dst.Permute(inverse), [3]int{at[inverse[0]], at[inverse[1]], at[inverse[2]]})
	}
	return &view
}

// Flip returns the view in which an axis runs backwards.
func (a *Array) Flip(axis int) *Array {
	view := *a
	view.flipped[axis] = !a.flipped[axis]
	view.Fill = func(ctx context.Context, threads int, dst array.Array, at [3]int) error {
		at[axis] = a.Shape[axis] - at[axis] - dst.Shape[axis]
		return a.Fill(ctx, threads, dst.Flip(axis), at)
	}
	return &view
}

// Select returns the view of the given indices of axis 0.
func (a *Array) Select(indices []int) *Array {
	view := *a
	view.Shape[0], view.Chunk[0] = len(indices), min(a.Chunk[0], len(indices))
	view.Fill = func(ctx context.Context, threads int, dst array.Array, at [3]int) error {
		wanted := indices[at[0]:][:dst.Shape[0]]
		starts := Runs(wanted)
		return For(ctx, threads, len(starts)-1, func(threads, run int) error {
			from, to := starts[run], starts[run+1]
			return a.Fill(ctx, threads, dst.Slice(0, from, to, 1), [3]int{wanted[from], at[1], at[2]})
		})
	}
	return &view
}

// Runs returns the positions at which a run of consecutive numbers starts,
// followed by len(numbers).
func Runs(numbers []int) []int {
	var starts []int
	for i, n := range numbers {
		if i == 0 || n != numbers[i-1]+1 {
			starts = append(starts, i)
		}
	}
	return append(starts, len(numbers))
}

// Join returns the parts, one after the other along axis 0. It is an error if
// their frames differ in size or type.
func Join(name string, parts []*Array) (*Array, error) {
	if err := checkAlike(parts); err != nil {
		return nil, err
	}
	joined := *parts[0]
	joined.Name, joined.Files, joined.Notes, joined.Warnings = name, nil, nil, nil
	starts := make([]int, len(parts)+1)
	for i, part := range parts {
		starts[i+1] = starts[i] + part.Shape[0]
		joined.Files = append(joined.Files, part.Files...)
		joined.Warnings = append(joined.Warnings, part.Warnings...)
		for axis, n := range part.Chunk {
			joined.Chunk[axis] = max(joined.Chunk[axis], n)
		}
	}
	joined.Files, joined.Notes = slices.Compact(joined.Files), parts[0].Notes
	if joined.Shape[0] = starts[len(parts)]; joined.Shape[0] > 1 {
		joined.Dims = 3
	}
	joined.Fill = func(ctx context.Context, threads int, dst array.Array, at [3]int) error {
		start, stop := at[0], at[0]+dst.Shape[0]
		afterFirst, _ := slices.BinarySearch(starts, start+1)
		end, _ := slices.BinarySearch(starts, stop)
		return For(ctx, threads, end-afterFirst+1, func(threads, task int) error {
			i := afterFirst - 1 + task
			from, to := max(start, starts[i]), min(stop, starts[i+1])
			return parts[i].Fill(ctx, threads, dst.Slice(0, from-start, to-start, 1), [3]int{from - starts[i], at[1], at[2]})
		})
	}
	return &joined, nil
}

// checkAlike names the first part that differs from the most common kind.
func checkAlike(parts []*Array) error {
	if i := slices.IndexFunc(parts, func(a *Array) bool { return a.Outer > 0 }); i >= 0 {
		return fmt.Errorf("%s has the shape %v, with four axes, so it holds no frames of a scan: name it alone", parts[i].Name, parts[i].Lengths)
	}
	type kind struct {
		rows, columns int
		t             array.Type
	}
	kindOf := func(a *Array) kind { return kind{a.Shape[1], a.Shape[2], a.Type} }
	counts, usual := map[kind]int{}, parts[0]
	for _, part := range parts {
		if counts[kindOf(part)]++; counts[kindOf(part)] > counts[kindOf(usual)] {
			usual = part
		}
	}
	for _, part := range parts {
		if kindOf(part) != kindOf(usual) {
			return fmt.Errorf("%s has %d x %d %v samples, but %s has %d x %d %v: all frames must have one size and type",
				part.Name, part.Shape[1], part.Shape[2], part.Type, usual.Name, usual.Shape[1], usual.Shape[2], usual.Type)
		}
	}
	return nil
}

// Convert returns the view with samples of type t, which convert makes from
// those of a. Both of its arguments are packed in C order.
func (a *Array) Convert(t array.Type, convert func(dst, src array.Array)) *Array {
	view := *a
	view.Type = t
	view.Fill = func(ctx context.Context, threads int, dst array.Array, at [3]int) error {
		rows := max(a.Chunk[1], pieceBytes/(dst.Shape[2]*t.Size()))
		return Grid{Block: [3]int{a.Chunk[0], rows, a.Shape[2]}}.Each(ctx, threads, dst, at, func(p Piece) error {
			scratch := GetScratch()
			defer scratch.Put()
			src, err := scratch.Array(0, a.Type, p.Dst.Shape)
			if err != nil {
				return err
			}
			converted, err := scratch.Array(1, t, p.Dst.Shape)
			if err != nil {
				return err
			}
			if err := a.Fill(ctx, p.Threads, src, p.Origin); err != nil {
				return err
			}
			convert(converted, src)
			array.Copy(p.Dst, converted)
			return nil
		})
	}
	return &view
}

// Scaled returns the view of the values that are scale * stored + offset. They are float32, unless that changes nothing.
func (a *Array) Scaled(scale, offset float64) *Array {
	if scale == 1 && offset == 0 {
		return a
	}
	return a.Convert(array.Float32, func(dst, src array.Array) {
		values, columns := mem.Cast[float32](dst.Data), src.Shape[2]
		for line := range len(values) / columns {
			src.Row(values[line*columns:][:columns], line/src.Shape[1], line%src.Shape[1])
		}
		for i, value := range values {
			values[i] = float32(float64(float64(value)*scale) + offset)
		}
	})
}
