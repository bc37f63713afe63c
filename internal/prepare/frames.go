package prepare

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Frames is the [stack.Stack] of some detector rows after the corrections that
// couple rows. Its samples are float32 attenuation, and its rows are positions in Rows.
//
// A row is made from a window of the detector's rows around it, and has the same
// bits whichever others are made with it. Since neighbouring rows share most of
// their windows, it makes a band of them at once and keeps that for later reads.
type Frames struct {
	// Raw has all the detector's rows, and no steps.
	Raw *Reader
	// Rows are the detector's rows that are wanted, rising.
	Rows []int
	// The corrections, in their order. Each may be nil.
	Air      *Air
	Zingers  *correct.ZingerFilter
	Phase    *correct.PhaseFilter
	Rotation *correct.Rotation
	// Band is how many rows it may keep. It keeps more if one read asks for more.
	Band int
	// Progress, if not nil, is told of the lines that are made.
	Progress func(lines int)

	work  workload
	found []Repairs // for each position that has been made, in the detector's own row

	mutex sync.Mutex
	held  stack.Range // the positions in band
	band  mem.Buffer  // in (row, view, column) order
}

// workload is how much is worked on at once.
type workload struct {
	window  int // detector rows
	views   int // a power of two
	workers int
}

// Prepare must be called once the fields are set. It chooses how much to work
// on at once, within that many bytes if it can.
func (f *Frames) Prepare(budget int64) {
	f.found = make([]Repairs, len(f.Rows))
	// Batches count views from their own first, which must not round a flat's place.
	for i := range f.Raw.Knots {
		f.Raw.Knots[i].View = math.Round(f.Raw.Knots[i].View*(1<<20)) / (1 << 20)
	}
	least := 1
	for i := range f.Rows {
		least = max(least, f.window(stack.Range{Start: i, Stop: i + 1}).Len())
	}
	const batchSamples, mostViews = 2 << 20, 64
	info := f.Raw.Projections.Info()
	f.work = workload{f.window(stack.Range{Stop: len(f.Rows)}).Len(), 1, parallel.Threads(0)}
	for f.work.views < min(mostViews, info.Shape[0]) &&
		(f.work.views < max(4, 2*f.work.workers, info.Chunk[0]) || f.work.views*least*info.Shape[2] < batchSamples) {
		f.work.views *= 2
	}
	for f.work.workers = min(f.work.workers, f.work.views); f.workMemory() > budget; {
		switch {
		case f.work.window > 4*least, f.work.window > least && f.work.views <= f.work.workers:
			f.work.window = max(least, f.work.window*3/4)
		case f.work.views > 1:
			f.work.views /= 2
			f.work.workers = min(f.work.workers, f.work.views)
		default:
			return
		}
	}
}

// Info implements [stack.Stack].
func (f *Frames) Info() stack.Info {
	info := f.Raw.Projections.Info()
	info.Type, info.Shape[1], info.Chunk = array.Float32, len(f.Rows), [3]int{1, 1, 1}
	return info
}

// RowBytes returns the size of one row in all its views.
func (f *Frames) RowBytes() int64 {
	shape := f.Info().Shape
	return 4 * int64(shape[0]) * int64(shape[2])
}

// Memory returns the bytes that it holds with a band of that many rows.
func (f *Frames) Memory(band int) int64 { return f.workMemory() + int64(band)*f.RowBytes() }

// Close gives its memory back.
func (f *Frames) Close() error {
	f.band.Free()
	f.held = stack.Range{}
	return nil
}

// upright returns the rows of the retrieved frame that some positions are made from.
func (f *Frames) upright(positions stack.Range) stack.Range {
	rows := stack.Range{Start: f.Rows[positions.Start], Stop: f.Rows[positions.Stop-1] + 1}
	if f.Rotation != nil {
		rows.Start, rows.Stop = f.Rotation.Needs(rows.Start, rows.Stop)
	}
	return rows
}

