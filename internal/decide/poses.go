package decide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/input/vectors"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// readPoses reads those of --vectors or of a prepared scan, if there are any, and gives the scan their angles.
// It returns the notes to tell once the input is introduced.
func (q *inquiry) readPoses(ctx context.Context) (notes []string, err error) {
	views, rows, columns := q.shape()
	name, own, pixel := setting.Vectors.In(q.given), q.scan.Prepared, setting.PixelSize.In(q.given)
	detector := geometry.Setup{
		Beam: geometry.Beam(setting.Geometry.In(q.given)), Columns: columns, Rows: rows,
		Curved:     setting.Detector.In(q.given) == setting.Curved || q.scan.Bench.Curved && !setting.Detector.Given(q.given),
		PixelWidth: max(0, float64(pixel.Width)), PixelHeight: float64(pixel.Height),
	}
	var read vectors.Poses
	switch {
	case q.scan.Poses != nil:
		name, read.Trajectory = "the joined parts", q.scan.Poses
	case name != "":
		if detector.PixelWidth == 0 && (q.scan.PixelOnDetector || scannerOf(*q).PixelSize > 0) {
			detector.PixelWidth = cmp.Or(scannerOf(*q).PixelSize, q.scan.PixelSize)
			detector.PixelHeight = detector.PixelWidth * q.scan.Bench.Aspect
		}
		if err := q.given.CheckVectors(); err != nil {
			return nil, err
		}
		frames := vectors.Frames{Detector: detector, Views: views, Placement: q.scan.Placement}
		if read, err = input.ReadVectors(ctx, name, q.given.Reading(), frames); err != nil {
			return nil, fmt.Errorf("--vectors: %w", err)
		}
	case own != nil && own.Poses != nil && !setting.Vectors.Given(q.given):
		name = q.scan.Name
		if err := q.given.CheckPoses(name); err != nil {
			return nil, err
		}
		if read.Trajectory, err = own.Trajectory(detector, views); err != nil {
			return nil, fmt.Errorf("the poses of %s: %w", name, err)
		}
	default:
		return nil, nil
	}
	t := read.Trajectory
	const alike = 0.01
	if pixel.Width != 0 && max(math.Abs(float64(pixel.Width)/t.PixelWidth-1), math.Abs(float64(cmp.Or(pixel.Height, pixel.Width))/t.PixelHeight-1)) > alike {
		return nil, fmt.Errorf("%s gives the pixels a size of %s, which --pixel-size %s would contradict: leave out --pixel-size",
			name, setting.PixelOf(units.Tidy(t.PixelWidth), units.Tidy(t.PixelHeight)).Typed(), pixel.Typed())
	}
	scan := *q.scan
	scan.Angles, scan.AngleSource, scan.AngleError = t.Angles, "the poses of "+name, nil
	scan.AnglesGuessed, scan.GuessedUnit, scan.Bench.PitchRows = false, "", 0
	if read.RightHanded { // rows run against y
		scan.Reversed = [3]bool{1: true}
	}
	q.scan, q.poses = &scan, t
	for _, file := range read.Files {
		q.scan = q.scan.Guarding(file)
	}
	return read.Notes, nil
}

// tellPoses records what the poses take the place of, and notes the orbit that they are near to.
func tellPoses(q inquiry) {
	t := q.poses
	q.drop(setting.BenchRows()...)
	complete(q, setting.Geometry, recon.Geometry(t.Beam))
	complete(q, setting.PixelSize, setting.PixelOf(units.Tidy(t.PixelWidth), units.Tidy(t.PixelHeight)))
	if t.Curved {
		complete(q, setting.Detector, setting.Curved)
	}
	orbit := map[geometry.Orbit]string{
		geometry.Circle:       "near a circle",
		geometry.Helix:        fmt.Sprintf("near a helix with a pitch of %.4gmm", 10*t.Pitch),
		geometry.Laminography: fmt.Sprintf("near laminography at %.3g degrees", t.LaminoAngle/degree),
		geometry.Stack:        fmt.Sprintf("near a stack of %d circles", len(t.Circles())),
		geometry.Irregular:    "on an irregular orbit",
	}[t.Orbit]
	q.Notef("trajectory: %s of a %s beam, %s, with pixels of %.4gmm that are magnified %.4g times; values are in 1/cm",
		notice.Count(len(t.Angles), "pose"), t.Beam, orbit, 10*t.PixelWidth, t.Magnification())
}

// rowsCrossAxis reports whether the detector's rows run across a rotation axis, so that their ends may see air.
func (q inquiry) rowsCrossAxis() bool {
	const steep = 0.5
	return q.poses == nil || q.poses.Orbit != geometry.Irregular && math.Abs(q.poses.Pose(0).Column.Unit().Dot(q.poses.Axis())) < steep
}

// WriteVectors writes the poses of the input's own frames, in all its views, to the file that --save-vectors names.
func (r *Recipe) WriteVectors(w io.Writer) error {
	t, err := r.reopen().trajectory(setting.Number{Value: r.Center}, r.Tilt)
	if err != nil {
		return err
	}
	for range r.Scan.Turns {
		poses := t.Poses()
		for i, p := range poses {
			poses[i].Column, poses[i].Row = p.Row, p.Column.Times(-1)
		}
		if t, err = geometry.FromVectors(geometry.Setup{Beam: t.Beam, Columns: t.Rows, Rows: t.Columns}, poses); err != nil {
			return err
		}
	}
	return input.WriteVectors(w, setting.SaveVectors.In(r.Settings), t)
}

// checkSaveVectors refuses the poses of a scan that has none, and tells what the file will leave out.
func checkSaveVectors(q inquiry) error {
	name := setting.SaveVectors.In(q.given)
	switch {
	case name == "" || q.scan.Angles == nil:
		return nil
	case q.bench.Curved && q.scan.Turns%2 == 1:
		return errors.New("--save-vectors cannot describe a curved detector that lies on its side: leave it out")
	case !q.inCentimetres():
		q.Note("--save-vectors gives a pixel a width of 10 mm, so that its poses too give values per pixel")
	}
	if !setting.Shifts.AtPreset(q.given) {
		q.Note("--save-vectors leaves the shifts out of its poses: give --shifts beside --vectors")
	}
	if err := input.WriteVectors(io.Discard, name, q.bench); err != nil {
		return fmt.Errorf("--save-vectors: %w", err)
	}
	return nil
}
