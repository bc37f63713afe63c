package decide

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/internal/decide/motion"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// MotionEstimate is the motion that the frames show, in the file's pixels. It does not depend on --center.
type MotionEstimate struct {
	// shifts has those in columns and those in rows, for the selected views. They lack any multiple of the ambiguous
	// motions, which no frame can show: the axis's if there is a center to find, and the whole object's along x, y and z.
	shifts    [2][]float64
	ambiguous [][]float64 // all the views' columns, and then their rows
	errors    [2]float64
	// center is the one that the search started from, and offset is how much further on the axis lies once they are undone.
	center, offset float64
	tilt           float64 // by which the frames were turned
	doubted        float64 // the size of a drift that was left out
	helixDrift     float64 // see [motion.HelixDrift]
	truncated      bool    // the object is wider than the detector, which hides any drift
	patterned      bool    // see [motion.Found]
	unable         string  // why there was no search
}

// estimateMotion settles an automatic tilt, which motion does not hide, and then searches for the motion.
func (f finder) estimateMotion(ctx context.Context, q inquiry, a Alignment) (_ Alignment, seen MotionEstimate, err error) {
	if f.autoTilt {
		if a.Axis, a.Tilt, err = f.recall(ctx, q, a.Tilt); err != nil {
			return a, seen, err
		}
		a.Tilt = judgeTilt(q, f, a)
		settle(q, setting.Tilt, setting.Number{Value: a.Tilt}, setting.Guessed)
		a.Axis, f.autoTilt = nil, false
	}
	seen, err = remember(ctx, q, motionStep, func(q inquiry) (MotionEstimate, error) { return f.matchProjections(ctx, q, a.Tilt) })
	return a, seen, err
}

func (f finder) matchProjections(ctx context.Context, q inquiry, tilt float64) (seen MotionEstimate, err error) {
	const fewestViews, fewestColumns = 16, 16
	if len(f.selection.Views) < fewestViews || f.columns().Len() < fewestColumns {
		return MotionEstimate{unable: fmt.Sprintf("it needs %d views of %d columns", fewestViews, fewestColumns)}, nil
	}
	if q.poses == nil {
		found, _, err := f.recall(ctx, q, tilt)
		if err != nil {
			return seen, err
		}
		seen.center = found.CenterAt(f.middleRow(), tilt)
		if found.Doubtful && !setting.OffsetAxis.In(q.given) || !f.selection.holds(seen.center) {
			seen.center = keptInUse(f.selection, math.Inf(1))
		}
	}
	if tilt != 0 && q.turnsFrames() {
		seen.tilt, tilt = tilt, 0
		if f.rotation, err = correct.NewRotation(seen.tilt*degree, seen.center, f.bench.Rows, f.bench.Columns); err != nil {
			return seen, fmt.Errorf("--tilt: %w", err)
		}
	}
	t, err := q.trajectory(setting.Number{Value: seen.center}, tilt)
	if err != nil {
		return seen, err
	}
	t = t.Select(f.selection.Views)
	band, err := f.chooseBand(ctx, t)
	if err != nil {
		return seen, err
	}
	var samples mem.Buffer
	defer samples.Free()
	// The collector would keep the axis search's garbage beside this one, and this one's beside the slabs.
	debug.FreeOSMemory()
	defer debug.FreeOSMemory()
	scan, err := band.read(ctx, q, f, t, &samples)
	if err != nil {
		return seen, err
	}
	result, err := motion.Find(ctx, scan, f.resources.Threads)
	if err != nil {
		return seen, fmt.Errorf("--shifts: %w", err)
	}
	seen.doubted, seen.truncated, seen.ambiguous = result.Doubted*float64(band[0].Bin), scan.Truncated, ambiguousMotions(t)
	seen.patterned, seen.helixDrift = result.Patterned, motion.HelixDrift*float64(band[1].Bin)
	for axis, by := range band {
		for _, shift := range result.Shifts {
			seen.shifts[axis] = append(seen.shifts[axis], shift[axis]*float64(by.Bin))
		}
		seen.errors[axis] = result.Errors[axis] * float64(by.Bin)
	}
	seen.shifts, seen.offset = seen.visible(seen.shifts)
	return seen, nil
}

