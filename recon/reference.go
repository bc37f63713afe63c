package recon

import (
	"context"
	"math"
	"time"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/tomogl/tomogl/internal/contract"
	"github.com/tomogl/tomogl/internal/parallel"
)

// Reference is filtered backprojection as a textbook has it, in float64. It is
// slow, and its last bits may differ between architectures. It is the measure
// of the other backends' accuracy.
type Reference struct {
	// Threads is the number of goroutines; 0 means one for each processor.
	Threads int
}

// Describe implements [Backend].
func (Reference) Describe() Description {
	return Description{Backend: "reference", Device: "CPU", Kernel: "float64", Slab: 1}
}

// Memory implements [Backend].
func (r Reference) Memory(plan *Plan, _ int) int64 {
	padded := contract.Padded(plan.settings.Columns)
	return 8 * int64(plan.Pixels()+(2*contract.Block+8*parallel.Threads(r.Threads))*padded)
}

// Close implements [Backend].
func (Reference) Close() error { return nil }

// Reconstruct implements [Backend].
func (r Reference) Reconstruct(ctx context.Context, dst []float32, plan *Plan, scan Scan) (Stats, error) {
	if err := plan.Check(dst, scan); err != nil {
		return Stats{}, err
	}
	tables := contract.Of(plan)
	stats := Stats{Stages: map[string]time.Duration{}}
	slice := make([]float64, plan.Pixels())
	for row := range scan.Samples.Shape[1] {
		clear(slice)
		for block := range tables.Blocks() {
			start, views := time.Now(), tables.BlockViews(block)
			filtered, err := r.filter(ctx, plan, referenceLines(&stats, scan, row, views))
			if err != nil {
				return stats, err
			}
			middle := time.Now()
			if err := r.backproject(ctx, slice, plan, filtered, views.From); err != nil {
				return stats, err
			}
			stats.Stages["filter"] += middle.Sub(start)
			stats.Stages["backproject"] += time.Since(middle)
		}
		for i, value := range slice {
			dst[row*len(slice)+i] = float32(value / plan.settings.PixelSize)
		}
	}
	return stats, nil
}

// filter pads each line and convolves it with the filter.
func (r Reference) filter(ctx context.Context, plan *Plan, lines [][]float64) ([][]float64, error) {
	gains, left := plan.response, contract.Of(plan).Left
	transforms := make([]*fourier.FFT, parallel.Threads(r.Threads))
	filtered := make([][]float64, len(lines))
	err := parallel.For(ctx, r.Threads, len(lines), func(worker, i int) error {
		line, padded := lines[i], make([]float64, len(gains))
		if plan.settings.Pad == PadEdge {
			for k := range padded {
				padded[k] = line[min(max(k-left, 0), len(line)-1)]
			}
		}
		copy(padded[left:], line)
		if transforms[worker] == nil {
			transforms[worker] = fourier.NewFFT(len(padded))
		}
		spectrum := transforms[worker].Coefficients(nil, padded)
		for k := range spectrum {
			spectrum[k] *= complex(gains[k]/float64(len(padded)), 0)
		}
		filtered[i] = transforms[worker].Sequence(padded, spectrum)
		return nil
	})
	return filtered, err
}

// backproject adds filtered lines, which start at view first, to the slice.
func (r Reference) backproject(ctx context.Context, slice []float64, plan *Plan, filtered [][]float64, first int) error {
	s, tables := plan.settings, contract.Of(plan)
	middle, center := Middle(s.Size), s.Center+float64(tables.Left)
	return parallel.For(ctx, r.Threads, s.Region.Dy(), func(_, i int) error {
		y := s.Region.Min.Y + i
		pixels := slice[i*s.Region.Dx():]
		inside := tables.Inside(y).Intersect(contract.Span{From: s.Region.Min.X, To: s.Region.Max.X})
		for v, line := range filtered {
			sin, cos := math.Sincos(s.Angles[first+v])
			for x := inside.From; x < inside.To; x++ {
				position := center + (float64(x)-middle)*cos - (float64(y)-middle)*sin
				pixels[x-s.Region.Min.X] += plan.weights[first+v] * interpolate(line, position)
			}
		}
		return nil
	})
}

// interpolate reads a line between its samples. Beyond its ends it is zero.
func interpolate(line []float64, position float64) float64 {
	at := func(k int) float64 {
		if k < 0 || k >= len(line) {
			return 0
		}
		return line[k]
	}
	whole := math.Floor(position)
	a, b := at(int(whole)), at(int(whole)+1)
	return a + (b-a)*(position-whole)
}
