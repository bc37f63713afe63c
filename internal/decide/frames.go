package decide

import (
	"context"
	"errors"
	"slices"

	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/subset"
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

// stored returns some indices of a stored array, in their logical order.
func (r *Recipe) stored(ctx context.Context, from subset.Source, indices [3][]int) ([]float32, error) {
	return from.Float32s(ctx, indices, r.Resources.Threads, r.Resources.Memory/8)
}

func (r *Recipe) storedFrame(ctx context.Context, from subset.Source, frame, longest int) (Image, error) {
	shape := from.Info().Shape
	step := stepFor(longest, shape[1], shape[2])
	columns := every(step, shape[2])
	samples, err := r.stored(ctx, from, [3][]int{{frame}, every(step, shape[1]), columns})
	return Image{Samples: samples, Width: len(columns), Step: step}, err
}

// RawFrame returns one of the file's views as it is stored, with at most so many samples along a side.
func (r *Recipe) RawFrame(ctx context.Context, view, longest int) (Image, error) {
	return r.storedFrame(ctx, r.signal.input.Projections, view, longest)
}

// RawFlat is RawFrame for the first flat that is used. It has no samples if there is none.
func (r *Recipe) RawFlat(ctx context.Context, longest int) (Image, error) {
	if len(r.signal.input.Flats) == 0 {
		return Image{}, nil
	}
	group := r.signal.input.Flats[0]
	return r.storedFrame(ctx, group.Frames, group.Used()[0], longest)
}

// RawSinogram returns one of the file's rows as it is stored, with the views in their own order.
func (r *Recipe) RawSinogram(ctx context.Context, row, longest int) (Image, error) {
	from := r.signal.input.Projections
	shape := from.Info().Shape
	step := stepFor(longest, shape[0], shape[2])
	columns := every(step, shape[2])
	samples, err := r.stored(ctx, from, [3][]int{every(step, shape[0]), {row}, columns})
	return Image{Samples: samples, Width: len(columns), Step: step}, err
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
	s.Angles, s.Columns.Stop = pick(r.Scan.Angles, s.Views), s.lastColumn()+1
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
	defer sinograms.close()
	columns := every(image.Step, s.Width)
	image.Width = len(columns)
	err = sinograms.each(ctx, func(sinogram []float32) error {
		image.Samples = append(image.Samples, pick(sinogram[(view-first)*s.Width:], columns)...)
		return nil
	})
	return image, err
}
