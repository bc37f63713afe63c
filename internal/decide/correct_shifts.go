package decide

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/input/shifts"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

func init() {
	register(setting.Shifts.Row, correction{stage: func(_ inquiry, r *Recipe) (prepare.Stage, error) {
		if r.signal.Moves == nil {
			return prepare.Stage{}, nil
		}
		return prepare.MoveStage(subset.Pick(r.signal.Moves, r.Selection.Views), r.signal.Input, r.readColumns())
	}})
}

// readShifts returns the table that --shifts names, with a move for each view, and its files. It is nil for none and auto.
func readShifts(ctx context.Context, q inquiry) (table *shifts.Table, files []string, err error) {
	name := setting.Shifts.In(q.given)
	switch own := name == setting.Scanner || name == q.scan.Name; {
	case name == setting.None || name == setting.Auto:
		return nil, nil, nil
	case own && q.scan.Shifts != nil:
		table = q.scan.Shifts
	case own && q.scan.ShiftsFile == "":
		return nil, nil, fmt.Errorf("--shifts %s: %s has no shifts of its own: give a table, or auto", name, q.scan.Name)
	case own:
		name = q.scan.ShiftsFile
		fallthrough
	default:
		if table, files, err = input.ReadShifts(ctx, name, q.given.Reading()); err != nil {
			return nil, nil, fmt.Errorf("--shifts: %w", err)
		}
	}
	views, _, _ := q.shape()
	// A SkyScan may count one file more than there are frames.
	if lines := len(table.Moves); lines != views && !(table.Unsure && lines == views+1) {
		return nil, nil, fmt.Errorf("--shifts: %s has the shifts of %s, but %s has %d: give a line for each, whatever --views says",
			table.Source, notice.Count(lines, "view"), q.scan.Name, views)
	}
	if table.Transforms && setting.SaveShifts.In(q.given) != "" {
		return nil, nil, fmt.Errorf("--save-shifts cannot hold the turns of %s: leave it out", table.Source)
	}
	return table, files, nil
}

// withMiddleAxis returns the given settings, with the center that transforms give the axis, unless the user has spoken.
func withMiddleAxis(q inquiry, table *shifts.Table) setting.Values {
	if table == nil || !table.Transforms || setting.Center.Given(q.given) {
		return q.given
	}
	_, _, columns := q.shape()
	center := setting.Number{Value: recon.Middle(columns)}
	settle(q, setting.Center, center, setting.Stated)
	return setting.Center.Set(q.given, center, setting.Stated)
}

// movesOf returns a table's moves in the frames as they are turned.
func movesOf(q inquiry, table *shifts.Table) ([]correct.Move, error) {
	views, rows, columns := q.shape()
	moves := slices.Clone(table.Moves[:views])
	for view := range moves {
		m := &moves[view]
		if !table.Transforms {
			m.Shift = shifts.Turn(m.Shift, q.scan.Turns)
		}
		if math.Abs(m.Shift[0]) >= float64(columns) || math.Abs(m.Shift[1]) >= float64(rows) && rows > 1 {
			return nil, fmt.Errorf("--shifts: %s moves view %d by %.4g columns and %.4g rows, which is off the detector: "+
				"shifts count the file's own pixels", table.Source, view, m.Shift[0], m.Shift[1])
		}
	}
	if rows == 1 && slices.ContainsFunc(moves, prepare.LeavesItsRow) {
		q.Warnf(notice.Uncalibrated, "%s moves views up or down, which cannot be undone in a single row", table.Source)
		for view, m := range moves {
			moves[view] = correct.Move{Shift: [2]float64{m.Shift[0], 0}}
		}
	}
	return moves, nil
}

// tellMoves notes how far the selected views have moved.
func tellMoves(q inquiry, s Selection, moves []correct.Move, source string) {
	var largest [2]float64
	for _, m := range subset.Pick(moves, s.Views) {
		largest = [2]float64{max(largest[0], math.Abs(m.Shift[0])), max(largest[1], math.Abs(m.Shift[1]))}
	}
	q.Notef("shifts: up to %.3g columns and %.3g rows (%s)", largest[0], largest[1], source)
}

// WriteShifts writes the table that gives this recipe's shifts again.
func (r *Recipe) WriteShifts(w io.Writer) error {
	moves := r.signal.Moves
	if moves == nil {
		moves = make([]correct.Move, r.Scan.Projections.Info().Shape[0])
	}
	return shifts.Write(w, moves, r.Scan.Turns)
}
