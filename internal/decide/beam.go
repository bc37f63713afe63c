package decide

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/input/scanner"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// Beam is the shape of the beam, and the scale that follows from it. Lengths are in cm, and 0 if they are unknown.
type Beam struct {
	Geometry                   recon.Geometry
	SourceAxis, SourceDetector float64
	Magnification              float64
	CenterRow                  float64 // of a cone
	// PixelSize is on the detector, in the file's pixels. VoxelSize is the side of a slice's pixel.
	PixelSize, VoxelSize float64
	// pixels is how many of the detector's pixels an earlier run has binned into one of the file's, along a side.
	pixels int
	// Unit is that of the slices' values.
	Unit string
}

// Divergent reports whether the beam comes from a point source.
func (b Beam) Divergent() bool { return b.Geometry != recon.Parallel }

// scannerOf returns what a scanner's file says, which is nothing if there is none.
func scannerOf(q inquiry) *scanner.Scan { return cmp.Or(q.scan.Scanner, &scanner.Scan{}) }

func decideBeam(q inquiry, s Selection) (Beam, error) {
	geometry := setting.Geometry.In(q.given)
	switch {
	case geometry == "" && scannerOf(q).SourceAxis > 0:
		geometry = recon.Cone
		settle(q, setting.Geometry, geometry, setting.Stated)
	case geometry == "":
		geometry = recon.Parallel
		complete(q, setting.Geometry, geometry)
	}
	if geometry == recon.Parallel {
		return decideParallel(q, s)
	}
	return decidePointSource(q, s, geometry)
}

func decideParallel(q inquiry, s Selection) (Beam, error) {
	b := Beam{Geometry: recon.Parallel, Magnification: 1, Unit: "1/pixel", pixels: 1}
	if prepared := q.scan.Prepared; prepared != nil {
		b.pixels = max(1, prepared.Binned)
	}
	if own := scannerOf(q); own.SourceAxis > 0 {
		q.Warnf(notice.Geometry, "%s describes a cone beam, so --geometry parallel smears and distorts the slices", own.Path)
	}
	if !setting.Geometry.Given(q.given) {
		warnOfNearSource(q)
	}
	for _, row := range []*setting.Row{setting.SourceAxis.Row, setting.SourceDetector.Row, setting.CenterRow.Row} {
		if !row.AtPreset(q.given) && row.Text(q.given) != setting.Middle {
			return b, fmt.Errorf("--%s is for a beam from a point source: add --geometry cone or --geometry fan, "+
				"or leave it out", row.Name)
		}
		q.drop(row)
	}
	stated, source := q.scan.PixelSize, "from "+q.scan.PixelSizeSource
	if m := q.scan.Magnification(); m > 1 && q.scan.PixelOnDetector {
		stated, source = units.Tidy(stated/m), fmt.Sprintf("%s, over the magnification of %.6g that its distances give", source, m)
	}
	b.PixelSize = max(0, float64(givenOr(q, setting.PixelSize, setting.PixelOf(stated, 0)).Width))
	complete(q, setting.PixelSize, setting.PixelOf(b.PixelSize, 0))
	if b.PixelSize == 0 {
		q.Note("pixel size: none, so values are per detector pixel; --pixel-size gives them in 1/cm")
		return b, nil
	}
	b.Unit, b.VoxelSize = "1/cm", b.PixelSize*float64(s.ColumnsPerPixel())
	q.Notef("pixel size: %s (%s), so values are in 1/cm",
		units.FormatLength(b.PixelSize), q.origin(setting.PixelSize.Row, source))
	return b, nil
}

// statedDistance returns the input's propagation distance. A point source that is taken for a parallel beam gives the
// fringes of a distance that is shorter by its magnification.
func statedDistance(scan *input.Source, geometry recon.Geometry) float64 {
	if m := scan.Magnification(); m > 1 && cmp.Or(geometry, recon.Parallel) == recon.Parallel {
		return units.Tidy(scan.Distance / m)
	}
	return scan.Distance
}

// warnOfNearSource tells of a file whose source is too near for a parallel beam.
func warnOfNearSource(q inquiry) {
	const far, harmless = 500, 1 // cm; pixels
	scan := q.scan
	if scan.SourceDetector == 0 || scan.SourceAxis > far {
		return
	}
	pixel := scan.PixelSize
	if scan.PixelOnDetector {
		pixel *= scan.SourceAxis / scan.SourceDetector
	}
	_, _, columns := q.shape()
	radius := float64(columns) / 2
	// A point on the rim is seen larger when it is nearer to the source.
	if blur := radius * radius * pixel / scan.SourceAxis; blur > harmless {
		q.Warnf(notice.Geometry, "%s puts the source %s from the sample, so a parallel beam blurs the rim of "+
			"a slice by about %.2g pixels: --geometry cone uses its distances",
			scan.Name, units.FormatLength(scan.SourceAxis), blur)
	}
}

