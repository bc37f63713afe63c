package input

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/mat"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

var hdf5Format = &format{
	name:       "HDF5",
	endings:    []string{".h5", ".hdf5", ".hdf", ".nxs", ".nx"},
	hasObjects: true,
	matches:    func(s sample) bool { return hdf5.Recognise(s.file) },
	array:      (*opener).openHDF5Array,
	scan:       (*opener).openUnrecognised,
	references: (*opener).openReferenceScan,
	list:       (*opener).readHDF5List,
}

// openUnrecognised opens the dataset that the user named. Without one, it is an
// error that lists the likely ones, but a plain volume can still be described.
func (o *opener) openUnrecognised(t *target) (*parts, error) {
	f, err := t.browse()
	if err != nil {
		return nil, err
	}
	object, c := t.object, catalogueOf(f)
	if object == "" {
		images := c.images()
		if len(images) != 1 || c.keysFor(images[0]) != "" {
			return nil, c.unrecognised()
		}
		object, o.scan.AngleError = images[0].Paths[0], c.unrecognised()
	}
	frames, series, err := openDatasets(f, object)
	if err != nil {
		return nil, err
	}
	if series != nil {
		o.note("the projections are " + strings.Replace(series.String(), " files)", " datasets)", 1))
		err = o.reportGaps(series, nil)
	}
	o.warnOfUnused(c, t.object, o.options)
	return &parts{frames: opened(frames)}, err
}

func hasObject(l location) bool {
	file, err := store.Stat(l.path)
	if err != nil {
		return false
	}
	if !hdf5.Recognise(file) {
		variables, _ := mat.Variables(file) // none, unless it is a MATLAB file
		return slices.ContainsFunc(variables, func(v mat.Variable) bool { return v.Path == l.object })
	}
	f, err := hdf5.Open(l.path)
	if err != nil {
		return false
	}
	defer f.Close()
	return f.Has(l.object) || catalogueOf(f).matching(l.object) != nil
}

func openDataset(f *hdf5.File, object string) (*store.Array, error) {
	a, _, err := openDatasets(f, object)
	return a, err
}

// openDatasets opens a dataset, or joins the series that a pattern matches. It lists the likely ones if there is none.
func openDatasets(f *hdf5.File, object string) (*store.Array, *series, error) {
	a, err := f.Array(object)
	if !errors.Is(err, hdf5.ErrNoObject) {
		return a, nil, err
	}
	c := catalogueOf(f)
	all := seriesOf(c.matching(object))
	switch {
	case len(all) == 0:
		return nil, nil, fmt.Errorf("%w against the file's images and stacks.%s", err, c.list(c.images()))
	case len(all) > 1:
		return nil, nil, fmt.Errorf("%s:%s matches several series of datasets, such as %s and %s: name one",
			f.Path, object, all[0].pattern, all[1].pattern)
	}
	arrays := make([]*store.Array, len(all[0].files))
	for i, name := range all[0].paths() {
		if arrays[i], err = f.Array(name); err != nil {
			return nil, nil, err
		}
	}
	a, err = store.Join(f.Path+":"+object, arrays)
	return a, all[0], err
}

// openHDF5Array opens the named dataset, else the file's one stack or image, else the frames of its one scan.
func (o *opener) openHDF5Array(t *target) (*store.Array, error) {
	f, err := t.browse()
	if err != nil {
		return nil, err
	}
	if t.object != "" {
		return openDataset(f, t.object)
	}
	c := catalogueOf(f)
	images := c.images()
	if len(images) == 1 {
		return f.Array(images[0].Paths[0])
	}
	found, err := findScans(t)
	if err != nil {
		return nil, err
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s does not hold just one image or stack: name one as FILE:/path.%s",
			f.Path, c.list(images))
	}
	s, err := found[0].open(o)
	if err != nil {
		return nil, err
	}
	return s.frames()
}

// openReferenceScan opens flats or darks in an HDF5 file, which may be another scan.
func (o *opener) openReferenceScan(t *target, what role) ([]flats, error) {
	found, err := findScans(t)
	if err != nil {
		return nil, err
	}
	if len(found) != 1 || found[0].framesOnly {
		return oneGroup(o.openHDF5Array(t))
	}
	s, err := found[0].open(o)
	if err != nil {
		return nil, err
	}
	return s.lend(what, t.path)
}

func (o *opener) readHDF5List(t *target) (angles.List, error) {
	f, err := t.browse()
	if err != nil {
		return angles.List{}, err
	}
	if t.object == "" {
		c := catalogueOf(f)
		return angles.List{}, fmt.Errorf("%s is an HDF5 file: name a list in it as FILE:/path.%s",
			f.Path, c.list(c.lists()))
	}
	return o.readDataset(f, t.object)
}

// readDataset reads a dataset of angles or keys, with its unit if it has one.
func (o *opener) readDataset(f *hdf5.File, object string) (angles.List, error) {
	a, err := f.Array(object)
	if errors.Is(err, hdf5.ErrNoObject) && strings.ContainsAny(object, wildcards) {
		var found *series
		if a, found, err = openDatasets(f, object); err == nil {
			object = found.files[0].path
		}
	}
	if err != nil {
		return angles.List{}, err
	}
	list, err := o.listOf(a)
	list.Unit, _ = angles.ParseUnit(unitOf(f, object))
	return list, err
}
