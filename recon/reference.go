package recon

import (
	"context"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// Reference is filtered backprojection as a textbook has it, in float64. It is
// slow, and its last bits may differ between architectures. It is the measure
// of the other backends' accuracy. For the Fourier method it sums the same resampled views without a grid,
// and for the hierarchical method it merges none.
type Reference struct {
	// Threads is the number of goroutines; 0 means one for each processor.
	Threads int
}

// Describe implements [Backend].
func (Reference) Describe() Description {
	return Description{Backend: "reference", Device: "CPU", Kernel: "float64", Slab: 1, Calls: 1}
}

// Memory implements [Backend].
func (r Reference) Memory(plan *Plan, _ int) int64 {
	lines := 2*referenceViews*contract.Of(plan).MostRows(1) + 8*parallel.Threads(r.Threads)
	if t := contract.Of(plan); t.Rebin != nil {
		lines += FetchViews * t.MostRead(1)
	}
	samples := plan.Pixels() + lines*len(plan.response)
	if tables := contract.Of(plan).Linogram; tables != nil {
		samples += lines * referenceFiner * tables.Along.Len()
	}
	return 8 * int64(samples)
}

// Close implements [Backend].
func (Reference) Close() error { return nil }

// Reconstruct implements [Backend].
func (r Reference) Reconstruct(ctx context.Context, dst []float32, plan *Plan, scan Scan) (Stats, error) {
	if err := plan.Check(dst, scan); err != nil {
		return Stats{}, err
	}
	if method := plan.settings.Method; method.Iterative() {
		return Stats{}, fmt.Errorf("the reference backend has no projector, which the method %s needs: use the CPU or a GPU", method)
	}
	stats := Stats{Stages: map[string]time.Duration{}}
	tables := contract.Of(plan)
	slices, firstRow := tables.Slab(scan.FirstSlice, scan.FirstRow, len(dst)/plan.Pixels())
	scan.FirstRow = firstRow
	defer tables.ClearUnseen(dst, slices)
	pixels := make([]float64, plan.Pixels())
	for i := range slices.Len() {
		clear(pixels)
		for all := tables.ViewsOf(contract.Span{To: 1}.Shift(slices.From + i)); all.Len() > 0; all.From += referenceViews {
			views := contract.Span{From: all.From, To: min(all.From+referenceViews, all.To)}
			if err := r.add(ctx, &stats, pixels, plan, scan, views, slices.From+i); err != nil {
				return stats, err
			}
		}
		for k, value := range pixels {
			dst[i*len(pixels)+k] = float32(value / plan.VoxelSize())
		}
	}
	return stats, nil
}

// referenceViews is the number of views that the reference holds at a time.
const referenceViews = contract.RebinViews

// add adds some views to one slice.
func (r Reference) add(ctx context.Context, stats *Stats, pixels []float64, plan *Plan, scan Scan, views contract.Span, slice int) (err error) {
	start := time.Now()
	tables := contract.Of(plan)
	rows := tables.Rows(contract.Span{From: slice, To: slice + 1})
	from, filtered := rows.From, make([][][]float64, rows.Len())
	if tables.Rebin != nil {
		var repairs Stats
		if filtered, repairs, err = referenceRebinned(ctx, plan, scan, views, slice); err != nil {
			return err
		}
		stats.Add(repairs)
	}
	for row := from; row < rows.To; row++ {
		if tables.Rebin == nil {
			var repairs Stats
			if filtered[row-from], repairs = referenceLines(scan, row-scan.FirstRow, views); row == slice {
				stats.Add(repairs)
			}
		}
		if tables.General == nil {
			plan.weighLines(filtered[row-from], views.From, row)
		}
		if filtered[row-from], err = r.filter(ctx, plan, filtered[row-from]); err != nil {
			return err
		}
	}
	middle := time.Now()
	stats.Stages["filter"] += middle.Sub(start)
	defer func() { stats.Stages["backproject"] += time.Since(middle) }()
	switch {
	case tables.Linogram != nil:
		return r.shear(ctx, pixels, plan, filtered[0], views.From)
	case tables.Source == nil:
		return r.backproject(ctx, pixels, plan, filtered[0], views.From)
	case tables.General != nil:
		return r.backprojectPosed(ctx, pixels, plan, filtered, views.From, from, slice)
	}
	return r.backprojectCone(ctx, pixels, plan, filtered, views.From, from, slice)
}

// filter pads each line and convolves it with the filter.
func (r Reference) filter(ctx context.Context, plan *Plan, lines [][]float64) ([][]float64, error) {
	gains, left := plan.response, contract.Of(plan).Left
	transforms := make([]*fourier.FFT, parallel.Threads(r.Threads))
	filtered := make([][]float64, len(lines))
	err := parallel.For(ctx, r.Threads, len(lines), func(worker, i int) error {
		line, padded := lines[i], make([]float64, len(gains))
		if plan.inner.Pad == PadEdge {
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
	s, tables := plan.inner, contract.Of(plan)
	middle, center := Middle(s.Size), s.Center+float64(tables.Left)
	return parallel.For(ctx, r.Threads, s.Region.Dy(), func(_, i int) error {
		y := s.Region.Min.Y + i
		pixels := slice[i*s.Region.Dx():]
		inside := tables.Inside(y).Intersect(contract.Span{From: s.Region.Min.X, To: s.Region.Max.X})
		for v, line := range filtered {
			sin, cos := math.Sincos(s.Angles[first+v])
			for x := inside.From; x < inside.To; x++ {
				position := center + (float64(x)-middle)*cos - (float64(y)-middle)*sin
				pixels[x-s.Region.Min.X] += plan.weighting.views[first+v] * interpolate(line, position)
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
