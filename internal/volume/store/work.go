package store

import (
	"context"
	"sync"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// For runs tasks on up to that many goroutines. It tells each task its share of them, so however
// deeply views nest, about that many tasks hold files and scratch space. One thread runs them in order.
func For(ctx context.Context, threads, tasks int, do func(threads, task int) error) error {
	threads = parallel.Threads(threads)
	if threads > 1 && tasks > 1 {
		share := (threads + tasks - 1) / tasks
		return parallel.For(ctx, threads, tasks, func(_, task int) error { return do(share, task) })
	}
	for task := range tasks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := do(threads, task); err != nil {
			return err
		}
	}
	return nil
}

// Scratch is a few reusable buffers, outside the collected heap so that they
// do not raise the collector's target.
type Scratch struct{ buffers [2]mem.Buffer }

var idle struct {
	sync.Mutex
	list []*Scratch
}

// GetScratch returns scratch space, which [Scratch.Put] hands back.
func GetScratch() *Scratch {
	idle.Lock()
	defer idle.Unlock()
	if n := len(idle.list); n > 0 {
		s := idle.list[n-1]
		idle.list = idle.list[:n-1]
		return s
	}
	return new(Scratch)
}

// Put hands s back. Its slices must no longer be used.
func (s *Scratch) Put() {
	idle.Lock()
	defer idle.Unlock()
	idle.list = append(idle.list, s)
}

// Bytes returns n bytes of buffer 0 or 1, and ends the use of that buffer's earlier slices.
func (s *Scratch) Bytes(buffer, n int) ([]byte, error) {
	const step = 64 << 10 // compressed sizes vary, and each rise would map new memory
	data, err := s.buffers[buffer].Bytes(n + n/8 + step - (n+n/8)%step)
	if err != nil {
		return nil, err
	}
	return data[:n:n], nil
}

// Array is [Scratch.Bytes] for an array in C order.
func (s *Scratch) Array(buffer int, t array.Type, shape [3]int) (array.Array, error) {
	data, err := s.Bytes(buffer, int(Bytes(t, shape)))
	return array.New(data, t, shape), err
}

func freeScratch() {
	idle.Lock()
	defer idle.Unlock()
	for _, s := range idle.list {
		for i := range s.buffers {
			s.buffers[i].Free()
		}
	}
	idle.list = nil
}
