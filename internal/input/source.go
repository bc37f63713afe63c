// Package input turns what the user names into a scan: projections in their
// logical order, with the flats, darks, angles and sizes that belong to them.
//
// A name is a file, FILE:/path for a dataset in an HDF5 file, a folder or a
// pattern. Formats are recognised by their content. Every layout and format is a
// row of the table in readers.go.
package input

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/input/scanner"
	"github.com/tomogl/tomogl/internal/input/shifts"
	"github.com/tomogl/tomogl/internal/input/vectors"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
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
	Threads   int    // --threads
	Levelled  bool   // whether --air or --dose evens out the views
	Shifted   bool   // whether --shifts moves them
	Helix     bool   // whether --pitch makes the scan one
	Posed     bool   // whether --vectors stands in for the angles
	Join      bool   // --join
	Series    bool   // whether --series or --axes asks for one
	Times     string // --times
	// Lent has arrays that another program holds, by the names that stand for them in place of a file's.
	Lent map[string]*store.Array

	// volume is set if the array is read as it is stored, and not as a scan.
	volume bool
	// browsed gathers the HDF5 files that are opened.
	browsed *browsed
}

// Source is an open scan, in files or in memory.
type Source struct {
	// Name is the input as the user named it.
	Name string
	// Parts are those of one sample, which are still to be joined. The other fields are then the first's, but for the
	// name and the files. Named has the parts' names with [Apart] between them, or is empty.
	Parts []*Source
	Named string
	// Stage is where the sample stood, or nil.
	Stage *Stage
	// Poses are those of the views of joined cones, or nil.
	Poses *geometry.Trajectory
	// Projections has the axes (view, row, column), after axes, keys and flips.
	// A 2-D input has one row, and Dims 2.
	Projections stack.Stack
	// Flats are the groups of images without sample, at rising views.
	Flats []FlatGroup
	// Beam has each view's intensity over that of the flats, or is nil unless the input states it.
	Beam []float64
	// Darks has the axes (frame, row, column), or is nil.
	Darks stack.Stack

	// FlippedRows and FlippedColumns are set if the file says that its frames are
	// mirrored. The stacks above have that undone.
	FlippedRows, FlippedColumns bool

	// Reversed marks those of the volume's columns, rows and slices that are known to run against right-handed x, y and z.
	Reversed [3]bool

	// Counts is set if the file says that its samples are the camera's own, even where it has no flats.
	Counts bool

	// AxesGuessed is set if the input is a plain array, and the usual order of its axes was assumed.
	AxesGuessed bool

	// Angles holds each view's angle in radians.
	Angles []float64
	// AngleSource says where the angles came from, and in which unit. It is only for display.
	AngleSource string
	// AnglesGuessed is set if nothing gave angles, so that 0:180 was assumed.
	AnglesGuessed bool
	// GuessedUnit is the angles' unit if nothing stated it.
	GuessedUnit angles.Unit
	// AngleError says why Angles is nil. Only [Describe] leaves it set.
	AngleError error

	// Steps is the length of the input's axis of time, or 0 if it has none. The views of each step follow those before.
	Steps int
	// FlatsOfSteps is set if Flats has a group for each of those steps, which serves that step alone.
	FlatsOfSteps bool
	// Times has each view's in seconds, or is nil.
	Times []float64

	PixelSize       float64 // in cm; 0 if unknown
	PixelOnDetector bool    // it is not the size at the sample, which a point source magnifies
	PixelSizeSource string  // the field that gave it, for display
	Energy          float64 // in keV; 0 if unknown
	Distance        float64 // from sample to detector, in cm; 0 if unknown
	// SourceAxis and SourceDetector are in cm, and 0 if unknown. Unlike a scanner's, they do not make the beam a cone:
	// beamlines state them too.
	SourceAxis, SourceDetector float64
	// OffsetAxisSource names the field that says that the axis is near the detector's edge, or is empty.
	OffsetAxisSource string

	// Bench is how the input says that the scan departs from a circle with a square detector.
	Bench scanner.Bench
	// Placement is where a MetaImage's frames lie in RTK's detector coordinates, or nil.
	Placement *vectors.Placement

	// Scanner is what a laboratory scanner's file says of the geometry, or nil.
	Scanner *scanner.Scan

	// Shifts are those that the scan's own file has for its views, or nil. ShiftsFile names a table of them beside it.
	Shifts     *shifts.Table
	ShiftsFile string
	// Turns is how many quarter turns the frames have had.
	Turns int

	// Prepared is what a prepared scan says of itself, or nil.
	Prepared *Prepared
	// Lent is set if some frames are among [Options.Lent]. Nothing then tells whether they have changed.
	Lent bool

	// Layout names the kind of input, such as "Data Exchange" or "folder of frames". It is only for display.
	Layout string
	// Files lists every file that is read, each once.
	Files []string
	// Notes tell what was decided, and Warnings what may be wrong. Both are for the user.
	Notes    []string
	Warnings []notice.Warning

	// links counts the last of Files, which only lead to others or hold metadata. They are not fingerprinted.
	links    int
	inMemory []array.Array // the arrays of a scan that has no files
}

// FlatGroup is flats that were taken together.
type FlatGroup struct {
	// View is when they were taken: -0.5 is before the first view, and 99.5
	// between views 99 and 100.
	View float64
	// Frames has the axes (frame, row, column).
	Frames stack.Stack
	// Gain is the views' exposure over that of these flats. It is 0 unless they are known to differ.
	Gain float64
}

// Open opens a scan for reconstruction.
func Open(ctx context.Context, name string, options Options) (*Source, error) {
	scan, err := Describe(ctx, name, options)
	if err == nil && scan.AngleError != nil && !options.Posed {
		return nil, errors.Join(scan.AngleError, scan.Close())
	}
	return scan, err
}

// Magnification returns that of SourceAxis and SourceDetector. It is 1 if they are unknown, or magnify by under a percent.
func (s *Source) Magnification() float64 {
	const slight = 1.01
	if s.SourceAxis == 0 || s.SourceDetector < slight*s.SourceAxis {
		return 1
	}
	return s.SourceDetector / s.SourceAxis
}

// InMemory reports whether the scan was given as arrays.
func (s *Source) InMemory() bool { return s.inMemory != nil || s.Lent }

// Fingerprint returns a digest that changes when the input does: that of the files'
// names, sizes and times, and of the samples of any arrays in memory.
func (s *Source) Fingerprint() (string, error) {
	digest := sha256.New()
	for _, path := range s.Files[:len(s.Files)-s.links] {
		info, err := os.Stat(path)
		if err != nil {
			return "", err
		}
		// Without its folder, a scan may be named from elsewhere.
		fmt.Fprintf(digest, "%q %d %d\n", filepath.Base(path), info.Size(), info.ModTime().UnixNano())
	}
	for _, a := range s.inMemory {
		fmt.Fprintln(digest, a.Type, a.Shape, a.Strides, a.Offset)
		digest.Write(a.Data)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}

// Guarding returns the source with one more file that no output may replace. It is no part of the fingerprint.
func (s *Source) Guarding(path string) *Source {
	more := *s
	more.Files, more.links = append(slices.Clip(s.Files), path), s.links+1
	return &more
}

// Close releases what the scan holds.
func (s *Source) Close() error { return s.Projections.Close() }
