// Package mem provides large buffers outside the garbage collector's heap, and
// views of one slice as a slice of another type.
//
// The collector lets its heap grow to twice the live size and returns memory
// late, which no memory budget survives. A Buffer is resident from its first
// use until Free, and no longer.
package mem

import (
	"fmt"
	"unsafe"
)

// Cast views the memory of s as elements of type To. Neither type may hold pointers.
func Cast[To, From any](s []From) []To {
	var to To
	var from From
	n := len(s) * int(unsafe.Sizeof(from)) / int(unsafe.Sizeof(to))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// Buffer is memory that is reused from one job to the next. The zero value is
// empty and ready for use.
type Buffer struct {
	// From, if not nil, is asked for the memory first.
	From Allocator

	data    []byte
	release func()
}

// Allocator has memory that serves some use better than the ordinary kind, such as
// memory that a GPU reaches directly. It starts on a cache line.
type Allocator interface {
	Allocate(n int) (data []byte, release func(), err error)
}

// Bytes returns n bytes that start on a cache line. They hold whatever was left
// in them. Slices from earlier calls must no longer be used.
func (b *Buffer) Bytes(n int) ([]byte, error) {
	if n > len(b.data) {
		b.Free()
		if err := b.fill(n); err != nil {
			return nil, fmt.Errorf("the system refuses %d MiB more (%w): give a smaller --memory", n>>20, err)
		}
	}
	return b.data[:n:n], nil
}

func (b *Buffer) fill(n int) error {
	if b.From != nil {
		if data, release, err := b.From.Allocate(n); err == nil {
			b.data, b.release = data, release
			return nil
		}
	}
	data, err := allocate(n)
	if err == nil {
		b.data, b.release = data, func() { release(data) }
	}
	return err
}

// Free gives the memory back to the system. Its slices must no longer be used.
func (b *Buffer) Free() {
	if b.data != nil {
		b.release()
		b.data, b.release = nil, nil
	}
}

// Get is [Buffer.Bytes] for n elements of a type without pointers.
func Get[T any](b *Buffer, n int) ([]T, error) {
	var element T
	data, err := b.Bytes(n * int(unsafe.Sizeof(element)))
	return Cast[T](data), err
}

// Aligned returns n zeroed elements from the collected heap that start on a cache line.
func Aligned[T any](n int) []T {
	const line = 64
	var element T
	size := n * int(unsafe.Sizeof(element))
	data := make([]byte, size+line)
	skip := int(-uintptr(unsafe.Pointer(&data[0])) % line)
	return Cast[T](data[skip : skip+size])
}
