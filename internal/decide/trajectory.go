package decide

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/setting"
)

const fullTurn = "0:360"

// benchRows are the settings by which a scan departs from a circle with a square detector.
var benchRows = []*setting.Row{
	setting.Pitch.Row, setting.LaminoAngle.Row, setting.Slant.Row, setting.Tip.Row, setting.StageOffset.Row, setting.Detector.Row,
}

// withStatedBench adds to the given settings what the input states of its bench, unless the user has spoken.
// It gives laminography its full turn, and refuses a helix without angles.
func (q *inquiry) withStatedBench() (err error) {
	bench := q.scan.Bench
	state(q, setting.Pitch, setting.Length(units.Tidy(bench.Pitch)))
	state(q, setting.StageOffset, setting.Length(units.Tidy(bench.StageOffset)))
	state(q, setting.LaminoAngle, units.Tidy(bench.LaminoAngle))
	state(q, setting.Slant, units.Tidy(bench.Slant))
	state(q, setting.Tip, units.Tidy(bench.Tip))
	if bench.Curved {
		state(q, setting.Detector, setting.Curved)
	}
	switch {
	case !q.scan.AnglesGuessed:
	case setting.Angles.Source(q.given) == setting.Guessed:
		q.scan, err = overRange(*q, setting.Angles.In(q.given), "from the fit")
	case !setting.Pitch.AtPreset(q.given) || setting.Pitch.Searches(q.given) || q.pitchInRows() != 0:
		return fmt.Errorf("a helix has no default angles, and %s states none: give --angles, such as 0:1080 for three turns", q.scan.Name)
	case !setting.LaminoAngle.AtPreset(q.given) || setting.LaminoAngle.Searches(q.given):
		settle(*q, setting.Angles, fullTurn, setting.Assumed)
		q.scan, err = overRange(*q, fullTurn, "assumed for laminography")
	}
	return err
}

// state records what the input states, unless that is zero or the user has given the setting.
func state[T comparable](q *inquiry, key setting.Key[T], value T) {
	var zero T
	if value != zero && key.Source(q.given) != setting.Guessed && (!key.Given(q.given) || key.Searches(q.given)) {
		settle(*q, key, value, setting.Stated)
		if q.given = key.Complete(q.given, value); !key.Given(q.given) { // a search starts from it
			q.given = key.Set(q.given, value, setting.Stated)
		}
	}
}

// overRange returns the scan with its views spread over a range of degrees, for some reason.
func overRange(q inquiry, degrees, why string) (*input.Source, error) {
	views, _, _ := q.shape()
	turn, _ := angles.ParseRange(degrees)
	steps := max(1, q.scan.Steps)                                   // of which each has those angles
	list, _ := turn.List(views/steps, setting.Endpoint.In(q.given)) // only a step can be refused
	resolved, err := list.Resolve(angles.Degrees)
	scan := *q.scan
	scan.Angles, scan.AngleSource, scan.AnglesGuessed = slices.Repeat(resolved.Radians, steps), fmt.Sprintf("%s, in degrees (%s)", list.Source, why), false
	return &scan, err
}

// pitchInRows returns the pitch that the input states in rows, unless the user has given another.
func (q inquiry) pitchInRows() float64 {
	if setting.Pitch.Source(q.given) == setting.Guessed || setting.Pitch.Given(q.given) && !setting.Pitch.Searches(q.given) {
		return 0
	}
	return q.scan.Bench.PitchRows
}

// freeGrid reports whether the slices are a free grid's, and not one for each detector row.
func (q inquiry) freeGrid() bool {
	rows := []*setting.Row{setting.VoxelSize.Row, setting.Height.Row, setting.Origin.Row, setting.Pitch.Row, setting.LaminoAngle.Row}
	return q.poses != nil || q.pitchInRows() != 0 || slices.ContainsFunc(rows, func(row *setting.Row) bool { return !row.AtPreset(q.given) }) ||
		setting.Pitch.Searches(q.given) || setting.LaminoAngle.Searches(q.given)
}

// decideBench settles the geometry, but for the center and the tilt, and sets the inquiry's bench.
func (q *inquiry) decideBench(s Selection) (err error) {
	if q.poses != nil {
		q.bench = q.poses
		tellPoses(*q)
		return nil
	}
	if err := q.decideBeam(s); err != nil {
		return err
	}
	if q.bench, err = q.trajectory(setting.Center.In(q.given), 0); err != nil {
		return err
	}
	if q.pitchInRows() != 0 && q.inCentimetres() {
		settle(*q, setting.Pitch, setting.Length(q.bench.Pitch), setting.Stated)
	}
	tellBench(*q)
	return nil
}

