package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/cluster/slurm"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/job"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// usualShards is the size of a job array if --shards is not given.
const usualShards = 8

// submitter is one run of tomogl submit.
type submitter struct {
	dryRun bool
	extra  []string // options for sbatch
	*console
	submission
	spec   output.Spec
	values map[string]string // of recon's settings, with nothing left to search for
}

// submission is what submit prints as JSON.
type submission struct {
	job.Decisions
	Output       string      `json:"output"`
	Range        *[2]float64 `json:"range"`
	Shards       int         `json:"shards"`
	Tasks        []int       `json:"tasks"`
	ArrayJob     string      `json:"array_job"`
	FinishJob    string      `json:"finish_job"`
	Script       string      `json:"script"`
	FinishScript string      `json:"finish_script"`
	messages
}

func submitCommand() *cobra.Command {
	s := &submitter{}
	cmd := &cobra.Command{
		Use:   "submit INPUT -o OUTPUT",
		Short: "Reconstruct a scan as a Slurm job array",
		Long: `Decide the center, tilt, signal and range here, once. Then queue a Slurm job array
whose tasks each make a shard of a folder or Zarr output, and a job that checks
and finishes the output when they have ended. A task that is requeued resumes.

It takes the flags of recon. With --resume it queues only the shards that are missing.`,
		Example: `  tomogl submit scan.h5 -o volume.zarr --shards 8 --partition gpu --gpus 1 --cpus 8 --time 20
  tomogl submit scan.h5 -o slices/ --cpus 32 --sbatch-arg=--constraint=avx512 --dry-run`,
		Args: takes("INPUT"),
		RunE: action(s.run),
	}
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "print the script, and queue nothing")
	cmd.Flags().StringArrayVar(&s.extra, "sbatch-arg", nil, "one more `OPTION` for sbatch, as --name or --name=value; may be repeated")
	config.Bind(cmd, append(reconGroups(), config.Slurm)...)
	return cmd
}

func (s *submitter) run(ctx context.Context, c *console, args []string) error {
	s.console = c
	pending, err := s.check(args[0])
	if err == nil {
		err = s.decide(ctx, args[0])
	}
	if err == nil {
		err = s.divide(pending)
	}
	if err != nil {
		return err
	}
	tasks, finish, err := s.jobs()
	if err != nil {
		return err
	}
	if s.FinishScript = finish.Script(); len(s.Tasks) > 0 {
		s.Script = tasks.Script()
	}
	text := s.scripts()
	if !s.dryRun {
		if text, err = s.queue(ctx, tasks, finish); err != nil {
			return err
		}
	}
	s.submission.messages = c.messages()
	return c.result(s.submission, text)
}

// check refuses what it can before the input is opened. It returns the shards that are to be continued, if any.
func (s *submitter) check(name string) (output.Unfinished, error) {
	var pending output.Unfinished
	for _, option := range s.extra {
		if err := slurm.CheckOption(option); err != nil {
			return pending, fmt.Errorf("--sbatch-arg: %w", err)
		}
		if name, _, _ := strings.Cut(option, "="); name == "--array" || name == "--wrap" {
			return pending, fmt.Errorf("--sbatch-arg %s: submit writes the script and sizes the array itself; use --shards", name)
		}
	}
	found, err := output.Pending(s.settings.Output)
	if err != nil {
		return pending, err
	}
	pending = *cmp.Or(found, &pending)
	shard := s.settings.Clone()
	shard.Shard.Count = max(1, pending.Shards)
	if err = job.CheckOutputs(shard, name); err == nil && !s.dryRun {
		err = slurm.Available()
	}
	if !s.settings.Resume {
		pending = output.Unfinished{}
	}
	return pending, err
}

// hostBackend names the backend for a machine without GPUs that gives the bits of the chosen one.
func (s *submitter) hostBackend() string {
	if s.settings.Backend == "reference" {
		return s.settings.Backend
	}
	return "cpu"
}

func (s *submitter) decide(ctx context.Context, name string) error {
	j, err := job.Open(ctx, name, s.settings, s.console)
	if err != nil {
		return err
	}
	defer j.Close()
	backend, err := device.Open(device.Request{Backend: s.hostBackend(), Kernel: config.Auto, Device: config.Auto, Threads: s.settings.Threads})
	if err != nil {
		return err
	}
	defer backend.Close()
	spec, decided, err := j.Settle(ctx, backend)
	s.spec, s.Decisions, s.Output, s.values = spec, j.Decisions, spec.Path, s.settings.Given()
	maps.Copy(s.values, decided)
	if s.values["resume"] = "true"; s.values["range"] != "" && s.values["range"] != config.Auto {
		s.Range = &s.spec.Range
	}
	return err
}

