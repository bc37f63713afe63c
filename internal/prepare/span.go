package prepare

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// slots returns the most views that a batch holds: its own, and their neighbours in angle.
func (f *Frames) slots() int {
	if f.Zingers != nil {
		return 3 * f.work.views
	}
	return f.work.views
}

// workMemory returns the bytes that Make holds.
func (f *Frames) workMemory() int64 {
	info := f.Raw.Projections.Info()
	pixels, size := f.work.window*info.Shape[2], info.Type.Size()
	// Raw samples count twice, since those of a horizontal axis are turned.
	perPixel := 2*f.work.views*size + 4*f.slots() + 4*f.Raw.fields() + 2*4*f.work.workers
	bytes := int64(pixels)*int64(perPixel) + f.Raw.meanMemory(pixels)
	if f.Phase != nil {
		first, end := f.Phase.Needs(0, 1)
		bytes += 4 * int64(f.work.workers) * int64(f.Phase.Scratch(0, 1)) * int64(max(end, f.work.window)) / int64(end-first)
	}
	return bytes
}

// Make makes some positions in every view. It gives store, from several
// goroutines, runs of lines of one view.
func (f *Frames) Make(ctx context.Context, positions stack.Range, store func(view, position int, lines []float32) error) error {
	s := &span{Frames: f, store: store, spaces: make([][3]mem.Buffer, f.work.workers)}
	defer s.free()
	views := f.Info().Shape[0]
	for _, s.positions = range f.spans(positions) {
		if err := s.begin(ctx); err != nil {
			return err
		}
		for first := 0; first < views; first += f.work.views {
			batch := stack.Range{Start: first, Stop: min(first+f.work.views, views)}
			if err := s.make(ctx, batch); err != nil {
				return err
			}
			if f.Progress != nil {
				f.Progress(batch.Len() * s.positions.Len())
			}
		}
		for position := s.positions.Start; position < s.positions.Stop; position++ {
			if f.found[position] = (Repairs{}); covers(s.rows, stack.Range{Start: f.Rows[position], Stop: f.Rows[position] + 1}) {
				f.found[position] = s.byRow[f.Rows[position]-s.rows.Start]
			}
		}
	}
	return nil
}

// span is the work on positions that share one window of the detector.
type span struct {
	*Frames
	store     func(view, position int, lines []float32) error
	positions stack.Range
	rows      stack.Range // the window
	fields    recon.Scan  // its dark and flats
	byRow     []Repairs

	// lines holds the window of a batch of views, with a slot for each view in place of the view.
	lines Sinograms
	slot  map[int]int

	raw, turned, fieldSpace, lineSpace mem.Buffer
	spaces                             [][3]mem.Buffer // for each worker: two frames, and the phase filter's scratch
}

func (s *span) free() {
	for _, buffer := range []*mem.Buffer{&s.raw, &s.turned, &s.fieldSpace, &s.lineSpace} {
		buffer.Free()
	}
	for i := range s.spaces {
		for j := range s.spaces[i] {
			s.spaces[i][j].Free()
		}
	}
	s.Raw.Free()
}

// begin reads what all views share.
func (s *span) begin(ctx context.Context) (err error) {
	s.rows, s.fields = s.window(s.positions), recon.Scan{Signal: s.Raw.Signal}
	s.byRow = make([]Repairs, s.rows.Len())
	if s.lines, err = newSinograms(&s.lineSpace, [3]int{s.rows.Len(), s.slots(), s.Info().Shape[2]}); err != nil {
		return err
	}
	return s.Raw.readFields(ctx, &s.fields, &s.fieldSpace, s.rows, s.byRow)
}

// make makes a batch of views.
func (s *span) make(ctx context.Context, batch stack.Range) error {
	s.slot = map[int]int{}
	if err := s.load(ctx, batch, true); err != nil {
		return err
	}
	for view := batch.Start; view < batch.Stop && s.Zingers != nil; view++ {
		for _, other := range s.Zingers.Neighbours(view) {
			if _, loaded := s.slot[other]; loaded {
				continue
			}
			if err := s.load(ctx, stack.Range{Start: other, Stop: other + 1}, false); err != nil {
				return err
			}
		}
	}
	found := make([][]Repairs, s.work.workers)
	err := parallel.For(ctx, s.work.workers, batch.Len(), func(worker, i int) error {
		if found[worker] == nil {
			found[worker] = make([]Repairs, len(s.byRow))
		}
		return s.frame(&s.spaces[worker], batch.Start+i, found[worker])
	})
	for _, rows := range found {
		for row := range rows {
			s.byRow[row].Join(rows[row])
		}
	}
	return err
}

// read returns some views of some of the window's rows, with their fields.
func (s *span) read(ctx context.Context, views, rows stack.Range) (recon.Scan, error) {
	info := s.Raw.Projections.Info()
	box := stack.Box{views, {Start: s.rows.Start + rows.Start, Stop: s.rows.Start + rows.Stop}, {Stop: info.Shape[2]}}
	data, err := s.raw.Bytes(box.Len() * info.Type.Size())
	if err != nil {
		return recon.Scan{}, err
	}
	scan := someFields(s.fields, rows.Start*info.Shape[2], rows.Stop*info.Shape[2])
	for i := range scan.Flats {
		scan.Flats[i].View -= float64(views.Start)
	}
	if scan.Samples, err = s.Raw.Projections.Read(ctx, data, box); err != nil || scan.Samples.Order()[2] == 2 {
		return scan, err
	}
	if data, err = s.turned.Bytes(len(data)); err != nil {
		return scan, err
	}
	turned := array.New(data, info.Type, box.Shape())
	array.Copy(turned, scan.Samples)
	scan.Samples = turned
	return scan, nil
}

