package input

import (
	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// lentFormat is an array of [Options.Lent]. Like an NPY file, it says nothing else of a scan.
var lentFormat = &format{
	name:  "array",
	holds: func(l location) bool { return l.kind == aLoan },
	array: func(o *opener, t *target) (*store.Array, error) {
		o.scan.Lent = true
		return o.options.Lent[t.path], nil
	},
}

// locate is the package's function, for names that may be those of lent arrays too.
func (options Options) locate(name string) (location, error) {
	if options.Lent[name] != nil {
		return location{kind: aLoan, path: name}, nil
	}
	return locate(name)
}

// lentList reads angles or keys. They are few enough to join the fingerprint.
func (o *opener) lentList(l location) (angles.List, error) {
	list, err := o.listOf(o.options.Lent[l.path])
	o.scan.inMemory = append(o.scan.inMemory, array.Of(list.Values, [3]int{1, 1, len(list.Values)}))
	return list, err
}