// inCentimetres reports whether lengths are, and do not count the detector's pixels. The beam must be decided.
func (q inquiry) inCentimetres() bool { return setting.PixelSize.In(*q.decided).Width > 0 }

// trajectory returns that of the whole frames in all views, for a center and for a tilt in degrees.
func (q inquiry) trajectory(center setting.Number, tilt float64) (*geometry.Trajectory, error) {
	if q.poses != nil {
		return q.poses, nil
	}
	_, rows, columns := q.shape()
	values := setting.Tilt.Complete(setting.Center.Complete(*q.decided, center), setting.Number{Value: tilt})
	// A helix passes z = 0 in the middle of the scan from which a prepared one was made.
	views, prepared := q.scan.Angles, cmp.Or(q.scan.Prepared, &input.Prepared{})
	t, err := values.Trajectory(columns, rows, slices.Concat(views, prepared.AngleSpan))
	if err != nil {
		return nil, err
	}
	s := t.Setup
	if !q.inCentimetres() { // values stay per pixel of the detector, so binning does not change them
		s.PixelWidth = float64(max(1, prepared.Binned))
		s.PixelHeight = s.PixelWidth * cmp.Or(q.scan.Bench.Aspect, 1)
	}
	if q.scan.Turns%2 == 1 {
		s.PixelWidth, s.PixelHeight = s.PixelHeight, s.PixelWidth
	}
	if pitch := q.pitchInRows(); pitch != 0 {
		s.Pitch = units.Tidy(pitch * s.AtAxis(s.PixelHeight))
	}
	if t, err = geometry.New(s); err != nil {
		return nil, err
	}
	return t.Select(every(1, len(views))), nil
}

// turnsFrames reports whether a tilt is undone by turning the frames. Otherwise it is part of the poses.
func (q inquiry) turnsFrames() bool {
	return q.bench.Plain() || q.bench.Beam == geometry.Fan // each of whose rows must lie across the axis
}

// tellBench notes how the scan departs from a circle with a square detector.
func tellBench(q inquiry) {
	t, stater := q.bench, "as the file says"
	if source := q.scan.Bench.Source; source != "" {
		stater = "from " + source
	}
	length := func(x float64) string {
		if !q.inCentimetres() {
			return fmt.Sprintf("%.6g pixels", x)
		}
		return map[bool]string{true: "-"}[x < 0] + units.FormatLength(math.Abs(x))
	}
	var parts []string
	tell := func(row *setting.Row, format string, values ...any) {
		if !row.AtPreset(*q.decided) || row == setting.Pitch.Row && t.Pitch != 0 {
			parts = append(parts, fmt.Sprintf(format, values...)+" ("+q.origin(row, stater)+")")
		}
	}
	tell(setting.Pitch.Row, "a pitch of %s, or %.3g of the detector's height", length(t.Pitch), math.Abs(t.Pitch)/t.AtAxis(t.PixelHeight)/float64(t.Rows))
	tell(setting.LaminoAngle.Row, "a laminography angle of %g degrees", setting.LaminoAngle.In(*q.decided))
	tell(setting.StageOffset.Row, "the stage moved by %s", length(float64(setting.StageOffset.In(*q.decided))))
	tell(setting.Slant.Row, "a slant of %g degrees", setting.Slant.In(*q.decided))
	tell(setting.Tip.Row, "a tip of %g degrees", setting.Tip.In(*q.decided))
	tell(setting.Detector.Row, "a curved detector")
	if parts != nil {
		q.Notef("trajectory: %s, with %s", t.Orbit, strings.Join(parts, ", and "))
	}
}

// sampled returns the trajectory of the selected views, after the crop and the binning.
func (s Selection) sampled(t *geometry.Trajectory) *geometry.Trajectory {
	rows := geometry.Sampling{Step: 1, Bin: s.RowBin, Count: t.Rows / s.RowBin}
	if t.Rows == 1 { // a lone row is as high as a column is wide
		rows.Step = s.ColumnsPerPixel()
	}
	t = t.Select(s.Views).Sample(geometry.Sampling{Start: s.Columns.Start, Step: s.Columns.Step, Bin: s.Bin, Count: s.Width}, rows)
	if !t.Measured() {
		return t
	}
	// The orbit is that of the poses in use, as it is for a prepared scan.
	if refitted, err := geometry.FromVectors(t.Setup, t.Poses()); err == nil {
		return refitted
	}
	return t
}

// checkPitchSearch refuses one whose result would have no unit.
func checkPitchSearch(q inquiry) error {
	if setting.Pitch.Searches(q.given) && !q.inCentimetres() {
		return errors.New("--pitch is in units of length, so it needs the pixel size: add --pixel-size, such as 0.65um")
	}
	return nil
}
