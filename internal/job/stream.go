package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/stream/pipeline"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// Pass is one trip of some slices through the pipeline. Its Compute gets slabs
// that fit the job's plan, and its Store their positions in Slices.
type Pass struct {
	pipeline.Work
	// Task names the pass in the progress bar.
	Task string
	// Slices rise, and are counted from the file's row 0 in rows after binning.
	Slices []int
	// Apart, if not nil, tells before which positions in Slices a slab must end.
	Apart func(position int) bool
	// Backends are those that Compute uses, and Plan is the largest that it gives them.
	Backends []recon.Backend
	Plan     *recon.Plan
	// Memory and Disk are the bytes that Store needs.
	Memory, Disk int64
	// Parts, if not nil, divides Samples: a slab's results hold the first part of each slice, then the second.
	Parts []int

	exhibits  *exhibits // if not nil, takes its sinogram from the pass
	watchBeam bool      // warn of views that got no beam
}

// NewPass returns the pass that reconstructs some slices, still without its Store.
func NewPass(task string, backend recon.Backend, plan *recon.Plan, slices []int) Pass {
	p := Pass{Task: task, Slices: slices, Backends: []recon.Backend{backend}, Plan: plan}
	p.Samples = plan.Pixels()
	p.Compute = func(ctx context.Context, dst []float32, scan recon.Scan) (recon.Stats, error) {
		return backend.Reconstruct(ctx, dst, plan, scan)
	}
	return p
}

func (p Pass) backendMemory(height int) (sum int64) {
	for _, backend := range p.Backends {
		sum += backend.Memory(p.Plan, height)
	}
	return sum
}

// fit returns the source of a pass and its best layout, which may exceed the budget.
func (j *Job) fit(p Pass, budget int64) (*source, pipeline.Layout) {
	s := j.sourceFor(p, budget)
	demand := pipeline.Demand{Slices: len(p.Slices), Unit: 1, InFlight: 1, Grain: s.Projections.Info().Chunk[1] / s.RowsPerSlice}
	for _, backend := range p.Backends {
		about := backend.Describe()
		if demand.Unit = max(demand.Unit, about.Slab); len(p.Backends) == 1 {
			demand.InFlight = max(1, about.Calls)
		}
	}
	memory := func(height, rows int) (slab, shared int64) {
		slab, shared = s.Memory(rows)
		return slab + 4*int64(height)*int64(p.Samples), shared + s.decoding() + p.Memory + max(j.held, p.backendMemory(height))
	}
	if s.cone != nil {
		return s, s.cone.fit(demand, budget, memory)
	}
	demand.Memory = func(height int) (slab, shared int64) { return memory(height, height) }
	return s, pipeline.Fit(demand, budget)
}

// Afford returns an error, with the size that would do, unless each pass fits the memory budget.
func (j *Job) Afford(passes ...Pass) error {
	const mebibyte = 1 << 20
	enough := j.budget
	// Reading takes a share of the budget, so a larger one can need more again.
	for settled := false; !settled; {
		settled = true
		for _, p := range passes {
			if _, layout := j.fit(p, enough); layout.Bytes > enough {
				enough, settled = (layout.Bytes+mebibyte-1)/mebibyte*mebibyte, false
			}
		}
	}
	switch {
	case enough == j.budget:
		return nil
	case j.settings.Memory == 0:
		return fmt.Errorf("one slice needs %s of memory, and this machine or job has only %s to spare: ask for less with --bin, --roi or --views, "+
			"or insist with --memory %[1]s", config.FormatBytes(enough), config.FormatBytes(j.budget))
	}
	return fmt.Errorf("the memory budget is too small for one slice: --memory %s would do", config.FormatBytes(enough))
}

// driverMemory returns what a GL driver seems to hold. It makes slabs smaller,
// but is no ground for a refusal, since it changes from run to run.
func (j *Job) driverMemory(p Pass) int64 {
	const program = 32 << 20
	if !slices.ContainsFunc(p.Backends, func(b recon.Backend) bool { return b.Describe().Backend == "gpu" }) {
		return 0
	}
	return min(j.budget/4*3, max(0, limits.Resident()-program-j.held))
}

// Stream runs a pass in the memory budget, or as near to it as it can.
func (j *Job) Stream(ctx context.Context, p Pass) (timing pipeline.Timing, err error) {
	if len(p.Slices) == 0 {
		return timing, nil
	}
	budget := j.budget - j.driverMemory(p)
	s, layout := j.fit(p, budget)
	defer func() { err = errors.Join(err, s.close()) }()
	j.held = max(j.held, p.backendMemory(layout.Height))
	reader, slabs, reads := s.slabs(p, layout.Height)
	start := time.Now()
	copies, err := j.unpack(ctx, s, reads, layout, max(0, budget-layout.Bytes), p.Disk)
	if err != nil {
		return timing, err
	}
	unpacking := time.Since(start)
	limits.CapHeap(j.budget - layout.Own - copies)

	work, done := p.Work, 0
	work.Store = func(ctx context.Context, slab stack.Range, results []float32, repairs prepare.Repairs) error {
		if s.cone != nil {
			slab, results = s.cone.gather(slab, results)
		}
		err := p.Store(ctx, slab, results, repairs)
		done += slab.Len()
		j.report.Progress(p.Task, done, len(p.Slices))
		return err
	}
	j.report.Progress(p.Task, 0, len(p.Slices))
	timing, err = pipeline.Run(ctx, layout, j.watchBeam(p.exhibits.watch(reader, p), p, slabs), slabs, work)
	timing.Wall, timing.Read = timing.Wall+unpacking, timing.Read+unpacking
	return timing, err
}
