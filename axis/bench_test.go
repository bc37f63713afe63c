package axis

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

func BenchmarkFind(b *testing.B) {
	for _, c := range []struct {
		columns, views, rows int
		degrees, fan         float64
	}{{640, 181, 1, 180, 0}, {2048, 1800, 9, 180, 0}, {2048, 1800, 9, 360, 0}, {2048, 1800, 1, 360, 4000}} {
		b.Run(fmt.Sprintf("%dx%dx%d/%g/fan=%g", c.views, c.rows, c.columns, c.degrees, c.fan), func(b *testing.B) {
			scan := plain(phantom.SheppLogan(0.8*float64(c.columns), 1), c.columns, 0.47*float64(c.columns), recon.EvenAngles(c.views, c.degrees*degree))
			scan.Sinograms, scan.SourceDetector = slices.Repeat(scan.Sinograms, c.rows), c.fan
			for b.Loop() {
				find(b, scan)
			}
		})
	}
}

// BenchmarkSixteenSlices is what a search of the same width must cost less than.
func BenchmarkSixteenSlices(b *testing.B) {
	const views, rows, columns = 1800, 16, 2048
	angles := recon.EvenAngles(views, math.Pi)
	plan, err := recon.NewPlan(recon.Settings{Columns: columns, Angles: angles, Center: 1000})
	if err != nil {
		b.Fatal(err)
	}
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer backend.Close()
	samples := slices.Repeat(phantom.SheppLogan(0.8*columns, 1).Scan(angles, 1, columns, 1000), rows)
	scan, dst := recon.Scan{Samples: array.Of(samples, [3]int{rows, views, columns}).Permute([3]int{1, 0, 2})}, make([]float32, rows*plan.Pixels())
	for b.Loop() {
		if _, err := backend.Reconstruct(b.Context(), dst, plan, scan); err != nil {
			b.Fatal(err)
		}
	}
}
