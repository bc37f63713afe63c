// Package limits finds how much memory and how many processors this process may
// use: the least that the machine, its control groups, its Slurm job and ulimit allow.
package limits

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
)

// unknownMemory is assumed where the system does not tell its memory.
const unknownMemory = 4 << 30

// system is where the limits are read; tests supply their own.
type system struct {
	root   fs.FS
	getenv func(string) string
}

func host() system { return system{os.DirFS("/"), os.Getenv} }

// processors is read before anything changes GOMAXPROCS. The runtime has already
// applied the affinity mask and the control group's quota to it.
var processors = runtime.GOMAXPROCS(0)

// Threads returns the number of processors that the process may keep busy.
func Threads() int { return host().threads(processors) }

// Memory returns the bytes that the process may use.
func Memory() int64 { return host().memory(physicalMemory()) }

// Budget returns the default for --memory. It leaves room for the program itself
// and for the pages of its files, which count against a control group.
func Budget() int64 {
	const program, least = 96 << 20, 16 << 20
	limit := Memory()
	return max(least, min(limit/4*3, limit-program))
}

func (s system) threads(usable int) int {
	for _, name := range []string{"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"} {
		if n := number(s.getenv(name)); n > 0 {
			return int(min(n, int64(usable)))
		}
	}
	return usable
}

func (s system) memory(physical int64) int64 {
	least := int64(0)
	for _, limit := range append(s.groupLimits(), physical, s.available(), s.slurmMemory(), s.addressRoom()) {
		if limit > 0 && (least == 0 || limit < least) {
			least = limit
		}
	}
	if least == 0 {
		return unknownMemory
	}
	return least
}

// available returns what Linux can hand out without swapping, or 0.
func (s system) available() int64 { return s.field("proc/meminfo", "MemAvailable:") << 10 }

// addressRoom returns what ulimit -v and -d leave, or 0 if neither is set. They count
// addresses and not memory, and Go's runtime has set over a gigabyte of those aside.
func (s system) addressRoom() (room int64) {
	const spareThreads, usualStack, heapStep = 8, 8 << 20, 64 << 20
	stack := cmp.Or(s.field("proc/self/limits", "Max stack size"), usualStack)
	toCome := int64(s.threads(processors)+spareThreads)*stack + heapStep
	for name, used := range map[string]string{"Max address space": "VmSize:", "Max data size": "VmData:"} {
		if limit := s.field("proc/self/limits", name); limit > 0 {
			left := max(1, limit-s.field("proc/self/status", used)<<10-toCome)
			room = min(left, cmp.Or(room, left))
		}
	}
	return room
}

// field returns the number after a label that starts one of a file's lines, or 0.
func (s system) field(file, label string) int64 {
	for line := range strings.Lines(s.read(file)) {
		if rest, found := strings.CutPrefix(line, label); found {
			first, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			return number(first)
		}
	}
	return 0
}

// groupLimits returns the limits of the process's control groups and of all
// their ancestors. A container sees its own group as the root.
//
// Libraries read memory.max along the ancestors, or memory.high of one group,
// but not both. Above memory.high, which systemd's MemoryHigh sets, a run crawls.
func (s system) groupLimits() []int64 {
	var limits []int64
	for line := range strings.Lines(s.read("proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		mount, files := "sys/fs/cgroup", []string{"memory.max", "memory.high"}
		switch {
		case len(fields) < 3:
			continue
		case strings.Contains(fields[1], "memory"): // version 1
			mount, files = "sys/fs/cgroup/memory", []string{"memory.limit_in_bytes"}
		case fields[1] != "":
			continue
		}
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			for _, file := range files {
				limits = append(limits, number(s.read(path.Join(mount, group, file))))
			}
			if group == "/" {
				break
			}
		}
	}
	return limits
}

// slurmMemory returns the job's memory on this node, or 0. Slurm counts in MiB.
func (s system) slurmMemory() int64 {
	if perNode := number(s.getenv("SLURM_MEM_PER_NODE")); perNode > 0 {
		return perNode << 20
	}
	cpus := number(s.getenv("SLURM_CPUS_PER_TASK"))
	if cpus == 0 {
		cpus = max(1, number(s.getenv("SLURM_CPUS_ON_NODE")))
	}
	return number(s.getenv("SLURM_MEM_PER_CPU")) * cpus << 20
}

// read returns a file's text. A file that cannot be read sets no limit.
func (s system) read(name string) string {
	data, _ := fs.ReadFile(s.root, name)
	return string(data)
}

// number returns 0 for whatever is not a number, such as the limit "max".
func number(text string) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0
	}
	return n
}
