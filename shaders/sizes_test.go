package shaders

import (
	"math"
	"testing"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/recon"
)

// card returns the limits of a GPU with that much memory, of which the desktop has taken some.
func card(gibibytes int) glctx.Limits {
	return glctx.Limits{
		StorageBlock: 1<<31 - 1, TextureSide: 16384, TextureDepth: 2048, Memory: gibibytes<<30 - 512<<20,
	}
}

// uploads returns how often a volume's samples are uploaded and filtered on average, in slabs of that height.
func uploads(t *testing.T, settings recon.Settings, v variant, limits glctx.Limits, slices, slab int) float64 {
	t.Helper()
	plan, err := recon.NewPlan(settings)
	if err != nil {
		t.Fatal(err)
	}
	rows := 0
	for first := 0; first < slices; first += slab {
		end := min(first+slab, slices)
		s, err := newSizes(contract.Of(plan), v, end-first, limits)
		if err != nil {
			t.Fatal(err)
		}
		if band := 4 * s.batch * s.band * s.Region.Dx(); s.deviceBytes() > limits.Memory ||
			max(band, s.sampleBytes()) > limits.StorageBlock {
			t.Errorf("%d MiB, with bands of %d, do not fit %+v", s.deviceBytes()>>20, band>>20, limits)
		}
		for at := first; at < end; at += s.batch {
			rows += len(divide(s.Region, s.sweep)) * s.Rows(contract.Span{From: at, To: min(at+s.batch, end)}).Len()
		}
	}
	return float64(rows) / float64(slices)
}

func TestLargeScansAreUploadedAtMostTwiceOn16GiB(t *testing.T) {
	for _, columns := range []int{2048, 4096, 8192} {
		wide := recon.Settings{
			Columns: columns, Angles: recon.EvenAngles(columns, math.Pi), Center: recon.Middle(columns),
		}
		for _, v := range variants {
			if n := uploads(t, wide, v, card(16), 64, mostBatch); n != 1 {
				t.Errorf("%d columns are uploaded %g times for %v", columns, n, v)
			}
			uploads(t, wide, v, card(2), 64, mostBatch)
		}
	}
	// The source is that many detector widths from the axis. Slabs are as low as a run would make them.
	for widths, slab := range map[float64]int{1.5: 320, 2: 256, 10: 256} {
		cone := recon.Settings{
			Columns: 2048, Rows: 2048, Angles: recon.EvenAngles(2048, 2*math.Pi), Center: recon.Middle(2048),
			Geometry: recon.Cone, PixelSize: 2, SourceAxis: 2048 * widths, SourceDetector: 2 * 2048 * widths,
		}
		if n := uploads(t, cone, variant{}, card(16), 2048, slab); n > 2 {
			t.Errorf("a cone from %g widths is uploaded %.2f times", widths, n)
		}
		uploads(t, cone, variant{}, card(2), 2048, slab)
	}
}

func TestAnIterativeConeFitsUpToTheCardsMemory(t *testing.T) {
	for side, fits := range map[int]bool{640: true, 1024: true, 2048: false} {
		plan, err := recon.NewPlan(recon.Settings{
			Columns: side, Rows: side, Angles: recon.EvenAngles(720, 2*math.Pi), Center: recon.Middle(side), Method: recon.TV,
			Geometry: recon.Cone, SourceAxis: 2000, SourceDetector: 4000, PixelSize: 1, Iteration: recon.Iteration{Count: 1, Weight: 1},
		})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := projectedTogether(plan, side, card(80)); (err == nil) != fits {
			t.Errorf("a cone of %d on 80 GiB: %v", side, err)
		}
	}
}
