package input

import (
	"bytes"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/tomogl/tomogl/internal/format/edf"
	"github.com/tomogl/tomogl/internal/format/fits"
	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/mrc"
	"github.com/tomogl/tomogl/internal/format/npy"
	"github.com/tomogl/tomogl/internal/format/tiff"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// format is a file format, by the name that messages use.
type format string

const (
	formatTIFF format = "TIFF"
	formatNPY  format = "NPY"
	formatHDF5 format = "HDF5"
	formatMRC  format = "MRC"
	formatEDF  format = "EDF"
	formatFITS format = "FITS"
	formatRaw  format = "raw"
)

// formatByName returns the format that a name's ending promises, or "".
func formatByName(name string) format {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".tif", ".tiff", ".btf", ".tf8":
		return formatTIFF
	case ".npy":
		return formatNPY
	case ".h5", ".hdf5", ".hdf", ".nxs", ".nx":
		return formatHDF5
	case ".mrc", ".mrcs", ".st", ".ali":
		return formatMRC
	case ".edf":
		return formatEDF
	case ".fits", ".fit", ".fts":
		return formatFITS
	case ".raw", ".bin":
		return formatRaw
	}
	return ""
}

// formatByContent returns the format of a file that starts with head, or "".
func formatByContent(file *store.File, head []byte) format {
	switch {
	case tiff.Recognise(head):
		return formatTIFF
	case bytes.HasPrefix(head, []byte(npy.Magic)):
		return formatNPY
	case fits.Recognise(head):
		return formatFITS
	case edf.Recognise(head):
		return formatEDF
	case hdf5.Recognise(file):
		return formatHDF5
	case mrc.Recognise(head, file.Size, formatByName(file.Path) == formatMRC):
		return formatMRC
	}
	return ""
}

// readHead returns enough of a file's start to tell its format.
func readHead(file *store.File) ([]byte, error) {
	return file.Bytes("its start", 0, min(file.Size, 1024))
}

// identify returns a file's format. A name that promises another one is an
// error: the file is then unlikely to be the one that the user means.
func identify(file *store.File, options Options) (format, error) {
	head, err := readHead(file)
	if err != nil {
		return "", err
	}
	named, found := formatByName(file.Path), formatByContent(file, head)
	rawFlags := options.Shape != "" || options.Type != ""
	switch other := foreignContent(head); {
	case rawFlags && (named == formatRaw || named == "" && found == ""):
		return formatRaw, nil
	case found != "" && named != "" && found != named:
		return "", file.Errorf("it is named as %s but holds %s data: if it is the right file, rename it", named, found)
	case found != "":
		return found, nil
	case named == formatRaw:
		return formatRaw, nil
	case other != "" && named != "":
		return "", file.Errorf("it is named as %s but is %s", named, other)
	case other != "":
		return "", file.Errorf("it is %s", other)
	case named != "":
		return "", file.Errorf("it is named as %s but does not start as one: it is cut off, damaged or wrongly named", named)
	}
	return "", file.Errorf("it is not a TIFF, HDF5, NPY, MRC, EDF or FITS file: if it holds raw samples, give --shape and --input-dtype")
}

// foreignContent names a format that is not read here, with the remedy, or returns "".
func foreignContent(head []byte) string {
	const export = ": save the measured values as TIFF, HDF5 or NPY"
	for _, known := range []struct {
		at          int
		magic, what string
	}{
		{0, "\x89PNG", "a PNG picture" + export},
		{0, "\xff\xd8\xff", "a JPEG picture" + export},
		{0, "GIF8", "a GIF picture" + export},
		{0, "%PDF", "a PDF document, not a scan"},
		{0, "MATLAB 5", "a MATLAB file: save it with -v7.3, which makes it HDF5"},
		{0, "\x0e\x03\x13\x01", "an HDF4 file: convert it with h4toh5"},
		{0, "\xd0\xcf\x11\xe0", "an OLE container, such as a Zeiss TXRM file" + export},
		{0, "\x1f\x8b\x08", "compressed with gzip: unpack it first"},
		{0, "PK\x03\x04", "a ZIP or NPZ archive: unpack it first"},
		{0, "version https://git-lfs", "a Git LFS pointer: fetch the data with git lfs pull"},
		{128, "DICM", "a DICOM image" + export},
	} {
		if bytes.HasPrefix(head[min(known.at, len(head)):], []byte(known.magic)) {
			return known.what
		}
	}
	if len(head) > 4 && utf8.Valid(head) && !bytes.ContainsFunc(head, func(r rune) bool { return r < '\t' }) {
		return "text, not an image" + export
	}
	return ""
}
