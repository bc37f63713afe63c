package project

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/simulate"
	"github.com/tomogl/tomogl/recon"
)

const usualViews = 360 // in a turn, or in the half of one

// Counts are a scan's views, rows and columns. Zero is the default.
type Counts struct{ Views, Rows, Columns int }

// design is a scan that is being settled.
type design struct {
	*Job
	Counts
	given setting.Values // with the defaults
	// grid is the volume's, with its slices padded to a square. Its Voxel is 0 until it is known.
	grid geometry.Grid
	// perPixel is set if no length is known.
	perPixel bool
}

// decide settles the plan, and the facts that go with the scan.
func (j *Job) decide(ctx context.Context, counts Counts) (err error) {
	shape := j.volume.Shape
	d := design{Job: j, Counts: counts, grid: geometry.Grid{Size: max(shape[1], shape[2]), Height: shape[0]}}
	switch height := setting.Height.In(j.settings); {
	case min(d.Views, d.Rows, d.Columns) < 0 || d.Views > recon.MaxViews || d.Rows > recon.MaxRows || d.Columns > recon.MaxColumns:
		return fmt.Errorf("--views must be 1 to %d, --rows 1 to %d, and --columns 1 to %d", recon.MaxViews, recon.MaxRows, recon.MaxColumns)
	case height != 0 && height != shape[0]:
		return fmt.Errorf("--height is %d, but %s has %s: leave it out, or give the detector's height with --rows",
			height, j.volume.Name, notice.Count(shape[0], "slice"))
	}
	j.Facts = input.Prepared{Binned: 1, Settings: map[string]string{}}
	if d.given, err = simulate.WithSource(j.settings); err != nil {
		return err
	}
	if err := d.decideLengths(); err != nil {
		return err
	}
	if err := d.decideAngles(ctx); err != nil {
		return err
	}
	t, err := d.decideDetector(ctx)
	if err != nil {
		return err
	}
	if j.plan, err = d.newPlan(t); err != nil {
		return err
	}
	return cmp.Or(d.stateFacts(t), contract.Of(j.plan).Projection.Check())
}

// ownVoxel returns the side of the volume's voxels and the distance between its slices in cm, or zeros.
// Another program's calibration counts only where lengths are in use, since its values are otherwise per pixel.
func (d *design) ownVoxel() (side, spacing float64, err error) {
	sides := d.stored.VoxelSize
	inUse := simulate.HasLengths(d.given) || setting.Vectors.In(d.given) != "" || setting.PixelSize.In(d.given).Width > 0
	switch given := float64(setting.VoxelSize.In(d.given)); {
	case given > 0:
		return given, given, nil
	case setting.PixelSize.In(d.given) == setting.NoPixel:
		return 0, 0, nil
	case len(sides) == 0 && inUse && d.volume.Files != nil:
		stated, err := input.VoxelSize(d.volume.Name, d.volume.Files)
		if sides = stated[:]; err == nil && !near(cmp.Or(stated[1], stated[2]), stated[2]) {
			err = fmt.Errorf("the slices of %s have pixels of %s by %s: resample them to squares",
				d.volume.Name, units.FormatLength(stated[2]), units.FormatLength(stated[1]))
		}
		if err != nil {
			return 0, 0, err
		}
	case len(sides) == 0:
		return 0, 0, nil
	}
	side = sides[len(sides)-1]
	if len(sides) < 3 || d.grid.Height == 1 || side == 0 {
		return side, side, nil
	}
	return side, cmp.Or(sides[0], side), nil
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-6*b }

