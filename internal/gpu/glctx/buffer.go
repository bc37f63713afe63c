//go:build cgo && !darwin

package glctx

import (
	"unsafe"

	"github.com/go-gl/gl/v4.3-core/gl"

	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Buffer is memory on the device. The zero value is empty and ready for use.
type Buffer struct {
	id   uint32
	size int
}

func (b *Buffer) bind(target uint32) { gl.BindBuffer(target, b.id) }

// renew replaces the buffer by a bound one that has no memory yet.
func (b *Buffer) renew(size int) {
	b.Free()
	gl.GenBuffers(1, &b.id)
	b.size = size
	b.bind(gl.COPY_WRITE_BUFFER)
}

// Free releases the memory, once the commands that use it have run.
func (b *Buffer) Free() {
	gl.DeleteBuffers(1, &b.id)
	*b = Buffer{}
}

// allocated checks for an error in the allocation that was just made.
func (b *Buffer) allocated() error {
	err := noted()
	if err != nil {
		b.Free()
	}
	return err
}

// Reserve makes room for at least size bytes. It may lose the content. The
// buffer then exists even if size is 0, as a shader that never reads it needs.
func (b *Buffer) Reserve(size int) error {
	if size = (max(size, 1) + 15) &^ 15; size <= b.size {
		return nil
	}
	b.renew(size)
	gl.BufferData(gl.COPY_WRITE_BUFFER, size, nil, gl.DYNAMIC_COPY)
	return b.allocated()
}

// Write stores elements at a byte offset.
func Write[T any](b *Buffer, offset int, elements []T) {
	if data := mem.Cast[byte](elements); len(data) > 0 {
		b.bind(gl.COPY_WRITE_BUFFER)
		gl.BufferSubData(gl.COPY_WRITE_BUFFER, offset, len(data), unsafe.Pointer(&data[0]))
	}
}

// Set makes elements the buffer's content.
func Set[T any](b *Buffer, elements []T) error {
	err := b.Reserve(len(mem.Cast[byte](elements)))
	if err == nil {
		Write(b, 0, elements)
	}
	return err
}

// Clear zeroes the first size bytes, a multiple of 4.
func (b *Buffer) Clear(size int) {
	b.bind(gl.COPY_WRITE_BUFFER)
	gl.ClearBufferSubData(gl.COPY_WRITE_BUFFER, gl.R32UI, 0, size, gl.RED_INTEGER, gl.UNSIGNED_INT, nil)
}

func copyBuffer(dst *Buffer, offset int, src *Buffer, size int) {
	src.bind(gl.COPY_READ_BUFFER)
	dst.bind(gl.COPY_WRITE_BUFFER)
	gl.CopyBufferSubData(gl.COPY_READ_BUFFER, gl.COPY_WRITE_BUFFER, 0, offset, size)
}

// Staging is main memory through which data goes to or from the device. Where
// the device allows, it is mapped for good, so any goroutine can fill or drain
// it while the context's thread goes on with other work.
type Staging struct {
	// Data may be used outside Context.Do, between Wait and the next Send or Fetch.
	Data []byte

	context  *Context
	download bool
	buffer   Buffer
	fence    uintptr
}

// NewStaging returns an empty staging area for one direction. It makes no GL call.
func (c *Context) NewStaging(download bool) *Staging { return &Staging{context: c, download: download} }

// Reserve makes Data that long. It may lose the content.
func (s *Staging) Reserve(size int) error {
	if size <= cap(s.Data) {
		s.Data = s.Data[:size]
		return nil
	}
	s.Data = nil
	s.buffer.renew(size)
	if !s.context.Limits.Persistent {
		gl.BufferData(gl.COPY_WRITE_BUFFER, size, nil, gl.STREAM_READ)
		err := s.buffer.allocated()
		if err == nil {
			s.Data = mem.Aligned[byte](size)
		}
		return err
	}
	access := uint32(gl.MAP_PERSISTENT_BIT | gl.MAP_COHERENT_BIT | gl.MAP_WRITE_BIT)
	if s.download {
		access ^= gl.MAP_WRITE_BIT | gl.MAP_READ_BIT
	}
	gl.BufferStorage(gl.COPY_WRITE_BUFFER, size, nil, access|gl.CLIENT_STORAGE_BIT)
	if err := s.buffer.allocated(); err != nil {
		return err
	}
	mapped := gl.MapBufferRange(gl.COPY_WRITE_BUFFER, 0, size, access)
	if mapped == nil {
		return ErrOutOfMemory
	}
	s.Data = unsafe.Slice((*byte)(mapped), size)
	return nil
}

// Send starts a copy of Data to the start of dst.
func (s *Staging) Send(dst *Buffer) {
	if !s.context.Limits.Persistent {
		Write(dst, 0, s.Data)
		return
	}
	copyBuffer(dst, 0, &s.buffer, len(s.Data))
	s.mark()
}

// Fetch starts a copy of the first size bytes of src to an offset in Data.
func (s *Staging) Fetch(offset int, src *Buffer, size int) {
	copyBuffer(&s.buffer, offset, src, size)
	s.mark()
}

func (s *Staging) mark() {
	gl.DeleteSync(s.fence)
	s.fence = gl.FenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)
	gl.Flush()
}

// Wait returns when the copies have ended. It is called outside Context.Do, and
// lets other goroutines submit work meanwhile.
func (s *Staging) Wait() error {
	const patience = 250_000 // nanoseconds
	for s.fence != 0 {
		err := s.context.Do(func() error {
			if gl.ClientWaitSync(s.fence, gl.SYNC_FLUSH_COMMANDS_BIT, patience) == gl.TIMEOUT_EXPIRED {
				return nil
			}
			gl.DeleteSync(s.fence)
			s.fence = 0
			if s.download && !s.context.Limits.Persistent {
				s.buffer.bind(gl.COPY_READ_BUFFER)
				gl.GetBufferSubData(gl.COPY_READ_BUFFER, 0, len(s.Data), unsafe.Pointer(&s.Data[0]))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
