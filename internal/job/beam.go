package job

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/input/scanner"
	"github.com/tomogl/tomogl/recon"
)

// Beam is the [Decisions] on the beam's shape.
type Beam struct {
	Geometry       recon.Geometry `json:"geometry"`
	SourceAxis     float64        `json:"source_axis_cm,omitempty"`
	SourceDetector float64        `json:"source_detector_cm,omitempty"`
	Magnification  float64        `json:"magnification"`
	CenterRow      *float64       `json:"center_row,omitempty"` // of a cone beam
}

func (b Beam) divergent() bool { return b.Geometry != recon.Parallel }

// KernelOf names the kernel that a backend uses for the beam. A GPU has only one for a point source.
func (b Beam) KernelOf(backend recon.Description) string {
	if b.divergent() && backend.Backend == "gpu" {
		return "cone"
	}
	return backend.Kernel
}

// tidy drops what the change of a unit adds to a length, so that a scanner's
// file gives the bits of the same numbers in flags.
func tidy(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 11, 64), 64)
	return x
}

// decideBeam settles the geometry, and for a point source its distances and the pixel size.
func (j *Job) decideBeam() error {
	s, own := j.settings, cmp.Or(j.Scan.Scanner, &scanner.Scan{})
	if j.Geometry, j.Magnification = cmp.Or(s.Geometry, recon.Parallel), 1; s.Geometry == "" && own.SourceAxis > 0 {
		j.Geometry = recon.Cone
	}
	if !j.divergent() {
		return j.checkParallel(own)
	}
	j.SourceAxis, j.SourceDetector = cmp.Or(s.SourceAxis, tidy(own.SourceAxis)), cmp.Or(s.SourceDetector, tidy(own.SourceDetector))
	if err := j.checkSource(); err != nil {
		return err
	}
	j.Magnification = tidy(j.SourceDetector / j.SourceAxis)
	from := func(given float64) string {
		if given > 0 {
			return "as given"
		}
		return "the scanner's"
	}
	j.report.Note(fmt.Sprintf("geometry: %s beam, with the source %s from the axis (%s) and %s from the detector (%s), which magnifies %.6g times",
		j.Geometry, config.FormatLength(j.SourceAxis), from(s.SourceAxis), config.FormatLength(j.SourceDetector), from(s.SourceDetector), j.Magnification))
	j.decideVoxel(own)
	if j.Geometry == recon.Cone {
		return j.decideCenterRow(own)
	}
	if s.CenterRow != nil {
		j.report.Warn("--center-row does nothing for a fan beam, each of whose rows has a source of its own")
	}
	if _, rows, _ := j.shape(); rows > 1 {
		j.report.Note("each row is taken for a flat fan of its own: --geometry cone is for one source and a whole frame")
	}
	return nil
}

// checkParallel refuses the settings of a point source, which would else be dropped in silence.
func (j *Job) checkParallel(own *scanner.Scan) error {
	s := j.settings
	if own.SourceAxis > 0 {
		j.report.Warn(fmt.Sprintf("%s describes a cone beam, so --geometry parallel smears and distorts the slices", own.Path))
	}
	for i, given := range []bool{s.SourceAxis > 0, s.SourceDetector > 0, s.CenterRow != nil} {
		if given {
			return fmt.Errorf("--%s is for a beam from a point source: add --geometry cone or --geometry fan, or leave it out",
				[]string{"source-axis", "source-detector", "center-row"}[i])
		}
	}
	return nil
}

// checkSource names all that a point source lacks at once.
func (j *Job) checkSource() error {
	var missing []string
	need := func(has bool, what string) {
		if !has {
			missing = append(missing, what)
		}
	}
	need(j.SourceAxis > 0, "the distance from the source to the axis (--source-axis 400mm)")
	need(j.SourceDetector > 0, "the distance from the source to the detector (--source-detector 900mm)")
	need(cmp.Or(j.settings.PixelSize, j.Scan.PixelSize) > 0, "the detector's pixel size (--pixel-size 0.2mm)")
	need(!j.Scan.AnglesGuessed, "the angles, which have no default (--angles 0:360)")
	switch {
	case missing != nil:
		return fmt.Errorf("a %s beam needs %s: add your own values", j.Geometry, strings.Join(missing, ", and "))
	case j.SourceDetector < j.SourceAxis:
		return fmt.Errorf("the detector is nearer to the source than the axis is: --source-detector is %s and --source-axis %s; both are measured from the source",
			config.FormatLength(j.SourceDetector), config.FormatLength(j.SourceAxis))
	case j.Geometry == recon.Cone && j.columns.Step > 1:
		return fmt.Errorf("--columns %v skips columns, but a cone beam needs square pixels: use --bin in place of the step", j.settings.Columns)
	}
	return nil
}

