package output

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/output/staging"
)

// Checkpoint keeps, in an output's work folder, the state of a volume that is solved whole: see recon.Checkpoints.
// Its file has a line of JSON, the state, and the CRC-32 of both.
type Checkpoint struct {
	job  *job
	note func(string)
	// shared is set if other runs need the solution too. They wait for the one that has the lock.
	shared bool
	lock   *os.File
	// solution stays open, so that a preview can be completed after the work folder has gone.
	solution *os.File

	began, saved time.Time
	cost         time.Duration // of the last saving
	failed       bool
}

const checkpointVersion = 1

type checkpointHead struct {
	Version  int               `json:"tomogl_checkpoint"`
	Identity map[string]string `json:"identity"`
	Solution bool              `json:"solution"`
}

// Checkpoint returns the output's, or nil if no other run could use one. It must be closed.
func (w *Writer) Checkpoint(note func(string)) *Checkpoint {
	if w.job.Once {
		return nil
	}
	c := &Checkpoint{job: w.job, note: note, shared: w.share != nil}
	c.holdSolution()
	return c
}

// SolveAhead calls solve with the checkpoint of an output that is made later, and that will then find the solution there.
func SolveAhead(spec Spec, note func(string), solve func(*Checkpoint) error) error {
	j, err := newJob(spec)
	if err != nil {
		return about(spec.Path, err)
	}
	work, err := j.place.Lock()
	if err != nil {
		return about(spec.Path, err)
	}
	c := &Checkpoint{job: j, note: note, shared: true}
	if err = about(spec.Path, j.checkCheckpoint()); err == nil {
		err = solve(c)
	}
	return errors.Join(err, c.Close(), work.Release(staging.Exists(j.place.RecordPath())))
}

// readHead returns the head of a checkpoint's file, and its length.
func readHead(file *os.File) (head checkpointHead, length int64, err error) {
	const longest = 1 << 20
	decoder := json.NewDecoder(io.NewSectionReader(file, 0, longest))
	err = decoder.Decode(&head)
	return head, decoder.InputOffset() + 1, err
}

// continues returns why a job cannot go on from a checkpoint, or nil if it can.
func (h checkpointHead) continues(j *job) error {
	now := metadata{Identity: j.identity()}.parts()
	if h.Version != checkpointVersion {
		return errors.New("it is from another version of tomogl")
	}
	was := metadata{Identity: h.Identity}.parts()
	if changed := changes(was, now); changed != "" {
		return fmt.Errorf("the input or settings changed (%s)", changed)
	}
	return revised(was, now)
}

// checkCheckpoint removes one that the job cannot go on from, or without Overwrite refuses to.
func (j *job) checkCheckpoint() error {
	file, err := os.Open(j.place.CheckpointPath())
	if err != nil {
		return nil //nolint:nilerr // there is none
	}
	head, _, unread := readHead(file)
	_ = file.Close() // it was only read
	switch err := head.continues(j); {
	case err == nil:
		return nil
	case unread == nil && (j.Resume || !j.Overwrite):
		return fmt.Errorf("an interrupted run left its iterations in %s, and %w; repeat its command to continue it, "+
			"or give --overwrite, without --resume, to discard them", j.place.Dir, err)
	}
	return j.place.DiscardCheckpoint()
}

// open returns the checkpoint's file if it is of this job, or else nil.
func (c *Checkpoint) open() (_ *os.File, solution bool) {
	file, err := os.Open(c.job.place.CheckpointPath())
	if err != nil {
		return nil, false
	}
	if head, _, err := readHead(file); err == nil && head.continues(c.job) == nil {
		return file, head.Solution
	}
	_ = file.Close() // it was only read
	return nil, false
}

// holdSolution opens the solution, if there is one. Windows would not remove the work folder then.
func (c *Checkpoint) holdSolution() {
	if file, solution := c.open(); solution && runtime.GOOS != "windows" {
		c.solution = file
	} else if file != nil {
		_ = file.Close() // it was only read
	}
}

