package prepare

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// study reads the rows of a window as sinograms before their frames are made, for the stage that has [Stage.Study].
type study struct {
	stored *stored
	stage  Stage
	// studying is the chain up to that stage, and editing is the head with the stage's edits in its place.
	studying, editing Chain
	height            int       // the rows that are read together
	findings          []finding // for each of the detector's rows; only those of the window have an edit
	// progress is told of the first window, while no slice is in sight.
	progress func(done, all int)
}

type finding struct {
	edit  Edit
	count int64
}

// newStudy reads up to that many rows together, within so many bytes if it can.
func newStudy(s *stored, head Chain, rows int, budget int64) *study {
	const slabSamples = 64 << 20
	at, info := head.studied(), s.projections.Info()
	u := &study{stored: s, stage: head[at], height: rows, findings: make([]finding, info.Shape[1]), progress: func(int, int) {}}
	u.studying = append(slices.Clone(head[:at]), Stage{
		Unit: Sinograms, InPlace: true, Memory: u.stage.Memory, Counter: u.stage.Counter,
		Apply: func(ctx context.Context, t Task) (err error) {
			u.findings[t.Rows.Start].edit, err = u.stage.Study(ctx, t)
			return err
		},
	})
	u.editing = slices.Clone(head)
	u.editing[at] = Stage{InPlace: true, Counter: u.stage.Counter, Apply: func(_ context.Context, t Task) error {
		u.findings[t.Rows.Start].edit(t.Dst, t.View)
		return nil
	}}
	if !s.projections.subset.Chunked() {
		u.height = min(rows, max(s.threads, slabSamples/(info.Shape[0]*info.Shape[2])))
	}
	for u.height > 1 && u.memory(u.height) > budget {
		u.height = u.height * 3 / 4
	}
	return u
}

// memory returns the bytes that it takes to study so many rows together.
func (u *study) memory(height int) int64 {
	s, info := u.stored, u.stored.projections.Info()
	batch, pixels := min(height, s.threads), height*info.Shape[2]
	perView := int64(pixels*info.Type.Size()) + 4*int64((1+u.studying.blocks())*batch*info.Shape[2])
	return perView*int64(info.Shape[0]) + 8*int64(pixels*s.fields()) + s.meanMemory(pixels) + u.studying.scratchMemory(batch, info.Shape[0], s.threads)
}

// keep decodes some rows once, if studying them would do so over and over.
func (u *study) keep(ctx context.Context, rows stack.Range, room *Room) error {
	const tolerated = 2
	u.progress = func(done, all int) { room.Progress("studying sinograms", done, all) }
	info := u.stored.projections.Info()
	if !u.stored.projections.subset.Chunked() || min(info.Chunk[1], rows.Len()) <= tolerated*u.height {
		return nil
	}
	return u.stored.keepBox(ctx, stack.Box{{Stop: info.Shape[0]}, rows, {Stop: info.Shape[2]}}, room)
}

// open studies the rows of a tally that it has not yet, forgets all others, and adds what the stage counted in them.
func (u *study) open(ctx context.Context, counts tally) error {
	var fresh []int
	for row := range u.findings {
		if !counts.rows.Has(row) {
			u.findings[row] = finding{}
		} else if u.findings[row].edit == nil {
			fresh = append(fresh, row)
		}
	}
	if err := u.read(ctx, fresh); err != nil {
		clear(u.findings)
		return err
	}
	u.progress = func(int, int) {}
	for row := counts.rows.Start; row < counts.rows.Stop; row++ {
		counts.add(u.stage.Counter, row, u.findings[row].count)
	}
	return nil
}

// read studies some rising rows.
func (u *study) read(ctx context.Context, rows []int) error {
	// Each worker takes its rows through the whole chain, so none waits for another between stages.
	s, runners := u.stored, make([]*runner, min(u.height, u.stored.threads, len(rows)))
	var raw, fields mem.Buffer
	sinograms := make([]mem.Buffer, len(runners))
	defer raw.Free()
	defer fields.Free()
	for i := range runners {
		runners[i] = newRunner(u.studying, s.threads/len(runners))
		defer runners[i].free()
		defer sinograms[i].Free()
	}
	shape := s.projections.Info().Shape
	for _, run := range stack.Runs(rows) {
		for slab := range run.Chunks(u.height) {
			counts := s.newTally(slab, u.studying)
			scan, err := s.readUnseen(ctx, &raw, &fields, counts)
			if err != nil {
				return err
			}
			err = parallel.For(ctx, len(runners), slab.Len(), func(worker, i int) error {
				row := stack.One(slab.Start + i)
				made, err := Block{Rows: row, Views: stack.Range{Stop: shape[0]}, Columns: shape[2]}.in(&sinograms[worker])
				if err == nil {
					_, err = runners[worker].fromScan(ctx, made, SomeRows(scan, stack.One(i)), counts)
				}
				u.findings[row.Start].count = counts.sum(row)[u.stage.Counter]
				return err
			})
			if err != nil {
				return err
			}
			u.progress(slab.Stop-run.Start, run.Len())
		}
	}
	return nil
}
