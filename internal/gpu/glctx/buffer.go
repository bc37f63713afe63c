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
	size = (max(size, 16) + 3) &^ 3 // shaders read whole words, and may name a buffer that they never read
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
		q.write(b, 0, data)
	}
}

func (q *Queue) write(dst *Buffer, offset int, data []byte) {
	q.addCalls(func() {
		dst.bind(gl.COPY_WRITE_BUFFER)
		gl.BufferSubData(gl.COPY_WRITE_BUFFER, offset, len(data), unsafe.Pointer(&data[0]))
	})
}

// Fill repeats a word over size bytes from an offset on.
func (q *Queue) Fill(b *Buffer, offset, size int, word uint32) {
	q.addCalls(func() {
		b.bind(gl.COPY_WRITE_BUFFER)
		gl.ClearBufferSubData(gl.COPY_WRITE_BUFFER, gl.R32UI, offset, size, gl.RED_INTEGER, gl.UNSIGNED_INT,
			unsafe.Pointer(&word))
	})
}

// Read copies the start of a buffer to dst. The context waits for the device meanwhile.
func Read[T any](q *Queue, dst []T, src *Buffer) { q.read(mem.Cast[byte](dst), src, 0) }

// ReadAt is Read from an offset on.
func ReadAt[T any](q *Queue, dst []T, src *Buffer, offset int) {
	q.read(mem.Cast[byte](dst), src, offset)
}

func (q *Queue) read(data []byte, src *Buffer, offset int) {
	q.addCalls(func() {
		src.bind(gl.COPY_READ_BUFFER)
		gl.GetBufferSubData(gl.COPY_READ_BUFFER, offset, len(data), unsafe.Pointer(&data[0]))
	})
}
