// Package cpu reconstructs slices on goroutines, with the same bits as package
// shaders gives on a GPU.
//
// Up to 32 slices go through the stages together, one in each vector lane. Their
// views are normalised, filtered and quantised a block at a time, and then
// backprojected a tile at a time. The Fourier method fills the lanes from one slice.
// The iterative methods run on a [recon.Projector].
package cpu

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/arith/trace"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// Options choose how a Backend works. None of them changes its results.
type Options struct {
	// Kernel is one of [Kernels]. Empty or "auto" means the fastest.
	Kernel string
	// Threads is the number of goroutines; 0 means one for each processor.
	Threads int
}

// Backend is the [recon.Backend] that runs on the CPU. It keeps its working
// memory from one call to the next, until Close.
type Backend struct {
	features isa.Features
	set      *vector.Set
	threads  int

	// A call uses every thread, so concurrent calls take turns and share these.
	busy                         sync.Mutex
	filtered, quantised, scratch mem.Buffer
	rebinner                     Rebinner
	merged                       []mergeSpace // one for each thread
}

// Kernels returns the names of the kernels that this processor runs, the
// fastest first: some of "avx512vnni", "avx512", "avx2" and "neon", and then "generic".
func Kernels() []string {
	var names []string
	for _, features := range isa.Kernels() {
		names = append(names, features.String())
	}
	return names
}

// New returns a backend, or an error if this processor cannot run the kernel.
func New(options Options) (*Backend, error) {
	features, found := isa.Named(options.Kernel)
	if options.Kernel == "" || options.Kernel == "auto" {
		features, found = isa.Kernels()[0], true
	}
	if !found {
		return nil, fmt.Errorf("this processor has no kernel %q: use auto, %s", options.Kernel, strings.Join(Kernels(), ", "))
	}
	b := &Backend{features: features, set: vector.Loops.For(features), threads: parallel.Threads(options.Threads)}
	b.rebinner.Threads = b.threads
	runtime.SetFinalizer(b, (*Backend).Close) // its buffers are outside the collected heap
	return b, nil
}

// Describe implements [recon.Backend].
func (b *Backend) Describe() recon.Description {
	return recon.Description{
		Backend: "cpu", Device: processorName(), Kernel: b.features.String(), Slab: b.set.Kernels[0].Lanes, Calls: 1,
	}
}

// Memory implements [recon.Backend].
func (b *Backend) Memory(plan *recon.Plan, rows int) int64 {
	if plan.Settings().Method.Iterative() {
		return b.solvingMemory(plan, rows)
	}
	tables := contract.Of(plan)
	if tables.Hierarchy != nil {
		return b.hierarchyMemory(plan, max(rows, 1))
	}
	if tables.General != nil {
		return b.generalMemory(plan, max(rows, 1))
	}
	views := tables.MostViews(rows)
	return b.rebinner.Memory(plan, rows, views) + b.circleMemory(tables.Only(contract.Span{To: views}), rows)
}

// circleMemory returns the bytes that the kernels of a square detector hold.
func (b *Backend) circleMemory(tables *contract.Tables, rows int) int64 {
	if tables.Linogram != nil {
		return newFourierLayout(tables, rows, b.threads).bytes()
	}
	if tables.Source != nil {
		return coneMemory(tables, rows, b.threads)
	}
	var filtered, quantised, scratch int
	for _, kernel := range b.set.Kernels {
		if kernel.Fewest <= rows { // a slab's last group may use any of these
			l := newLayout(tables, kernel, b.threads)
			filtered = max(filtered, l.filteredBytes())
			quantised = max(quantised, l.quantisedBytes())
			scratch = max(scratch, b.threads*l.scratchBytes())
		}
	}
	return int64(filtered + quantised + scratch)
}

// Close implements [recon.Backend].
func (b *Backend) Close() error {
	b.busy.Lock()
	defer b.busy.Unlock()
	b.filtered.Free()
	b.quantised.Free()
	b.scratch.Free()
	b.rebinner.Free()
	for i := range b.merged {
		b.merged[i].free()
	}
	return nil
}

// Reconstruct implements [recon.Backend].
func (b *Backend) Reconstruct(ctx context.Context, dst []float32, plan *recon.Plan, scan recon.Scan) (stats recon.Stats, err error) {
	if err := plan.Check(dst, scan); err != nil || len(dst) == 0 {
		return recon.Stats{}, err
	}
	b.busy.Lock()
	defer b.busy.Unlock()
	if plan.Settings().Method.Iterative() {
		return b.solve(ctx, dst, plan, scan)
	}

	w := workers{tables: contract.Of(plan), set: b.set, threads: b.threads, stages: map[string]time.Duration{}}
	w.trace = trace.From(ctx)
	slices, _ := w.tables.Slab(scan.FirstSlice, scan.FirstRow, len(dst)/plan.Pixels())
	defer w.tables.ClearUnseen(dst, slices)
	switch {
	case w.tables.General == nil:
	case w.tables.Hierarchy == nil:
		return b.runGeneral(ctx, dst, w, plan, scan)
	default:
		stats, err = b.runHierarchy(ctx, dst, w, plan, nil, scan)
		stats.Add(recon.Stats{Stages: w.stages})
		return stats, err
	}
	if w.tables.Rebin != nil {
		if scan, stats, err = b.rebinner.Rebin(ctx, plan, scan, slices, w.tables.ViewsOf(slices)); err != nil {
			return stats, err
		}
		w.tables = w.tables.Only(w.tables.ViewsOf(slices))
	}
	source := newLines(b.set, scan)
	switch {
	case w.tables.Linogram != nil:
		err = b.runFourier(ctx, dst, w, source)
	case w.tables.Hierarchy != nil:
		_, err = b.runHierarchy(ctx, dst, w, plan, source, scan)
	case w.tables.Source == nil:
		err = b.runGroups(ctx, dst, w, source)
	case !w.tables.IsCone() && len(dst) <= mostLoneFans*plan.Pixels():
		err = b.runLoneFans(ctx, dst, w, source)
	default:
		err = b.runCone(ctx, dst, w, source, scan)
	}
	stats.Add(source.stats())
	stats.Add(recon.Stats{Stages: w.stages})
	return stats, err
}

// runGroups reconstructs a parallel beam, as many slices at a time as a kernel has lanes.
func (b *Backend) runGroups(ctx context.Context, dst []float32, w workers, source *lines) error {
	pixels := w.tables.Region.Dx() * w.tables.Region.Dy()
	for first, rows := 0, len(dst)/pixels; first < rows; {
		kernel := b.kernelFor(rows - first)
		count := min(kernel.Lanes, rows-first)
		g, err := b.newGroup(w, newLayout(w.tables, kernel, b.threads), source, first, count)
		if err == nil {
			err = g.run(ctx, dst[first*pixels:][:count*pixels])
		}
		if err != nil {
			return err
		}
		first += count
	}
	return nil
}

// kernelFor returns the kernel with which to start on that many slices.
func (b *Backend) kernelFor(count int) vector.Kernel {
	return b.set.Kernels[slices.IndexFunc(b.set.Kernels, func(k vector.Kernel) bool { return k.Fewest <= count })]
}
