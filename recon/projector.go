package recon

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Buffer names samples that a [Projector] keeps on its device.
type Buffer = formula.Buffer

// Space tells a projector's two kinds of buffer apart.
type Space int

// The spaces.
const (
	Volume Space = iota // the axes are (row, column, slice)
	Views               // the axes are (view, column, detector row)
)

// Projector projects a volume by Joseph's method, with lengths in voxels, and backprojects with the same weights.
// Its buffers stay on its device. All its sums have a fixed order, so every backend gives the same bits, as long as
// no sample is below 2^-60 without being 0. One goroutine uses it at a time.
//
// After an error, or once its context ends, it does nothing more, and Read and Dot return the error.
type Projector interface {
	// Shape returns that of a space's buffers. Their last axis may be longer or shorter than was asked for.
	Shape(space Space) [3]int
	// New returns a buffer of zeros.
	New(space Space) Buffer
	// Write copies float32 samples to the part of a buffer that starts at corner. The rest of the
	// buffer's rows or views that they touch becomes zero.
	Write(dst Buffer, corner [3]int, src array.Array)
	// Read copies the part of a buffer that starts at corner to float32 samples.
	Read(dst array.Array, src Buffer, corner [3]int) error

	// Forward stores a volume's projections, and Back the transpose of that.
	Forward(views, volume Buffer)
	Back(volume, views Buffer)
	// Dot returns the products of two buffers, summed over the first axis.
	Dot(a, b Buffer) ([]float32, error)
	// Evaluate does the iterative methods' other arithmetic.
	Evaluate(f *formula.Formula)

	// Times returns the time that each kind of work has taken.
	Times() map[string]time.Duration
	// Close frees the buffers.
	Close() error
}

// Restricting is a [Projector] that can leave out some views of a fan or cone on a circle, as those of packages cpu and shaders can.
type Restricting interface {
	// Restrict has Forward store only the marked views, and Back read only those. Nil is all.
	Restrict(views []bool)
}

// Projecting is a [Backend] that has projectors, as those of packages cpu and shaders do.
type Projecting interface {
	// Projector returns one for a plan's geometry, and for as many of that many slices as it takes at once.
	// Its volume is the plan's whole slice, or for an iterative method the wider grid that is solved.
	// It must be closed before the backend is.
	Projector(ctx context.Context, plan *Plan, slices int) (Projector, error)
}

// projection returns the geometry of the projectors for a detector that is square to the beam.
func (s Settings) projection() rays.Spec {
	spec := rays.Spec{
		Angles: s.Angles, Columns: s.Columns, Center: s.Center, Side: s.Size, Round: s.Mask == MaskCircle, Distance: s.distance(),
	}
	if s.Geometry == Cone {
		spec.Rows, spec.CenterRow = s.Rows, s.centerRow()
	}
	if s.Method.Iterative() {
		spec.Side, spec.Tall, spec.Fourier = s.Iteration.Extent, true, s.Iteration.Fourier && spec.Distance == 0
		if s.Method == TV {
			spec.Side += 2 // room for a column of zeros, which keeps each row's end from the next one's start
		}
		// A circle that holds the slice's corners needs no square round it.
		spec.Round = spec.Round || float64(spec.Side) >= float64(s.Size)*math.Sqrt2
	}
	return spec
}

// posedProjection returns the geometry of the general projector, for a flat detector.
func (s Settings) posedProjection(t *geometry.Trajectory, grid geometry.Grid) rays.Spec {
	spec := s.projection()
	spec.Poses, spec.Rows, spec.Columns, spec.Fourier, grid.Size = t, t.Rows, t.Columns, false, spec.Side
	var below, above int
	if spec.Tall {
		below, above = slicesBeyond(t, grid, spec.Round)
	}
	// An orbit that passes over the volume leaves it less room.
	for ; ; below, above = below/2, above/2 {
		spec.Grid, spec.First = grid, below
		spec.Grid.Height = (below + grid.Height + above + vector.Lanes - 1) &^ (vector.Lanes - 1)
		spec.Grid.Origin = grid.Point(geometry.Middle(spec.Grid.Height)-float64(below), geometry.Middle(grid.Size), geometry.Middle(grid.Size))
		if below+above == 0 || spec.Check() == nil {
			return spec
		}
	}
}

