package device

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/gpu/hardcase"
	"github.com/tomogl/tomogl/recon"
	"github.com/tomogl/tomogl/shaders"
)

// Entry is a device that can compute here.
type Entry struct {
	// ID is what --device takes: "cpu", or a GPU's number.
	ID       string   `json:"id"`
	Backend  string   `json:"backend"`
	Name     string   `json:"name"`
	Vendor   string   `json:"vendor,omitempty"`
	Driver   string   `json:"driver,omitempty"`
	Platform string   `json:"platform,omitempty"`
	Hardware bool     `json:"hardware"` // set for a GPU that is no software renderer
	Kernels  []string `json:"kernels"`
}

// List returns the GPUs and then the CPU. If there is no GPU, noGPU says why.
func List() (entries []Entry, noGPU error) {
	gpus, noGPU := shaders.Devices()
	for _, gpu := range gpus {
		entries = append(entries, Entry{
			ID: strconv.Itoa(gpu.Index), Backend: "gpu", Name: gpu.Name, Vendor: gpu.Vendor, Driver: gpu.Driver,
			Platform: gpu.Platform, Hardware: gpu.Hardware, Kernels: shaders.Kernels(),
		})
	}
	return append(entries, host()), noGPU
}

func host() Entry {
	entry := Entry{ID: "cpu", Backend: "cpu", Kernels: cpu.Kernels()}
	if backend, err := cpu.New(cpu.Options{}); err == nil {
		entry.Name = backend.Describe().Device
	}
	return entry
}

// Select returns the devices that a request allows, each with the kernels that
// it allows. With the backend auto that is all of them, and noGPU says why if no
// GPU is among them.
func Select(request Request) (entries []Entry, noGPU, err error) {
	r, err := request.Settle()
	switch {
	case err != nil:
		return nil, nil, err
	case r.Backend == "reference":
		return nil, nil, errors.New("the reference has no kernels: use --backend auto, gpu or cpu")
	case r.Backend == "cpu":
		entries = []Entry{host()}
	default:
		entries, noGPU = List()
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool {
		return r.Backend != auto && e.Backend != r.Backend || r.Device != auto && r.Device != all && !slices.Contains(strings.Split(r.Device, ","), e.ID) ||
			r.RequireHardware && !e.Hardware || r.Kernel != auto && !slices.Contains(e.Kernels, r.Kernel)
	})
	for i := 0; i < len(entries) && r.Kernel != auto; i++ {
		entries[i].Kernels = []string{r.Kernel}
	}
	if len(entries) == 0 { // opening it fails too, and says why
		r.Examine = true
		opened, err := Open(r)
		if err == nil {
			err = cmp.Or(opened.Close(), errors.New("no device fits these flags: see tomogl devices"))
		}
		return nil, nil, err
	}
	return entries, noGPU, nil
}

// Request returns the request that opens one of the entry's kernels.
func (e Entry) Request(kernel string, threads int) Request {
	return Request{Backend: e.Backend, Device: e.ID, Kernel: kernel, Threads: threads}
}

// Title names the entry in a report.
func (e Entry) Title() string {
	switch {
	case e.Backend == "cpu":
		return "cpu: " + e.Name
	case e.Hardware:
		return fmt.Sprintf("gpu %s: %s", e.ID, e.Name)
	}
	return fmt.Sprintf("gpu %s: %s, a software renderer", e.ID, e.Name)
}

// Examine tests the entry's kernels against plain Go.
func (e Entry) Examine(ctx context.Context, threads int) (found shaders.Examination, err error) {
	if e.Backend == "gpu" {
		kernel := auto
		if len(e.Kernels) == 1 {
			kernel = e.Kernels[0]
		}
		return shaders.Examine(e.Request(kernel, threads).GPUOptions())
	}
	// These numbers of slices reach the kernels of every width.
	cases := slices.Concat(hardcase.Parallel(8), hardcase.Parallel(16), hardcase.Parallel(33), hardcase.Divergent(), hardcase.General(), hardcase.GeneralIterative(),
		hardcase.Fourier(), hardcase.Hierarchical(), hardcase.Iterative())
	for _, kernel := range e.Kernels {
		backend, err := cpu.New(cpu.Options{Kernel: kernel, Threads: threads})
		if err != nil {
			return found, err
		}
		check := shaders.Check{Kernel: kernel}
		check.Differing, check.Samples, check.Deviation, check.Err = hardcase.Try(cases, func(c hardcase.Case, dst []float32) (recon.Stats, error) {
			return backend.Reconstruct(ctx, dst, c.Plan, c.Scan)
		})
		if err := cmp.Or(backend.Close(), ctx.Err()); err != nil {
			return found, err
		}
		found.Checks = append(found.Checks, check)
	}
	found.Usable = found.Checks[0].Passed() // auto takes the first
	return found, nil
}
