package prepare

import (
	"cmp"
	"context"
	"errors"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// frames is the [stack.Stack] of some detector rows after the head of a chain. Its samples
// are float32 attenuation, and its rows are positions in rows. It serves one read at a time.
//
// A row is made from a window of the detector's rows around it. Since neighbouring rows
// share most of their windows, it makes a band of them at once and keeps that for later reads.
type frames struct {
	stored *stored // all the detector's rows
	chain  Chain
	rows   []int // the detector's rows that are wanted, rising
	work   workload
	// together is the number of batches of views that are under way at once. With two, no thread waits for the end of a stage.
	together int
	study    *study   // nil unless a stage studies its rows
	found    []Counts // for each position that has been made, in the detector's own row

	// bandless is set if no read has use for the rows of another, so that each is made where it is wanted.
	// lasting is set if it stays open while what was read is in use.
	bandless, lasting bool
	bandRows          int         // how many positions the band holds, unless one read asks for more
	held              stack.Range // the positions in band
	band              mem.Buffer  // in (row, view, column) order
	lent              *mem.Buffer // a shelf's, which stands for band unless it is nil
}

// workload is the size of the blocks that go through the head.
type workload struct {
	window int // detector rows
	views  int // a power of two
}

// newFrames chooses how much to work on at once, within that many bytes if it can.
func newFrames(s *stored, head Chain, rows []int, budget int64) *frames {
	f := &frames{stored: s, chain: head, rows: rows, together: 1, found: make([]Counts, len(rows))}
	least := 1
	for i := range rows {
		least = max(least, f.window(stack.One(i)).Len())
	}
	if head.studied() >= 0 {
		f.study = newStudy(s, head, f.window(stack.Range{Stop: len(rows)}).Len(), budget)
		f.chain = f.study.editing
	}
	const batchSamples, mostViews = 2 << 20, 64
	info := s.projections.Info()
	f.work = workload{window: f.window(stack.Range{Stop: len(rows)}).Len(), views: 1}
	// The neighbours of a batch are read again with the next, and should be few beside it.
	for f.work.views < min(mostViews, info.Shape[0]) &&
		(f.work.views < max(4, 2*s.threads, info.Chunk[0], 8*(head.slots(1)-1)) || f.work.views*least*info.Shape[2] < batchSamples) {
		f.work.views *= 2
	}
	for f.work.memory(s, head) > budget {
		switch {
		case f.work.window > 4*least, f.work.window > least && f.work.views <= s.threads:
			f.work.window = max(least, f.work.window*3/4)
		case f.work.views > 1:
			f.work.views /= 2
		default:
			return f
		}
	}
	if s.threads > 1 && 2*f.work.memory(s, head)+s.decodingMemory() <= budget {
		f.together = 2
	}
	return f
}

// Info implements [stack.Stack].
func (f *frames) Info() stack.Info {
	info := f.stored.projections.Info()
	info.Type, info.Shape[1], info.Chunk = array.Float32, len(f.rows), [3]int{1, 1, 1}
	return info
}

// rowBytes returns the size of one row in all its views.
func (f *frames) rowBytes() int64 {
	shape := f.Info().Shape
	return 4 * int64(shape[0]) * int64(shape[2])
}

// memory returns the bytes that it holds with a band of that many rows.
func (f *frames) memory(band int) int64 {
	work := int64(f.together)*f.work.memory(f.stored, f.chain) + int64(f.together-1)*f.stored.decodingMemory()
	if f.study != nil { // the two take turns
		work = max(work, f.study.memory(f.study.height)) + int64(f.work.window)*f.study.stage.Keeps
	}
	return work + int64(band)*f.rowBytes()
}

// Close gives its memory back.
func (f *frames) Close() error {
	f.band.Free()
	f.held = stack.Range{}
	return nil
}

// hull returns the detector's rows from the first of some positions to the last.
func (f *frames) hull(positions stack.Range) stack.Range {
	return stack.Range{Start: f.rows[positions.Start], Stop: f.rows[positions.Stop-1] + 1}
}

// window returns the detector's rows that some positions are made from.
func (f *frames) window(positions stack.Range) stack.Range { return f.chain.Needs(f.hull(positions)) }

// spans cuts positions into runs whose windows overlap, and are not too tall together.
func (f *frames) spans(positions stack.Range) (spans []stack.Range) {
	for start := positions.Start; start < positions.Stop; {
		span := stack.One(start)
		for ; span.Stop < positions.Stop; span.Stop++ {
			so, next := f.window(span), f.window(stack.One(span.Stop))
			if next.Start > so.Stop || next.Stop-so.Start > f.work.window {
				break
			}
		}
		spans, start = append(spans, span), span.Stop
	}
	return spans
}

// advance returns the band that serves a read which held does not, and the part of it that must be made.
func (f *frames) advance(held, read stack.Range, band int) (next, fresh stack.Range) {
	next = stack.Range{Start: read.Start, Stop: max(read.Stop, min(len(f.rows), read.Start+band))}
	// A stage may read in tiles of rows. End the band where the window moves on
	// to a new tile, so that two bands do not both work through the same one.
	end := func(position int) int { return f.window(stack.One(position)).Stop }
	for stop := next.Stop; stop >= read.Stop && stop < len(f.rows); stop-- {
		if end(stop-1) != end(stop) {
			next.Stop = stop
			break
		}
	}
	fresh = next
	if held.Has(read.Start) {
		fresh.Start = held.Stop
	}
	return next, fresh
}

// cost returns how many of the detector's rows are decoded for some reads in turn, with a band of that many rows.
func (f *frames) cost(reads []stack.Range, band int) (rows int) {
	var held, fresh stack.Range
	grain := f.stored.projections.Info().Chunk[1]
	for _, read := range reads {
		if held.Covers(read) {
			continue
		}
		held, fresh = f.advance(held, read, band)
		for _, span := range f.spans(fresh) {
			window := f.window(span)
			rows += ((window.Stop-1)/grain - window.Start/grain + 1) * grain
		}
	}
	return rows
}

// Read implements [stack.Stack], for all views and columns of some rows.
func (f *frames) Read(ctx context.Context, threads int, buf []byte, box stack.Box) (array.Array, error) {
	shape := f.Info().Shape
	if box[0].Len() != shape[0] || box[2].Len() != shape[2] {
		return array.Array{}, errors.New("corrected frames are read in whole sinograms")
	}
	sinograms := func(data []byte) array.Array {
		return array.New(data, array.Float32, [3]int{box[1].Len(), shape[0], shape[2]}).Permute([3]int{1, 0, 2})
	}
	if f.bandless {
		return sinograms(buf), f.fill(ctx, Block{Data: mem.Cast[float32](buf), Rows: box[1], Views: box[0], Columns: shape[2]}, box[1])
	}
	band, err := f.hold(ctx, box[1])
	if err != nil {
		return array.Array{}, err
	}
	if f.lasting && f.held.Len() == len(f.rows) { // so the band never changes, and buf stays untouched
		return sinograms(mem.Cast[byte](band.Sinograms(box[1]).Data)), nil
	}
	const piece = 1 << 18 // samples that one goroutine copies at once
	dst, src := mem.Cast[float32](buf), band.Sinograms(box[1]).Data
	err = parallel.For(ctx, threads, (len(src)+piece-1)/piece, func(_, i int) error {
		copy(dst[i*piece:], src[i*piece:min(len(src), (i+1)*piece)])
		return nil
	})
	return sinograms(buf), err
}

// hold returns the band, once it has some positions.
func (f *frames) hold(ctx context.Context, read stack.Range) (Block, error) {
	if read.Len() > f.bandRows { // the buffer grows, and forgets
		f.bandRows, f.held = read.Len(), stack.Range{}
	}
	shape := f.Info().Shape
	band, err := NewBlock(cmp.Or(f.lent, &f.band), f.bandRows, shape[0], shape[2])
	band.Rows = f.held
	if err != nil || f.held.Covers(read) {
		return band, err
	}
	next, fresh := f.advance(f.held, read, f.bandRows)
	if fresh.Start > next.Start {
		copy(band.Data, band.Sinograms(stack.Range{Start: next.Start, Stop: fresh.Start}).Data)
	}
	f.held, band.Rows = stack.Range{}, next
	if err := f.fill(ctx, band, fresh); err != nil {
		return band, err
	}
	f.held = next
	return band, nil
}

// fill makes some positions of a block of sinograms.
func (f *frames) fill(ctx context.Context, dst Block, positions stack.Range) error {
	return f.make(ctx, positions, func(view, position int, lines []float32) error {
		for i := range len(lines) / dst.Columns {
			copy(dst.Line(position+i, view), lines[i*dst.Columns:])
		}
		return nil
	}, func(int) {})
}
