// Package shaders reconstructs slices with OpenGL 4.3 compute shaders, on any
// vendor's GPU and without a display, with the same bits as package cpu.
//
// OpenGL does not promise the arithmetic that this needs, so every kernel is
// tested against the CPU before it is used. The package needs cgo, and on Linux
// loads libEGL at run time. Without them it builds, and [Open] returns an error.
package shaders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/recon"
)

// Options choose a device and how it works. None of them changes the results.
type Options struct {
	// Device is the index of one of [Devices]. Nil means the first that works,
	// with hardware before software renderers.
	Device *int
	// RequireHardware rules out software renderers.
	RequireHardware bool
	// Kernel is one of [Kernels]. Empty or "auto" means the fastest that passes
	// the self-test. One that is named is used even if it fails, with a warning.
	Kernel string
	// Threads is the number of goroutines that copy data; 0 means one for each processor.
	Threads int
	// Insist uses a kernel that fails the self-test, with a warning, where none passes.
	// It is for finding out what a driver gets wrong.
	Insist bool
}

// Backend is the [recon.Backend] that runs on a GPU.
type Backend struct {
	device  Device
	choice  candidate
	insist  bool
	threads int

	open   sync.RWMutex // held for reading while the engine is in use
	engine engine
	// solving lets one iterative call at a time have the device's memory.
	solving sync.Mutex

	testing  sync.Mutex
	tested   map[variant]error // those that Reconstruct has used
	forced   bool              // the choice failed the self-test
	warnings []string
}

// Open opens a device, chooses a kernel and tests it. The first time that a
// driver is used this takes a few seconds, to time the kernels.
func Open(options Options) (*Backend, error) {
	named := options.Kernel != "" && options.Kernel != "auto"
	if named && !slices.Contains(Kernels(), options.Kernel) {
		return nil, fmt.Errorf("a GPU has no kernel %q: use auto, %s", options.Kernel, strings.Join(Kernels(), ", "))
	}
	return openDevice(options, func(e engine, device Device) (*Backend, error) {
		candidates := rank(e)
		if named {
			candidates = slices.DeleteFunc(candidates,
				func(c candidate) bool { return c.variant.kernel != options.Kernel })
		}
		b := &Backend{device: device, insist: options.Insist, threads: options.Threads, engine: e, tested: map[variant]error{}}
		if err := b.choose(candidates, named || options.Insist); err != nil {
			return nil, err
		}
		return b, nil
	})
}

// choose settles on the first candidate that passes the self-test. If none does
// and force is set, it settles on the first that runs at all.
func (b *Backend) choose(candidates []candidate, force bool) error {
	var failure Check
	for _, c := range candidates {
		check := selfTest(b.engine, candidate{variant: c.variant, copying: copying{anywhere: c.anywhere}})
		// A driver that gets shared contexts wrong is used without them.
		c.overlap = c.overlap && check.Passed() && selfTest(b.engine, c).Passed()
		if check.Passed() {
			b.choice, b.tested[c.variant] = c, nil
			return nil
		}
		if failure.Kernel == "" || failure.Err != nil && check.Err == nil {
			b.choice, failure = c, check
		}
	}
	if !force || failure.Err != nil {
		return fmt.Errorf("no kernel passes the self-test on %s: %s", b.device.Name, failure)
	}
	b.forced = true
	b.warn(failure)
	return nil
}

func (b *Backend) warn(failure Check) {
	b.warnings = append(b.warnings, fmt.Sprintf("on %s %s: its slices will not have the CPU's bits", b.device.Name,
		failure))
}

// Warnings returns what the user should know, such as that a named kernel failed the self-test.
func (b *Backend) Warnings() []string {
	b.testing.Lock()
	defer b.testing.Unlock()
	return slices.Clone(b.warnings)
}

// DriverMessages returns the errors and warnings that the driver has logged, such as that
// it has moved a buffer to main memory. It keeps the first few, and none after Close.
func (b *Backend) DriverMessages() []string {
	b.open.RLock()
	defer b.open.RUnlock()
	if b.engine == nil {
		return nil
	}
	return b.engine.messages()
}

// Describe implements [recon.Backend].
func (b *Backend) Describe() recon.Description {
	about := recon.Description{
		Backend: "gpu", Device: b.device.Name, Kernel: b.choice.variant.kernel, Hardware: b.device.Hardware,
		Slab: mostBatch, Calls: 1,
	}
	if about.Hardware {
		about.Calls = jobSlots // one slab travels while the other is computed
	}
	return about
}

