package decide

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

const stripes = "stripe_columns"

func init() {
	register(setting.Rings.Row, correction{
		place: placeRings, tell: tellStripes,
		facts: func(s setting.Values) jsonobject.Object {
			return jsonobject.Object{{Key: "ring_settings", Value: ringSettings(s)}}
		},
		counters: []counter{
			{name: stripes, json: "stripe_columns_repaired", label: "Columns of dead or large stripes", used: mendsStripes},
		},
	})
}

func ringSettings(s setting.Values) correct.Rings {
	return correct.Rings{
		Method: correct.RingMethod(setting.Rings.Text(s)), Size: setting.RingSize.In(s), LargeSize: setting.RingLargeSize.In(s),
		SNR: setting.RingSNR.In(s), Level: setting.RingLevel.In(s), Sigma: setting.RingSigma.In(s),
	}
}

// eachRing returns the settings of each method in turn.
func eachRing(s setting.Values) (all []correct.Rings) {
	for _, method := range setting.Rings.In(s) {
		one := ringSettings(s)
		one.Method = method
		all = append(all, one)
	}
	return all
}

// ringText words the methods with the settings that they use. Stored identities hold these words.
func ringText(settings setting.Values) string {
	var texts []string
	for _, s := range eachRing(settings) {
		narrow, wide := fmt.Sprintf("size %d", s.Size), fmt.Sprintf("large size %d, SNR %g", s.LargeSize, s.SNR)
		used := wide
		switch s.Method {
		case correct.AllRings:
			used = narrow + ", " + wide
		case correct.SortingRings:
			used = narrow
		case correct.WaveletRings:
			used = fmt.Sprintf("level %d, sigma %g", s.Level, s.Sigma)
		}
		texts = append(texts, fmt.Sprintf("%s (%s)", s.Method, used))
	}
	return strings.Join(texts, ", then ")
}

// settleRingLevel gives the wavelet stripes of about a sixteenth of the detector's width, if it is to follow that.
func settleRingLevel(q inquiry) {
	if setting.RingLevel.In(*q.decided) != 0 {
		return
	}
	_, _, columns := q.shape()
	level := max(1, bits.Len(uint(columns*10/7))-5)
	settle(q, setting.RingLevel, level, setting.Guessed)
	q.Notef("ring level: --ring-level %d (for a detector of %d columns)", level, columns)
}

// ringFilters are some methods in turn.
type ringFilters []*correct.RingFilter

func (r *Recipe) ringFilters(methods []correct.Rings) (filters ringFilters, err error) {
	for _, settings := range methods {
		filter, err := correct.NewRingFilter(settings, r.order(), r.readColumns().Len())
		if err != nil {
			return nil, fmt.Errorf("--rings: %w", err)
		}
		filters = append(filters, filter)
	}
	return filters, nil
}

func (filters ringFilters) scratch(threads int) (most int) {
	for _, filter := range filters {
		most = max(most, filter.Scratch(threads))
	}
	return most
}

// stage returns the stage on sinograms, given the axis's column in each row.
func (filters ringFilters) stage(center func(row int) float64) prepare.Stage {
	return prepare.Stage{
		Unit: prepare.Sinograms, InPlace: true, Counter: stripes,
		Memory: func(_, threads int) int64 { return 4 * int64(filters.scratch(threads)) },
		Apply: func(ctx context.Context, t prepare.Task) error {
			return filters.remove(ctx, t, center(t.Rows.Start), nil)
		},
	}
}

// remove corrects a task's sinogram, whose axis is at a column. It adds what it does to found, unless that is nil.
func (filters ringFilters) remove(ctx context.Context, t prepare.Task, center float64, found *correct.Stripes) error {
	scratch, err := t.Scratch(filters.scratch(t.Threads))
	for i := 0; i < len(filters) && err == nil; i++ {
		var columns int
		if filter := filters[i].About(center); found == nil {
			columns, err = filter.Remove(ctx, t.Dst, scratch, t.Threads)
		} else {
			columns, err = filter.Find(ctx, found, t.Dst, scratch, t.Threads)
		}
		t.Count(t.Rows.Start, columns)
	}
	return err
}

