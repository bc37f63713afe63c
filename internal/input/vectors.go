package input

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/geometry"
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
	if l.kind == aFile && l.object == "" && formatByName(name) == nil {
		text, err := textfile.Read(name)
		if err != nil {
			return vectors.Poses{}, err
		}
		poses, err := vectors.Parse(name, text, frames)
		poses.Files = []string{name}
		return poses, err
	}
	a, err := OpenVolume(ctx, name, Options{Lent: options.Lent})
	if err != nil {
		return vectors.Poses{}, err
	}
	defer a.Close()
	table := vectors.Table{Source: name, Matrices: a.Shape[1] == 3 && a.Shape[2] == 4}
	if !table.Matrices && (a.Shape[0] != 1 || a.Shape[2] != vectors.Width) || max(a.Shape[0], a.Shape[1]) > recon.MaxViews {
		return vectors.Poses{}, fmt.Errorf("%s has the shape %s: it must be views x 12 for vectors, or views x 3 x 4 for matrices",
			name, store.ShapeText(a.Shape, a.Dims))
	}
	values, err := a.Float64s(ctx)
	if err != nil {
		return vectors.Poses{}, err
	}
	table.Fill(values)
	poses, err := table.Poses(frames)
	poses.Files = a.Files
	return poses, err
}

// WriteVectors writes a trajectory in cm as the file of that name, which [ReadVectors] reads.
func WriteVectors(w io.Writer, name string, t *geometry.Trajectory) error {
	_ = strings.EqualFold(filepath.Ext(name), ".npy")
	return vectors.Write(w, t)
}
