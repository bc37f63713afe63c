//go:build cgo && !darwin

package shaders

import (
	"cmp"
	"context"
	"image"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/beam"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// glEngine streams scans through one device.
//
// A job is a band of a batch of slices. While the device works on one block of
// its views, goroutines stage the next ones and drain the job before it.
type glEngine struct {
	context *glctx.Context
	threads int
	source  func(name string, v variant) string

	downloads chan *glctx.Staging // those that no job holds

	submitting sync.Mutex // guards what follows, for the length of a job's submission
	uploads    [uploadSlots]*glctx.Staging
	uploaded   int
	jobs       uint32
	workspace
}

// eachEngine opens the devices in order until visit returns false. Each engine is visit's to close.
func eachEngine(threads int, visit func(engine) bool) error {
	return glctx.Each(func(context *glctx.Context) bool {
		e := &glEngine{context: context, threads: threads, source: source, downloads: make(chan *glctx.Staging, downloadSlots)}
		for i := range e.uploads {
			e.uploads[i] = context.NewStaging(false)
		}
		for range downloadSlots {
			e.downloads <- context.NewStaging(true)
		}
		return visit(e)
	})
}

func (e *glEngine) info() glctx.Info { return e.context.Info }
func (e *glEngine) close()           { e.context.Close() }

// job is the work that ends in one download.
type job struct {
	work
	first, count int           // slices of dst
	own, rows    contract.Span // the scan's rows that have their numbers, and all that they are made of
	band         image.Rectangle
	planes       *beam.Planes // nil for attenuation

	number    uint32
	tiles     int
	download  *glctx.Staging
	stopwatch glctx.Stopwatch
}

func (j *job) findRows() {
	if !j.IsCone() {
		j.scan.FirstRow, j.scan.FirstSlice = 0, 0
	}
	slices := contract.Span{From: j.first, To: j.first + j.count}.Shift(j.scan.FirstSlice)
	j.own, j.rows = slices.Shift(-j.scan.FirstRow), j.Rows(slices).Shift(-j.scan.FirstRow)
}

func (j *job) totalBytes() int { return 4 * j.count * j.band.Dx() * j.band.Dy() }

func (e *glEngine) run(ctx context.Context, w work) (recon.Stats, error) {
	var planes *beam.Planes
	if w.scan.Signal == recon.Intensity {
		planes = beam.Of(w.scan)
	}
	var (
		stats  recon.Stats
		adding sync.Mutex
		drains errgroup.Group
		err    error
	)
	for first, count := 0, len(w.dst)/(w.Region.Dx()*w.Region.Dy()); first < count; first += w.batch {
		for _, band := range w.bands() {
			j := &job{work: w, first: first, count: min(w.batch, count-first), band: band, planes: planes, download: <-e.downloads}
			j.findRows()
			if err = e.submit(ctx, j); err != nil {
				e.downloads <- j.download
				return stats, cmp.Or(drains.Wait(), err)
			}
			drains.Go(func() error {
				defer func() { e.downloads <- j.download }()
				own, err := e.drain(ctx, j)
				adding.Lock()
				defer adding.Unlock()
				stats.Add(own)
				return err
			})
		}
	}
	err = drains.Wait()
	return stats, err
}

// submit queues all of a job's commands.
func (e *glEngine) submit(ctx context.Context, j *job) error {
	e.submitting.Lock()
	defer e.submitting.Unlock()
	e.jobs++
	j.number = e.jobs
	if err := e.context.Do(func() error { return e.begin(j) }); err != nil {
		return err
	}
	for view := 0; view < len(j.Views); view += j.chunk {
		for row := j.rows.From; row < j.rows.To; row += j.run {
			views, rows := contract.Span{From: view, To: min(view+j.chunk, len(j.Views))}, contract.Span{From: row, To: min(row+j.run, j.rows.To)}
			upload := e.uploads[e.uploaded%uploadSlots]
			e.uploaded++
			staged, err := e.stage(ctx, upload, j.scan.Samples.Slice(0, views.From, views.To, 1).Slice(1, rows.From, rows.To, 1))
			if err == nil {
				err = e.context.Do(func() error { return e.addBlock(j, views, rows, upload, staged) })
			}
			if err != nil {
				return err
			}
		}
	}
	return e.context.Do(func() error { return e.end(j) })
}

// stage copies raw samples to an upload slot without gaps. They keep their
// memory order and, if the shaders read it, their type.
func (e *glEngine) stage(ctx context.Context, upload *glctx.Staging, raw array.Array) (array.Array, error) {
	order, kind := raw.Order(), raw.Type
	if kind == array.Float16 || kind.Size() > 2 {
		kind = array.Float32
	}
	raw = raw.Permute(order)
	if err := upload.Wait(); err != nil {
		return raw, err
	}
	if err := e.context.Do(func() error { return upload.Reserve(roundUp(raw.Len()*kind.Size(), 4)) }); err != nil {
		return raw, err
	}
	staged := array.New(upload.Data, kind, raw.Shape)
	const share = 1 << 18 // samples to a task
	step := ceilDiv(share, raw.Shape[1]*raw.Shape[2])
	err := parallel.For(ctx, e.threads, ceilDiv(raw.Shape[0], step), func(_, task int) error {
		from, to := task*step, min((task+1)*step, raw.Shape[0])
		if kind == raw.Type {
			array.Copy(staged.Slice(0, from, to, 1), raw.Slice(0, from, to, 1))
			return nil
		}
		for line := from * raw.Shape[1]; line < to*raw.Shape[1]; line++ {
			raw.Row(mem.Cast[float32](upload.Data)[line*raw.Shape[2]:], line/raw.Shape[1], line%raw.Shape[1])
		}
		return nil
	})
	var back [3]int
	for i, axis := range order {
		back[axis] = i
	}
	return staged.Permute(back), err
}

// drain waits for a job and copies its slices out.
func (e *glEngine) drain(ctx context.Context, j *job) (stats recon.Stats, err error) {
	if err := j.download.Wait(); err != nil {
		return stats, err
	}
	if err := e.context.Do(func() error { stats.Stages = j.stopwatch.Read(); return nil }); err != nil {
		return stats, err
	}
	totals, counts := mem.Cast[float32](j.download.Data[:j.totalBytes()]), mem.Cast[uint32](j.download.Data[j.totalBytes():])
	if counts[2*j.Blocks()] != j.number { // a driver need not report a reset
		return stats, glctx.ErrLost
	}
	if j.band.Min == j.Region.Min { // every band makes the same repairs
		for block := range j.Blocks() {
			stats.Repaired += int64(counts[2*block])
			stats.Blank += int64(counts[2*block+1])
		}
	}
	pixels := j.band.Dx() * j.band.Dy()
	return stats, parallel.For(ctx, e.threads, j.count, func(_, slice int) error {
		row := (j.first+slice)*j.Region.Dy() + j.band.Min.Y - j.Region.Min.Y
		copy(j.dst[row*j.Region.Dx():], totals[slice*pixels:][:pixels])
		return nil
	})
}
