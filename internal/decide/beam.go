package decide

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/scanner"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// scannerOf returns what a scanner's file says, which is nothing if there is none.
func scannerOf(q inquiry) *scanner.Scan { return cmp.Or(q.scan.Scanner, &scanner.Scan{}) }

// decideBeam settles the beam's shape, its distances, the pixel's size and the center row.
func (q *inquiry) decideBeam(s Selection) error {
	switch {
	case !setting.Geometry.AtPreset(q.given):
	case scannerOf(*q).SourceAxis > 0:
		settle(*q, setting.Geometry, recon.Cone, setting.Stated)
	default:
		complete(*q, setting.Geometry, recon.Parallel)
	}
	switch setting.Geometry.In(*q.decided) {
	case recon.Parallel:
		return q.decideParallel()
	case recon.Fan:
		return decideFan(*q, s)
	}
	if err := decidePointSource(*q, s); err != nil {
		return err
	}
	return decideCenterRow(*q)
}

func (q *inquiry) decideParallel() error {
	if own := scannerOf(*q); own.SourceAxis > 0 {
		q.Warnf(notice.Geometry, "%s describes a cone beam, so --geometry parallel smears and distorts the slices", own.Path)
	}
	if !setting.Geometry.Given(q.given) {
		warnOfNearSource(*q)
	}
	unused := []*setting.Row{setting.SourceAxis.Row, setting.SourceDetector.Row, setting.StageOffset.Row, setting.Detector.Row}
	if !q.freeGrid() { // only on a free grid does the center row tell where a slice lies
		unused = append(unused, setting.CenterRow.Row)
	} else if _, rows, _ := q.shape(); setting.CenterRow.In(q.given).Word != "" {
		complete(*q, setting.CenterRow, setting.Number{Value: recon.Middle(rows)})
	}
	for _, row := range unused {
		if row.Given(q.given) && !row.AtPreset(q.given) && row.Text(q.given) != setting.Middle {
			return fmt.Errorf("--%s is for a beam from a point source: add --geometry cone or --geometry fan, "+
				"or leave it out", row.Name)
		}
		q.drop(row)
	}
	stated, source := q.scan.PixelSize, "from "+q.scan.PixelSizeSource
	if m := q.scan.Magnification(); m > 1 {
		// A point source that is taken for a parallel beam gives the fringes of a distance that is shorter by its magnification.
		scan := *q.scan
		scan.Distance, q.scan = units.Tidy(scan.Distance/m), &scan
		if scan.PixelOnDetector {
			stated, source = units.Tidy(stated/m), fmt.Sprintf("%s, over the magnification of %.6g that its distances give", source, m)
		}
	}
	if pixel := decidePixel(*q, stated); pixel.Width > 0 {
		q.Notef("pixel size: %s (%s), so values are in 1/cm", pixel.Typed(), q.origin(setting.PixelSize.Row, source))
	} else {
		complete(*q, setting.PixelSize, setting.Pixel{})
		q.Note("pixel size: none, so values are per detector pixel; --pixel-size gives them in 1/cm")
	}
	return nil
}

