package decide

import (
	"context"
	"fmt"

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
		centred: func(s setting.Values) bool { return setting.Rings.In(s) == correct.AllRings },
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
		Method: setting.Rings.In(s), Size: setting.RingSize.In(s), LargeSize: setting.RingLargeSize.In(s),
		SNR: setting.RingSNR.In(s), Level: setting.RingLevel.In(s), Sigma: setting.RingSigma.In(s),
	}
}

// ringText words a method with the settings that it uses. Stored identities hold these words.
func ringText(s correct.Rings) string {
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
	return fmt.Sprintf("%s (%s)", s.Method, used)
}

func ringStage(q inquiry, r *Recipe) (prepare.Stage, error) {
	columns := r.readColumns()
	filter, err := correct.NewRingFilter(ringSettings(r.Settings), r.Selection.Angles, columns.Len())
	if err != nil {
		return prepare.Stage{}, fmt.Errorf("--rings: %w", err)
	}
	filter = filter.About(r.Center - float64(columns.Start))
	q.Note("rings: " + ringText(filter.Settings()))
	return prepare.Stage{
		Unit: prepare.Sinograms, Counter: stripes,
		Memory: func(_, threads int) int64 { return 4 * int64(filter.Scratch(threads)) },
		Apply: func(ctx context.Context, t prepare.Task) error {
			scratch, err := t.Scratch(filter.Scratch(t.Threads))
			if err != nil {
				return err
			}
			copy(t.Dst, t.Src.Sinograms(t.Rows).Data)
			found, err := filter.Remove(ctx, t.Dst, scratch, t.Threads)
			t.Count(t.Rows.Start, found)
			return err
		},
	}, nil
}

// mendsStripes reports whether the method looks for dead or large stripes.
func mendsStripes(s setting.Values) bool {
	method := setting.Rings.In(s)
	return method != correct.SortingRings && method != correct.WaveletRings
}

func tellStripes(t notice.Teller, r *Recipe, counts prepare.Counts) {
	if mendsStripes(r.Settings) {
		t.Notef("repaired dead or large stripes: %s in %s", notice.Count(counts[stripes], "column"),
			notice.Count(r.Selection.Slices.Len()*r.Selection.RowBin, "sinogram"))
	}
}
