// Package input turns what the user names into a scan: projections in their
// logical order, with the flats, darks, angles and sizes that belong to them.
//
// A name is a file, FILE:/path for a dataset in an HDF5 file, a folder or a
// pattern. Formats are recognised by their content. Every layout and format is a
// row of the table in readers.go.
package input

import (
	"context"
	"errors"

	"github.com/tomogl/tomogl/internal/input/scanner"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Options holds the flags that say how to read an input, as they were typed.
// Empty means not given.
type Options struct {
	Axes      string // --axes
	Shape     string // --shape, for raw files
	Type      string // --input-dtype, for raw files
	Flats     string // --flats; "none" ignores the input's own
	Darks     string // --darks; "none" ignores the input's own
	Keys      string // --keys; "none" ignores the input's own
	Angles    string // --angles
	AngleUnit string // --angle-unit
	Endpoint  bool   // --endpoint

	// volume is set if the array is read as it is stored, and not as a scan.
	volume bool
}

// Scan is an open input.
type Scan struct {
	// Projections has the axes (view, row, column), after axes, keys and flips.
	// A 2-D input has one row, and Dims 2.
	Projections stack.Stack
	// Flats are the groups of images without sample, at rising views.
	Flats []FlatGroup
	// Darks has the axes (frame, row, column), or is nil.
	Darks stack.Stack

	// FlippedRows and FlippedColumns are set if the file says that its frames are
	// mirrored. The stacks above have that undone.
	FlippedRows, FlippedColumns bool

	// AxesGuessed is set if the input is a plain array, and the usual order of its axes was assumed.
	AxesGuessed bool

	// Angles holds each view's angle in radians.
	Angles []float64
	// AngleSource says where the angles came from, and in which unit.
	AngleSource string
	// AnglesGuessed is set if nothing gave angles, so that 0:180 was assumed.
	AnglesGuessed bool
	// AngleError says why Angles is nil. Only [Describe] leaves it set.
	AngleError error

	PixelSize       float64 // in cm, at the sample; 0 if unknown
	PixelSizeSource string  // the field that gave it
	Energy          float64 // in keV; 0 if unknown
	Distance        float64 // from sample to detector, in cm; 0 if unknown

	// Scanner is what a laboratory scanner's file says of the geometry, or nil.
	Scanner *scanner.Scan

	// Layout names the kind of input, such as "Data Exchange" or "folder of frames". It is only for display.
	Layout string
	// Files lists every file that is read, each once.
	Files []string
	// Notes tell what was decided, and Warnings what may be wrong. Both are for the user.
	Notes, Warnings []string
}

// FlatGroup is flats that were taken together.
type FlatGroup struct {
	// View is when they were taken: -0.5 is before the first view, and 99.5
	// between views 99 and 100.
	View float64
	// Frames has the axes (frame, row, column).
	Frames stack.Stack
}

// Open opens a scan for reconstruction.
func Open(ctx context.Context, name string, options Options) (*Scan, error) {
	scan, err := Describe(ctx, name, options)
	if err == nil && scan.AngleError != nil {
		return nil, errors.Join(scan.AngleError, scan.Close())
	}
	return scan, err
}

// Close releases what the scan holds.
func (s *Scan) Close() error { return s.Projections.Close() }
