// Package shaders reconstructs slices with OpenGL 4.3 compute shaders, on any
// vendor's GPU and without a display, with the same bits as package cpu.
//
// OpenGL does not promise the arithmetic that this needs, so every kernel is
// tested against the CPU before it is used. The package needs cgo, and on Linux
// loads libEGL at run time. Without them it builds, and [Open] returns an error.
package shaders

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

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
}

// Backend is the [recon.Backend] that runs on a GPU.
type Backend struct {
	device   Device
	choice   candidate
	warnings []string

	open   sync.RWMutex // held for reading while the engine is in use
	engine engine

	testing sync.Mutex
	tested  map[variant]error // those that Reconstruct has used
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
			candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.variant.kernel != options.Kernel })
		}
		return choose(e, device, candidates, named)
	})
}

// choose settles on the first candidate that passes the self-test. If none does
// and insist is set, it settles on the first that runs at all.
func choose(e engine, device Device, candidates []candidate, insist bool) (*Backend, error) {
	b := &Backend{device: device, engine: e, tested: map[variant]error{}}
	var failure Check
	for _, c := range candidates {
		check := selfTest(e, c.variant)
		if check.Passed() {
			b.choice, b.tested[c.variant] = c, nil
			return b, nil
		}
		if failure.Kernel == "" || failure.Err != nil && check.Err == nil {
			b.choice, failure = c, check
		}
	}
	if !insist || failure.Err != nil {
		return nil, fmt.Errorf("no kernel passes the self-test on %s: %s", device.Name, failure)
	}
	b.tested[b.choice.variant] = nil
	b.warnings = []string{fmt.Sprintf("on %s %s: its slices will not have the CPU's bits", device.Name, failure)}
	return b, nil
}

// Warnings returns what the user should know, such as that a named kernel failed the self-test.
func (b *Backend) Warnings() []string { return slices.Clone(b.warnings) }

// Describe implements [recon.Backend].
func (b *Backend) Describe() recon.Description {
	about := recon.Description{Backend: "gpu", Device: b.device.Name, Kernel: b.choice.variant.kernel, Hardware: b.device.Hardware, Slab: mostBatch, Calls: 1}
	if about.Hardware {
		about.Calls = downloadSlots // one slab travels while the other is computed
	}
	return about
}

// Memory implements [recon.Backend]. It leaves out what the driver keeps for itself.
func (b *Backend) Memory(plan *recon.Plan, rows int) int64 {
	s, err := newSizes(contract.Of(plan), b.choice.variant, max(rows, 1), b.device.limits)
	if err != nil {
		return 0 // Reconstruct will say what is wrong
	}
	if b.device.Hardware {
		return int64(s.hostBytes())
	}
	return int64(s.hostBytes() + s.deviceBytes())
}

// Reconstruct implements [recon.Backend]. The device overlaps concurrent calls.
func (b *Backend) Reconstruct(ctx context.Context, dst []float32, plan *recon.Plan, scan recon.Scan) (recon.Stats, error) {
	if err := plan.Check(dst, scan); err != nil || len(dst) == 0 {
		return recon.Stats{}, err
	}
	b.open.RLock()
	defer b.open.RUnlock()
	if b.engine == nil {
		return recon.Stats{}, errors.New("the GPU backend is closed")
	}
	s, err := newSizes(contract.Of(plan), b.choice.variant, len(dst)/plan.Pixels(), b.device.limits)
	if err == nil {
		err = b.test(s.variant)
	}
	if err != nil {
		return recon.Stats{}, err
	}
	updates := b.choice.updates()
	if s.Source != nil {
		updates /= 8 // an update takes about that much longer
	}
	return b.engine.run(ctx, work{sizes: s, dst: dst, scan: scan, updates: updates})
}

// test runs the self-test on a narrower variant, or the cone kernel, the first time that it is needed.
func (b *Backend) test(v variant) error {
	b.testing.Lock()
	defer b.testing.Unlock()
	if _, done := b.tested[v]; !done && (b.warnings == nil || v == coneVariant) {
		b.tested[v] = nil
		if check := selfTest(b.engine, v); !check.Passed() {
			b.tested[v] = fmt.Errorf("on %s %s: use another kernel, or the CPU", b.device.Name, check)
		}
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
