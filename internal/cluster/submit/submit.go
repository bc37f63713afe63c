// Package submit reconstructs a scan as a Slurm job array. It decides once, here. Each
// task then makes a shard, and a last job checks and finishes the output.
package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tomogl/tomogl/internal/cluster/slurm"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// usualShards is the size of a job array if --shards is not given.
const usualShards = 8

// Request says what to submit.
type Request struct {
	Input    string
	Settings setting.Values
	// Extra are more options for sbatch.
	Extra []string
	// DryRun writes the scripts, and queues nothing.
	DryRun bool
}

// Submission is what was queued, or would have been.
type Submission struct {
	Recipe       *decide.Recipe    `json:"-"`
	Output       string            `json:"output"`
	Range        *setting.Interval `json:"range"`
	Shards       int               `json:"shards"`
	Tasks        []int             `json:"tasks"`
	ArrayJob     string            `json:"array_job"`
	FinishJob    string            `json:"finish_job"`
	Cluster      string            `json:"cluster,omitempty"`
	Script       string            `json:"script"`
	FinishScript string            `json:"finish_script"`
}

// Run decides, and queues the jobs.
func Run(ctx context.Context, r Request, log *notice.Log) (*Submission, error) {
	pending, err := r.check()
	if err != nil {
		return nil, err
	}
	recipe, err := decide.Open(ctx, r.Input, r.Settings, log)
	if err != nil {
		return nil, err
	}
	defer recipe.Scan.Close()
	if err := log.Err(); err != nil {
		return nil, err
	}
	settled := recipe.Settings
	spec, err := describe(recipe)
	if err != nil {
		return nil, err
	}
	if stream.HasTime(spec.Path) && stream.NeedsRange(settled) {
		return nil, errors.New("shards with an output for each step cannot find one range for all their integers: add --range LOW:HIGH")
	}
	s := &Submission{Recipe: recipe, Output: spec.Path, Shards: countShards(spec, recipe, pending, log)}
	if !setting.Range.AtPreset(settled) {
		s.Range = new(setting.Range.In(settled))
	}
	spec.Shard.Count = s.Shards
	if s.Tasks, err = r.tasks(spec, pending); err != nil {
		return nil, err
	}
	tasks, finish, err := r.jobs(settled, s.Tasks, s.Shards)
	if err != nil {
		return nil, err
	}
	s.FinishScript = finish.Script()
	if len(s.Tasks) > 0 {
		s.Script = tasks.Script()
	}
	if r.DryRun {
		return s, nil
	}
	return s, s.queue(ctx, spec, tasks, finish, log)
}

// check refuses what it can before the input is opened. It returns the shards that are to be continued, if any.
func (r Request) check() (pending output.Unfinished, err error) {
	for _, option := range r.Extra {
		if err := slurm.CheckOption(option); err != nil {
			return pending, fmt.Errorf("--sbatch-arg: %w", err)
		}
		if name, _, _ := strings.Cut(option, "="); name == "--array" || name == "--wrap" {
			return pending, fmt.Errorf("--sbatch-arg %s: submit writes the script and sizes the array itself; "+
				"use --shards", name)
		}
	}
	found, err := output.Pending(setting.Output.In(r.Settings))
	if err != nil {
		return pending, err
	}
	found = cmp.Or(found, &output.Unfinished{})
	shard := setting.Part{Shard: output.Shard{Count: max(1, found.Shards)}}
	if _, err := stream.Target(r.Settings); err != nil {
		return pending, err
	}
	if err := inventory.CheckRun(setting.Shard.Complete(r.Settings, shard), r.Input); err != nil {
		return pending, err
	}
	if setting.Resume.In(r.Settings) {
		pending = *found
	}
	if r.DryRun {
		return pending, nil
	}
	return pending, slurm.Available()
}

// hostBackend names the backend for a machine without GPUs that gives the bits of the chosen one.
func hostBackend(settings setting.Values) string {
	if setting.Backend.In(settings) == "reference" {
		return "reference"
	}
	return "cpu"
}

// describe returns the output that the tasks will make.
func describe(r *decide.Recipe) (output.Spec, error) {
	all, err := inventory.OfRun(r.Settings, r.Scan.Files...)
	if err = cmp.Or(err, all.Overlap()); err != nil {
		return output.Spec{}, err
	}
	if target, _ := stream.Target(r.Settings); stream.HasTime(target.Path) { // each shard makes whole outputs
		return target, nil
	}
	host, err := device.Open(device.Request{Backend: hostBackend(r.Settings), Threads: r.Resources.Threads})
	if err != nil {
		return output.Spec{}, err
	}
	defer host.Close()
	return stream.Describe(all.Volumes[0], r, host)
}

