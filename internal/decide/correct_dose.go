package decide

import (
	"context"
	"fmt"
	"image"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/internal/measure/flats"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

func init() {
	register(setting.Dose.Row, correction{
		check: func(q inquiry) error {
			_, err := doseRegion(q)
			return err
		},
		stated: func(r *Recipe) bool { return r.signal.Dose != nil },
		stage: func(_ inquiry, r *Recipe) (prepare.Stage, error) {
			return prepare.Dose(subset.Pick(r.signal.Dose, r.Selection.Views)).Stage(), nil
		},
	})
}

// wholeDetector returns the frames' extent as they are stored.
func wholeDetector(q inquiry) setting.Patch {
	_, rows, columns := q.shape()
	if q.scan.Turns%2 == 1 {
		rows, columns = columns, rows
	}
	return setting.Patch{0, 0, columns, rows}
}

// doseRegion returns the region of --dose in the frames, which may have been turned since they were stored.
func doseRegion(q inquiry) (image.Rectangle, error) {
	given, whole := setting.Dose.In(q.given), wholeDetector(q)
	region, columns, rows := given.Rectangle(), whole[2], whole[3]
	if !region.In(whole.Rectangle()) {
		return region, fmt.Errorf("--dose %v does not lie on the detector of %s and %s: give X,Y,WIDTH,HEIGHT within those",
			given, notice.Count(columns, "column"), notice.Count(rows, "row"))
	}
	for range q.scan.Turns {
		region = image.Rect(rows-region.Max.Y, region.Min.X, rows-region.Min.Y, region.Max.X)
		rows, columns = columns, rows
	}
	return region, nil
}

// measureDose returns the attenuation of the region of --dose in every view. Without one it returns what the input
// states of the beam, or nil.
func measureDose(ctx context.Context, q inquiry, selection Selection, s sample.Reader) (prepare.Dose, error) {
	if setting.Dose.AtPreset(q.given) {
		return statedDose(q, s), nil
	}
	region, err := doseRegion(q)
	if err != nil {
		return nil, err
	}
	dose, spreads, err := flats.Dose(ctx, s.Input, q.resources, region)
	if err != nil {
		return nil, err
	}
	tellDose(q, subset.Pick(dose, selection.Views), subset.Pick(spreads, selection.Views))
	return dose, nil
}

func statedDose(q inquiry, s sample.Reader) (dose prepare.Dose) {
	if s.Input.Flats == nil { // those that the beam is a share of are not used
		return nil
	}
	for _, share := range q.scan.Beam {
		dose = append(dose, float32(-exact.Log(share)))
	}
	return dose
}

func tellDose(q inquiry, dose, spreads []float32) {
	const few, uneven, slight = 0.1, 2.5, 0.01
	region := setting.Dose.In(q.given)
	if region == wholeDetector(q) {
		q.Note("dose: each frame is levelled as a whole, so values count from the sample's mean")
		return
	}
	q.Notef("dose: each frame is levelled by its region %v, where the beam changes by %.2g%%",
		region, 100*(1-exact.Exp(float64(slices.Min(dose)-slices.Max(dose)))))
	if usual, high := linear.Quantile(spreads, few), linear.Quantile(spreads, 1-few/2); high > float64(uneven*usual)+slight {
		q.Warnf(notice.Dose, "the region of --dose %v is even in some views and not in others, so the object seems to pass "+
			"through it: choose one that sees only air", region)
	}
}
