//go:build cgo && !darwin

package shaders

import (
	"cmp"
	"context"
	"image"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/beam"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/trace"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/recon"
)

// queuedDispatches is how far the host may be ahead of the device. It bounds every
// wait, and so how long it takes to notice a hang or to stop.
const queuedDispatches = 4

// glEngine streams scans through one device.
//
// A job is a sweep of rows of a batch of slices. While the device works on one block
// of its views, the next ones are staged and sent, and the job before it is fetched.
type glEngine struct {
	context *glctx.Context
	threads int
	copiers copiers
	loans   loans

	idle chan *jobSlot // those that no job holds

	submitting sync.Mutex // guards what follows, for the length of a job's submission
	blocks     [blockSlots]blockSlot
	dispatches [queuedDispatches]glctx.Fence

	rebinner cpu.Rebinner

	jobs, sent, dispatched int // so far
	workspace
}

// eachEngine opens the devices in order until visit returns false. Each engine is visit's to close.
func eachEngine(threads int, visit func(engine) bool) error {
	return glctx.Each(func(context *glctx.Context) bool {
		e := &glEngine{context: context, threads: threads, idle: make(chan *jobSlot, jobSlots)}
		e.rebinner.Threads = threads
		for range jobSlots {
			e.idle <- new(jobSlot)
		}
		return visit(e)
	})
}

func (e *glEngine) info() glctx.Info   { return e.context.Info }
func (e *glEngine) messages() []string { return e.context.Messages() }
func (e *glEngine) failure() error     { return e.context.Failure() }
func (e *glEngine) canOverlap() bool   { return e.copiers.open(e.context) == nil }

func (e *glEngine) close() {
	e.rebinner.Free()
	e.copiers.close()
	e.context.Close()
}

// job is the work that ends in one download.
type job struct {
	work
	*jobSlot
	first, count int           // slices of dst
	slices       contract.Span // their numbers
	own, rows    contract.Span // the scan's rows whose repairs count, and all that they are made of
	rebinned     recon.Stats   // of the general backprojector's lines
	area         image.Rectangle
	beams        *beam.Planes // nil for attenuation
	trace        trace.Func

	number            uint32
	up, compute, down *glctx.Queue
}

func (j *job) findRows() {
	j.slices, j.scan.FirstRow = j.Slab(j.scan.FirstSlice, j.scan.FirstRow, j.count)
	j.slices = j.slices.Shift(j.first)
	j.own, j.rows = j.slices.Shift(-j.scan.FirstRow), j.Rows(j.slices).Shift(-j.scan.FirstRow)
	if j.General != nil { // it gets just its rows, with none left to repair
		j.rows = contract.Span{To: j.rows.Len()}
	}
}

func (e *glEngine) run(ctx context.Context, w work) (recon.Stats, error) {
	up, down := e.context, e.context
	if w.overlap {
		if err := e.copiers.open(e.context); err != nil {
			return recon.Stats{}, err
		}
		up, down = e.copiers.up, e.copiers.down
	}
	var (
		beams  *beam.Planes
		stats  recon.Stats
		adding sync.Mutex
		drains errgroup.Group
	)
	count := len(w.dst) / (w.Region.Dx() * w.Region.Dy())
	slices, _ := w.Slab(w.scan.FirstSlice, w.scan.FirstRow, count)
	defer w.ClearUnseen(w.dst, slices)
	if w.Rebin != nil && w.General == nil {
		rebinner := cpu.Rebinner{Threads: e.threads}
		defer rebinner.Free()
		var err error
		if w.scan, stats, err = rebinner.Rebin(ctx, w.plan, w.scan, slices, w.ViewsOf(slices)); err != nil {
			return stats, err
		}
		w.Tables = w.Only(w.ViewsOf(slices))
	}
	if w.scan.Signal == recon.Intensity && w.General == nil {
		beams = beam.Of(w.scan)
	}
	for first := 0; first < count; first += w.batch {
		for _, area := range divide(w.Region, w.sweep) {
			j := &job{
				work: w, jobSlot: <-e.idle, first: first, count: min(w.batch, count-first), area: area, beams: beams,
				trace: trace.From(ctx), up: up.NewQueue(), compute: e.context.NewQueue(), down: down.NewQueue(),
			}
			j.findRows()
			if err := e.submit(ctx, j); err != nil {
				e.retire(j)
				return recon.Stats{}, cmp.Or(drains.Wait(), err)
			}
			drains.Go(func() error {
				own, err := e.drain(ctx, j)
				times := e.retire(j)
				adding.Lock()
				defer adding.Unlock()
				stats.Add(own)
				stats.Add(times)
				return err
			})
		}
	}
	err := drains.Wait()
	return stats, err
}

// submit gives the device all of a job's blocks.
func (e *glEngine) submit(ctx context.Context, j *job) error {
	e.submitting.Lock()
	defer e.submitting.Unlock()
	e.jobs++
	j.number = uint32(e.jobs)
	if err := e.begin(j); err != nil {
		return err
	}
	var travelling *block // it is dispatched once the next is on its way
	for all := j.ViewsOf(j.slices); all.Len() > 0; {
		views := contract.Span{From: all.From, To: min(all.From+min(j.chunk, j.held()-j.firstHeld(all)), all.To)}
		all.From = views.To
		samples, err := e.samplesOf(ctx, j, views)
		if err != nil {
			return err
		}
		for row := j.rows.From; row < j.rows.To; row += j.run {
			next := &block{e: e, job: j, views: views, part: contract.Span{From: row, To: min(row+j.run, j.rows.To)}}
			next.raw = samples.Slice(1, next.part.From, next.part.To, 1)
			err := next.send(ctx)
			if err == nil && travelling != nil {
				err = travelling.dispatch(ctx)
			}
			if err != nil {
				return err
			}
			travelling = next
		}
	}
	if err := travelling.dispatch(ctx); err != nil {
		return err
	}
	// The job's number comes last, so that a reset which the driver does not report cannot pass for a result.
	j.compute.Fill(&j.counts, j.countBytes()-4, 4, j.number)
	return j.compute.Mark(&j.computed)
}

// samplesOf returns some of a job's views. Those of the general backprojector are rebinned now.
func (e *glEngine) samplesOf(ctx context.Context, j *job, views contract.Span) (array.Array, error) {
	if j.General == nil {
		return j.scan.Samples.Slice(0, views.From, views.To, 1), nil
	}
	rebinned, stats, err := e.rebinner.Rebin(ctx, j.plan, j.scan, j.slices, views)
	j.rebinned.Add(stats)
	return rebinned.Samples, err
}

// pace starts the commands so far, once the device has come near enough to them.
// Its watchdog times each such batch of commands.
func (e *glEngine) pace(ctx context.Context, q *glctx.Queue) error {
	fence := &e.dispatches[e.dispatched%queuedDispatches]
	e.dispatched++
	if err := cmp.Or(ctx.Err(), fence.Wait(ctx)); err != nil {
		return err
	}
	return q.Mark(fence)
}

// retire gives a job's slot to the next, and returns the times of its stages.
func (e *glEngine) retire(j *job) (times recon.Stats) {
	for _, q := range []*glctx.Queue{j.up, j.compute, j.down} {
		times.Add(recon.Stats{Stages: q.Times()})
	}
	e.idle <- j.jobSlot
	return times
}
