package prepare

import (
	"context"
	"errors"
	"fmt"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/internal/volume/unpack"
	"github.com/tomogl/tomogl/recon"
)

// Keep prepares for fetching some slabs. It reads what they all share, and does once what they would do over and over.
func (f *Fetcher) Keep(ctx context.Context, slabs []Part, room Room) error {
	f.found = make([]Counts, f.rows.Len())
	if f.sinograms != nil {
		return errors.Join(f.keepSinograms(ctx, room), f.sinograms.Close())
	}
	fields := f.stored.newTally(f.chain.Needs(f.rows), nil)
	if err := f.window.open(ctx, fields); err != nil {
		return err
	}
	for i := range f.found {
		f.found[i] = fields.sum(f.chain.merged(stack.One(f.rows.Start + i)))
	}
	return f.unpack(ctx, slabs, room)
}

// unpack decodes once the part of the projections that the slabs would decode over and over.
func (f *Fetcher) unpack(ctx context.Context, slabs []Part, room Room) error {
	const tolerated = 2
	p := f.stored.projections
	info := p.Info()
	grain, work := info.Chunk, recon.FetchViews
	if len(f.chain) > 0 {
		work = f.work.views
	}
	grains := func(r stack.Range, axis int) int { return (r.Stop-1)/grain[axis] - r.Start/grain[axis] + 1 }
	hull, decoded := stack.Box{slabs[0].Views, f.chain.Needs(f.rows), {Stop: info.Shape[2]}}, 0
	for _, slab := range slabs {
		hull[0] = stack.Range{Start: min(hull[0].Start, slab.Views.Start), Stop: max(hull[0].Stop, slab.Views.Stop)}
		for views := range slab.Views.Chunks(work) {
			decoded += grains(views, 0) * grains(f.chain.Needs(slab.Rows), 1)
		}
	}
	if plain := grain[0] == 1 && !p.subset.Chunked(); plain || decoded <= tolerated*grains(hull[0], 0)*grains(hull[1], 1) {
		return nil
	}
	return f.stored.keepBox(ctx, hull, &room)
}

// keepBox decodes a box of the projections into a copy, which serves later reads.
func (s *stored) keepBox(ctx context.Context, hull stack.Box, room *Room) (err error) {
	const small = 16 << 20 // a small copy stays in memory
	p := s.projections
	var indices [3][]int
	for axis, r := range hull {
		indices[axis] = subset.Count(r.Start, r.Stop)
	}
	needed, kept := p.subset.Of(indices), keptPart{Stack: p.subset, box: hull}
	if unpack.Bytes(needed) <= min(small, room.Spare) {
		kept.copy, err = unpack.ToMemory(ctx, s.threads, needed)
		room.Spare -= unpack.Bytes(needed)
	} else {
		kept.copy, err = s.unpackToFile(ctx, needed, *room)
	}
	if err == nil {
		p.Stack = kept
	}
	return err
}

// keptPart is a stack with a copy of one box, which serves the reads that lie within it.
type keptPart struct {
	stack.Stack
	copy stack.Stack
	box  stack.Box
}

// Read implements [stack.Stack].
func (k keptPart) Read(ctx context.Context, threads int, buf []byte, box stack.Box) (array.Array, error) {
	if !k.box[0].Covers(box[0]) || !k.box[1].Covers(box[1]) {
		return k.Stack.Read(ctx, threads, buf, box)
	}
	return k.copy.Read(ctx, threads, buf, stack.Box{box[0].From(k.box[0].Start), box[1].From(k.box[1].Start), box[2]})
}

// Close implements [stack.Stack].
func (k keptPart) Close() error { return k.copy.Close() }

// sinogramMemory returns the bytes that it takes to read that many sinograms together, and correct one at a time.
func (f *Fetcher) sinogramMemory(height int) int64 {
	_, shared := f.sinograms.Memory(height)
	space, _ := f.sinograms.Memory(1)
	return shared + space*int64(height)
}

// keepSinograms corrects each row's sinogram, into a scratch file.
func (f *Fetcher) keepSinograms(ctx context.Context, room Room) error {
	const tallest = 64
	r, info := f.sinograms, f.stored.projections.Info()
	info.Type, info.Shape[1], info.Shape[2] = array.Float32, f.rows.Len(), f.chain.width(info.Shape[2])
	size := 4 * int64(stack.Whole(info.Shape).Len())
	why := fmt.Sprintf("a correction needs whole sinograms, and the slices need runs of views, of %s in all", units.FormatBytes(size))
	dir, err := room.Folder(size)
	if err != nil {
		return fmt.Errorf("%s; %w", why, err)
	}
	room.Notef("scratch: %s, so they go through a scratch file in %s", why, dir)
	file, err := unpack.NewFrameFile(info, dir)
	if err != nil {
		return err
	}
	f.corrected = file
	more := func(height int) int64 { return f.sinogramMemory(height) - f.sinogramMemory(1) }
	height, free := min(tallest, f.rows.Len()), room.Spare+room.Idle
	for height > 1 && more(height) > free/2 {
		height /= 2
	}
	var slabs []stack.Range
	for slab := range (stack.Range{Stop: f.rows.Len()}).Chunks(height) {
		slabs = append(slabs, slab)
	}
	room.Spare, room.Idle = free-more(height), 0
	if err := r.Keep(ctx, slabs, room); err != nil {
		return err
	}
	var fields, sinogram mem.Buffer
	defer fields.Free()
	defer sinogram.Free()
	made, err := NewBlock(&sinogram, 1, info.Shape[0], info.Shape[2])
	if err != nil {
		return err
	}
	for _, slab := range slabs {
		room.Progress("correcting sinograms", slab.Start, f.rows.Len())
		raw, found, err := r.readSource(ctx, &r.raw, &fields, r.tail.chain.Needs(slab))
		for row := slab.Start; row < slab.Stop && err == nil; row++ {
			made.Rows = stack.One(row - slab.Start)
			if f.found[row], err = r.runTail(ctx, made, raw); err != nil {
				break
			}
			f.found[row].Add(found(r.tail.chain.Needs(stack.One(row))))
			err = parallel.For(ctx, f.stored.threads, info.Shape[0], func(_, view int) error {
				return file.Write(view, row, made.Line(made.Rows.Start, view))
			})
		}
		if err != nil {
			return err
		}
	}
	room.Progress("correcting sinograms", f.rows.Len(), f.rows.Len())
	return nil
}
