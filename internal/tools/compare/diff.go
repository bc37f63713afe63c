package compare

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/report/preview"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Diff compares two saved volumes.
type Diff struct {
	Names [2]string
	// Tolerance is the largest difference that counts as equal. If it is nil, every bit counts.
	Tolerance *float64
	// Image, if not empty, gets a picture of the slice that differs most, or else A - B in one of the output formats.
	Image    string
	Settings setting.Values
}

// Verdict is the result of a [Diff].
type Verdict struct {
	Equal  bool      `json:"equal"`
	Shapes [2][]int  `json:"shapes"`
	Types  [2]string `json:"dtypes"`
	// Difference is nil if the shapes differ.
	*Difference
	diff Diff
}

func (v Verdict) String() string {
	switch d := v.diff; {
	case v.Difference == nil:
		return fmt.Sprintf("the shapes differ: %s is %s, and %s is %s\n",
			d.Names[0], units.FormatShape(v.Shapes[0]), d.Names[1], units.FormatShape(v.Shapes[1]))
	case d.Tolerance == nil || v.Differing == 0:
		return v.Difference.String()
	case v.Equal:
		return fmt.Sprintf("%vwithin the tolerance of %g\n", v.Difference, *d.Tolerance)
	default:
		return fmt.Sprintf("%vbeyond the tolerance of %g\n", v.Difference, *d.Tolerance)
	}
}

// Run opens the volumes and compares them.
func (d Diff) Run(ctx context.Context, log *notice.Log) (Verdict, error) {
	v := Verdict{diff: d}
	stored, err := Open(ctx, d.Names[:], d.Settings, log)
	if err != nil {
		return v, err
	}
	defer stored.Close()
	if err := d.check(stored); err != nil {
		return v, err
	}
	for i, volume := range stored.Volumes {
		info := volume.Info()
		v.Shapes[i], v.Types[i] = info.Shape[3-info.Dims:], info.Type.String()
	}
	if stored.Volumes[0].Info().Shape != stored.Volumes[1].Info().Shape {
		return v, nil
	}
	volumes := stored.Values(log)
	if err := log.Err(); err != nil {
		return v, err
	}
	difference, err := d.measure(ctx, volumes[0], volumes[1])
	v.Difference = &difference
	v.Equal = difference.Differing == 0 || d.Tolerance != nil && float64(difference.Largest) <= *d.Tolerance
	return v, err
}

func (d Diff) draws() bool { return strings.EqualFold(filepath.Ext(d.Image), ".png") }

func (d Diff) picture() output.File {
	return output.File{Path: d.Image, Overwrite: setting.Overwrite.In(d.Settings)}
}

// check refuses an image that must not be written.
func (d Diff) check(stored Stored) error {
	all := inventory.Read(d.Settings, append(stored.Files, d.Names[:]...)...)
	if d.draws() {
		all.Small = []output.File{d.picture()}
	} else if d.Image != "" {
		all.Volumes = []output.Spec{{Path: d.Image, Overwrite: setting.Overwrite.In(d.Settings)}}
	}
	return all.Check()
}

// measure returns the difference, and writes the image if one is wanted.
func (d Diff) measure(ctx context.Context, a, b stack.Stack) (difference Difference, err error) {
	resources, info := d.Settings.Resources(), a.Info()
	switch {
	case d.Image == "":
		return Volumes(ctx, a, b, resources, nil)
	case d.draws():
		return d.measureAndDraw(ctx, a, b)
	}
	writer, err := output.Create(ctx, output.Spec{
		Path: d.Image, Shape: info.Shape, Dims: info.Dims,
		Overwrite: setting.Overwrite.In(d.Settings), Threads: resources.Threads,
	})
	if err != nil {
		return difference, err
	}
	difference, err = Volumes(ctx, a, b, resources, func(first int, samples []float32) error {
		return writer.Write(ctx, first, samples, nil)
	})
	if err == nil {
		_, err = writer.Commit(ctx)
	}
	return difference, errors.Join(err, writer.Close())
}

func (d Diff) measureAndDraw(ctx context.Context, a, b stack.Stack) (difference Difference, err error) {
	resources, shape := d.Settings.Resources(), a.Info().Shape
	if difference, err = Volumes(ctx, a, b, resources, nil); err != nil {
		return difference, err
	}
	slice := shape[0] / 2
	if difference.At != nil {
		slice = difference.At[0]
	}
	images, err := Slice(ctx, resources.Threads, a, b, slice)
	if err != nil {
		return difference, err
	}
	return difference, d.picture().Write(preview.Difference(images, [2]string{"A", "B"}, slice, shape[1]).Encode)
}
