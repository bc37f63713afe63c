package input

import (
	"fmt"
	"path"
	"slices"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// layout is where a scan's parts lie in an HDF5 file. Those that it lacks are empty.
type layout struct {
	data         []string // the frames, under each of their names
	flats, darks string
	angles       string
	// complete adds to the parts what the paths above cannot say, and may replace them. It may be nil.
	complete func(*opener, *parts)
}

// inGroups returns a reader's search for a layout that lies in one group of an HDF5 file.
func inGroups(recognise func(f *hdf5.File, group string) (layout, bool)) func(*target) ([]candidate, error) {
	return func(t *target) ([]candidate, error) {
		if t.format != hdf5Format {
			return nil, nil
		}
		f, err := t.browse()
		if err != nil {
			return nil, err
		}
		if t.groups == nil {
			t.groups = likelyGroups(f, t.object)
		}
		var found []candidate
		for _, group := range t.groups {
			l, ok := recognise(f, group)
			if !ok {
				continue
			}
			c := l.candidate(f)
			c.framesOnly = slices.Contains(l.data, t.object)
			if c.framesOnly || t.object == group {
				return []candidate{c}, nil
			}
			if t.object == "" || t.object == path.Dir(group) {
				c.place = f.Path + ":" + group
				found = append(found, c)
			}
		}
		return found, nil
	}
}

// likelyGroups returns the paths at which a scan may lie: the root, the two levels below it, and the named object.
func likelyGroups(f *hdf5.File, object string) []string {
	groups := []string{"/"}
	for _, entry := range f.Children("/") {
		groups = append(groups, entry)
		groups = append(groups, f.Children(entry)...)
	}
	if object != "" && !slices.Contains(groups, object) {
		groups = append(groups, object)
	}
	return groups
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

func (l layout) candidate(f *hdf5.File) candidate {
	return candidate{
		open: func(o *opener) (*parts, error) { return l.parts(o, f), nil },
		summary: func() string {
			a, err := f.Array(l.data[0])
			if err != nil {
				return "whose frames cannot be opened"
			}
			return fmt.Sprintf("%s %v at %s", store.ShapeText(a.Shape, a.Dims), a.Type, l.data[0])
		},
	}
}

func (l layout) parts(o *opener, f *hdf5.File) *parts {
	s := &parts{frames: func() (*store.Array, error) { return f.Array(l.data[0]) }}
	if l.flats != "" {
		s.flats = func() ([]flats, error) { return oneGroup(openDataset(f, l.flats)) }
	}
	if l.darks != "" {
		s.darks = func() (*store.Array, error) { return openDataset(f, l.darks) }
	}
	if l.angles != "" {
		s.angles = func() (angles.List, error) { return o.readDataset(f, l.angles) }
	}
	if l.complete != nil {
		l.complete(o, s)
	}
	return s
}
