package input

import (
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/mrc"
	"github.com/tomogl/tomogl/internal/format/tiff"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/format/zarr"
	"github.com/tomogl/tomogl/internal/volume/store"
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
		sides, err = VoxelSize(files[0], files[:1])
		if step := dicomStep(files); step > 0 {
			sides[0] = step
		}
	case tiffFormat:
		sides, err = tiff.VoxelSize(t.file)
	case mrcFormat:
		sides, err = mrc.VoxelSize(t.file)
	case metaImageFormat, niftiFormat, nrrdFormat, vgiFormat, dicomFormat:
		var a *store.Array
		if a, err = t.format.array(nil, t); err == nil {
			sides = a.Voxel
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

// takePixel takes the size of the detector's pixels from frames that state one, unless that is the 1 mm which programs write by default.
func (o *opener) takePixel(frames *store.Array) {
	width, height := units.Tidy(frames.Voxel[2]), units.Tidy(frames.Voxel[1])
	if order, _, named := parseAxes(o.options.Axes); frames.Dims == 3 && width > 0 && (width != 0.1 || height != 0.1) && (!named || order == [3]int{0, 1, 2}) {
		o.setPixel(width, height, frames.Shape[1], "the header of "+frames.Files[0])
	}
}

func (o *opener) setPixel(width, height float64, rows int, source string) {
	if usable(width) {
		o.scan.PixelSize, o.scan.PixelSizeSource, o.scan.PixelOnDetector = width, source, true
		o.scan.Bench.SetPixel(width, height, rows, source)
	}
}
