package zarr

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/tomogl/tomogl/internal/volume/store"
)

// Axis is what the metadata say of one of an array's axes.
type Axis struct {
	Name string
	// Element i lies at Start + i*Step, in Unit. Step is 0 unless the array is a level of an OME-Zarr image.
	Start, Step float64
	Unit        string
	// Coordinates is the folder of the array that holds each element's place, as xarray writes it, or is empty.
	Coordinates string
}

// UnmarshalJSON reads an axis of OME-Zarr, which was only a name up to version 0.3.
func (a *Axis) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &a.Name)
	}
	return json.Unmarshal(text, &struct{ Name, Unit *string }{&a.Name, &a.Unit})
}

type transformation struct{ Scale, Translation []float64 }

type multiscale struct {
	Axes     []Axis
	Datasets []struct {
		Path                      string
		CoordinateTransformations []transformation
	}
	CoordinateTransformations []transformation
}

// node is the metadata of an array or a group, in either version.
type node struct {
	Type       string `json:"node_type"`
	Shape      []int64
	Names      []string `json:"dimension_names"`
	Attributes struct {
		Names       []string `json:"_ARRAY_DIMENSIONS"`
		Units       any
		Multiscales []multiscale
		OME         struct{ Multiscales []multiscale } // from OME-Zarr 0.5 on
	}
}

func readNode(folder string) (n node, err error) {
	for _, file := range []struct {
		name string
		into any
	}{{arrayFile2, &n}, {".zattrs", &n.Attributes}, {nodeFile3, &n}} {
		if err := readJSON(filepath.Join(folder, file.name), file.into); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return n, err
		}
	}
	return n, nil
}

func (n node) multiscales() []multiscale {
	return slices.Concat(n.Attributes.OME.Multiscales, n.Attributes.Multiscales)
}

// Axes describes the axes that [Open] gives the array in a folder, the slowest first.
func Axes(folder string) ([]Axis, error) {
	level, err := findArray(folder)
	if err != nil {
		return nil, err
	}
	n, err := readNode(level)
	if err != nil {
		return nil, err
	}
	group := folder
	if level == folder {
		group = filepath.Join(folder, "..")
	}
	all := make([]Axis, len(n.Shape))
	if parent, err := readNode(group); err == nil { // an array needs no group
		for _, m := range parent.multiscales() {
			m.describe(all, group, level)
		}
	}
	if n.Names == nil {
		n.Names = n.Attributes.Names
	}
	for i, name := range n.Names[:min(len(n.Names), len(all))] {
		if name == "" {
			continue
		}
		all[i].Name = name
		beside := filepath.Join(level, "..", filepath.Base(name))
		if list, err := readNode(beside); err == nil && slices.Equal(list.Shape, n.Shape[i:i+1]) {
			all[i].Coordinates = beside
			if unit, ok := list.Attributes.Units.(string); ok && all[i].Step == 0 {
				all[i].Unit = unit
			}
		}
	}
	_, kept, dims, fold, err := store.FitFour(n.Shape, nil)
	var axes []Axis
	if fold.Axis >= 0 {
		axes = append(axes, all[fold.Axis])
	}
	for _, i := range kept[3-dims:] {
		axes = append(axes, all[i])
	}
	return axes, err
}

// describe fills in the axes of an array, if that is a level of the image in a group.
func (m multiscale) describe(axes []Axis, group, level string) {
	for _, dataset := range m.Datasets {
		if filepath.Join(group, dataset.Path) != filepath.Clean(level) || len(m.Axes) != len(axes) {
			continue
		}
		for i := range axes {
			a := m.Axes[i]
			for _, t := range slices.Concat(dataset.CoordinateTransformations, m.CoordinateTransformations) {
				if len(t.Scale) == len(axes) {
					a.Start, a.Step = a.Start*t.Scale[i], cmp.Or(a.Step, 1)*t.Scale[i]
				}
				if len(t.Translation) == len(axes) {
					a.Start = float64(a.Start) + t.Translation[i]
				}
			}
			axes[i] = a
		}
	}
}