// decideLengths settles the sizes of a voxel and a pixel. Where only one is known, a voxel is a pixel's image at the axis.
func (d *design) decideLengths() (err error) {
	if d.grid.Voxel, d.grid.Spacing, err = d.ownVoxel(); err != nil || setting.Vectors.In(d.given) != "" {
		return err
	}
	pixel, origin := setting.PixelSize.In(d.given), "as given"
	width, height := float64(pixel.Width), float64(pixel.Height)
	switch toAxis := setting.SourceAxis.In(d.given); {
	case width > 0:
	case d.grid.Voxel > 0 && toAxis > 0:
		width, origin = d.grid.Voxel*float64(setting.SourceDetector.In(d.given)/toAxis), "from the volume's voxels"
	case d.grid.Voxel > 0:
		width, origin = d.grid.Voxel, "from the volume's voxels"
	case simulate.HasLengths(d.given):
		width, origin = simulate.UsualPixel, "assumed"
	default:
		// The values of a binned reconstruction are per pixel of its scan.
		var made struct{ Bin int }
		_ = json.Unmarshal(d.stored.Settings, &made) // other volumes have no settings
		d.Facts.Binned, d.perPixel = max(1, made.Bin), true
		width = float64(d.Facts.Binned)
	}
	if height == 0 && d.grid.Spacing != d.grid.Voxel {
		height = width * d.grid.Spacing / d.grid.Voxel
	}
	d.given = setting.PixelSize.Set(d.given, setting.PixelOf(width, height), setting.Given)
	bench, err := d.given.Trajectory(d.grid.Size, d.grid.Height, nil)
	if err != nil {
		return err
	}
	d.fillVoxel(bench)
	if d.perPixel {
		d.log.Note("pixel size: none, so the values are taken to be per pixel (--pixel-size takes them per cm)")
		return nil
	}
	d.log.Note(fmt.Sprintf("pixel size: %s (%s), so the values are taken to be per cm, in voxels of %s",
		setting.PixelSize.In(d.given).Typed(), origin, units.FormatLength(d.grid.Voxel)))
	if bench.SourceAxis > 0 {
		d.log.Note(fmt.Sprintf("geometry: %s, with the axis %s and the detector %s from the source",
			bench.Beam, units.FormatLength(bench.SourceAxis), units.FormatLength(bench.SourceDetector)))
	}
	return nil
}

// fillVoxel gives voxels of no known size that of a pixel's image at the axis.
func (d *design) fillVoxel(t *geometry.Trajectory) {
	if d.grid.Voxel == 0 {
		d.grid.Voxel, d.grid.Spacing = t.AtAxis(t.PixelWidth), t.AtAxis(t.PixelWidth)
	}
}

func (d *design) decideAngles(ctx context.Context) error {
	options, views := d.given.Reading(), usualViews
	if setting.Vectors.In(d.given) != "" {
		return nil
	}
	if options.Angles == "" {
		turns := simulate.UsualTurns(d.given, float64(d.grid.Height)*d.grid.Spacing)
		if options.Angles, views = fmt.Sprintf("0:%g", 360*turns), usualViews*int(math.Ceil(turns)); cmp.Or(d.Views, views) > recon.MaxViews {
			return fmt.Errorf("a helix of this --pitch needs %g turns for %s, which is too many: raise it, or give --angles", turns, d.volume.Name)
		}
	}
	scan, err := input.Angles(ctx, options, cmp.Or(d.Views, views))
	if err != nil {
		return err
	}
	if d.Views != 0 && d.Views != len(scan.Angles) {
		return fmt.Errorf("--views is %d, but --angles %s has %d: leave out --views", d.Views, options.Angles, len(scan.Angles))
	}
	for _, warning := range scan.Warnings {
		d.log.Warn(warning)
	}
	d.files, d.Facts.Angles = append(d.files, scan.Files...), scan.Angles
	d.log.Note(fmt.Sprintf("angles: %s: %s", notice.Count(len(scan.Angles), "view"), scan.AngleSource))
	return nil
}

