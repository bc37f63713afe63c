//go:build cgo && !darwin

package shaders

import (
	"cmp"
	"context"
	"sync"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// copiers are the contexts in which copies can overlap the kernels. A context runs its
// commands in order, so each direction has its own.
type copiers struct {
	once     sync.Once
	up, down *glctx.Context
	err      error
}

func (c *copiers) open(first *glctx.Context) error {
	c.once.Do(func() {
		c.up, c.err = first.Share()
		if c.err == nil {
			c.down, c.err = first.Share()
		}
	})
	return c.err
}

func (c *copiers) close() {
	for _, context := range []*glctx.Context{c.up, c.down} {
		if context != nil {
			context.Close()
		}
	}
}

// blockSlot holds a block's raw samples, first in main memory and then on the device.
type blockSlot struct {
	staging           glctx.Staging
	raw               glctx.Buffer
	arrived, unpacked glctx.Fence
}

// send starts the block's raw samples on their way. They keep their memory order and,
// if the shaders read it, their type.
func (b *block) send(ctx context.Context) error {
	slot := &b.e.blocks[b.e.sent%blockSlots]
	b.e.sent++
	// A block that was sent is not unpacked if its job is cancelled, so both fences count.
	if err := cmp.Or(slot.arrived.Wait(ctx), slot.unpacked.Wait(ctx)); err != nil {
		return err
	}
	raw := b.raw
	order, kind := raw.Order(), raw.Type
	if kind == array.Float16 || kind.Size() > 2 {
		kind = array.Float32
	}
	raw = raw.Permute(order)
	var parts []glctx.Part
	if kind == raw.Type {
		parts = b.e.loans.planes(raw)
	}
	if parts == nil {
		err := b.up.Stage(&slot.staging, raw.Len()*kind.Size(), glctx.Up, b.anywhere)
		if err == nil {
			err = pack(ctx, b.e.threads, array.New(slot.staging.Data, kind, raw.Shape), raw)
		}
		if err != nil {
			return err
		}
		parts = []glctx.Part{slot.staging.Whole()}
	}
	var back [3]int
	for i, axis := range order {
		back[axis] = i
	}
	b.slot, b.staged = slot, array.New(nil, kind, raw.Shape).Permute(back)
	b.up.Lap("")
	b.up.Send(&slot.raw, parts...)
	b.up.Lap("upload")
	return b.up.Mark(&slot.arrived)
}

// pack copies samples to an array in C order, which has their type or float32.
func pack(ctx context.Context, threads int, dst, src array.Array) error {
	const share = 1 << 18 // samples to a task
	step := ceilDiv(share, src.Shape[1]*src.Shape[2])
	return parallel.For(ctx, threads, ceilDiv(src.Shape[0], step), func(_, task int) error {
		from, to := task*step, min((task+1)*step, src.Shape[0])
		if dst.Type == src.Type {
			array.Copy(dst.Slice(0, from, to, 1), src.Slice(0, from, to, 1))
			return nil
		}
		for line := from * src.Shape[1]; line < to*src.Shape[1]; line++ {
			src.Row(mem.Cast[float32](dst.Data)[line*src.Shape[2]:], line/src.Shape[1], line%src.Shape[1])
		}
		return nil
	})
}

// drain fetches a job's results once they are computed, straight into dst if the device reaches that.
func (e *glEngine) drain(ctx context.Context, j *job) (stats recon.Stats, err error) {
	dst, direct := e.loans.find(mem.Cast[byte](j.dst))
	parts := make([][]glctx.Part, len(j.bands))
	for i, band := range j.bands {
		if direct {
			for slice := range j.count {
				parts[i] = append(parts[i], dst.Cut(4*j.place(band, slice), 4*band.pixels()))
			}
			continue
		}
		if err := j.down.Stage(&band.staging, 4*j.count*band.pixels(), glctx.Down, j.anywhere); err != nil {
			return stats, err
		}
		parts[i] = []glctx.Part{band.staging.Whole()}
	}
	counts, err := j.fetch(ctx, parts)
	if err != nil {
		return stats, err
	}
	if counts[2*j.Blocks()] != j.number {
		return stats, e.context.Abandon()
	}
	if j.area.Min == j.Region.Min { // every sweep makes the same repairs
		stats.Add(j.rebinned)
		for block := range j.Blocks() {
			stats.Repaired += int64(counts[2*block])
			stats.Blank += int64(counts[2*block+1])
		}
	}
	if direct {
		return stats, nil
	}
	return stats, parallel.For(ctx, e.threads, len(j.bands)*j.count, func(_, task int) error {
		band, slice := j.bands[task/j.count], task%j.count
		copy(j.dst[j.place(band, slice):], mem.Cast[float32](band.staging.Data)[slice*band.pixels():][:band.pixels()])
		return nil
	})
}

// place returns where in dst a band of one of the job's slices starts.
func (j *job) place(b *band, slice int) int {
	return ((j.first+slice)*j.Region.Dy() + b.Min.Y - j.Region.Min.Y) * j.Region.Dx()
}

// fetch brings each band's totals to its parts, and returns the job's counts.
func (j *job) fetch(ctx context.Context, parts [][]glctx.Part) ([]uint32, error) {
	if err := j.down.Stage(&j.countsCopy, j.countBytes(), glctx.Down, j.anywhere); err != nil {
		return nil, err
	}
	j.down.After(ctx, &j.computed)
	j.down.Lap("")
	for i, band := range j.bands {
		j.down.Fetch(&band.totals, parts[i]...)
	}
	j.down.Lap("download")
	j.down.Fetch(&j.counts, j.countsCopy.Whole())
	var fetched glctx.Fence
	if err := j.down.Mark(&fetched); err != nil {
		return nil, err
	}
	// Even a cancelled call must not return while the device still writes to dst.
	return mem.Cast[uint32](j.countsCopy.Data), fetched.Wait(context.WithoutCancel(ctx))
}
