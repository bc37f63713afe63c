package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/output/record"
	"github.com/tomogl/tomogl/internal/output/staging"
)

// MaxShards is the most runs that can share an output.
const MaxShards = 100_000

// Shard names one of Count runs that share an output. The zero Shard is a run that has it to itself.
type Shard struct{ Index, Count int }

// ShardSummary tells what a shard made, and how it left the output.
type ShardSummary struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Slices are the first of the output's slices that belong to the shard, and the one after the last.
	Slices [2]int `json:"slices"`
	// Missing are the shards that were not done when this one ended.
	Missing []int `json:"missing"`
	// Finished is set if this run completed the output, or found it complete.
	Finished bool `json:"finished"`
}

// sharedStore is a store whose slices runs on several machines can write at once.
type sharedStore interface {
	store
	// Grain returns the number of slices at whose multiples no file is cut.
	Grain() int
	// Confine keeps the store from writing files that cover slices outside first:stop.
	Confine(first, stop int)
	// Files returns the least sizes, by path, of what a run confined to first:stop writes.
	Files(first, stop int) map[string]int64
	// Join writes what lies across the cuts between such runs.
	Join(cuts []int, each func(n int, task func(i int) error) error) error
}

// share is a Writer's place among the shards.
type share struct {
	ShardSummary
	set   staging.Set
	store sharedStore
	cuts  []int    // shard i has slices cuts[i]:cuts[i+1]
	lock  *os.File // nil unless the shard is writing
}

// cut divides slices among count shards, as evenly as whole grains allow. The first shards get the most.
func cut(slices, grain, count int) []int {
	grains := (slices + grain - 1) / grain
	cuts := make([]int, count+1)
	for i := range cuts {
		cuts[i] = min(slices, grain*(i*(grains/count)+min(i, grains%count)))
	}
	return cuts
}

// MostShards returns how many shards of an output can each have a slice, or 0 if spec is not valid for shards.
func MostShards(spec Spec) int {
	j, err := newJob(spec)
	if err != nil || j.validate() != nil {
		return 0
	}
	s, ok := j.format.layout(j).(sharedStore)
	if !ok {
		return 0
	}
	return (j.Shape[0] + s.Grain() - 1) / s.Grain()
}

// ShardList words rising shard numbers as Slurm's --array takes them: "0,3-5".
func ShardList(shards []int) string {
	var runs []string
	for start, end := 0, 1; start < len(shards); end++ {
		if end < len(shards) && shards[end] == shards[end-1]+1 {
			continue
		}
		run := strconv.Itoa(shards[start])
		if end-start > 1 {
			run += "-" + strconv.Itoa(shards[end-1])
		}
		runs, start = append(runs, run), end
	}
	return strings.Join(runs, ",")
}

// checkShard refuses a shard that does not exist, or a format that cannot have any.
func (j *job) checkShard() error {
	switch {
	case j.Shard == Shard{} && !j.Finish:
		return nil
	case j.format.owns == nil:
		return fmt.Errorf("shards cannot share one %s file: end the name in / for a folder of TIFFs, or in .zarr or .dcm/", j.format.endings[0])
	case !j.Finish && (j.Shard.Index < 0 || j.Shard.Index >= j.Shard.Count || j.Shard.Count > MaxShards):
		return fmt.Errorf("there is no shard %d of %d: they count from 0", j.Shard.Index, j.Shard.Count)
	}
	return nil
}

// plan returns what this run's shards would agree on.
func (j *job) plan() record.Header {
	if j.Once && j.Shard.Count == 0 {
		return record.Header{}
	}
	return record.Header{Identity: j.metadata().parts(), Overwrite: j.Overwrite, Shards: j.Shard.Count, RangeGiven: j.rangeGiven}
}

// readPlan returns the set that is building the output, and its plan. That has no Shards if there is none.
func (j *job) readPlan() (staging.Set, record.Header, error) {
	set, ok := j.place.Shards()
	if !ok {
		return set, record.Header{}, nil
	}
	plan, err := record.Read(set.PlanPath())
	switch {
	case errors.Is(err, fs.ErrNotExist): // its last shard has just completed the output
		err = nil
	case err == nil && (plan.Shards < 1 || plan.Shards > MaxShards):
		err = errors.New("their plan is damaged")
	}
	if err != nil {
		return set, record.Header{}, fmt.Errorf("cannot use the shards in %s: %w; remove that folder to start afresh", j.place.Dir, err)
	}
	return set, plan.Header, nil
}

