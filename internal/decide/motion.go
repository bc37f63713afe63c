package decide

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/input/shifts"
	"github.com/tomogl/tomogl/internal/measure/motion"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// estimateMotion settles an automatic tilt, which motion does not hide, and then searches for the motion.
func (f finder) estimateMotion(ctx context.Context, q inquiry, a Alignment) (_ Alignment, seen motion.Estimate, err error) {
	if f.AutoTilt {
		if a.Axis, a.Tilt, err = f.recall(ctx, q, a.Tilt); err != nil {
			return a, seen, err
		}
		a.Tilt = judgeTilt(q, f, a)
		settle(q, setting.Tilt, setting.Number{Value: a.Tilt}, setting.Guessed)
		a.Axis, f.AutoTilt = nil, false
	}
	seen, err = remember(ctx, q, motionStep, func(q inquiry) (motion.Estimate, error) { return f.matchProjections(ctx, q, a.Tilt) })
	return a, seen, err
}

func (f finder) matchProjections(ctx context.Context, q inquiry, tilt float64) (seen motion.Estimate, err error) {
	const fewestViews, fewestColumns = 16, 16
	if len(f.Views) < fewestViews || f.InUse.Len() < fewestColumns {
		return motion.Estimate{Unable: fmt.Sprintf("it needs %d views of %d columns", fewestViews, fewestColumns)}, nil
	}
	var center, turned float64
	if q.poses == nil {
		found, _, err := f.recall(ctx, q, tilt)
		if err != nil {
			return seen, err
		}
		center = found.CenterAt(f.MiddleRow(), tilt)
		if found.Doubtful && !setting.OffsetAxis.In(q.given) || !f.selection.holds(center) {
			center = keptInUse(f.selection, math.Inf(1))
		}
	}
	if tilt != 0 && q.turnsFrames() {
		turned, tilt = tilt, 0
		if f.Rotation, err = correct.NewRotation(turned*degree, center, f.Bench.Rows, f.Bench.Columns); err != nil {
			return seen, fmt.Errorf("--tilt: %w", err)
		}
	}
	t, err := q.trajectory(setting.Number{Value: center}, tilt)
	if err != nil {
		return seen, err
	}
	f.Progress = func(done, views int) { q.Progress("reading for --shifts", done, views) }
	return motion.Search(ctx, f.Finder, motion.Scan{
		Trajectory: t.Select(f.Views), OffsetAxis: setting.OffsetAxis.In(q.given),
		Thickness: float64(setting.Thickness.In(q.given)) / float64(f.selection.Width),
	}, center, turned)
}

// about returns the moves that were found, against the center in use.
func (f finder) about(ctx context.Context, q inquiry, seen motion.Estimate, a Alignment) ([]correct.Move, error) {
	if q.poses != nil {
		return f.Moves, nil
	}
	found, _, err := f.recall(ctx, q, a.Tilt)
	if err != nil {
		return nil, err
	}
	shown := math.NaN()
	if !found.Doubtful {
		shown = found.CenterAt(f.MiddleRow(), a.Tilt)
	}
	return seen.About(len(f.Angles), f.Views, a.Center, shown), nil
}

// checkStated stops a run that leaves out shifts which the input states and its frames show, as dithering makes them.
func (f finder) checkStated(ctx context.Context, q inquiry, tilt float64) {
	table := q.scan.Shifts
	if table == nil || len(table.Moves) != len(f.Angles) || q.scan.Turns != 0 || !motion.AreLarge(table.Moves, f.Views) {
		return
	}
	// This look may read what the run leaves out, so its failure is not the run's.
	seen, err := remember(ctx, q, motionStep, func(q inquiry) (motion.Estimate, error) { return f.matchProjections(ctx, q, tilt) })
	if err == nil && seen.Shows(table.Moves, f.Views) {
		q.Warnf(notice.Uncalibrated, "the frames move as %s says, which smears the slices: give --shifts scanner", table.Source)
	}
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
	var seen motion.Estimate
	if f.ready && (auto || table != nil && table.Unsure) {
		if a, seen, err = f.estimateMotion(ctx, q, a); err != nil {
			return a, nil, err
		}
		f.AutoTilt = false
		if auto {
			moves = seen.Judge(q.Teller, len(f.Angles), f.Views, f.selection.ColumnsPerPixel())
		} else {
			seen.Confirm(q.Teller, f.Views, moves, table.Source, undone)
		}
	}
	if !slices.ContainsFunc(moves, func(m correct.Move) bool { return m != correct.Move{} }) {
		moves = nil
	}
	f.Moves = moves
	if a, err = align(ctx, q, f, a); err != nil || !auto || moves == nil {
		return a, moves, err
	}
	if moves, err = f.about(ctx, q, seen, a); err != nil {
		return a, nil, err
	}
	saved := cmp.Or(setting.SaveShifts.In(q.given), "FILE")
	center := map[bool]string{true: fmt.Sprintf("--center %g ", a.Center)}[q.poses == nil]
	source := fmt.Sprintf("found to about %.2g; %s--shifts %s repeats them", seen.Precision(), center, saved)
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
	var seen motion.Estimate
	if motion.AreLarge(moves, f.Views) {
		if a, seen, err = f.estimateMotion(ctx, q, a); err != nil {
			return a, err
		}
		f.AutoTilt = false
	}
	seen.Confirm(q.Teller, f.Views, moves, table.Source, true)
	if slices.ContainsFunc(moves, func(m correct.Move) bool { return m != correct.Move{} }) {
		q.Warn(notice.Uncorrected.Asked(table.Source, "a correction of thermal drift that the frames still show", "--shifts scanner"))
	}
	return a, nil
}
