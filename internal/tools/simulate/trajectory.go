package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/input/vectors"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// The defaults of a scan that is made, in cm.
const (
	usualSourceAxis, usualSourceDetector = 40, 90
	UsualPixel                           = 0.02
)

// BenchRows returns the settings that describe the bench of a scan that is made, apart from its angles and its center.
func BenchRows() []*setting.Row {
	return []*setting.Row{
		setting.Geometry.Row, setting.SourceAxis.Row, setting.SourceDetector.Row, setting.PixelSize.Row, setting.CenterRow.Row,
		setting.Pitch.Row, setting.LaminoAngle.Row, setting.Slant.Row, setting.Tip.Row, setting.Tilt.Row, setting.StageOffset.Row,
		setting.Detector.Row, setting.Vectors.Row,
	}
}

// WithSource returns the settings with the usual distances of a point source, or refuses those that a beam without one has.
func WithSource(given setting.Values) (setting.Values, error) {
	const quarterTurn = 45                               // degrees, beyond which recon turns the frames
	if tilt := setting.Tilt.In(given); tilt.Word != "" { // there is none to find
		given = setting.Tilt.Drop(given)
	} else if math.Abs(tilt.Value) > quarterTurn {
		return given, fmt.Errorf("--tilt %v: give a number of degrees within %d", tilt, quarterTurn)
	}
	if setting.Vectors.In(given) != "" {
		return given, given.CheckVectors()
	}
	if cmp.Or(setting.Geometry.In(given), recon.Parallel) == recon.Parallel {
		for _, row := range []*setting.Row{setting.SourceAxis.Row, setting.SourceDetector.Row, setting.CenterRow.Row} {
			if !row.AtPreset(given) {
				return given, fmt.Errorf("--%s is for a beam from a point source: add --geometry cone or --geometry fan", row.Name)
			}
		}
		return given, nil
	}
	toAxis, toDetector := cmp.Or(setting.SourceAxis.In(given), usualSourceAxis), cmp.Or(setting.SourceDetector.In(given), usualSourceDetector)
	switch {
	case setting.PixelSize.In(given) == setting.NoPixel:
		return given, errors.New("a beam from a point source needs --pixel-size as a length, such as 0.2mm")
	case toDetector < toAxis:
		return given, errors.New("the detector is nearer to the source than the axis is: --source-detector must be at least --source-axis")
	}
	return setting.SourceDetector.Set(setting.SourceAxis.Set(given, toAxis, setting.Given), toDetector, setting.Given), nil
}

// HasLengths reports whether some settings need a pixel size to go with them.
func HasLengths(given setting.Values) bool {
	return setting.SourceAxis.In(given) != 0 || setting.Pitch.In(given) != 0 || setting.VoxelSize.In(given) != 0 || setting.Origin.In(given).Set
}

// UsualTurns returns how far a scan turns by default. A helix's object is so many cm tall.
func UsualTurns(given setting.Values, height float64) float64 {
	switch pitch := math.Abs(float64(setting.Pitch.In(given))); {
	case pitch > 0:
		return min(math.Ceil(height/pitch)+1, recon.MaxViews)
	case setting.SourceAxis.In(given) != 0 || setting.LaminoAngle.In(given) != 0:
		return 1
	}
	return 0.5
}

// Poses returns the trajectory of --vectors, or else that of the bench at some angles.
func Poses(ctx context.Context, given setting.Values, columns, rows int, angles []float64) (vectors.Poses, error) {
	name, pixel := setting.Vectors.In(given), setting.PixelSize.In(given)
	if name == "" {
		t, err := given.Trajectory(columns, rows, angles)
		return vectors.Poses{Trajectory: t}, err
	}
	return input.ReadVectors(ctx, name, given.Reading(), vectors.Frames{Detector: geometry.Setup{
		Beam: geometry.Beam(setting.Geometry.In(given)), Columns: columns, Rows: rows, Curved: setting.Detector.In(given) == setting.Curved,
		PixelWidth: max(0, float64(pixel.Width)), PixelHeight: float64(pixel.Height),
	}})
}

// Plan returns one that can project on a trajectory, whatever its orbit, into the grid of some settings.
func Plan(given setting.Values, t *geometry.Trajectory) (plan *recon.Plan, err error) {
	s := recon.Settings{Trajectory: t, Size: setting.Size.In(given), Mask: recon.MaskNone, Method: recon.Projection}
	if s.VoxelSize, s.Height, s.Origin, err = given.FreeGrid(t); err != nil {
		return nil, err
	}
	return recon.NewPlan(s)
}
