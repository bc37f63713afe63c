package input

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/shifts"
	"github.com/tomogl/tomogl/internal/notice"
)

// A sample that rises moves towards the first row, so the detector travels towards later rows: the pitch is positive.

const turn = 2 * math.Pi

// unwrapped returns angles in radians that count on through the turns.
func unwrapped(angles []float64) []float64 {
	counted := slices.Clone(angles)
	for i := 1; i < len(counted); i++ {
		counted[i] += float64(turn * math.Round((counted[i-1]-counted[i])/turn))
	}
	return counted
}

func spread(values []float64) float64 { return slices.Max(values) - slices.Min(values) }

// fitPitch returns how far some heights rise in a turn, by least squares, and what is left of them.
func fitPitch(angles, heights []float64) (pitch float64, left []float64) {
	slope, left := linear.Fit(centred(heights), centred(angles))
	return turn * slope[0], left
}

func centred(values []float64) []float64 {
	_, rest := linear.Fit(values, slices.Repeat([]float64{1}, len(values)))
	return rest
}

// readHelix takes tomoscan's pitch, which counts rows for each 360 degrees of the file's own angles.
func (a aps) readHelix(s *parts) {
	field := a.field("pixels_y_per_360_deg")
	rows, stated := numberOf(a.file, field)
	if !stated {
		a.warnUnless("pitch", notice.Uncalibrated, "%s is a helical scan, as its scan_type says, but has no pixels_y_per_360_deg: give --pitch", a.file.Path)
	}
	if rows == 0 {
		return
	}
	a.scan.Angles = unwrapped(a.scan.Angles)
	if a.options.Angles != "" && s.angles != nil { // those may run the other way
		if own, err := s.angles(); err == nil && len(own.Values) == len(a.scan.Angles) {
			degrees, _ := fitPitch(a.scan.Angles, own.Values)
			rows = math.Copysign(rows, rows*degrees)
		}
	}
	a.scan.Bench.PitchRows, a.scan.Bench.Source = rows, field
}

// translation is the sample's place along one axis in each view, in cm.
type translation struct {
	field  string
	places []float64
}

// readTranslations returns the sample's along x, y and z, for the frames that are views. Those that move it by under a pixel have no places.
func (e nxtomoEntry) readTranslations(views []int, frames int, pixel float64) (along [3]translation) {
	for axis, name := range []string{"x_translation", "y_translation", "z_translation"} {
		t := translation{field: path.Join(e.group, "sample", name)}
		all, unit := e.file.Value(t.field).Numbers, units.Centimetres(unitOf(e.file, t.field))
		for view, frame := range views {
			if len(all) == len(views) {
				frame = view
			} else if len(all) != frames {
				break
			}
			t.places = append(t.places, float64(all[frame]*unit))
		}
		known := slices.DeleteFunc(slices.Clone(t.places), func(place float64) bool { return math.IsNaN(place - place) })
		if len(known) > 0 && spread(known) > pixel {
			along[axis] = t
		}
	}
	return along
}

// readStage returns where the sample stood in a frame.
func (e nxtomoEntry) readStage(frame int) *Stage {
	s := &Stage{System: e.file.Attribute(e.group, "NeXus_Coordinate_System").Text, Source: "the sample's translation in each file"}
	for axis, name := range []string{"x_translation", "y_translation", "z_translation"} {
		field := path.Join(e.group, "sample", name)
		all, unit := e.file.Value(field).Numbers, units.Centimetres(unitOf(e.file, field))
		if s.At[axis] = math.NaN(); len(all) > 0 && unit > 0 {
			s.At[axis] = float64(all[min(frame, len(all)-1)] * unit)
		}
	}
	return s
}

// followSample takes a sample that rises steadily for a helix. Any other move between the views stops the run, until --shifts undoes it.
func (o *opener) followSample(e nxtomoEntry, views []int, frames int) {
	const coarsePixel, steady = 0.01, 4 // cm, for a file that states none; a helix's travel over the rest of its moves
	scan := &o.scan
	width := scan.PixelSize
	if scan.PixelOnDetector {
		width /= scan.Magnification()
	}
	pixel := cmp.Or(width, coarsePixel)
	height := pixel * cmp.Or(scan.Bench.Aspect, 1)
	along := e.readTranslations(views, frames, pixel)
	scan.Stage = e.readStage(views[0])
	// NeXus has y upright and x to the left, and ESRF z and y. A file that claims neither is ESRF's if it moves along z.
	sideways, upright := &along[0], &along[1]
	system := e.file.Attribute(e.group, "NeXus_Coordinate_System").Text
	if !isMcStas(system) && (system != "" || along[2].places != nil) {
		sideways, upright = &along[1], &along[2]
	}
	if upright.places != nil && scan.Angles != nil {
		angles := unwrapped(scan.Angles)
		pitch, left := fitPitch(angles, upright.places)
		travel := math.Abs(pitch) * spread(angles) / turn
		undone := o.options.Shifted && travel < height*float64(scan.Projections.Info().Shape[1])
		if travel > steady*spread(left) && !undone {
			scan.Angles, scan.Bench.Pitch, scan.Bench.Source = angles, units.Tidy(pitch), upright.field
			if upright.places = left; spread(left) <= height {
				upright.places = nil
			}
		}
	}
	remedy := "auto"
	known := system != "" || along[0].places != nil || along[2].places != nil // else y may be either
	if table := shiftsOf(sideways.places, upright.places, width, height); table != nil && known {
		table.Source = fmt.Sprintf("%s:%s", e.file.Path, path.Join(e.group, "sample"))
		scan.Shifts, remedy = table, "scanner"
	}
	for _, t := range along {
		if places := slices.DeleteFunc(slices.Clone(t.places), math.IsNaN); len(places) > 0 {
			o.warnUnless("shifts", notice.Uncalibrated, "%s:%s moves the sample by %s during the scan, apart from any helix, which is not followed: "+
				"give --shifts %s, or each view's pose with --vectors", e.file.Path, t.field, units.FormatLength(spread(places)), remedy)
		}
	}
}

// shiftsOf returns how the picture moves with a sample that goes left and up, or nil if that is not known. Either list may be nil.
func shiftsOf(left, up []float64, width, height float64) *shifts.Table {
	table := &shifts.Table{Moves: make([]correct.Move, max(len(left), len(up))), Unsure: true}
	for axis, places := range [][]float64{left, up} {
		for view, place := range centred(places) {
			shift := -place / []float64{width, height}[axis]
			if table.Moves[view].Shift[axis] = shift; math.IsNaN(shift - shift) {
				return nil
			}
		}
	}
	if len(table.Moves) == 0 || width == 0 {
		return nil
	}
	return table
}
