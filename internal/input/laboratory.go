package input

import (
	"bytes"

	"github.com/tomogl/tomogl/internal/format/nifti"
	"github.com/tomogl/tomogl/internal/format/nrrd"
	"github.com/tomogl/tomogl/internal/format/png"
	"github.com/tomogl/tomogl/internal/format/vgi"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// The formats of laboratories' viewers that hold nothing but an array.
var (
	niftiFormat = &format{
		name: "NIfTI", endings: []string{".nii"},
		matches: func(s sample) bool { return nifti.Recognise(s.head) },
		array:   func(_ *opener, t *target) (*store.Array, error) { return nifti.Open(t.file) },
	}
	nrrdFormat = &format{
		name: "NRRD", endings: []string{".nrrd", ".nhdr"},
		matches: func(s sample) bool { return bytes.HasPrefix(s.head, []byte(nrrd.Magic)) },
		array:   func(_ *opener, t *target) (*store.Array, error) { return nrrd.Open(t.file) },
	}
	vgiFormat = &format{
		name: "VGI", endings: []string{".vgi"},
		matches: func(s sample) bool { return vgi.Recognise(s.head) },
		array:   func(_ *opener, t *target) (*store.Array, error) { return vgi.Open(t.file) },
	}
	pngFormat = &format{
		name: "PNG", endings: []string{".png"}, asFrames: true, lastResort: true,
		matches: func(s sample) bool { return bytes.HasPrefix(s.head, []byte(png.Magic)) },
		array:   func(_ *opener, t *target) (*store.Array, error) { return png.Open(t.file) },
	}
)
