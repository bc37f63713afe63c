package cpu

import (
	"context"
	"time"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/trace"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// workers run the stages of one call of Reconstruct.
type workers struct {
	tables  *contract.Tables
	set     *vector.Set
	threads int
	scratch []byte // an equal share for each thread
	stages  map[string]time.Duration
	trace   trace.Func // nil unless a difference is being traced
}

// stage runs tasks on all threads, each with its worker's scratch space.
func (w *workers) stage(ctx context.Context, name string, tasks int, do func(space *arena, task int)) error {
	start, size := time.Now(), len(w.scratch)/w.threads
	err := parallel.For(ctx, w.threads, tasks, func(worker, task int) error {
		do(&arena{space: w.scratch[worker*size:][:size], worker: worker}, task)
		return nil
	})
	w.stages[name] += time.Since(start)
	return err
}

func (w *workers) transpose(dst []float32, dstStride int, src []float32, srcStride, rows, columns int) {
	w.set.Transpose32(mem.Cast[uint32](dst), dstStride, mem.Cast[uint32](src), srcStride, rows, columns)
}
