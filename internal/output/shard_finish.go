package output

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tomogl/tomogl/internal/output/record"
	"github.com/tomogl/tomogl/internal/output/staging"
)

// commitShard marks the shard as done, and completes the output if it is the last.
func (w *Writer) commitShard(ctx context.Context) error {
	s := w.share
	if k := slices.Index(w.done, false); k >= 0 {
		return fmt.Errorf("slice %d was never written", k)
	}
	if s.lock != nil {
		if err := w.approve(); err != nil {
			return err
		}
		if err := w.markDone(ctx); err != nil {
			return err
		}
	}
	elected, err := s.elect()
	if err != nil || !elected {
		return err
	}
	if err := w.complete(ctx); err != nil {
		_ = s.set.Yield(s.Index) // if that fails, this shard can still try again
		return err
	}
	return nil
}

// markDone waits for the disk first. Or the crash of this machine could leave
// holes in an output that another one has meanwhile called finished.
func (w *Writer) markDone(ctx context.Context) error {
	s := w.share
	paths := map[string]bool{s.set.RecordPath(s.Index): true}
	for path := range s.store.Files(s.Slices[0], s.Slices[1]) {
		paths[path], paths[filepath.Dir(path)] = true, true
	}
	// Files that are open would keep the last shard from removing the set.
	if err := errors.Join(staging.SyncAll(ctx, slices.Collect(maps.Keys(paths))), w.release(true)); err != nil {
		return err
	}
	if err := s.set.MarkDone(s.Index); err != nil {
		return fmt.Errorf("the shards' folder was removed or taken over during this run: %w", err)
	}
	return nil
}

// elect reports whether every shard is done and this one is to complete the
// output. Each marks itself before it looks, so at least one sees them all.
func (s *share) elect() (bool, error) {
	for holding := false; ; holding = !holding {
		missing, err := s.set.Missing(s.Count)
		if errors.Is(err, fs.ErrNotExist) { // another has completed it
			return false, nil
		}
		s.Missing = missing
		switch complete := len(missing) == 0; {
		case err != nil:
			return false, err
		case holding && complete:
			return true, nil
		case holding: // a shard began again before the token was taken, and may end before it is back
			if err := s.set.Yield(s.Index); err != nil {
				return false, err
			}
		case !complete || !s.set.Claim(s.Index):
			return false, nil
		}
	}
}

// complete joins the shards' slices and gives them the output's name.
func (w *Writer) complete(ctx context.Context) (err error) {
	s := w.share
	if w.work, err = w.job.place.Lock(); err != nil {
		return err
	}
	if err := s.store.Open(w.storePath(), false); err != nil {
		return err
	}
	if err := w.gather(ctx); err != nil {
		return err
	}
	err = s.store.Join(s.cuts, func(n int, task func(i int) error) error {
		return w.each(ctx, n, func(i int, _ *scratch) error { return task(i) })
	})
	if err != nil {
		return err
	}
	return w.publish(ctx)
}

// gather reads every shard's record. A shard whose files are not all there is no longer done.
func (w *Writer) gather(ctx context.Context) error {
	s := w.share
	clear(w.done)
	clear(w.counters)
	records, whole := make([]record.Record, s.Count), make([]bool, s.Count)
	err := w.each(ctx, s.Count, func(i int, _ *scratch) (err error) {
		records[i], err = record.Read(s.set.DonePath(i))
		whole[i] = present(s.store.Files(s.cuts[i], s.cuts[i+1]))
		return err
	})
	if err != nil {
		return err
	}
	recorded := make([]*record.Slice, len(w.done))
	var damaged []int
	for i, r := range records {
		for _, slab := range r.Slabs {
			if claim(recorded, slab) {
				w.accept(slab)
			}
		}
		if !whole[i] || slices.Contains(w.done[s.cuts[i]:s.cuts[i+1]], false) {
			damaged, err = append(damaged, i), errors.Join(err, s.set.Unmark(i))
		}
	}
	if damaged != nil {
		return errors.Join(fmt.Errorf("files that were written have gone or are cut off: run again, with --resume, shards %s", ShardList(damaged)), err)
	}
	return nil
}

func present(files map[string]int64) bool {
	for path, size := range files {
		if info, err := os.Stat(path); err != nil || info.Size() < size {
			return false
		}
	}
	return true
}

// takeOver returns what a run without shards can keep of a set: nothing unless
// it resumes. ok is false if there is no set.
func (j *job) takeOver() (earlier record.Record, ok bool, err error) {
	if _, ok = j.place.Shards(); !ok || j.Overwrite && !j.Resume {
		return earlier, ok, nil
	}
	if !j.Resume {
		return earlier, true, j.shardsError()
	}
	set, plan, err := j.readPlan()
	if err == nil {
		err = j.agree(plan, j.Shape != [3]int{})
	}
	if err != nil {
		return earlier, true, err
	}
	if missing, _ := set.Missing(plan.Shards); j.Finish && len(missing) > 0 { // unread, all are missing
		return earlier, true, fmt.Errorf("it is not finished: of %d shards, these are missing: %s; run them with --resume", plan.Shards, ShardList(missing))
	}
	return record.Record{Header: plan, Slabs: readShards(set, plan.Shards)}, true, nil
}

// adoptSet turns the shards' slabs, if they are to be kept, into those of an
// interrupted run. Either way it ends the set.
func (w *Writer) adoptSet(earlier record.Record) error {
	set, ok := w.job.place.Shards()
	switch {
	case !ok:
		return nil
	case len(earlier.Slabs) == 0:
		w.notes = append(w.notes, "discarded the shards that had begun this output")
		return w.work.DiscardShards()
	}
	if err := w.work.Discard(); err != nil {
		return err
	}
	log, err := record.Create(w.job.place.RecordPath(), earlier)
	if err == nil {
		err = log.Close()
	}
	if err == nil {
		err = w.work.Adopt(set)
	}
	if err == nil && staging.Exists(set.FloatsPath()) {
		err = os.Rename(set.FloatsPath(), w.work.FloatsPath())
	}
	if err != nil {
		return err
	}
	return w.work.DiscardShards()
}
