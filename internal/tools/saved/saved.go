// Package saved opens a stored volume, with what tomogl wrote about it if it is one of its own outputs.
package saved

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Describe is [output.Describe] for a volume's name, which may end in the dataset that tomogl writes.
func Describe(name string) (output.Description, bool) {
	return output.Describe(strings.TrimSuffix(name, ":/exchange/data"))
}

// Open opens a volume in any format, and refuses one of tomogl's that is not whole. Its samples are as they are
// stored: the caller applies the scale that [Describe] gives, and must close it.
func Open(ctx context.Context, name string, options input.Options, observer notice.Observer) (*store.Array, error) {
	own, ours := Describe(name)
	if ours && strings.EqualFold(filepath.Ext(name), ".raw") {
		options.Shape, options.Type = strings.ReplaceAll(units.FormatShape(own.Shape), " x ", ","), own.Type
	}
	if err := output.CheckSlices(name); err != nil {
		return nil, err
	}
	volume, err := input.OpenVolume(ctx, name, options)
	if err != nil {
		return nil, err
	}
	for _, warning := range volume.Warnings {
		switch {
		case ours && warning.Code == notice.Incomplete: // tomogl leaves out no chunk, not even an empty one
			return nil, errors.Join(fmt.Errorf("%s is not whole: copy or reconstruct it again (%s)", name, warning.Text), volume.Close())
		case !ours || warning.Code != notice.Uncalibrated: // a TIFF's reader says that of the scale
			observer.Warn(warning)
		}
	}
	if ours && len(volume.Files) > 1 && volume.Shape != extentOf(own.Shape) {
		return nil, errors.Join(fmt.Errorf("%s holds %s samples, but its metadata say %s: remove what was added to it, or reconstruct it again",
			name, units.FormatShape(volume.Shape[:]), units.FormatShape(own.Shape)), volume.Close())
	}
	return volume, nil
}

func extentOf(shape []int) (extent [3]int) {
	extent[0], extent[1], extent[2] = header.Volume{Shape: shape}.Extent()
	return extent
}
