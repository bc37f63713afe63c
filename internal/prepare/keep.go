package prepare

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/unpack"
)

// Room is what a reader may use to keep rows between slabs.
type Room struct {
	// Spare is the memory beyond that of [Reader.Memory], and Idle is more that is free until the first slab is read.
	Spare, Idle int64
	// Folder returns the folder for a scratch file of that size.
	Folder func(size int64) (string, error)
	notice.Teller
}

// progressSteps is the total of the progress that Keep tells.
const progressSteps = 100

// Keep prepares for reading some slabs in turn. What they would decode or correct
// over and over is done once, and kept in memory or else in a scratch file. The slabs may then lie in the reader's own memory.
func (r *Reader) Keep(ctx context.Context, slabs []stack.Range, room Room) error {
	reads := make([]stack.Range, len(slabs))
	for i, slab := range slabs {
		reads[i] = r.tail.chain.Needs(slab)
	}
	if r.frames == nil {
		return r.stored.unpack(ctx, reads, room)
	}
	if f := r.frames; f.study != nil {
		if err := f.study.keep(ctx, f.window(stack.Range{Stop: len(f.rows)}), &room); err != nil {
			return err
		}
	}
	if r.frames.fitBand(reads, room) {
		return nil
	}
	return r.keepFramesInFile(ctx, reads, room)
}

// unpack decodes once each part that the reads would decode over and over.
func (s *stored) unpack(ctx context.Context, reads []stack.Range, room Room) error {
	// Chunks that slabs merely straddle cost less to decode twice than to copy.
	const tolerated = 2
	ends := make([]int, len(reads))
	for i, read := range reads {
		ends[i] = read.Stop
	}
	for _, p := range s.parts() {
		if p.subset.Repeats(ends) <= tolerated {
			continue
		}
		var copied stack.Stack
		var err error
		if size := unpack.Bytes(p); size <= room.Spare {
			copied, err = unpack.ToMemory(ctx, s.threads, p.subset)
			room.Spare -= size
		} else {
			copied, err = s.unpackToFile(ctx, p.subset, room)
		}
		if err != nil {
			return err
		}
		p.Stack = copied
	}
	return nil
}

func (s *stored) unpackToFile(ctx context.Context, from stack.Stack, room Room) (stack.Stack, error) {
	size := unpack.Bytes(from)
	why := fmt.Sprintf("slabs would decode %s again and again, and its %s do not fit in memory",
		from.Info().Name, units.FormatBytes(size))
	dir, err := room.Folder(size)
	if err != nil {
		return nil, fmt.Errorf("%s; %w", why, err)
	}
	room.Notef("scratch: %s, so it is unpacked once into a scratch file in %s", why, dir)
	return unpack.ToFile(ctx, s.threads, from, dir, room.Spare+room.Idle, func(done int64) {
		room.Progress("unpacking", int(done*progressSteps/size), progressSteps)
	})
}

// fitBand chooses how many corrected rows wait in memory for their slabs. It reports false if a file would be quicker.
func (f *frames) fitBand(reads []stack.Range, room Room) bool {
	// A band may decode this many times the rows that making all at once would:
	// so few that it need not grow, or so many that a file is quicker.
	good, tolerated := 1.25, 4.0
	for _, stage := range f.chain {
		if stage.Costly {
			tolerated = 2
		}
	}
	all, least := len(f.rows), 1
	for _, read := range reads {
		least = max(least, read.Len())
	}
	most := min(all, least+int(room.Spare/f.rowBytes()))
	once := float64(f.cost(reads, all))
	repeats := func(band int) float64 { return float64(f.cost(reads, band)) / once }
	band := min(least, all)
	for band < most && repeats(band) > good {
		band = min(most, band+max(least, band/4))
	}
	if repeats(band) > tolerated {
		return false
	}
	f.bandRows, f.bandless, f.lasting = band, band <= least, true
	for i := 1; i < len(reads); i++ {
		f.bandless = f.bandless && reads[i].Start >= reads[i-1].Stop
	}
	if band > 4*least { // the first slab is long in coming
		room.Notef("frames are corrected %d rows at a time, in %s of memory",
			band, units.FormatBytes(int64(band)*f.rowBytes()))
	}
	return true
}

// keepFramesInFile makes all the corrected rows, into a scratch file.
func (r *Reader) keepFramesInFile(ctx context.Context, reads []stack.Range, room Room) error {
	info := r.frames.Info()
	size := unpack.Bytes(r.frames)
	why := fmt.Sprintf("each corrected row needs many others, and the corrected frames' %s do not fit in memory",
		units.FormatBytes(size))
	dir, err := room.Folder(size)
	if err != nil {
		return fmt.Errorf("%s; %w", why, err)
	}
	room.Notef("scratch: %s, so they go through a scratch file in %s", why, dir)
	file, err := unpack.NewFrameFile(info, dir)
	if err != nil {
		return err
	}
	if r.corrected = file; slices.IsSortedFunc(reads, func(a, b stack.Range) int { return a.Start - b.Start }) {
		r.release = file.Release
	}
	var done int64
	return r.frames.make(ctx, stack.Range{Stop: info.Shape[1]}, file.Write, func(lines int) {
		done += int64(lines)
		room.Progress("correcting frames", int(done*progressSteps/(int64(info.Shape[0])*int64(info.Shape[1]))), progressSteps)
	})
}
