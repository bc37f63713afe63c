package input

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/format/edf"
	"github.com/tomogl/tomogl/internal/format/fits"
	"github.com/tomogl/tomogl/internal/format/mrc"
	"github.com/tomogl/tomogl/internal/format/npy"
	"github.com/tomogl/tomogl/internal/format/raw"
	"github.com/tomogl/tomogl/internal/format/tiff"
	"github.com/tomogl/tomogl/internal/format/zarr"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// source is what an input holds, as it is stored. The parts that a flag can
// replace are functions, so that a broken one does no harm where it is replaced.
// They are nil where the input has no such part.
type source struct {
	frames *store.Array
	axes   string // in the words of --axes, if the input says

	flats  func() ([]flats, error)
	darks  func() (*store.Array, error)
	keys   func() ([]float64, error)
	angles func() (angles.List, error)
}

// flats is a stored group of flats, and the number of views that came before it.
type flats struct {
	frames *store.Array
	after  int // or atEnd
}

const atEnd = -1

// opener holds what is known while an input is being opened.
type opener struct {
	ctx     context.Context
	options Options
	input   location
	scan    Scan
}

func (o *opener) note(text string) { o.scan.Notes = append(o.scan.Notes, text) }
func (o *opener) warn(text string) { o.scan.Warnings = append(o.scan.Warnings, text) }

// use records that an array is read, and passes on what its reader said.
func (o *opener) use(a *store.Array) {
	o.scan.Files = append(o.scan.Files, a.Files...)
	o.scan.Notes = append(o.scan.Notes, a.Notes...)
	o.scan.Warnings = append(o.scan.Warnings, a.Warnings...)
}

// openSource finds the parts of the input.
func (o *opener) openSource() (*source, error) {
	if o.input.kind == aFolder && zarr.Recognise(o.input.path) {
		o.scan.Layout = "array"
		a, err := zarr.Open(o.input.path, false)
		return &source{frames: a}, err
	}
	if path, err := o.description(); err != nil {
		return nil, err
	} else if path != "" {
		return o.openScanner(path)
	}
	if o.input.kind != aFile {
		return o.openFolder()
	}
	file, format, err := statFile(o.input, o.options)
	if err != nil {
		return nil, err
	}
	o.scan.Layout = "array"
	switch format {
	case formatHDF5:
		return o.openHDF5()
	case formatMRC:
		return o.openMRC(file)
	}
	a, err := readFile(file, format, o.input, o.options)
	return &source{frames: a}, err
}

func (o *opener) openMRC(file *store.File) (*source, error) {
	stack, err := mrc.Open(file)
	if err != nil {
		return nil, err
	}
	s := &source{frames: stack.Array}
	if o.scan.PixelSize = stack.PixelSize; stack.PixelSize > 0 {
		o.scan.PixelSizeSource = "the cell in the MRC header"
	}
	if stack.Tilts != nil {
		s.angles = func() (angles.List, error) {
			return angles.List{Source: "the extended header of " + file.Path, Values: stack.Tilts, Unit: angles.Degrees}, nil
		}
	}
	for _, ending := range []string{".rawtlt", ".tlt"} { // IMOD's; the second is the refined one
		if name := strings.TrimSuffix(file.Path, filepath.Ext(file.Path)) + ending; isFile(name) {
			s.angles = func() (angles.List, error) { return o.readList(location{path: name}) }
		}
	}
	return s, nil
}

func statFile(l location, options Options) (*store.File, format, error) {
	file, err := store.Stat(l.path)
	if err != nil {
		return nil, "", err
	}
	format, err := identify(file, options)
	if err == nil && l.object != "" && format != formatHDF5 {
		err = file.Errorf("it is %s, and only HDF5 files have paths such as %s inside them", format, l.object)
	}
	return file, format, err
}

// openFile returns the one array that a file, or a path inside it, holds.
func openFile(l location, options Options) (*store.Array, error) {
	file, format, err := statFile(l, options)
	if err != nil {
		return nil, err
	}
	return readFile(file, format, l, options)
}

func readFile(file *store.File, format format, l location, options Options) (*store.Array, error) {
	switch format {
	case formatTIFF:
		return tiff.Open(file, options.Axes != "")
	case formatNPY:
		return npy.Open(file)
	case formatHDF5:
		return openDataset(l)
	case formatEDF:
		return edf.Open(file)
	case formatFITS:
		return fits.Open(file)
	case formatMRC:
		stack, err := mrc.Open(file)
		return stack.Array, err
	}
	return raw.Open(file, options.Shape, options.Type)
}