// decidePixel settles the pixel's size, given the width that the input states.
func decidePixel(q inquiry, width float64) setting.Pixel {
	return givenOr(q, setting.PixelSize, setting.PixelOf(width, units.Tidy(width*q.scan.Bench.Aspect)))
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

func decideFan(q inquiry, s Selection) error {
	if err := decidePointSource(q, s); err != nil {
		return err
	}
	if setting.CenterRow.Given(q.given) && setting.CenterRow.In(q.given).Word == "" {
		q.Warnf(notice.UnusedSetting, "--center-row does nothing for a fan beam, each of whose rows has a source of its own")
	}
	q.drop(setting.CenterRow.Row)
	if _, rows, _ := q.shape(); rows > 1 {
		q.Note("each row is taken for a flat fan of its own: --geometry cone is for one source and a whole frame")
	}
	return nil
}

// decidePointSource tidies the lengths of a scanner's file, so that it gives the bits of the same numbers in flags.
func decidePointSource(q inquiry, s Selection) error {
	own := scannerOf(q)
	toAxis := float64(givenOr(q, setting.SourceAxis, setting.Length(units.Tidy(cmp.Or(own.SourceAxis, q.scan.SourceAxis)))))
	toDetector := float64(givenOr(q, setting.SourceDetector, setting.Length(units.Tidy(cmp.Or(own.SourceDetector, q.scan.SourceDetector)))))
	if toDetector == 0 && setting.SourceDetector.Searches(q.given) && q.calibrated == nil { // the fit starts from a usual fan
		_, _, columns := q.shape()
		toDetector = max(toAxis, 3*float64(columns)*cmp.Or(float64(setting.PixelSize.In(q.given).Width), q.scan.PixelSize))
		settle(q, setting.SourceDetector, setting.Length(toDetector), setting.Assumed)
	}
	if err := checkPointSource(q, toAxis, toDetector); err != nil {
		return err
	}
	magnification, stater := units.Tidy(toDetector/toAxis), "the scanner's"
	if q.scan.Prepared != nil {
		stater = "as the file says"
	}
	q.Notef("geometry: %s beam, with the source %s from the axis (%s) and %s from the detector (%s), "+
		"which magnifies %.6g times", setting.Geometry.In(*q.decided),
		units.FormatLength(toAxis), q.origin(setting.SourceAxis.Row, stater),
		units.FormatLength(toDetector), q.origin(setting.SourceDetector.Row, stater), magnification)

	stated, source := detectorPixel(q, magnification)
	pixel := decidePixel(q, stated)
	voxel := cmp.Or(float64(setting.VoxelSize.In(q.given)), units.Tidy(float64(pixel.Width)*float64(s.ColumnsPerPixel())*toAxis/toDetector))
	q.Notef("pixel size: %s on the detector (%s), so a voxel is %s and values are in 1/cm",
		pixel.Typed(), q.origin(setting.PixelSize.Row, source), units.FormatLength(voxel))
	return nil
}

// checkPointSource names all that a point source lacks at once.
func checkPointSource(q inquiry, toAxis, toDetector float64) error {
	var missing []string
	need := func(has bool, what string) {
		if !has {
			missing = append(missing, what)
		}
	}
	need(toAxis > 0, "the distance from the source to the axis (--source-axis 400mm)")
	need(toDetector > 0, "the distance from the source to the detector (--source-detector 900mm)")
	need(knowsPixelSize(q), "the detector's pixel size (--pixel-size 0.2mm)")
	need(!q.scan.AnglesGuessed, "the angles, which have no default (--angles 0:360)")
	switch {
	case missing != nil:
		return fmt.Errorf("a %s beam needs %s: add your own values", setting.Geometry.In(*q.decided), strings.Join(missing, ", and "))
	case toDetector < toAxis:
		return fmt.Errorf("the detector is nearer to the source than the axis is: --source-detector is %s and "+
			"--source-axis %s; both are measured from the source", units.FormatLength(toDetector), units.FormatLength(toAxis))
	}
	return nil
}

func knowsPixelSize(q inquiry) bool {
	return q.poses != nil || cmp.Or(float64(setting.PixelSize.In(q.given).Width), q.scan.PixelSize) > 0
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

func decideCenterRow(q inquiry) error {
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
		return fmt.Errorf("the center row %v (%s) is far off the detector: give --center-row from 0 to %d",
			row, source, rows-1)
	}
	farthest, pixel := max(row.Value+0.5, float64(rows)-0.5-row.Value), setting.PixelSize.In(*q.decided)
	q.Notef("center row: %v (%s); the farthest row is %.2g degrees from it", row, source,
		exact.Atan(farthest*float64(cmp.Or(pixel.Height, pixel.Width)/setting.SourceDetector.In(*q.decided)))/degree)
	if row.Value < -0.5 || row.Value > float64(rows)-0.5 {
		q.Warnf(notice.CenterRow, "the center row %v is off the detector, whose rows are 0 to %d: "+
			"that is right only for frames that were cropped", row, rows-1)
	}
	return nil
}
