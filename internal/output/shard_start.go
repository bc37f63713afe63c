package output

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/tomogl/tomogl/internal/output/record"
	"github.com/tomogl/tomogl/internal/output/staging"
)

// startShard is start for a shard.
func (w *Writer) startShard(ctx context.Context) error {
	j := w.job
	store, _ := w.store.(sharedStore) // checkShard has seen to that
	s := &share{ShardSummary: ShardSummary{Index: j.Shard.Index, Count: j.Shard.Count, Missing: []int{}}, store: store}
	s.cuts = cut(j.Shape[0], store.Grain(), s.Count)
	s.Slices, w.share = [2]int{s.cuts[s.Index], s.cuts[s.Index+1]}, s
	if err := w.settle(); err != nil {
		return err
	}
	finished, err := w.enter()
	if err != nil {
		return err
	}
	if finished != nil {
		return w.adoptFinished(ctx, finished)
	}
	for k := range w.done {
		w.done[k] = s.lock == nil || k < s.Slices[0] || k >= s.Slices[1]
	}
	copy(w.taken, w.done)
	if s.lock == nil {
		w.notes = append(w.notes, fmt.Sprintf("shard %d is already done", s.Index))
		return w.release(true)
	}
	return w.beginShard(ctx)
}

// settle completes or undoes a renaming of the output in which a run was
// killed. Of a set's shards, only the one with the token can have been that run.
func (w *Writer) settle() error {
	place := w.job.place
	if set, ok := place.Shards(); ok && (!set.Adopted() || !set.Claim(w.share.Index)) || !ok && !place.Unsettled() {
		return nil
	}
	work, err := place.Lock()
	if err != nil {
		return err
	}
	return work.Release(staging.Exists(place.RecordPath()))
}

// enter joins the set and locks the shard, unless that is done and must stay
// so. It returns the metadata of an output that is already finished.
func (w *Writer) enter() (*metadata, error) {
	j, s := w.job, w.share
	set, plan, err := j.readPlan()
	if err != nil {
		return nil, err
	}
	// From here on, a set in which this shard is not done cannot be completed under it.
	if plan.Shards == 0 || !staging.Exists(set.DonePath(s.Index)) {
		state, err := j.inspectShard()
		if err != nil || state.finished != nil {
			return state.finished, err
		}
		return nil, w.lockShard()
	}
	// A shard that is done may change nothing while another completes the output.
	s.set = set
	if err := j.agree(plan, true); err != nil || !set.Claim(s.Index) {
		return nil, err
	}
	if err = w.lockShard(); err == nil {
		err = set.Unmark(s.Index)
	}
	return nil, errors.Join(err, set.Yield(s.Index))
}

func (w *Writer) lockShard() (err error) {
	j, s := w.job, w.share
	if w.work, err = j.place.Share(); err != nil {
		return err
	}
	if s.set, err = j.joinSet(w.work); err != nil {
		return err
	}
	s.lock, err = s.set.Lock(s.Index)
	return err
}

// beginShard opens the store and the shard's record, with its intact slabs.
func (w *Writer) beginShard(ctx context.Context) (err error) {
	j, s := w.job, w.share
	if s.Slices[0] == s.Slices[1] {
		w.notes = append(w.notes, fmt.Sprintf("shard %d of %d has no slices: this output divides into at most %d shards", s.Index, s.Count, slices.Index(s.cuts, j.Shape[0])))
	} else {
		w.notes = append(w.notes, fmt.Sprintf("shard %d of %d: slices %d:%d of the output's %d", s.Index, s.Count, s.Slices[0], s.Slices[1], j.Shape[0]))
	}
	if staging.Exists(j.place.RecordPath()) {
		w.notes = append(w.notes, "shards do not use the slices of the interrupted run without --shard, which go when the output is complete")
	}
	s.store.Confine(s.Slices[0], s.Slices[1])
	if j.lacksRange() { // never with its parents, in case the set is gone
		if err := os.Mkdir(w.storePath(), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if err := s.store.Open(w.storePath(), false); err != nil {
		return err
	}
	now := record.Record{Header: j.plan()}
	earlier, _ := record.Read(s.set.RecordPath(s.Index)) // without a record, it starts afresh
	if now.Slabs, err = w.adoptSlabs(ctx, earlier.Slabs); err != nil {
		return err
	}
	w.log, err = record.Create(s.set.RecordPath(s.Index), now)
	return err
}
