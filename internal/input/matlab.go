package input

import (
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/mat"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// matFormat has no ending, since a .mat file may be HDF5 too.
var matFormat = &format{
	name:       "MATLAB",
	hasObjects: true,
	matches:    func(s sample) bool { return mat.Recognise(s.head) },
	array: func(_ *opener, t *target) (*store.Array, error) {
		a, _, err := openVariable(t, catalogue.images)
		return a, err
	},
	scan: func(o *opener, t *target) (*parts, error) {
		a, c, err := openVariable(t, catalogue.images)
		o.warnOfUnused(c, t.object)
		return &parts{frames: opened(a), bare: true}, err
	},
	list: func(o *opener, t *target) (angles.List, error) {
		a, _, err := openVariable(t, catalogue.lists)
		if err != nil {
			return angles.List{}, err
		}
		return o.listOf(a)
	},
}

// openVariable opens the named variable. Without a name, the target takes that of the file's only one of some kind.
func openVariable(t *target, kind func(catalogue) []hdf5.Entry) (*store.Array, catalogue, error) {
	c := catalogue{path: t.path}
	variables, err := mat.Variables(t.file)
	if err != nil {
		return nil, c, err
	}
	for _, v := range variables {
		if v.Type != 0 && !slices.Contains(v.Shape, 0) {
			c.entries = append(c.entries, hdf5.Entry{Paths: []string{v.Path}, Shape: v.Shape, Type: v.Type})
		}
	}
	likely := kind(c)
	if t.object == "" && len(likely) == 1 {
		t.object = likely[0].Paths[0]
	}
	i := slices.IndexFunc(variables, func(v mat.Variable) bool { return v.Path == t.object })
	if i < 0 {
		problem := either(t.object == "", "does not hold just one array that would fit", "has no array "+t.object)
		return nil, c, fmt.Errorf("%s %s: name one as FILE:/name.%s", t.path, problem, c.list(likely))
	}
	a, err := variables[i].Array()
	return a, c, err
}
