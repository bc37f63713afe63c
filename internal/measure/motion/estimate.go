package motion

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
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// Estimate is the motion that the frames show, in the file's pixels. It does not depend on --center.
type Estimate struct {
	// shifts has those in columns and those in rows, for the selected views. They lack any multiple of the ambiguous
	// motions, which no frame can show: the axis's if there is a center to find, and the whole object's along x, y and z.
	shifts    [2][]float64
	ambiguous [][]float64 // all the views' columns, and then their rows
	errors    [2]float64
	// center is the one that the search started from, and offset is how much further on the axis lies once they are undone.
	center, offset float64
	tilt           float64 // by which the frames were turned
	doubted        float64 // the size of a drift that was left out
	helixDrift     float64 // see [HelixDrift]
	truncated      bool    // the object is wider than the detector, which hides any drift
	patterned      bool    // see [Found]
	helical        bool
	// Unable says why there was no search, or is empty.
	Unable string
}

// Search returns the motion in the views that a finder uses. The scan has their whole frames, without samples,
// about a center. The finder turns those by a tilt in degrees.
func Search(ctx context.Context, f axissearch.Finder, whole Scan, center, tilt float64) (seen Estimate, _ error) {
	band, err := chooseBand(ctx, f, whole.Trajectory)
	if err != nil {
		return seen, err
	}
	seen.center, seen.tilt, seen.helical = center, tilt, whole.Pitch != 0
	var samples mem.Buffer
	defer samples.Free()
	// The collector would keep the axis search's garbage beside this one, and this one's beside the slabs.
	debug.FreeOSMemory()
	defer debug.FreeOSMemory()
	scan, err := band.read(ctx, f, whole, &samples)
	if err != nil {
		return seen, err
	}
	result, err := Find(ctx, scan, f.Resources.Threads)
	if err != nil {
		return seen, fmt.Errorf("--shifts: %w", err)
	}
	seen.doubted, seen.truncated, seen.ambiguous = result.Doubted*float64(band[0].Bin), scan.Truncated, ambiguousMotions(whole.Trajectory)
	seen.patterned, seen.helixDrift = result.Patterned, HelixDrift*float64(band[1].Bin)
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
func (s Estimate) visible(shifts [2][]float64) (_ [2][]float64, offset float64) {
	multiples, rest := linear.Fit(slices.Concat(shifts[0], shifts[1]), s.ambiguous...)
	return [2][]float64{rest[:len(rest)/2], rest[len(rest)/2:]}, append(multiples, 0)[0]
}

// slightShift is the root mean square, in pixels, of the shifts that are not worth undoing.
const slightShift = 0.15

// moves reports whether the views have moved along an axis by more than the search errs.
func (s Estimate) moves(axis int) bool {
	return linear.RootMeanSquare(s.shifts[axis]) > max(slightShift, 2*s.errors[axis])
}

// Precision returns the larger error of the shifts that are undone.
func (s Estimate) Precision() (most float64) {
	for axis, e := range s.errors {
		if s.moves(axis) {
			most = max(most, e)
		}
	}
	return most
}

// agreement says how well the views agree along an axis on which no motion was found, as far as they can show any.
func (s Estimate) agreement(axis, bin int) (text string, shown bool) {
	const vague = 0.5 // pixels
	way, e := [2]string{"sideways", "up or down"}[axis], s.errors[axis]
	switch {
	case math.IsInf(e, 1) || axis == 1 && s.patterned:
		return "cannot show motion " + way, false
	case e > vague*float64(bin):
		return fmt.Sprintf("cannot show motion %s of less than about %.2g pixels", way, 2*e), false
	}
	return fmt.Sprintf("agree to about %.2g pixels %s", max(linear.RootMeanSquare(s.shifts[axis]), e), way), true
}

// Judge returns the moves of all the file's views, or nil, and tells what it has not found. So many columns make a pixel.
func (s Estimate) Judge(q notice.Teller, views int, selected []int, bin int) []correct.Move {
	if s.Unable != "" {
		q.Warnf(notice.Motion, "--shifts auto does nothing, since %s: give it a table", s.Unable)
		return nil
	}
	columns, shown := s.agreement(0, bin)
	rows, _ := s.agreement(1, bin)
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
	case s.helical:
		q.Notef("shifts: a helix shows drift along the axis that is slower than a turn only in part, and none below about %.2g pixels", s.helixDrift)
	}
	if still {
		return nil
	}
	return s.table(views, selected, 0)
}

