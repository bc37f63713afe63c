package decide

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/setting"
)

// SliceSettings returns those that say how corrected projections become slices, and nothing of the scan.
func SliceSettings() []*setting.Row {
	return []*setting.Row{
		setting.Method.Row, setting.Filter.Row, setting.Cutoff.Row, setting.Pad.Row, setting.Mask.Row,
		setting.Size.Row, setting.Thickness.Row, setting.ROI.Row, setting.Planes.Row, setting.Flip.Row, setting.Water.Row, setting.Metal.Row,
		setting.VoxelSize.Row, setting.Height.Row, setting.Origin.Row,
		setting.Iterations.Row, setting.Subsets.Row, setting.Strength.Row, setting.StrengthScale.Row,
		setting.Bounds.Row, setting.Support.Row, setting.Extent.Row, setting.Weights.Row, setting.AirLevel.Row, setting.Blur.Row,
	}
}

// Frames returns the recipe whose output is the corrected attenuation, with the axes (view, row, column).
func (r *Recipe) Frames() *Recipe {
	frames := *r
	frames.frames, frames.Unit, frames.Metal, frames.Settings = true, "", nil, ForFrames(r.Settings)
	if s := &frames.Selection; s.Free {
		s.Free, s.Height, s.Slices = false, s.Rows, setting.Span{Stop: s.Rows, Step: 1}
	}
	return &frames
}

// ForFrames returns the settings of a run that makes no slices. With those, --slices always counts the detector's rows.
func ForFrames(given setting.Values) setting.Values {
	for _, row := range SliceSettings() {
		given = row.Drop(given)
	}
	return given
}

func forFrames(given setting.Values) bool { return setting.Method.Source(given) == setting.Unused }

// Prepared returns what it takes to make the recipe's slices from its frames.
func (r *Recipe) Prepared() input.Prepared {
	s, whole := r.Selection, r.Trajectory
	t := s.sampled(whole)
	if s.Slices.Len() < s.Rows { // as only frames whose rows are slices of their own may be
		t = t.Sample(geometry.Sampling{Step: 1, Bin: 1, Count: t.Columns},
			geometry.Sampling{Start: s.Slices.Start, Step: s.Slices.Step, Bin: 1, Count: s.Slices.Len()})
	}
	p := input.Prepared{
		Settings: map[string]string{}, Binned: s.ColumnsPerPixel() * max(1, cmp.Or(r.Scan.Prepared, &input.Prepared{}).Binned),
		Angles: s.Angles, Energy: r.Scan.Energy, Distance: r.Scan.Distance, Applied: r.applied(), Reversed: r.Scan.Reversed,
	}
	state := func(row *setting.Row, value any) {
		if row.Source(r.Settings) != setting.Unused {
			p.Settings[row.Keyword()] = fmt.Sprint(value)
		}
	}
	state(setting.Signal.Row, survey.Attenuation)
	state(setting.OffsetAxis.Row, setting.OffsetAxis.In(r.Settings))
	state(setting.Geometry.Row, t.Beam)
	for _, row := range append([]*setting.Row{setting.SourceAxis.Row, setting.SourceDetector.Row}, benchRows...) {
		if !row.AtPreset(r.Settings) {
			state(row, row.Text(r.Settings))
		}
	}
	if t.Measured() {
		p.Poses = input.PosesOf(t)
		return p
	}
	if whole.Tilt != 0 {
		state(setting.Tilt.Row, r.Tilt)
	}
	// The center holds in the middle row, which the rows that are left over by the bins move.
	state(setting.Center.Row, s.inLine(r.Center+axissearch.Drift(whole.Tilt/degree, float64(s.Rows*s.RowBin-whole.Rows)/2*whole.Aspect())))
	state(setting.CenterRow.Row, geometry.Sampling{Step: 1, Bin: s.RowBin}.Place(r.centerRow())-float64(s.Slices.Start))
	pixel := setting.PixelOf(t.PixelWidth, t.PixelHeight)
	if t.Rows == 1 {
		pixel.Height = 0
	}
	if r.VoxelSize > 0 {
		state(setting.PixelSize.Row, pixel)
	} else {
		p.Aspect, p.PitchRows = float64(pixel.Height/pixel.Width), t.Pitch/t.PixelHeight
	}
	if t.Pitch != 0 {
		all := slices.Concat(r.Scan.Angles, cmp.Or(r.Scan.Prepared, &input.Prepared{}).AngleSpan)
		p.AngleSpan = []float64{slices.Min(all), slices.Max(all)}
	}
	return p
}

// centerRow returns the file's row that the central ray meets, with the digits that were decided.
func (r *Recipe) centerRow() float64 {
	if row := setting.CenterRow.In(r.Settings); row.Word == "" {
		return row.Value
	}
	return geometry.Middle(r.Trajectory.Rows)
}

