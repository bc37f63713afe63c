// Package parallel spreads numbered tasks over goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Threads returns n, or the number of usable processors if n is not positive.
func Threads(n int) int {
	if n > 0 {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// For calls do for each task from 0 to tasks-1, starting them in order, on up
// to Threads(threads) goroutines. Calls with the same worker number never
// overlap, so that number can select scratch space. After an error, or when ctx
// ends, no more tasks start; For waits for those under way and returns the first error.
func For(ctx context.Context, threads, tasks int, do func(worker, task int) error) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for worker := range min(Threads(threads), tasks) {
		group.Go(func() error {
			for ctx.Err() == nil {
				task := int(next.Add(1)) - 1
				if task >= tasks {
					return nil
				}
				if err := do(worker, task); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
