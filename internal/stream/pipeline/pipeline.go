// Package pipeline streams a scan through in slabs. It reads one slab while it
// computes another and stores a third, in buffers that it reuses.
package pipeline

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// Work is what is done with each slab. Slabs are numbered from 0.
type Work struct {
	// Read returns a slab in space, and what was found in it. Calls come in order, and do not overlap.
	Read func(ctx context.Context, space *prepare.Space, slab int) (recon.Scan, prepare.Counts, error)
	// Samples is the number of results for each slice.
	Samples int
	// Compute turns a slab into results, as [recon.Backend] does.
	Compute func(ctx context.Context, dst []float32, scan recon.Scan) (recon.Stats, error)
	// Store takes a slab's results and counts. Calls do not overlap, but may come in any order. It must not keep results.
	Store func(ctx context.Context, slab int, results []float32, counts prepare.Counts) error
	// Allocator, if not nil, is asked for the memory of slabs and results.
	Allocator mem.Allocator
}

// Timing says where a run's time went. The stages overlap, so their busy times
// can add up to more than Wall.
type Timing struct {
	Wall                 time.Duration
	Read, Compute, Store time.Duration
	// Stats are the backend's own. Their stages are within Compute.
	recon.Stats
}

// Join adds the timing of a later run.
func (t *Timing) Join(more Timing) {
	t.Add(more.Stats)
	t.Wall, t.Read, t.Compute, t.Store = t.Wall+more.Wall, t.Read+more.Read, t.Compute+more.Compute, t.Store+more.Store
}

// Run takes slabs of some heights through the work. None is above the layout's Height.
func Run(ctx context.Context, layout Layout, heights []int, work Work) (Timing, error) {
	r := &run{
		work: work, height: layout.Height,
		spaces: newPool[prepare.Space](layout.Buffers), results: newPool[mem.Buffer](layout.Buffers),
		computing: make(chan struct{}, layout.InFlight),
	}
	r.spaces.each(func(s *prepare.Space) { s.TakeFrom(work.Allocator) })
	r.results.each(func(b *mem.Buffer) { b.From = work.Allocator })
	defer r.spaces.each((*prepare.Space).Free)
	defer r.results.each((*mem.Buffer).Free)

	start := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for number, height := range heights {
			s := &slab{number: number, height: height}
			if err := r.read(ctx, s); err != nil {
				return err
			}
			group.Go(func() error { return r.finish(ctx, s) })
		}
		return nil
	})
	err := group.Wait()
	r.timing.Wall = time.Since(start)
	return r.timing, err
}

type run struct {
	work      Work
	height    int
	spaces    *pool[prepare.Space]
	results   *pool[mem.Buffer]
	computing chan struct{} // holds a token for each call of Compute

	storing sync.Mutex // also guards timing, except for Read
	timing  Timing
}

// slab is some slices on their way through.
type slab struct {
	number, height int
	space          *prepare.Space
	scan           recon.Scan
	counts         prepare.Counts
	stats          recon.Stats
	spent          time.Duration // in Compute
}

func (r *run) read(ctx context.Context, s *slab) (err error) {
	if s.space, err = r.spaces.get(ctx); err != nil {
		return err
	}
	start := time.Now()
	s.scan, s.counts, err = r.work.Read(ctx, s.space, s.number)
	r.timing.Read += time.Since(start)
	return err
}

// finish computes and stores a slab that was read.
func (r *run) finish(ctx context.Context, s *slab) error {
	buffer, err := r.compute(ctx, s)
	if err != nil {
		return err
	}
	defer r.results.put(buffer)
	results, err := mem.Get[float32](buffer, s.height*r.work.Samples)
	if err != nil {
		return err
	}
	r.storing.Lock()
	defer r.storing.Unlock()
	start := time.Now()
	err = r.work.Store(ctx, s.number, results, s.counts)
	r.timing.Store += time.Since(start)
	r.timing.Compute += s.spent
	r.timing.Add(s.stats)
	return err
}

// compute returns the buffer with a slab's results, and frees the slab's space.
func (r *run) compute(ctx context.Context, s *slab) (*mem.Buffer, error) {
	select {
	case r.computing <- struct{}{}:
		defer func() { <-r.computing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	buffer, err := r.results.get(ctx)
	if err != nil {
		return nil, err
	}
	results, err := mem.Get[float32](buffer, r.height*r.work.Samples)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	stats, err := r.work.Compute(ctx, results[:s.height*r.work.Samples], s.scan)
	s.spent = time.Since(start)
	s.stats = stats
	s.counts.AddStats(stats)
	r.spaces.put(s.space)
	return buffer, err
}

// pool lends a fixed number of items. It lends the last one returned first, so
// that memory which is never needed is never touched.
type pool[T any] struct {
	all    []T
	tokens chan struct{}
	mutex  sync.Mutex
	idle   []*T
}

func newPool[T any](n int) *pool[T] {
	p := &pool[T]{all: make([]T, n), tokens: make(chan struct{}, n)}
	p.each(p.put)
	return p
}

func (p *pool[T]) each(do func(*T)) {
	for i := range p.all {
		do(&p.all[i])
	}
}

func (p *pool[T]) get(ctx context.Context) (*T, error) {
	select {
	case <-p.tokens:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	item := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return item, ctx.Err()
}

func (p *pool[T]) put(item *T) {
	p.mutex.Lock()
	p.idle = append(p.idle, item)
	p.mutex.Unlock()
	p.tokens <- struct{}{}
}
