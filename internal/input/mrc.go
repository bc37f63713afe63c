package input

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/format/mrc"
	"github.com/tomogl/tomogl/internal/format/textfile"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/notice"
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
	mdoc := t.path + ".mdoc"
	if !isRegular(mdoc) {
		mdoc = strings.TrimSuffix(t.path, filepath.Ext(t.path)) + ".mdoc"
	}
	switch {
	case stack.Tilts != nil:
		s.angles = inDegrees("the extended header of "+t.path, stack.Tilts)
	case isRegular(mdoc):
		s.angles = func() (angles.List, error) { return o.readMdoc(mdoc) }
	}
	o.warnOfTiltAxis(t.path, stack.Labels)
	for _, ending := range []string{".rawtlt", ".tlt"} { // IMOD's; the second is the refined one
		name := strings.TrimSuffix(t.path, filepath.Ext(t.path)) + ending
		if isFile(name) {
			s.angles = func() (angles.List, error) { return o.readList(location{path: name}) }
		}
	}
	return s, nil
}

// readMdoc reads the angles in the text file that SerialEM writes beside a stack.
func (o *opener) readMdoc(path string) (angles.List, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return angles.List{}, err
	}
	o.scan.Files = append(o.scan.Files, path)
	tilts, err := mrc.MdocTilts(text)
	if err != nil {
		return angles.List{}, fmt.Errorf("%s: %w: mend it, or give --angles", path, err)
	}
	return angles.List{Source: path, Values: tilts, Unit: angles.Degrees}, nil
}

// warnOfTiltAxis tells of a series as SerialEM took it, with an axis that is not upright.
func (o *opener) warnOfTiltAxis(path, labels string) {
	const slight = 0.5 // degrees
	angle, stated := mrc.TiltAxis(labels)
	if stated && math.Abs(math.Remainder(angle, 180)) > slight && o.options.Axes == "" {
		o.warn(notice.NotApplied, "%s says that its tilt axis lies %g degrees from upright, and its frames are not "+
			"turned or aligned: align them first, as IMOD's etomo does", path, angle)
	}
}
