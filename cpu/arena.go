package cpu

import (
	"unsafe"

	"github.com/tomogl/tomogl/internal/sys/mem"
)

// arena divides a worker's scratch space. Without space it only adds up the
// sizes, so the code that lays the space out also measures it.
type arena struct {
	space []byte
	used  int
	// worker is the number of the thread that has it.
	worker int
}

// take returns the next n elements, which start on a cache line.
func take[T any](a *arena, n int) []T {
	var element T
	start, size := a.used, n*int(unsafe.Sizeof(element))
	a.used += ceilDiv(size, 64) * 64
	if a.space == nil {
		return nil
	}
	return mem.Cast[T](a.space[start : start+size])
}
