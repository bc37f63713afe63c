package decide

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
)

const stripes = "stripe_columns"

func init() {
	register(setting.Rings.Row, correction{
		stage: ringStage, tell: tellStripes,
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

func ringStage(q inquiry, r *Recipe) (prepare.Stage, error) {
	settleRingLevel(q)
	columns := r.readColumns()
	var filters []*correct.RingFilter
	for _, settings := range eachRing(*q.decided) {
		filter, err := correct.NewRingFilter(settings, r.order(), columns.Len())
		if err != nil {
			return prepare.Stage{}, fmt.Errorf("--rings: %w", err)
		}
		filters = append(filters, filter.About(r.Center-float64(columns.Start)))
	}
	q.Note("rings: " + ringText(*q.decided))
	space := func(threads int) (most int) {
		for _, filter := range filters {
			most = max(most, filter.Scratch(threads))
		}
		return most
	}
	return prepare.Stage{
		Unit: prepare.Sinograms, Counter: stripes,
		Memory: func(_, threads int) int64 { return 4 * int64(space(threads)) },
		Apply: func(ctx context.Context, t prepare.Task) error {
			scratch, err := t.Scratch(space(t.Threads))
			copy(t.Dst, t.Src.Sinograms(t.Rows).Data)
			for i := 0; i < len(filters) && err == nil; i++ {
				var found int
				found, err = filters[i].Remove(ctx, t.Dst, scratch, t.Threads)
				t.Count(t.Rows.Start, found)
			}
			return err
		},
	}, nil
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
