package input

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// layout is where a scan's parts lie in an HDF5 file. Those that it lacks are empty.
type layout struct {
	name               string
	group              string
	data               []string // the frames, under each of their names
	flats, darks       string
	keys, keysControl  string
	angles             string
	readInstrumentData func(*opener, *hdf5.File)
}

// findLayouts returns the scans that a file holds or, where object is given, that it names or contains.
func findLayouts(f *hdf5.File, object string) []layout {
	var found []layout
	groups := []string{"/"}
	for _, entry := range f.Children("/") {
		groups = append(append(groups, entry), f.Children(entry)...)
	}
	if object != "" && !slices.Contains(groups, object) {
		groups = append(groups, object)
	}
	for _, group := range groups {
		l, ok := findExchange(f, group)
		if !ok {
			l, ok = findNXtomo(f, group)
		}
		if ok && (object == group || slices.Contains(l.data, object)) {
			return []layout{l}
		}
		if ok && (object == "" || object == path.Dir(group)) {
			found = append(found, l)
		}
	}
	return found
}

// first returns the first of the paths under a group that the file has, or "".
func first(f *hdf5.File, group string, paths ...string) string {
	for _, p := range paths {
		if p = path.Join(group, p); f.Has(p) {
			return p
		}
	}
	return ""
}

func (o *opener) openHDF5() (*source, error) {
	f, err := hdf5.Open(o.input.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	switch layouts := findLayouts(f, o.input.object); len(layouts) {
	case 0:
		return o.openUnrecognised(f)
	case 1:
		return o.openLayout(f, layouts[0])
	default:
		return nil, severalScans(f, layouts)
	}
}

func (o *opener) openLayout(f *hdf5.File, l layout) (*source, error) {
	frames, err := f.Array(l.data[0])
	if err != nil {
		return nil, err
	}
	s := &source{frames: frames}
	at := func(object string) location { return location{path: f.Path, object: object} }
	axes := f.Attribute(l.data[0], "axes").Text
	if _, dims, ok := parseAxes(axes); ok && dims == frames.Dims && l.name == dataExchange {
		s.axes = axes
	}
	if l.flats != "" {
		s.flats = func() ([]flats, error) { return oneGroup(openDataset(at(l.flats))) }
	}
	if l.darks != "" {
		s.darks = func() (*store.Array, error) { return openDataset(at(l.darks)) }
	}
	if l.angles != "" {
		s.angles = func() (angles.List, error) { return o.readHDF5List(at(l.angles)) }
	}
	if l.keys != "" || l.keysControl != "" {
		s.keys = func() ([]float64, error) { return o.readImageKeys(f.Path, l) }
	} else if l.name == nxtomo && o.options.Keys == "" {
		o.warn(fmt.Sprintf("%s:%s has no image_key, so every frame counts as a projection: if some are not, give --keys", f.Path, l.group))
	}
	o.scan.Layout = l.name
	l.readInstrumentData(o, f)
	return s, nil
}

// openUnrecognised opens the dataset that the user named. Without one, it is an
// error that lists the likely ones, but a plain volume can still be described.
func (o *opener) openUnrecognised(f *hdf5.File) (*source, error) {
	object, c := o.input.object, catalogue{f, f.Walk()}
	if object == "" {
		images := c.images()
		if len(images) != 1 || c.keysFor(images[0]) != "" {
			return nil, c.unrecognised()
		}
		object, o.scan.AngleError = images[0].Paths[0], c.unrecognised()
	}
	frames, err := c.array(object)
	if err != nil {
		return nil, err
	}
	o.scan.Layout = "dataset"
	for _, image := range c.images() {
		if flags := c.flagsFor(image, o.options); flags != "" && slices.Contains(image.Paths, object) && o.input.object != "" {
			o.warn(fmt.Sprintf("%s has datasets that seem to belong to this scan, and are not used; to use them add%s", f.Path, flags))
		}
	}
	return &source{frames: frames}, nil
}

// withFile runs do with an HDF5 file open.
func withFile[T any](name string, do func(*hdf5.File) (T, error)) (T, error) {
	f, err := hdf5.Open(name)
	if err != nil {
		var zero T
		return zero, err
	}
	defer f.Close()
	return do(f)
}

func hasObject(l location) bool {
	file, err := store.Stat(l.path)
	if err != nil || !hdf5.Recognise(file) {
		return false
	}
	has, _ := withFile(l.path, func(f *hdf5.File) (bool, error) { return f.Has(l.object), nil })
	return has
}

// openDataset opens the named dataset or else the file's one stack or image.
func openDataset(l location) (*store.Array, error) {
	return withFile(l.path, func(f *hdf5.File) (*store.Array, error) {
		if l.object != "" {
			if a, err := f.Array(l.object); !errors.Is(err, hdf5.ErrNoObject) {
				return a, err
			}
		}
		c := catalogue{f, f.Walk()}
		if l.object != "" {
			return c.array(l.object)
		}
		if images := c.images(); len(images) == 1 {
			return f.Array(images[0].Paths[0])
		}
		if layouts := findLayouts(f, ""); len(layouts) == 1 {
			return f.Array(layouts[0].data[0])
		}
		return nil, fmt.Errorf("%s does not hold just one image or stack: name one as FILE:/path.%s", f.Path, c.list(c.images()))
	})
}

// openReferenceScan opens flats or darks in an HDF5 file. Where that is a scan,
// they are the frames that it marks as such, or all its frames if it marks none.
func (o *opener) openReferenceScan(what role, at location) (*store.Array, error) {
	layouts, err := withFile(at.path, func(f *hdf5.File) ([]layout, error) { return findLayouts(f, at.object), nil })
	if err != nil {
		return nil, err
	}
	if len(layouts) != 1 || slices.Contains(layouts[0].data, at.object) {
		return openDataset(at)
	}
	l := layouts[0]
	if at.object = map[role]string{roleFlat: l.flats, roleDark: l.darks}[what]; at.object == "" {
		at.object = l.data[0]
	}
	frames, err := openDataset(at)
	if err != nil || l.keys == "" {
		return frames, err
	}
	keys, err := o.readImageKeys(at.path, l)
	if err != nil || slices.Max(keys) == keyProjection {
		return frames, err
	}
	var marked []int
	for frame, key := range keys[:min(len(keys), frames.Shape[0])] {
		if key == map[role]float64{roleFlat: keyFlat, roleDark: keyDark}[what] {
			marked = append(marked, frame)
		}
	}
	if marked == nil {
		return nil, fmt.Errorf("the image keys of %s mark no frames as %s: to use all its frames, name %s", at.path, what, frames.Name)
	}
	return frames.Select(marked), nil
}

// readHDF5List reads a dataset of angles or keys, with its unit if it has one.
func (o *opener) readHDF5List(l location) (angles.List, error) {
	return withFile(l.path, func(f *hdf5.File) (angles.List, error) {
		if l.object == "" {
			c := catalogue{f, f.Walk()}
			return angles.List{}, fmt.Errorf("%s is an HDF5 file: name a list in it as FILE:/path.%s", f.Path, c.list(c.lists()))
		}
		a, err := f.Array(l.object)
		if err != nil {
			return angles.List{}, err
		}
		list, err := o.listOf(a)
		list.Unit, _ = angles.ParseUnit(unitOf(f, l.object))
		return list, err
	})
}
