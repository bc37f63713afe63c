package input

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/format/npy"
	"github.com/tomogl/tomogl/internal/format/textfile"
	"github.com/tomogl/tomogl/internal/input/vectors"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/recon"
)

// ReadVectors returns the poses in a text file or an array, as a trajectory in cm.
func ReadVectors(ctx context.Context, name string, options Options, frames vectors.Frames) (vectors.Poses, error) {
	l, err := options.locate(name)
	if err != nil {
		return vectors.Poses{}, err
	}
	options = Options{Lent: options.Lent}
	if l.kind == aFile && l.object == "" && formatByName(name) == nil && inspect(l, options).format == nil {
		text, err := textfile.Read(name)
		if err != nil {
			return vectors.Poses{}, err
		}
		poses, err := vectors.Parse(name, text, frames)
		poses.Files = []string{name}
		return poses, err
	}
	stored, err := OpenVolume(ctx, name, options)
	if err != nil {
		return vectors.Poses{}, err
	}
	defer stored.Close()
	a := viewsFirst(stored)
	if a == nil {
		return vectors.Poses{}, fmt.Errorf("%s has the shape %s: it must be views x 12 for vectors, or views x 3 x 4 for matrices, with up to %d views",
			name, store.ShapeText(stored.Shape, stored.Dims), recon.MaxViews)
	}
	values, err := a.Float64s(ctx)
	if err != nil {
		return vectors.Poses{}, err
	}
	poses, err := vectors.Table{Source: name, Numbers: values, Matrices: a.Shape[1] == 3}.Poses(frames)
	poses.Files = stored.Files
	return poses, err
}

// viewsFirst returns an array as views x 1 x 12 or views x 3 x 4, or nil. MATLAB's users keep the views in the last axis.
func viewsFirst(a *store.Array) *store.Array {
	for _, order := range [][3]int{{0, 1, 2}, {1, 0, 2}, {2, 0, 1}, {0, 2, 1}, {2, 1, 0}} {
		view := [2]int{a.Shape[order[1]], a.Shape[order[2]]}
		if slices.Contains([][2]int{{1, vectors.Width}, {3, 4}}, view) && a.Shape[order[0]] <= recon.MaxViews {
			return a.Permute(order)
		}
	}
	return nil
}

// WriteVectors writes a trajectory in cm for [ReadVectors]: as NPY or CSV if the name ends so, else as a plain table.
func WriteVectors(w io.Writer, name string, t *geometry.Trajectory) error {
	numbers, err := vectors.Numbers(t)
	if err != nil {
		return err
	}
	switch strings.ToLower(filepath.Ext(name)) {
	case ".npy":
		head, _ := npy.Writer{}.Frame(header.Volume{Shape: []int{len(t.Angles), vectors.Width}, Type: array.Float64})
		if _, err := w.Write(head); err != nil {
			return err
		}
		return binary.Write(w, binary.LittleEndian, numbers)
	case ".csv":
		return vectors.Write(w, t.Setup, numbers, ",")
	}
	return vectors.Write(w, t.Setup, numbers, " ")
}
