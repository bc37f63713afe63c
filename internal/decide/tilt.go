package decide

import (
	"fmt"
	"math"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// presetTilt returns the tilt that the settings give, or else that of a scanner's file.
func presetTilt(q inquiry) (float64, error) {
	const slight = 0.1 // columns, in the first and the last row: not worth resampling for
	_, rows, _ := q.shape()
	switch own := scannerOf(q); {
	case own.Tilt == 0 || setting.Tilt.Source(q.given) != setting.Default && setting.Tilt.Source(q.given) != setting.Stated:
		turns, rest := splitTilt(setting.Tilt.In(q.given).Value)
		if turns != q.scan.Turns && turns != 0 {
			return 0, fmt.Errorf("%s states a tilt of %v degrees, and at most 45 are supported", q.scan.Name, setting.Tilt.In(q.given))
		}
		return rest, nil
	case math.Abs(own.Tilt)*degree > correct.MaxTilt:
		return 0, fmt.Errorf("%s gives the axis a tilt of %.4g degrees, and at most %g are supported",
			own.Path, own.Tilt, correct.MaxTilt/degree)
	case math.Abs(axissearch.Drift(own.Tilt, recon.Middle(rows))) < slight:
		q.Notef("tilt: none (the %.2g degrees of %s are too slight to correct)", own.Tilt, own.Path)
		return 0, nil
	default:
		tilt := units.Round(own.Tilt, 1e6)
		settle(q, setting.Tilt, setting.Number{Value: tilt}, setting.Stated)
		q.Notef("tilt: %g degrees (from %s)", tilt, own.Path)
		return tilt, nil
	}
}

// judgeTilt returns the value of --tilt auto, and tells how sure it is.
func judgeTilt(q inquiry, f finder, a Alignment) float64 {
	switch found := a.Axis; {
	case found == nil:
	case found.TiltError == 0 || found.Doubtful:
		q.Warnf(notice.Tilt, "--tilt auto needs the axis to show clearly in three rows or more, and it does not: "+
			"frames stay as they are, unless --tilt is given a value")
		return 0
	case a.Tilt != 0:
		q.Notef("tilt: %g degrees (found in %s, to about %g)", a.Tilt, notice.Count(len(found.Rows), "row"), found.TiltError)
	case math.Abs(axissearch.Drift(math.Abs(found.Tilt)+2*found.TiltError, f.MiddleRow())) > float64(f.selection.ColumnsPerPixel()):
		// The axis may well be a pixel out in the first and the last row.
		q.Warnf(notice.Tilt, "the tilt, %g +- %g degrees, is too uncertain to correct, so frames stay as they are: "+
			"if the top and bottom slices are blurred, give --tilt a value", found.Tilt, found.TiltError)
	default:
		q.Notef("tilt: none (%g +- %g degrees is too slight to correct)", found.Tilt, found.TiltError)
	}
	return a.Tilt
}

// warnOfTilt warns if the axis, after any correction, drifts by a pixel of the slices or more.
func warnOfTilt(q inquiry, s Selection, a Alignment) {
	found := a.Axis
	if !found.Drifts(a.Tilt, s.ColumnsPerPixel()) {
		return
	}
	first, last := found.Rows[0].Row, found.Rows[len(found.Rows)-1].Row
	q.Warnf(notice.Tilt, "the axis is tilted by %g degrees, not %g: it runs from column %g in row %g to %g in row %g, "+
		"so the center suits only the slices near row %.0f; --tilt auto corrects it",
		found.Tilt, a.Tilt, found.CenterAt(first, found.Tilt), first, found.CenterAt(last, found.Tilt), last, found.Row)
}
