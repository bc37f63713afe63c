package axissearch

import (
	"context"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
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
func (p probe) read(ctx context.Context, from sample.Reader, buffer *mem.Buffer) (prepare.Block, error) {
	from.Rotation = p.rotation
	var bands []stack.Range
	for _, top := range p.bands {
		bands = append(bands, stack.Range{Start: top, Stop: top + p.depth})
	}
	const perSample = 6 // bytes, with what package axis makes of it
	_, need := from.Reading(bands...)
	need += perSample * int64(len(bands)*len(p.views)) * int64(p.columns.Len())
	if err := sample.Afford(from.Resources, "the search for the axis", need, "--center and --tilt"); err != nil {
		return prepare.Block{}, err
	}
	sums, err := prepare.NewBlock(buffer, len(bands), len(p.views), p.columns.Len())
	if err != nil {
		return sums, err
	}
	clear(sums.Data)
	return sums, from.EachBand(ctx, p.views, bands, func(view, band int, line func(int) []float32) {
		sum := sums.Line(band, view)
		for row := bands[band].Start; row < bands[band].Stop; row++ {
			for k, value := range line(row)[p.columns.Start:p.columns.Stop] {
				sum[k] += value
			}
		}
	})
}
