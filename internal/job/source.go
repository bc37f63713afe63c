package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/output/stage"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/stream/pipeline"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/internal/volume/unpack"
	"github.com/tomogl/tomogl/recon"
)

// source is a reader of some slices, and the subsets that it reads.
type source struct {
	prepare.Reader
	parts    []part
	unpacked []stack.Stack
	cone     *cone // nil for other beams
}

// part is a subset, and the reader's field that holds it or its unpacked copy.
type part struct {
	*subset.Subset
	field *stack.Stack
}

// newReader returns the reader of some of the file's views, rows and columns, as
// they are stored. It averages at most that many frames of each group of flats or darks.
func (j *Job) newReader(budget int64, views, rows []int, columns stack.Range, frames int) *source {
	const scratchShare = 8 // decoding may take this fraction of the budget
	s := &source{Reader: prepare.Reader{Signal: j.signal(), RowsPerSlice: 1, Flats: make([]stack.Stack, len(j.flats))}}
	across := subset.Count(columns.Start, columns.Stop)
	add := func(field *stack.Stack, from subset.Source, first []int) {
		p := part{subset.New(from, [3][]int{first, rows, across}, budget/scratchShare), field}
		*field, s.parts = p.Subset, append(s.parts, p)
	}
	some := func(from subset.Source) []int { return subset.Count(0, min(frames, from.Info().Shape[0])) }
	add(&s.Projections, j.projections, views)
	groups := make([]float64, len(j.flats))
	for i, flats := range j.flats {
		groups[i] = j.Scan.Flats[i].View
		add(&s.Flats[i], flats, some(flats))
	}
	if j.darks != nil {
		add(&s.Darks, *j.darks, some(*j.darks))
	}
	s.Knots = prepare.Knots(groups, views)
	return s
}

// newSource returns the reader of some slices, ready for the plan.
func (j *Job) newSource(budget int64, slices []int) *source {
	rows := make([]int, 0, len(slices)*j.rowBin)
	for _, slice := range slices {
		rows = append(rows, subset.Count(slice*j.rowBin, (slice+1)*j.rowBin)...)
	}
	s, columns := j.newRowSource(budget, rows), j.readColumns()
	s.RowsPerSlice = j.rowBin
	if columns.Len() != j.width {
		s.Steps = append(s.Steps, prepare.Bin{
			Start: j.columns.Start - columns.Start, Step: j.columns.Step, Width: j.width, Rows: j.rowBin, Columns: j.Bin,
		})
	}
	return s
}

// readColumns returns the file's columns that are read: from the first to the last that is used, the air's too.
func (j *Job) readColumns() stack.Range {
	columns := stack.Range{Start: j.columns.Start, Stop: j.columns.At(j.width*j.Bin-1) + 1}
	for _, air := range j.air {
		columns = stack.Range{Start: min(columns.Start, air.Start), Stop: max(columns.Stop, air.Stop)}
	}
	return columns
}

// airStep returns the step for lines that start at that column of the file.
func (j *Job) airStep(origin int) prepare.Air {
	return prepare.Air{Columns: expand(j.air, origin), Intensity: j.signal() == recon.Intensity}
}

// decoding returns the memory that reading takes. The parts are read in turn.
func (s *source) decoding() (most int64) {
	for _, p := range s.parts {
		most = max(most, p.Memory())
	}
	return most
}

func (s *source) close() (err error) {
	for _, copied := range s.unpacked {
		err = errors.Join(err, copied.Close())
	}
	return err
}

// unpack decodes once each part that the slabs would decode over and over. It
// returns the bytes of spare memory that the copies take.
func (j *Job) unpack(ctx context.Context, s *source, slabs []stack.Range, layout pipeline.Layout, spare, output int64) (used int64, err error) {
	if s.Frames != nil {
		return j.keepFrames(ctx, s, slabs, spare, output)
	}
	// Chunks that slabs merely straddle cost less to decode twice than to copy.
	const tolerated = 2
	ends := make([]int, len(slabs))
	for i, slab := range slabs {
		ends[i] = slab.Stop * s.RowsPerSlice
	}
	for _, p := range s.parts {
		if p.Repeats(ends) <= tolerated {
			continue
		}
		var copied stack.Stack
		if size := unpack.Bytes(p); size <= spare-used {
			copied, err = unpack.ToMemory(ctx, p)
			used += size
		} else {
			// The pipeline's buffers are not in use yet.
			copied, err = j.toScratch(ctx, p, spare-used+layout.Own, output)
		}
		if err != nil {
			return used, err
		}
		*p.field, s.unpacked = copied, append(s.unpacked, copied)
	}
	return used, nil
}

// scratchDir returns the folder for a scratch file, if it has room for that and for an output of that size.
func (j *Job) scratchDir(why string, size, output int64) (string, error) {
	dir, need := j.settings.Scratch, size
	switch {
	case dir != "":
	case j.settings.Output != "":
		dir, need = filepath.Dir(filepath.Clean(j.settings.Output)), size+output
	default:
		dir = os.TempDir()
	}
	if free, known := stage.FreeSpace(dir); known && free < need {
		return "", fmt.Errorf("%s; a scratch file in %s brings the disk space needed to %s, and only %s are free: "+
			"name another folder with --scratch, or raise --memory", why, dir, config.FormatBytes(need), config.FormatBytes(free))
	}
	return dir, nil
}

// toScratch copies a stack into a scratch file, leaving room for an output of that size.
func (j *Job) toScratch(ctx context.Context, from stack.Stack, budget, output int64) (stack.Stack, error) {
	size := unpack.Bytes(from)
	why := fmt.Sprintf("slabs would decode %s again and again, and its %s do not fit in memory", from.Info().Name, config.FormatBytes(size))
	dir, err := j.scratchDir(why, size, output)
	if err != nil {
		return nil, err
	}
	j.report.Note(fmt.Sprintf("scratch: %s, so it is unpacked once into a scratch file in %s", why, dir))
	const steps = 100
	return unpack.ToFile(ctx, from, dir, budget, func(done int64) { j.report.Progress("unpacking", int(done*steps/size), steps) })
}