// shapesFrames reports whether a setting says how the stored samples become corrected projections.
func shapesFrames(row *setting.Row) bool {
	if row.Among(setting.Series.Name, setting.Steps.Name) { // a prepared step is one scan
		return false
	}
	return (row.Decisive() || row.Among(setting.InputGroup)) && !slices.Contains(SliceSettings(), row)
}

// applied returns the settings that the frames have had, in this run and in those that made its input.
func (r *Recipe) applied() map[string][]string {
	applied := map[string][]string{}
	if earlier := r.Scan.Prepared; earlier != nil {
		maps.Copy(applied, earlier.Applied)
	}
	for _, row := range setting.Table() {
		source := row.Source(r.Settings)
		inPoses := row == setting.Tilt.Row && r.Trajectory.Tilt != 0
		if inPoses || !shapesFrames(row) || source == setting.Unused || source == setting.Default && row.Of == nil {
			continue
		}
		texts := slices.Clone(applied[row.Keyword()])
		for _, text := range []string{row.Flag(r.given), row.Text(r.Settings)} {
			if _, err := row.State(r.given, text); err == nil && !slices.Contains(texts, text) {
				texts = append(texts, text)
				applied[row.Keyword()] = texts
			}
		}
	}
	return applied
}

// withoutApplied returns the given settings without those that a prepared scan has had, and the flags of those.
// So one config file serves prepare and recon.
func withoutApplied(scan *input.Source, given setting.Values) (_ setting.Values, flags []string, err error) {
	if scan.Prepared == nil {
		return given, nil, nil
	}
	// had returns the values that the scan has had of a setting.
	had := func(row *setting.Row) (values []setting.Values) {
		for _, text := range scan.Prepared.Applied[row.Keyword()] {
			if value, err := (setting.Values{}).With(row.Name, text); err == nil {
				values = append(values, value)
			}
		}
		return values
	}
	differs := func(row *setting.Row) bool {
		return row.Given(given) && had(row) != nil &&
			!slices.ContainsFunc(had(row), func(v setting.Values) bool { return row.Text(v) == row.Text(given) })
	}
	var repeated []*setting.Row
	for _, row := range setting.Table() {
		if !row.Decisive() || !shapesFrames(row) || row.Of != nil || !row.Given(given) || had(row) == nil {
			continue
		}
		if !slices.ContainsFunc(setting.Table(), func(r *setting.Row) bool { return (r == row || r.Of == row) && differs(r) }) {
			repeated = append(repeated, row)
			if !row.AtPreset(given) {
				flags = append(flags, "--"+row.Name+" "+row.Flag(given))
			}
			continue
		}
		// The other corrections remove only what they still find, and so does a search.
		addsUp := row.Among("phase", "shifts", "tilt", "hardening") && !row.AtPreset(given) && row.Text(given) != setting.Auto
		made := slices.IndexFunc(had(row), func(v setting.Values) bool {
			return !row.AtPreset(v) && (row.Text(v) != setting.Auto || row == setting.Shifts.Row)
		})
		if addsUp && made >= 0 {
			err = errors.Join(err, fmt.Errorf("%s was prepared with --%s %s, and other values would correct it a second time: "+
				"leave out --%[2]s, or start from the original scan", scan.Name, row.Name, row.Flag(had(row)[made])))
		}
	}
	return given.Only(func(row *setting.Row) bool { return !slices.Contains(repeated, cmp.Or(row.Of, row)) }), flags, err
}

// withPrepared returns the given settings, with those that a prepared scan states and the user has not spoken of.
func withPrepared(q inquiry) (given setting.Values, err error) {
	given = q.given
	if q.scan.Prepared == nil {
		return given, nil
	}
	for _, row := range append([]*setting.Row{
		setting.Signal.Row, setting.Center.Row, setting.OffsetAxis.Row, setting.Geometry.Row, setting.PixelSize.Row,
		setting.SourceAxis.Row, setting.SourceDetector.Row, setting.CenterRow.Row, setting.Tilt.Row,
		setting.Size.Row, setting.VoxelSize.Row, setting.Height.Row, setting.Origin.Row,
	}, benchRows...) {
		text := q.scan.Prepared.Settings[row.Keyword()]
		// Auto asks for a search where there is one, and else for the input's own.
		open := !row.Given(q.given) || !row.Searched && row.Preset == setting.Auto && row.AtPreset(q.given)
		if text == "" || !open || row.Source(q.given) == setting.Unused {
			continue
		}
		if given, err = row.State(given, text); err != nil {
			return given, fmt.Errorf("the metadata of %s are damaged: %s: %w; prepare it again", q.scan.Name, row.Name, err)
		}
		*q.decided, _ = row.State(*q.decided, text)
	}
	return given, nil
}
