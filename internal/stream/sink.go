package stream

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// Made is the results for slices at consecutive positions.
type Made struct {
	First, Slices int
	// Samples holds the first image of each slice, then any second. It is valid only during the call.
	Samples []float32
	Counts  prepare.Counts
}

// Sink takes the results of a pass. Calls do not overlap, but may come in any order.
type Sink interface {
	Store(ctx context.Context, made Made) error
}

// SinkFunc is a function that is a [Sink].
type SinkFunc func(ctx context.Context, made Made) error

// Store implements [Sink].
func (f SinkFunc) Store(ctx context.Context, made Made) error { return f(ctx, made) }

// Volume is the sink that keeps a run's slices. Its other methods are those of [output.Writer].
type Volume interface {
	Sink
	Done() []bool
	Commit(ctx context.Context) (output.Summary, error)
}

// File is the [Volume] on disk.
type File struct{ *output.Writer }

// Store implements [Sink].
func (f File) Store(ctx context.Context, made Made) error {
	return f.Write(ctx, made.First, made.Samples, output.Counters(made.Counts))
}

// Array is the [Volume] that hands its slices on.
type Array struct {
	spec    output.Spec
	take    Take
	digests [][]byte // of each slice
	counts  prepare.Counts
}

// Take is given some consecutive slices, and the position of the first. They are valid only during the call.
type Take = func(first int, slices []float32) error

// NewArray returns the volume that gives each slab to take. Of the spec it uses Shape, Digest and Threads.
func NewArray(spec output.Spec, take Take) *Array {
	return &Array{spec, take, make([][]byte, spec.Shape[0]), prepare.Counts{}}
}

// Store implements [Sink].
func (a *Array) Store(ctx context.Context, made Made) error {
	pixels := len(made.Samples) / made.Slices
	a.counts.Add(made.Counts)
	if err := a.take(made.First, made.Samples); err != nil || !a.spec.Digest {
		return err
	}
	return parallel.For(ctx, a.spec.Threads, made.Slices, func(_, i int) error {
		a.digests[made.First+i] = output.Digest(mem.Cast[byte](made.Samples[i*pixels:][:pixels]))
		return nil
	})
}

// Done implements [Volume]. No earlier run has left slices in memory.
func (a *Array) Done() []bool { return make([]bool, len(a.digests)) }

// Commit implements [Volume].
func (a *Array) Commit(context.Context) (output.Summary, error) {
	summary := output.Summary{Counters: output.Counters(a.counts)}
	if a.spec.Digest {
		summary.SHA256 = fmt.Sprintf("%x", output.Digest(a.digests...))
	}
	return summary, nil
}
