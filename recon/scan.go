package recon

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
)

// Signal says what a scan's samples measure.
type Signal int

// The signals.
const (
	// Attenuation samples are line integrals, and are filtered as they are.
	Attenuation Signal = iota
	// Intensity samples are counts or transmission. Their attenuation is
	// log(flat - dark) - log(sample - dark).
	Intensity
)

// Scan is a slab of a scan in memory: every view and column of some detector rows.
//
// A sample has no valid attenuation if it is NaN or at least 2^60 in magnitude,
// or if it is an intensity and it or its flat is not above the dark. Backends fill
// such samples from their neighbours and count them in [Stats].
type Scan struct {
	// Samples has the logical axes (view, row, column), in any memory order.
	Samples array.Array
	Signal  Signal
	// Dark is the image without beam, in (row, column) order. Nil means 0.
	Dark []float32
	// Flats are the images without sample, ordered by View. Between two of them
	// the flat is interpolated linearly. None means a flat that is 1 above the dark.
	Flats []Flat
	// Unmeasured, unless it is nil, marks samples that look valid but only stand in for a measurement, in (row, view, column) order.
	// The iterative methods give them no weight, nor those without a valid attenuation.
	Unmeasured []bool

	// FirstRow is the detector row of the slab's first row, and FirstSlice the
	// slice that is to be made first. They matter unless [Plan.OwnRows], and the slab
	// must then hold the rows that [Plan.Rows] names.
	FirstRow, FirstSlice int

	// Fetch, if [Plan.Fetches], may take the place of Samples, Signal, Dark and Flats. It returns the slab's rows of
	// up to [FetchViews] views, with the flats counted from the first of them, which is a multiple of 16.
	// One call of Reconstruct makes one call at a time, and is then done with the result of the one before.
	Fetch func(ctx context.Context, views geometry.Span) (Scan, error)
}

// FetchViews is the most views that are fetched at once.
const FetchViews = contract.RebinViews + 2*contract.BlankRun

// Flat is the mean of a group of images without sample.
type Flat struct {
	// View is when the group was taken, counted in views: -0.5 is before the
	// first, and 99.5 between views 99 and 100.
	View float64
	// Values has the image in (row, column) order, with the dark still in it.
	Values []float32
}

// Sinogram returns the scan of one detector row, from attenuation samples in
// (view, column) order.
func Sinogram(samples []float32, columns int) Scan {
	return Scan{Samples: array.Of(samples, [3]int{len(samples) / max(columns, 1), 1, columns})}
}

// Check returns an error if the scan's parts do not fit each other.
func (s Scan) Check() error {
	if err := s.Samples.Check(); err != nil {
		return fmt.Errorf("the scan's samples: %w", err)
	}
	rows, columns := s.Samples.Shape[1], s.Samples.Shape[2]
	switch {
	case s.Signal != Attenuation && s.Signal != Intensity:
		return fmt.Errorf("unknown signal %d: use Attenuation or Intensity", s.Signal)
	case s.Signal == Attenuation && (s.Dark != nil || len(s.Flats) > 0):
		return errors.New("the scan has a dark or flats, but its signal is Attenuation: set it to Intensity")
	case s.Unmeasured != nil && len(s.Unmeasured) != s.Samples.Len():
		return fmt.Errorf("the scan has %d samples, but marks for %d", s.Samples.Len(), len(s.Unmeasured))
	case s.Dark != nil && len(s.Dark) != rows*columns:
		return fmt.Errorf("the dark has %d values, but the scan has %d rows of %d columns", len(s.Dark), rows, columns)
	}
	previous := math.Inf(-1)
	for i, flat := range s.Flats {
		if len(flat.Values) != rows*columns {
			return fmt.Errorf("flat %d has %d values, but the scan has %d rows of %d columns", i, len(flat.Values), rows, columns)
		}
		if !(flat.View > previous) || math.IsInf(flat.View, 0) {
			return fmt.Errorf("flat %d is at view %g: flats must be at finite, rising views", i, flat.View)
		}
		previous = flat.View
	}
	return nil
}

// Rows returns the scan of some of the rows, from up to but without to. It panics if they are out of range.
func (s Scan) Rows(from, to int) Scan {
	columns := s.Samples.Shape[2]
	part := Scan{Samples: s.Samples.Slice(1, from, to, 1), Signal: s.Signal, FirstRow: s.FirstRow + from, FirstSlice: s.FirstSlice}
	if s.Dark != nil {
		part.Dark = s.Dark[from*columns : to*columns]
	}
	if sinogram := s.Samples.Shape[0] * columns; s.Unmeasured != nil {
		part.Unmeasured = s.Unmeasured[from*sinogram : to*sinogram]
	}
	for _, flat := range s.Flats {
		part.Flats = append(part.Flats, Flat{flat.View, flat.Values[from*columns : to*columns]})
	}
	return part
}

// Holding returns a scan that has some views, and the number of its first: itself, or what it fetches.
func (s Scan) Holding(ctx context.Context, views geometry.Span) (_ Scan, first int, err error) {
	if s.Fetch == nil {
		return s, 0, nil
	}
	if s, err = s.Fetch(ctx, views); err == nil && s.Samples.Shape[0] != views.Len() {
		err = fmt.Errorf("%d views were asked for, and %d fetched", views.Len(), s.Samples.Shape[0])
	}
	if err == nil {
		err = s.Check()
	}
	return s, views.From, err
}

// FlatsAt returns the flat of a view as Flats[before] + blend*(Flats[after] -
// Flats[before]). Without flats all three are 0.
func (s Scan) FlatsAt(view int) (before, after int, blend float64) {
	at := float64(view)
	for before+1 < len(s.Flats) && s.Flats[before+1].View <= at {
		before++
	}
	if before+1 >= len(s.Flats) || at <= s.Flats[before].View {
		return before, before, 0
	}
	from, to := s.Flats[before].View, s.Flats[before+1].View
	return before, before + 1, (at - from) / (to - from)
}
