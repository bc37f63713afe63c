// Package device turns the user's choice of backend, kernel and device into an
// open backend.
package device

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
	"github.com/tomogl/tomogl/shaders"
)

const auto = "auto"

// Request holds the flags that choose what computes. Empty means auto.
type Request struct {
	Backend, Kernel, Device string
	Threads                 int
	RequireHardware         bool
	// Examine is set if the GPU itself is in question. The CPU is then no remedy for its
	// absence, and it is used even if it fails the self-test: see [Opened.Faults].
	Examine bool
	// Slabs, if not nil, has the memory of slabs where the device has none of its own.
	Slabs mem.Allocator

	limit    string // the kernel that the user named
	software bool   // auto takes a software renderer too, as tests need
}

// Opened is a backend, with what the user should be told about its choice.
type Opened struct {
	recon.Backend

	notes    []string
	warnings []notice.Warning
	team     *team // nil for one device
	gpus     []*shaders.Backend
	standby  *Opened
	named    bool // the user chose the kernel
	slabs    mem.Allocator
}

// Faults returns how the kernels that auto has picked so far failed the self-test.
// There are none unless the request was to examine.
func (o *Opened) Faults() (faults []string) {
	for _, gpu := range o.gpus {
		if !o.named {
			faults = append(faults, gpu.Warnings()...)
		}
	}
	return faults
}

// DriverMessages returns what the GPUs' drivers have logged.
func (o *Opened) DriverMessages() (messages []string) {
	for _, gpu := range o.gpus {
		messages = append(messages, gpu.DriverMessages()...)
	}
	return messages
}

// Allocator returns the source of memory that the device reaches directly, or else the request's.
// Several devices have none, since a slab may go to any of them.
func (o *Opened) Allocator() mem.Allocator {
	if allocator, ok := o.Backend.(mem.Allocator); ok {
		return allocator
	}
	return o.slabs
}

// Settle returns the request with the backend that its other flags imply, which
// stays auto if they imply none. It fails if they contradict each other.
func (r Request) Settle() (Request, error) {
	r.Backend, r.Kernel, r.Device = cmp.Or(r.Backend, auto), cmp.Or(r.Kernel, auto), cmp.Or(r.Device, auto)
	r.Device = strings.ToLower(strings.ReplaceAll(r.Device, " ", ""))
	names := strings.Split(r.Device, ",")
	for i, name := range names {
		index, err := strconv.Atoi(name)
		known := name == "cpu" || err == nil && name == strconv.Itoa(index) && index >= 0 || r.Device == auto || r.Device == all
		if !known || slices.Index(names, name) < i {
			return r, fmt.Errorf("--device %s: give auto, all, or different devices as tomogl devices names them, such as 0,1,cpu", r.Device)
		}
	}
	side := func(gpu bool) string { return map[bool]string{true: "gpu", false: "cpu"}[gpu] }
	// With GPUs and the CPU together, the other flags apply to the side that they are for.
	if r.Backend == auto && (r.Device == all || len(names) > 1 && slices.Contains(names, "cpu")) {
		return r, nil
	}
	reason := "--backend " + r.Backend
	for _, flag := range []struct {
		given         bool
		text, implies string
	}{
		{r.Kernel != auto, "--kernel " + r.Kernel, side(slices.Contains(shaders.Kernels(), r.Kernel))},
		{slices.Contains(names, "cpu"), "--device " + r.Device, "cpu"},
		{r.Device != auto && r.Device != all && r.Device != "cpu", "--device " + r.Device, "gpu"},
		{r.RequireHardware, "--require-hardware", "gpu"},
	} {
		switch {
		case !flag.given || flag.implies == r.Backend:
		case r.Backend == auto:
			r.Backend, reason = flag.implies, flag.text
		default:
			return r, fmt.Errorf("%s is for the %s backend, which %s rules out: leave out one of them", flag.text, flag.implies, reason)
		}
	}
	return r, nil
}

// GPUOptions returns the options for the GPU of a settled request.
func (r Request) GPUOptions() shaders.Options {
	options := shaders.Options{Kernel: r.Kernel, Threads: r.Threads, RequireHardware: r.RequireHardware || r.Backend == auto && !r.software}
	options.Insist = r.Examine && r.Kernel == auto
	if index, err := strconv.Atoi(r.Device); err == nil {
		options.Device = &index
	}
	return options
}

// Open opens the backend that the request asks for.
func Open(request Request) (*Opened, error) {
	r, err := request.Settle()
	if err != nil {
		return nil, err
	}
	if r.several() && r.Backend != "reference" {
		return openSeveral(r)
	}
	var notes []string
	switch r.Backend {
	case "reference":
		return &Opened{Backend: recon.Reference{Threads: r.Threads}}, nil
	case "gpu", auto:
		gpu, err := shaders.Open(r.GPUOptions())
		switch {
		case err == nil && r.Kernel == auto:
			opened := &Opened{Backend: gpu, gpus: []*shaders.Backend{gpu}}
			if r.Backend == auto {
				opened.standby, err = Open(Request{Backend: "cpu", Threads: r.Threads})
			}
			return opened, err
		case err == nil:
			opened := &Opened{Backend: gpu, gpus: []*shaders.Backend{gpu}, named: true}
			for _, text := range gpu.Warnings() {
				opened.warnings = append(opened.warnings, notice.InexactKernel.Warningf("%s", text))
			}
			return opened, nil
		case r.RequireHardware:
			return nil, fmt.Errorf("--require-hardware needs a hardware GPU, but %w", err)
		case r.Examine:
			return nil, fmt.Errorf("cannot use a GPU: %w; tomogl devices lists what there is", err)
		case r.Backend != auto:
			return nil, fmt.Errorf("cannot use a GPU: %w; --backend cpu gives the same bits", err)
		}
		notes = []string{Instead(err)}
	}
	backend, err := cpu.New(cpu.Options{Kernel: r.Kernel, Threads: r.Threads})
	if err != nil {
		return nil, err
	}
	return &Opened{Backend: backend, notes: notes}, nil
}
