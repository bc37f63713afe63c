package recon

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/rays"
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

// Projecting is a [Backend] that has projectors, as those of packages cpu and shaders do.
type Projecting interface {
	// Projector returns one for a plan's geometry, and for as many of that many slices as it takes at once.
	// Its volume is the plan's whole slice, or for an iterative method the wider grid that is solved.
	// It must be closed before the backend is.
	Projector(ctx context.Context, plan *Plan, slices int) (Projector, error)
}

// projection returns the geometry of the plan's projectors.
func (s Settings) projection() rays.Spec {
	spec := rays.Spec{
		Angles: s.Angles, Columns: s.Columns, Center: s.Center, Side: s.Size, Round: s.Mask == MaskCircle,
	}
	if s.Geometry != Parallel {
		spec.Distance = s.distance()
	}
	if s.Geometry == Cone {
		spec.Rows, spec.CenterRow = s.Rows, s.centerRow()
	}
	if s.Method.Iterative() {
		spec.Side, spec.Tall = s.Iteration.Extent, true
		if s.Method == TV {
			spec.Side += 2 // room for a column of zeros, which keeps each row's end from the next one's start
		}
		// A circle that holds the slice's corners needs no square round it.
		spec.Round = spec.Round || float64(spec.Side) >= float64(s.Size)*math.Sqrt2
	}
	return spec
}

// Project stores the attenuation that a plan's scan would measure of some slices, as sinograms in (row, view, column)
// order. The slices have the plan's size and unit, and a cone needs all of them. What the plan's mask hides is left out.
func Project(ctx context.Context, on Projecting, dst []float32, plan *Plan, slices []float32) (_ Stats, err error) {
	s := plan.settings
	pixels, rays := s.Size*s.Size, len(s.Angles)*s.Columns
	count := len(slices) / pixels
	switch {
	case s.Method.Iterative():
		return Stats{}, fmt.Errorf("a plan for projecting has no method, and this one has %s", s.Method)
	case len(slices) != count*pixels || len(dst) != count*rays || s.Geometry == Cone && count != s.Rows:
		return Stats{}, fmt.Errorf("%d samples of slices and %d of sinograms do not fit the plan, whose slices have %d and "+
			"whose sinograms have %d, one for each row", len(slices), len(dst), pixels, rays)
	}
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
		sinograms := dst[first*rays:][:n*rays]
		err = p.Read(array.Of(sinograms, [3]int{n, len(s.Angles), s.Columns}).Permute([3]int{1, 2, 0}), views, [3]int{})
		if err != nil {
			return Stats{}, err
		}
		scales.undo(sinograms, n, plan.VoxelSize())
	}
	return Stats{Stages: p.Times()}, nil
}
