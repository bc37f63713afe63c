package device

import (
	"fmt"
	"strings"

	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
	"github.com/tomogl/tomogl/shaders"
)

// RequestOf returns the settings that choose what computes.
func RequestOf(v setting.Values) Request {
	return Request{
		Backend: setting.Backend.In(v), Kernel: setting.Kernel.In(v), Device: setting.Device.In(v),
		Threads: v.Threads(), RequireHardware: setting.RequireHardware.In(v), limit: setting.Kernel.In(v),
	}
}

// Opening is a backend that is opened in the background, since a GPU takes as long to start as a scan does to survey.
type Opening struct {
	done   chan struct{}
	opened *Opened
	err    error
	// lift ends the limit that a named kernel puts on the other loops. As a pointer it keeps tomogl.Device comparable.
	lift *func()
}

// Start begins to open a backend. The caller must Close it.
// Until then a CPU kernel that the settings name bounds the instructions of readers and corrections too.
func Start(request Request) *Opening {
	o := &Opening{done: make(chan struct{}), lift: new(isa.Limit(request.limit))}
	go func() {
		defer close(o.done)
		if o.opened, o.err = Open(request); o.err == nil {
			o.opened.slabs = request.Slabs
		}
	}()
	return o
}

// Wait returns the backend once it is open, and tells the observer what it is.
func (o *Opening) Wait(observer notice.Observer) (*Opened, error) {
	<-o.done
	if o.err != nil {
		return nil, o.err
	}
	for _, note := range o.opened.notes {
		observer.Note(note)
	}
	for _, warning := range o.opened.warnings {
		observer.Warn(warning)
	}
	about := o.opened.Describe()
	observer.Note(fmt.Sprintf("backend: %s, kernel %s, on %s", about.Backend, about.Kernel, about.Device))
	return o.opened, nil
}

// Close releases the backend, if it opens.
func (o *Opening) Close() error {
	defer (*o.lift)()
	<-o.done
	if o.opened == nil {
		return nil
	}
	return o.opened.Close()
}

// Losses returns a warning for each of several devices that has failed since they were opened, in that order.
func (o *Opened) Losses() []notice.Warning { return o.team.losses() }

// IsReference reports whether the backend computes in float64, and so has other bits than the rest.
func (o *Opened) IsReference() bool {
	_, is := o.Backend.(recon.Reference)
	return is
}

// DriverMemory returns an allowance for what the GL drivers hold, beside the backend's own buffers.
func (o *Opened) DriverMemory() int64 {
	const eachDriver = 128 << 20
	return int64(len(o.gpus)) * eachDriver
}

// SolvingSlab returns the slices that keep the device busy with an iterative method. A processor gives
// each thread its own slices of a parallel beam, and everything else has them in its lanes.
func (o *Opened) SolvingSlab(plan *recon.Plan, threads int) int {
	if len(o.gpus) == 0 && plan.SolvesSingly() {
		return threads
	}
	return rays.Lanes[len(rays.Lanes)-1]
}

// KernelFor names the kernel that each device uses for a plan.
// A GPU has a choice only for the backprojection of a parallel beam.
func (o *Opened) KernelFor(plan *recon.Plan) string {
	backends := []recon.Backend{o.Backend}
	if o.team != nil {
		backends = nil
		for _, m := range o.team.members {
			backends = append(backends, m.Backend)
		}
	}
	kernels := make([]string, len(backends))
	for i, backend := range backends {
		kernels[i] = backend.Describe().Kernel
		if _, isGPU := backend.(*shaders.Backend); isGPU && plan.Kernel() != "parallel" {
			kernels[i] = plan.Kernel()
		}
	}
	return strings.Join(kernels, "+")
}
