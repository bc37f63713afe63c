package decide

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

const degree = math.Pi / 180

// decidePlan settles the trajectory, the grid and the region, and makes their plan unless the angles are unknown.
func (r *Recipe) decidePlan(q inquiry) (err error) {
	s, tilt := r.Selection, r.Tilt
	if q.turnsFrames() {
		tilt = 0
	}
	if r.Trajectory, err = q.trajectory(setting.Number{Value: r.Center}, tilt); err != nil {
		return err
	}
	if s.Angles == nil {
		return r.sketchPlan(q)
	}
	settings := recon.Settings{
		Trajectory: s.sampled(r.Trajectory), OffsetAxis: setting.OffsetAxis.In(q.given), Method: setting.Method.In(q.given),
		Filter: setting.Filter.In(q.given), Cutoff: setting.Cutoff.In(q.given), Pad: setting.Pad.In(q.given), Size: setting.Size.In(q.given),
	}
	if setting.Mask.Given(q.given) {
		settings.Mask = setting.Mask.In(q.given)
	}
	if forFrames(q.given) && r.Trajectory.Orbit == geometry.Irregular { // frames need no weighting
		settings.Method = recon.Projection
	}
	if settings.VoxelSize, settings.Height, settings.Origin, err = q.decided.FreeGrid(settings.Trajectory); err != nil {
		return err
	}
	span := angleSpan(s.Angles)
	q.Notef("angles: %s from %.6g to %.6g degrees: %s",
		notice.Count(len(s.Angles), "view"), span[0], span[1], q.scan.AngleSource)
	switch {
	case settings.Size > 0:
	case q.freeGrid():
		whole, err := q.newPlan(settings)
		if err != nil {
			return err
		}
		settings.Size = whole.Grid().Size
	default:
		settings.Size = fieldOfView(s, r.Center, settings.OffsetAxis)
	}
	if settings.Region, err = decideRegion(q, settings.Size, r.support); err != nil {
		return err
	}
	settings.Iteration = iterationOf(*q.decided, settings.Size, r.support)
	if r.Plan, err = q.newPlan(settings); err != nil {
		return err
	}
	complete(q, setting.Mask, r.Plan.Settings().Mask)
	warnOfAngles(q, s, r.Plan)
	return r.takeGrid(q, r.Plan.Grid())
}

// sketchPlan settles as much of the grid as can be without the angles.
func (r *Recipe) sketchPlan(q inquiry) error {
	s := r.Selection
	grid := geometry.Grid{Height: cmp.Or(setting.Height.In(q.given), s.Rows), Voxel: float64(setting.VoxelSize.In(q.given))}
	grid.Size = cmp.Or(setting.Size.In(q.given), fieldOfView(s, r.Center, setting.OffsetAxis.In(q.given)))
	grid.Voxel = cmp.Or(grid.Voxel, r.Trajectory.AtAxis(r.Trajectory.PixelWidth*float64(s.ColumnsPerPixel())))
	if _, err := decideRegion(q, grid.Size, r.support); err != nil {
		return err
	}
	return r.takeGrid(q, grid)
}

// takeGrid records the voxels' size and the values' unit, and chooses the slices of a free grid.
func (r *Recipe) takeGrid(q inquiry, grid geometry.Grid) (err error) {
	voxel := fmt.Sprintf("%.6g pixels", grid.Voxel)
	if r.Unit = "1/pixel"; q.inCentimetres() {
		if r.Unit, r.VoxelSize = "1/cm", grid.Voxel; r.Trajectory.Magnification() != 1 {
			r.VoxelSize = units.Tidy(grid.Voxel)
		}
		voxel = units.FormatLength(r.VoxelSize)
	}
	if water := setting.Water.In(q.given); water > 0 {
		q.Notef("values: Hounsfield units, in which water's %g %s is 0 and air -1000", water, r.Unit)
		r.Unit = header.Hounsfield
	} else {
		q.drop(setting.Water.Row)
	}
	tellOfHand(q)
	if !r.Selection.Free {
		q.drop(setting.Height.Row, setting.Origin.Row)
		return nil
	}
	complete(q, setting.Height, grid.Height)
	q.Notef("grid: %d slices of %d x %[2]d voxels of %s, which --slices counts", grid.Height, grid.Size, voxel)
	r.Selection, err = r.Selection.inGrid(q, grid.Height)
	return err
}

