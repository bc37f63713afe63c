package decide

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/internal/decide/motion"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// sighting is the motion that the frames show, in the file's pixels. It does not depend on --center.
type sighting struct {
	// shifts has those along the rows and those across them, for the selected views. They lack what the
	// frames cannot show: a shift of the whole object, and of the axis.
	shifts [2][]float64
	errors [2]float64
	// center is the one that the search started from, and offset is how much further on the axis lies once they are undone.
	center, offset float64
	tilt           float64
	// doubted is the size of a sway that was left out.
	doubted float64
	// truncated is set if the object is wider than the detector, which hides any sway.
	truncated bool
	// unable says why there was no search.
	unable string
}

// watch searches for the views' motion. It settles an automatic tilt first, which motion does not hide.
func (f finder) watch(ctx context.Context, q inquiry, a Alignment) (_ Alignment, seen sighting, err error) {
	if f.autoTilt {
		if a.Axis, a.Tilt, err = f.recall(ctx, q, a.Tilt); err != nil {
			return a, seen, err
		}
		a.Tilt = judgeTilt(q, f, a)
		settle(q, setting.Tilt, setting.Number{Value: a.Tilt}, setting.Guessed)
		a.Axis, f.autoTilt = nil, false
	}
	seen, err = remember(ctx, q, motionStep, func(q inquiry) (sighting, error) { return f.sight(ctx, q, a.Tilt) })
	return a, seen, err
}

func (f finder) sight(ctx context.Context, q inquiry, tilt float64) (seen sighting, err error) {
	const fewestViews, fewestColumns = 16, 16
	if len(f.selection.Views) < fewestViews || f.columns().Len() < fewestColumns {
		return sighting{unable: fmt.Sprintf("it needs %d views of %d columns", fewestViews, fewestColumns)}, nil
	}
	if !f.bench.Level() || !f.bench.Square() || tilt != 0 && !q.turnsFrames() {
		return sighting{unable: "it needs a circle with a square detector, and square pixels to undo a tilt"}, nil
	}
	found, _, err := f.recall(ctx, q, tilt)
	if err != nil {
		return seen, err
	}
	center := found.CenterAt(f.middleRow(), tilt)
	if found.Doubtful && !setting.OffsetAxis.In(q.given) || !f.selection.holds(center) {
		center = keptInUse(f.selection, math.Inf(1))
	}
	band, err := f.chooseBand(ctx)
	if err != nil {
		return seen, err
	}
	var samples mem.Buffer
	defer samples.Free()
	// The collector would keep the axis search's garbage beside this one, and this one's beside the slabs.
	debug.FreeOSMemory()
	defer debug.FreeOSMemory()
	scan, err := band.read(ctx, q, f, &samples, center, tilt)
	if err != nil {
		return seen, err
	}
	result, err := motion.Find(ctx, scan, f.resources.Threads)
	if err != nil {
		return seen, fmt.Errorf("--shifts: %w", err)
	}
	seen.tilt, seen.doubted, seen.truncated = tilt, result.Doubted*float64(band.by[0]), scan.Truncated
	for axis, by := range band.by {
		for _, shift := range result.Shifts {
			seen.shifts[axis] = append(seen.shifts[axis], shift[axis]*float64(by))
		}
		seen.errors[axis] = result.Errors[axis] * float64(by)
	}
	seen.center = center
	seen.shifts, seen.offset = visible(seen.shifts, f.selection.Angles)
	return seen, nil
}

// unseen returns the shifts along the rows that move the object as a whole, and the one that moves the axis.
func unseen(angles []float64) (cos, sin, one []float64) {
	for _, angle := range angles {
		s, c := exact.Sincos(angle)
		cos, sin, one = append(cos, c), append(sin, s), append(one, 1)
	}
	return cos, sin, one
}

// visible returns some shifts without those, and how far they move the axis.
func visible(shifts [2][]float64, angles []float64) (rest [2][]float64, offset float64) {
	cos, sin, one := unseen(angles)
	multiples, along := linear.Fit(shifts[0], one, cos, sin)
	_, across := linear.Fit(shifts[1], one)
	return [2][]float64{along, across}, multiples[0]
}

// slightShift is the root mean square, in pixels, of the shifts that are not worth undoing.
const slightShift = 0.15

// moves reports whether the views have moved along an axis by more than the search errs.
func (s sighting) moves(axis int) bool {
	return linear.RootMeanSquare(s.shifts[axis]) > max(slightShift, 2*s.errors[axis])
}

func (s sighting) error() (most float64) {
	for axis, e := range s.errors {
		if s.moves(axis) {
			most = max(most, e)
		}
	}
	return most
}

// judge returns the moves of all the file's views, or nil, and tells why it finds none.
func (s sighting) judge(q inquiry, selection Selection) []correct.Move {
	const vague = 0.5 // pixels
	if s.doubted > slightShift {
		q.Notef("shifts: a slow sway of %.2g pixels is left out, since the views' sums waver enough to feign it, "+
			"as in a hardened beam", s.doubted)
	}
	switch {
	case s.unable != "":
		q.Warnf(notice.Motion, "--shifts auto does nothing, since %s: give it a table", s.unable)
		return nil
	case !s.moves(0) && s.errors[0] > vague*float64(selection.ColumnsPerPixel()):
		q.Warnf(notice.Motion, "--shifts auto does nothing, since the views show their places only to about %.2g pixels: "+
			"check the angles and the geometry, or give a table", s.errors[0])
		return nil
	case !s.moves(0) && !s.moves(1):
		q.Notef("shifts: none (the views agree to about %.2g pixels)", max(linear.RootMeanSquare(s.shifts[0]), s.errors[0]))
		return nil
	case s.truncated:
		q.Warnf(notice.Motion, "the object is wider than the detector, so --shifts auto finds how views jump but not how they "+
			"drift: about a quarter of the motion may stay, and bend the object; a table of measured shifts would undo it all")
	}
	return s.table(q, selection, 0)
}

// table returns the moves of all the file's views, with those that put the axis that many columns further on.
// They are rounded so that a file can hold them.
func (s sighting) table(q inquiry, selection Selection, offset float64) []correct.Move {
	views, _, _ := q.shape()
	cos, sin, one := unseen(selection.Angles)
	_, aside := linear.Fit(one, cos, sin)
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
func (s sighting) about(ctx context.Context, q inquiry, f finder, a Alignment) ([]correct.Move, error) {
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
func (s sighting) likeness(axis int, stated, shown []float64) float64 {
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
	seen, err := remember(ctx, q, motionStep, func(q inquiry) (sighting, error) { return f.sight(ctx, q, tilt) })
	shown, _ := visible(stated, f.selection.Angles)
	if err == nil && max(math.Abs(seen.likeness(0, stated[0], shown[0])), math.Abs(seen.likeness(1, stated[1], shown[1]))) > clearly {
		q.Warnf(notice.Uncalibrated, "the frames move as %s says, which smears the slices: give --shifts scanner", table.Source)
	}
}

// confirm holds a scanner's shifts against the frames, and turns the signs that those contradict.
// If the scanner may have undone them already, it clears those that the frames do not show.
func (s sighting) confirm(q inquiry, selection Selection, moves []correct.Move, source string, undone bool) {
	stated := along(moves, selection)
	shown, _ := visible(stated, selection.Angles)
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
