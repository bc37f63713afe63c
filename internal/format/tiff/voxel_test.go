package tiff_test

import (
	"testing"

	"github.com/tomogl/tomogl/internal/format/tiff"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/store"
)

func FuzzVoxelSize(f *testing.F) {
	const calibrated = `
import numpy, tifffile
volume = numpy.zeros((2, 5, 6), "f4")
tifffile.imwrite("fiji", volume, imagej=True, resolution=(2, 2), metadata={"axes": "ZYX", "spacing": 2, "unit": "um"})
tifffile.imwrite("ome", volume, ome=True, metadata={"axes": "ZYX", "PhysicalSizeX": 0.5})`
	formattest.Fuzz(f, formattest.Generate(f, calibrated), func(file *store.File) (*store.Array, error) {
		if _, err := tiff.VoxelSize(file); err != nil {
			return nil, err
		}
		return open(file)
	})
}
