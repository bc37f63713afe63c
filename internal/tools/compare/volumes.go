package compare

import (
	"context"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// slabReader reads slices of a volume, packed in C order.
type slabReader struct {
	stack.Stack
	threads        int
	stored, packed mem.Buffer
}

func (r *slabReader) free() {
	r.stored.Free()
	r.packed.Free()
}

func (r *slabReader) read(ctx context.Context, slices stack.Range) (run, error) {
	info := r.Info()
	box := stack.Whole(info.Shape)
	box[0] = slices
	data, err := r.stored.Bytes(box.Len() * info.Type.Size())
	if err != nil {
		return run{}, err
	}
	src, err := r.Read(ctx, r.threads, data, box)
	if err != nil {
		return run{}, err
	}
	dst := array.New(data, info.Type, box.Shape())
	if src.Strides != dst.Strides || src.Offset != 0 {
		if dst.Data, err = r.packed.Bytes(len(data)); err != nil {
			return run{}, err
		}
		array.Copy(dst, src)
	}
	return run{dst.Data, info.Type}, nil
}

func (r run) float32s() []float32 { return array.New(r.data, r.kind, [3]int{1, 1, r.len()}).Float32s() }

// slabHeight returns how many slices to read at once: whole chunks, if they fit the budget.
func slabHeight(a, b stack.Info, budget int64) int {
	const enough, copies = 16 << 20, 8
	slice := int64(a.Shape[1]) * int64(a.Shape[2]) * int64(max(4, a.Type.Size(), b.Type.Size()))
	chunk := int64(max(a.Chunk[0], b.Chunk[0]))
	return int(max(1, min(max(1, enough/slice/chunk)*chunk, budget/copies/slice)))
}

// Volumes compares two volumes of one shape, slab by slab, within some resources.
// If each is not nil, it is given A - B for the slices from first on.
func Volumes(ctx context.Context, a, b stack.Stack, resources limits.Resources,
	each func(first int, difference []float32) error,
) (Difference, error) {
	left, right := &slabReader{Stack: a, threads: resources.Threads}, &slabReader{Stack: b, threads: resources.Threads}
	defer left.free()
	defer right.free()
	shape, height := a.Info().Shape, slabHeight(a.Info(), b.Info(), resources.Memory)
	var t tally
	for first := 0; first < shape[0]; first += height {
		slices := stack.Range{Start: first, Stop: min(first+height, shape[0])}
		x, err := left.read(ctx, slices)
		if err != nil {
			return Difference{}, err
		}
		y, err := right.read(ctx, slices)
		if err == nil {
			err = t.add(ctx, resources.Threads, x, y, int64(first)*int64(shape[1])*int64(shape[2]))
		}
		if err == nil && each != nil {
			err = each(first, subtract(x, y))
		}
		if err != nil {
			return Difference{}, err
		}
	}
	return t.result(shape[1], shape[2]), nil
}

func subtract(a, b run) []float32 {
	const block = 1 << 12
	difference, space := make([]float32, a.len()), make([]float64, 2*block)
	for from := 0; from < len(difference); from += block {
		to := min(from+block, len(difference))
		ys := b.part(from, to).widen(space)
		for i, x := range a.part(from, to).widen(space[block:]) {
			difference[from+i] = float32(x - ys[i])
		}
	}
	return difference
}

// Slice returns one slice of two volumes, and of A - B.
func Slice(ctx context.Context, threads int, a, b stack.Stack, slice int) (images [3][]float32, err error) {
	var runs [2]run
	for i, volume := range []stack.Stack{a, b} {
		reader := &slabReader{Stack: volume, threads: threads}
		defer reader.free()
		if runs[i], err = reader.read(ctx, stack.Range{Start: slice, Stop: slice + 1}); err != nil {
			return images, err
		}
	}
	return [3][]float32{runs[0].float32s(), runs[1].float32s(), subtract(runs[0], runs[1])}, nil
}
