package recon

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/rebin"
)

// arrange chooses the kernel, the detector that it takes and the weighting. It returns that part of the tables' spec.
//
// A parallel or fan beam whose rays stay in their slices is rebinned to a square detector with a pixel for each voxel, since
// its kernels are many times faster than the general one. A cone has a kernel of its own only as it stands, with a slice for each row.
func (p *Plan) arrange() (spec contract.Spec, err error) {
	s, t, g := p.settings, p.trajectory, p.grid
	plain, centred := t.Square() && !s.freeGrid(t), g.Origin[0] == 0 && g.Origin[1] == 0
	p.inner = s
	switch {
	case plain && (s.Geometry != Cone || t.PixelHeight == t.PixelWidth):
		return p.arrangeCircle(spec)
	case s.Geometry == Fan && !centred:
		return spec, errors.New("a fan beam's slices are centred on the axis: leave the origin's x and y at 0, and choose a region")
	case s.Geometry != Cone && centred && (t.Level() || s.Method.backprojects() && !t.Measured() && t.LaminoAngle == 0):
		scale := 1 / t.AtAxis(1)
		flat := t.Flatten(geometry.Flat{
			Square: true, PixelWidth: g.Voxel * scale, PixelHeight: g.Spacing * scale, Rows: max(g.Height, 1), Above: g.Origin[2] * scale,
		})
		if flat.Columns <= MaxColumns || s.Geometry == Fan {
			m := rebin.Map{To: flat, Resamples: true, OwnRows: s.ownRows(t), Mean: [2]float64{1, 1}}
			if p.helix != nil {
				m.Active, m.Weigh = p.slicesOf, p.weighRows
			}
			if err := p.rebin(&spec, m); err != nil {
				return spec, err
			}
			return p.arrangeCircle(spec)
		}
	}
	switch s.Method {
	case Fourier:
		return spec, fmt.Errorf("the method %s is for a level circle whose volume is centred on the axis: use %s or %s for a helix, laminography, measured poses or another origin",
			Fourier, Backprojection, Hierarchical)
	case Backprojection, Hierarchical:
		return p.arrangeBackprojector()
	}
	return p.arrangeProjector()
}

// rebin has the scan rebinned, or for projecting the result rebinned to the scan's detector.
func (p *Plan) rebin(spec *contract.Spec, m rebin.Map) error {
	if m.To.Columns > MaxColumns || m.To.Rows > MaxHeight {
		return fmt.Errorf("the frames would be resampled to %d columns and %d rows, which is too many: make the voxels larger", m.To.Columns, m.To.Rows)
	}
	m.From, m.PadZero, p.inner = p.trajectory, p.settings.Pad == PadZero, p.settings.on(m.To)
	if p.settings.Method == Projection {
		m.From, m.To, m.Mean = m.To, m.From, [2]float64{1, 1}
	}
	spec.Reading.Rebin, spec.Reading.Projects = m.Done(), p.settings.Method == Projection
	return nil
}

// arrangeCircle completes a spec for the kernels of a detector that is square to the beam.
func (p *Plan) arrangeCircle(spec contract.Spec) (_ contract.Spec, err error) {
	const clearance = 0.99 // keeps the magnification of any voxel below 100
	s := p.inner
	if s.Method == Hierarchical && s.Geometry == Parallel && p.helix == nil {
		return spec, fmt.Errorf("the method %s is not for a parallel beam on a level circle: use %s, which is faster", Hierarchical, Fourier)
	}
	if spec.Projection = s.projection(); s.Method.Iterative() {
		p.endRows = s.endRows(p.trajectory)
		spec.Projection.Rows, spec.Projection.CenterRow = spec.Projection.Rows+2*p.endRows, spec.Projection.CenterRow+float64(p.endRows)
		err = spec.Projection.Check()
	}
	if s.Geometry != Parallel {
		radius := float64(s.Size) / 2
		if s.Mask == MaskNone {
			radius *= math.Sqrt2
		}
		if radius >= clearance*s.distance() {
			return spec, fmt.Errorf("the volume reaches the source: its radius is %.0f voxels, and the source is %.4g from the axis; check the distances and the pixel size, or make the size smaller",
				radius, s.distance())
		}
		spec.Source = &contract.SourceSpec{Distance: s.distance(), Cone: s.Geometry == Cone, Rows: s.Rows, CenterRow: s.centerRow()}
	}
	if err == nil {
		err = p.weigh(squareFans(s))
	}
	if spec.Redundancy = p.weighting.columns; p.helix != nil {
		spec.Projection = p.settings.posedProjection(p.trajectory, p.grid)
	}
	return spec, err
}

