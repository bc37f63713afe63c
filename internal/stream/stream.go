// Package stream takes a recipe's slices through a [Method] and into some [Sink], in slabs that fit the memory budget.
package stream

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/metal"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output/staging"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream/pipeline"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// Pass is one trip of some slices from the input to the sinks.
type Pass struct {
	// Task names the pass in the progress bar.
	Task string
	// Slices rise, and are counted from the file's row 0 in rows after binning, or in a free grid.
	Slices []int
	// Positions tell the sinks where each slice belongs. Nil is 0, 1, 2 and so on.
	Positions []int
	Method    Method
	Sinks     []Sink
	// Watch, if not nil, is shown each slab that is read, in turn.
	Watch func(ctx context.Context, slab Seen) error
	// Audit holds the scan against itself as it is read, and warns of what is wrong.
	Audit bool
	// Shelf, if not nil, keeps the corrected frames' rows for the next pass that needs the same.
	Shelf *prepare.Shelf
	// Memory and Disk are the bytes that the sinks need.
	Memory, Disk int64
}

func (p Pass) position(i int) int {
	if p.Positions == nil {
		return i
	}
	return p.Positions[i]
}

// Seen is a slab as the method gets it, which may be one that fetches its views.
type Seen struct {
	Scan recon.Scan
	// Rows has the number of each of the scan's rows, after binning, and Slices are those of the pass that it gives.
	Rows, Slices []int
}

// Streamer runs passes of one recipe, one at a time.
type Streamer struct {
	recipe   *decide.Recipe
	observer notice.Observer
	held     int64 // the bytes that devices keep from earlier passes
	least    int64 // the bytes that the passes need which were afforded
	onCPU    bool  // a pass has gone from a GPU to its standby
	starved  bool  // a pass has seen rays that nothing got through
	metal    metal.Found
}

// New returns a streamer that tells the observer of its progress and its scratch files.
func New(recipe *decide.Recipe, observer notice.Observer) *Streamer {
	return &Streamer{recipe: recipe, observer: observer}
}

// fit returns the feed of a pass and its best layout, which may exceed the budget.
func (s *Streamer) fit(c cutter, budget int64) (feed, pipeline.Layout) {
	reader := s.feed(c, budget)
	return reader, c.fit(budget, reader.grain(), func(height, rows int) (slab, shared int64) {
		slab, shared = reader.Memory(rows)
		results := 4 * int64(height) * int64(c.traits.samples())
		return slab + results, shared + c.Memory + s.recipe.Metal.Memory() + max(s.held, c.Method.Memory(height))
	})
}

// Afford returns an error, with the size that would do, unless each pass fits the memory budget.
func (s *Streamer) Afford(passes ...Pass) error {
	const mebibyte = 1 << 20
	budget := s.recipe.Resources.Memory
	enough := budget
	// Reading takes a share of the budget, so a larger one can need more again.
	for settled := false; !settled; {
		settled = true
		for _, p := range passes {
			p, _ = s.place(p, enough)
			_, layout := s.fit(newCutter(p), enough)
			if bytes, possible := s.unspilled(newCutter(p), enough); possible {
				layout.Bytes = min(layout.Bytes, bytes)
			}
			if s.recipe.Windows != nil {
				_, smallest := s.fit(newCutter(p), 0)
				s.least = max(s.least, 2*smallest.Bytes)
			}
			if layout.Bytes > enough {
				enough, settled = (layout.Bytes+mebibyte-1)/mebibyte*mebibyte, false
			}
		}
	}
	switch ask := units.FormatBytes(s.recipe.Resources.ToLeave(enough)); {
	case enough == budget:
		return nil
	case slices.ContainsFunc(passes, func(p Pass) bool { return p.Method.Traits().Whole }):
		return s.tooLargeWhole(enough)
	case setting.Memory.In(s.recipe.Settings) == 0:
		return fmt.Errorf("one slice needs %s of memory, and this machine or job has only %s to spare: "+
			"ask for less with --bin, --roi or --views, or insist with --memory %[1]s",
			ask, units.FormatBytes(s.recipe.Resources.Granted()))
	default:
		return fmt.Errorf("the memory budget is too small for one slice: --memory %s would do", ask)
	}
}

// run runs a pass on its method's device, and marks each slice that the sinks have taken.
func (s *Streamer) run(ctx context.Context, p Pass, stored []bool) (timing pipeline.Timing, err error) {
	c, budget := newCutter(p), s.recipe.Resources.Memory
	// A driver's allowance makes slabs smaller, but is too uncertain to refuse a run for.
	budget -= min(budget/4*3, c.traits.Driver)
	reader, layout := s.fit(c, budget)
	defer func() { err = errors.Join(err, reader.Close()) }()
	if p.Audit {
		reader.Show(s.recipe.Auditor(c.rows, s.observer, &s.starved))
	}
	scratch, err := s.spill(c, layout.Bytes, budget)
	switch {
	case err != nil:
		return timing, err
	case scratch != nil:
		defer scratch.Close()
		ctx, c.traits.Allocator = mem.WithAllocator(ctx, scratch), scratch
	default:
		s.held = max(s.held, p.Method.Memory(layout.Height))
	}

	t := &trip{Streamer: s, cutter: c, slabs: c.cut(layout.Height), reader: reader, stored: stored}
	var heights []int
	for _, slab := range t.slabs {
		heights = append(heights, slab.computed.Len())
	}
	start := time.Now()
	err = reader.keep(ctx, t.slabs, prepare.Room{
		Spare: max(0, budget-layout.Bytes), Idle: layout.Own, Teller: notice.Teller{Observer: s.observer},
		Folder: func(size int64) (string, error) { return scratchFolder(s.recipe.Settings, size, p.Disk) },
	})
	if err != nil {
		return timing, err
	}
	keeping := time.Since(start)
	ctx = t.begin(ctx)
	work := pipeline.Work{
		Read: t.read, Samples: c.traits.samples(), Compute: p.Method.Compute, Allocator: c.traits.Allocator,
		// Another slab's failure must not leave this one half stored.
		Store: func(_ context.Context, i int, results []float32, counts prepare.Counts) error {
			return t.store(ctx, i, results, counts)
		},
	}
	timing, err = pipeline.Run(ctx, layout, heights, work)
	timing.Wall += keeping
	timing.Read += keeping
	return timing, err
}

