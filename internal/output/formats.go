package output

import (
	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/output/zarr"
)

// formats are those that an ending picks.
var formats = []*format{
	{endings: []string{".tif", ".tiff"}, layout: flat(header.TIFF{})},
	{endings: []string{".npy"}, sidecar: true, layout: flat(header.NPY{})},
	{endings: []string{".raw"}, sidecar: true, layout: flat(header.Raw{})},
	{endings: []string{".h5", ".hdf5", ".hdf"}, layout: newExchangeStore},
	{endings: []string{".mrc"}, sidecar: true, signedBytes: true, statistics: true, layout: flat(header.MRC{})},
	{endings: []string{".zarr"}, owns: zarr.Owns, manifest: zarr.Attributes, layout: newZarrStore},
}

func newZarrStore(j *job) store { return zarr.New(j.volume()) }

// tiffFolder is the format of a path that ends in a separator.
var tiffFolder = &format{owns: ownedByFolder, manifest: folderManifest, layout: newFolderStore}
