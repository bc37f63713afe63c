package recon

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// weighLines multiplies a detector row's lines, which start at view first, by their
// share of the rays that were measured twice and by the cosine of each ray.
func (p *Plan) weighLines(lines [][]float64, first, row int) {
	s := p.inner
	for i, line := range lines {
		for k, share := range p.weighting.ofView(first+i, s.Columns) {
			line[k] *= float64(share)
		}
		for k := 0; k < len(line) && s.Geometry != Parallel; k++ {
			aside := float64(k) - s.Center
			if s.Geometry == Cone {
				aside = math.Hypot(aside, float64(row)-s.centerRow())
			}
			line[k] *= s.distance() / math.Hypot(s.distance(), aside)
		}
	}
}

// backprojectCone adds some views to one slice. Filtered has them for each
// detector row from firstRow on.
func (r Reference) backprojectCone(ctx context.Context, pixels []float64, plan *Plan, filtered [][][]float64, firstView, firstRow, slice int) error {
	s, tables := plan.inner, contract.Of(plan)
	middle, center := Middle(s.Size), s.Center+float64(tables.Left)
	return parallel.For(ctx, r.Threads, s.Region.Dy(), func(_, i int) error {
		inside := tables.Inside(s.Region.Min.Y + i).Intersect(contract.Span{From: s.Region.Min.X, To: s.Region.Max.X})
		y := middle - float64(s.Region.Min.Y+i)
		for v := range filtered[0] {
			sin, cos := math.Sincos(s.Angles[firstView+v])
			for column := inside.From; column < inside.To; column++ {
				x := float64(column) - middle
				magnification := s.distance() / (s.distance() + y*cos - x*sin)
				across, down := center+(x*cos+y*sin)*magnification, float64(slice)
				if s.Geometry == Cone {
					down = min(max(s.centerRow()+(down-s.centerRow())*magnification, 0), float64(s.Rows-1))
				}
				row, fraction := math.Modf(down)
				value := interpolate(filtered[int(row)-firstRow][v], across)
				if fraction > 0 {
					value += fraction * (interpolate(filtered[int(row)+1-firstRow][v], across) - value)
				}
				pixels[i*s.Region.Dx()+column-s.Region.Min.X] += plan.weighting.views[firstView+v] * magnification * magnification * value
			}
		}
		return nil
	})
}
