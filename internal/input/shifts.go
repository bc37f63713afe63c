package input

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/textfile"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/input/shifts"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// ReadShifts returns the table of shifts in a text file or an array, and the files that hold it.
func ReadShifts(ctx context.Context, name string, options Options) (*shifts.Table, []string, error) {
	l, err := options.locate(name)
	if err != nil {
		return nil, nil, err
	}
	if l.kind == aFile && l.object == "" && !strings.EqualFold(filepath.Ext(name), ".npy") {
		text, err := textfile.Read(name)
		if err != nil {
			return nil, nil, err
		}
		table, err := shifts.Parse(name, text)
		return table, []string{name}, err
	}
	a, err := OpenVolume(ctx, name, Options{Lent: options.Lent})
	if err != nil {
		return nil, nil, err
	}
	defer a.Close()
	width := a.Shape[2]
	if a.Shape[0] != 1 || width != 2 && width != 6 {
		return nil, nil, fmt.Errorf("%s has the shape %s: it must have a column and a row for each view",
			name, store.ShapeText(a.Shape, a.Dims))
	}
	values, err := a.Float64s(ctx)
	if err != nil {
		return nil, nil, err
	}
	columns := make([]angles.Column, width)
	for i, value := range values {
		columns[i%width].Values = append(columns[i%width].Values, value)
	}
	table, err := shifts.Of(name, columns)
	return table, a.Files, err
}

// Wrapped returns the source whose frames, flats and darks are read through what wrap makes of each.
func (s *Source) Wrapped(wrap func(stack.Stack) stack.Stack) *Source {
	wrapped := *s
	wrapped.Projections, wrapped.Flats = wrap(s.Projections), slices.Clone(s.Flats)
	for i := range wrapped.Flats {
		wrapped.Flats[i].Frames = wrap(s.Flats[i].Frames)
	}
	if s.Darks != nil {
		wrapped.Darks = wrap(s.Darks)
	}
	wrapped.Parts = slices.Clone(s.Parts)
	for i, part := range s.Parts {
		wrapped.Parts[i] = part.Wrapped(wrap)
	}
	return &wrapped
}

// Turned returns the source after some quarter turns, each of which makes an axis along the rows upright.
func (s *Source) Turned(turns int) *Source {
	for range turns & 3 {
		s = s.Wrapped(func(frames stack.Stack) stack.Stack { return stack.Turned{Stack: frames} })
		s.Turns++
	}
	return s
}
