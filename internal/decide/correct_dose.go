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
	lines := regionReader{sampler: s, region: region}
	defer lines.free()
	for batch := range (stack.Range{Stop: views}).Chunks(framesAtOnce(region.Dx() * region.Dy())) {
		levels := make([]levelMeter, batch.Len())
		for _, pass := range []func(m *levelMeter, row int, line []float32){(*levelMeter).probe, (*levelMeter).add} {
			err := lines.each(ctx, batch, func(view, row int, line []float32) {
				levels[view].rows = region.Dy()
				pass(&levels[view], row, line)
			})
			if err != nil {
				return nil, err
			}
		}
		for i, m := range levels {
			dose[batch.Start+i], spreads[batch.Start+i] = m.level(s.input.Signal == recon.Intensity), m.spread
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

// regionReader reads a region of the frames. One that is too large for the budget comes in bands of rows.
type regionReader struct {
	sampler
	region image.Rectangle
	held   [2]stack.Range // the views and rows in lines
	lines  prepare.Block
	space  prepare.Space
	buffer mem.Buffer
}

func (r *regionReader) free() {
	r.space.Free()
	r.buffer.Free()
}

// each gives visit the attenuation of each view's rows in turn. Both count from 0, and views are visited concurrently.
func (r *regionReader) each(ctx context.Context, views stack.Range, visit func(view, row int, line []float32)) error {
	const perPixel = 32 // bytes
	height := max(1, int(min(spare(r.resources)/perPixel/int64(r.region.Dx()), int64(r.region.Dy()))))
	for rows := range (stack.Range{Stop: r.region.Dy()}).Chunks(height) {
		if wanted := [2]stack.Range{views, rows}; wanted != r.held {
			reader := prepare.NewReader(r.input, prepare.Request{
				Views: subset.Count(views.Start, views.Stop), Rows: subset.Count(r.region.Min.Y+rows.Start, r.region.Min.Y+rows.Stop),
				Columns: stack.Range{Start: r.region.Min.X, Stop: r.region.Max.X},
			}, r.resources)
			scan, _, err := reader.Read(ctx, &r.space, stack.Range{Stop: rows.Len()}, stack.Range{})
			if err = errors.Join(err, reader.Close()); err != nil {
				return err
			}
			if r.lines, _, err = prepare.Normalize(ctx, r.resources.Threads, &r.buffer, scan); err != nil {
				return err
			}
			r.held = wanted
		}
		err := parallel.For(ctx, r.resources.Threads, views.Len(), func(_, view int) error {
			for row := range rows.Len() {
				visit(view, rows.Start+row, r.lines.Line(row, view))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// levelMeter finds the mean attenuation of a view without its spots. It takes all the rows by probe, and then by add.
type levelMeter struct {
	rows   int
	probes []float32
	// Spots lie further than limit from the median, and most samples within spread.
	median, limit, spread float32
	n, sum, squares       float64
}

func (m *levelMeter) probe(row int, line []float32) {
	const probes, perDeviation, deviations, most = 1023, 0.6745, 4, 0.8
	samples := m.rows * len(line)
	for count := min(probes, samples); len(m.probes) < count; {
		at := len(m.probes)*samples/count - row*len(line)
		if at >= len(line) {
			break
		}
		m.probes = append(m.probes, line[at])
	}
	if row < m.rows-1 {
		return
	}
	m.median = float32(quantile(m.probes, 0.5))
	for i, value := range m.probes {
		m.probes[i] = max(value-m.median, m.median-value)
	}
	// Few photons make counts so coarse that half of them may be equal.
	m.limit = float32(max(quantile(m.probes, 0.5)/perDeviation, quantile(m.probes, 0.6)) * deviations)
	m.spread, m.probes = float32(quantile(m.probes, most)), nil
}

func (m *levelMeter) add(_ int, line []float32) {
	n, sum, squares := m.n, m.sum, m.squares
	for _, value := range line {
		if off := value - m.median; off <= m.limit && off >= -m.limit {
			n, sum, squares = n+1, sum+float64(off), squares+float64(off*off)
		}
	}
	m.n, m.sum, m.squares = n, sum, squares
}

// level returns the mean. For an intensity it is that of the mean transmission, which the variance tells to the second order.
func (m *levelMeter) level(intensity bool) float32 {
	mean := m.sum / m.n
	variance := max(0, m.squares/m.n-float64(mean*mean))
	if intensity {
		mean -= float64(variance / 2)
	}
	return m.median + float32(mean)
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
