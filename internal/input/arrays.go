package input

import (
	"bytes"

	"github.com/tomogl/tomogl/internal/format/edf"
	"github.com/tomogl/tomogl/internal/format/fits"
	"github.com/tomogl/tomogl/internal/format/npy"
	"github.com/tomogl/tomogl/internal/format/raw"
	"github.com/tomogl/tomogl/internal/format/tiff"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// These formats hold one array, and say nothing else of a scan.

var tiffFormat = &format{
	name:     "TIFF",
	endings:  []string{".tif", ".tiff", ".btf", ".tf8"},
	asFrames: true,
	matches:  func(s sample) bool { return tiff.Recognise(s.head) },
	array: func(_ *opener, t *target) (*store.Array, error) {
		// A volume may be three pixels wide, which tifffile marks as colour.
		return tiff.Open(t.file, t.options.Axes != "" || t.options.volume)
	},
}

var npyFormat = &format{
	name:     "NPY",
	endings:  []string{".npy"},
	asFrames: true,
	matches:  func(s sample) bool { return bytes.HasPrefix(s.head, []byte(npy.Magic)) },
	array:    func(_ *opener, t *target) (*store.Array, error) { return npy.Open(t.file) },
	list: func(o *opener, t *target) (angles.List, error) {
		a, err := npy.Open(t.file)
		if err != nil {
			return angles.List{}, err
		}
		return o.listOf(a)
	},
}

var fitsFormat = &format{
	name:     "FITS",
	endings:  []string{".fits", ".fit", ".fts"},
	asFrames: true,
	matches:  func(s sample) bool { return fits.Recognise(s.head) },
	array:    func(_ *opener, t *target) (*store.Array, error) { return fits.Open(t.file) },
}

var edfFormat = &format{
	name:     "EDF",
	endings:  []string{".edf"},
	asFrames: true,
	matches:  func(s sample) bool { return edf.Recognise(s.head) },
	array:    func(_ *opener, t *target) (*store.Array, error) { return edf.Open(t.file) },
}

// Only its ending or the flags tell that a file is raw: see [identify].
var rawFormat = &format{
	name:    "raw",
	endings: []string{".raw", ".bin"},
	array: func(_ *opener, t *target) (*store.Array, error) {
		return raw.Open(t.file, t.options.Shape, t.options.Type)
	},
}