// slicesBeyond returns how many slices below and above a grid its rays meet. Those steeper than 45 degrees count as that.
func slicesBeyond(t *geometry.Trajectory, g geometry.Grid, round bool) (below, above int) {
	radius, low, high := float64(g.Size)*g.Voxel/2, 0.0, float64(g.Height-1)
	if !round {
		radius *= math.Sqrt2
	}
	for view := range t.Angles {
		v := t.View(view)
		corners, edges := v.Corners(), v.Edges()
		for _, pixel := range append(corners[:], edges[:]...) {
			end, way := v.Ray(pixel[0], pixel[1])
			level := geometry.Vector{way[0], way[1], 0}
			if level.Length() < math.Abs(way[2]) {
				low, high = min(low, geometry.Middle(g.Height)-radius/g.Spacing), max(high, geometry.Middle(g.Height)+radius/g.Spacing)
				continue
			}
			nearest := end.Plus(way.Times(g.Origin.Minus(end).Dot(level) / level.Dot(level)))
			slice, _, _ := g.Place(nearest)
			rise := radius * math.Abs(way[2]) / level.Length() / g.Spacing
			low, high = min(low, slice-rise-1), max(high, slice+rise+1)
		}
	}
	return int(math.Ceil(min(-low, MaxHeight))), int(math.Ceil(min(high-float64(g.Height-1), MaxHeight)))
}

// Project stores the attenuation that a plan's scan would measure of some slices, as sinograms in (row, view, column)
// order. The slices have the plan's size and unit. Unless [Plan.OwnRows], they are all of the grid's, and give every
// row of the detector. What the plan's mask hides is left out.
func Project(ctx context.Context, on Projecting, dst []float32, plan *Plan, slices []float32) (_ Stats, err error) {
	s := plan.settings
	pixels, rays := s.Size*s.Size, len(s.Angles)*s.Columns
	count, rows := plan.grid.Height, s.Rows
	if plan.OwnRows() {
		count, rows = len(slices)/pixels, len(slices)/pixels
	}
	switch {
	case s.Method.Iterative():
		return Stats{}, fmt.Errorf("a plan for projecting has no method, and this one has %s", s.Method)
	case len(slices) != count*pixels || len(dst) != rows*rays:
		return Stats{}, fmt.Errorf("%d samples of slices and %d of sinograms do not fit the plan, which has %d slices of %d and "+
			"%d sinograms of %d", len(slices), len(dst), count, pixels, rows, rays)
	case s.Method != Projection && contract.Of(plan).Rebin != nil:
		s.Method = Projection
		if plan, err = NewPlan(s); err != nil {
			return Stats{}, err
		}
	}
	back := contract.Of(plan).Rebin
	if back == nil {
		return project(ctx, on, dst, plan, slices)
	}
	if !plan.OwnRows() {
		rows = plan.inner.Rows
	}
	var room mem.Buffer
	defer room.Free()
	flat, err := mem.Get[float32](&room, rows*len(s.Angles)*plan.inner.Columns)
	if err != nil {
		return Stats{}, err
	}
	stats, err := project(ctx, on, flat, plan, slices)
	if err != nil {
		return stats, err
	}
	return stats, back.Sinograms(ctx, dst, geometry.Span{To: len(dst) / rays}, flat, 0)
}

// project is Project for the detector that the projector takes.
func project(ctx context.Context, on Projecting, dst []float32, plan *Plan, slices []float32) (_ Stats, err error) {
	s := plan.inner
	pixels, rays := s.Size*s.Size, len(s.Angles)*s.Columns
	count := len(slices) / pixels
	p, err := on.Projector(ctx, plan, count)
	if err != nil {
		return Stats{}, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	volume, views, together := p.New(Volume), p.New(Views), p.Shape(Volume)[2]
	for first := 0; first < count; first += together {
		n := min(together, count-first)
		part := slices[first*pixels:][:n*pixels]
		scales, err := newScales(part, plan, n, together)
		if err != nil {
			return Stats{}, err
		}
		p.Write(volume, [3]int{}, array.Of(part, [3]int{n, s.Size, s.Size}).Permute([3]int{1, 2, 0}))
		rescale(p, volume, scales.times(1))
		p.Forward(views, volume)
		if spec := &contract.Of(plan).Projection; spec.Rows > 0 {
			n = spec.Rows
		}
		sinograms := dst[first*rays:][:n*rays]
		err = p.Read(array.Of(sinograms, [3]int{n, len(s.Angles), s.Columns}).Permute([3]int{1, 2, 0}), views, [3]int{})
		if err != nil {
			return Stats{}, err
		}
		scales.undo(sinograms, n, plan.VoxelSize())
	}
	return Stats{Stages: p.Times()}, nil
}