// table returns the moves of all the file's views, with those that put the axis that many columns further on.
// They are rounded so that a file can hold them.
func (s Estimate) table(views int, selected []int, offset float64) []correct.Move {
	_, aside := linear.Fit(s.ambiguous[0], s.ambiguous[1:]...)
	sine, cosine := exact.SincosTurns(s.tilt / 360)
	moves, moved := make([]correct.Move, views), [2]bool{s.moves(0), s.moves(1)}
	for i, view := range selected {
		var along, across float64
		if moved[0] {
			along = s.shifts[0][i] + float64(offset*aside[i])
		}
		if moved[1] {
			across = s.shifts[1][i]
		}
		moves[view].Shift = [2]float64{
			units.Round(float64(along*cosine)+float64(across*sine), 1000), units.Round(float64(across*cosine)-float64(along*sine), 1000),
		}
	}
	return moves
}

// About returns the table for the center in use, given the one that the frames show once they are moved, or NaN. The mean of the
// shifts cannot be told from the axis's place, so a center that is given decides it, as far as motion of that size can explain the difference.
func (s Estimate) About(views int, selected []int, inUse, shown float64) []correct.Move {
	var offset float64
	if math.IsNaN(shown) {
		shown, offset = s.center, s.offset
	}
	if math.Abs(shown-inUse) <= 3*linear.RootMeanSquare(s.shifts[0]) {
		offset += shown - inUse
	}
	return s.table(views, selected, offset)
}

// shiftsOf returns the selected views' shifts along each axis.
func shiftsOf(moves []correct.Move, selected []int) (shifts [2][]float64) {
	for _, m := range subset.Pick(moves, selected) {
		shifts[0], shifts[1] = append(shifts[0], m.Shift[0]), append(shifts[1], m.Shift[1])
	}
	return shifts
}

func spansAPixel(shifts []float64) bool { return slices.Max(shifts)-slices.Min(shifts) >= 1 }

// clearly is the correlation from which the frames count as showing a scanner's shifts.
const clearly = 0.5

// likeness returns the correlation of the motion along an axis with what can be shown of some stated shifts,
// or 0 if either is too slight to tell.
func (s Estimate) likeness(axis int, stated, shown []float64) float64 {
	if !spansAPixel(stated) || s.Unable != "" || !(linear.RootMeanSquare(s.shifts[axis]) > linear.RootMeanSquare(shown)/4) {
		return 0
	}
	return linear.Dot(shown, s.shifts[axis]) / math.Sqrt(linear.Dot(shown, shown)*linear.Dot(s.shifts[axis], s.shifts[axis]))
}

// AreLarge reports whether the moves of some views span a pixel.
func AreLarge(moves []correct.Move, selected []int) bool {
	stated := shiftsOf(moves, selected)
	return spansAPixel(stated[0]) || spansAPixel(stated[1])
}

// Shows reports whether the selected views move as a table says, with either sign.
func (s Estimate) Shows(moves []correct.Move, selected []int) bool {
	stated := shiftsOf(moves, selected)
	shown, _ := s.visible(stated)
	return max(math.Abs(s.likeness(0, stated[0], shown[0])), math.Abs(s.likeness(1, stated[1], shown[1]))) > clearly
}

// Confirm holds a scanner's shifts against the frames, and turns the signs that those contradict.
// If the scanner may have undone them already, it clears those that the frames do not show.
func (s Estimate) Confirm(q notice.Teller, selected []int, moves []correct.Move, source string, undone bool) {
	stated := shiftsOf(moves, selected)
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
