package decide

import (
	"context"
	"errors"
	"fmt"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

func init() {
	register(setting.Tilt.Row, correction{
		check: checkTilt, stage: tiltStage, centred: func(setting.Values) bool { return true },
	})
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
	return prepare.Stage{Unit: prepare.Frames, Rows: rotation.Needs, Apply: turn}, nil
}