func countShards(spec output.Spec, r *decide.Recipe, pending output.Unfinished, observer notice.Observer) int {
	usual := usualShards
	if r.Plan.Whole() && r.Windows == nil { // other shards would only wait for the one that solves
		usual = 1
	}
	shards, most := cmp.Or(setting.Shards.In(r.Settings), pending.Shards, usual), output.MostShards(spec)
	if stream.HasTime(spec.Path) {
		most = r.Steps()
	}
	if shards <= most || shards == pending.Shards {
		return shards
	}
	observer.Note(fmt.Sprintf("shards: %d, since this output does not divide further", most))
	return most
}

// tasks returns the shards that need a task. Unless this is a dry run, it reserves the output for them.
func (r Request) tasks(spec output.Spec, pending output.Unfinished) ([]int, error) {
	switch {
	case stream.HasTime(spec.Path):
	case !r.DryRun:
		missing, err := output.Reserve(spec)
		return append([]int{}, missing...), err
	case pending.Shards == spec.Shard.Count:
		return pending.Missing, nil
	}
	return subset.Count(0, spec.Shard.Count), nil
}

func (s *Submission) queue(ctx context.Context, spec output.Spec, tasks, finish slurm.Job,
	observer notice.Observer,
) (err error) {
	submit := func(j slurm.Job) (string, error) {
		job, remarks, err := slurm.Submit(ctx, j)
		if remarks != "" {
			observer.Note(remarks)
		}
		s.Cluster = cmp.Or(s.Cluster, job.Cluster)
		return job.ID, err
	}
	if len(s.Tasks) > 0 {
		if s.ArrayJob, err = submit(tasks); err != nil {
			return errors.Join(err, cancel(spec))
		}
		// It runs after a failure too, to say which shards are missing.
		finish.Options = append(append(finish.Options, s.array().Where()...), "--dependency=afterany:"+s.ArrayJob)
	}
	s.FinishJob, err = submit(finish)
	if gpus := setting.GPUs.In(s.Recipe.Settings); err != nil && gpus != "" {
		// Many partitions with GPUs take no job that asks for none.
		kind := gpus[:strings.LastIndex(gpus, ":")+1]
		finish.Options = append(finish.Options, "--gres=gpu:"+kind+"1")
		if s.FinishJob, err = submit(finish); err == nil {
			s.FinishScript = finish.Script()
			observer.Note("the job that checks the output asks for a GPU too, since Slurm refused it without one")
		}
	}
	if err == nil || s.ArrayJob == "" {
		return err
	}
	// An interrupt must not leave the array behind either.
	if stays := slurm.Cancel(context.WithoutCancel(ctx), s.array()); stays != nil {
		return fmt.Errorf("%sbut the job that checks the output is not queued: %w; and %w", s.arrayText(), err, stays)
	}
	err = fmt.Errorf("the job that checks the output was refused, so job %s is cancelled and nothing is queued: %w",
		s.ArrayJob, err)
	return errors.Join(err, cancel(spec))
}

func cancel(spec output.Spec) error {
	if stream.HasTime(spec.Path) { // nothing was reserved
		return nil
	}
	return output.Cancel(spec)
}

func (s *Submission) array() slurm.Queued { return slurm.Queued{ID: s.ArrayJob, Cluster: s.Cluster} }

func (s *Submission) arrayText() string {
	if s.ArrayJob == "" {
		return "no shard is missing\n"
	}
	return fmt.Sprintf("queued job %s: shards %s of %d, with logs in slurm-%[1]s_*.out\n",
		s.ArrayJob, output.ShardList(s.Tasks), s.Shards)
}

// String says what was queued. For a dry run it is the array's script, with that of the job after it as a comment.
func (s *Submission) String() string {
	switch {
	case s.FinishJob != "":
		return s.arrayText() +
			fmt.Sprintf("queued job %s: it checks and finishes %s, with its log in slurm-%[1]s.out\n", s.FinishJob, s.Output)
	case s.Script == "":
		return s.FinishScript
	}
	return s.Script + "\n# When the array has ended, a second job checks and finishes the output:\n#\n#   " +
		strings.ReplaceAll(strings.TrimSuffix(s.FinishScript, "\n"), "\n", "\n#   ") + "\n"
}
