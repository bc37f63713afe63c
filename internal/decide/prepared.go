package decide

import (
	"fmt"

	"github.com/tomogl/tomogl/internal/decide/survey"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// SliceSettings returns those that say how corrected projections become slices, and nothing of the scan.
func SliceSettings() []*setting.Row {
	return []*setting.Row{
		setting.Method.Row, setting.Filter.Row, setting.Cutoff.Row, setting.Pad.Row, setting.Mask.Row,
		setting.Size.Row, setting.Thickness.Row, setting.ROI.Row, setting.Planes.Row,
		setting.Iterations.Row, setting.Strength.Row, setting.StrengthScale.Row,
		setting.Bounds.Row, setting.Support.Row, setting.Extent.Row,
	}
}

// Frames returns the recipe whose output is the corrected attenuation, with the axes (view, row, column).
func (r *Recipe) Frames() *Recipe {
	frames := *r
	frames.frames, frames.Beam.Unit = true, ""
	for _, row := range SliceSettings() {
		frames.Settings = row.Drop(frames.Settings)
	}
	return &frames
}

// Prepared returns what it takes to make the recipe's slices from its frames.
func (r *Recipe) Prepared() input.Prepared {
	s, b := r.Selection, r.Beam
	stated := map[string]string{}
	state := func(row *setting.Row, value any) { stated[row.Keyword()] = fmt.Sprint(value) }
	state(setting.Signal.Row, survey.Attenuation)
	state(setting.Center.Row, s.inLine(r.Center))
	state(setting.OffsetAxis.Row, setting.OffsetAxis.In(r.Settings))
	state(setting.Geometry.Row, b.Geometry)
	if b.PixelSize > 0 {
		state(setting.PixelSize.Row, setting.Length(b.PixelSize*float64(s.ColumnsPerPixel())))
	}
	if b.Divergent() {
		state(setting.SourceAxis.Row, setting.Length(b.SourceAxis))
		state(setting.SourceDetector.Row, setting.Length(b.SourceDetector))
	}
	if b.Geometry == recon.Cone {
		state(setting.CenterRow.Row, s.amongRows(b.CenterRow)-float64(s.Slices.Start))
	}
	return input.Prepared{
		Settings: stated, Binned: s.ColumnsPerPixel() * max(1, b.pixels), Angles: s.Angles,
		Energy: r.Scan.Energy, Distance: r.Scan.Distance,
	}
}

// withPrepared returns the given settings, with those that a prepared scan states and the user has not spoken of.
func withPrepared(q inquiry) (given setting.Values, err error) {
	given = q.given
	if q.scan.Prepared == nil {
		return given, nil
	}
	geometry := setting.Geometry.In(given)
	for _, row := range []*setting.Row{
		setting.Signal.Row, setting.Center.Row, setting.OffsetAxis.Row, setting.Geometry.Row, setting.PixelSize.Row,
		setting.SourceAxis.Row, setting.SourceDetector.Row, setting.CenterRow.Row,
	} {
		text := q.scan.Prepared.Settings[row.Keyword()]
		// Auto asks for a search where there is one, and else for the input's own.
		open := !row.Given(q.given) || !row.Searched && row.Value != "" && row.AtPreset(q.given)
		unused := geometry == recon.Parallel && row.Among("source-axis", "source-detector") ||
			geometry != "" && geometry != recon.Cone && row == setting.CenterRow.Row
		if text == "" || !open || unused {
			continue
		}
		if given, err = row.State(given, text); err != nil {
			return given, fmt.Errorf("the metadata of %s are damaged: %s: %w; prepare it again", q.scan.Name, row.Name, err)
		}
		*q.decided, _ = row.State(*q.decided, text)
	}
	return given, nil
}