// newPlan is [recon.NewPlan], whose errors name the method's flag, and the lengths of a point source.
func (q inquiry) newPlan(settings recon.Settings) (*recon.Plan, error) {
	plan, err := recon.NewPlan(settings)
	if err != nil {
		err = errors.New(strings.ReplaceAll(err.Error(), "the method ", "--method "))
	}
	if err != nil && !setting.SourceAxis.AtPreset(*q.decided) {
		err = fmt.Errorf("%w (--source-axis %s, --source-detector %s, --pixel-size %s, --size %s)", err,
			units.FormatLength(float64(setting.SourceAxis.In(*q.decided))), units.FormatLength(float64(setting.SourceDetector.In(*q.decided))),
			setting.PixelSize.In(*q.decided).Typed(), map[bool]string{true: fmt.Sprint(settings.Size), false: setting.Auto}[settings.Size > 0])
	}
	return plan, err
}

// decideRegion settles the part of a slice of that size that is made.
func decideRegion(q inquiry, size int, support *image.Alpha) (part image.Rectangle, _ error) {
	if thickness := setting.Thickness.In(q.given); thickness > size {
		return part, fmt.Errorf("--thickness %d is more than the slice's side, %d: it counts the slice's own pixels, after --bin; "+
			"--size makes the slice larger", thickness, size)
	}
	whole := wholeSlice(size, setting.Thickness.In(q.given))
	region := cmp.Or(setting.ROI.In(q.given), setting.Region{0, 0, size, whole.Dy()})
	if part = region.Rectangle().Add(whole.Min); !part.In(whole) {
		return part, fmt.Errorf("--roi %d,%d,%d,%d does not lie inside the slice of %d x %d pixels",
			region[0], region[1], region[2], region[3], size, whole.Dy())
	}
	if support != nil && support.Rect != image.Rect(0, 0, size, size) {
		return part, fmt.Errorf("--support %s has %d x %d pixels, and the slice has %d x %[4]d: make it the whole slice's size, "+
			"whatever --roi and --thickness say", setting.Support.In(q.given), support.Rect.Dx(), support.Rect.Dy(), size)
	}
	complete(q, setting.Size, size)
	complete(q, setting.ROI, region)
	return part, nil
}

// warnOfAngles warns of views that are too few, or leave a wedge.
func warnOfAngles(q inquiry, s Selection, plan *recon.Plan) {
	const narrowest = 6.5 // degrees, as a full turn in radians has
	if len(s.Angles) == 1 {
		q.Warnf(notice.OneView, "a single view gives no slice: check --views and --axes, or name all the frames as the input")
	} else if all := angleSpan(q.scan.Angles); all[1]-all[0] < narrowest && q.bench.Orbit != geometry.Irregular {
		q.Warnf(notice.OneView, "the views span only %.3g degrees, which gives no slice: check --angles and --angle-unit", all[1]-all[0])
	}
	for _, text := range plan.Warnings() {
		q.Warnf(notice.MissingAngles, "%s; if the scan has more, check --angles and --views, and if not, an iterative --method does least harm", text)
	}
}

// wholeSlice returns the part of a square slice that a thickness, which may be 0, leaves.
func wholeSlice(size, thickness int) image.Rectangle {
	height := cmp.Or(thickness, size)
	return image.Rect(0, 0, size, height).Add(image.Pt(0, (size-height)/2))
}

// fieldOfView returns the side of the default slice. An offset axis sees as far as the detector's far end all round.
func fieldOfView(s Selection, center float64, offset bool) int {
	if !offset {
		return s.Width
	}
	left := s.inLine(center) + 0.5
	return int(2 * max(left, float64(s.Width)-left))
}

// angleSpan returns the least and the largest of some angles, in degrees.
func angleSpan(angles []float64) [2]float64 {
	// Rounding hides what the turn into radians and back adds.
	inDegrees := func(radians float64) float64 { return math.Round(radians/degree*1e9) / 1e9 }
	return [2]float64{inDegrees(slices.Min(angles)), inDegrees(slices.Max(angles))}
}

// checkPlanes refuses planes whose pixels would not be square.
func checkPlanes(q inquiry, s Selection) error {
	switch {
	case setting.Planes.In(q.given) != setting.Specimen:
	case s.Free && setting.Slices.In(q.given).Step <= 1:
	case q.scan.Projections.Info().Dims == 2:
		return errors.New("--planes specimen needs frames, and this input has only one row: leave it out")
	case !s.Free && q.bench.Aspect() != 1:
		return errors.New("--planes specimen needs cubic voxels, and the pixels are oblong: add --voxel-size")
	case s.Free || s.Slices.Step*s.RowBin != s.ColumnsPerPixel():
		return errors.New("--planes specimen needs slices that are one pixel apart: use --bin in place of a step in --slices or --columns")
	}
	return nil
}
