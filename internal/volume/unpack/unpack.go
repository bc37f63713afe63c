// Package unpack decodes a stored array once, into memory or into a scratch
// file, where reading it in slabs of rows would decode its chunks again and again.
package unpack

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Bytes returns the size of an array once it is unpacked.
func Bytes(s stack.Stack) int64 {
	info := s.Info()
	return int64(stack.Whole(info.Shape).Len()) * int64(info.Type.Size())
}

// unpacked describes an array of which any part is cheap to read.
type unpacked struct{ info stack.Info }

func (u unpacked) Info() stack.Info {
	u.info.Chunk = [3]int{1, 1, 1}
	return u.info
}

type inMemory struct {
	unpacked
	buffer mem.Buffer
	all    array.Array
}

// ToMemory reads all of s. The result's Read returns views of its own memory
// and leaves the caller's buffer untouched. Closing it leaves s open.
func ToMemory(ctx context.Context, threads int, s stack.Stack) (stack.Stack, error) {
	m := &inMemory{unpacked: unpacked{s.Info()}}
	data, err := m.buffer.Bytes(int(Bytes(s)))
	if err == nil {
		m.all, err = s.Read(ctx, threads, data, stack.Whole(m.info.Shape))
	}
	if err != nil {
		m.buffer.Free()
		return nil, err
	}
	return m, nil
}

func (m *inMemory) Read(_ context.Context, _ int, _ []byte, box stack.Box) (array.Array, error) {
	view := m.all
	for axis, r := range box {
		view = view.Slice(axis, r.Start, r.Stop, 1)
	}
	return view, nil
}

func (m *inMemory) Close() error {
	m.buffer.Free()
	return nil
}

// inFile holds the samples in (row, view, column) order, so that a slab is one run of bytes.
type inFile struct {
	unpacked
	file  *os.File
	named bool // the system would not unlink it while it is open
}

var errPartLines = errors.New("a scratch file is read in whole lines")

func newFile(info stack.Info, dir string) (*inFile, error) {
	file, err := os.CreateTemp(dir, "tomogl-*.scratch")
	if err != nil {
		return nil, fmt.Errorf("cannot make a scratch file: %w; name another folder with --scratch", err)
	}
	return &inFile{unpacked{info}, file, os.Remove(file.Name()) != nil}, nil
}

func (f *inFile) writeAt(data []byte, offset int64) error {
	if _, err := f.file.WriteAt(data, offset); err != nil {
		return fmt.Errorf("cannot write the scratch file: %w; name another folder with --scratch", err)
	}
	return nil
}

func (f *inFile) readAt(data []byte, offset int64) error {
	if _, err := f.file.ReadAt(data, offset); err != nil {
		return fmt.Errorf("cannot read the scratch file: %w", err)
	}
	return nil
}

// ToFile copies s into a scratch file in dir, through at most budget bytes of
// memory, and tells progress the bytes done. The file has no name, so nothing is
// left however the process ends. Closing the result leaves s open.
func ToFile(ctx context.Context, threads int, s stack.Stack, dir string, budget int64,
	progress func(done int64),
) (stack.Stack, error) {
	f, err := newFile(s.Info(), dir)
	if err != nil {
		return nil, err
	}
	if err := f.fill(ctx, threads, s, budget, progress); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// blockShape returns the views and rows to read at once: all rows of whole
// chunks of views if they fit, else fewer rows.
func blockShape(info stack.Info, threads int, budget int64) (views, rows int) {
	const enough = 128 << 20
	lines := int(max(1, budget/int64(info.Shape[2]*info.Type.Size())))
	views = min(info.Chunk[0], lines)
	if rows = lines / views; rows < info.Shape[1] {
		if rows > info.Chunk[1] {
			rows -= rows % info.Chunk[1]
		}
		return views, rows
	}
	rows = info.Shape[1]
	useful := max(enough/(info.Shape[2]*info.Type.Size()), threads*views*rows)
	return min(min(lines, useful)/rows/views*views, info.Shape[0]), rows
}

func (f *inFile) fill(ctx context.Context, threads int, s stack.Stack, budget int64, progress func(int64)) error {
	shape, size := f.info.Shape, f.info.Type.Size()
	views, rows := blockShape(f.info, threads, budget/2) // the other half is for turning rows
	var block, turned mem.Buffer
	defer block.Free()
	defer turned.Free()
	data, err := block.Bytes(views * rows * shape[2] * size)
	if err != nil {
		return err
	}
	spaces, err := turned.Bytes(min(rows, threads) * views * shape[2] * size)
	if err != nil {
		return err
	}
	var done int64
	for view := 0; view < shape[0]; view += views {
		for row := 0; row < shape[1]; row += rows {
			box := stack.Box{{Start: view, Stop: min(view+views, shape[0])}, {Start: row, Stop: min(row+rows, shape[1])}, {Stop: shape[2]}}
			src, err := s.Read(ctx, threads, data, box)
			if err == nil {
				err = f.store(ctx, threads, src, box, spaces)
			}
			if err != nil {
				return err
			}
			done += int64(box.Len() * size)
			progress(done)
		}
	}
	return nil
}

// store writes a block, a row at a time.
func (f *inFile) store(ctx context.Context, threads int, src array.Array, box stack.Box, spaces []byte) error {
	size := src.Shape[0] * src.Shape[2] * src.Type.Size()
	return parallel.For(ctx, threads, src.Shape[1], func(worker, row int) error {
		sinogram := array.New(spaces[worker*size:][:size], src.Type, [3]int{src.Shape[0], 1, src.Shape[2]})
		array.Copy(sinogram, src.Slice(1, row, row+1, 1))
		return f.writeAt(sinogram.Data, f.offset(box[0].Start, box[1].Start+row))
	})
}

func (f *inFile) offset(view, row int) int64 {
	return (int64(row)*int64(f.info.Shape[0]) + int64(view)) * int64(f.info.Shape[2]*f.info.Type.Size())
}

func (f *inFile) Read(ctx context.Context, threads int, buf []byte, box stack.Box) (array.Array, error) {
	if box[2].Len() != f.info.Shape[2] {
		return array.Array{}, errPartLines
	}
	shape := box.Shape()
	size := shape[0] * shape[2] * f.info.Type.Size()
	err := parallel.For(ctx, threads, shape[1], func(_, row int) error {
		return f.readAt(buf[row*size:][:size], f.offset(box[0].Start, box[1].Start+row))
	})
	return array.New(buf, f.info.Type, [3]int{shape[1], shape[0], shape[2]}).Permute([3]int{1, 0, 2}), err
}

func (f *inFile) Close() error {
	err := f.file.Close()
	if f.named {
		err = errors.Join(err, os.Remove(f.file.Name()))
	}
	return err
}