func ambiguousMotions(t *geometry.Trajectory) [][]float64 {
	n, motions := len(t.Angles), make([][]float64, 4)
	for i := range motions {
		motions[i] = make([]float64, 2*n)
	}
	for view := range n {
		if !t.Measured() {
			motions[0][view] = 1
		}
		v := t.View(view)
		point, _, _ := t.Bench(view)
		column, row := v.Project(point)
		for axis, motion := range motions[1:] {
			moved := point
			moved[axis] += float64(t.AtAxis(t.PixelWidth) / 64)
			c, r := v.Project(moved)
			motion[view], motion[n+view] = c-column, r-row
		}
	}
	return motions
}

// visible returns some shifts without the ambiguous motions, and how far they move the axis.
func (s MotionEstimate) visible(shifts [2][]float64) (_ [2][]float64, offset float64) {
	multiples, rest := linear.Fit(slices.Concat(shifts[0], shifts[1]), s.ambiguous...)
	return [2][]float64{rest[:len(rest)/2], rest[len(rest)/2:]}, append(multiples, 0)[0]
}

// slightShift is the root mean square, in pixels, of the shifts that are not worth undoing.
const slightShift = 0.15

// moves reports whether the views have moved along an axis by more than the search errs.
func (s MotionEstimate) moves(axis int) bool {
	return linear.RootMeanSquare(s.shifts[axis]) > max(slightShift, 2*s.errors[axis])
}

func (s MotionEstimate) error() (most float64) {
	for axis, e := range s.errors {
		if s.moves(axis) {
			most = max(most, e)
		}
	}
	return most
}

// agreement says how well the views agree along an axis on which no motion was found, as far as they can show any.
func (s MotionEstimate) agreement(axis int, selection Selection) (text string, shown bool) {
	const vague = 0.5 // pixels
	way, e := [2]string{"sideways", "up or down"}[axis], s.errors[axis]
	switch {
	case math.IsInf(e, 1) || axis == 1 && s.patterned:
		return "cannot show motion " + way, false
	case e > vague*float64(selection.ColumnsPerPixel()):
		return fmt.Sprintf("cannot show motion %s of less than about %.2g pixels", way, 2*e), false
	}
	return fmt.Sprintf("agree to about %.2g pixels %s", max(linear.RootMeanSquare(s.shifts[axis]), e), way), true
}

// judge returns the moves of all the file's views, or nil, and tells what it has not found.
func (s MotionEstimate) judge(q inquiry, selection Selection) []correct.Move {
	if s.unable != "" {
		q.Warnf(notice.Motion, "--shifts auto does nothing, since %s: give it a table", s.unable)
		return nil
	}
	columns, shown := s.agreement(0, selection)
	rows, _ := s.agreement(1, selection)
	still := !s.moves(0) && !s.moves(1)
	switch {
	case still && !shown:
		q.Warnf(notice.Motion, "--shifts auto does nothing, since the views %s: check the angles and the geometry, or give a table", columns)
		return nil
	case still:
		q.Notef("shifts: none (the views %s, and %s)", columns, rows)
	case !s.moves(0):
		q.Notef("shifts: rows only (the views %s)", columns)
	case !s.moves(1):
		q.Notef("shifts: columns only (the views %s)", rows)
	}
	switch {
	case s.doubted > slightShift:
		q.Notef("shifts: a slow drift of %.2g pixels is left out, since the views' sums vary enough to mimic it, as beam hardening makes them", s.doubted)
	case s.truncated && !still:
		q.Warnf(notice.Motion, "the object is wider than the detector, so --shifts auto finds how views jump but not how they "+
			"drift: about a quarter of the motion may stay, and bend the object; a table of measured shifts would undo it all")
	case s.truncated:
		q.Note("shifts: slow drift would not show, since the object is wider than the detector")
	case q.bench.Pitch != 0:
		q.Notef("shifts: a helix shows drift along the axis that is slower than a turn only in part, and none below about %.2g pixels", s.helixDrift)
	}
	if still {
		return nil
	}
	return s.table(q, selection, 0)
}

// table returns the moves of all the file's views, with those that put the axis that many columns further on.
// They are rounded so that a file can hold them.
func (s MotionEstimate) table(q inquiry, selection Selection, offset float64) []correct.Move {
	views, _, _ := q.shape()
	_, aside := linear.Fit(s.ambiguous[0], s.ambiguous[1:]...)
	sine, cosine := exact.SincosTurns(s.tilt / 360)
	moves, moved := make([]correct.Move, views), [2]bool{s.moves(0), s.moves(1)}
	for i, view := range selection.Views {
		var along, across float64
		if moved[0] {
			along = s.shifts[0][i] + float64(offset*aside[i])
		}
		if moved[1] {
			across = s.shifts[1][i]
		}
		moves[view].Shift = [2]float64{
			rounded(float64(along*cosine)+float64(across*sine), 1000), rounded(float64(across*cosine)-float64(along*sine), 1000),
		}
	}
	return moves
}

