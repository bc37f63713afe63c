package stack

import (
	"context"

	"github.com/tomogl/tomogl/array"
)

// Part is some consecutive images of a stack.
type Part struct {
	Stack
	Images Range
}

// Info implements [Stack].
func (p Part) Info() Info {
	info := p.Stack.Info()
	info.Shape[0], info.Chunk[0] = p.Images.Len(), min(info.Chunk[0], p.Images.Len())
	return info
}

// Read implements [Stack].
func (p Part) Read(ctx context.Context, threads int, buf []byte, box Box) (array.Array, error) {
	box[0] = box[0].From(-p.Images.Start)
	return p.Stack.Read(ctx, threads, buf, box)
}

// Close leaves the stack open.
func (Part) Close() error { return nil }
