package prepare

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Part is some views, and some of the rows that the chain makes. Both are counted as the plan counts them.
type Part struct{ Views, Rows stack.Range }

// Fetcher reads slabs a run of views at a time, as a backend asks for them, so its memory does not grow with the scan.
// The chain corrects each run as it is read. If it needs whole sinograms, those are made once, into a scratch file.
type Fetcher struct {
	stored *stored // all the detector's rows
	chain  Chain
	rows   stack.Range // those that the chain makes
	work   workload

	mutex  sync.Mutex
	window *window
	// sinograms is nil unless the chain needs them. They then wait in corrected, whose first row is that of rows.
	sinograms *Reader
	corrected stack.Stack
	// found has what is counted by row and not by view, for each of rows.
	found []Counts
}

// NewFetcher returns the fetcher of a request whose rows have no gaps. It holds no memory until it is used, and must then be closed.
func NewFetcher(in Input, r Request, resources limits.Resources) *Fetcher {
	const workShare, batchViews = 4, 16 // the frames in the making may take this fraction of the budget
	merge := r.Chain.merge()
	f := &Fetcher{chain: r.Chain, rows: stack.Range{Start: r.Rows[0] / merge, Stop: (r.Rows[0] + len(r.Rows)) / merge}}
	if r.Chain.needsSinograms() {
		f.sinograms = NewReader(in, r, resources)
	}
	r.Rows = subset.Count(0, in.Projections.Info().Shape[1])
	f.stored = newStored(in, r, resources)
	f.window = &window{stored: f.stored, runner: newRunner(f.chain, resources.Threads)}
	f.work = workload{window: f.chain.Needs(f.rows).Len(), views: batchViews}
	for len(f.chain) > 0 && f.work.views > 1 && f.work.memory(f.stored, f.chain) > resources.Memory/workShare {
		f.work.views /= 2
	}
	return f
}

// Show has a witness see all that is read from now on.
func (f *Fetcher) Show(witness Witness) {
	if f.stored.witness = witness; f.sinograms != nil {
		f.sinograms.Show(witness)
	}
}

// Close gives back the memory that all slabs share, and removes any scratch file.
func (f *Fetcher) Close() (err error) {
	f.window.free()
	for _, p := range f.stored.parts() {
		err = errors.Join(err, p.Close())
	}
	if f.corrected != nil {
		err = errors.Join(err, f.corrected.Close())
	}
	return err
}

// Memory returns the bytes of each Space, and those that the Fetcher holds besides, for slabs of that many rows.
func (f *Fetcher) Memory(rows int) (space, shared int64) {
	info := f.stored.projections.Info()
	lines := int64(rows) * int64(min(recon.FetchViews, info.Shape[0]))
	space, shared = 4*lines*int64(f.chain.width(info.Shape[2])), f.stored.decodingMemory()
	switch pixels := f.rows.Len() * info.Shape[2]; {
	case f.sinograms != nil:
		return space, f.sinogramMemory(1)
	case len(f.chain) > 0:
		return space, shared + f.work.memory(f.stored, f.chain)
	default: // a backend keeps a second copy of each field
		fields := 4 * int64(pixels*f.stored.fields())
		return lines*int64(info.Shape[2]*info.Type.Size()) + fields, shared + fields + f.stored.meanMemory(pixels)
	}
}

// Slab returns the function that fetches runs of a slab's views into space. It adds to counts what it finds in the
// counted part, once however often that is fetched. Slabs may be fetched at the same time.
func (f *Fetcher) Slab(space *Space, rows stack.Range, counted Part, counts Counts) func(context.Context, geometry.Span) (recon.Scan, error) {
	all := int64(f.stored.projections.Info().Shape[0])
	for row := counted.Rows.Start; row < counted.Rows.Stop; row++ {
		for name, n := range f.found[row-f.rows.Start] { // a slab gets its views' share
			counts[name] += n*int64(counted.Views.Stop)/all - n*int64(counted.Views.Start)/all
		}
	}
	seen := make([]bool, counted.Views.Len())
	uncounted := func(view int) bool { return counted.Views.Has(view) && !seen[view-counted.Views.Start] }
	return func(ctx context.Context, run geometry.Span) (recon.Scan, error) {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		views := stack.Range{Start: run.From, Stop: run.To}
		switch {
		case f.corrected != nil:
			return readBox(ctx, f.stored.threads, f.corrected, &space.samples, views, rows.From(f.rows.Start))
		case len(f.chain) == 0:
			return f.readStored(ctx, space, views, rows)
		}
		columns := f.stored.projections.Info().Shape[2]
		made, err := Block{Rows: rows, Views: views, Columns: f.chain.width(columns), byFrame: true}.in(&space.samples)
		for start := views.Start; start < views.Stop && err == nil; {
			batch := stack.One(start)
			for batch.Stop < views.Stop && batch.Len() < f.work.views && uncounted(batch.Stop) == uncounted(start) {
				batch.Stop++
			}
			f.window.counts = f.stored.newTally(f.window.counts.rows, f.chain)
			_, err = f.window.make(ctx, made.frames(batch), []stack.Range{rows})
			if uncounted(start) {
				counts.Add(f.window.counts.sum(f.chain.merged(counted.Rows)))
				for view := batch.Start; view < batch.Stop; view++ {
					seen[view-counted.Views.Start] = true
				}
			}
			start = batch.Stop
		}
		if err != nil {
			return recon.Scan{}, err
		}
		return recon.Scan{Samples: array.Of(made.Data, [3]int{views.Len(), rows.Len(), made.Columns})}, nil
	}
}

// readStored returns a run as it is stored, with its dark and with the flats on either side of it.
func (f *Fetcher) readStored(ctx context.Context, space *Space, views, rows stack.Range) (recon.Scan, error) {
	read, err := readBox(ctx, f.stored.threads, f.stored.projections, &space.samples, views, rows)
	if err != nil {
		return read, err
	}
	scan := f.window.fieldsOf(views, rows)
	if scan.Samples = read.Samples; len(scan.Flats) > 0 {
		first, _, _ := scan.FlatsAt(0)
		_, last, _ := scan.FlatsAt(views.Len() - 1)
		scan.Flats = slices.Clip(scan.Flats[first : last+1])
	}
	return scan, f.stored.show(ctx, scan, views.Start, rows)
}
