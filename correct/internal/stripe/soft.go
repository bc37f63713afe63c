package stripe

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
)

// RemoveSoft removes stripes with soft sides, such as dust on a scintillator casts, by wavelet shrinkage.
//
// Each sector of the views is split into bands of detail by the à trous transform. Where the sectors agree on a detail far
// beyond their scatter, and its mirror image is calm, it is a stripe's, and a Wiener gain says how much of it goes.
// A stripe that shows in one band is expected in the next wider too. Columns without a mirror image stay as they are.
func (s Sinogram) RemoveSoft(ctx context.Context, levelled Levelled) error {
	const (
		groups = 32
		// A detail's square must exceed so many times its variance, and so many times its image's square.
		scatterLimit, imageLimit = 13, 2
	)
	m, n := levelled.mirror, s.Columns
	if m == (mirror{}) || len(s.Order) < groups {
		return nil
	}
	means, err := s.sectorMeans(ctx, groups)
	if err != nil {
		return err
	}
	details, all := make([]float32, len(means)), run{0, n}
	offsets, expected := make([]float64, n), make([]float64, n)
	for step := 1; step <= min(n/16, 64); step *= 2 {
		if err := s.each(ctx, groups, func(_, group int) {
			splitDetail(means[group*n:][:n], details[group*n:][:n], step)
		}); err != nil {
			return err
		}
		if step == 1 { // RemoveOffsets has had these
			continue
		}
		shared, variances := sharedDetail(details, n, max(1, step/4))
		reach := 3 * step / 2
		squares, inherited := all.means(squaresOf(shared), reach), all.means(expected, reach)
		variances = all.means(variances, reach)
		image := m.image(squares)
		for k := m.paired.start + 2*step; k < m.paired.stop-2*step; k++ { // as far as the taps reach
			opposite := max(0, slices.Max(image[max(0, k-step/2):min(n, k+step/2+1)]))
			own := squares[k] - float64(scatterLimit*variances[k]) - float64(imageLimit*opposite)
			if expected[k] = max(own, min(squares[k], inherited[k]), 0); expected[k] > 0 {
				offsets[k] += shared[k] * expected[k] / (expected[k] + float64((variances[k]+opposite)/2))
			}
		}
	}
	return s.subtract(ctx, offsets)
}

// splitDetail smooths a line by the cubic B-spline whose taps are step apart, and stores what that takes off.
func splitDetail(line, detail []float32, step int) {
	set, n := lanes.Best(), len(line)
	// add adds the line, moved by so many columns, with its ends repeated.
	add := func(by int, weight float32) {
		from, to := max(0, -by), min(n, n-by)
		set.AddScaled(detail[from:to], line[from+by:], weight)
		for k := range from {
			detail[k] += float32(weight * line[0])
		}
		for k := to; k < n; k++ {
			detail[k] += float32(weight * line[n-1])
		}
	}
	clear(detail)
	for i, weight := range [...]float32{-0.0625, -0.25, 0.625, -0.25, -0.0625} {
		add((i-2)*step, weight)
	}
	set.AddScaled(line, detail, -1)
}

// sharedDetail returns what the sectors' lines agree on, and its variance. They are
// smooth, so they are asked only at columns that are stride apart.
func sharedDetail(lines []float32, columns, stride int) (shared, variances []float64) {
	shared, variances = make([]float64, columns), make([]float64, columns)
	b := newBallot(len(lines) / columns)
	for k := 0; k < columns; k += stride {
		lane := k / stride % block
		if lane == 0 {
			for group := range b.cast {
				for i := range min(block, ceilDiv(columns-k, stride)) {
					b.cast[group][i] = lines[group*columns+k+i*stride]
				}
			}
			b.count()
		}
		shared[k], variances[k], _ = agreement(b.column(lane))
		for between := max(0, k-stride) + 1; between < k; between++ {
			shared[between] = shared[k] + (shared[k-stride]-shared[k])*float64(k-between)/float64(stride)
			variances[between] = variances[k]
		}
	}
	return shared, variances
}
