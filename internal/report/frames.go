package report

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/report/preview"
)

// Frame is a stored frame, to be shown as it is.
type Frame struct {
	decide.Image
	ID, Title, Advice string
}

// readFrames returns a projection and a flat, unless the scan is a lone sinogram.
func readFrames(ctx context.Context, r *decide.Recipe) ([]Frame, error) {
	const longest = 640
	if r.Scan.Projections.Info().Shape[1] == 1 {
		return nil, nil
	}
	view := r.Selection.Views[0]
	raw, err := r.RawFrame(ctx, view, longest)
	if err != nil {
		return nil, err
	}
	frames := []Frame{{raw, "projection", fmt.Sprintf("Projection %d", view), "The object should lie within the frame."}}
	flat, err := r.RawFlat(ctx, longest)
	if flat.Samples != nil {
		frames = append(frames, Frame{flat, "flat", "Flat", "It should show the beam alone."})
	}
	return frames, err
}

func (f Frame) chart() (c *chart, err error) {
	picture, window := preview.Plain(f.Samples, f.Width)
	reach := func(samples int) (from, to float64) {
		return -float64(f.Step) / 2, (float64(samples) - 0.5) * float64(f.Step)
	}
	left, right := reach(f.Width)
	top, bottom := reach(len(f.Samples) / f.Width)
	c = &chart{
		ID: f.ID, Title: f.Title, X: across("column", left, right), Y: newScale("row", top, bottom, 0, plotHeight),
		Caption: "The samples as they are stored: " + window + ". " + f.Advice,
	}
	c.Image, err = dataURI(picture)
	return c, err
}