// window returns the detector's rows that some positions are made from.
func (f *Frames) window(positions stack.Range) stack.Range {
	rows := f.upright(positions)
	if f.Phase != nil {
		rows.Start, rows.Stop = f.Phase.Needs(rows.Start, rows.Stop)
	}
	return rows
}

// spans cuts positions into runs whose windows overlap, and are not too tall together.
func (f *Frames) spans(positions stack.Range) (spans []stack.Range) {
	for start := positions.Start; start < positions.Stop; {
		span := stack.Range{Start: start, Stop: start + 1}
		for ; span.Stop < positions.Stop; span.Stop++ {
			so, next := f.window(span), f.window(stack.Range{Start: span.Stop, Stop: span.Stop + 1})
			if next.Start > so.Stop || next.Stop-so.Start > f.work.window {
				break
			}
		}
		spans, start = append(spans, span), span.Stop
	}
	return spans
}

// advance returns the band that serves a read which held does not, and the part of it that must be made.
func (f *Frames) advance(held, read stack.Range, band int) (next, fresh stack.Range) {
	next = stack.Range{Start: read.Start, Stop: max(read.Stop, min(len(f.Rows), read.Start+band))}
	// A band that ended inside a tile of the phase filter would have the next read that tile again.
	end := func(position int) int { return f.window(stack.Range{Start: position, Stop: position + 1}).Stop }
	for stop := next.Stop; stop >= read.Stop && stop < len(f.Rows); stop-- {
		if end(stop-1) != end(stop) {
			next.Stop = stop
			break
		}
	}
	if fresh = next; read.Start >= held.Start && read.Start < held.Stop {
		fresh.Start = held.Stop
	}
	return next, fresh
}

func covers(held, read stack.Range) bool { return read.Start >= held.Start && read.Stop <= held.Stop }

// Cost returns how many of the detector's rows are decoded for some reads in
// turn, with a band of that many rows.
func (f *Frames) Cost(reads []stack.Range, band int) (rows int) {
	var held, fresh stack.Range
	grain := f.Raw.Projections.Info().Chunk[1]
	for _, read := range reads {
		if covers(held, read) {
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
func (f *Frames) Read(ctx context.Context, buf []byte, box stack.Box) (array.Array, error) {
	shape := f.Info().Shape
	if box[0].Len() != shape[0] || box[2].Len() != shape[2] {
		return array.Array{}, errors.New("corrected frames are read in whole sinograms")
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	band, err := f.hold(ctx, box[1])
	if err != nil {
		return array.Array{}, err
	}
	dst := Sinograms{mem.Cast[float32](buf), [3]int{box[1].Len(), shape[0], shape[2]}}
	err = dst.eachLine(ctx, func(row, view int) { copy(dst.Line(row, view), band.Line(box[1].Start-f.held.Start+row, view)) })
	return array.New(buf, array.Float32, dst.Shape).Permute([3]int{1, 0, 2}), err
}

// hold returns the band, once it has some positions.
func (f *Frames) hold(ctx context.Context, read stack.Range) (Sinograms, error) {
	if read.Len() > f.Band { // the buffer grows, and forgets
		f.Band, f.held = read.Len(), stack.Range{}
	}
	shape := f.Info().Shape
	band, err := newSinograms(&f.band, [3]int{f.Band, shape[0], shape[2]})
	if err != nil || covers(f.held, read) {
		return band, err
	}
	next, fresh := f.advance(f.held, read, f.Band)
	if fresh.Start > next.Start {
		copy(band.Data, band.Rows(next.Start-f.held.Start, f.held.Len()).Data)
	}
	f.held = stack.Range{}
	err = f.Make(ctx, fresh, func(view, position int, lines []float32) error {
		for i := range len(lines) / shape[2] {
			copy(band.Line(position-next.Start+i, view), lines[i*shape[2]:])
		}
		return nil
	})
	if err == nil {
		f.held = next
	}
	return band, err
}
