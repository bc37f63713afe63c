package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// numbered is a scan of one view and one column, whose samples are their rows.
type numbered struct {
	rows int
	read func(rows stack.Range) error
}

func (n numbered) Close() error { return nil }

func (n numbered) Info() stack.Info {
	return stack.Info{Type: array.Float32, Shape: [3]int{1, n.rows, 1}}
}

func (n numbered) Read(_ context.Context, buf []byte, box stack.Box) (array.Array, error) {
	for i := range box[1].Len() {
		mem.Cast[float32](buf)[i] = float32(box[1].Start + i)
	}
	return array.New(buf, array.Float32, box.Shape()), n.read(box[1])
}

// stream copies 37 rows through the pipeline. It calls visit in each stage with the slab's first row.
func stream(ctx context.Context, layout Layout, visit func(stage string, first int) error) ([]float32, Timing, error) {
	stored := make([]float32, 37)
	reader := &prepare.Reader{RowsPerSlice: 1, Projections: numbered{len(stored), func(rows stack.Range) error { return visit("read", rows.Start) }}}
	timing, err := Run(ctx, layout, reader, Cut(len(stored), layout.Height, nil), Work{
		Samples: 1,
		Compute: func(_ context.Context, dst []float32, scan recon.Scan) (recon.Stats, error) {
			err := visit("compute", int(scan.Samples.Float32s()[0]))
			copy(dst, scan.Samples.Float32s())
			return recon.Stats{Repaired: int64(len(dst))}, err
		},
		Store: func(_ context.Context, rows stack.Range, results []float32, _ prepare.Repairs) error {
			err := visit("store", rows.Start)
			copy(stored[rows.Start:rows.Stop], results)
			return err
		},
	})
	return stored, timing, err
}

func TestEverySliceArrivesInAnyLayout(t *testing.T) {
	for _, layout := range []Layout{{1, 1, 1, 0, 0}, {5, 2, 1, 0, 0}, {4, 3, 2, 0, 0}, {64, 2, 2, 0, 0}} {
		stored, timing, err := stream(t.Context(), layout, func(string, int) error { return nil })
		if err != nil || timing.Repaired != 37 || stored[36] != 36 || !slices.IsSorted(stored) || len(slices.Compact(stored)) != 37 {
			t.Errorf("%+v: stored %v with %d repairs: %v", layout, stored, timing.Repaired, err)
		}
	}
}

// It would never end if a stage waited for the others.
func TestReadingComputingAndStoringOverlap(t *testing.T) {
	var inside atomic.Int32
	all, stored := make(chan struct{}), make(chan struct{})
	meet := func() {
		if inside.Add(1) == 3 {
			close(all)
		}
		<-all
	}
	var computed, stores atomic.Int32
	_, _, err := stream(t.Context(), Layout{Height: 1, Buffers: 2, InFlight: 1}, func(stage string, first int) error {
		switch {
		case stage == "store" && stores.Add(1) == 1:
			close(stored)
			meet()
		case stage == "compute" && computed.Add(1) == 2:
			<-stored
			meet()
		case stage == "read" && first == 2:
			meet()
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAnErrorInAnyStageEndsTheRun(t *testing.T) {
	broken := errors.New("broken")
	for _, failing := range []string{"read", "compute", "store"} {
		_, _, err := stream(t.Context(), Layout{Height: 2, Buffers: 2, InFlight: 1}, func(stage string, first int) error {
			if stage == failing && first == 10 {
				return broken
			}
			return nil
		})
		if !errors.Is(err, broken) {
			t.Errorf("%s failed, and the run returned %v", failing, err)
		}
	}
}

func TestFitPrefersWholeUnitsAndThenOverlap(t *testing.T) {
	const mebibyte = 1 << 20
	demand := Demand{Slices: 100, Unit: 32, Grain: 1, InFlight: 1, Memory: func(height int) (int64, int64) {
		return int64(height) * mebibyte, 10 * mebibyte
	}}
	for budget, want := range map[int64][2]int{1000: {32, 2}, 74: {32, 2}, 73: {32, 1}, 41: {16, 1}, 11: {1, 1}, 5: {1, 1}} {
		l := Fit(demand, budget*mebibyte)
		if [2]int{l.Height, l.Buffers} != want || l.Bytes != int64(want[0]*want[1]+10)*mebibyte {
			t.Errorf("%d MiB: got %+v, want height and buffers %v", budget, l, want)
		}
	}
	if demand.Slices = 5; Fit(demand, 1<<40) != (Layout{5, 1, 1, 15 * mebibyte, 5 * mebibyte}) {
		t.Errorf("5 slices: got %+v", Fit(demand, 1<<40))
	}
}
