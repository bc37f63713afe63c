package output

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tomogl/tomogl/internal/output/record"
	"github.com/tomogl/tomogl/internal/output/staging"
)

// start locks the output and takes over what earlier runs left.
func (w *Writer) start(ctx context.Context) (err error) {
	j := w.job
	if j.Shard.Count > 0 {
		if err := w.startShard(ctx); err != nil {
			return errors.Join(err, w.release(true))
		}
		return nil
	}
	if w.work, err = j.place.Lock(); err != nil {
		return err
	}
	if !w.work.Locked() {
		w.notes = append(w.notes, "this file system has no locks: make sure that no other run writes "+j.Path)
	}
	state, err := j.inspect()
	switch {
	case err != nil:
	case state.finished != nil:
		if err = w.adoptFinished(ctx, state.finished); err == nil {
			return w.release(false)
		}
	default:
		if err = j.checkCheckpoint(); err == nil {
			err = w.adoptSet(state.earlier)
		}
		if err == nil {
			err = w.begin(ctx, state.earlier.Slabs)
		}
	}
	if err != nil {
		// A refusal must not cost an earlier run its slabs.
		earlier, unread := record.Read(j.place.RecordPath())
		return errors.Join(err, w.release(len(earlier.Slabs) > 0 || errors.Is(unread, record.ErrVersion)))
	}
	return nil
}

// begin opens the store and the record, with the intact slabs of earlier, if any.
func (w *Writer) begin(ctx context.Context, earlier []record.Slab) (err error) {
	j := w.job
	now := record.Record{Header: j.plan()}
	if len(earlier) == 0 {
		if err := w.discardEarlier(); err != nil {
			return err
		}
	}
	if j.lacksRange() { // the output takes its place in the work folder, and on the disk, from the start
		final := j.format.layout(j)
		if err := errors.Join(final.Open(j.place.DataPath(), true), final.Close()); err != nil {
			return err
		}
	}
	if err := w.store.Open(w.storePath(), true); err != nil {
		return err
	}
	if now.Slabs, err = w.adoptSlabs(ctx, earlier); err != nil {
		return err
	}
	w.log, err = record.Create(j.place.RecordPath(), now)
	return err
}

func (w *Writer) discardEarlier() error {
	earlier, err := record.Read(w.job.place.RecordPath())
	switch {
	case staging.Exists(w.job.place.CheckpointPath()):
	case w.job.Resume:
		w.notes = append(w.notes, "nothing to resume: starting from the first slice")
	case len(earlier.Slabs) > 0 && earlier.Identity != nil || errors.Is(err, record.ErrVersion):
		w.notes = append(w.notes, "discarded the slices of an interrupted run that this one cannot continue")
	}
	return w.work.Discard()
}

