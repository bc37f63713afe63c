package view

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/saved"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// grid says where a volume's voxels lie, and what their values are.
type grid struct {
	Name string `json:"name"`
	Unit string `json:"unit"` // empty if it is not known
	// Voxel i along an axis has the number First + i*Step: a slice that of its detector row, as its file has,
	// and a pixel its place in the whole slice.
	First [3]int `json:"first"`
	Step  [3]int `json:"step"`
	// Voxel has the sides in cm, each 0 if it is not known, and Aspect their proportions.
	Voxel  [3]float64 `json:"voxel"`
	Aspect [3]float64 `json:"aspect"`
}

// gridOf describes a volume that is read as values, from some files.
func gridOf(name string, values stack.Info, files []string) (g grid, err error) {
	g = grid{Name: name, Step: [3]int{1, 1, 1}, Aspect: [3]float64{1, 1, 1}}
	own, ours := saved.Describe(name)
	if ours {
		g.Unit = own.Unit
		copy(g.Voxel[max(0, 3-len(own.VoxelSize)):], own.VoxelSize)
		g.place(own)
	} else {
		g.Voxel, err = input.VoxelSize(values.Name, files)
	}
	if len(files) == values.Shape[0] && (len(files) > 1 || ours && strings.HasPrefix(filepath.Base(name), "slice_")) {
		g.numberAs(files)
	}
	if kind := values.Type; kind != array.Float16 && kind != array.Float32 && kind != array.Float64 {
		g.Unit = "stored " + kind.String()
	}
	for axis, side := range g.Voxel {
		if side > 0 && g.Voxel[2] > 0 {
			g.Aspect[axis] = side / g.Voxel[2]
		}
	}
	return g, err
}

// place takes the numbers of a reconstruction's voxels from its settings.
func (g *grid) place(own output.Description) {
	var made struct {
		ROI                     setting.Region
		Slices, Columns, Planes string
		Bin                     int
	}
	if !own.Reconstructed || json.Unmarshal(own.Settings, &made) != nil {
		return
	}
	span := func(key setting.Key[setting.Span], text string) setting.Span {
		values, _ := setting.Values{}.With(key.Name, text) // else the default serves
		return key.In(values)
	}
	g.First, g.Step[0] = [3]int{own.FirstSlice, made.ROI[1], made.ROI[0]}, max(1, own.SliceStep)
	pixel := max(1, made.Bin) * max(1, span(setting.Columns, made.Columns).Step) // in the detector's own
	if made.Planes == setting.Specimen {
		g.First[1], g.Step[1] = span(setting.Slices, made.Slices).Start, pixel
	} else {
		g.Aspect[0] = float64(g.Step[0]) / float64(pixel)
	}
}

var lastNumber = regexp.MustCompile(`(\d{1,9})\D*$`)

// numberAs gives slices the numbers in their files' names, if those rise evenly.
func (g *grid) numberAs(files []string) {
	var first, step int
	for i, file := range files {
		match := lastNumber.FindStringSubmatch(filepath.Base(file))
		if match == nil {
			return
		}
		number, _ := strconv.Atoi(match[1]) // nine digits fit
		switch {
		case i == 0:
			first = number
		case i == 1 && number > first:
			step = number - first
		case step == 0 || number != first+i*step:
			return
		}
	}
	g.First[0], g.Step[0] = first, cmp.Or(step, 1)
}

// numbered returns the numbers of the voxel with some indices.
func (g grid) numbered(at [3]int) [3]int {
	for axis := range at {
		at[axis] = g.First[axis] + at[axis]*g.Step[axis]
	}
	return at
}