// decideDetector returns the trajectory, with a detector that holds the object where its size is not given.
func (d *design) decideDetector(ctx context.Context) (*geometry.Trajectory, error) {
	columns, rows := cmp.Or(d.Columns, d.grid.Size), cmp.Or(d.Rows, d.grid.Height)
	trial, err := simulate.Poses(ctx, d.given, columns, rows, d.Facts.Angles)
	if err != nil {
		return nil, err
	}
	t := trial.Trajectory
	if d.Views != 0 && d.Views != len(t.Angles) {
		return nil, fmt.Errorf("--views is %d, but --vectors has %d poses: leave out --views", d.Views, len(t.Angles))
	}
	d.fillVoxel(t)
	if _, _, d.grid.Origin, err = d.given.FreeGrid(t); err != nil {
		return nil, err
	}
	if d.Columns == 0 || d.Rows == 0 && d.free(t) {
		if columns, rows, err = d.fittingDetector(ctx, t); err != nil {
			return nil, err
		}
	}
	poses, err := simulate.Poses(ctx, d.given, columns, rows, d.Facts.Angles)
	for _, note := range poses.Notes {
		d.log.Note(note)
	}
	d.files = append(d.files, poses.Files...)
	return poses.Trajectory, err
}

// free reports whether the volume is anything but a slice for each row of a trajectory's detector.
func (d *design) free(t *geometry.Trajectory) bool {
	rows := t.RowGrid(d.grid.Size)
	return !t.Level() || setting.Origin.In(d.given).Set || t.Rows != d.grid.Height ||
		!near(rows.Voxel, d.grid.Voxel) || !near(rows.Spacing, d.grid.Spacing)
}

func (d *design) newPlan(t *geometry.Trajectory) (*recon.Plan, error) {
	g, shape := d.grid, d.volume.Shape
	s := recon.Settings{Trajectory: t, Size: g.Size, Mask: recon.MaskNone, Method: recon.Projection}
	// An odd number of pixels that pad a slice has one more at the end, and the volume's middle stays where it is.
	aside := geometry.Vector{float64((g.Size - shape[2]) % 2), -float64((g.Size - shape[1]) % 2)}.Times(g.Voxel / 2)
	switch free := d.free(t); {
	case !free && aside == geometry.Vector{}:
		return recon.NewPlan(s)
	case !near(g.Spacing, g.Voxel):
		return nil, fmt.Errorf("the slices of %s are %g voxels apart, so each needs a detector row of that height on a circle: "+
			"resample it to cubes for any other scan", d.volume.Name, g.Spacing/g.Voxel)
	case !free:
		g.Origin = t.RowGrid(g.Size).Origin
	}
	s.VoxelSize, s.Height, s.Origin = g.Voxel, g.Height, g.Origin.Plus(aside)
	plan, err := recon.NewPlan(s)
	if err != nil && !d.free(t) {
		err = fmt.Errorf("the sides of the slices of %s differ by an odd number, which takes a free grid: add a row or column of zeros (%w)", d.volume.Name, err)
	}
	return plan, err
}

// stateFacts records what recon needs to give the volume back.
func (d *design) stateFacts(t *geometry.Trajectory) error {
	state := func(row *setting.Row, value any) { d.Facts.Settings[row.Keyword()] = fmt.Sprint(value) }
	state(setting.Signal.Row, survey.Attenuation)
	for _, row := range append(simulate.BenchRows(), setting.Origin.Row) {
		if !row.AtPreset(d.given) && !row.IsPath && (row != setting.PixelSize.Row || !d.perPixel) {
			state(row, row.Text(d.given))
		}
	}
	state(setting.Geometry.Row, t.Beam)
	if d.free(t) {
		state(setting.Size.Row, d.grid.Size)
		if state(setting.Height.Row, d.grid.Height); !d.perPixel {
			state(setting.VoxelSize.Row, setting.Length(d.grid.Voxel))
		}
	}
	if t.Measured() {
		if d.Facts.Angles, d.Facts.Poses = t.Angles, input.PosesOf(t); t.Curved {
			state(setting.Detector.Row, setting.Curved)
		}
		return nil
	}
	if t.Beam == geometry.Cone {
		state(setting.CenterRow.Row, t.CenterRow())
	}
	upright, err := setting.Tilt.Drop(d.given).Trajectory(t.Columns, t.Rows, nil) // --center holds at the middle row
	if err == nil {
		state(setting.Center.Row, upright.Center)
	}
	return err
}
