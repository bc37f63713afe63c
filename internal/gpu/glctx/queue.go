//go:build cgo && !darwin

package glctx

import (
	"context"
	"fmt"
	"time"

	"github.com/go-gl/gl/v4.3-core/gl"
)

// Queue collects commands for a context, which run in order when they are submitted.
// After an error it drops all others, so only Submit has one to return. One goroutine
// uses it at a time. What a command is given must not change until it has run.
type Queue struct {
	context  *Context
	commands []func() error
	err      error
	laps     []*lap
}

// NewQueue returns an empty queue.
func (c *Context) NewQueue() *Queue { return &Queue{context: c} }

func (q *Queue) add(command func() error) { q.commands = append(q.commands, command) }

// addCalls adds a command that can fail only in ways that GL notes.
func (q *Queue) addCalls(calls func()) { q.add(func() error { calls(); return nil }) }

// Submit hands the commands to the driver, and returns the queue's first error.
func (q *Queue) Submit() error {
	if q.err == nil && len(q.commands) > 0 {
		q.err = q.context.do(q.commands...)
	}
	q.commands = nil
	return q.err
}

// Fence is a point in a context's commands. The zero value has been passed.
type Fence struct {
	context *Context
	id      uintptr
}

// Mark moves a fence to the end of the commands so far, and starts them on the device.
func (q *Queue) Mark(f *Fence) error {
	q.addCalls(func() {
		gl.DeleteSync(f.id)
		*f = Fence{q.context, gl.FenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)}
		gl.Flush()
	})
	return q.Submit()
}

// After makes later commands follow a fence. Only another context's has to be waited for.
func (q *Queue) After(ctx context.Context, f *Fence) {
	if q.err == nil && f.context != q.context {
		q.err = f.waitIn(ctx, q.context)
	}
}

// Wait returns when the device has passed the fence.
func (f *Fence) Wait(ctx context.Context) error { return f.waitIn(ctx, f.context) }

// waitIn has a context of the fence's family wait for it. The driver's wait ends the moment that the fence passes, but
// holds up that context's other commands, so it is asked for little at a time, and for least while there are others.
func (f *Fence) waitIn(ctx context.Context, c *Context) error {
	const shortest, longest = 50 * time.Microsecond, 2 * time.Millisecond
	for timeout, waited := shortest, time.Duration(0); f.id != 0; {
		start, commands := time.Now(), c.progress.Load()
		err := c.do(func() error { return f.await(timeout, c.reportsReset) })
		switch {
		case err != nil:
			return err
		case f.id == 0:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case waited > c.Patience:
			return fmt.Errorf("%s: %w", c.Renderer, c.family.fail(ErrHung))
		}
		waited += min(time.Since(start), 10*longest) // the device is not to blame for a suspended process
		if timeout = min(2*timeout, longest); c.progress.Load() > commands+1 {
			timeout = shortest
		}
	}
	return nil
}

func (f *Fence) await(timeout time.Duration, reportsReset bool) error {
	if gl.ClientWaitSync(f.id, 0, uint64(timeout)) == gl.TIMEOUT_EXPIRED {
		return nil
	}
	gl.DeleteSync(f.id)
	f.id = 0
	// A reset passes every fence.
	if reportsReset && gl.GetGraphicsResetStatus() != gl.NO_ERROR {
		return ErrLost
	}
	return nil
}

// lap is the end of a stage, on the device's own clock.
type lap struct {
	stage string
	query uint32
}

// Lap ends a stage when the device reaches this point. The time before a lap
// without a name is not counted.
func (q *Queue) Lap(stage string) {
	l := &lap{stage: stage}
	q.laps = append(q.laps, l)
	q.addCalls(func() {
		gl.GenQueries(1, &l.query)
		gl.QueryCounter(l.query, gl.TIMESTAMP)
	})
}

// Times returns the total of each stage, and forgets the laps. It does not wait,
// so it leaves out those that the device has not reached.
func (q *Queue) Times() map[string]time.Duration {
	laps, totals := q.laps, map[string]time.Duration{}
	q.laps = nil
	err := q.context.do(func() error {
		var previous uint64
		for _, l := range laps {
			now := l.read()
			if l.stage != "" && previous > 0 && now >= previous {
				totals[l.stage] += time.Duration(now - previous)
			}
			previous = now
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return totals
}

// read returns the lap's time, or 0 if it has none yet, and deletes its query.
func (l *lap) read() (nanoseconds uint64) {
	if l.query == 0 {
		return 0
	}
	var available uint32
	gl.GetQueryObjectuiv(l.query, gl.QUERY_RESULT_AVAILABLE, &available)
	if available != gl.FALSE {
		gl.GetQueryObjectui64v(l.query, gl.QUERY_RESULT, &nanoseconds)
	}
	gl.DeleteQueries(1, &l.query)
	return nanoseconds
}
