package submit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/cluster/slurm"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
)

// jobs returns the job array for some of the shards, and the job that follows it.
func (r Request) jobs(settled setting.Values, tasks []int, shards int) (array, finish slurm.Job, err error) {
	program, err := os.Executable()
	dir, unknown := os.Getwd()
	if err = errors.Join(err, unknown); err != nil {
		return array, finish, err
	}
	recon := func(options []string, shard slurm.Word, flags []string) slurm.Job {
		command := []slurm.Word{slurm.Quote(program), "recon", "--shard=" + shard}
		for _, word := range slices.Concat(flags, []string{"--"}, strings.Split(r.Input, input.Apart)) {
			command = append(command, slurm.Quote(word))
		}
		// Every setting is a flag by now, and the config file may change while the jobs wait.
		options = slices.Concat(options, resources(settled), r.Extra)
		return slurm.Job{Options: options, Dir: dir, Unset: setting.Variables(), Command: command}
	}
	settled = setting.Resume.Set(settled, true, setting.Given)
	// The logs keep Slurm's own names. Given any other, it expands % in the folder's path too.
	name := "--job-name=tomogl-" + slurm.Name(filepath.Base(setting.Output.In(settled)))
	options, forTasks := []string{name, "--array=" + output.ShardList(tasks)}, settled
	if gpus := setting.GPUs.In(settled); gpus != "" {
		options = append(options, "--gres=gpu:"+gpus)
		n, _ := strconv.Atoi(gpus[strings.LastIndex(gpus, ":")+1:]) // the setting ends in a number
		if n > 1 && !setting.Device.Given(settled) && setting.Backend.In(settled) != hostBackend(settled) {
			forTasks = setting.Device.Set(settled, "all", setting.Given)
		}
	}
	array = recon(options, slurm.TaskID+slurm.Quote("/"+strconv.Itoa(shards)),
		flags(forTasks, setting.MessageGroup, setting.Preview.Name, setting.Report.Name, setting.SaveShifts.Name, setting.SaveVectors.Name))

	settled = setting.Backend.Set(settled, hostBackend(settled), setting.Given)
	settled = setting.JSON.Set(settled, true, setting.Given)
	finish = recon([]string{name + "-finish"}, setting.Finish,
		flags(settled, setting.Quiet.Name, setting.Kernel.Name, setting.Device.Name, setting.RequireHardware.Name))
	return array, finish, nil
}

// flags returns those of recon, without some settings and groups. What was merely assumed is
// left for the jobs to assume again, so that their output is that of a single run in its metadata too.
func flags(settings setting.Values, without ...string) []string {
	return settings.Flags(func(row *setting.Row) bool {
		return row.Among(append(without, setting.SlurmGroup)...) || row.Source(settings) == setting.Assumed
	})
}

// resources returns the options of sbatch that both jobs have.
func resources(settings setting.Values) []string {
	const mebibyte, program = 1 << 20, 512 << 20 // the program and a GL driver come on top of --memory
	options := []string{"--nodes=1", "--ntasks=1", "--requeue", "--open-mode=append"}
	for _, key := range []setting.Key[string]{setting.Partition, setting.Account, setting.Time} {
		if value := key.In(settings); value != "" {
			options = append(options, "--"+key.Name+"="+value)
		}
	}
	if cpus := cmp.Or(setting.CPUs.In(settings), setting.Threads.In(settings)); cpus > 0 {
		options = append(options, fmt.Sprintf("--cpus-per-task=%d", cpus))
	}
	memory := setting.JobMemory.In(settings)
	if memory == 0 && setting.Memory.In(settings) > 0 {
		memory = setting.Memory.In(settings) + program
	}
	if memory > 0 {
		options = append(options, fmt.Sprintf("--mem=%dM", (memory+mebibyte-1)/mebibyte))
	}
	return options
}