// divide chooses the number of shards, and those that need a task.
func (s *submitter) divide(pending output.Unfinished) (err error) {
	most := output.MostShards(s.spec)
	if s.Shards = cmp.Or(s.settings.ShardCount, pending.Shards, usualShards); s.Shards > most && s.Shards != pending.Shards {
		s.Shards = most
		s.Note(fmt.Sprintf("shards: %d, since this output does not divide further", most))
	}
	s.spec.Shard.Count = s.Shards
	if !s.dryRun {
		s.Tasks, err = output.Reserve(s.spec)
		s.Tasks = append([]int{}, s.Tasks...)
		return err
	}
	if s.Tasks = pending.Missing; pending.Shards != s.Shards {
		s.Tasks = subset.Count(0, s.Shards)
	}
	return nil
}

// jobs returns the job array, and the job that follows it.
func (s *submitter) jobs() (tasks, finish slurm.Job, err error) {
	program, err := os.Executable()
	dir, unknown := os.Getwd()
	if err = errors.Join(err, unknown); err != nil {
		return tasks, finish, err
	}
	recon := func(options []string, shard slurm.Word, flags []string) slurm.Job {
		command := []slurm.Word{slurm.Quote(program), "recon", "--shard=" + shard}
		for _, word := range append(flags, "--", s.Input) {
			command = append(command, slurm.Quote(word))
		}
		// Every setting is a flag by now, and the config file may change while the jobs wait.
		return slurm.Job{Options: slices.Concat(options, s.resources(), s.extra), Dir: dir, Unset: config.Variables(), Command: command}
	}
	// The logs keep Slurm's own names. Given any other, it expands % in the folder's path too.
	name := "--job-name=tomogl-" + slurm.Name(filepath.Base(s.Output))
	options := []string{name, "--array=" + output.ShardList(s.Tasks)}
	values := maps.Clone(s.values)
	if gpus := s.settings.GPUs; gpus != "" {
		options = append(options, "--gres=gpu:"+gpus)
		if n, _ := strconv.Atoi(gpus[strings.LastIndex(gpus, ":")+1:]); n > 1 && !s.settings.Has("device") && s.settings.Backend != s.hostBackend() {
			values["device"] = "all"
		}
	}
	tasks = recon(options, slurm.TaskID+slurm.Quote("/"+strconv.Itoa(s.Shards)), config.Arguments(values, config.Slurm, config.Messages, "preview", "report"))

	values["backend"], values["json"] = s.hostBackend(), "true"
	finish = recon([]string{name + "-finish"}, config.FinishShards,
		config.Arguments(values, config.Slurm, "quiet", "kernel", "device", "require-hardware"))
	return tasks, finish, nil
}

// resources returns the options of sbatch that both jobs have.
func (s *submitter) resources() []string {
	const mebibyte, program = 1 << 20, 512 << 20 // the program and a GL driver come on top of --memory
	settings := s.settings
	options := []string{"--nodes=1", "--ntasks=1", "--requeue", "--open-mode=append"}
	cpus, memory := settings.CPUs, settings.JobMemory
	if threads, err := strconv.Atoi(s.values["threads"]); cpus == 0 && err == nil {
		cpus = threads
	}
	if memory == 0 && settings.Memory > 0 {
		memory = settings.Memory + program
	}
	add := func(wanted bool, format string, value any) {
		if wanted {
			options = append(options, fmt.Sprintf(format, value))
		}
	}
	add(settings.Partition != "", "--partition=%s", settings.Partition)
	add(settings.Account != "", "--account=%s", settings.Account)
	add(settings.Time != "", "--time=%s", settings.Time)
	add(cpus > 0, "--cpus-per-task=%d", cpus)
	add(memory > 0, "--mem=%dM", (memory+mebibyte-1)/mebibyte)
	return options
}

// scripts returns the array's script, with that of the job after it as a comment.
func (s *submitter) scripts() string {
	if s.Script == "" {
		return s.FinishScript
	}
	return s.Script + "\n# When the array has ended, a second job checks and finishes the output:\n#\n#   " +
		strings.ReplaceAll(strings.TrimSuffix(s.FinishScript, "\n"), "\n", "\n#   ") + "\n"
}

// queue submits the jobs, and returns what to tell the user.
func (s *submitter) queue(ctx context.Context, tasks, finish slurm.Job) (text string, err error) {
	submit := func(j slurm.Job) (string, error) {
		id, remarks, err := slurm.Submit(ctx, j)
		if remarks != "" {
			s.Note(remarks)
		}
		return id, err
	}
	text = "no shard is missing\n"
	if len(s.Tasks) > 0 {
		if s.ArrayJob, err = submit(tasks); err != nil {
			return "", errors.Join(err, output.Cancel(s.spec))
		}
		text = fmt.Sprintf("queued job %s: shards %s of %d, with logs in slurm-%[1]s_*.out\n", s.ArrayJob, output.ShardList(s.Tasks), s.Shards)
		// It runs after a failure too, to say which shards are missing.
		finish.Options = append(finish.Options, "--dependency=afterany:"+s.ArrayJob)
	}
	if s.FinishJob, err = submit(finish); err != nil {
		return "", fmt.Errorf("%sbut the job that checks the output is not queued: %w", text, err)
	}
	return text + fmt.Sprintf("queued job %s: it checks and finishes %s, with its log in slurm-%[1]s.out\n", s.FinishJob, s.Output), nil
}
