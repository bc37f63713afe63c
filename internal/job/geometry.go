package job

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/recon"
)

const degree = math.Pi / 180

// decideGeometry makes the plan, unless the scan's angles are missing.
func (j *Job) decideGeometry() error {
	s := j.settings
	j.decidePixelSize()
	j.Filter, j.Cutoff, j.Pad, j.Mask = string(s.Filter), s.Cutoff, string(s.Pad), string(s.Mask)
	j.Size = cmp.Or(s.Size, j.fieldOfView())
	region := cmp.Or(s.Region, image.Rect(0, 0, j.Size, j.Size))
	j.Region = [4]int{region.Min.X, region.Min.Y, region.Dx(), region.Dy()}
	j.Shape = []int{j.slices.Len(), region.Dy(), region.Dx()}[3-j.Scan.Projections.Info().Dims:]
	if !region.In(image.Rect(0, 0, j.Size, j.Size)) {
		return fmt.Errorf("--roi %d,%d,%d,%d does not lie inside the slice of %d x %[5]d pixels", j.Region[0], j.Region[1], j.Region[2], j.Region[3], j.Size)
	}
	if j.Scan.Angles == nil {
		return nil
	}
	var err error
	j.Plan, err = j.newPlan(recon.Settings{
		Columns: j.width, Angles: j.decideAngles(), Center: j.lineCenter(), OffsetAxis: j.OffsetAxis,
		Filter: s.Filter, Cutoff: s.Cutoff, Pad: s.Pad, Mask: s.Mask, Size: j.Size, Region: region,
		// Without a size, values stay per pixel of the file, so binning does not change them.
		PixelSize: cmp.Or(j.VoxelSize, float64(j.columnsPerPixel())),
	})
	if err != nil {
		return err
	}
	for _, warning := range j.Plan.Warnings() {
		j.report.Warn(warning)
	}
	return nil
}

// fieldOfView returns the side of the default slice. An offset axis sees as far as the detector's far end all round.
func (j *Job) fieldOfView() int {
	if left := j.lineCenter() + 0.5; j.OffsetAxis {
		return int(2 * max(left, float64(j.width)-left))
	}
	return j.width
}

// columnsPerPixel returns the side of a slice's pixel in the file's columns.
func (j *Job) columnsPerPixel() int { return j.columns.Step * j.Bin }

func (j *Job) decideAngles() []float64 {
	angles := j.anglesOf(j.views)
	// Rounding hides what the turn into radians and back adds.
	inDegrees := func(radians float64) float64 { return math.Round(radians/degree*1e9) / 1e9 }
	j.Angles, j.Span = j.Scan.AngleSource, [2]float64{inDegrees(slices.Min(angles)), inDegrees(slices.Max(angles))}
	j.report.Note(fmt.Sprintf("angles: %s from %.6g to %.6g degrees: %s", count(len(angles), "view"), j.Span[0], j.Span[1], j.Angles))
	return angles
}

// lineCenter returns the center in the samples of a line that is cropped and binned.
func (j *Job) lineCenter() float64 {
	cropped := (j.Center - float64(j.columns.Start)) / float64(j.columns.Step)
	return (cropped - float64(float64(j.Bin-1)/2)) / float64(j.Bin)
}

func (j *Job) decidePixelSize() {
	if j.divergent() { // the beam came with it
		return
	}
	source := "as given"
	if j.PixelSize = max(0, j.settings.PixelSize); j.settings.PixelSize == 0 {
		j.PixelSize, source = j.Scan.PixelSize, "from "+j.Scan.PixelSizeSource
	}
	if j.PixelSize == 0 {
		j.Unit = "1/pixel"
		j.report.Note("pixel size: none, so values are per detector pixel; --pixel-size gives them in 1/cm")
		return
	}
	j.Unit, j.VoxelSize = "1/cm", j.PixelSize*float64(j.columnsPerPixel())
	j.report.Note(fmt.Sprintf("pixel size: %s (%s), so values are in 1/cm", config.FormatLength(j.PixelSize), source))
}

// Replan returns the plan for another region of the whole slice.
func (j *Job) Replan(region image.Rectangle) (*recon.Plan, error) {
	settings := j.Plan.Settings()
	if settings.Region == region {
		return j.Plan, nil
	}
	settings.Region = region
	return recon.NewPlan(settings)
}