// agree refuses to mix this run's slices with those of another plan. Unless
// whole is set, it compares only the number of shards.
func (j *job) agree(plan record.Header, whole bool) error {
	changed := ""
	switch {
	case j.Shard.Count > 0 && j.Shard.Count != plan.Shards:
		changed = fmt.Sprintf("the number of shards was %d and is now %d", plan.Shards, j.Shard.Count)
	case whole:
		changed = changes(plan.Identity, j.metadata().parts())
		if err := revised(plan.Identity, j.metadata().parts()); err != nil && changed == "" {
			return fmt.Errorf("shards have begun it, but %w: stop them and remove %s to start afresh", err, j.place.Dir)
		}
	}
	if changed == "" {
		return nil
	}
	return fmt.Errorf("shards with other input or settings have begun it (%s): give every shard the same, or stop them and remove %s to start afresh",
		changed, j.place.Dir)
}

// inspectShard is inspect for a shard. It leaves the identity of a set to joinSet.
func (j *job) inspectShard() (s state, err error) {
	_, plan, err := j.readPlan()
	if err != nil {
		return s, err
	}
	if plan.Shards == 0 {
		if earlier, err := j.interrupted(); (err != nil || len(earlier.Slabs) > 0) && !j.Overwrite {
			return s, fmt.Errorf("an interrupted run without shards left slices in %s: repeat its command to continue it, "+
				"or add --overwrite to discard them", j.place.Dir)
		}
		return j.judgeTarget(s)
	}
	j.Overwrite = j.Overwrite || plan.Overwrite
	// The target is judged when the set is made, and again by the shard that completes it.
	return s, j.agree(plan, false)
}

// Reserve makes the set that the shards of spec will join, unless it is there,
// and returns the shards that are not done. There are none for a finished
// output. Without Resume, a set that is there needs Overwrite, and is discarded.
func Reserve(spec Spec) (missing []int, err error) {
	j, err := newJob(spec)
	if err == nil {
		err = j.validate()
	}
	if err == nil {
		missing, err = j.reserve()
	}
	return missing, about(spec.Path, err)
}

func (j *job) reserve() (missing []int, err error) {
	work, err := j.place.Lock()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, work.Release(staging.Exists(j.place.RecordPath()))) }()
	if _, begun := j.place.Shards(); begun && !j.Resume {
		if !j.Overwrite {
			return nil, j.shardsError()
		}
		if err := work.DiscardShards(); err != nil {
			return nil, err
		}
	}
	j.inheritRange()
	if s, err := j.inspectShard(); err != nil || s.finished != nil {
		return nil, err
	}
	set, err := j.joinSet(work)
	if err != nil {
		return nil, err
	}
	return set.Missing(j.Shard.Count)
}

// Cancel undoes [Reserve], unless a shard has begun.
func Cancel(spec Spec) error {
	j, err := newJob(spec)
	if err != nil {
		return about(spec.Path, err)
	}
	work, err := j.place.Lock()
	if err != nil {
		return about(spec.Path, err)
	}
	if set, plan, unread := j.readPlan(); unread == nil && len(readShards(set, plan.Shards)) == 0 {
		err = work.DiscardShards()
	}
	return about(spec.Path, errors.Join(err, work.Release(staging.Exists(j.place.RecordPath()))))
}

func (j *job) shardsError() error {
	return fmt.Errorf("shards have begun it in %s: add --resume to keep their slices, or stop them and add --overwrite to start afresh", j.place.Dir)
}

// joinSet returns the output's set, which it makes if it is the first.
func (j *job) joinSet(work *staging.Work) (staging.Set, error) {
	if _, ok := j.place.Shards(); !ok {
		_, err := work.Found(func(path string) error {
			log, err := record.Create(path, record.Record{Header: j.plan()})
			if err != nil {
				return err
			}
			return log.Close()
		})
		if err != nil {
			return staging.Set{}, err
		}
	}
	set, plan, err := j.readPlan()
	if err != nil {
		return set, err
	}
	j.Overwrite = j.Overwrite || plan.Overwrite
	return set, j.agree(plan, true)
}

// readShards returns the slabs that count shards have recorded, done or not.
func readShards(set staging.Set, count int) (slabs []record.Slab) {
	for shard := range count {
		r, err := record.Read(set.RecordPath(shard))
		if err != nil {
			r, _ = record.Read(set.DonePath(shard)) // without either, it has not begun
		}
		slabs = append(slabs, r.Slabs...)
	}
	return slabs
}
