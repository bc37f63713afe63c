package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/recon"
)

// stream copies 37 rows, whose samples are their numbers, through the pipeline.
// It calls visit in each stage with the slab's first row, and returns how many repairs were stored.
func stream(ctx context.Context, layout Layout, visit func(stage string, first int) error) ([]float32, int64, error) {
	rows, stored := make([]float32, 37), make([]float32, 37)
	for i := range rows {
		rows[i] = float32(i)
	}
	slabs := slices.Collect(slices.Chunk(rows, layout.Height))
	heights := make([]int, len(slabs))
	for i, slab := range slabs {
		heights[i] = len(slab)
	}
	var repaired int64
	_, err := Run(ctx, layout, heights, Work{
		Samples: 1,
		Read: func(_ context.Context, _ *prepare.Space, slab int) (recon.Scan, prepare.Counts, error) {
			return recon.Sinogram(slabs[slab], 1), prepare.Counts{}, visit("read", slab*layout.Height)
		},
		Compute: func(_ context.Context, dst []float32, scan recon.Scan) (recon.Stats, error) {
			err := visit("compute", int(scan.Samples.Float32s()[0]))
			copy(dst, scan.Samples.Float32s())
			return recon.Stats{Repaired: int64(len(dst))}, err
		},
		Store: func(_ context.Context, slab int, results []float32, counts prepare.Counts) error {
			err := visit("store", slab*layout.Height)
			copy(stored[slab*layout.Height:], results)
			repaired += counts[prepare.Repaired]
			return err
		},
	})
	return stored, repaired, err
}

func TestEverySliceArrivesInAnyLayout(t *testing.T) {
	for _, layout := range []Layout{{1, 1, 1, 0, 0}, {5, 2, 1, 0, 0}, {4, 3, 2, 0, 0}, {64, 2, 2, 0, 0}} {
		stored, repaired, err := stream(t.Context(), layout, func(string, int) error { return nil })
		if err != nil || repaired != 37 || stored[36] != 36 || !slices.IsSorted(stored) || len(slices.Compact(stored)) != 37 {
			t.Errorf("%+v: stored %v with %d repairs: %v", layout, stored, repaired, err)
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
