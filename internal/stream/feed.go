package stream

import (
	"context"

	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// feed gives a pass its slabs: whole, or as scans that fetch their views.
type feed interface {
	Memory(rows int) (space, shared int64)
	Show(witness prepare.Witness)
	Close() error
	// grain returns a height of slabs at whose multiples reading is fastest.
	grain() int
	// keep prepares for reading the slabs in turn.
	keep(ctx context.Context, slabs []slab, room prepare.Room) error
	read(ctx context.Context, space *prepare.Space, s slab) (recon.Scan, prepare.Counts, error)
}

func (s *Streamer) feed(c cutter, budget int64) feed {
	resources := limits.Resources{Threads: s.recipe.Resources.Threads, Memory: budget}
	if c.fetches() {
		return runFeed{s.recipe.Fetcher(c.rows, resources)}
	}
	return slabFeed{s.recipe.Reader(c.rows, resources), c, s.recipe.FramesKey}
}

// slabFeed reads all the views of a slab's rows at once.
type slabFeed struct {
	*prepare.Reader
	cutter    cutter
	framesKey func() string
}

func (f slabFeed) grain() int { return f.Grain() }

func (f slabFeed) keep(ctx context.Context, slabs []slab, room prepare.Room) error {
	if shelf := f.cutter.Shelf; shelf != nil {
		if shelved, err := f.Shelve(ctx, shelf, f.framesKey()); shelved {
			return err
		}
	}
	var reads []stack.Range
	for _, s := range slabs {
		reads = append(reads, s.reads)
	}
	return f.Keep(ctx, reads, room)
}

func (f slabFeed) read(ctx context.Context, space *prepare.Space, s slab) (recon.Scan, prepare.Counts, error) {
	return f.Read(ctx, space, s.reads, s.counted.Rows.From(s.footprint.Rows.Start-s.reads.Start))
}

// runFeed leaves it to the method to fetch a slab's views, a run at a time.
type runFeed struct{ *prepare.Fetcher }

func (runFeed) grain() int { return 1 }

func (f runFeed) keep(ctx context.Context, slabs []slab, room prepare.Room) error {
	var parts []prepare.Part
	for _, s := range slabs {
		parts = append(parts, s.footprint)
	}
	return f.Keep(ctx, parts, room)
}

func (f runFeed) read(_ context.Context, space *prepare.Space, s slab) (recon.Scan, prepare.Counts, error) {
	counts := prepare.Counts{}
	return recon.Scan{Fetch: f.Slab(space, s.footprint.Rows, s.counted, counts)}, counts, nil
}
