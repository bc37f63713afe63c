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
	o.warnOfTiltAxis(t.path, stack.Labels)
	s.angles = o.tiltsOf(t.path, stack.Tilts)
	return s, nil
}

// tiltsOf returns how to read the angles of an MRC file, given those in its header, or nil.
func (o *opener) tiltsOf(path string, inHeader []float64) func() (angles.List, error) {
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	for _, name := range []string{stem + ".tlt", stem + ".rawtlt"} { // IMOD's; the first is the refined one
		if isFile(name) {
			return func() (angles.List, error) { return o.readList(location{path: name}) }
		}
	}
	if inHeader != nil {
		return inDegrees("the extended header of "+path, inHeader)
	}
	for _, name := range []string{path + ".mdoc", stem + ".mdoc"} {
		if isRegular(name) {
			return func() (angles.List, error) { return o.readMdoc(name) }
		}
	}
	return nil
}

// ownAngles returns how to read the angles that a folder's only stack states, or nil.
func (o *opener) ownAngles(path string) func() (angles.List, error) {
	file, err := store.Stat(path)
	if err != nil {
		return nil
	}
	stack, err := mrc.Open(file)
	if err != nil { // it has been opened before, so it has another format
		return nil
	}
	o.warnOfTiltAxis(path, stack.Labels)
	return o.tiltsOf(path, stack.Tilts)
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
		// SerialEM counts anticlockwise, with the rows running upwards.
		warning := notice.NotApplied.Warningf("%s says that its tilt axis lies %g degrees from upright, and its frames are not "+
			"turned or aligned: give --tilt %g --shifts auto, or IMOD's transforms as --shifts FILE.xf", path, angle, -angle)
		warning.Setting = "tilt"
		o.scan.Warnings = append(o.scan.Warnings, warning)
	}
}
