//go:build cgo && !darwin

package glctx

import (
	"unsafe"

	"github.com/go-gl/gl/v4.3-core/gl"

	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Buffer is memory on the device. The zero value is empty and ready for use.
type Buffer struct {
	id       uint32
	size     int // what shaders see
	capacity int
}

func (b *Buffer) bind(target uint32) { gl.BindBuffer(target, b.id) }

func (b *Buffer) free() {
	gl.DeleteBuffers(1, &b.id)
	*b = Buffer{}
}

// resize gives the buffer a size, and new storage with those flags if it has too
// little or much too much. Storage is immutable wherever it can be, since a driver
// may move any other to main memory.
func (b *Buffer) resize(size int, flags uint32, limits Limits) (renewed bool, err error) {
	const spare = 256 << 20
	size = max(size, 16) // a shader may name a buffer that it never reads
	if size <= b.capacity && b.capacity-size <= max(spare, size/2) {
		b.size = size
		return false, nil
	}
	b.free()
	gl.GenBuffers(1, &b.id)
	b.size, b.capacity = size, size
	b.bind(gl.COPY_WRITE_BUFFER)
	if limits.Storage {
		gl.BufferStorage(gl.COPY_WRITE_BUFFER, size, nil, flags)
	} else {
		gl.BufferData(gl.COPY_WRITE_BUFFER, size, nil, gl.DYNAMIC_COPY)
	}
	if err = noted(); err != nil {
		b.free()
	}
	return true, err
}

func (q *Queue) resize(b *Buffer, size int, flags uint32) {
	q.add(func() error {
		_, err := b.resize(size, flags, q.context.Limits)
		return err
	})
}

// Reserve gives a buffer that only the device writes a size. It may lose the content.
func (q *Queue) Reserve(b *Buffer, size int) { q.resize(b, size, 0) }

// Set makes elements the content of a buffer, which is never given to Reserve.
func Set[T any](q *Queue, b *Buffer, elements []T) {
	data := mem.Cast[byte](elements)
	q.resize(b, len(data), gl.DYNAMIC_STORAGE_BIT)
	if len(data) > 0 {
		q.addCalls(func() {
			b.bind(gl.COPY_WRITE_BUFFER)
			gl.BufferSubData(gl.COPY_WRITE_BUFFER, 0, len(data), unsafe.Pointer(&data[0]))
		})
	}
}

// Fill repeats a word over size bytes from an offset on.
func (q *Queue) Fill(b *Buffer, offset, size int, word uint32) {
	q.addCalls(func() {
		b.bind(gl.COPY_WRITE_BUFFER)
		gl.ClearBufferSubData(gl.COPY_WRITE_BUFFER, gl.R32UI, offset, size, gl.RED_INTEGER, gl.UNSIGNED_INT, unsafe.Pointer(&word))
	})
}

// Read copies the start of a buffer to dst. The context waits for the device meanwhile.
func Read[T any](q *Queue, dst []T, src *Buffer) {
	data := mem.Cast[byte](dst)
	q.addCalls(func() {
		src.bind(gl.COPY_READ_BUFFER)
		gl.GetBufferSubData(gl.COPY_READ_BUFFER, 0, len(data), unsafe.Pointer(&data[0]))
	})
}

// Staging is main memory through which data goes to or from the device. Where
// the device allows, it is mapped for good, so any goroutine can fill or drain it
// while the device copies another. The zero value is empty and ready for use.
type Staging struct {
	// Data may be used while no copy is under way.
	Data   []byte
	buffer Buffer
}

// Direction says which way a staging area's data goes.
type Direction uint32

// The directions.
const (
	Up   Direction = gl.MAP_WRITE_BIT
	Down Direction = gl.MAP_READ_BIT
)

// Stage makes a staging area's Data that long. It may lose the content.
func (q *Queue) Stage(s *Staging, size int, direction Direction) error {
	q.add(func() error {
		if !q.context.Limits.Storage {
			if size > cap(s.Data) {
				s.Data = mem.Aligned[byte](size)
			}
			s.Data = s.Data[:size]
			return nil
		}
		access := gl.MAP_PERSISTENT_BIT | gl.MAP_COHERENT_BIT | uint32(direction)
		renewed, err := s.buffer.resize(size, access|gl.CLIENT_STORAGE_BIT, q.context.Limits)
		if renewed && err == nil {
			err = s.mapBuffer(access)
		}
		if err == nil {
			s.Data = s.Data[:size]
		}
		return err
	})
	return q.Submit()
}

func (s *Staging) mapBuffer(access uint32) error {
	mapped := gl.MapBufferRange(gl.COPY_WRITE_BUFFER, 0, s.buffer.capacity, access)
	if mapped == nil {
		s.buffer.free()
		return ErrOutOfMemory
	}
	s.Data = unsafe.Slice((*byte)(mapped), s.buffer.capacity)
	return nil
}

// Send makes a staging area's Data the content of dst.
func (q *Queue) Send(dst *Buffer, src *Staging) {
	if !q.context.Limits.Storage {
		Set(q, dst, src.Data)
		return
	}
	q.Reserve(dst, len(src.Data))
	q.copy(dst, &src.buffer, len(src.Data))
}

// Fetch fills a staging area's Data from the start of src.
func (q *Queue) Fetch(dst *Staging, src *Buffer) {
	if !q.context.Limits.Storage {
		Read(q, dst.Data, src)
		return
	}
	q.copy(&dst.buffer, src, len(dst.Data))
}

func (q *Queue) copy(dst, src *Buffer, size int) {
	q.addCalls(func() {
		src.bind(gl.COPY_READ_BUFFER)
		dst.bind(gl.COPY_WRITE_BUFFER)
		gl.CopyBufferSubData(gl.COPY_READ_BUFFER, gl.COPY_WRITE_BUFFER, 0, 0, size)
	})
}

// Free releases a staging area and buffers, once the commands that use them have run.
func (q *Queue) Free(s *Staging, buffers ...*Buffer) {
	q.addCalls(func() {
		for _, b := range append(buffers, &s.buffer) {
			b.free()
		}
		s.Data = nil
	})
}
