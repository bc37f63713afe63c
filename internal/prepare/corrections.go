package prepare

import (
	"context"
	"sync/atomic"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// Repairs counts what was wrong with some rows.
type Repairs struct {
	recon.Stats
	Zingers      int64 // samples of the projections
	FieldZingers int64 // samples of the flats and darks
	Stripes      int64 // columns of sinograms, in dead or large stripes
	Opaque       int64 // samples that phase retrieval left without beam
}

// Join adds other to r.
func (r *Repairs) Join(other Repairs) {
	r.Add(other.Stats)
	r.Zingers += other.Zingers
	r.FieldZingers += other.FieldZingers
	r.Stripes += other.Stripes
	r.Opaque += other.Opaque
}

func total(repairs []Repairs) (sum Repairs) {
	for _, r := range repairs {
		sum.Join(r)
	}
	return sum
}

// correction is a Step that counts, and that works on a sinogram for each thread.
type correction interface {
	Step
	// memory returns the bytes that it holds for calls with that many sinograms.
	memory(sinograms int) int64
	// collect adds what it counted since the last call.
	collect(*Repairs)
	free()
}

// Zingers is the step that removes zingers.
type Zingers struct {
	Filter *correct.ZingerFilter
	found  atomic.Int64
}

// Shape implements [Step].
func (*Zingers) Shape(src [3]int) [3]int { return src }

// Apply implements [Step].
func (z *Zingers) Apply(ctx context.Context, dst, src Sinograms) error {
	return src.eachLine(ctx, func(row, view int) {
		if n := z.Filter.Line(dst.Line(row, view), view, func(view int) []float32 { return src.Line(row, view) }); n > 0 {
			z.found.Add(int64(n))
		}
	})
}

func (*Zingers) memory(int) int64     { return 0 }
func (z *Zingers) collect(r *Repairs) { r.Zingers += z.found.Swap(0) }
func (*Zingers) free()                {}

// Rings is the step that removes rings.
type Rings struct {
	Filter  *correct.RingFilter
	scratch mem.Buffer
	found   atomic.Int64
}

// Shape implements [Step].
func (*Rings) Shape(src [3]int) [3]int { return src }

// share returns how many sinograms are worked on at once, the threads of each, and the length of its scratch space.
func (r *Rings) share(sinograms int) (workers, threads, scratch int) {
	const line = 16 // values in a cache line
	workers = min(sinograms, parallel.Threads(0))
	threads = parallel.Threads(0) / workers
	return workers, threads, (r.Filter.Scratch(threads) + line - 1) / line * line
}

// Apply implements [Step].
func (r *Rings) Apply(ctx context.Context, dst, src Sinograms) error {
	workers, threads, size := r.share(src.Shape[0])
	scratch, err := mem.Get[float32](&r.scratch, workers*size)
	if err != nil {
		return err
	}
	return parallel.For(ctx, workers, src.Shape[0], func(worker, row int) error {
		sinogram := dst.Rows(row, row+1).Data
		copy(sinogram, src.Rows(row, row+1).Data)
		columns, err := r.Filter.Remove(ctx, sinogram, scratch[worker*size:][:size], threads)
		r.found.Add(int64(columns))
		return err
	})
}

func (r *Rings) memory(sinograms int) int64 {
	workers, _, size := r.share(sinograms)
	return 4 * int64(workers) * int64(size)
}

func (r *Rings) collect(repairs *Repairs) { repairs.Stripes += r.found.Swap(0) }
func (r *Rings) free()                    { r.scratch.Free() }

// corrections returns the steps that are corrections.
func (r *Reader) corrections() (some []correction) {
	for _, step := range r.Steps {
		if c, ok := step.(correction); ok {
			some = append(some, c)
		}
	}
	return some
}
