package recon

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// endRows returns how often an iterative method repeats the first and the last row of a cone that goes round a circle.
// Then every view sees all of the end slices, as it does in backprojection. Otherwise a long object would fade there.
func (s Settings) endRows(t *geometry.Trajectory) int {
	if !s.Method.Iterative() || s.Geometry != Cone || t.Orbit != geometry.Circle {
		return 0
	}
	radius, reach := float64(float64(s.columnsOfView())/2), max(t.CenterRow(), float64(t.Rows-1)-t.CenterRow())
	return 1 + int(math.Ceil(min(reach, float64(t.Rows))*radius/max(s.distance()-radius, 2*radius)))
}

// intake brings a scan's rows to the projector's detector, in memory that it reuses.
type intake struct {
	plan  *Plan
	rooms [2]mem.Buffer
	marks mem.Buffer
}

func newIntake(ctx context.Context, plan *Plan) *intake {
	room := mem.Buffer{From: mem.AllocatorOf(ctx)}
	return &intake{plan, [2]mem.Buffer{room, room}, room}
}

func (in *intake) free() {
	in.rooms[0].Free()
	in.rooms[1].Free()
	in.marks.Free()
}

// take returns the sinograms of the rows that are solved, and which of their samples were not measured.
// Mark and fill store the same of the scan's rows that those are made of.
func (in *intake) take(ctx context.Context, rows, solved contract.Span, mark func([]bool), fill func([]float32) error) (
	sinograms []float32, unmeasured []bool, err error,
) {
	shares, err := in.resample(ctx, rows, solved, true, func(measured []float32) error {
		marks, err := mem.Get[bool](&in.marks, len(measured))
		if err != nil {
			return err
		}
		mark(marks)
		for i, marked := range marks {
			if measured[i] = 1; marked {
				measured[i] = 0
			}
		}
		return nil
	})
	if err == nil {
		unmeasured, err = mem.Get[bool](&in.marks, len(shares))
	}
	if err != nil {
		return nil, nil, err
	}
	for i, share := range shares {
		unmeasured[i] = share <= 0.5
	}
	sinograms, err = in.resample(ctx, rows, solved, false, fill)
	return sinograms, unmeasured, err
}

// resample returns what fill stores, as the projector takes it. Beyond the scan's detector that is its edge, or zero.
func (in *intake) resample(ctx context.Context, rows, solved contract.Span, padZero bool, fill func([]float32) error) ([]float32, error) {
	s, ends := in.plan.inner, in.plan.endRows
	rays := len(s.Angles) * s.Columns
	all, err := mem.Get[float32](&in.rooms[0], (solved.Len()+2*ends)*rays)
	if err != nil {
		return nil, err
	}
	own := all[ends*rays:][:solved.Len()*rays]
	if contract.Of(in.plan).Rebin == nil {
		err = fill(own)
	} else {
		var measured []float32
		if measured, err = mem.Get[float32](&in.rooms[1], rows.Len()*len(s.Angles)*in.plan.settings.Columns); err == nil {
			err = fill(measured)
		}
		rebin := *contract.Of(in.plan).Rebin
		if rebin.PadZero = padZero; err == nil {
			err = rebin.Sinograms(ctx, own, solved, measured, rows.From)
		}
	}
	for i := range ends {
		copy(all[i*rays:], own[:rays])
		copy(all[len(all)-(i+1)*rays:], own[len(own)-rays:])
	}
	return all, err
}
