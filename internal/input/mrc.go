package input

import (
	"cmp"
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
	if stack.PixelSize > 0 {
		o.scan.PixelSize, o.scan.PixelSizeSource = stack.PixelSize, "the cell in the MRC header"
	}
	return &parts{frames: opened(stack.Array), bare: true, angles: o.describeTilts(t.path, stack)}, nil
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
	return o.describeTilts(path, stack)
}

// describeTilts takes from SerialEM's .mdoc file what a stack's header lacks. It returns how to read the angles, or nil.
func (o *opener) describeTilts(path string, stack mrc.Stack) func() (angles.List, error) {
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	mdoc := either(isRegular(path+".mdoc"), path, stem) + ".mdoc"
	var text string
	var unreadable error
	if isRegular(mdoc) {
		text, unreadable = textfile.Read(mdoc)
		o.consulted = append(o.consulted, mdoc)
	}
	if size := mrc.MdocPixelSize(text, stack.Shape[1], stack.Shape[2]); size > 0 && stack.PixelSize == 0 {
		o.scan.PixelSize, o.scan.PixelSizeSource = size, "PixelSpacing of "+mdoc
	}
	if _, stated := mrc.TiltAxis(stack.Labels); stated || strings.EqualFold(filepath.Ext(path), ".ali") {
		o.warnOfTiltAxis(path, stack.Labels)
	} else {
		o.warnOfTiltAxis(mdoc, stack.Labels+text) // the labels tell whether the frames have been aligned since
	}
	for _, name := range []string{stem + ".tlt", stem + ".rawtlt"} { // IMOD's; the first is the refined one
		if isFile(name) {
			return func() (angles.List, error) { return o.readList(location{path: name}) }
		}
	}
	switch {
	case stack.Tilts != nil:
		return inDegrees("the extended header of "+path, stack.Tilts)
	case !isRegular(mdoc):
		return nil
	}
	return func() (angles.List, error) {
		o.scan.Files = append(o.scan.Files, mdoc)
		tilts, err := mrc.MdocTilts(text)
		if err = cmp.Or(unreadable, err); err != nil {
			return angles.List{}, fmt.Errorf("%s: %w: mend it, or give --angles", mdoc, err)
		}
		return angles.List{Source: mdoc, Values: tilts, Unit: angles.Degrees}, nil
	}
}

// warnOfTiltAxis tells of a series as SerialEM took it, with an axis that is not upright.
func (o *opener) warnOfTiltAxis(path, labels string) {
	const slight = 0.5 // degrees
	angle, stated := mrc.TiltAxis(labels)
	if stated && math.Abs(math.Remainder(angle, 180)) > slight && o.options.Axes == "" {
		// SerialEM counts anticlockwise, with the rows running upwards.
		o.warnUnless("tilt", notice.Uncalibrated, "%s says that its tilt axis lies %g degrees from upright, and its frames are not "+
			"turned or aligned: give --tilt %g --shifts auto, or IMOD's transforms as --shifts FILE.xf", path, angle, -angle)
	}
}
