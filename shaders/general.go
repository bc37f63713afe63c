//go:build cgo && !darwin

package shaders

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/recon"
)

// general backprojects the filtered rows of any poses.
func (b *block) general(ctx context.Context) error {
	plane := b.Plane(b.Rows(b.slices))
	return b.backproject(ctx, glctx.Uniforms{
		"size": b.Size, "firstSlice": b.slices.From, "middle": b.General.Middle(),
		"low": [3]float32{plane.Low[0], plane.Low[1]}, "high": [3]float32{plane.High[0], plane.High[1]},
		"isFan": false, "isHelix": b.General.Helix != nil, "hasHalfTurns": b.General.HalfTurns,
	}, &b.e.samples)
}

// generalBack adds the rays of each axis in turn, in the order of their views.
func (p *projector) generalBack(volume, views recon.Buffer) {
	const candidates = 16 // rays that a voxel tries in a view
	parts, samples := p.parts(volume)
	for i, rows := range parts {
		p.q.Fill(p.buffers[volume][i], 0, 4*rows.Len()*samples, 0)
		for axis := range 3 {
			for j, own := range p.spans[recon.Views] {
				// One group at a time, since a voxel next to the source is met by hundreds of rays in each view.
				for _, some := range cut(own.Len(), group) {
					some = some.Shift(own.From)
					if !slices.ContainsFunc(p.General.Columns[some.From*p.Columns:some.To*p.Columns], func(c general.Column) bool { return int(c.Axis) == axis }) {
						continue
					}
					p.shader("backproject", p.buffers[volume][i], p.buffers[views][j])("general_back", rows.Len()*samples, candidates*some.Len(), 0, glctx.Uniforms{
						"axis": axis, "firstRow": rows.From, "firstView": own.From, "viewRange": [2]int{some.From, some.To},
					})
				}
			}
		}
	}
}
