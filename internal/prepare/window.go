package prepare

import (
	"context"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// memory returns the bytes that a window holds, to take such blocks through a chain.
func (w workload) memory(s *stored, chain Chain) int64 {
	info := s.projections.Info()
	pixels := w.window * info.Shape[2]
	// Raw samples count twice, since those of a horizontal axis are transposed.
	raw := 2 * w.views * info.Type.Size()
	blocks := 4 * (chain.slots(w.views) + chain[1:].slots(w.views))
	if s.marks {
		blocks += markerBytes * w.views
	}
	return int64(pixels)*int64(raw+blocks+4*s.fields()) + s.meanMemory(pixels) +
		chain.scratchMemory(w.window, w.views, s.threads)
}

// lineStore takes consecutive lines of one view, from a position on. It is called concurrently.
type lineStore func(view, position int, lines []float32) error

// make makes some positions in every view, and tells progress the lines of each batch.
func (f *frames) make(ctx context.Context, positions stack.Range, store lineStore, progress func(lines int)) error {
	windows := make([]*window, f.together)
	for i := range windows {
		windows[i] = &window{stored: f.stored, runner: newRunner(f.chain, f.stored.threads), marker: newMarker(f.chain, f.stored.threads, f.stored.fullScale)}
		defer windows[i].marker.free()
		defer windows[i].free()
	}
	var telling sync.Mutex
	shape := f.Info().Shape
	batches := slices.Collect(stack.Range{Stop: shape[0]}.Chunks(f.work.views))
	for _, span := range f.spans(positions) {
		counts := f.stored.newTally(f.window(span), f.chain)
		if f.study != nil {
			for _, w := range windows {
				w.free()
			}
			if err := f.study.open(ctx, counts); err != nil {
				return err
			}
		}
		if err := windows[0].open(ctx, counts); err != nil {
			return err
		}
		for _, w := range windows[1:] {
			w.counts, w.fields = counts, windows[0].fields
		}
		wanted := stack.Runs(f.rows[span.Start:span.Stop])
		err := parallel.For(ctx, len(windows), len(batches), func(worker, i int) error {
			w := windows[worker]
			made, err := w.make(ctx, Block{Rows: f.hull(span), Views: batches[i], Columns: shape[2], byFrame: true}, wanted)
			if err == nil && f.stored.marks {
				err = w.invalidate(ctx, made, wanted)
			}
			if err == nil {
				err = deliver(ctx, f.stored.threads, made, wanted, span.Start, store)
			}
			telling.Lock()
			defer telling.Unlock()
			progress(batches[i].Len() * span.Len())
			return err
		})
		if err != nil {
			return err
		}
		for position := span.Start; position < span.Stop; position++ {
			f.found[position] = counts.sum(stack.One(f.rows[position]))
		}
	}
	return nil
}

// deliver stores the wanted rows of a block of frames, of which the first has that position.
func deliver(ctx context.Context, threads int, made Block, wanted []stack.Range, first int, store lineStore) error {
	return parallel.For(ctx, threads, made.Views.Len(), func(_, i int) error {
		view, position := made.Views.Start+i, first
		for _, rows := range wanted {
			if err := store(view, position, made.Frame(view, rows)); err != nil {
				return err
			}
			position += rows.Len()
		}
		return nil
	})
}

// window takes some of the detector's rows through the head of a chain, a batch of views at a time.
type window struct {
	stored *stored
	runner *runner
	marker *marker
	counts tally      // whose rows are the window's
	fields recon.Scan // its dark and flats

	raw, transposed, fieldSpace mem.Buffer
}

func (w *window) free() {
	w.raw.Free()
	w.transposed.Free()
	w.fieldSpace.Free()
	w.runner.free()
	w.stored.free()
}

// open moves the window to the rows of a tally, and reads what all their views share.
func (w *window) open(ctx context.Context, counts tally) error {
	w.counts, w.fields = counts, recon.Scan{Signal: w.stored.signal}
	return w.stored.readFields(ctx, &w.fields, &w.fieldSpace, counts)
}

// make returns a block with its samples.
func (w *window) make(ctx context.Context, made Block, wanted []stack.Range) (Block, error) {
	src, err := w.runner.chain.source(made, w.stored.projections.Info().Shape[2]).in(&w.runner.blocks[0])
	if err == nil {
		err = w.normalize(ctx, src, src.Views)
	}
	for i := 0; i < len(src.neighbours) && err == nil; i++ {
		err = w.normalize(ctx, src, stack.One(src.neighbours[i]))
	}
	if err != nil {
		return made, err
	}
	return w.runner.run(ctx, made, src, wanted, w.counts)
}

// fieldsOf returns the dark and the flats of some of the window's rows, with views counted from the first of some.
func (w *window) fieldsOf(views, rows stack.Range) recon.Scan {
	scan := someFields(w.fields, rows.From(w.counts.rows.Start), w.stored.projections.Info().Shape[2])
	for i := range scan.Flats {
		scan.Flats[i].View -= float64(views.Start)
	}
	return scan
}

// read returns some views of some of the window's rows, with their fields.
func (w *window) read(ctx context.Context, views, rows stack.Range) (recon.Scan, error) {
	info := w.stored.projections.Info()
	box := stack.Box{views, rows, {Stop: info.Shape[2]}}
	data, err := w.raw.Bytes(box.Len() * info.Type.Size())
	if err != nil {
		return recon.Scan{}, err
	}
	scan := w.fieldsOf(views, rows)
	scan.Samples, err = w.stored.projections.Read(ctx, w.stored.threads, data, box)
	if err != nil || scan.Samples.Order()[2] == 2 {
		return scan, err
	}
	if data, err = w.transposed.Bytes(len(data)); err != nil {
		return scan, err
	}
	transposed := array.New(data, info.Type, box.Shape())
	array.Copy(transposed, scan.Samples)
	scan.Samples = transposed
	return scan, nil
}

// normalize fills some views of a block. It goes row by row, since repairs are counted so.
func (w *window) normalize(ctx context.Context, dst Block, views stack.Range) error {
	scan, err := w.read(ctx, views, dst.Rows)
	if err == nil {
		err = w.stored.show(ctx, scan, views.Start, dst.Rows)
	}
	if err != nil {
		return err
	}
	blank := make([]bool, dst.Rows.Len())
	err = parallel.For(ctx, w.stored.threads, dst.Rows.Len(), func(_, i int) error {
		place := func(view, _ int) []float32 { return dst.Line(dst.Rows.Start+i, views.Start+view) }
		stats, err := cpu.NormalizeLines(ctx, place, SomeRows(scan, stack.One(i)), 1)
		blank[i] = stats.Blank > 0
		if views == dst.Views {
			w.counts.addStats(dst.Rows.Start+i, stats)
		}
		return err
	})
	for i := range blank {
		if blank[i] && err == nil {
			err = w.fillBlanks(ctx, dst, views, dst.Rows.Start+i)
		}
	}
	return err
}

// fillBlanks normalises a row again, among all the views that may stand in for its blank lines.
func (w *window) fillBlanks(ctx context.Context, dst Block, views stack.Range, row int) error {
	const run = contract.BlankRun
	shape := w.stored.projections.Info().Shape
	wide := stack.Range{Start: views.Start / run * run, Stop: min((views.Stop+run-1)/run*run, shape[0])}
	scan, err := w.read(ctx, wide, stack.One(row))
	if err != nil {
		return err
	}
	all := make([]float32, scan.Samples.Len())
	_, err = cpu.Normalize(ctx, all, scan, 1)
	dst.setLines(row, views, all[(views.Start-wide.Start)*shape[2]:])
	return err
}
