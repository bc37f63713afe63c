// Package prepare turns stored frames into the slabs that a backend takes.
//
// A slab that needs only dark, flat and logarithm goes to the backend as it was
// read, since backends do those themselves. Any other is normalised to sinograms
// here and passed through a list of [Step].
package prepare

import (
	"context"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/mem"
	"github.com/tomogl/tomogl/internal/stack"
	"github.com/tomogl/tomogl/recon"
)

// Reader reads slabs, one at a time. All its stacks have the same rows and columns.
type Reader struct {
	Projections stack.Stack
	Signal      recon.Signal
	Darks       stack.Stack   // nil if there are none
	Flats       []stack.Stack // the groups
	Knots       []Knot        // how the groups make the flats of the views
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
	return min(slices, max(1, batchSamples/volume(one)))
}

// Memory returns the bytes of each Space, and those that the Reader holds
// besides, for slabs of that many slices.
func (r *Reader) Memory(slices int) (space, shared int64) {
	first, last := r.shapes(slices)
	raw, pixels := int64(volume(first))*int64(r.Projections.Info().Type.Size()), first[0]*first[2]
	if r.fields() > 0 {
		// Backends keep a second copy of each field, with the dark taken off.
		space, shared = int64(2*4*pixels*r.fields()), meanMemory(r.fieldStacks(), pixels)
	}
	if len(r.Steps) == 0 {
		return space + raw, shared
	}
	batch, _ := r.shapes(r.batch(slices))
	return space + 4*int64(volume(last)), shared + raw + int64(min(len(r.Steps), len(r.work))*4*volume(batch))
}

// Read returns a slab of slices in space, and the repairs that were made already.
func (r *Reader) Read(ctx context.Context, space *Space, slices stack.Range) (scan recon.Scan, stats recon.Stats, err error) {
	rows := stack.Range{Start: slices.Start * r.RowsPerSlice, Stop: slices.Stop * r.RowsPerSlice}
	if len(r.Steps) == 0 {
		scan, err = r.readRaw(ctx, &space.samples, &space.fields, rows)
		return scan, stats, err
	}
	raw, err := r.readRaw(ctx, &r.raw, &space.fields, rows)
	if err != nil {
		return scan, stats, err
	}
	_, shape := r.shapes(slices.Len())
	all, err := newSinograms(&space.samples, shape)
	if err != nil {
		return scan, stats, err
	}
	for first, batch := 0, r.batch(slices.Len()); first < slices.Len(); first += batch {
		end := min(first+batch, slices.Len())
		repairs, err := r.process(ctx, all.Rows(first, end), someRows(raw, first*r.RowsPerSlice, end*r.RowsPerSlice))
		if err != nil {
			return scan, stats, err
		}
		stats.Add(repairs)
	}
	return recon.Scan{Samples: array.Of(all.Data, shape).Permute([3]int{1, 0, 2})}, stats, nil
}

func (r *Reader) readRaw(ctx context.Context, samples, fields *mem.Buffer, rows stack.Range) (recon.Scan, error) {
	info := r.Projections.Info()
	box := stack.Whole(info.Shape)
	box[1] = rows
	data, err := samples.Bytes(box.Len() * info.Type.Size())
	if err != nil {
		return recon.Scan{}, err
	}
	scan := recon.Scan{Signal: r.Signal}
	if scan.Samples, err = r.Projections.Read(ctx, data, box); err != nil {
		return scan, err
	}
	return scan, r.readFields(ctx, &scan, fields, rows)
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
	from, to := start*scan.Samples.Shape[2], stop*scan.Samples.Shape[2]
	part := recon.Scan{Samples: scan.Samples.Slice(1, start, stop, 1), Signal: scan.Signal}
	if scan.Dark != nil {
		part.Dark = scan.Dark[from:to]
	}
	for _, flat := range scan.Flats {
		part.Flats = append(part.Flats, recon.Flat{View: flat.View, Values: flat.Values[from:to]})
	}
	return part
}