// Memory implements [recon.Backend]. It leaves out what the driver keeps for itself.
// A device that tells of no memory of its own is taken to use the host's.
func (b *Backend) Memory(plan *recon.Plan, rows int) int64 {
	if plan.Settings().Method.Iterative() {
		return solvingMemory(plan, rows, b.device.limits)
	}
	s, err := newSizes(contract.Of(plan), b.choice.variant, max(rows, 1), b.device.limits)
	if err != nil {
		return 0 // Reconstruct will say what is wrong
	}
	rebinner := cpu.Rebinner{Threads: b.threads}
	rebinning := int64(b.Describe().Calls) * rebinner.Memory(plan, rows, s.MostViews(rows))
	if s.General != nil {
		rebinning = rebinner.Memory(plan, s.batch, s.chunk)
	}
	if b.device.limits.Memory > 0 {
		return rebinning + int64(s.hostBytes())
	}
	return rebinning + int64(s.hostBytes()+s.deviceBytes())
}

// Allocate returns n bytes of main memory that the device reaches directly. Samples and slices
// in it are not copied on the host, which matters with a fast GPU. Any other memory gives the
// same results. It must not be used after release or after Close, and cannot be swapped out.
func (b *Backend) Allocate(n int) (data []byte, release func(), err error) {
	b.open.RLock()
	defer b.open.RUnlock()
	if b.engine == nil {
		return nil, nil, errClosed
	}
	data, giveBack, err := b.engine.lend(n, b.choice.anywhere)
	if err != nil {
		return nil, nil, err
	}
	return data, sync.OnceFunc(func() {
		b.open.RLock()
		defer b.open.RUnlock()
		if b.engine != nil {
			giveBack()
		}
	}), nil
}

var errClosed = errors.New("the GPU backend is closed")

// Check returns the error that any call of Reconstruct with a plan would meet: the method's
// kernel fails the self-test, one slice does not fit, or the device has been given up.
func (b *Backend) Check(plan *recon.Plan) error {
	b.open.RLock()
	defer b.open.RUnlock()
	_, err := b.admit(plan, mostBatch)
	return err
}

// admit cuts the work on that many slices, and tests its kernel. An iterative method has no sizes.
func (b *Backend) admit(plan *recon.Plan, slices int) (s sizes, err error) {
	switch {
	case b.engine == nil:
		return s, errClosed
	case plan.Settings().Method.Iterative():
		s.variant = projectorOf(plan)
		_, err = projectedTogether(plan, slices, b.device.limits)
	default:
		s, err = newSizes(contract.Of(plan), b.choice.variant, slices, b.device.limits)
	}
	if err = cmp.Or(b.engine.failure(), err); err != nil {
		return s, err
	}
	return s, b.test(s.variant)
}

// Reconstruct implements [recon.Backend]. The device overlaps concurrent calls.
func (b *Backend) Reconstruct(ctx context.Context, dst []float32, plan *recon.Plan, scan recon.Scan) (
	recon.Stats, error,
) {
	if err := plan.Check(dst, scan); err != nil || len(dst) == 0 {
		return recon.Stats{}, err
	}
	b.open.RLock()
	defer b.open.RUnlock()
	s, err := b.admit(plan, len(dst)/plan.Pixels())
	if err != nil {
		return recon.Stats{}, err
	}
	if plan.Settings().Method.Iterative() {
		b.solving.Lock()
		defer b.solving.Unlock()
		return projecting{b.engine, b.choice, b.threads, b.device.limits}.solve(ctx, dst, plan, scan)
	}
	updates := b.choice.updates()
	switch { // an update takes about that much longer
	case s.General != nil:
		updates /= 32
	case s.Source != nil:
		updates /= 8
	}
	return b.engine.run(ctx, work{sizes: s, plan: plan, dst: dst, scan: scan, updates: updates, copying: b.choice.copying})
}

// test runs the self-test on a narrower variant, or a sole one, the first time that it is needed.
func (b *Backend) test(v variant) error {
	b.testing.Lock()
	defer b.testing.Unlock()
	if err, done := b.tested[v]; done || b.forced && !slices.Contains(soleVariants, v) {
		return err
	}
	check := selfTest(b.engine, candidate{variant: v})
	b.tested[v] = nil
	switch {
	case check.Passed():
	case b.insist && check.Err == nil:
		b.warn(check)
	default:
		b.tested[v] = fmt.Errorf("on %s %s", b.device.Name, check)
	}
	return b.tested[v]
}

// Close implements [recon.Backend].
func (b *Backend) Close() error {
	b.open.Lock()
	defer b.open.Unlock()
	if b.engine != nil {
		b.engine.close()
		b.engine = nil
	}
	return nil
}