// weigh sets the weighting of the orbit. The iterative methods take only its warnings.
func (p *Plan) weigh(s fans) (err error) {
	switch orbit := p.trajectory.Orbit; {
	case s.Method == Projection || s.Method.Iterative() && orbit == geometry.Irregular:
		p.weighting.views = slices.Repeat([]float64{math.Pi / float64(len(s.Angles))}, len(s.Angles))
	case orbit == geometry.Circle:
		p.weighting, err = weighCircle(s)
	case orbit == geometry.Helix:
		p.weighting, err = p.helix.weighting(s)
	case orbit == geometry.Stack:
		p.weighting, err = weighStack(s, p.trajectory)
	case orbit == geometry.Laminography:
		p.weighting, err = weighLaminography(s)
	}
	return err
}

// arrangeProjector has the general projector take a flat detector, whose rays are about a voxel apart if it is to solve for them.
func (p *Plan) arrangeProjector() (spec contract.Spec, err error) {
	const finest, coarsest = 0.9, 1.5 // voxels, in pixels
	t, solving := p.trajectory, p.settings.Method.Iterative()
	pixel := func(own, voxel float64) float64 {
		if ratio := voxel / t.AtAxis(own); solving && (ratio < finest || ratio > coarsest) {
			return own * ratio
		}
		return own
	}
	flat := geometry.Flat{PixelWidth: pixel(t.PixelWidth, p.grid.Voxel), PixelHeight: pixel(t.PixelHeight, p.grid.Spacing)}
	if t.Curved || flat.PixelWidth != t.PixelWidth || flat.PixelHeight != t.PixelHeight {
		t = t.Flatten(flat)
		if err := p.rebin(&spec, rebin.Map{To: t, Resamples: true, Mean: [2]float64{1, 1}}); err != nil {
			return spec, err
		}
	}
	taller := t
	if p.endRows = p.inner.endRows(t); p.endRows > 0 {
		taller = t.Sample(geometry.Sampling{Step: 1, Bin: 1, Count: t.Columns}, geometry.Sampling{Start: -p.endRows, Step: 1, Bin: 1, Count: t.Rows + 2*p.endRows})
	}
	spec.Projection = p.inner.posedProjection(taller, p.grid)
	if err := spec.Projection.Check(); err != nil {
		return spec, err
	}
	return spec, p.weigh(posedFans(p.inner, t))
}

// arrangeBackprojector has the general backprojector take a flat detector whose rows follow the source's path.
func (p *Plan) arrangeBackprojector() (spec contract.Spec, err error) {
	const coarse = 1.01 // voxels, in pixels
	t := p.trajectory
	// Rows may lean this much before filtering along them costs more than resampling does. Opposite views cancel most of that.
	mostLean := 2 * degree
	if t.Orbit == geometry.Circle && !p.settings.OffsetAxis && cover(t.Angles, 2*math.Pi).wedges == nil {
		mostLean = 5.5 * degree
	}
	if t.Orbit == geometry.Irregular {
		return spec, fmt.Errorf("the poses are near no circle, helix or laminography scan, so %s has no weighting for them: %s", p.settings.Method, useIterative)
	}
	m := rebin.Map{Differentiates: p.helix != nil && p.helix.overlap > 0}
	if t.Orbit == geometry.Laminography || t.Orbit == geometry.Circle && t.Measured() {
		m.Border = 1
	}
	// A coarse voxel takes the mean over its own size, from pixels that are at least half as large.
	width, height := p.grid.Voxel/t.AtAxis(1), p.grid.Spacing/t.AtAxis(1)
	flat := geometry.Flat{Square: true, PixelWidth: max(t.PixelWidth, width/2), PixelHeight: max(t.PixelHeight, height/2), Border: m.Border}
	lean := t.RowLean()
	if lean > 0.5 { // columns and rows change places
		flat.PixelWidth, flat.PixelHeight = max(min(t.PixelWidth, t.PixelHeight), width/2), max(min(t.PixelWidth, t.PixelHeight), height/2)
	}
	m.Mean = [2]float64{width / flat.PixelWidth, height / flat.PixelHeight}
	m.Resamples = t.Curved || lean > mostLean || max(m.Mean[0], m.Mean[1]) > coarse || m.Differentiates
	if m.To = t.Bordered(m.Border); m.Resamples {
		m.To = t.Flatten(flat)
	}
	m.Weigh = p.weigher(m.To, m.Differentiates)
	if err := p.rebin(&spec, m); err != nil {
		return spec, err
	}
	if m.Differentiates { // the running sum does not end at zero
		p.inner.Pad = PadEdge
	}
	if err := p.weigh(posedFans(p.inner, m.To)); err != nil {
		return spec, err
	}
	s := p.inner
	spec.Source = &contract.SourceSpec{Cone: true, Rows: m.To.Rows}
	spec.General = &general.Spec{Trajectory: m.To, Grid: p.grid, Region: s.Region, Masked: s.Mask == MaskCircle, HalfTurns: m.Differentiates}
	for _, weight := range p.weighting.views {
		spec.General.Weights = append(spec.General.Weights, contract.Headroom*weight*(1/s.pixelAtAxis()))
	}
	spec.General.Helix = p.shares
	if spec.Projection = s.projection(); !t.Curved {
		spec.Projection = p.settings.posedProjection(t, p.grid)
	}
	return spec, nil
}
