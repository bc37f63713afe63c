package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/internal/format/dicom"
	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/format/metaimage"
	"github.com/tomogl/tomogl/internal/format/mrc"
	"github.com/tomogl/tomogl/internal/format/nifti"
	"github.com/tomogl/tomogl/internal/format/npy"
	"github.com/tomogl/tomogl/internal/format/nrrd"
	"github.com/tomogl/tomogl/internal/format/raw"
	"github.com/tomogl/tomogl/internal/format/tiff"
	"github.com/tomogl/tomogl/internal/format/vgi"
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
	{endings: []string{".nii"}, series: true, sidecar: true, oriented: true, check: checkNIfTI, layout: prefixed(nifti.Header)},
	{endings: []string{".nrrd"}, sidecar: true, oriented: true, layout: prefixed(nrrd.Header)},
	{endings: []string{".mha"}, sidecar: true, oriented: true, layout: prefixed(metaimage.Header)},
	{endings: []string{".vgi"}, sidecar: true, oriented: true, statistics: true, samples: vgi.Samples, describe: vgi.Describe, layout: newVGIStore},
	dicomSeries,
}

// prefixed returns the layout of a format whose header is known from the start.
func prefixed(head func(header.Volume) header.Prefix) func(*job) store {
	return func(j *job) store { return flat(head(j.volume()))(j) }
}

func checkNIfTI(s Spec) error {
	if slices.Max(s.dimensions()) > nifti.MaxLength {
		return fmt.Errorf("a NIfTI-1 file has at most %d samples along an axis: end the name in .nrrd or .mha", nifti.MaxLength)
	}
	return nil
}

// newVGIStore stores a mirror image's slices backwards, since the description has no directions.
func newVGIStore(j *job) store {
	return &fileStore{job: j, container: raw.Writer{}, backwards: j.volume().Place.Mirrored()}
}

func newZarrStore(j *job) store {
	if j.Dims == 4 {
		return zarr.NewSeries(j.volume())
	}
	return zarr.NewWriter(j.volume())
}

// tiffFolder is the format of a path that ends in a separator.
var tiffFolder = folderOf(sliceFormat{".tif", tiffFrames}, format{})

var dicomSeries = folderOf(sliceFormat{".dcm", dicomFrames}, format{endings: []string{".dcm"}, oriented: true, anonymous: true, check: checkDICOM})

func tiffFrames(j *job) (frames, error) {
	v, m := j.volume(), j.metadata()
	v.Shape, m.Facts = j.Shape[1:], nil // the manifest has them, and they grow with the number of files
	var err error
	v.Metadata, err = m.encode()
	head, tail := tiff.Writer{}.Frame(v)
	return func(int) ([]byte, []byte, error) { return head, tail, nil }, err
}

func dicomFrames(j *job) (frames, error) {
	series := dicom.Series{Volume: j.volume(), Reconstruction: fmt.Sprint(j.metadata().parts())}
	if series.Scan = j.Identity["input files"] + j.Identity["input samples"]; series.Scan == "" {
		settings, _ := json.Marshal(j.Settings) // which only has to differ
		series.Reconstruction += string(settings)
		series.Scan = series.Reconstruction
	}
	return func(k int) ([]byte, []byte, error) {
		head, err := series.Header(k)
		return head, nil, err
	}, nil
}

func checkDICOM(s Spec) error {
	switch {
	case s.Facts != nil || s.Scan != nil:
		return errors.New("a DICOM series is for slices, and these are projections: end the name in .h5 or .tif")
	case s.Type.Size() != 2:
		return fmt.Errorf("a DICOM CT series has 16-bit integers, and not %v: give --dtype int16, or leave that out", s.Type)
	case s.VoxelSize == 0:
		return errors.New("a DICOM series must state its voxels' size, and nothing gives that: add --pixel-size, such as 50um")
	case max(s.Shape[1], s.Shape[2]) > dicom.MaxSide:
		return fmt.Errorf("a DICOM image has at most %d pixels along a side: end the name in .nrrd or .mha", dicom.MaxSide)
	}
	return nil
}
