package audit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Views describes those that a witness sees.
type Views struct {
	Scan
	// Numbers are theirs in the file. Moves has one for each of the file's, or is nil.
	Numbers    []int
	Moves      []correct.Move
	Trajectory *geometry.Trajectory
	// MayClip is set if the samples are a camera's, and are not known to saturate.
	MayClip bool
}

// auditor holds every view of a few rows against the others, as they are read for their slices.
// The survey sees too few views for that, and reading all of them twice would be slow.
type auditor struct {
	Views
	observer notice.Observer
	// sheets has the parts that are still to be judged. A sheet is nil until its first views come.
	sheets map[sheetPlace]*Sheet
	// runs are the views that are judged together: all, but in a helix, which may have any length.
	runs    []stack.Range
	told    []notice.Code
	starved *bool
}

// sheetPlace is a row of the file, in a run of views.
type sheetPlace struct {
	row   int
	views stack.Range
}

// Witness returns the one of some rising rows of the file, that warns of a scan which contradicts itself.
// It sets starved if it sees rays that nothing got through.
func (v Views) Witness(rows []int, observer notice.Observer, starved *bool) prepare.Witness {
	const rowsToOne, most, helixRun = 16, 12, 256
	a := &auditor{Views: v, observer: observer, sheets: map[sheetPlace]*Sheet{}, starved: starved}
	views, runs := len(v.Numbers), 1
	if v.Trajectory.Pitch != 0 {
		runs = max(1, views/helixRun)
	}
	for i := range runs {
		a.runs = append(a.runs, stack.Range{Start: i * views / runs, Stop: (i + 1) * views / runs})
		for _, row := range subset.Pick(rows, sample.FixedRows(min(most, (len(rows)+rowsToOne-1)/rowsToOne), len(rows))) {
			a.sheets[sheetPlace{row, a.runs[i]}] = nil
		}
	}
	return a
}

// See implements [prepare.Witness].
func (a *auditor) See(ctx context.Context, scan recon.Scan, firstView int, rows []int) error {
	for _, run := range a.runs {
		from, to := max(run.Start, firstView), min(run.Stop, firstView+scan.Samples.Shape[0])
		for i := 0; i < len(rows) && from < to; i++ {
			place := sheetPlace{rows[i], run}
			sheet, wanted := a.sheets[place]
			if !wanted {
				continue
			}
			if sheet == nil {
				part := a.Scan
				part.Angles = part.Angles[run.Start:run.Stop]
				sheet = newSheet(part)
				a.sheets[place] = sheet
			}
			if err := sheet.Add(ctx, prepare.SomeViews(scan, stack.Range{Start: from, Stop: to}.From(firstView)), i, from-run.Start); err != nil {
				return err
			}
			if sheet.Complete() {
				delete(a.sheets, place)
				a.judge(sheet, place)
			}
		}
	}
	return nil
}

func (a *auditor) judge(sheet *Sheet, place sheetPlace) {
	faults, row := sheet.Neighbours(), place.row
	*a.starved = *a.starved || sheet.Zeros.Starved() && faults.Dim == nil
	for _, places := range [][]int{faults.Dim, faults.Foreign, faults.Repeated} {
		for i := range places {
			places[i] += place.views.Start
		}
	}
	a.warnOfViews(notice.DimViews, faults.Dim, "almost no beam reached the detector in %s, which draws streaks: "+
		"if the beam was lost, or darks are among the views, %s")
	var foreign []int
	if a.Trajectory.Level() { // or the object may well enter and leave a row
		foreign = slices.DeleteFunc(slices.Clone(faults.Foreign), a.jumps)
	}
	a.warnOfViews(notice.ForeignViews, foreign, "the scan breaks off at %s, by more than turning explains: "+
		"if the sample was out or had moved, or the frames are saturated or out of order, %s")
	a.warnOfViews(notice.RepeatedViews, faults.Repeated, "the frame before is repeated, noise and all, in %s: "+
		"if the camera was stuck, %s")
	if faults.Any() && a.Trajectory.Level() {
		return
	}
	if share := sheet.Clipping.OfViews(); share > 0 && a.MayClip {
		a.once(saturation(share, sheet.Clipping.Top, fmt.Sprintf("samples in row %d", row)))
	}
}

// jumps reports whether the view at a place in the selection has moved against those beside it, which is undone.
func (a *auditor) jumps(place int) bool {
	if a.Moves == nil {
		return false
	}
	near := subset.Pick(a.Moves, a.Numbers[max(0, place-1):min(place+2, len(a.Numbers))])
	return slices.ContainsFunc(near, func(m correct.Move) bool {
		return math.Hypot(m.Shift[0]-near[0].Shift[0], m.Shift[1]-near[0].Shift[1]) > 0.5
	})
}

// once passes on the first warning of each kind.
func (a *auditor) once(w notice.Warning) {
	if !slices.Contains(a.told, w.Code) {
		a.told = append(a.told, w.Code)
		a.observer.Warn(w)
	}
}

// warnOfViews warns of the views at some places in the selection, if there are any.
// The format takes their list, and the way to leave them out.
func (a *auditor) warnOfViews(code notice.Code, places []int, format string) {
	const listed = 40 // characters
	if len(places) == 0 {
		return
	}
	views := subset.Pick(a.Numbers, places)
	list, remedy := setting.SpansOf(views).String(), "leave them out with --views"
	if len(list) > listed {
		list = fmt.Sprintf("from %d to %d", views[0], views[len(views)-1])
	}
	others := slices.DeleteFunc(slices.Clone(a.Numbers), func(view int) bool {
		_, found := slices.BinarySearch(views, view)
		return found
	})
	if kept := setting.SpansOf(others).String(); len(kept) <= 2*listed {
		remedy += " " + kept
	}
	a.once(code.Warningf(format, fmt.Sprintf("%s (%s)", notice.Count(len(views), "view"), list), remedy))
}

// saturation returns the warning that a share of some samples is at the camera's full scale.
func saturation(share float64, top float32, of string) notice.Warning {
	return notice.Saturated.Warningf("about %.3g%% of the %s are saturated, at %g: the beam there is brighter than "+
		"they say, which falsifies the values; only a shorter exposure mends that", 100*share, of, top)
}
