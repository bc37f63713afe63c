package input

import (
	"context"
	"errors"
	"fmt"

	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/recon"
)

// none is the value of a flag that turns off the input's own part.
const none = "none"

// Describe is [Open], except that angles which do not fit are no error: they
// leave Angles nil and AngleError set.
func Describe(ctx context.Context, name string, options Options) (*Source, error) {
	names, err := partsOf(name, options)
	switch {
	case err != nil:
		return nil, err
	case names != nil:
		return describeParts(ctx, name, names, options)
	}
	return describe(ctx, name, options)
}

// describe is [Describe] for one scan.
func describe(ctx context.Context, name string, options Options) (*Source, error) {
	if _, ok := angles.ParseUnit(options.AngleUnit); !ok && options.AngleUnit != "" {
		return nil, fmt.Errorf("--angle-unit %q: use deg or rad", options.AngleUnit)
	}
	input, err := options.locate(name)
	if err != nil {
		return nil, err
	}
	options.browsed = new(browsed)
	o := &opener{ctx: ctx, options: options, input: input, scan: Source{Name: name}}
	t := inspect(input, options)
	defer t.close()
	s, err := o.findParts(t)
	if err == nil {
		err = o.assemble(s)
	}
	if err := options.browsed.damageOr(err); err != nil {
		return nil, err
	}
	options.browsed.addLinks(&o.scan, o.consulted)
	return &o.scan, nil
}

// assemble puts the stored parts in their logical order.
func (o *opener) assemble(s *parts) error {
	stored, err := s.frames()
	if err != nil {
		return err
	}
	if s.instrument != nil {
		if err := s.instrument(); err != nil {
			return err
		}
	}
	o.use(stored)
	o.scan.AxesGuessed = s.bare && o.options.Axes == ""
	frames, err := o.orient(stored, s.axes)
	if err != nil {
		return err
	}
	sorted, err := o.sortByKeys(s, frames.Array)
	if err != nil {
		return err
	}
	projections := sorted.projections
	shape := projections.Shape
	if shape[0] > recon.MaxViews || shape[2] > recon.MaxColumns {
		return fmt.Errorf("%s has %d views of %d columns, but the limits are %d and %d: check --axes",
			projections.Name, shape[0], shape[2], recon.MaxViews, recon.MaxColumns)
	}
	if err := errors.Join(o.setFlats(s, frames, sorted), o.setDarks(s, frames, sorted)); err != nil {
		return err
	}
	if len(o.scan.Flats) > 0 {
		projections = o.guardBlankEnd(projections)
	}
	o.scan.Projections = o.flip(projections)
	if o.scan.AngleError == nil {
		o.scan.AngleError = o.setAngles(s, sorted.views, frames.Shape[0])
	}
	if err := o.setTimes(s, sorted.views, frames.Shape[0]); err != nil {
		return err
	}
	if s.travel != nil {
		s.travel(sorted.views, frames.Shape[0])
	}
	o.scan.Files, o.scan.Notes, o.scan.Warnings = unique(o.scan.Files), unique(o.scan.Notes), unique(o.scan.Warnings)
	return nil
}

// flip undoes the flips that the input records for its detector.
func (o *opener) flip(a *store.Array) *store.Array {
	if o.scan.FlippedRows {
		a = a.Flip(1)
	}
	if o.scan.FlippedColumns {
		a = a.Flip(2)
	}
	return a
}

// OpenVolume opens any stored array as it is. Of the options it uses Shape, Type and Lent.
func OpenVolume(ctx context.Context, name string, options Options) (*store.Array, error) {
	l, err := options.locate(name)
	if err != nil {
		return nil, err
	}
	options.volume, options.browsed = true, new(browsed)
	o := &opener{ctx: ctx, options: options, input: l}
	a, err := o.openArray(l, options)
	if err := options.browsed.damageOr(err); err != nil {
		return nil, err
	}
	a.Dims = max(a.Dims, 2)
	return a, nil
}

// unique drops the repeats in a list, and keeps its order.
func unique[T comparable](list []T) []T {
	seen := map[T]bool{}
	var kept []T
	for _, item := range list {
		if !seen[item] {
			seen[item], kept = true, append(kept, item)
		}
	}
	return kept
}