// load normalises some views into the next slots. It goes row by row, since repairs are counted so.
func (s *span) load(ctx context.Context, views stack.Range, count bool) error {
	first := len(s.slot)
	for i := range views.Len() {
		s.slot[views.Start+i] = first + i
	}
	place := func(row int) []float32 {
		return s.lines.Rows(row, row+1).Data[first*s.lines.Shape[2]:][:views.Len()*s.lines.Shape[2]]
	}
	scan, err := s.read(ctx, views, stack.Range{Stop: s.rows.Len()})
	if err != nil {
		return err
	}
	blank := make([]bool, s.rows.Len())
	err = parallel.For(ctx, 0, s.rows.Len(), func(_, row int) error {
		stats, err := cpu.Normalize(ctx, place(row), someRows(scan, row, row+1), 1)
		if blank[row] = stats.Blank > 0; count {
			s.byRow[row].Add(stats)
		}
		return err
	})
	for row := range blank {
		if blank[row] && err == nil {
			err = s.fillBlanks(ctx, place(row), views, row)
		}
	}
	if err != nil || s.Air == nil {
		return err
	}
	return parallel.For(ctx, 0, s.rows.Len(), func(_, row int) error {
		for line := range slices.Chunk(place(row), s.lines.Shape[2]) {
			s.Air.line(line, line)
		}
		return nil
	})
}

// fillBlanks normalises a row again, among all the views that may stand in for its blank lines.
func (s *span) fillBlanks(ctx context.Context, dst []float32, views stack.Range, row int) error {
	const run = contract.BlankRun
	wide := stack.Range{Start: views.Start / run * run, Stop: min((views.Stop+run-1)/run*run, s.Info().Shape[0])}
	scan, err := s.read(ctx, wide, stack.Range{Start: row, Stop: row + 1})
	if err != nil {
		return err
	}
	all := make([]float32, scan.Samples.Len())
	_, err = cpu.Normalize(ctx, all, scan, 1)
	copy(dst, all[(views.Start-wide.Start)*s.lines.Shape[2]:])
	return err
}

// frame corrects one view, and stores its wanted rows.
func (s *span) frame(space *[3]mem.Buffer, view int, found []Repairs) error {
	columns := s.lines.Shape[2]
	var frames [2][]float32
	for i := range frames {
		var err error
		if frames[i], err = mem.Get[float32](&space[i], s.rows.Len()*columns); err != nil {
			return err
		}
	}
	frame, spare, rows := frames[0], frames[1], s.rows
	for row := range rows.Len() {
		line := func(view int) []float32 { return s.lines.Line(row, s.slot[view]) }
		if s.Zingers == nil {
			copy(frame[row*columns:], line(view))
		} else {
			found[row].Zingers += int64(s.Zingers.Line(frame[row*columns:], view, line))
		}
	}
	if s.Phase != nil {
		rows = s.upright(s.positions)
		if err := s.retrieve(spare[:rows.Len()*columns], frame, &space[2], rows, found); err != nil {
			return err
		}
		frame, spare = spare, frame
	}
	return s.deliver(view, frame, spare, rows)
}

// retrieve stores some rows of a frame in dst, without their fringes.
func (s *span) retrieve(dst, frame []float32, space *mem.Buffer, rows stack.Range, found []Repairs) error {
	scratch, err := mem.Get[float32](space, s.Phase.Scratch(rows.Start, rows.Stop))
	if err != nil {
		return err
	}
	opaque, err := s.Phase.Apply(dst, frame, scratch, rows.Start, rows.Stop)
	for i := 0; opaque > 0 && i < len(dst); i++ {
		if dst[i] == correct.Opaque {
			found[rows.Start-s.rows.Start+i/s.lines.Shape[2]].Opaque++
		}
	}
	return err
}

// deliver sets the wanted rows upright and stores them, from a frame that has some rows.
func (s *span) deliver(view int, frame, spare []float32, rows stack.Range) error {
	columns := s.lines.Shape[2]
	some := func(start, stop int) []float32 { return frame[(start-rows.Start)*columns : (stop-rows.Start)*columns] }
	for position := s.positions.Start; position < s.positions.Stop; {
		start, n := s.Rows[position], 1
		for position+n < s.positions.Stop && s.Rows[position+n] == start+n && n < s.rows.Len() {
			n++
		}
		lines := spare[:n*columns]
		if s.Rotation == nil {
			lines = some(start, start+n)
		} else if err := s.Rotation.Apply(lines, some(s.Rotation.Needs(start, start+n)), start, start+n); err != nil {
			return err
		}
		if err := s.store(view, position, lines); err != nil {
			return err
		}
		position += n
	}
	return nil
}