// decidePointSource tidies the lengths of a scanner's file, so that it gives the bits of the same numbers in flags.
func decidePointSource(q inquiry, s Selection, geometry recon.Geometry) (b Beam, err error) {
	own := scannerOf(q)
	toAxis, toDetector := cmp.Or(own.SourceAxis, q.scan.SourceAxis), cmp.Or(own.SourceDetector, q.scan.SourceDetector)
	b = Beam{
		Geometry: geometry, Unit: "1/cm",
		SourceAxis:     float64(givenOr(q, setting.SourceAxis, setting.Length(units.Tidy(toAxis)))),
		SourceDetector: float64(givenOr(q, setting.SourceDetector, setting.Length(units.Tidy(toDetector)))),
	}
	if err := checkPointSource(q, s, b); err != nil {
		return b, err
	}
	b.Magnification = units.Tidy(b.SourceDetector / b.SourceAxis)
	stater := "the scanner's"
	if q.scan.Prepared != nil {
		stater = "as the file says"
	}
	q.Notef("geometry: %s beam, with the source %s from the axis (%s) and %s from the detector (%s), "+
		"which magnifies %.6g times", b.Geometry,
		units.FormatLength(b.SourceAxis), q.origin(setting.SourceAxis.Row, stater),
		units.FormatLength(b.SourceDetector), q.origin(setting.SourceDetector.Row, stater), b.Magnification)

	stated, source := detectorPixel(q, b.Magnification)
	b.PixelSize = float64(givenOr(q, setting.PixelSize, setting.PixelOf(stated, 0)).Width)
	b.VoxelSize = units.Tidy(b.PixelSize * float64(s.ColumnsPerPixel()) * b.SourceAxis / b.SourceDetector)
	q.Notef("pixel size: %s on the detector (%s), so a voxel is %s and values are in 1/cm",
		units.FormatLength(b.PixelSize), q.origin(setting.PixelSize.Row, source), units.FormatLength(b.VoxelSize))
	if geometry == recon.Cone {
		b.CenterRow, err = decideCenterRow(q, b)
		return b, err
	}
	if setting.CenterRow.In(q.given).Word == "" {
		q.Warnf(notice.UnusedSetting, "--center-row does nothing for a fan beam, each of whose rows has a source of its own")
	}
	q.drop(setting.CenterRow.Row)
	if _, rows, _ := q.shape(); rows > 1 {
		q.Note("each row is taken for a flat fan of its own: --geometry cone is for one source and a whole frame")
	}
	return b, nil
}

// checkPointSource names all that a point source lacks at once.
func checkPointSource(q inquiry, s Selection, b Beam) error {
	var missing []string
	need := func(has bool, what string) {
		if !has {
			missing = append(missing, what)
		}
	}
	need(b.SourceAxis > 0, "the distance from the source to the axis (--source-axis 400mm)")
	need(b.SourceDetector > 0, "the distance from the source to the detector (--source-detector 900mm)")
	need(knowsPixelSize(q), "the detector's pixel size (--pixel-size 0.2mm)")
	need(!q.scan.AnglesGuessed, "the angles, which have no default (--angles 0:360)")
	switch {
	case missing != nil:
		return fmt.Errorf("a %s beam needs %s: add your own values", b.Geometry, strings.Join(missing, ", and "))
	case b.SourceDetector < b.SourceAxis:
		return fmt.Errorf("the detector is nearer to the source than the axis is: --source-detector is %s and "+
			"--source-axis %s; both are measured from the source",
			units.FormatLength(b.SourceDetector), units.FormatLength(b.SourceAxis))
	case b.Geometry == recon.Cone && s.Columns.Step > 1:
		return fmt.Errorf("--columns %v skips columns, but a cone beam needs square pixels: use --bin in place of the step",
			setting.Columns.In(q.given))
	}
	return nil
}

func knowsPixelSize(q inquiry) bool {
	return cmp.Or(float64(setting.PixelSize.In(q.given).Width), q.scan.PixelSize) > 0
}

// detectorPixel returns the size that the input gives a pixel on the detector, and words for its source.
func detectorPixel(q inquiry, magnification float64) (size float64, source string) {
	source = "from " + q.scan.PixelSizeSource
	switch own := scannerOf(q); {
	case own.PixelSize > 0:
		return units.Tidy(own.PixelSize), source
	case q.scan.PixelOnDetector || q.scan.Prepared != nil:
		return q.scan.PixelSize, source
	}
	return units.Tidy(q.scan.PixelSize * magnification), source + ", taken as the size at the sample and magnified"
}

func decideCenterRow(q inquiry, b Beam) (float64, error) {
	_, rows, _ := q.shape()
	row, source := setting.Number{Value: recon.Middle(rows)}, q.origin(setting.CenterRow.Row, "as the file says")
	switch given, own := setting.CenterRow.In(q.given), scannerOf(q); {
	case given.Word == "":
		row = given
	case given.Word == setting.Middle:
		source = "the detector's middle, as given"
		complete(q, setting.CenterRow, row)
	case own.Rows > 0:
		row.Value, source = units.Tidy(own.CenterRow), "from "+own.Path
		settle(q, setting.CenterRow, row, setting.Stated)
	default:
		source = "the detector's middle, assumed: --center-row names another"
		settle(q, setting.CenterRow, row, setting.Assumed)
	}
	if math.Abs(row.Value-recon.Middle(rows)) > recon.MaxRows {
		return 0, fmt.Errorf("the center row %v (%s) is far off the detector: give --center-row from 0 to %d",
			row, source, rows-1)
	}
	farthest := max(row.Value+0.5, float64(rows)-0.5-row.Value)
	q.Notef("center row: %v (%s); the farthest row is %.2g degrees from it",
		row, source, exact.Atan(farthest*b.PixelSize/b.SourceDetector)/degree)
	if row.Value < -0.5 || row.Value > float64(rows)-0.5 {
		q.Warnf(notice.CenterRow, "the center row %v is off the detector, whose rows are 0 to %d: "+
			"that is right only for frames that were cropped", row, rows-1)
	}
	return row.Value, nil
}
