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
	model  string
	// foreign marks Mesa's entry for a card that NVIDIA's kernel driver runs.
	foreign bool
}

// isRepeat reports whether GPU i is Mesa's entry for a card that NVIDIA's own library lists or hides.
func isRepeat(gpus []identity, i int) bool {
	return gpus[i].foreign && slices.ContainsFunc(gpus, func(gpu identity) bool { return gpu.vendor == "nvidia" && !gpu.foreign })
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
		if other.vendor == gpu.vendor && !isRepeat(gpus, j) {
			peers = append(peers, j)
		}
	}
	slices.SortStableFunc(peers, func(a, b int) int { return cmp.Compare(gpus[a].bus, gpus[b].bus) })
	number := strconv.Itoa(slices.Index(peers, i))
	hasUUID := func(item string) bool {
		digits, isUUID := strings.CutPrefix(item, "gpu-")
		return isUUID && digits != "" && strings.HasPrefix(gpu.uuid, strings.ReplaceAll(digits, "-", ""))
	}

	_, inSlurm := lookup("SLURM_JOB_ID")
	for _, name := range append(visibility[gpu.vendor], "SLURM_STEP_GPUS", "SLURM_JOB_GPUS") {
		list, isSet := lookup(name)
		if !isSet {
			continue
		}
		items := strings.Split(strings.ToLower(strings.ReplaceAll(list, " ", "")), ",")
		// Slurm's own lists count the node's GPUs, of which a confined job sees only its own.
		// An old driver tells no UUIDs. In both cases, as many items as GPUs can only mean all.
		unmatchable := strings.HasPrefix(name, "SLURM_") && list != "" ||
			gpu.uuid == "" && strings.HasPrefix(list, "GPU-")
		confined := unmatchable && len(items) == len(peers)
		if confined || slices.ContainsFunc(items, hasUUID) {
			return nil
		}
		if doubt := numbersInDoubt(gpus, peers, items, lookup); doubt != "" {
			return fmt.Errorf("%s=%q could mean any of the cards, because %s", name, list, doubt)
		}
		if slices.Contains(items, number) {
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

// numbersInDoubt says why a list's numbers may count one vendor's GPUs in another order than that of their addresses.
// The order does not matter to a list that names none or all of them.
func numbersInDoubt(gpus []identity, peers []int, items []string, lookup func(string) (string, bool)) string {
	var named int
	var unlike, unplaced bool
	for number, i := range peers {
		if slices.Contains(items, strconv.Itoa(number)) {
			named++
		}
		unlike = unlike || gpus[i].model == "" || gpus[i].model != gpus[peers[0]].model
		unplaced = unplaced || gpus[i].bus == ""
	}
	order, _ := lookup("CUDA_DEVICE_ORDER")
	_, inSlurm := lookup("SLURM_JOB_ID") // which grants by address, whatever CUDA then makes of it
	switch {
	case named == 0 || named == len(peers):
	case unplaced:
		return "their PCI addresses are hidden: name the card by its UUID"
	case unlike && gpus[peers[0]].vendor == "nvidia" && order != "PCI_BUS_ID" && !inSlurm:
		return "they differ, and CUDA counts the fastest first: name the card by its UUID from nvidia-smi -L, " +
			"or set CUDA_DEVICE_ORDER=PCI_BUS_ID to count as nvidia-smi does"
	}
	return ""
}