// about returns the moves against the center in use. The mean of the shifts cannot be told from the axis's place,
// so a center that is given decides it, as far as motion of that size can explain the difference.
func (s MotionEstimate) about(ctx context.Context, q inquiry, f finder, a Alignment) ([]correct.Move, error) {
	if q.poses != nil {
		return f.moves, nil
	}
	found, _, err := f.recall(ctx, q, a.Tilt)
	if err != nil {
		return nil, err
	}
	center, offset := s.center, s.offset
	if !found.Doubtful {
		center, offset = found.CenterAt(f.middleRow(), a.Tilt), 0
	}
	if math.Abs(center-a.Center) <= 3*linear.RootMeanSquare(s.shifts[0]) {
		offset += center - a.Center
	}
	return s.table(q, f.selection, offset), nil
}

// along returns the selected views' shifts along each axis.
func along(moves []correct.Move, selection Selection) (shifts [2][]float64) {
	for _, m := range pick(moves, selection.Views) {
		shifts[0], shifts[1] = append(shifts[0], m.Shift[0]), append(shifts[1], m.Shift[1])
	}
	return shifts
}

func spansAPixel(shifts []float64) bool { return slices.Max(shifts)-slices.Min(shifts) >= 1 }

// clearly is the correlation from which the frames count as showing a scanner's shifts.
const clearly = 0.5

// likeness returns the correlation of the motion along an axis with what can be shown of some stated shifts,
// or 0 if either is too slight to tell.
func (s MotionEstimate) likeness(axis int, stated, shown []float64) float64 {
	if !spansAPixel(stated) || s.unable != "" || !(linear.RootMeanSquare(s.shifts[axis]) > linear.RootMeanSquare(shown)/4) {
		return 0
	}
	return linear.Dot(shown, s.shifts[axis]) / math.Sqrt(linear.Dot(shown, shown)*linear.Dot(s.shifts[axis], s.shifts[axis]))
}

// checkStated stops a run that leaves out shifts which the input states and its frames show, as dithering makes them.
func (f finder) checkStated(ctx context.Context, q inquiry, tilt float64) {
	table := q.scan.Shifts
	if table == nil || len(table.Moves) != len(f.angles) || q.scan.Turns != 0 {
		return
	}
	stated := along(table.Moves, f.selection)
	if !spansAPixel(stated[0]) && !spansAPixel(stated[1]) {
		return
	}
	// This look may read what the run leaves out, so its failure is not the run's.
	seen, err := remember(ctx, q, motionStep, func(q inquiry) (MotionEstimate, error) { return f.matchProjections(ctx, q, tilt) })
	shown, _ := seen.visible(stated)
	if err == nil && max(math.Abs(seen.likeness(0, stated[0], shown[0])), math.Abs(seen.likeness(1, stated[1], shown[1]))) > clearly {
		q.Warnf(notice.Uncalibrated, "the frames move as %s says, which smears the slices: give --shifts scanner", table.Source)
	}
}

// confirm holds a scanner's shifts against the frames, and turns the signs that those contradict.
// If the scanner may have undone them already, it clears those that the frames do not show.
func (s MotionEstimate) confirm(q inquiry, selection Selection, moves []correct.Move, source string, undone bool) {
	stated := along(moves, selection)
	shown, _ := s.visible(stated)
	for axis, name := range []string{"sideways", "upright"} {
		likeness, large, factor := s.likeness(axis, stated[axis], shown[axis]), spansAPixel(stated[axis]), 1.0
		switch {
		case likeness > clearly:
			q.Notef("the frames confirm the %s shifts of %s", name, source)
		case likeness < -clearly:
			q.Notef("the frames show the %s shifts of %s with the other sign, which is taken", name, source)
			factor = -1
		case undone:
			q.Notef("the frames do not show the %s shifts of %s, so those count as undone, as the log says", name, source)
			factor = 0
		case large:
			q.Warnf(notice.Motion, "the frames do not confirm the %s shifts of %s, so those may have the other sign or have "+
				"been undone already: compare with --shifts none and auto", name, source)
		}
		for view := range moves {
			if factor != 1 {
				moves[view].Shift[axis] = 0 + float64(factor*moves[view].Shift[axis])
			}
		}
	}
}
