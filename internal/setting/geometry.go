package setting

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/format/units"
)

const degree = math.Pi / 180

// Trajectory returns that of whole frames, from the values alone: a caller first sets what its input states.
// Lengths are in cm, or in columns if there is no pixel size. A center that is no number is where the axis would be
// seen on a detector whose middle faces the source.
func (v Values) Trajectory(columns, rows int, angles []float64) (*geometry.Trajectory, error) {
	if err := v.needPixelSize(Pitch.Row); err != nil {
		return nil, err
	}
	pixel := PixelSize.In(v)
	s := geometry.Setup{
		Beam: geometry.Beam(Geometry.In(v)), Columns: columns, Rows: rows, Curved: Detector.In(v) == Curved,
		PixelWidth: cmp.Or(max(0, float64(pixel.Width)), 1), PixelHeight: float64(pixel.Height),
		Angles: angles, Center: geometry.Middle(columns),
		SourceAxis: float64(SourceAxis.In(v)), SourceDetector: float64(SourceDetector.In(v)), Pitch: float64(Pitch.In(v)),
		LaminoAngle: LaminoAngle.In(v) * degree, Slant: Slant.In(v) * degree, Tip: Tip.In(v) * degree, Tilt: Tilt.In(v).Value * degree,
	}
	if row := CenterRow.In(v); row.Word == "" {
		s.RowOffset = row.Value - geometry.Middle(rows)
	}
	if offset := float64(StageOffset.In(v)); offset != 0 {
		var err error
		if s, err = s.MoveStage(offset); err != nil {
			return nil, fmt.Errorf("--stage-offset is for a beam from a point source: %w, so give --center", err)
		}
	}
	if center := Center.In(v); center.Word == "" {
		s.Center = center.Value
	}
	if s.Tilt != 0 && s.RowOffset != 0 { // --center holds at the detector's middle row
		sin, cos := exact.Sincos(s.Tilt)
		s.Center += s.RowOffset * sin / cos * cmp.Or(s.PixelHeight, s.PixelWidth) / s.PixelWidth
	}
	return geometry.New(s)
}

// FreeGrid returns the fields of a free grid in a trajectory's unit. They are all zero unless a setting asks for one.
func (v Values) FreeGrid(t *geometry.Trajectory) (voxel float64, height int, origin geometry.Vector, err error) {
	point := Origin.In(v)
	for i, mm := range point.Millimetres {
		origin[i] = units.Tidy(mm / 10)
	}
	if voxel = float64(VoxelSize.In(v)); point.Set {
		voxel = cmp.Or(voxel, t.AtAxis(t.PixelWidth))
	}
	if !t.Measured() {
		err = v.needPixelSize(VoxelSize.Row, Origin.Row)
	}
	return voxel, Height.In(v), origin, err
}

// needPixelSize refuses lengths that have nothing to be compared with.
func (v Values) needPixelSize(rows ...*Row) error {
	for _, row := range rows {
		if !row.AtPreset(v) && PixelSize.In(v).Width <= 0 {
			return fmt.Errorf("--%s is in units of length, so it needs the pixel size: add --pixel-size, such as 0.65um", row.Name)
		}
	}
	return nil
}

// BenchRows returns the settings that poses take the place of.
func BenchRows() []*Row {
	return []*Row{
		Angles.Row, Endpoint.Row, AngleUnit.Row, Center.Row, SourceAxis.Row, SourceDetector.Row, CenterRow.Row,
		Pitch.Row, LaminoAngle.Row, Slant.Row, Tip.Row, StageOffset.Row, Tilt.Row,
	}
}

// CheckVectors refuses the settings that --vectors contradicts.
func (v Values) CheckVectors() error {
	if Vectors.In(v) == "" {
		return nil
	}
	return v.CheckPoses("--vectors")
}

// CheckPoses refuses the settings that poses from some source contradict.
func (v Values) CheckPoses(source string) (err error) {
	for _, row := range BenchRows() {
		if row.Given(v) && !row.AtPreset(v) {
			err = errors.Join(err, fmt.Errorf("%s gives each view's whole pose, which --%s would contradict: leave out --%[2]s", source, row.Name))
		}
	}
	return err
}
