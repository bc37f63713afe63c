package job

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/recon"
)

// drift returns the columns that an axis with a tilt in degrees moves by over some rows.
func drift(tilt, rows float64) float64 {
	sin, cos := exact.SincosTurns(tilt / 360)
	return rows * sin / cos
}

// centerAt returns the column of the axis in a row, if it has that tilt.
func (a *Axis) centerAt(row, tilt float64) float64 {
	return rounded(a.Center+drift(tilt, row-a.Row), 100)
}

// middleRow returns the row at which the center holds if frames are turned.
func (j *Job) middleRow() float64 {
	_, rows, _ := j.shape()
	return recon.Middle(rows)
}

// decideTilt follows the search. It settles --tilt auto, and repeats the search
// on frames that are turned upright: about a tilted axis, the mirror image of a
// row runs through other rows, which shifts the center of a tapered object.
func (j *Job) decideTilt(ctx context.Context) error {
	const rounds, settled = 3, 0.1 // in columns
	auto := j.settings.AutoTilt
	if auto && j.Axis.Tilted {
		j.Tilt = j.Axis.Tilt
	}
	for round, moved := 0, math.Inf(1); round < rounds && j.Tilt != 0 && moved > settled; round++ {
		pivot, tilt := j.Axis.centerAt(j.middleRow(), j.Tilt), j.Tilt
		if err := j.searchUpright(ctx, pivot); err != nil {
			return err
		}
		if auto && j.Axis.TiltError > 0 {
			j.Tilt = j.Axis.Tilt
		}
		moved = math.Abs(j.Axis.centerAt(j.middleRow(), j.Tilt)-pivot) + math.Abs(drift(j.Tilt-tilt, j.middleRow()))
	}
	switch a := j.Axis; {
	case !auto:
	case a.TiltError == 0 || a.Doubtful:
		j.Tilt = 0
		j.report.Warn("--tilt auto needs the axis to show clearly in three rows or more, and it does not: frames stay as they are")
	case j.Tilt == 0 && math.Abs(drift(math.Abs(a.Tilt)+a.TiltError, j.middleRow())) > float64(j.columnsPerPixel()):
		// The axis may well be a pixel out in the first and the last row.
		j.report.Warn(fmt.Sprintf("the tilt, %g +- %g degrees, is too uncertain to correct, so frames stay as they are: "+
			"if the top and bottom slices are blurred, give --tilt a value", a.Tilt, a.TiltError))
	case j.Tilt == 0:
		j.report.Note(fmt.Sprintf("tilt: none (%g +- %g degrees is too slight to correct)", a.Tilt, a.TiltError))
	default:
		j.report.Note(fmt.Sprintf("tilt: %g degrees (found in %s, to about %g)", j.Tilt, count(len(a.Rows), "row"), a.TiltError))
	}
	return nil
}

// searchUpright repeats the search on frames that are turned by Tilt about a column of the middle row.
func (j *Job) searchUpright(ctx context.Context, pivot float64) (err error) {
	_, rows, columns := j.shape()
	p := j.Axis.probe
	if p.rotation, err = correct.NewRotation(j.Tilt*degree, max(0, min(pivot, float64(columns-1))), rows, columns); err != nil {
		return fmt.Errorf("--tilt: %w", err)
	}
	found, err := j.search(ctx, p)
	if err != nil || found != j.Axis {
		return err
	}
	// Back to the columns of the frames as they are stored.
	lean := func(column, row float64) float64 { return rounded(column+drift(j.Tilt, row-j.middleRow()), 100) }
	for i, row := range found.Rows {
		found.Rows[i].Center = lean(row.Center, row.Row)
	}
	found.Center, found.Tilt = lean(found.Center, found.Row), rounded(found.Tilt+j.Tilt, 1000)
	found.Tilted = found.TiltError > 0 && math.Abs(found.Tilt) > 4*found.TiltError
	return nil
}

// warnOfTilt warns if the axis, after any correction, drifts by a pixel of the slices or more.
func (j *Job) warnOfTilt() {
	a := j.Axis
	if left := a.Tilt - j.Tilt; a.TiltError == 0 || math.Abs(left) <= 4*a.TiltError ||
		math.Abs(drift(left, a.Rows[len(a.Rows)-1].Row-a.Rows[0].Row)) < float64(j.columnsPerPixel()) {
		return
	}
	first, last := a.Rows[0].Row, a.Rows[len(a.Rows)-1].Row
	j.report.Warn(fmt.Sprintf("the axis is tilted by %g degrees, not %g: it runs from column %g in row %g to %g in row %g, so the center suits only the slices near row %.0f; "+
		"--tilt auto corrects it", a.Tilt, j.Tilt, a.centerAt(first, a.Tilt), first, a.centerAt(last, a.Tilt), last, a.Row))
}
