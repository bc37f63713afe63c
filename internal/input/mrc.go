package input

import (
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/format/mrc"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

var mrcFormat = &format{
	name:     "MRC",
	endings:  []string{".mrc", ".mrcs", ".st", ".ali"},
	asFrames: true,
	matches:  func(s sample) bool { return mrc.Recognise(s.head, s.file.Size, s.named) },
	array: func(_ *opener, t *target) (*store.Array, error) {
		stack, err := mrc.Open(t.file)
		return stack.Array, err
	},
	scan: (*opener).openTiltSeries,
}

// openTiltSeries opens an MRC file with its pixel size and angles.
func (o *opener) openTiltSeries(t *target) (*parts, error) {
	stack, err := mrc.Open(t.file)
	if err != nil {
		return nil, err
	}
	s := &parts{frames: opened(stack.Array), bare: true}
	if stack.PixelSize > 0 {
		o.scan.PixelSize, o.scan.PixelSizeSource = stack.PixelSize, "the cell in the MRC header"
	}
	if stack.Tilts != nil {
		list := angles.List{Source: "the extended header of " + t.path, Values: stack.Tilts, Unit: angles.Degrees}
		s.angles = func() (angles.List, error) { return list, nil }
	}
	for _, ending := range []string{".rawtlt", ".tlt"} { // IMOD's; the second is the refined one
		name := strings.TrimSuffix(t.path, filepath.Ext(t.path)) + ending
		if isFile(name) {
			s.angles = func() (angles.List, error) { return o.readList(location{path: name}) }
		}
	}
	return s, nil
}
