package recon

import (
	"cmp"

	"github.com/tomogl/tomogl/internal/arith/formula"
)

// cgls is the method of conjugate gradients on the normal equations. It uses up b, which becomes the differences.
// Pixels that few rays meet take longer steps, or what lies beside the detector would gather at its rim.
func cgls(p *problem) (method, error) {
	gradient, direction, even, r, projected := p.volumes[0], p.volumes[1], p.volumes[2], p.b, p.views[0]
	p.evenness(even)
	// A slice that is solved, or empty, stays as it is.
	ratio := func(above, below []float64) []float32 {
		return each(below, func(lane int, own float64) float64 {
			if own == 0 {
				return 0
			}
			return above[lane] / own
		})
	}
	last := make([]float64, len(p.scales))
	return method{differences: r, volumes: []Buffer{direction}, numbers: last, step: func() error {
		p.Back(gradient, p.weighted(r))
		p.do(func(f *formula.Formula) { f.Store(gradient, f.Load(gradient).Times(f.Load(even))) })
		steepness, err := p.dot(gradient, gradient, len(last))
		if err != nil {
			return err
		}
		p.do(func(f *formula.Formula) {
			f.Store(direction, f.Load(gradient).Times(f.Load(even)).Plus(f.Load(direction).Scaled(ratio(steepness, last)...)))
		})
		copy(last, steepness)

		// The step is the best along the direction, which the textbook's is only without rounding.
		p.Forward(projected, direction)
		weighted := p.weighted(projected)
		along, errAlong := p.dot(r, weighted, len(last))
		length, errLength := p.dot(projected, weighted, len(last))
		step := ratio(along, length)
		p.do(func(f *formula.Formula) { f.Store(p.x, f.Load(p.x).Plus(f.Load(direction).Scaled(step...))) })
		p.do(func(f *formula.Formula) { f.Store(r, f.Load(r).Minus(f.Load(projected).Scaled(step...))) })
		return cmp.Or(errAlong, errLength)
	}}, nil
}
