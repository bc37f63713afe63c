package stack

import (
	"context"

	"github.com/tomogl/tomogl/array"
)

// Turned is a stack of frames after a quarter turn. Its rows are their columns, and its columns their rows from the last.
type Turned struct{ Stack }

// Info implements [Stack].
func (t Turned) Info() Info {
	info := t.Stack.Info()
	info.Shape[1], info.Shape[2] = info.Shape[2], info.Shape[1]
	info.Chunk[1], info.Chunk[2] = info.Chunk[2], info.Chunk[1]
	return info
}

// Read implements [Stack].
func (t Turned) Read(ctx context.Context, threads int, buf []byte, box Box) (array.Array, error) {
	rows := t.Stack.Info().Shape[1]
	a, err := t.Stack.Read(ctx, threads, buf, Box{box[0], {rows - box[2].Stop, rows - box[2].Start}, box[1]})
	if err != nil {
		return a, err
	}
	return a.Permute([3]int{0, 2, 1}).Flip(2), nil
}
