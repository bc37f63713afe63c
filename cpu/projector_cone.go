package cpu

import (
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// columnSpace is what a worker needs for a cone, whose lanes are a column of voxels or of the detector.
type columnSpace struct {
	rays.Cone
	// Padded is a column amid zeros. Spare stands in for the voxels that are not projected.
	padded, column, spare, zeros []float32
	// The arguments of the loops that are under way.
	weights [2]float32
	by      rays.Stretch
}

func newColumnSpace(a *arena, spec *rays.Spec) *columnSpace {
	slices, _ := spec.Slices()
	s := &columnSpace{Cone: spec.Cone()}
	s.padded = take[float32](a, s.Padded(slices))
	s.column, s.spare, s.zeros = take[float32](a, slices), take[float32](a, slices), take[float32](a, slices)
	clear(s.padded)
	return s
}

// oblique multiplies the rows of a ray's column by how much longer they are than in the source's plane.
func (p *projector) oblique(dst, src []float32, ray int) {
	p.arithmetic.Do(formula.Mul, dst, src, p.Obliquity[ray%p.Columns*len(dst):])
}

// cross calls visit for each of a tile's lines on which a ray touches projected voxels within some places.
// It gives the two columns of voxels, with spare for one that does not count, and sets their weights.
func (p *projector) cross(volume recon.Buffer, t rayTile, half int, ray rays.Ray, within contract.Span, spare []float32,
	weights *[2]float32, visit func(line int, first, second []float32),
) {
	lines := p.lines(volume, half)
	voxels := mem.Cast[float32](lines.Data)
	for line := t.lines.From; line < t.lines.To; line++ {
		position := ray.Origin + int32(line)*ray.Slope
		place := int(position >> rays.PositionBits)
		from, to := max(within.From, int(p.Inside[line][0])), min(within.To, int(p.Inside[line][1]))
		if place+1 < from || place >= to {
			continue
		}
		first, second, at := spare, spare, line*lines.Strides[0]+place*lines.Strides[1]
		if place >= from {
			first = voxels[at:]
		}
		if place+1 < to {
			second = voxels[at+lines.Strides[1]:]
		}
		*weights = rays.Weights(position)
		visit(line, first, second)
	}
}

// projectCone adds a band's terms to the rays that enter it in one tile.
func (p *projector) projectCone(a *arena, values []float32, volume recon.Buffer, t rayTile, half int, sheaves []rays.Sheaf) {
	space, rows := newColumnSpace(a, &p.Spec), p.Height()
	blend := space.padded[space.Pad:][:len(space.column)]
	for _, s := range sheaves {
		run := p.through(t, s, half, false)
		for i := run.From; i < run.To; i++ {
			ray := p.Rays[i]
			if place := int((ray.Origin + int32(t.lines.From)*ray.Slope) >> rays.PositionBits); place < t.places.From || place >= t.places.To {
				continue
			}
			p.cross(volume, t, half, ray, contract.Span{To: p.Side}, space.zeros, &space.weights, func(line int, first, second []float32) {
				p.loops.Blend(blend, first, second, &space.weights)
				space.by = space.ToRows(p.Depths[i], line)
				p.loops.Stretch(values[i*rows:][:rows], space.padded, &space.by)
			})
		}
	}
}

// backCone adds every ray that touches a tile to it.
func (p *projector) backCone(a *arena, values []float32, volume recon.Buffer, t rayTile, half int, sheaves []rays.Sheaf) {
	space, rows := newColumnSpace(a, &p.Spec), p.Height()
	weighted := space.padded[space.Pad:][:rows]
	for _, s := range sheaves {
		run := p.through(t, s, half, true)
		for i := run.From; i < run.To; i++ {
			p.oblique(weighted, values[i*rows:], i)
			space.weights = [2]float32{p.Rays[i].Length, 0}
			p.loops.Blend(weighted, weighted, space.zeros, &space.weights)
			p.cross(volume, t, half, p.Rays[i], t.places, space.spare, &space.weights, func(line int, first, second []float32) {
				space.by = space.ToSlices(p.Depths[i], line)
				p.loops.Stretch(space.column, space.padded, &space.by)
				p.loops.Share(space.column, first, second, &space.weights)
			})
		}
	}
}
