package config

import (
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/output"
)

// The groups of the settings that spread one volume over several machines.
const (
	Shards = "Shard"
	Slurm  = "Slurm"
)

// FinishShards is the value of --shard that checks and completes the shards' output.
const FinishShards = "finish"

// Cluster holds the settings of the groups [Shards] and [Slurm].
type Cluster struct {
	Shard  output.Shard
	Finish bool

	ShardCount                     int // 0 is automatic
	Partition, Account, Time, GPUs string
	CPUs                           int   // 0 leaves it to Slurm
	JobMemory                      int64 // likewise
}

var clusterSettings = []setting{
	{group: Shards, name: "shard", value: "I/N", example: "0/4", hints: []string{FinishShards},
		help: "make only part I, counted from 0, of N parts of a folder or Zarr output; the last to end completes it; finish only checks and completes",
		set:  setShard},

	{group: Slurm, name: "shards", value: "N", preset: Auto,
		help: "the tasks of the job array; auto is 8, or fewer if the output does not divide so far",
		set:  into(func(s *Settings) *int { return &s.ShardCount }, orAuto(count(output.MaxShards)))},
	{group: Slurm, name: "partition", value: "NAME", example: "gpu", joiner: ",",
		help: "the Slurm partition",
		set:  into(func(s *Settings) *string { return &s.Partition }, matching(`[\w.,@+-]+`, "a name without spaces"))},
	{group: Slurm, name: "account", value: "NAME", example: "beamline",
		help: "the Slurm account to charge",
		set:  into(func(s *Settings) *string { return &s.Account }, matching(`[\w.@+:-]+`, "a name without spaces"))},
	{group: Slurm, name: "time", value: "LIMIT", example: "0:30:00",
		help: "each task's time limit, as minutes or [DAYS-]HOURS:MINUTES:SECONDS",
		set:  into(func(s *Settings) *string { return &s.Time }, matching(`(\d+-)?\d+(:\d+){0,2}`, "minutes, or [DAYS-]HOURS:MINUTES:SECONDS"))},
	{group: Slurm, name: "gpus", value: "[TYPE:]N", example: "1",
		help: "the GPUs of each task, which uses them all unless --device says otherwise",
		set:  into(func(s *Settings) *string { return &s.GPUs }, matching(`([\w.+-]+:)?\d+`, "a number, perhaps after a type, as in a100:2"))},
	{group: Slurm, name: "cpus", value: "N", example: "16",
		help: "the processors of each task; by default --threads, else the cluster's default, which is often 1",
		set:  into(func(s *Settings) *int { return &s.CPUs }, count(maxThreads))},
	{group: Slurm, name: "job-memory", value: "SIZE", example: "32GiB",
		help: "the memory of each task; by default what --memory needs, else the cluster's default",
		set:  into(func(s *Settings) *int64 { return &s.JobMemory }, parseBytes)},
}

// matching returns a parser that accepts what a pattern matches as a whole.
func matching(pattern, wanted string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !regexp.MustCompile("^(" + pattern + ")$").MatchString(text) {
			return "", errors.New("give " + wanted)
		}
		return text, nil
	}
}

func setShard(s *Settings, text string) error {
	if s.Shard, s.Finish = (output.Shard{}), strings.EqualFold(text, FinishShards); s.Finish {
		return nil
	}
	left, right, _ := strings.Cut(text, "/")
	index, err := strconv.Atoi(strings.TrimSpace(left))
	n, uncounted := count(output.MaxShards)(right)
	switch {
	case err != nil || uncounted != nil:
		return errors.New("give I/N, such as 0/4, with N up to " + strconv.Itoa(output.MaxShards) + ", or finish")
	case index < 0 || index >= n:
		return errors.New("shards count from 0: give I from 0 to " + strconv.Itoa(n-1))
	}
	s.Shard = output.Shard{Index: index, Count: n}
	return nil
}

// Clone returns settings that can be Set without changing s.
func (s *Settings) Clone() *Settings {
	clone := *s
	clone.given = maps.Clone(s.given)
	return &clone
}

// Arguments returns the flags that give the settings with these values, in the
// table's order. It leaves out the named settings and groups.
func Arguments(values map[string]string, without ...string) (flags []string) {
	for _, entry := range table {
		if value, ok := values[entry.name]; ok && !slices.Contains(without, entry.name) && !slices.Contains(without, entry.group) {
			flags = append(flags, "--"+entry.name+"="+value)
		}
	}
	return flags
}

// Variables returns the names of the environment's variables that are set and give settings.
func Variables() (names []string) {
	for _, entry := range append([]setting{{name: fileFlag}}, table...) {
		if name := variable(entry.name); os.Getenv(name) != "" {
			names = append(names, name)
		}
	}
	return names
}
