//go:build cgo && !darwin

package glctx

import (
	"unsafe"

	"github.com/go-gl/gl/v4.3-core/gl"

	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Staging is main memory through which data goes to or from the device. Where
// the device allows, it is mapped for good, so any goroutine can fill or drain it
// while the device copies another. The zero value is empty and ready for use.
type Staging struct {
	// Data may be used while no copy is under way.
	Data   []byte
	buffer Buffer
	flags  uint32 // of its storage
}

// Direction says which way a staging area's data goes.
type Direction uint32

// The directions.
const (
	Up   Direction = gl.MAP_WRITE_BIT
	Down Direction = gl.MAP_READ_BIT
	Both           = Up | Down
)

// Stage makes a staging area's Data that long. It may lose the content. The driver is asked to keep
// it in the host's memory, unless anywhere is set. Drivers differ in which they copy faster.
func (q *Queue) Stage(s *Staging, size int, direction Direction, anywhere bool) error {
	q.add(func() error {
		if !q.context.Limits.Storage {
			if size > cap(s.Data) {
				s.Data = mem.Aligned[byte](size)
			}
			s.Data = s.Data[:size]
			return nil
		}
		access := gl.MAP_PERSISTENT_BIT | gl.MAP_COHERENT_BIT | uint32(direction)
		flags := access
		if !anywhere {
			flags |= gl.CLIENT_STORAGE_BIT
		}
		if flags != s.flags {
			s.buffer.free()
			s.flags = flags
		}
		renewed, err := s.buffer.resize(size, s.flags, q.context.Limits)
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

// Part is some of a staging area's Data.
type Part struct {
	staging      *Staging
	offset, size int
}

// Whole returns all of the Data.
func (s *Staging) Whole() Part { return Part{s, 0, len(s.Data)} }

// Find returns the part that data is, if it lies in the Data.
func (s *Staging) Find(data []byte) (part Part, found bool) {
	offset := uintptr(unsafe.Pointer(unsafe.SliceData(data))) - uintptr(unsafe.Pointer(unsafe.SliceData(s.Data)))
	return Part{s, int(offset), len(data)}, offset <= uintptr(len(s.Data)) && len(data) <= len(s.Data)-int(offset)
}

// Cut returns size bytes of the part, from an offset on.
func (p Part) Cut(offset, size int) Part { return Part{p.staging, p.offset + offset, size} }

// Bytes returns the part's memory.
func (p Part) Bytes() []byte { return p.staging.Data[p.offset:][:p.size] }

// Send makes the parts, one after the other, the content of dst.
func (q *Queue) Send(dst *Buffer, parts ...Part) {
	size := 0
	for _, part := range parts {
		size += part.size
	}
	q.Reserve(dst, size)
	offset := 0
	for _, part := range parts {
		if q.context.Limits.Storage {
			q.Copy(dst, offset, &part.staging.buffer, part.offset, part.size)
		} else {
			q.write(dst, offset, part.Bytes())
		}
		offset += part.size
	}
}

// Fetch fills the parts, one after the other, from the start of src.
func (q *Queue) Fetch(src *Buffer, parts ...Part) {
	offset := 0
	for _, part := range parts {
		if q.context.Limits.Storage {
			q.Copy(&part.staging.buffer, part.offset, src, offset, part.size)
		} else {
			q.read(part.Bytes(), src, offset)
		}
		offset += part.size
	}
}

// Copy copies size bytes from an offset in src to one in dst.
func (q *Queue) Copy(dst *Buffer, to int, src *Buffer, from, size int) {
	q.addCalls(func() {
		src.bind(gl.COPY_READ_BUFFER)
		dst.bind(gl.COPY_WRITE_BUFFER)
		gl.CopyBufferSubData(gl.COPY_READ_BUFFER, gl.COPY_WRITE_BUFFER, from, to, size)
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
