package cpu

import (
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/recon"
)

// planeBand is the number of a volume's planes that the general projector takes its rays through at a time.
const planeBand = 8

// planeCells returns the most cells that a plane has, with its border.
func planeCells(spec *rays.Spec) int { return (spec.Side + 3) * (max(spec.Side, spec.Grid.Height) + 3) }

// raySpace is what a worker needs for the general projector.
type raySpace struct {
	rays *general.Rays
	taps *general.Taps
	// cells has four sums for each cell of a band of planes: one for each of the voxels at its corners.
	cells []float32
}

func newRaySpace(a *arena, spec *rays.Spec) (s raySpace) {
	bundle, taps := take[general.Rays](a, 1), take[general.Taps](a, 1)
	if s.cells = take[float32](a, 4*planeBand*planeCells(spec)); a.space != nil {
		s.rays, s.taps = &bundle[0], &taps[0]
	}
	return s
}

// planes are those of a volume that are square to one of its axes.
type planes struct {
	*projector
	axis   int
	volume []float32
	// columns and rows are a plane's voxels, and pitch the cells in each of its rows.
	columns, rows, pitch int
	strides              [3]int // from plane to plane, column to column and row to row
}

func (p *projector) planes(volume recon.Buffer, axis int) planes {
	others, shape, strides := general.Others(axis), p.General.Shape, p.buffers[volume].Strides
	return planes{p, axis, p.samples(volume), shape[others[0]], shape[others[1]], shape[others[0]] + 3, [3]int{strides[axis], strides[others[0]], strides[others[1]]}}
}

// describe returns the plane whose cells each have that many pairs of samples.
func (s planes) describe(pairs int) general.Plane {
	return general.Plane{High: [2]float32{float32(s.columns + 1), float32(s.rows + 1)}, Steps: [2]int32{int32(pairs), int32(pairs * s.pitch)}}
}

// inside returns the projected columns of a plane's row.
func (s planes) inside(plane, row int) contract.Span {
	if s.axis == 2 {
		return contract.Span{From: int(s.Inside[row][0]), To: int(s.Inside[row][1])}
	}
	if within := s.Inside[plane]; row < int(within[0]) || row >= int(within[1]) {
		return contract.Span{}
	}
	return contract.Span{To: s.columns}
}

// bands returns the runs of planes that some ray crosses.
func (s planes) bands() (bands []contract.Span) {
	var all contract.Span
	for i := range s.General.Columns {
		if c := &s.General.Columns[i]; int(c.Axis) == s.axis {
			all = all.Hull(contract.Span{From: int(c.Planes[0]), To: int(c.Planes[1])})
		}
	}
	for ; all.Len() > 0; all.From += planeBand {
		bands = append(bands, contract.Span{From: all.From, To: min(all.From+planeBand, all.To)})
	}
	return bands
}

// trace takes the rays of some views through a band, a block at a time. It gives visit their values and each plane, with the taps set.
func (s planes) trace(space raySpace, values []float32, views, band contract.Span, plane *general.Plane, visit func(values []float32, plane int)) {
	tables, height := s.General, len(s.General.Rows)
	var start, n int
	flush := func() {
		for i := band.From; i < band.To && n > 0; i++ {
			s.posed.Cross(space.taps, space.rays, plane, tables.Depth(s.axis, i), n)
			visit(values[start:][:n], i-band.From)
		}
		n = 0
	}
	for i := views.From * s.Columns; i < views.To*s.Columns; i++ {
		c := &tables.Columns[i]
		if int(c.Axis) != s.axis || int(c.Planes[1]) <= band.From || int(c.Planes[0]) >= band.To {
			flush()
			continue
		}
		for row := 0; row < height; {
			if n == 0 {
				start = i*height + row
			}
			more := min(height-row, general.Block-n)
			s.posed.Aim(space.rays, c, tables.Rows[row:row+more], tables.Present[row:], n)
			if row, n = row+more, n+more; n == general.Block {
				flush()
			}
		}
	}
	flush()
}

// generalForward adds each ray's planes in order. The band that all threads read has each sample before the one below it.
func (p *projector) generalForward(views, volume recon.Buffer) {
	values := p.samples(views)
	clear(values)
	for axis := range 3 {
		s := p.planes(volume, axis)
		plane, size := s.describe(1), 2*s.pitch*(s.rows+2)
		for _, band := range s.bands() {
			p.each("project", band.Len(), func(_ *arena, i int) { s.interleave(p.slice[i*size:][:size], band.From+i) })
			p.each("project", len(p.Angles), func(a *arena, view int) {
				space := newRaySpace(a, &p.Spec)
				s.trace(space, values, contract.Span{From: view, To: view + 1}, band, &plane, func(values []float32, i int) {
					p.posed.Interpolate(values, p.slice[i*size:][:size], space.taps, space.taps, 0)
				})
			})
		}
	}
}

// interleave copies a plane into its border of zeros.
func (s planes) interleave(dst []float32, plane int) {
	clear(dst)
	for row := range s.rows {
		own, above, inside := dst[2*((row+1)*s.pitch+1):], dst[2*(row*s.pitch+1)+1:], s.inside(plane, row)
		for k := inside.From; k < inside.To; k++ {
			sample := s.volume[plane*s.strides[0]+k*s.strides[1]+row*s.strides[2]]
			own[2*k], above[2*k] = sample, sample
		}
	}
}

// generalBack gives each thread a band of planes. It adds the rays of a group of views to their cells, and then those to the voxels.
func (p *projector) generalBack(volume, views recon.Buffer) {
	values := p.samples(views)
	clear(p.samples(volume))
	for axis := range 3 {
		s := p.planes(volume, axis)
		plane, size, bands := s.describe(2), 4*s.pitch*(s.rows+2), s.bands()
		p.each("backproject", len(bands), func(a *arena, task int) {
			space, band := newRaySpace(a, &p.Spec), bands[task]
			clear(space.cells[:band.Len()*size])
			for group, slices := range p.General.Slices {
				touched := false
				some := contract.Span{From: group * vector.Group, To: min((group+1)*vector.Group, len(p.Angles))}
				s.trace(space, values, some, band, &plane, func(values []float32, i int) {
					p.posed.Scatter(space.cells[i*size:][:size], values, space.taps)
					touched = true
				})
				if axis == 2 {
					slices = contract.Span{To: s.columns}
				}
				for i := 0; touched && i < band.Len(); i++ {
					s.fold(space.cells[i*size:][:size], band.From+i, slices)
				}
			}
		})
	}
}

// fold adds the cells' sums to some columns of a plane, and clears them. The others hold only zeros, or sums for the border.
func (s planes) fold(cells []float32, plane int, columns contract.Span) {
	columns = columns.Intersect(contract.Span{To: s.columns})
	for row := range s.rows + 1 {
		above, own := cells[4*row*s.pitch:][:4*s.pitch], cells[4*(row+1)*s.pitch:][:4*s.pitch]
		if row < s.rows {
			inside := s.inside(plane, row).Intersect(columns)
			for k := inside.From; k < inside.To; k++ {
				s.volume[plane*s.strides[0]+k*s.strides[1]+row*s.strides[2]] += (own[4*k+4] + above[4*k+5]) + (own[4*k+2] + above[4*k+3])
			}
		}
		clear(above[4*columns.From : 4*(columns.To+1)])
	}
}
