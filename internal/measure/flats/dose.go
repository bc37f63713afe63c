package flats

import (
	"context"
	"image"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/volume/cache"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Dose returns the attenuation of a region in every view, and how far most of its samples are from that.
func Dose(ctx context.Context, in prepare.Input, resources limits.Resources, region image.Rectangle) (dose prepare.Dose, spreads []float32, _ error) {
	const cacheShare = 8
	type pass = func(m *levelMeter, row int, line []float32)
	from := sample.Reader{
		Input: in.Averaged(cache.New(resources.Memory/cacheShare), resources), Resources: resources,
		Columns: stack.Range{Start: region.Min.X, Stop: region.Max.X},
	}
	// A region that is too large for the budget comes in bands of rows, and is then read twice.
	rows, height, readings := stack.Range{Start: region.Min.Y, Stop: region.Max.Y}, region.Dy(), [][]pass{{(*levelMeter).probe, (*levelMeter).add}}
	for height*region.Dx() > 1<<20 && height > 1 && !from.HasRoom(stack.Range{Stop: height}, resources.Memory/cacheShare) {
		height, readings = (height+1)/2, [][]pass{{(*levelMeter).probe}, {(*levelMeter).add}}
	}
	for batch := range (stack.Range{Stop: in.Projections.Info().Shape[0]}).Chunks(sample.FramesAtOnce(region.Dx() * region.Dy())) {
		levels := slices.Repeat([]levelMeter{{rows: region.Dy()}}, batch.Len())
		for _, passes := range readings {
			for band := range rows.Chunks(height) {
				err := from.EachBand(ctx, subset.Count(batch.Start, batch.Stop), []stack.Range{band}, func(view, _ int, line func(int) []float32) {
					for i := range len(passes) * band.Len() {
						row := band.Start + i%band.Len()
						passes[i/band.Len()](&levels[view], row-rows.Start, line(row))
					}
				})
				if err != nil {
					return nil, nil, err
				}
			}
		}
		for _, m := range levels {
			dose, spreads = append(dose, m.level(in.Signal == recon.Intensity)), append(spreads, m.spread)
		}
	}
	return dose, spreads, nil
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
	m.median = float32(linear.Quantile(m.probes, 0.5))
	for i, value := range m.probes {
		m.probes[i] = max(value-m.median, m.median-value)
	}
	// Few photons make counts so coarse that half of them may be equal.
	m.limit = float32(max(linear.Quantile(m.probes, 0.5)/perDeviation, linear.Quantile(m.probes, 0.6)) * deviations)
	m.spread, m.probes = float32(linear.Quantile(m.probes, most)), nil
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
