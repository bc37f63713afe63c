// Package device turns the user's choice of backend, kernel and device into an
// open backend.
package device

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/recon"
	"github.com/tomogl/tomogl/shaders"
)

const auto = "auto"

// Request holds the flags that choose what computes. Empty means auto.
type Request struct {
	Backend, Kernel, Device string
	Threads                 int
	RequireHardware         bool
}

// Opened is a backend, with what the user should be told about its choice.
type Opened struct {
	recon.Backend
	Notes, Warnings []string
}

// Settle returns the request with the backend that its other flags imply, which
// stays auto if they imply none. It fails if they contradict each other.
func (r Request) Settle() (Request, error) {
	r.Backend, r.Kernel, r.Device = cmp.Or(r.Backend, auto), cmp.Or(r.Kernel, auto), cmp.Or(r.Device, auto)
	if index, err := strconv.Atoi(r.Device); r.Device != auto && r.Device != "cpu" && (err != nil || index < 0) {
		return r, fmt.Errorf("--device %s: give auto, cpu, or the number of a GPU as tomogl devices lists them", r.Device)
	}
	side := func(gpu bool) string { return map[bool]string{true: "gpu", false: "cpu"}[gpu] }
	reason := "--backend " + r.Backend
	for _, flag := range []struct {
		given         bool
		text, implies string
	}{
		{r.Kernel != auto, "--kernel " + r.Kernel, side(slices.Contains(shaders.Kernels(), r.Kernel))},
		{r.Device != auto, "--device " + r.Device, side(r.Device != "cpu")},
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
	options := shaders.Options{Kernel: r.Kernel, Threads: r.Threads, RequireHardware: r.RequireHardware || r.Backend == auto}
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
	var notes []string
	switch r.Backend {
	case "reference":
		return &Opened{Backend: recon.Reference{Threads: r.Threads}}, nil
	case "gpu", auto:
		gpu, err := shaders.Open(r.GPUOptions())
		switch {
		case err == nil:
			return &Opened{Backend: gpu, Warnings: gpu.Warnings()}, nil
		case r.RequireHardware:
			return nil, fmt.Errorf("--require-hardware needs a hardware GPU, but %w", err)
		case r.Backend != auto:
			return nil, fmt.Errorf("cannot use a GPU: %w; --backend cpu gives the same bits", err)
		}
		notes = []string{fmt.Sprintf("using the CPU, because %v", err)}
	}
	backend, err := cpu.New(cpu.Options{Kernel: r.Kernel, Threads: r.Threads})
	if err != nil {
		return nil, err
	}
	return &Opened{Backend: backend, Notes: notes}, nil
}
