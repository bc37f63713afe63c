package report

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/report/preview"
)

// Frame is a stored frame or a coarse sinogram, to be shown as it is.
type Frame struct {
	decide.Image
	// Down names what its lines are, and Shows what its samples are.
	ID, Title, Down, Shows, Advice string
}

// readFrames returns a projection and a flat, unless the scan is a lone sinogram.
func readFrames(ctx context.Context, r *decide.Recipe) ([]Frame, error) {
	const longest, stored = 640, "The samples as they are stored"
	if r.Scan.Projections.Info().Shape[1] == 1 {
		return nil, nil
	}
	view := r.Selection.Views[0]
	raw, err := r.RawFrame(ctx, view, longest)
	if err != nil {
		return nil, err
	}
	frames := []Frame{{raw, "projection", fmt.Sprintf("Projection %d", view), "row", stored, "The object should lie within the frame."}}
	flat, err := r.RawFlat(ctx, longest)
	if flat.Samples != nil {
		frames = append(frames, Frame{flat, "flat", "Flat", "row", stored, "It should show the beam alone."})
	}
	return frames, err
}

// fitFrames returns the pictures of a fit, which may be nil.
func fitFrames(fit *decide.Fit) []Frame {
	if fit == nil {
		return nil
	}
	return []Frame{
		{fit.Sinogram, "fitted", "Coarse sinogram", "view", "The row that is explained worst, filtered and without its mean", "The geometry is held against it."},
		{fit.Left, "unexplained", "Unexplained", "view", "What no volume explains of it", fmt.Sprintf(
			"All rows leave %.3g%%. Noise is harmless; traces of the object suggest motion, or a wrong geometry.", 100*fit.Unexplained)},
	}
}

func (f Frame) chart() (c *chart, err error) {
	picture, window := preview.Plain(f.Samples, f.Width)
	reach := func(samples int) (from, to float64) {
		return -float64(f.Step) / 2, (float64(samples) - 0.5) * float64(f.Step)
	}
	left, right := reach(f.Width)
	top, bottom := reach(len(f.Samples) / f.Width)
	c = &chart{
		ID: f.ID, Title: f.Title, X: across("column", left, right), Y: newScale(f.Down, top, bottom, 0, plotHeight),
		Caption: f.Shows + ": " + window + ". " + f.Advice,
	}
	c.Image, err = dataURI(picture)
	return c, err
}
