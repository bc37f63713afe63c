// Package prepare turns stored frames into the slabs that a method reconstructs.
//
// A slab that needs only dark, flat and logarithm goes to the backend as it was
// read, since backends do those themselves. Any other is normalised here, and
// passes through a [Chain] of stages. The package knows no correction by name.
package prepare

import (
	"context"
	"errors"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Reader reads slabs of the rows that the chain makes, one slab at a time. It counts those rows from 0.
type Reader struct {
	stored *stored
	// frames makes the rows of the chain's head, and corrected is where they are read from. Both are nil without a head.
	frames    *frames
	corrected stack.Stack
	// release, unless it is nil, is told the row before which none of those is read again.
	release func(row int) error
	tail    *runner
	raw     mem.Buffer
	marker  *marker // nil unless the backend cannot tell what the request has marked
}

// NewReader returns the reader of a request. It holds no memory until it is used, and must then be closed.
func NewReader(in Input, r Request, resources limits.Resources) *Reader {
	head, tail := r.Chain.split()
	if r.Marks && len(head) > 0 && len(tail) == 0 {
		tail = Chain{Unchanged}
	}
	reader := &Reader{tail: newRunner(tail, resources.Threads)}
	if r.Marks && (len(tail) > 0 || in.FullScale > 0) {
		reader.marker = newMarker(tail, resources.Threads, in.FullScale)
	}
	if len(head) == 0 {
		reader.stored = newStored(in, r, resources)
		return reader
	}
	const workShare = 4 // the frames in the making may take this fraction of the budget
	wanted := r.Rows
	r.Rows = subset.Count(0, in.Projections.Info().Shape[1])
	reader.stored = newStored(in, r, resources)
	reader.frames = newFrames(reader.stored, head, wanted, resources.Memory/workShare)
	reader.corrected = reader.frames
	return reader
}

// Witness is shown samples as they are stored, one part at a time. It may be shown a part twice.
type Witness interface {
	// See takes some rows of the input, in those of the request's views and columns that start at firstView.
	See(ctx context.Context, scan recon.Scan, firstView int, rows []int) error
}

// Show has a witness see all that is read from now on.
func (r *Reader) Show(witness Witness) { r.stored.witness = witness }

// Close gives back the memory that all slabs share, and removes any scratch file.
func (r *Reader) Close() (err error) {
	r.raw.Free()
	r.tail.free()
	if r.marker != nil {
		r.marker.free()
	}
	r.stored.free()
	for _, p := range r.stored.parts() {
		err = errors.Join(err, p.Close())
	}
	if r.corrected != nil {
		err = errors.Join(err, r.corrected.Close())
	}
	return err
}

// Space is the memory of one slab, which is in use until its slices are computed.
type Space struct{ samples, fields, marks mem.Buffer }

// TakeFrom names where to ask first for the memory of the samples.
func (s *Space) TakeFrom(allocator mem.Allocator) { s.samples.From = allocator }

// Free gives the memory back.
func (s *Space) Free() {
	s.samples.Free()
	s.fields.Free()
	s.marks.Free()
}

// info describes what the tail of the chain reads.
func (r *Reader) info() stack.Info {
	if r.corrected != nil {
		return r.corrected.Info()
	}
	return r.stored.projections.Info()
}

// Grain returns a height of slabs at whose multiples reading is fastest.
func (r *Reader) Grain() int { return r.info().Chunk[1] / r.tail.chain.merge() }

// batch returns how many of a slab's rows are made by the tail together.
func (r *Reader) batch(height int) int {
	const batchSamples = 2 << 20
	shape, merge, least := r.info().Shape, r.tail.chain.merge(), 1
	if r.tail.chain.has(Sinograms) { // one for each thread
		least = (r.tail.threads + merge - 1) / merge
	}
	return min(height, max(least, batchSamples/(merge*shape[0]*shape[2])))
}

// Memory returns the bytes of each Space, and those that the Reader holds besides, for slabs of that height.
func (r *Reader) Memory(height int) (space, shared int64) {
	info, tail := r.info(), r.tail.chain
	rows, views, columns := height*tail.merge(), int64(info.Shape[0]), info.Shape[2]
	shared = r.stored.decodingMemory()
	switch {
	case r.frames != nil:
		shared += r.frames.memory(rows)
	case r.stored.fields() > 0:
		// Backends keep a second copy of each field, with the dark taken off.
		space = 2 * 4 * int64(rows*columns) * int64(r.stored.fields())
		shared += r.stored.meanMemory(rows * columns)
	}
	raw := int64(rows*columns) * views * int64(info.Type.Size())
	if r.marker != nil {
		space += int64(height*tail.width(columns)) * views
	}
	if len(tail) == 0 {
		return space + raw, shared
	}
	batch := r.batch(height) * tail.merge()
	blocks := int64(tail.blocks())
	if r.marker != nil {
		shared += markerBytes * int64(batch*columns) * views
	}
	shared += raw + blocks*4*int64(batch*columns)*views + tail.scratchMemory(batch, info.Shape[0], r.tail.threads)
	return space + 4*int64(height*tail.width(columns))*views, shared
}

// Read returns a slab in space. Slabs may overlap, so it counts only what was found in the slab's own rows.
func (r *Reader) Read(ctx context.Context, space *Space, slab, own stack.Range) (recon.Scan, Counts, error) {
	tail, spilled := r.tail.chain, mem.AllocatorOf(ctx)
	if r.raw.From, space.marks.From = spilled, spilled; r.frames != nil {
		r.frames.band.From = spilled
	}
	if len(tail) == 0 {
		scan, found, err := r.readSource(ctx, &space.samples, &space.fields, slab)
		if err == nil && r.marker != nil {
			scan.Unmeasured, err = r.unmeasured(ctx, space, scan.Samples.Shape, scan)
		}
		return scan, found(own), err
	}
	raw, found, err := r.readSource(ctx, &r.raw, &space.fields, tail.Needs(slab))
	if err != nil {
		return recon.Scan{}, nil, err
	}
	counts := found(tail.Needs(own))
	views, columns := raw.Samples.Shape[0], tail.width(raw.Samples.Shape[2])
	made, err := NewBlock(&space.samples, slab.Len(), views, columns)
	if err != nil {
		return recon.Scan{}, nil, err
	}
	own = own.From(slab.Start)
	for _, rows := range []stack.Range{{Stop: own.Start}, own, {Start: own.Stop, Stop: slab.Len()}} {
		for batch := range rows.Chunks(r.batch(rows.Len())) {
			found, err := r.runTail(ctx, made.Sinograms(batch), raw)
			if err != nil {
				return recon.Scan{}, nil, err
			}
			if rows == own {
				counts.Add(found)
			}
		}
	}
	sinograms := array.Of(made.Data, [3]int{slab.Len(), views, columns})
	scan := recon.Scan{Samples: sinograms.Permute([3]int{1, 0, 2})}
	if r.marker != nil {
		scan.Unmeasured, err = r.unmeasured(ctx, space, scan.Samples.Shape, raw)
	}
	return scan, counts, err
}

// readSource returns some of the rows that the tail reads, and what tells the counts of any of them.
func (r *Reader) readSource(ctx context.Context, samples, fields *mem.Buffer, rows stack.Range) (
	recon.Scan, func(counted stack.Range) Counts, error,
) {
	if r.frames == nil {
		found := r.stored.newTally(rows, r.tail.chain)
		scan, err := r.stored.read(ctx, samples, fields, found)
		return scan, found.sum, err
	}
	scan, err := readRows(ctx, r.stored.threads, r.corrected, samples, rows)
	if err == nil && r.release != nil {
		err = r.release(rows.Start)
	}
	return scan, func(counted stack.Range) Counts {
		counts := Counts{}
		for _, found := range r.frames.found[counted.Start:counted.Stop] {
			counts.Add(found)
		}
		return counts
	}, err
}

// runTail makes some of a slab's rows from the slab's source.
func (r *Reader) runTail(ctx context.Context, made Block, raw recon.Scan) (Counts, error) {
	rows := r.tail.chain.Needs(made.Rows)
	found := r.stored.newTally(rows, r.tail.chain)
	stats, err := r.tail.fromScan(ctx, made, SomeRows(raw, rows), found)
	counts := found.sum(rows)
	if r.frames == nil { // else they were counted as the frames were made
		counts.AddStats(stats)
	}
	return counts, err
}
