package project

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/decide/survey"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// The defaults, which are those of a phantom. Lengths are in cm.
const (
	usualViews                                       = 360
	usualSourceAxis, usualSourceDetector, usualPixel = 40, 90, 0.02
)

// decide settles the plan, and the facts that go with the scan.
func (j *Job) decide(ctx context.Context, views, columns int) error {
	shape, given := j.volume.Shape, j.settings
	switch {
	case shape[1] != shape[2]:
		return fmt.Errorf("%s has slices of %d x %d pixels: pad them to a square, with the axis in its middle",
			j.volume.Name, shape[2], shape[1])
	case views < 0 || views > recon.MaxViews || columns < 0 || columns > recon.MaxColumns:
		return fmt.Errorf("--views must be 1 to %d, and --columns 1 to %d", recon.MaxViews, recon.MaxColumns)
	}
	s := recon.Settings{
		Columns: columns, Size: shape[2], Mask: recon.MaskNone,
		Geometry: cmp.Or(setting.Geometry.In(given), recon.Parallel),
	}
	j.Facts = input.Prepared{Binned: 1, Settings: map[string]string{}}
	j.state(setting.Signal.Row, survey.Attenuation)
	j.state(setting.Geometry.Row, s.Geometry)
	err := j.decideLengths(&s)
	if err == nil {
		s.Angles, err = j.decideAngles(ctx, s.Geometry, views)
	}
	if err == nil && columns == 0 {
		s.Columns, err = j.fittingColumns(ctx, s)
	}
	if err == nil {
		s.Center = place(setting.Center.In(given), s.Columns)
		j.state(setting.Center.Row, s.Center)
		j.Facts.Angles = s.Angles
		j.plan, err = recon.NewPlan(s)
	}
	if err != nil {
		return err
	}
	return contract.Of(j.plan).Projection.Check()
}

func (j *Job) state(row *setting.Row, value any) { j.Facts.Settings[row.Keyword()] = fmt.Sprint(value) }

// place returns a position on a detector of that length, which is its middle unless it is given.
func place(given setting.Number, length int) float64 {
	if given.Word != "" {
		return recon.Middle(length)
	}
	return given.Value
}

func (j *Job) decideAngles(ctx context.Context, geometry recon.Geometry, views int) ([]float64, error) {
	options := j.settings.Reading()
	if options.Angles == "" {
		options.Angles = map[bool]string{true: input.UsualAngles, false: "0:360"}[geometry == recon.Parallel]
	}
	scan, err := input.Angles(ctx, options, cmp.Or(views, usualViews))
	if err != nil {
		return nil, err
	}
	if views != 0 && views != len(scan.Angles) {
		return nil, fmt.Errorf("--views is %d, but --angles %s has %d: leave out --views", views, options.Angles, len(scan.Angles))
	}
	for _, warning := range scan.Warnings {
		j.log.Warn(warning)
	}
	j.files = append(j.files, scan.Files...)
	j.log.Note(fmt.Sprintf("angles: %s: %s", notice.Count(len(scan.Angles), "view"), scan.AngleSource))
	return scan.Angles, nil
}

// decideLengths settles the pixel size, and a point source. A voxel is as wide as a pixel's image at the axis.
func (j *Job) decideLengths(s *recon.Settings) error {
	given, magnification := j.settings, 1.0
	if s.Geometry == recon.Parallel {
		for _, row := range []*setting.Row{setting.SourceAxis.Row, setting.SourceDetector.Row, setting.CenterRow.Row} {
			if !row.AtPreset(given) {
				return fmt.Errorf("--%s is for a beam from a point source: add --geometry cone or --geometry fan", row.Name)
			}
		}
	} else {
		s.SourceAxis = float64(cmp.Or(setting.SourceAxis.In(given), usualSourceAxis))
		s.SourceDetector = float64(cmp.Or(setting.SourceDetector.In(given), usualSourceDetector))
		magnification = s.SourceDetector / s.SourceAxis
		j.state(setting.SourceAxis.Row, setting.Length(s.SourceAxis))
		j.state(setting.SourceDetector.Row, setting.Length(s.SourceDetector))
	}
	voxels := j.stored.VoxelSize
	if s.Geometry == recon.Cone {
		if n := len(voxels); n == 3 && voxels[0] != voxels[2] {
			return fmt.Errorf("the slices of %s are %g voxels apart, and a cone needs them all", j.volume.Name, voxels[0]/voxels[2])
		}
		s.Rows = j.volume.Shape[0]
		row := place(setting.CenterRow.In(given), s.Rows)
		s.RowOffset = row - recon.Middle(s.Rows)
		j.state(setting.CenterRow.Row, row)
	}
	origin := "as given"
	switch s.PixelSize = float64(setting.PixelSize.In(given).Width); {
	case s.PixelSize > 0:
	case s.PixelSize == 0 && len(voxels) > 0:
		s.PixelSize, origin = voxels[len(voxels)-1]*magnification, "from the volume's voxels"
	case s.Geometry == recon.Parallel:
		// The values of a binned reconstruction are per pixel of its scan.
		var made struct{ Bin int }
		_ = json.Unmarshal(j.stored.Settings, &made) // other volumes have no settings
		j.Facts.Binned = max(1, made.Bin)
		s.PixelSize = float64(j.Facts.Binned)
		j.log.Note("pixel size: none, so the values are taken to be per pixel (--pixel-size takes them per cm)")
		return nil
	case s.PixelSize < 0:
		return fmt.Errorf("a %s beam needs --pixel-size as a length, such as 0.2mm", s.Geometry)
	default:
		s.PixelSize, origin = usualPixel, "assumed"
	}
	j.state(setting.PixelSize.Row, setting.Length(s.PixelSize))
	j.log.Note(fmt.Sprintf("pixel size: %s (%s), so the values are taken to be per cm, in voxels of %s",
		units.FormatLength(s.PixelSize), origin, units.FormatLength(s.PixelSize/magnification)))
	if s.Geometry != recon.Parallel {
		j.log.Note(fmt.Sprintf("geometry: %s, with the axis %s and the detector %s from the source",
			s.Geometry, units.FormatLength(s.SourceAxis), units.FormatLength(s.SourceDetector)))
	}
	return nil
}
