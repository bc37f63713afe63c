package decide

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/correct"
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
	case math.Abs(Drift(own.Tilt, recon.Middle(rows))) < slight:
		q.Notef("tilt: none (the %.2g degrees of %s are too slight to correct)", own.Tilt, own.Path)
		return 0, nil
	default:
		tilt := rounded(own.Tilt, 1e6)
		settle(q, setting.Tilt, setting.Number{Value: tilt}, setting.Stated)
		q.Notef("tilt: %g degrees (from %s)", tilt, own.Path)
		return tilt, nil
	}
}

// findUpright searches for the axis, and then again in frames that are turned upright: about a tilted axis,
// the mirror image of a row runs through other rows, which shifts the center of a tapered object.
// It returns the tilt that it was given, unless that is to be found too.
func (f finder) findUpright(ctx context.Context, tilt float64) (*Axis, float64, error) {
	const rounds, settled = 3, 0.1 // in columns
	if !f.bench.Level() {
		a, err := f.findConjugate(ctx, tilt)
		return a, tilt, err
	}
	a, err := f.find(ctx)
	if err != nil {
		return nil, 0, err
	}
	if f.autoTilt && a.Tilted {
		tilt = a.Tilt
	}
	if f.bench.Aspect() != 1 { // only frames of square pixels can be turned
		return a, tilt, nil
	}
	for round, moved := 0, math.Inf(1); round < rounds && tilt != 0 && moved > settled; round++ {
		pivot, before := a.CenterAt(f.middleRow(), tilt), tilt
		turned, err := f.searchTurned(ctx, a.probe, pivot, tilt)
		if err != nil {
			return nil, 0, err
		}
		a = a.or(turned)
		if f.autoTilt && a.TiltError > 0 {
			tilt = a.Tilt
		}
		moved = math.Abs(a.CenterAt(f.middleRow(), tilt)-pivot) + math.Abs(Drift(tilt-before, f.middleRow()))
	}
	if f.autoTilt && !a.Doubtful && a.TiltError > 2*a.driftError {
		return f.matchTilt(ctx, a, tilt)
	}
	return a, tilt, nil
}

// searchTurned searches a probe in frames that are turned by a tilt about a column of the middle row.
func (f finder) searchTurned(ctx context.Context, p probe, pivot, tilt float64) (_ *Axis, err error) {
	_, rows, columns := f.shape()
	p.rotation, err = correct.NewRotation(tilt*degree, max(0, min(pivot, float64(columns-1))), rows, columns)
	if err != nil {
		return nil, fmt.Errorf("--tilt: %w", err)
	}
	found, err := f.search(ctx, p)
	if err != nil {
		return nil, err
	}
	// Back to the columns of the frames as they are stored.
	lean := func(column, row float64) float64 { return rounded(column+Drift(tilt, row-f.middleRow()), 100) }
	for i, row := range found.Rows {
		found.Rows[i].Center = lean(row.Center, row.Row)
	}
	found.Center, found.Tilt = lean(found.Center, found.Row), rounded(found.Tilt+tilt, 1000)
	found.Tilted = found.TiltError > 0 && math.Abs(found.Tilt) > 4*found.driftError
	return found, nil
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
	case math.Abs(Drift(math.Abs(found.Tilt)+2*found.TiltError, f.middleRow())) > float64(f.selection.ColumnsPerPixel()):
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
	if !drifts(found, a.Tilt, s.ColumnsPerPixel()) {
		return
	}
	first, last := found.Rows[0].Row, found.Rows[len(found.Rows)-1].Row
	q.Warnf(notice.Tilt, "the axis is tilted by %g degrees, not %g: it runs from column %g in row %g to %g in row %g, "+
		"so the center suits only the slices near row %.0f; --tilt auto corrects it",
		found.Tilt, a.Tilt, found.CenterAt(first, found.Tilt), first, found.CenterAt(last, found.Tilt), last, found.Row)
}

// drifts reports whether an axis clearly leaves that of some tilt, by so many columns between the rows that show it.
func drifts(found *Axis, tilt float64, columns int) bool {
	left := found.Tilt - tilt
	if found.TiltError == 0 || math.Abs(left) <= 4*found.driftError {
		return false
	}
	return math.Abs(Drift(left, (found.Rows[len(found.Rows)-1].Row-found.Rows[0].Row)*found.aspect)) >= float64(columns)
}
