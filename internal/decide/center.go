package decide

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// Alignment is where the rotation axis lies, in the file's own pixels.
type Alignment struct {
	// Center is its column. If frames are turned, that holds in the middle row.
	Center float64
	// Tilt is in degrees, and positive if the column grows with the row.
	Tilt float64
	// Axis is what the search found. It is nil if there was none.
	Axis *axissearch.Axis
}

// finder is the search for the axis in a selection.
type finder struct {
	axissearch.Finder
	selection Selection
	// ready is set if the angles and the signal are known, without which it cannot search.
	ready bool
}

func newFinder(q inquiry, selection Selection, s signal) finder {
	f := finder{selection: selection, ready: s.unknown == nil && q.scan.Angles != nil}
	f.Finder = axissearch.Finder{
		Reader: s.Reader, Bench: q.bench, Angles: q.scan.Angles, Views: selection.Views, InUse: selection.span(),
		AutoTilt: setting.Tilt.In(q.given).Word == setting.Auto,
	}
	if selection.Angles != nil {
		_, f.FullTurn = selection.widestGap()
	}
	return f
}

// presetAlignment returns what is known before any search: what the settings
// or a scanner's file give, and otherwise an upright axis in the middle.
func presetAlignment(q inquiry, s Selection) (a Alignment, err error) {
	if a.Center = q.bench.Center; q.poses != nil {
		return a, nil
	}
	a.Tilt, err = presetTilt(q)
	if setting.Center.In(q.given).Word != setting.Auto {
		err = errors.Join(checkCenter(q, s, a.Center), err)
	}
	return a, err
}

func checkCenter(q inquiry, s Selection, center float64) error {
	_, _, columns := q.shape()
	switch {
	case center < -0.5 || center > float64(columns)-0.5:
		return fmt.Errorf("--center %g is off the detector: give a column from 0 to %d", center, columns-1)
	case !s.holds(center):
		return fmt.Errorf("the center %g is outside the columns in use, %v: "+
			"--center counts the file's own columns, before --columns and --bin", center, s.Columns)
	}
	return nil
}

// align searches for the axis, if the settings leave its place or its tilt open, and settles both.
func align(ctx context.Context, q inquiry, f finder, a Alignment) (_ Alignment, err error) {
	if q.poses != nil {
		return a, nil
	}
	given := setting.Center.In(q.given)
	if f.ready && (given.Word == setting.Auto || f.AutoTilt) {
		if a.Axis, a.Tilt, err = f.recall(ctx, q, a.Tilt); err != nil {
			return a, err
		}
	}
	if f.AutoTilt {
		a.Tilt = judgeTilt(q, f, a)
		settle(q, setting.Tilt, setting.Number{Value: a.Tilt}, setting.Guessed)
	}
	source := setting.Guessed
	switch {
	case given.Word == "":
		q.Notef("center: %g (%s)", a.Center, q.origin(setting.Center.Row, "as the file says"))
		return a, nil
	case given.Word == setting.Middle:
		q.Notef("center: %g (the detector's middle, as given)", a.Center)
		complete(q, setting.Center, setting.Number{Value: a.Center})
		return a, nil
	case scannerOf(q).Center != nil && !setting.Center.Given(q.given):
		source, a.Center = setting.Stated, units.Round(*scannerOf(q).Center, 100)
		err = confirmScannerCenter(q, f, a)
	case a.Axis == nil:
		source, a.Center = setting.Assumed, keptInUse(f.selection, a.Center)
		q.Notef("center: %g (the middle, since the search needs the signal and the angles)", a.Center)
	case a.Axis.Doubtful && q.fittedCenter().Error > 0:
		m := q.fittedCenter()
		a.Center, a.Axis = m.Value, &axissearch.Axis{
			Center: m.Value, Row: f.MiddleRow(), Error: m.Error, Confidence: 1 - q.calibrated.fit.Unexplained, Rows: []axissearch.AxisRow{},
		}
		q.Notef("center: %g (found by the fit, to about %g columns)", m.Value, m.Error)
	default:
		a.Center, err = foundCenter(q, f, a)
	}
	settle(q, setting.Center, setting.Number{Value: a.Center}, source)
	return a, err
}

// fittedCenter returns the center that the fit has found in place of a doubtful one, or zero.
func (q inquiry) fittedCenter() Measurement {
	if q.calibrated == nil || q.calibrated.fit == nil {
		return Measurement{}
	}
	return q.calibrated.fit.Found[setting.Center.Keyword()]
}

// recall is findUpright, unless the inquiry remembers its result.
func (f finder) recall(ctx context.Context, q inquiry, tilt float64) (*axissearch.Axis, float64, error) {
	step := axisStep.given(fmt.Sprint(f.AutoTilt, f.Moves != nil, tilt))
	a, err := remember(ctx, q, step, func(inquiry) (a Alignment, err error) {
		a.Axis, a.Tilt, err = f.FindUpright(ctx, tilt)
		return a, err
	})
	return a.Axis, a.Tilt, err
}

// foundCenter returns the center that the search gives.
func foundCenter(q inquiry, f finder, a Alignment) (float64, error) {
	found, center := a.Axis, a.Center
	if found.Confidence > 0 || len(found.Rows) > 0 {
		center = found.CenterAt(f.MiddleRow(), a.Tilt)
	}
	if found.Doubtful {
		center = keptInUse(f.selection, center)
		q.Notef("center: %g (a doubtful guess, with confidence %.2f)", center, found.Confidence)
		code, advice := notice.Center, ""
		if !f.Bench.Level() {
			code, advice = notice.NoCenter, "check the size and the sign of --pitch or --lamino-angle, or "
		}
		q.Warnf(code, "the center %g is doubtful: %s; %scompare slices with tomogl center --sweep, "+
			"and give --center", center, found.Doubt, advice)
		return center, nil
	}
	q.Notef("center: %g (found in %s, to about %g columns, with confidence %.2f)", center,
		notice.Count(len(found.Rows), map[bool]string{true: "row", false: "turn"}[f.Bench.Level()]), found.Error, found.Confidence)
	if !f.selection.holds(center) {
		return 0, fmt.Errorf("the axis is at column %g, outside the columns in use, %v: widen --columns",
			center, f.selection.Columns)
	}
	warnOfTilt(q, f.selection, a)
	return center, nil
}

// confirmScannerCenter holds the center of a scanner's file against the search.
// No maker states the signs of its keys, so the search has run all the same.
func confirmScannerCenter(q inquiry, f finder, a Alignment) error {
	path := scannerOf(q).Path
	q.Notef("center: %g (from %s)", a.Center, path)
	switch {
	case !f.selection.holds(a.Center):
		return fmt.Errorf("%s puts the axis at column %g, outside the columns in use, %v: widen --columns, or give --center",
			path, a.Center, f.selection.Columns)
	case a.Axis == nil:
		return nil
	case a.Axis.Doubtful:
		q.Note("the frames do not confirm that center: " + a.Axis.Doubt)
		return nil
	}
	found := a.Axis.CenterAt(f.MiddleRow(), a.Tilt)
	if math.Abs(found-a.Center) > 1+float64(3*a.Axis.Error) {
		q.Warnf(notice.ScannerCenter,
			"the frames show the axis at column %g, not at the %g of %s: --center auto takes theirs",
			found, a.Center, path)
	}
	warnOfTilt(q, f.selection, a)
	return nil
}

// keptInUse returns a guess of the center, or the middle of the columns in use if it is outside them.
func keptInUse(s Selection, center float64) float64 {
	if s.holds(center) {
		return center
	}
	return float64(s.Columns.Start+s.lastColumn()) / 2
}
