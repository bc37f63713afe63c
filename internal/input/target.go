package input

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// target is a location that is about to be read. It keeps what one reader has looked up for the next.
type target struct {
	location
	options Options

	format *format     // nil if it is not known
	err    error       // why it is not
	file   *store.File // nil for a folder or pattern

	listed []string
	folder *folder
	hdf5   *hdf5.File
	groups []string
}

// inspect finds a location's format. The target must be closed.
func inspect(l location, options Options) *target {
	t := &target{location: l, options: options}
	if l.kind != aFile {
		t.format = firstFormat(func(f *format) bool { return f.holds != nil && f.holds(l) })
		return t
	}
	t.file, t.err = store.Stat(l.path)
	if t.err == nil {
		t.format, t.err = identify(t.file, options)
	}
	if t.format != nil && l.object != "" && !t.format.hasObjects {
		t.err = t.file.Errorf("it is %s, and only %s files have paths such as %s inside them",
			t.format.name, formatNames(func(f *format) bool { return f.hasObjects }), l.object)
		t.format = nil
	}
	return t
}

// close leaves the arrays that came from the target usable.
func (t *target) close() {
	if t.hdf5 != nil {
		t.hdf5.Close()
	}
}

// files returns the files that lie in a folder itself, without hidden ones. It is nil for anything but a folder.
func (t *target) files() []string {
	if t.listed == nil && t.kind == aFolder {
		files, _, _ := readFolder(t.path) // whoever lists the frames reports an error
		t.listed = slices.DeleteFunc(files, hidden)
	}
	return t.listed
}

func hidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

// frames lists a target that is a folder or pattern, and finds its projections.
func (t *target) frames() (f *folder, err error) {
	if t.folder == nil {
		t.folder, err = openListing(t.location, t.options)
	}
	return t.folder, err
}

// browse opens a target that is an HDF5 file.
func (t *target) browse() (f *hdf5.File, err error) {
	if t.hdf5 == nil {
		t.hdf5, err = t.options.browsed.open(t.path)
	}
	return t.hdf5, err
}

// openArray returns the one array that a location holds, as it is stored.
func (o *opener) openArray(l location, options Options) (*store.Array, error) {
	t := inspect(l, options)
	defer t.close()
	if t.format == nil {
		return nil, t.err
	}
	return t.format.array(o, t)
}
