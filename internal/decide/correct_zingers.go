package decide

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
)

const zingers, flatZingers = "zingers", "flat_zingers"

func init() {
	register(setting.Zingers.Row, correction{stage: zingerStage, tell: tellZingers, counters: []counter{
		{name: zingers, json: "zingers_removed", label: "Zingers in projections"},
		{name: flatZingers, json: "flat_zingers_removed", label: "Zingers in flats and darks"},
	}})
}

func zingerStage(q inquiry, r *Recipe) (prepare.Stage, error) {
	threshold := setting.Zingers.In(r.Settings).Value // 0 for auto
	text := "zingers: a threshold that follows the noise"
	if threshold > 0 {
		text = fmt.Sprintf("zingers: a threshold of %g", threshold)
	}
	size := setting.ZingerSize.In(r.Settings)
	text += fmt.Sprintf(", for spots up to %s wide", notice.Count(size, "pixel"))
	if slices.ContainsFunc(r.signal.Input.Flats, func(g prepare.FlatGroup) bool { return g.Frames.Info().Shape[0] == 1 }) {
		text += "; a lone flat has no other to compare with, so any in it become rings, which --rings removes"
	}
	q.Note(text)
	filter, err := correct.NewZingerFilter(threshold, r.order(), r.readColumns().Len())
	if err != nil {
		return prepare.Stage{}, fmt.Errorf("--zingers: %w", err)
	}
	filter = filter.UpTo(size)
	return prepare.Stage{
		Counter: zingers,
		Neighbours: func(view int) []int {
			views := filter.Neighbours(view)
			return views[:]
		},
		Apply: func(_ context.Context, t prepare.Task) error {
			row := t.Rows.Start
			t.Count(row, filter.Line(t.Dst, t.View, func(view int) []float32 { return t.Src.Line(row, view) }))
			return nil
		},
		FieldCounter: flatZingers,
		FieldMean:    func(columns int) (prepare.RowMean, error) { return correct.NewFlatMean(threshold, columns) },
	}, nil
}

func tellZingers(t notice.Teller, r *Recipe, counts prepare.Counts) {
	plausible := max(1, float64(setting.ZingerSize.In(r.Settings)-2)) // per cent
	text := fmt.Sprintf("removed zingers: %s of the projections, and %d of the flats and darks",
		notice.Count(counts[zingers], "sample"), counts[flatZingers])
	if percent := r.percent(counts[zingers]); percent > plausible {
		t.Warnf(notice.ManyZingers, "%s; %.2g%% is too many for zingers: raise --zingers, or give auto", text, percent)
	} else {
		t.Note(text)
	}
}
