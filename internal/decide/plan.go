package decide

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

const degree = math.Pi / 180

// decidePlan settles the slice's size and region. It returns their plan, or nil if the angles are unknown.
func decidePlan(q inquiry, s Selection, b Beam, center float64, support *image.Alpha) (*recon.Plan, error) {
	offset := setting.OffsetAxis.In(q.given)
	size := cmp.Or(setting.Size.In(q.given), fieldOfView(s, center, offset))
	if thickness := setting.Thickness.In(q.given); thickness > size {
		return nil, fmt.Errorf("--thickness %d is more than the slice's side, %d: it counts the slice's own pixels, after --bin; "+
			"--size makes the slice larger", thickness, size)
	}
	whole := wholeSlice(size, setting.Thickness.In(q.given))
	region := cmp.Or(setting.ROI.In(q.given), setting.Region{0, 0, size, whole.Dy()})
	part := region.Rectangle().Add(whole.Min)
	if !part.In(whole) {
		return nil, fmt.Errorf("--roi %d,%d,%d,%d does not lie inside the slice of %d x %d pixels",
			region[0], region[1], region[2], region[3], size, whole.Dy())
	}
	if support != nil && support.Rect != image.Rect(0, 0, size, size) {
		return nil, fmt.Errorf("--support %s has %d x %d pixels, and the slice has %d x %[4]d: make it the whole slice's size, "+
			"whatever --roi and --thickness say", setting.Support.In(q.given), support.Rect.Dx(), support.Rect.Dy(), size)
	}
	complete(q, setting.Size, size)
	complete(q, setting.ROI, region)
	if s.Angles == nil {
		return nil, nil
	}
	span := angleSpan(s.Angles)
	q.Notef("angles: %s from %.6g to %.6g degrees: %s",
		notice.Count(len(s.Angles), "view"), span[0], span[1], q.scan.AngleSource)
	_, rows, _ := q.shape()
	plan, err := b.plan(s, rows, recon.Settings{
		Columns: s.Width, Angles: s.Angles, Center: s.inLine(center), OffsetAxis: offset,
		Filter: setting.Filter.In(q.given), Cutoff: setting.Cutoff.In(q.given), Pad: setting.Pad.In(q.given),
		Mask: setting.Mask.In(q.given), Size: size, Region: part, Method: setting.Method.In(q.given),
		Iteration: iterationOf(*q.decided, size, support),
	})
	if err != nil {
		return nil, err
	}
	const narrowest = 6.5 // degrees, as a full turn in radians has
	if len(s.Angles) == 1 {
		q.Warnf(notice.OneView, "a single view gives no slice: check --views and --axes, or name all the frames as the input")
	} else if all := angleSpan(q.scan.Angles); all[1]-all[0] < narrowest {
		q.Warnf(notice.OneView, "the views span only %.3g degrees, which gives no slice: check --angles and --angle-unit", all[1]-all[0])
	}
	for _, text := range plan.Warnings() {
		q.Warnf(notice.MissingAngles, "%s; if the scan has more, check --angles and --views, and if not, an iterative --method does least harm", text)
	}
	return plan, nil
}

// wholeSlice returns the part of a square slice that a thickness, which may be 0, leaves.
func wholeSlice(size, thickness int) image.Rectangle {
	height := cmp.Or(thickness, size)
	return image.Rect(0, 0, size, height).Add(image.Pt(0, (size-height)/2))
}

// plan adds the beam to the other settings of a plan, for a detector with that many rows.
func (b Beam) plan(s Selection, rows int, settings recon.Settings) (*recon.Plan, error) {
	if !b.Divergent() {
		// Without a size, values stay per pixel of the file, so binning does not change them.
		settings.PixelSize = cmp.Or(b.VoxelSize, float64(s.ColumnsPerPixel()*b.pixels))
		return recon.NewPlan(settings)
	}
	if settings.Method == recon.Fourier {
		return nil, fmt.Errorf("--method %s is for parallel beams, and this is a %s beam: use --method %s",
			recon.Fourier, b.Geometry, recon.Backprojection)
	}
	settings.Geometry, settings.SourceAxis, settings.SourceDetector = b.Geometry, b.SourceAxis, b.SourceDetector
	settings.PixelSize = b.PixelSize * float64(s.ColumnsPerPixel())
	if b.Geometry == recon.Cone {
		settings.Rows = rows / s.RowBin
		settings.RowOffset = s.amongRows(b.CenterRow) - recon.Middle(settings.Rows)
	}
	plan, err := recon.NewPlan(settings)
	if err != nil {
		return nil, fmt.Errorf("%w (--source-axis %s, --source-detector %s, --pixel-size %s, --size %d)", err,
			units.FormatLength(b.SourceAxis), units.FormatLength(b.SourceDetector), units.FormatLength(b.PixelSize),
			settings.Size)
	}
	return plan, nil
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
	case q.scan.Projections.Info().Dims == 2:
		return errors.New("--planes specimen needs frames, and this input has only one row: leave it out")
	case s.Slices.Step*s.RowBin != s.ColumnsPerPixel():
		return errors.New("--planes specimen needs slices that are one pixel apart: use --bin in place of a step in --slices or --columns")
	}
	return nil
}
