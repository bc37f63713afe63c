package decide

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

func init() {
	register(setting.Dose.Row, correction{
		check: func(q inquiry) error {
			_, err := doseRegion(q)
			return err
		},
		stated: func(r *Recipe) bool { return r.signal.dose != nil },
		stage: func(_ inquiry, r *Recipe) (prepare.Stage, error) {
			return prepare.Dose(pick(r.signal.dose, r.Selection.Views)).Stage(), nil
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
func measureDose(ctx context.Context, q inquiry, selection Selection, s sampler) (prepare.Dose, error) {
	if setting.Dose.AtPreset(q.given) {
		return statedDose(q, s), nil
	}
	region, err := doseRegion(q)
	if err != nil {
		return nil, err
	}
	views, _, _ := q.shape()
	dose, spreads := make(prepare.Dose, views), make([]float32, views)
	var space prepare.Space
	var buffer mem.Buffer
	defer space.Free()
	defer buffer.Free()
	for batch := range (stack.Range{Stop: views}).Chunks(s.framesAtOnce(region.Dx() * region.Dy())) {
		reader := prepare.NewReader(s.input, prepare.Request{
			Views: subset.Count(batch.Start, batch.Stop), Rows: subset.Count(region.Min.Y, region.Max.Y),
			Columns: stack.Range{Start: region.Min.X, Stop: region.Max.X},
		}, s.resources)
		scan, _, err := reader.Read(ctx, &space, stack.Range{Stop: region.Dy()}, stack.Range{})
		if err = errors.Join(err, reader.Close()); err != nil {
			return nil, err
		}
		lines, _, err := prepare.Normalize(ctx, s.resources.Threads, &buffer, scan)
		if err != nil {
			return nil, err
		}
		err = parallel.For(ctx, s.resources.Threads, batch.Len(), func(_, i int) error {
			dose[batch.Start+i], spreads[batch.Start+i] = levelOf(lines, i, s.input.Signal == recon.Intensity)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	tellDose(q, pick(dose, selection.Views), pick(spreads, selection.Views))
	return dose, nil
}

func statedDose(q inquiry, s sampler) (dose prepare.Dose) {
	if s.input.Flats == nil { // those that the beam is a share of are not used
		return nil
	}
	for _, share := range q.scan.Beam {
		dose = append(dose, float32(-exact.Log(share)))
	}
	return dose
}

// levelOf returns the mean attenuation of one view of a block without its spots, and how near most samples lie to it.
// For an intensity it is that of the mean transmission, which the variance tells to the second order.
func levelOf(lines prepare.Block, view int, intensity bool) (level, spread float32) {
	const probes, perDeviation, deviations, most = 1023, 0.6745, 4, 0.8
	count := lines.Rows.Len() * lines.Columns
	values := make([]float32, min(probes, count))
	for i := range values {
		at := i * count / len(values)
		values[i] = lines.Line(at/lines.Columns, view)[at%lines.Columns]
	}
	median := float32(quantile(values, 0.5))
	for i, value := range values {
		values[i] = max(value-median, median-value)
	}
	// Few photons make counts so coarse that half of them may be equal.
	limit := float32(max(quantile(values, 0.5)/perDeviation, quantile(values, 0.6)) * deviations)
	var n, sum, squares float64
	for row := range lines.Rows.Len() {
		for _, value := range lines.Line(row, view) {
			if off := value - median; off <= limit && off >= -limit {
				n, sum, squares = n+1, sum+float64(off), squares+float64(off*off)
			}
		}
	}
	mean := sum / n
	variance := max(0, squares/n-float64(mean*mean))
	if intensity {
		mean -= float64(variance / 2)
	}
	return median + float32(mean), float32(quantile(values, most))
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
	if usual, high := quantile(spreads, few), quantile(spreads, 1-few/2); high > float64(uneven*usual)+slight {
		q.Warnf(notice.Dose, "the region of --dose %v is even in some views and not in others, so the object seems to pass "+
			"through it: choose one that sees only air", region)
	}
}
