// Package prepare turns stored frames into the slabs that a backend takes.
//
// A slab that needs only dark, flat and logarithm goes to the backend as it was
// read, since backends do those themselves. Any other is normalised to sinograms
// here and passed through a list of [Step]. Corrections that couple rows come
// before that, in [Frames].
package prepare

import (
	"context"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// Reader reads slabs, one at a time. All its stacks have the same rows and columns.
type Reader struct {
	Projections stack.Stack
	Signal      recon.Signal
	Darks       stack.Stack   // nil if there are none
	Flats       []stack.Stack // the groups
	Knots       []Knot        // how the groups make the flats of the views
	// FieldZingers, if not nil, is the threshold for zingers in the flats and darks, or 0 for an automatic one.
	FieldZingers *float64
	// Frames, if not nil, is where Projections come from.
	Frames *Frames
	// Steps change the normalised sinograms, in order.
	Steps []Step
	// RowsPerSlice is the number of rows that the steps make into one.
	RowsPerSlice int

	raw, frames, sums mem.Buffer
	work              [2]mem.Buffer
}

// Space is the memory of one slab, which is in use until its slices are computed.
type Space struct{ samples, fields mem.Buffer }

// Free gives the memory back.
func (s *Space) Free() {
	s.samples.Free()
	s.fields.Free()
}

// Free gives back the memory that all slabs share.
func (r *Reader) Free() {
	for _, buffer := range []*mem.Buffer{&r.raw, &r.frames, &r.sums, &r.work[0], &r.work[1]} {
		buffer.Free()
	}
	for _, c := range r.corrections() {
		c.free()
	}
}

// shapes returns the (rows, views, columns) of that many slices, as they are
// read and after the last step.
func (r *Reader) shapes(slices int) (first, last [3]int) {
	stored := r.Projections.Info().Shape
	first = [3]int{slices * r.RowsPerSlice, stored[0], stored[2]}
	last = first
	for _, step := range r.Steps {
		last = step.Shape(last)
	}
	return first, last
}

func volume(shape [3]int) int { return shape[0] * shape[1] * shape[2] }

// batch returns how many slices go through the steps together.
func (r *Reader) batch(slices int) int {
	const batchSamples = 2 << 20
	one, _ := r.shapes(1)
	least := 1
	if r.corrections() != nil {
		least = (parallel.Threads(0) + r.RowsPerSlice - 1) / r.RowsPerSlice
	}
	return min(slices, max(least, batchSamples/volume(one)))
}

// Memory returns the bytes of each Space, and those that the Reader holds
// besides, for slabs of that many slices.
func (r *Reader) Memory(slices int) (space, shared int64) {
	first, last := r.shapes(slices)
	raw, pixels := int64(volume(first))*int64(r.Projections.Info().Type.Size()), first[0]*first[2]
	if r.fields() > 0 {
		// Backends keep a second copy of each field, with the dark taken off.
		space, shared = int64(2*4*pixels*r.fields()), r.meanMemory(pixels)
	}
	if r.Frames != nil {
		shared += r.Frames.Memory(first[0])
	}
	if len(r.Steps) == 0 {
		return space + raw, shared
	}
	batch, _ := r.shapes(r.batch(slices))
	for _, c := range r.corrections() {
		shared += c.memory(batch[0])
	}
	return space + 4*int64(volume(last)), shared + raw + int64(min(len(r.Steps), len(r.work))*4*volume(batch))
}

// Read returns a slab of slices in space, and the repairs that were made already.
func (r *Reader) Read(ctx context.Context, space *Space, slices stack.Range) (recon.Scan, Repairs, error) {
	return r.ReadAround(ctx, space, slices, slices)
}

// ReadAround is Read for slabs that overlap: it counts only the repairs of the slab's own slices.
func (r *Reader) ReadAround(ctx context.Context, space *Space, slices, own stack.Range) (scan recon.Scan, found Repairs, err error) {
	rows := stack.Range{Start: slices.Start * r.RowsPerSlice, Stop: slices.Stop * r.RowsPerSlice}
	own = stack.Range{Start: own.Start - slices.Start, Stop: own.Stop - slices.Start}
	counted := stack.Range{Start: own.Start * r.RowsPerSlice, Stop: own.Stop * r.RowsPerSlice}
	if len(r.Steps) == 0 {
		return r.readRaw(ctx, &space.samples, &space.fields, rows, counted)
	}
	raw, found, err := r.readRaw(ctx, &r.raw, &space.fields, rows, counted)
	if err != nil {
		return scan, found, err
	}
	_, shape := r.shapes(slices.Len())
	all, err := newSinograms(&space.samples, shape)
	if err != nil {
		return scan, found, err
	}
	for i, part := range []stack.Range{{Stop: own.Start}, own, {Start: own.Stop, Stop: slices.Len()}} {
		repairs, err := r.processInBatches(ctx, all, raw, part)
		if err != nil {
			return scan, found, err
		}
		if i == 1 {
			found.Join(repairs)
		}
	}
	return recon.Scan{Samples: array.Of(all.Data, shape).Permute([3]int{1, 0, 2})}, found, nil
}

// processInBatches takes some slices of a slab from raw through the steps, into their place in dst.
func (r *Reader) processInBatches(ctx context.Context, dst Sinograms, raw recon.Scan, slices stack.Range) (found Repairs, err error) {
	for first, batch := slices.Start, r.batch(slices.Len()); first < slices.Stop; first += batch {
		end := min(first+batch, slices.Stop)
		repairs, err := r.process(ctx, dst.Rows(first, end), someRows(raw, first*r.RowsPerSlice, end*r.RowsPerSlice))
		if err != nil {
			return found, err
		}
		found.Add(repairs)
	}
	for _, c := range r.corrections() {
		c.collect(&found)
	}
	return found, nil
}

// readRaw reads some rows, and returns the repairs of the counted ones, which are numbered from the first.
func (r *Reader) readRaw(ctx context.Context, samples, fields *mem.Buffer, rows, counted stack.Range) (scan recon.Scan, found Repairs, err error) {
	info := r.Projections.Info()
	box := stack.Whole(info.Shape)
	box[1], scan.Signal = rows, r.Signal
	data, err := samples.Bytes(box.Len() * info.Type.Size())
	if err == nil {
		scan.Samples, err = r.Projections.Read(ctx, data, box)
	}
	if err != nil {
		return scan, found, err
	}
	if r.Frames != nil {
		return scan, total(r.Frames.found[rows.Start:][counted.Start:counted.Stop]), nil
	}
	byRow := make([]Repairs, rows.Len())
	err = r.readFields(ctx, &scan, fields, rows, byRow)
	return scan, total(byRow[counted.Start:counted.Stop]), err
}

// process normalises raw and takes it through the steps, into dst.
func (r *Reader) process(ctx context.Context, dst Sinograms, raw recon.Scan) (recon.Stats, error) {
	src, stats, err := Normalize(ctx, &r.work[0], raw)
	for i := 0; i < len(r.Steps) && err == nil; i++ {
		next := dst
		if i < len(r.Steps)-1 {
			if next, err = newSinograms(&r.work[(i+1)%2], r.Steps[i].Shape(src.Shape)); err != nil {
				break
			}
		}
		src, err = next, r.Steps[i].Apply(ctx, next, src)
	}
	return stats, err
}

// Normalize returns the attenuation of a scan in buffer, with its invalid samples repaired.
func Normalize(ctx context.Context, buffer *mem.Buffer, scan recon.Scan) (Sinograms, recon.Stats, error) {
	shape := scan.Samples.Shape
	dst, err := newSinograms(buffer, [3]int{shape[1], shape[0], shape[2]})
	if err != nil {
		return dst, recon.Stats{}, err
	}
	stats, err := cpu.Normalize(ctx, dst.Data, scan, 0)
	return dst, stats, err
}

// someRows returns the view of a scan's rows from start up to but without stop.
func someRows(scan recon.Scan, start, stop int) recon.Scan {
	part := someFields(scan, start*scan.Samples.Shape[2], stop*scan.Samples.Shape[2])
	part.Samples = scan.Samples.Slice(1, start, stop, 1)
	return part
}

// someFields returns a scan without samples, that has some pixels of another's dark and flats.
func someFields(scan recon.Scan, from, to int) recon.Scan {
	part := recon.Scan{Signal: scan.Signal}
	if scan.Dark != nil {
		part.Dark = scan.Dark[from:to]
	}
	for _, flat := range scan.Flats {
		part.Flats = append(part.Flats, recon.Flat{View: flat.View, Values: flat.Values[from:to]})
	}
	return part
}
