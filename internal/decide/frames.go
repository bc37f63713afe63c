package decide

import (
	"context"
	"errors"
	"slices"

	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Image is some samples of a frame or a sinogram, to be looked at.
type Image struct {
	Samples []float32
	Width   int
	// Left is the file's column of its first sample, and Step is how many columns and lines apart its samples are.
	Left, Step int
}

// every returns indices below n, a step apart.
func every(step, n int) []int { return setting.Span{Stop: n, Step: step}.Indices() }

// stepFor returns the step that leaves at most so many of either length.
func stepFor(longest int, lengths ...int) int { return (slices.Max(lengths) + longest - 1) / longest }

// stored returns a stored array's image at one place on an axis: a frame or a sinogram.
func (r *Recipe) stored(ctx context.Context, from subset.Source, axis, place, longest int) (Image, error) {
	shape := from.Info().Shape
	step := stepFor(longest, shape[1-axis], shape[2])
	indices := [3][]int{every(step, shape[0]), every(step, shape[1]), every(step, shape[2])}
	indices[axis] = []int{place}
	samples, err := sample.Stored(ctx, from, r.Resources, indices)
	if err != nil {
		return Image{}, err
	}
	return Image{Samples: samples.Float32s(), Width: len(indices[2]), Step: step}, nil
}

// RawFrame returns one of the file's views as it is stored, with at most so many samples along a side.
func (r *Recipe) RawFrame(ctx context.Context, view, longest int) (Image, error) {
	return r.stored(ctx, r.signal.Input.Projections, 0, view, longest)
}

// RawFlat is RawFrame for the first flat that is used. It has no samples if there is none.
func (r *Recipe) RawFlat(ctx context.Context, longest int) (Image, error) {
	if len(r.signal.Input.Flats) == 0 {
		return Image{}, nil
	}
	group := r.signal.Input.Flats[0]
	return r.stored(ctx, group.Frames, 0, group.Used()[0], longest)
}

// RawSinogram returns one of the file's rows as it is stored, with the views in their own order.
func (r *Recipe) RawSinogram(ctx context.Context, row, longest int) (Image, error) {
	return r.stored(ctx, r.signal.Input.Projections, 1, row, longest)
}

// CorrectedFrame is RawFrame for the attenuation after every correction but that of rings, which needs all views.
func (r *Recipe) CorrectedFrame(ctx context.Context, view, longest int) (Image, error) {
	if r.Plan == nil || r.signal.unknown != nil {
		return Image{}, errors.New("frames cannot be corrected until the angles and the signal are known")
	}
	q, few := r.reopen(), *r
	views, height, _ := q.shape()
	first := max(0, min(view-1, views-3))
	s := &few.Selection
	s.Views = subset.Count(first, min(first+3, views))
	s.Angles, s.Columns.Stop = subset.Pick(r.Scan.Angles, s.Views), s.lastColumn()+1
	s.Bin, s.RowBin, s.Columns.Step = 1, 1, 1
	s.Width = s.Columns.Len()
	q.drop(setting.Rings.Row)
	few.Settings = *q.decided
	var err error
	if few.chain, err = decideChain(q, &few); err != nil {
		return Image{}, err
	}
	image := Image{Left: s.Columns.Start, Step: stepFor(longest, height, s.Width)}
	sinograms, _ := few.openSinograms(every(image.Step, height), 0)
	defer sinograms.Close()
	columns := every(image.Step, s.Width)
	image.Width = len(columns)
	err = sinograms.Each(ctx, func(sinogram []float32, _ recon.Scan) error {
		image.Samples = append(image.Samples, subset.Pick(sinogram[(view-first)*s.Width:], columns)...)
		return nil
	})
	return image, err
}
