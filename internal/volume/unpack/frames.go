package unpack

import (
	"context"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// FrameFile is a scratch file of float32 frames that are made one at a time. It
// holds them in (view, row, column) order, so that writes and reads both move many rows at once.
type FrameFile struct{ *inFile }

// NewFrameFile returns an empty scratch file in dir, which has no name.
func NewFrameFile(info stack.Info, dir string) (FrameFile, error) {
	f, err := newFile(info, dir)
	return FrameFile{f}, err
}

func (f FrameFile) offset(view, row int) int64 {
	return (int64(view)*int64(f.info.Shape[1]) + int64(row)) * int64(f.info.Shape[2]) * 4
}

// Write stores lines of a view, from that row on. It is safe for concurrent use.
func (f FrameFile) Write(view, row int, lines []float32) error {
	return f.writeAt(mem.Cast[byte](lines), f.offset(view, row))
}

// Read implements [stack.Stack], for whole lines.
func (f FrameFile) Read(ctx context.Context, threads int, buf []byte, box stack.Box) (array.Array, error) {
	if box[2].Len() != f.info.Shape[2] {
		return array.Array{}, errPartLines
	}
	size := 4 * box[1].Len() * box[2].Len()
	return array.New(buf, array.Float32, box.Shape()), parallel.For(ctx, threads, box[0].Len(), func(_, view int) error {
		return f.readAt(buf[view*size:][:size], f.offset(box[0].Start+view, box[1].Start))
	})
}