// Load implements recon.Checkpoints. A shard first waits for any other that is solving.
func (c *Checkpoint) Load(ctx context.Context, read func(io.Reader) error) (err error) {
	if c.solution == nil && c.shared && c.lock == nil {
		c.lock, err = c.job.place.AwaitCheckpoint(ctx, func() { c.note("another shard solves the volume, and this one waits for it") })
		if err != nil {
			return err
		}
		c.holdSolution()
	}
	c.began, c.saved = time.Now(), time.Now()
	file, solution := c.solution, true
	if file == nil {
		if file, solution = c.open(); file == nil {
			return nil
		}
		defer file.Close()
	}
	// The CRC of anything that ends in its own is one constant.
	const residue = 0x2144df1c
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, io.NewSectionReader(file, 0, 1<<62))
	if err != nil || sum.Sum32() != residue {
		c.note("the checkpoint is damaged: the iterations start again")
		return nil
	}
	if solution {
		c.unlock()
		c.note("the volume is already solved")
	} else {
		c.note("resuming: the iterations go on from a checkpoint")
	}
	_, start, _ := readHead(file)
	return read(bufio.NewReader(io.NewSectionReader(file, start, size-start)))
}

// Offer implements recon.Checkpoints. Saving takes at most a twentieth of the time. Within that, an interruption
// loses at most a tenth of the work, or ten minutes.
func (c *Checkpoint) Offer(size int64, solution bool, write func(io.Writer) error) {
	const bytesPerSecond, rarity, shortest, longest = 200e6, 20, 100 * time.Millisecond, 10 * time.Minute
	if c.cost == 0 {
		c.cost = time.Duration(float64(size) / bytesPerSecond * float64(time.Second))
	}
	due := time.Since(c.saved) >= max(rarity*c.cost, shortest, min(time.Since(c.began)/10, longest))
	if solution {
		defer c.unlock()
		due = c.shared
	}
	if !due || c.failed && !solution {
		return
	}
	start := time.Now()
	if err := c.save(size, solution, write); err != nil && !errors.Is(err, context.Canceled) {
		c.failed = true
		c.note(fmt.Sprintf("no checkpoint of the iterations is kept: %v", err))
	}
	if c.saved, c.cost = time.Now(), time.Since(start); solution && c.solution == nil {
		c.holdSolution()
	}
}

func (c *Checkpoint) save(size int64, solution bool, write func(io.Writer) error) error {
	j, path := c.job, c.job.place.CheckpointPath()
	volume := 4 * int64(j.Shape[0]) * int64(j.sliceSamples())
	if free, known := staging.FreeSpace(j.place.Dir); known && free < size+volume {
		return fmt.Errorf("it would take %s, and leave no room for the output in %s", units.FormatBytes(size), j.place.Dir)
	}
	if err := os.Mkdir(filepath.Dir(path), 0o777); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	// Where locks do not hold, several shards may save at once.
	draft := fmt.Sprint(path, ".", j.Shard.Index)
	file, err := os.Create(draft)
	if err != nil {
		return err
	}
	defer os.Remove(draft) //nolint:errcheck // it has its name by then, unless saving failed
	sum := crc32.NewIEEE()
	w := bufio.NewWriter(io.MultiWriter(file, sum))
	err = errors.Join(json.NewEncoder(w).Encode(checkpointHead{checkpointVersion, j.identity(), solution}), write(w), w.Flush())
	if err = errors.Join(err, binary.Write(file, binary.LittleEndian, sum.Sum32()), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func (c *Checkpoint) unlock() {
	if c.lock != nil {
		_ = c.lock.Close() // nothing was written
		c.lock = nil
	}
}

// Close closes the checkpoint's files.
func (c *Checkpoint) Close() error {
	if c.unlock(); c.solution != nil {
		return c.solution.Close()
	}
	return nil
}
