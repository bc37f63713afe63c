package output

import (
	"github.com/tomogl/tomogl/internal/format/mrc"
	"github.com/tomogl/tomogl/internal/format/npy"
	"github.com/tomogl/tomogl/internal/format/raw"
	"github.com/tomogl/tomogl/internal/format/tiff"
	"github.com/tomogl/tomogl/internal/format/zarr"
)

// formats are those that an ending picks.
var formats = []*format{
	{endings: []string{".tif", ".tiff"}, series: true, layout: flat(tiff.Writer{})},
	{endings: []string{".npy"}, series: true, sidecar: true, layout: flat(npy.Writer{})},
	{endings: []string{".raw"}, series: true, sidecar: true, layout: flat(raw.Writer{})},
	{endings: []string{".h5", ".hdf5", ".hdf"}, series: true, layout: newExchangeStore},
	{endings: []string{".mrc"}, sidecar: true, signedBytes: true, statistics: true, layout: flat(mrc.Writer{})},
	{endings: []string{".zarr"}, series: true, owns: zarr.Owns, manifest: zarr.Attributes, layout: newZarrStore},
}

func newZarrStore(j *job) store {
	if j.Dims == 4 {
		return zarr.NewSeries(j.volume())
	}
	return zarr.NewWriter(j.volume())
}

// tiffFolder is the format of a path that ends in a separator.
var tiffFolder = &format{owns: ownedByFolder, manifest: folderManifest, layout: newFolderStore}
