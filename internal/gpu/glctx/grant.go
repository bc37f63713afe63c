package glctx

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// identity is what can be told of a GPU without opening it. Any part may be empty.
type identity struct {
	vendor string // "nvidia", "amd", "intel", or "other"; empty for a software renderer
	bus    string // the PCI address
	uuid   string // in hexadecimal digits
}

// visibility names the variables through which schedulers and users grant a
// vendor's GPUs. EGL ignores them, so it would hand out other jobs' GPUs
// wherever their device files are not hidden.
var visibility = map[string][]string{
	"nvidia": {"CUDA_VISIBLE_DEVICES"},
	"amd":    {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"},
	"intel":  {"ZE_AFFINITY_MASK"},
}

// withheld returns why the process may not use GPU i of those that it can see,
// or nil if it may. Numbers count a vendor's GPUs in the order of their addresses.
func withheld(gpus []identity, i int, lookup func(string) (string, bool)) error {
	gpu := gpus[i]
	if gpu.vendor == "" {
		return nil
	}
	var peers []int
	for j, other := range gpus {
		if other.vendor == gpu.vendor {
			peers = append(peers, j)
		}
	}
	slices.SortStableFunc(peers, func(a, b int) int { return cmp.Compare(gpus[a].bus, gpus[b].bus) })
	number := strconv.Itoa(slices.Index(peers, i))
	named := func(item string) bool {
		digits, isUUID := strings.CutPrefix(strings.ToLower(strings.TrimSpace(item)), "gpu-")
		return digits == number && !isUUID ||
			isUUID && digits != "" && strings.HasPrefix(gpu.uuid, strings.ReplaceAll(digits, "-", ""))
	}

	_, inSlurm := lookup("SLURM_JOB_ID")
	for _, name := range append(visibility[gpu.vendor], "SLURM_STEP_GPUS", "SLURM_JOB_GPUS") {
		list, isSet := lookup(name)
		if !isSet {
			continue
		}
		items := strings.Split(list, ",")
		// Slurm's own lists count the node's GPUs, of which a confined job sees only its own.
		// An old driver tells no UUIDs. In both cases, as many items as GPUs can only mean all.
		unmatchable := strings.HasPrefix(name, "SLURM_") && list != "" ||
			gpu.uuid == "" && strings.HasPrefix(list, "GPU-")
		confined := unmatchable && len(items) == len(peers)
		if confined || slices.ContainsFunc(items, named) {
			return nil
		}
		return fmt.Errorf("%s=%q does not grant it", name, list)
	}
	if inSlurm {
		return fmt.Errorf("this Slurm job was granted no GPU; ask for one with --gpus, or set %s",
			append(visibility[gpu.vendor], "SLURM_JOB_GPUS")[0])
	}
	return nil
}
