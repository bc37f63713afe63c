package limits

import (
	"testing"
	"testing/fstest"
)

func fake(files, variables map[string]string) system {
	root := fstest.MapFS{}
	for name, text := range files {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return system{root, func(name string) string { return variables[name] }}
}

func TestMemoryIsTheTightestLimit(t *testing.T) {
	type texts = map[string]string
	const meminfo = "MemTotal: 16777216 kB\nMemAvailable: 8388608 kB\n"
	for name, c := range map[string]struct {
		files, variables texts
		want             int64
	}{
		"nothing known": {want: unknownMemory},
		"machine":       {files: texts{"proc/meminfo": meminfo}, want: 8 << 30},
		"version 2, limited by an ancestor": {files: texts{
			"proc/meminfo": meminfo, "proc/self/cgroup": "0::/job/step\n",
			"sys/fs/cgroup/job/step/memory.max": "max\n", "sys/fs/cgroup/job/memory.max": "1073741824\n",
		}, want: 1 << 30},
		"version 2, throttled by an ancestor": {files: texts{
			"proc/meminfo": meminfo, "proc/self/cgroup": "0::/user/session\n",
			"sys/fs/cgroup/user/session/memory.max": "4294967296\n", "sys/fs/cgroup/user/memory.high": "1073741824\n",
		}, want: 1 << 30},
		"version 1 in a container": {files: texts{
			"proc/meminfo": meminfo, "proc/self/cgroup": "5:cpu:/docker/a\n4:memory:/docker/a\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "536870912\n",
		}, want: 512 << 20},
		"version 1 without a limit": {files: texts{
			"proc/meminfo": meminfo, "proc/self/cgroup": "4:memory:/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
		}, want: 8 << 30},
		// With one thread, nine stacks of 8 MiB and 64 MiB of heap are still to come.
		"ulimit -v": {texts{
			"proc/meminfo": meminfo, "proc/self/status": "VmSize:\t 1048576 kB\nVmData:\t 102400 kB\n",
			"proc/self/limits": "Max data size unlimited unlimited bytes\nMax address space 2147483648 unlimited bytes\n",
		}, texts{"SLURM_CPUS_PER_TASK": "1"}, (1024 - 136) << 20},
		"ulimit -d": {texts{
			"proc/meminfo": meminfo, "proc/self/status": "VmSize:\t 1048576 kB\nVmData:\t 102400 kB\n",
			"proc/self/limits": "Max data size 536870912 unlimited bytes\nMax address space 2147483648 unlimited bytes\n",
		}, texts{"SLURM_CPUS_PER_TASK": "1"}, (512 - 100 - 136) << 20},
		"Slurm per node":   {texts{"proc/meminfo": meminfo}, texts{"SLURM_MEM_PER_NODE": "2048"}, 2 << 30},
		"Slurm whole node": {texts{"proc/meminfo": meminfo}, texts{"SLURM_MEM_PER_NODE": "0"}, 8 << 30},
		"Slurm per CPU":    {texts{"proc/meminfo": meminfo}, texts{"SLURM_MEM_PER_CPU": "512", "SLURM_CPUS_PER_TASK": "6"}, 3 << 30},
	} {
		if got := fake(c.files, c.variables).memory(0); got != c.want {
			t.Errorf("%s: %d bytes, want %d", name, got, c.want)
		}
	}
}

func TestSlurmLowersButNeverRaisesTheThreads(t *testing.T) {
	for granted, want := range map[string]int{"": 8, "3": 3, "64": 8, "junk": 8} {
		if got := fake(nil, map[string]string{"SLURM_CPUS_PER_TASK": granted}).threads(8); got != want {
			t.Errorf("SLURM_CPUS_PER_TASK=%s: %d threads, want %d", granted, got, want)
		}
	}
}
