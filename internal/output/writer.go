package output

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/output/record"
	"github.com/tomogl/tomogl/internal/output/staging"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// Writer writes one output. Write and Done may be called concurrently; Commit
// and Close only when no Write is under way.
type Writer struct {
	job     *job
	work    *staging.Work // nil once closed, and for an output that was already finished
	held    *job          // describes what store holds
	store   store
	log     *record.Log
	buffers chan *scratch // one per worker, which bounds the memory of concurrent calls
	notes   []string
	resumed int
	share   *share // nil for a run without shards
	// finished is the metadata of an output that needs no more work.
	finished *metadata

	mu       sync.Mutex
	taken    []bool // done, or being written
	done     []bool
	entries  []record.Slice
	counters Counters
}

// Create locks the output against other runs, and checks it as [Files.Check] does each by
// itself. It reads back what an interrupted run with the same identity wrote, and keeps the slabs
// that are intact. The caller must Close the Writer.
func Create(ctx context.Context, spec Spec) (*Writer, error) {
	j, err := newJob(spec)
	if err == nil {
		err = j.validate()
	}
	if err != nil {
		return nil, about(spec.Path, err)
	}
	j.inheritRange()
	w := &Writer{
		job: j, buffers: make(chan *scratch, j.workers()), counters: Counters{},
		taken: make([]bool, j.Shape[0]), done: make([]bool, j.Shape[0]), entries: make([]record.Slice, j.Shape[0]),
	}
	w.hold(j.held())
	for range j.workers() {
		w.buffers <- &scratch{}
	}
	if err := w.start(ctx); err != nil {
		return nil, about(spec.Path, err)
	}
	return w, nil
}

func (w *Writer) hold(j *job) { w.held, w.store = j, j.format.layout(j) }

// storePath returns the file or folder of the store.
func (w *Writer) storePath() string {
	data, floats := w.job.place.DataPath(), w.job.place.FloatsPath()
	if w.share != nil {
		data, floats = w.share.set.DataPath(), w.share.set.FloatsPath()
	}
	if w.job.lacksRange() {
		return floats
	}
	return data
}

// Notes returns what the user should be told about earlier runs, a sentence each.
func (w *Writer) Notes() []string { return w.notes }

// Done reports for each slice whether it is stored. Straight after Create those
// are the slices of earlier runs, in any pattern. They must not be written again.
func (w *Writer) Done() []bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.done)
}

// Write stores a slab: one or more whole slices in C order, of which the first
// is slice number first of the output, counted from 0. It neither changes nor
// keeps samples. counters may be nil.
func (w *Writer) Write(ctx context.Context, first int, samples []float32, counters Counters) error {
	size := w.job.sliceSamples()
	count := len(samples) / size
	if count == 0 || len(samples)%size != 0 {
		return about(w.job.Path, fmt.Errorf("%d samples are not whole slices of %d", len(samples), size))
	}
	if err := w.take(first, count); err != nil {
		return about(w.job.Path, err)
	}
	slab := record.Slab{First: first, Slices: make([]record.Slice, count), Counters: counters}
	err := w.each(ctx, count, func(i int, buffer *scratch) (err error) {
		source := func(at, n int) ([]float32, error) { return samples[i*size+at:][:n], nil }
		if slab.Slices[i], err = w.writeSlice(first+i, buffer, source); err != nil {
			return err
		}
		return w.store.Stored(first + i)
	})
	if err == nil {
		err = w.log.Append(slab)
	}
	if err != nil {
		return about(w.job.Path, err)
	}
	w.accept(slab)
	return nil
}

// each runs n tasks on the workers.
func (w *Writer) each(ctx context.Context, n int, do func(i int, buffer *scratch) error) error {
	return parallel.For(ctx, w.job.workers(), n, func(_, i int) error {
		buffer := <-w.buffers
		defer func() { w.buffers <- buffer }()
		return do(i, buffer)
	})
}

// take claims slices for one call of Write.
func (w *Writer) take(first, count int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case first < 0 || first > len(w.taken)-count:
		return fmt.Errorf("slices %d:%d are outside the volume's %d", first, first+count, len(w.taken))
	case slices.Contains(w.taken[first:first+count], true):
		return fmt.Errorf("some of slices %d:%d were written before", first, first+count)
	case w.work == nil:
		return errors.New("it is closed")
	}
	for k := range count {
		w.taken[first+k] = true
	}
	return nil
}

// accept counts a stored slab as done.
func (w *Writer) accept(slab record.Slab) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, entry := range slab.Slices {
		k := slab.First + i
		w.taken[k], w.done[k], w.entries[k] = true, true, entry
	}
	for name, n := range slab.Counters {
		w.counters[name] += n
	}
}

// Commit completes the output and gives it its name. It fails if a slice is
// missing. A shard's Commit does that only if the other shards are done.
func (w *Writer) Commit(ctx context.Context) (Summary, error) {
	var err error
	switch {
	case w.finished != nil:
	case w.share != nil:
		err = w.commitShard(ctx)
	default:
		err = w.publish(ctx)
	}
	if err != nil {
		return Summary{}, about(w.job.Path, err)
	}
	summary := Summary{Counters: w.counters, Resumed: w.resumed, Range: w.job.Range}
	if w.share != nil {
		w.share.Finished, summary.Shard = w.finished != nil, &w.share.ShardSummary
	}
	if w.finished == nil {
		m, _ := w.describe()
		summary.Clipped, summary.Needed = m.Clipped, m.Needed
		return summary, nil
	}
	summary.Clipped, summary.Needed = w.finished.Clipped, w.finished.Needed
	if w.job.Digest {
		if summary.SHA256 = w.finished.SHA256; !w.job.integer() {
			summary.SHA256 = w.digest()
		}
	}
	return summary, nil
}

