package decide

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// probe is some of the input's lines. Each band of rows is averaged into a sinogram.
type probe struct {
	views   []int
	bands   []int // their first rows
	depth   int
	columns stack.Range
	// rotation, if not nil, turns the frames first.
	rotation *correct.Rotation
}

// read returns the probe's attenuation in buffer, summed over the rows of each band.
func (p probe) read(ctx context.Context, from sampler, buffer *mem.Buffer) (prepare.Block, error) {
	var rows []int
	for band := range p.bands {
		rows = append(rows, subset.Count(p.needs(band))...)
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	_, _, width := from.shape()
	const perSample = 6 // bytes, with what package axis makes of it
	need := perSample*int64(len(p.bands)*len(p.views))*int64(p.columns.Len()) + from.batchMemory(len(rows)*width)
	if err := afford(from.resources, "the search for the axis", need, "--center and --tilt"); err != nil {
		return prepare.Block{}, err
	}
	sums, err := prepare.NewBlock(buffer, len(p.bands), len(p.views), p.columns.Len())
	if err != nil {
		return sums, err
	}
	clear(sums.Data)
	var space prepare.Space
	var work mem.Buffer
	defer space.Free()
	defer work.Free()
	for batch := range sums.Views.Chunks(framesAtOnce(len(rows) * width)) {
		lines, err := from.lines(ctx, &space, &work, p.views[batch.Start:batch.Stop], rows)
		if err != nil {
			return sums, err
		}
		err = parallel.For(ctx, from.resources.Threads, len(p.bands), func(_, band int) error {
			top, end := p.needs(band)
			at, _ := slices.BinarySearch(rows, top)
			dst := sums.Sinograms(stack.One(band)).Data[batch.Start*sums.Columns:]
			return p.sumBand(dst, lines.Sinograms(stack.Range{Start: at, Stop: at + end - top}), band)
		})
		if err != nil {
			return sums, err
		}
	}
	return sums, nil
}

// needs returns the rows of the input that a band is made of, from top up to but without end.
func (p probe) needs(band int) (top, end int) {
	top, end = p.bands[band], p.bands[band]+p.depth
	if p.rotation != nil {
		return p.rotation.Needs(top, end)
	}
	return top, end
}

// sumBand adds a band's rows in each view of src, which holds the rows that it needs, to the lines of dst.
func (p probe) sumBand(dst []float32, src prepare.Block, band int) error {
	width := src.Columns
	frame, upright := make([]float32, src.Rows.Len()*width), make([]float32, p.depth*width)
	for view := range src.Views.Len() {
		for row := range src.Rows.Len() {
			copy(frame[row*width:], src.Line(src.Rows.Start+row, view))
		}
		if p.rotation == nil {
			upright = frame
		} else if err := p.rotation.Apply(upright, frame, p.bands[band], p.bands[band]+p.depth); err != nil {
			return err
		}
		sum := dst[view*p.columns.Len():][:p.columns.Len()]
		for line := range slices.Chunk(upright, width) {
			for k, value := range line[p.columns.Start:][:len(sum)] {
				sum[k] += value
			}
		}
	}
	return nil
}
