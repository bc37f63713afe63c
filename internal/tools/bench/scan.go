package bench

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// flatCounts is what the simulated detector counts in air, on average.
const flatCounts = 40_000

// makeScan fills counts with a scan of the Shepp-Logan head, in which every row
// has its own noise and a dead pixel, as real ones do.
func makeScan(ctx context.Context, counts []uint16, plan *recon.Plan, rows int) (recon.Scan, error) {
	const noise = 512
	s := plan.Settings()
	head := phantom.SheppLogan(float64(s.Columns), 1)
	err := parallel.For(ctx, 0, len(s.Angles), func(_, view int) error {
		line, random := make([]float32, s.Columns), rand.NewPCG(1, uint64(view))
		head.Project(line, s.Angles[view], s.Center, 0)
		for k, length := range line {
			line[k] = float32(flatCounts*math.Exp(-4*float64(length)/float64(s.Columns))) - noise/2
		}
		for row := range rows {
			to := counts[(view*rows+row)*s.Columns:][:s.Columns]
			for k, mean := range line {
				to[k] = uint16(mean) + uint16(random.Uint64()%noise)
			}
			to[row*61%len(to)] = 0
		}
		return nil
	})
	return recon.Scan{
		Samples: array.Of(counts, [3]int{len(s.Angles), rows, s.Columns}), Signal: recon.Intensity,
		Flats: []recon.Flat{{Values: slices.Repeat([]float32{flatCounts}, rows*s.Columns)}},
	}, err
}
