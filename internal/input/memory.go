package input

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Arrays is a scan in memory. Flats and Darks may be zero, and Angles, which are in radians, may be nil.
type Arrays struct {
	Projections  array.Array
	Angles       []float64
	Flats, Darks array.Array
}

// OpenArrays is [Open] for a scan in memory. It does not copy the arrays.
func OpenArrays(ctx context.Context, a Arrays, options Options) (*Source, error) {
	const name = "projections"
	o := &opener{ctx: ctx, options: options, input: location{path: name}, scan: Source{Name: name, Layout: "in memory"}}
	s := &parts{frames: func() (*store.Array, error) { return o.hold(name, a.Projections) }}
	if a.Flats.Data != nil {
		s.flats = func() ([]flats, error) { return oneGroup(o.hold("flats", a.Flats)) }
	}
	if a.Darks.Data != nil {
		s.darks = func() (*store.Array, error) { return o.hold("darks", a.Darks) }
	}
	if a.Angles != nil {
		s.angles = func() (angles.List, error) {
			return angles.List{Source: "the list of angles", Values: a.Angles, Unit: angles.Radians}, nil
		}
	}
	if err := o.assemble(s); err != nil {
		return nil, err
	}
	if o.scan.AngleError != nil {
		return nil, o.scan.AngleError
	}
	return &o.scan, nil
}

// hold returns an array in memory as a stored one, which is read in its own memory order.
func (o *opener) hold(name string, a array.Array) (*store.Array, error) {
	if a.Len() == 0 {
		return nil, fmt.Errorf("the array of %s is empty: its shape is %v", name, a.Shape)
	}
	if err := a.Check(); err != nil {
		return nil, fmt.Errorf("the array of %s: %w", name, err)
	}
	o.scan.inMemory = append(o.scan.inMemory, a)
	order := a.Order()
	var inverse [3]int
	for i, axis := range order {
		inverse[axis] = i
	}
	ordered := a.Permute(order)
	held := store.New(name, "memory", a.Type, ordered.Shape, 3)
	planes := store.Grid{Block: [3]int{1, ordered.Shape[1], ordered.Shape[2]}}
	held.Fill = func(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
		return planes.Each(ctx, threads, dst, origin, func(p store.Piece) error {
			array.Copy(p.Dst, store.Crop(ordered, p.Origin, p.Dst.Shape))
			return nil
		})
	}
	return held.Permute(inverse), nil
}
