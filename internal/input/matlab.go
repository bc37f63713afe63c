package input

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/mat"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// matFormat has no ending, since any HDF5 file may be named .mat.
var matFormat = &format{
	name:       "MATLAB",
	hasObjects: true,
	matches: func(s sample) bool {
		return mat.Recognise(s.head) || mat.IsHDF5(s.head) && formatByName(s.file.Path) == nil
	},
	array: func(_ *opener, t *target) (*store.Array, error) {
		a, _, err := openVariable(t, catalogue.images)
		return a, err
	},
	scan: (*opener).openWorkspace,
	list: func(o *opener, t *target) (angles.List, error) {
		a, _, err := openVariable(t, catalogue.lists)
		if err != nil {
			return angles.List{}, err
		}
		return o.listOf(a)
	},
}

// workspace is the variables of a MATLAB file of any version, with the axes that MATLAB shows.
type workspace struct {
	catalogue
	open map[string]func() (*store.Array, error) // by path
}

func readWorkspace(t *target) (workspace, error) {
	w := workspace{catalogue{path: t.path}, map[string]func() (*store.Array, error){}}
	if !hdf5.Recognise(t.file) {
		variables, err := mat.Variables(t.file)
		for _, v := range variables {
			if w.open[v.Path] = v.Array; v.Type != 0 && !slices.Contains(v.Shape, 0) {
				w.entries = append(w.entries, hdf5.Entry{Paths: []string{v.Path}, Shape: v.Shape, Type: v.Type})
			}
		}
		return w, err
	}
	f, err := t.browse()
	if err != nil {
		return w, err
	}
	for _, e := range f.Walk() {
		name := e.Paths[0]
		w.open[name] = func() (*store.Array, error) {
			a, err := f.Array(name)
			if err != nil {
				return nil, err
			}
			order := [3]int{0, 1, 2}
			slices.Reverse(order[3-a.Dims:])
			return a.Permute(order), nil
		}
		// The contents of cells lie under /#refs#, and an empty array stores its shape.
		if !strings.HasPrefix(name, "/#") && f.Attribute(name, "MATLAB_class").Text != "char" &&
			f.Attribute(name, "MATLAB_empty").Numbers == nil {
			slices.Reverse(e.Shape)
			w.entries = append(w.entries, e)
		}
	}
	return w, nil
}

// openVariable opens the named variable. Without a name, the target takes that of the file's only one of some kind.
func openVariable(t *target, kind func(catalogue) []hdf5.Entry) (*store.Array, workspace, error) {
	w, err := readWorkspace(t)
	if err != nil {
		return nil, w, err
	}
	likely := kind(w.catalogue)
	if t.object == "" && len(likely) == 1 {
		t.object = likely[0].Paths[0]
	}
	if w.open[t.object] == nil {
		problem := either(t.object == "", "does not hold just one array that would fit", "has no array "+t.object)
		return nil, w, fmt.Errorf("%s %s: name one as FILE:/name.%s", t.path, problem, w.list(likely))
	}
	a, err := w.open[t.object]()
	return a, w, err
}

// openWorkspace opens a variable as a scan, with the variable that holds its angles. Their number tells their axis.
func (o *opener) openWorkspace(t *target) (*parts, error) {
	a, w, err := openVariable(t, catalogue.images)
	if err != nil {
		return nil, err
	}
	s, lengths, inUse := &parts{frames: opened(a), bare: true}, a.Shape[3-a.Dims:], o.options
	lists := w.angleLists(t.object, lengths)
	if len(lists) > 0 {
		inUse.Angles = lists[0].Paths[0]
		s.angles = func() (angles.List, error) {
			if len(lists) > 1 {
				return angles.List{}, errors.New(t.path + " has several lists of angles: name one as --angles /name." + w.list(lists))
			}
			list, err := w.open[lists[0].Paths[0]]()
			if err != nil {
				return angles.List{}, err
			}
			return o.listOf(list)
		}
	}
	o.warnOfUnused(w.catalogue, t.object, inUse)
	if len(lists) == 0 || o.options.Axes != "" {
		return s, nil
	}
	count := int(samples(lists[0]))
	switch first, later := lengths[0] == count, slices.Contains(lengths[1:], count); {
	case later && !first && a.Dims == 2: // as radon returns it
		s.axes, s.bare = "column,angle", false
	case later && (!first || a.Dims == 2 && o.options.Angles == ""):
		return nil, fmt.Errorf("%s has the shape %s and %d angles in %s, which leaves the order of its axes open: give --axes, such as %s",
			a.Name, store.ShapeText(a.Shape, a.Dims), count, inUse.Angles, either(a.Dims == 2, "column,angle for the result of radon", "row,column,angle"))
	}
	return s, nil
}

var angleVariable = regexp.MustCompile(`(?i)^(proj|projection|rot|rotation|tilt|view)?_?(angles?|thetas?|phi|omega|tilts)_?(deg|degrees|rad|radians)?$`)

// angleLists returns the lists that are named as angles. Where some have one of a variable's lengths, or lie in its
// structure, it returns only those.
func (w workspace) angleLists(variable string, lengths []int) []hdf5.Entry {
	lists := slices.DeleteFunc(w.lists(), func(e hdf5.Entry) bool { return !angleVariable.MatchString(path.Base(e.Paths[0])) })
	for _, unfit := range []func(hdf5.Entry) bool{
		func(e hdf5.Entry) bool { return !slices.Contains(lengths, int(samples(e))) },
		func(e hdf5.Entry) bool { return path.Dir(e.Paths[0]) != path.Dir(variable) },
	} {
		if fitting := slices.DeleteFunc(slices.Clone(lists), unfit); len(fitting) > 0 {
			lists = fitting
		}
	}
	return lists
}