// decideVoxel sets the detector's pixel size, and the voxel's that follows from it.
func (j *Job) decideVoxel(own *scanner.Scan) {
	source := "from " + j.Scan.PixelSizeSource
	switch {
	case j.settings.PixelSize > 0:
		j.PixelSize, source = j.settings.PixelSize, "as given"
	case own.PixelSize > 0:
		j.PixelSize = tidy(own.PixelSize)
	case strings.Contains(source, "/x_pixel_size") && !strings.Contains(source, "sample/") && !strings.Contains(source, " over "):
		j.PixelSize = j.Scan.PixelSize // NXtomo's field of the detector
	default:
		j.PixelSize, source = tidy(j.Scan.PixelSize*j.Magnification), source+", taken as the size at the sample and magnified"
	}
	j.Unit, j.VoxelSize = "1/cm", tidy(j.PixelSize*float64(j.columnsPerPixel())*j.SourceAxis/j.SourceDetector)
	j.report.Note(fmt.Sprintf("pixel size: %s on the detector (%s), so a voxel is %s and values are in 1/cm",
		config.FormatLength(j.PixelSize), source, config.FormatLength(j.VoxelSize)))
}

func (j *Job) decideCenterRow(own *scanner.Scan) error {
	_, rows, _ := j.shape()
	row, source := recon.Middle(rows), "the detector's middle, assumed: --center-row names another"
	switch s := j.settings; {
	case s.CenterRow != nil:
		row, source = *s.CenterRow, "as given"
	case s.MiddleRow:
		source = "the detector's middle, as given"
	case own.Rows > 0:
		row, source = tidy(own.CenterRow), "from "+own.Path
	}
	if math.Abs(row-recon.Middle(rows)) > recon.MaxRows {
		return fmt.Errorf("the center row %g (%s) is far off the detector: give --center-row from 0 to %d", row, source, rows-1)
	}
	j.CenterRow = &row
	widest := exact.Atan(max(row+0.5, float64(rows)-0.5-row)*j.PixelSize/j.SourceDetector) / degree
	j.report.Note(fmt.Sprintf("center row: %g (%s); the farthest row is %.2g degrees from it", row, source, widest))
	if row < -0.5 || row > float64(rows)-0.5 {
		j.report.Warn(fmt.Sprintf("the center row %g is off the detector, whose rows are 0 to %d: that is right only for frames that were cropped", row, rows-1))
	}
	return nil
}

// newPlan returns the plan of a parallel beam's settings, in the job's beam.
func (j *Job) newPlan(s recon.Settings) (*recon.Plan, error) {
	if !j.divergent() {
		return recon.NewPlan(s)
	}
	s.Geometry, s.SourceAxis, s.SourceDetector = j.Geometry, j.SourceAxis, j.SourceDetector
	s.PixelSize = j.PixelSize * float64(j.columnsPerPixel())
	if j.Geometry == recon.Cone {
		_, rows, _ := j.shape()
		s.Rows = rows / j.rowBin
		s.RowOffset = (*j.CenterRow-recon.Middle(j.rowBin))/float64(j.rowBin) - recon.Middle(s.Rows)
	}
	plan, err := recon.NewPlan(s)
	if err != nil {
		return nil, fmt.Errorf("%w (--source-axis %s, --source-detector %s, --pixel-size %s, --size %d)",
			err, config.FormatLength(j.SourceAxis), config.FormatLength(j.SourceDetector), config.FormatLength(j.PixelSize), s.Size)
	}
	return plan, nil
}

// firstRows returns that many rows for the first look of the axis search. The rows
// of a cone beam are fans only near the source's plane. Over a full turn their errors
// cancel, and the whole height shows a tilt, so only a short scan keeps to that plane.
func (j *Job) firstRows(count int) []int {
	const slope, leastReach = 0.035, 8 // 2 degrees; rows
	_, height, _ := j.shape()
	if _, full := j.widestGap(); full || j.Geometry != recon.Cone || j.settings.AutoTilt {
		return fixedRows(count, height)
	}
	near := int(min(2*max(leastReach, slope*j.SourceDetector/j.PixelSize), float64(height)))
	rows := fixedRows(count, near)
	for i := range rows {
		rows[i] += min(max(int(*j.CenterRow)-near/2, 0), height-near)
	}
	return rows
}

// identity names the beam for --resume.
func (b Beam) identity(into map[string]string, pixelSize float64) {
	if into["geometry"] = string(b.Geometry); !b.divergent() {
		return
	}
	into["source-axis"], into["source-detector"] = fmt.Sprint(b.SourceAxis, "cm"), fmt.Sprint(b.SourceDetector, "cm")
	if into["pixel-size"] = fmt.Sprint(pixelSize, "cm"); b.CenterRow != nil {
		into["center-row"] = fmt.Sprint(*b.CenterRow)
	}
}
