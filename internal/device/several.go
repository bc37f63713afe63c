package device

import (
	"errors"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/shaders"
)

// all is the value of --device that asks for every device worth using.
const all = "all"

// several reports whether the request is for more than one device.
func (r Request) several() bool { return r.Device == all || strings.Contains(r.Device, ",") }

// names returns the devices of a settled request for several. All of them are the
// hardware GPUs and the CPU, as far as the backend allows; with the backend gpu,
// software renderers stand in if there is no hardware.
func (r Request) names() (names []string, note string) {
	if r.Device != all {
		return strings.Split(r.Device, ","), ""
	}
	if r.Backend == "cpu" {
		return []string{"cpu"}, ""
	}
	entries, noGPU := List()
	hardware := slices.ContainsFunc(entries, func(e Entry) bool { return e.Hardware })
	for _, e := range entries {
		if e.Hardware || !hardware && e.Backend == "gpu" && r.Backend == "gpu" || e.Backend == "cpu" && r.Backend == auto {
			names = append(names, e.ID)
		}
	}
	if noGPU != nil {
		note = Instead(noGPU)
	} else if !hardware && r.Backend == auto {
		note = "using the CPU, because no GPU is hardware"
	}
	return names, note
}

// openSeveral opens the devices at once, since each GPU takes a while. One that
// was named must open; of all, one that does not is left out with a warning.
func openSeveral(r Request) (*Opened, error) {
	names, note := r.names()
	if !slices.ContainsFunc(names, func(name string) bool { return name != "cpu" }) && (r.RequireHardware || r.Backend == "gpu") {
		r.Device, r.Backend = auto, "gpu"
		return Open(r) // which says why there is none
	}
	opened, errs := make([]*Opened, len(names)), make([]error, len(names))
	done := make(chan struct{})
	for i, name := range names {
		one := Request{Device: name, Threads: r.Threads, RequireHardware: r.RequireHardware && name != "cpu", Examine: r.Examine}
		if slices.Contains(shaders.Kernels(), r.Kernel) == (name != "cpu") {
			one.Kernel = r.Kernel
		}
		go func() {
			opened[i], errs[i] = Open(one)
			done <- struct{}{}
		}()
	}
	for range names {
		<-done
	}

	members := newTeam()
	result := &Opened{Backend: members, team: members}
	if note != "" {
		result.notes = []string{note}
	}
	for i, one := range opened {
		if errs[i] != nil {
			result.warnings = append(result.warnings,
				notice.DeviceLost.Warningf("device %s is left out: %v", names[i], errs[i]))
			continue
		}
		members.add(names[i], one.Backend)
		if names[i] == "cpu" {
			result.standby = one
		}
		result.warnings = append(result.warnings, one.warnings...)
		result.gpus, result.named = append(result.gpus, one.gpus...), result.named || one.named
	}
	if err := errors.Join(errs...); err != nil && (r.Device != all || len(members.members) == 0 || r.RequireHardware && !members.Describe().Hardware) {
		return nil, errors.Join(err, members.Close())
	}
	return result, nil
}
