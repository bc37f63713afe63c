package decide

import (
	"cmp"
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
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

func init() {
	register(setting.Shifts.Row, correction{stage: func(_ inquiry, r *Recipe) (prepare.Stage, error) {
		if r.signal.moves == nil {
			return prepare.Stage{}, nil
		}
		return r.signal.moveStage(r.Selection.Views, r.readColumns())
	}})
}

// moveStage returns the stage that undoes the moves of some views, in lines of some columns.
func (s sampler) moveStage(views []int, columns stack.Range) (prepare.Stage, error) {
	_, rows, width := s.shape()
	moves, stage := pick(s.moves, views), prepare.Stage{Unit: prepare.Frames, Moves: true}
	if !slices.ContainsFunc(moves, leavesItsRow) {
		rows, stage.Unit = 1, prepare.Lines
	}
	mover, err := correct.NewMover(moves, recon.Middle(width)-float64(columns.Start), rows, columns.Len())
	if err != nil {
		return stage, fmt.Errorf("--shifts: %w", err)
	}
	if stage.Unit == prepare.Lines {
		stage.Apply = func(_ context.Context, t prepare.Task) error {
			return mover.Apply(t.Dst, t.Src.Line(t.Rows.Start, t.View), t.View, 0, 0, 1)
		}
		return stage, nil
	}
	stage.Rows = mover.Needs
	stage.Apply = func(_ context.Context, t prepare.Task) error {
		for _, run := range t.Wanted {
			dst := t.Dst[(run.Start-t.Rows.Start)*columns.Len():][:run.Len()*columns.Len()]
			if err := mover.Apply(dst, t.Src.Frame(t.View, t.Src.Rows), t.View, t.Src.Rows.Start, run.Start, run.Stop); err != nil {
				return err
			}
		}
		return nil
	}
	return stage, nil
}

func leavesItsRow(m correct.Move) bool { return m.Shift[1] != 0 || m.Warp != [2][2]float64{} }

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
	if rows == 1 && slices.ContainsFunc(moves, leavesItsRow) {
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
	for _, m := range pick(moves, s.Views) {
		largest = [2]float64{max(largest[0], math.Abs(m.Shift[0])), max(largest[1], math.Abs(m.Shift[1]))}
	}
	q.Notef("shifts: up to %.3g columns and %.3g rows (%s)", largest[0], largest[1], source)
}

// WriteShifts writes the table that gives this recipe's shifts again.
func (r *Recipe) WriteShifts(w io.Writer) error {
	moves := r.signal.moves
	if moves == nil {
		moves = make([]correct.Move, r.Scan.Projections.Info().Shape[0])
	}
	return shifts.Write(w, moves, r.Scan.Turns)
}

// alignViews settles the axis, and returns each view's move against it, or nil if none has moved.
func alignViews(ctx context.Context, q inquiry, f finder, a Alignment, table *shifts.Table) (
	_ Alignment, moves []correct.Move, err error,
) {
	auto := setting.Shifts.Searches(q.given) && q.calibrated != nil // a wrong geometry would pass for motion
	undone := scannerOf(q).ShiftsUndone && (table == nil || table.Source == q.scan.ShiftsFile)
	switch {
	case table != nil:
		if moves, err = movesOf(q, table); err != nil {
			return a, nil, err
		}
		tellMoves(q, f.selection, moves, "from "+table.Source)
	case !f.ready || setting.Shifts.Given(q.given) || q.poses != nil:
	case undone:
		if a, err = f.checkUndone(ctx, q, a); err != nil {
			return a, nil, err
		}
	default:
		f.checkStated(ctx, q, a.Tilt)
	}
	var seen MotionEstimate
	if f.ready && (auto || table != nil && table.Unsure) {
		if a, seen, err = f.estimateMotion(ctx, q, a); err != nil {
			return a, nil, err
		}
		f.autoTilt = false
		if auto {
			moves = seen.judge(q, f.selection)
		} else {
			seen.confirm(q, f.selection, moves, table.Source, undone)
		}
	}
	if !slices.ContainsFunc(moves, func(m correct.Move) bool { return m != correct.Move{} }) {
		moves = nil
	}
	f.moves = moves
	if a, err = align(ctx, q, f, a); err != nil || !auto || moves == nil {
		return a, moves, err
	}
	if moves, err = seen.about(ctx, q, f, a); err != nil {
		return a, nil, err
	}
	saved := cmp.Or(setting.SaveShifts.In(q.given), "FILE")
	center := map[bool]string{true: fmt.Sprintf("--center %g ", a.Center)}[q.poses == nil]
	source := fmt.Sprintf("found to about %.2g; %s--shifts %s repeats them", seen.error(), center, saved)
	if setting.SaveShifts.In(q.given) == "" {
		source += ", after --save-shifts FILE"
	}
	tellMoves(q, f.selection, moves, source)
	return a, moves, nil
}

// checkUndone warns if the frames still show the drift of which a scanner's file says that it was undone.
func (f *finder) checkUndone(ctx context.Context, q inquiry, a Alignment) (_ Alignment, err error) {
	own := q
	own.given = setting.Shifts.Set(q.given, setting.Scanner, setting.Stated)
	var moves []correct.Move
	table, _, err := readShifts(ctx, own)
	if err == nil {
		moves, err = movesOf(q, table)
	}
	if err != nil {
		q.Notef("shifts: none, since %s says that its drift was undone; its table cannot confirm that (%v)", scannerOf(q).Path, err)
		return a, nil
	}
	var seen MotionEstimate
	if stated := along(moves, f.selection); spansAPixel(stated[0]) || spansAPixel(stated[1]) {
		if a, seen, err = f.estimateMotion(ctx, q, a); err != nil {
			return a, err
		}
		f.autoTilt = false
	}
	seen.confirm(q, f.selection, moves, table.Source, true)
	if slices.ContainsFunc(moves, func(m correct.Move) bool { return m != correct.Move{} }) {
		q.Warn(notice.Uncorrected.Asked(table.Source, "a correction of thermal drift that the frames still show", "--shifts scanner"))
	}
	return a, nil
}