// trip is a pass under way.
type trip struct {
	*Streamer
	cutter
	slabs    []slab
	reader   feed
	stored   []bool // by slice
	counting sync.Mutex
	done     int // slices, or with an iterative method the iterations of each slice
}

// begin starts the progress. It returns the context under which an iterative method tells of its own.
func (t *trip) begin(ctx context.Context) context.Context {
	if t.traits.Iterations == 0 {
		t.observer.Progress(t.Task, 0, len(t.Slices))
		return ctx
	}
	task, computed, told := t.Task+", iteration", 0, 0
	for _, s := range t.slabs {
		computed += s.computed.Len()
	}
	t.observer.Progress(task, 0, t.traits.Iterations)
	return recon.WithProgress(ctx, func(slices int) {
		t.counting.Lock()
		defer t.counting.Unlock()
		if t.done += slices; t.done/computed > told {
			told = t.done / computed
			t.observer.Progress(task, told, t.traits.Iterations)
		}
	})
}

func (t *trip) read(ctx context.Context, space *prepare.Space, i int) (recon.Scan, prepare.Counts, error) {
	s := t.slabs[i]
	scan, counts, err := t.reader.read(ctx, space, s)
	if t.traits.Footprints != nil {
		scan.FirstRow, scan.FirstSlice = s.footprint.Rows.Start, s.computed.Start
	}
	if err == nil && t.metal.Bridge != nil {
		scan, err = bridged(ctx, t.metal.Bridge, t.recipe.Resources.Threads, scan, 0, t.rows[s.reads.Start:s.reads.Stop])
	}
	if err == nil && t.Watch != nil {
		err = t.Watch(ctx, Seen{
			Scan: scan, Rows: t.rows[s.reads.Start:s.reads.Stop], Slices: t.Slices[s.wanted.Start:s.wanted.Stop],
		})
	}
	return scan, counts, err
}

func (t *trip) store(ctx context.Context, i int, results []float32, counts prepare.Counts) error {
	s := t.slabs[i]
	made := Made{First: t.position(s.wanted.Start), Slices: s.wanted.Len(), Samples: t.gather(s, results), Counts: counts}
	if err := t.finish(ctx, t.Slices[s.wanted.Start:s.wanted.Stop], made.Samples); err != nil {
		return err
	}
	for _, sink := range t.Sinks {
		if err := sink.Store(ctx, made); err != nil {
			return err
		}
	}
	for k := s.wanted.Start; k < s.wanted.Stop; k++ {
		t.stored[k] = true
	}
	if t.traits.Iterations == 0 {
		t.done += made.Slices
		t.observer.Progress(t.Task, t.done, len(t.Slices))
	}
	return nil
}

// finish puts the metal back into the images of some slices, and gives them the recipe's unit.
func (t *trip) finish(ctx context.Context, some []int, samples []float32) (err error) {
	water := t.recipe.Water()
	for i := 0; i < len(t.traits.regions) && err == nil && (water > 0 || t.metal.Kept != nil); i++ {
		pixels := t.traits.Images[i]
		err = parallel.For(ctx, t.recipe.Resources.Threads, len(some), func(_, k int) error {
			image := samples[k*pixels:][:pixels]
			if t.metal.Kept != nil {
				t.metal.Kept.Restore(some[k], t.traits.regions[i], image)
			}
			for at := 0; water > 0 && at < pixels; at++ {
				image[at] = water.Hounsfield(image[at])
			}
			return nil
		})
		samples = samples[len(some)*pixels:]
	}
	return err
}

// TellCounts tells the user what the passes have repaired and corrected.
func (s *Streamer) TellCounts(counts prepare.Counts, observer notice.Observer) {
	s.recipe.TellCounts(counts, s.starved, s.metal.Bridge != nil, observer)
}

// scratchFolder returns the folder for a scratch file, if it has room for that and for what the sinks write.
func scratchFolder(settings setting.Values, size, written int64) (string, error) {
	dir := setting.Scratch.In(settings)
	switch output := setting.Output.In(settings); {
	case dir != "":
	case output != "":
		dir, size = filepath.Dir(filepath.Clean(output)), size+written
	default:
		dir = os.TempDir()
	}
	if free, known := staging.FreeSpace(dir); known && free < size {
		return "", fmt.Errorf("a scratch file in %s brings the disk space needed to %s, and only %s are free: "+
			"name another folder with --scratch, or raise --memory", dir, units.FormatBytes(size), units.FormatBytes(free))
	}
	return dir, nil
}
