package decide

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/input/shifts"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

func init() {
	register(setting.Tilt.Row, correction{check: checkTilt, stage: tiltStage})
}

func checkTilt(q inquiry) error {
	_, rows, _ := q.shape()
	if rows == 1 && setting.Tilt.In(q.given).Value != 0 {
		return errors.New("--tilt turns whole frames, and this input has only one row: " +
			"leave it out, and give that row's own --center")
	}
	return nil
}

func tiltStage(q inquiry, r *Recipe) (prepare.Stage, error) {
	if r.Tilt == 0 { // quarter turns were all that it took
		return prepare.Stage{}, nil
	}
	if !q.turnsFrames() {
		q.Notef("tilt: the detector's poses are turned by %.4g degrees", r.Tilt)
		return prepare.Stage{}, nil
	}
	_, rows, _ := q.shape()
	columns := r.readColumns()
	rotation, err := correct.NewRotation(r.Tilt*degree, r.Center-float64(columns.Start), rows, columns.Len())
	if err != nil {
		return prepare.Stage{}, fmt.Errorf("--tilt: %w", err)
	}
	q.Notef("tilt: frames are turned by %.4g degrees about column %g of row %g", r.Tilt, r.Center, recon.Middle(rows))
	turn := func(_ context.Context, t prepare.Task) error {
		for _, run := range t.Wanted {
			first, end := rotation.Needs(run.Start, run.Stop)
			dst := t.Dst[(run.Start-t.Rows.Start)*columns.Len():][:run.Len()*columns.Len()]
			src := t.Src.Frame(t.View, stack.Range{Start: first, Stop: end})
			if err := rotation.Apply(dst, src, run.Start, run.Stop); err != nil {
				return err
			}
		}
		return nil
	}
	return prepare.Stage{Unit: prepare.Frames, Moves: true, Rows: rotation.Needs, Apply: turn}, nil
}

// splitTilt returns the quarter turns in a tilt, and the degrees that they leave.
func splitTilt(tilt float64) (turns int, rest float64) {
	if math.Abs(tilt) <= 45 {
		return 0, tilt
	}
	quarters := math.Round(tilt / 90)
	return int(quarters) & 3, units.Round(tilt-float64(90*quarters), 1e9)
}

// upright returns the scan with the quarter turns that its tilt, or a table of transforms, asks for.
func upright(q inquiry, table *shifts.Table) (*input.Source, error) {
	turns, _ := splitTilt(setting.Tilt.In(q.given).Value)
	cause := "--tilt " + setting.Tilt.Text(q.given)
	if table != nil && table.Transforms {
		if turns != 0 {
			return nil, fmt.Errorf("%s already turns the frames upright: leave out %s", table.Source, cause)
		}
		turns, cause = table.Turns, table.Source
	}
	switch _, rows, _ := q.shape(); {
	case turns == 0:
		return q.scan, nil
	case rows == 1 || rows > recon.MaxColumns:
		return nil, fmt.Errorf("%s would turn frames of %s on their side", cause, notice.Count(rows, "row"))
	case q.scan.Scanner != nil || q.scan.Prepared != nil || q.poses != nil:
		return nil, fmt.Errorf("%s says where its axis lies, and %s would turn it by over 45 degrees", q.scan.Name, cause)
	}
	scan := q.scan.Turned(turns)
	shape := scan.Projections.Info().Shape
	q.Notef("turn: %s for %s, after which frames have %d rows of %d columns; --center, --slices, --columns and --air count those",
		notice.Count(turns, "quarter turn"), cause, shape[1], shape[2])
	return scan, nil
}