// adoptSlabs accepts and returns the slabs whose slices all have their recorded
// checksums. Nothing was synced, so after a power cut the record can be ahead of the data.
func (w *Writer) adoptSlabs(ctx context.Context, slabs []record.Slab) ([]record.Slab, error) {
	if len(slabs) == 0 {
		return nil, nil
	}
	recorded := make([]*record.Slice, len(w.done))
	slabs = slices.DeleteFunc(slabs, func(slab record.Slab) bool { return !claim(recorded, slab) })
	intact := make([]bool, len(recorded))
	err := w.each(ctx, len(recorded), func(k int, buffer *scratch) error {
		if entry := recorded[k]; entry != nil {
			found, err := w.readSlice(k, buffer)
			intact[k] = err == nil && found.CRC == entry.CRC
			if found.SHA256 != nil {
				entry.SHA256 = found.SHA256
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for range cap(w.buffers) { // float32 slices are written without them, and Memory counts none
		<-w.buffers
		w.buffers <- &scratch{}
	}
	var kept []record.Slab
	damaged := 0
	for _, slab := range slabs {
		if slices.Contains(intact[slab.First:][:len(slab.Slices)], false) {
			damaged += len(slab.Slices)
			continue
		}
		kept = append(kept, slab)
		w.accept(slab)
		w.resumed += len(slab.Slices)
	}
	if damaged > 0 {
		w.notes = append(w.notes, fmt.Sprintf("slabs of the interrupted run are damaged: their %d slices will be made again", damaged))
	}
	w.notes = append(w.notes, fmt.Sprintf("resuming: %d of %d slices are done", w.resumed, w.own()))
	return kept, w.each(ctx, len(w.done), func(k int, _ *scratch) error {
		if recorded[k] == nil || !w.done[k] {
			return nil
		}
		return w.store.Stored(k)
	})
}

// own returns how many slices this run is to make.
func (w *Writer) own() int {
	if w.share != nil {
		return w.share.Slices[1] - w.share.Slices[0]
	}
	return len(w.done)
}

// claim enters a slab's slices in recorded, unless they lie outside it or are there already.
func claim(recorded []*record.Slice, slab record.Slab) bool {
	if slab.First < 0 || slab.First > len(recorded)-len(slab.Slices) {
		return false
	}
	places := recorded[slab.First:][:len(slab.Slices)]
	if slices.ContainsFunc(places, func(s *record.Slice) bool { return s != nil }) {
		return false
	}
	for i := range places {
		places[i] = &slab.Slices[i]
	}
	return true
}

const makeAgain = "make it again with --overwrite in place of --resume"

// adoptFinished takes the summary from an output that this run would only
// repeat, and reads it to see that every slice is still there.
func (w *Writer) adoptFinished(ctx context.Context, m *metadata) error {
	copy(w.job.Range[:], m.Range)
	w.hold(w.job)
	if err := w.store.Open(w.job.place.Target, false); err != nil {
		return err
	}
	slab := record.Slab{Slices: make([]record.Slice, len(w.done)), Counters: m.Counters}
	err := w.each(ctx, len(w.done), func(k int, buffer *scratch) (err error) {
		if slab.Slices[k], err = w.readSlice(k, buffer); err != nil {
			return fmt.Errorf("slice %d is missing or cut off (%w): %s", k, err, makeAgain)
		}
		return nil
	})
	if file, ok := w.store.(*fileStore); ok && err == nil {
		err = file.checkEnd(m.text)
	}
	if err != nil {
		return err
	}
	w.accept(slab)
	w.finished, w.resumed = m, len(w.done)
	w.notes = append(w.notes, w.job.Path+" is already finished, from the same input and settings")
	return nil
}

// resumable returns the record of the interrupted run, which is empty if there is none or it may be discarded.
// It returns an error if this run can neither continue nor discard it.
func (j *job) resumable() (record.Record, error) {
	earlier, err := j.interrupted()
	if err == nil && len(earlier.Slabs) > 0 && j.Shape != [3]int{} {
		err = j.continues(earlier.Identity)
	}
	switch {
	case err == nil:
		return earlier, nil
	case j.Resume:
		return earlier, fmt.Errorf("cannot resume: %w; to discard its slices and start afresh, give --overwrite in place of --resume", err)
	case j.Overwrite:
		return record.Record{}, nil
	}
	return earlier, fmt.Errorf("an interrupted run left slices in %s, and %w; repeat its command to continue it, "+
		"or add --overwrite to discard them", j.place.Dir, err)
}

// interrupted returns the record of a run without shards, which is empty unless some run could continue it.
func (j *job) interrupted() (record.Record, error) {
	earlier, err := record.Read(j.place.RecordPath())
	if errors.Is(err, fs.ErrNotExist) || err == nil && (len(earlier.Slabs) == 0 || earlier.Identity == nil) {
		return record.Record{}, nil
	}
	return earlier, err
}

// continues returns why this run cannot keep the slices of one with that identity, or nil if it can.
func (j *job) continues(identity map[string]string) error {
	if j.Once {
		return errors.New("this kind of run cannot continue another")
	}
	if changed := changes(identity, j.metadata().parts()); changed != "" {
		return fmt.Errorf("the input or settings changed (%s)", changed)
	}
	return revised(identity, j.metadata().parts())
}