// placeRings returns a chain with the methods. Phase, shifts and tilt would hide stripes, so the first methods come
// before those as far as they are selective: only what such a method finds in a row can be kept for the row's frames.
func placeRings(q inquiry, r *Recipe, chain prepare.Chain) (prepare.Chain, error) {
	settleRingLevel(q)
	methods := eachRing(*q.decided)
	filters, err := r.ringFilters(methods)
	if err != nil {
		return nil, err
	}
	q.Note("rings: " + ringText(*q.decided))
	early, at := 0, slices.IndexFunc(chain, func(s prepare.Stage) bool { return s.Moves || s.Costly })
	for at >= 0 && early < len(methods) && methods[early].Method.Selective() {
		early++
	}
	if early > 0 {
		onFrames := slices.ContainsFunc(chain, func(s prepare.Stage) bool { return s.Unit == prepare.Frames })
		chain = slices.Insert(chain, at, r.earlyRingStage(q, filters[:early], onFrames))
	} else if at >= 0 {
		q.Notef("--rings %s comes after phase retrieval, shifts and tilt, which hide stripes: --rings all comes before them", methods[0].Method)
	}
	if early < len(filters) {
		center := r.Center - float64(r.readColumns().Start)
		chain = append(chain, filters[early:].stage(func(int) float64 { return center }))
	}
	return chain, nil
}

// earlyRingStage returns the stage for frames that have yet to be moved.
func (r *Recipe) earlyRingStage(q inquiry, filters ringFilters, beforeFrames bool) prepare.Stage {
	_, rows, width := q.shape()
	views, columns := len(r.Selection.Views), r.readColumns()
	// The axis is where the moves take it on average.
	middle, lean := r.Center-float64(columns.Start), 0.0
	if r.Tilt != 0 && q.turnsFrames() {
		sin, cos := exact.Sincos(r.Tilt * degree)
		lean = sin / cos
	}
	if r.signal.Moves != nil {
		for _, m := range subset.Pick(r.signal.Moves, r.Selection.Views) {
			middle += (m.Shift[0] + float64(m.Warp[0][0]*(r.Center-recon.Middle(width)))) / float64(views)
			lean += m.Warp[0][1] / float64(views)
		}
	}
	center := func(row int) float64 { return middle + float64(lean*(float64(row)-recon.Middle(rows))) }
	stage := filters.stage(center)
	if beforeFrames {
		const changed = 128 // about one sample in so many is replaced, which takes 12 bytes
		stage.Unit, stage.Apply, stage.Keeps = prepare.Lines, nil, int64(columns.Len())*int64(8*len(filters)+12*views/changed)
		stage.Study = func(ctx context.Context, t prepare.Task) (prepare.Edit, error) {
			found := new(correct.Stripes)
			return found.Remove, filters.remove(ctx, t, center(t.Rows.Start), found)
		}
	}
	return stage
}

// mendsStripes reports whether a method looks for dead or large stripes.
func mendsStripes(s setting.Values) bool {
	return slices.ContainsFunc(setting.Rings.In(s), func(method correct.RingMethod) bool {
		return method != correct.SortingRings && method != correct.WaveletRings
	})
}

func tellStripes(t notice.Teller, r *Recipe, counts prepare.Counts) {
	rows := r.Selection.Slices.Len()
	if r.Selection.Free {
		from, to := r.Plan.Rows(r.Selection.Slices.Start, r.Selection.Slices.Stop-r.Selection.Slices.Start)
		rows = to - from
	}
	if mendsStripes(r.Settings) {
		t.Notef("repaired dead or large stripes: %s in %s", notice.Count(counts[stripes], "column"),
			notice.Count(rows*r.Selection.RowBin, "sinogram"))
	}
}
