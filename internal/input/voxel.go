package input

import (
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/metaimage"
	"github.com/tomogl/tomogl/internal/format/mrc"
	"github.com/tomogl/tomogl/internal/format/tiff"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/format/zarr"
)

// VoxelSize returns the distances between the slices, rows and columns of a volume in cm, as its format states them.
// One that is not stated is 0. The volume has the name and the files of the array that [OpenVolume] returned.
func VoxelSize(name string, files []string) (sides [3]float64, err error) {
	l, err := locate(name)
	if err != nil {
		return sides, err
	}
	t := inspect(l, Options{volume: true})
	defer t.close()
	switch t.format {
	case framesFormat:
		return VoxelSize(files[0], files[:1])
	case tiffFormat:
		sides, err = tiff.VoxelSize(t.file)
	case mrcFormat:
		sides, err = mrc.VoxelSize(t.file)
	case metaImageFormat:
		var image metaimage.Image
		if image, err = metaimage.Open(t.file); image.Placed() {
			for axis, side := range image.Spacing {
				sides[2-axis] = side * units.Centimetres("mm")
			}
		}
	case zarrFormat:
		var axes []zarr.Axis
		axes, err = zarr.Axes(t.path)
		for i, axis := range axes {
			sides[3-len(axes)+i] = axis.Step * units.Centimetres(axis.Unit)
		}
	case hdf5Format:
		sides, err = elementSize(t.path, strings.TrimPrefix(name, t.path+":"))
	}
	for axis, side := range sides {
		if sides[axis] = 0; usable(side) {
			sides[axis] = units.Tidy(side)
		}
	}
	return sides, err
}

// elementSize reads the attribute by which Fiji and ilastik calibrate a dataset.
func elementSize(path, dataset string) (sides [3]float64, err error) {
	f, err := hdf5.Open(path)
	if err != nil {
		return sides, err
	}
	defer f.Close()
	stated := f.Attribute(dataset, "element_size_um").Numbers
	stated = stated[max(0, len(stated)-3):]
	for i, side := range stated {
		sides[3-len(stated)+i] = side * units.Centimetres("um")
	}
	return sides, nil
}