func (w *Writer) publish(ctx context.Context) error {
	if w.work == nil {
		return errors.New("it is closed")
	}
	if k := slices.Index(w.done, false); k >= 0 {
		return fmt.Errorf("slice %d was never written", k)
	}
	if w.job.lacksRange() {
		if err := w.round(ctx); err != nil {
			return err
		}
	}
	err := w.approve()
	if err != nil {
		return err
	}
	m, v := w.describe()
	if v.Metadata, err = m.encode(); err != nil {
		return err
	}
	if err := errors.Join(w.store.Finish(v), w.store.Close()); err != nil {
		return err
	}
	// A run can take hours, in which someone may have used the name.
	replacing, err := w.job.checkTarget()
	if err == nil && replacing && !w.job.Overwrite {
		err = errors.New("it was made by something else during this run: add --overwrite to replace it")
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if err := w.closeLog(); err != nil { // naming removes it, which Windows refuses while it is open
		return err
	}
	sidecars := [][]byte{append(v.Metadata, '\n')}
	if describe := w.job.format.describe; describe != nil {
		sidecars = append(sidecars, describe(v, filepath.Base(w.job.place.Target)))
	}
	if err := w.name(ctx, sidecars); err != nil {
		return err
	}
	w.finished = &m
	return w.release(false)
}

func (w *Writer) approve() error {
	if w.job.Approve == nil {
		return nil
	}
	m, _ := w.describe()
	return w.job.Approve(Summary{Counters: m.Counters, Range: w.job.Range, Clipped: m.Clipped, Needed: m.Needed})
}

// name gives the complete data the output's name. With Sync they reach the disk before it does.
func (w *Writer) name(ctx context.Context, sidecars [][]byte) error {
	place := w.job.place
	if w.share != nil {
		if err := w.work.Discard(); err != nil {
			return err
		}
		if err := w.work.Adopt(w.share.set); err != nil {
			return err
		}
	}
	if !w.job.Sync {
		return w.work.Publish(sidecars...)
	}
	if err := staging.SyncTree(ctx, place.DataPath()); err != nil {
		return err
	}
	if err := w.work.Publish(sidecars...); err != nil {
		return err
	}
	return staging.SyncAll(context.WithoutCancel(ctx), append([]string{w.job.metadataPath(), place.Target, filepath.Dir(place.Target)}, place.Sidecars...))
}

// describe sums up the slices.
func (w *Writer) describe() (metadata, header.Volume) {
	m, v := w.job.metadata(), w.job.volume()
	for _, entry := range w.entries {
		m.Clipped += entry.Clipped
		v.Statistics = v.Statistics.Merge(entry.Statistics)
	}
	m.Counters = maps.Clone(w.counters)
	maps.DeleteFunc(m.Counters, func(_ string, n int64) bool { return n == 0 })
	if w.held.integer() {
		m.SHA256, m.Needed = w.digest(), w.job.rangeNeeded(w.entries)
		m.RangeGiven = w.job.rangeGiven && m.Clipped > 0
	}
	return m, v
}

func (w *Writer) digest() string {
	digests := make([][]byte, len(w.entries))
	for k, entry := range w.entries {
		digests[k] = entry.SHA256
	}
	return hex.EncodeToString(Digest(digests...))
}

// Digest returns the SHA-256 of some parts, joined: see [Summary].
func Digest(parts ...[]byte) []byte {
	all := sha256.New()
	for _, part := range parts {
		all.Write(part)
	}
	return all.Sum(nil)
}

// Partial returns the folder in which Close leaves the finished slabs for another
// run, or "" if there are none, none could use them or the output is complete.
func (w *Writer) Partial() string {
	if w.finished != nil || w.job.Once || !slices.Contains(w.Done(), true) {
		return ""
	}
	return w.job.place.Dir
}

// Close abandons an output that was not committed. It keeps the finished slabs
// for another run; if there are none, nothing is left behind. After
// Commit, or a second time, it does nothing.
func (w *Writer) Close() error {
	return about(w.job.Path, w.release(w.Partial() != "" || w.share != nil))
}

// release closes the files and unlocks the output.
func (w *Writer) release(keep bool) error {
	err := errors.Join(w.store.Close(), w.closeLog())
	if w.share != nil && w.share.lock != nil {
		err, w.share.lock = errors.Join(err, w.share.lock.Close()), nil
	}
	if w.work != nil && w.finished != nil {
		err = errors.Join(err, w.work.DiscardCheckpoint())
	}
	if w.work != nil {
		err = errors.Join(err, w.work.Release(keep))
	}
	w.work = nil
	return err
}

func (w *Writer) closeLog() error {
	log := w.log
	if w.log = nil; log == nil {
		return nil
	}
	return log.Close()
}
