package input

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/input/scanner"
)

// reader is one kind of input. It has either find or format.
type reader struct {
	// name is for the user, and becomes [Source.Layout]. Nothing is decided by it.
	name string
	// find returns the scans that a target holds in the layout of some facility or scanner.
	find func(*target) ([]candidate, error)
	// format is a way to store arrays. It reads the input only if no layout finds a scan in it.
	format *format
}

// readers is the one table of all that can be read. Of two rows that match the same thing the first wins, so a
// facility's dialect stands above the layout that it extends.
var readers []reader

// A declaration could not fill the table, since the readers use it to open their parts.
func init() {
	readers = []reader{
		{name: "prepared scan", find: findPrepared},
		{name: "Nikon scan", find: describedBy(scanner.Nikon)},
		{name: "SkyScan scan", find: describedBy(scanner.SkyScan)},
		{name: "Waygate scan", find: describedBy(scanner.Waygate)},
		{name: "TESCAN scan", find: describedBy(scanner.TESCAN)},
		{name: "Data Exchange, ALS", find: inGroups(findALS)},
		{name: "Data Exchange, APS", find: inGroups(findAPS)},
		{name: "Data Exchange", find: inGroups(findExchange)},
		{name: "NXtomo", find: inGroups(findNXtomo)},
		{name: "NSLS-II FXI", find: inGroups(findFXI)},
		{name: "folder of frames, ESRF", find: esrfFolder.find},
		{name: "folder of frames, TOMCAT", find: tomcatFolder.find},
		{name: "folder of frames, ALS", find: alsFolder.find},
		{name: "folder of frames, ORNL", find: ornlFolder.find},
		{name: "folder of frames, IMAT", find: imatFolder.find},

		{name: "array", format: lentFormat},
		{name: "array", format: tiffFormat},
		{name: "array", format: npyFormat},
		{name: "array", format: fitsFormat},
		{name: "array", format: edfFormat},
		{name: "variable", format: matFormat},
		{name: "dataset", format: hdf5Format},
		{name: "Zeiss scan", format: txrmFormat},
		{name: "array", format: mrcFormat},
		{name: "array", format: metaImageFormat},
		{name: "array", format: niftiFormat},
		{name: "array", format: nrrdFormat},
		{name: "array", format: vgiFormat},
		{name: "array", format: dicomFormat},
		{name: "array", format: pngFormat},
		{name: "array", format: rawFormat},
		{name: "array", format: zarrFormat},
		{name: "folder of frames", format: framesFormat},
	}
}

// candidate is a scan that a reader has found, but not yet opened.
type candidate struct {
	// place is the name that picks this scan among others in the target. It is empty if the target names just this one.
	place string
	// framesOnly is set if the target names the scan's stack of frames, and not the scan.
	framesOnly bool
	// summary helps the user to choose among several scans. It may be nil.
	summary func() string
	open    func(*opener) (*parts, error)

	layout string // the reader's name
}

// findScans returns the scans that the layouts find in a target.
func findScans(t *target) ([]candidate, error) {
	var all []candidate
	for _, r := range readers {
		if r.find == nil {
			continue
		}
		found, err := r.find(t)
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			c.layout = r.name
			if c.place == "" && all != nil { // a scanner's description says more than a facility's customs
				continue
			}
			if c.place == "" {
				return []candidate{c}, nil
			}
			if !slices.ContainsFunc(all, func(earlier candidate) bool { return earlier.place == c.place }) {
				all = append(all, c)
			}
		}
	}
	return all, nil
}

// findParts finds the parts of the input, by its layout or else by its format.
func (o *opener) findParts(t *target) (*parts, error) {
	found, err := findScans(t)
	switch {
	case err != nil:
		return nil, err
	case len(found) > 1:
		return nil, severalScans(t, found)
	case len(found) == 1:
		o.scan.Layout = found[0].layout
		return found[0].open(o)
	case t.format == nil:
		return nil, t.err
	}
	row := slices.IndexFunc(readers, func(r reader) bool { return r.format == t.format })
	o.scan.Layout = readers[row].name
	if t.format.scan != nil {
		return t.format.scan(o, t)
	}
	frames, err := t.format.array(o, t)
	if err == nil {
		o.takePixel(frames)
	}
	return &parts{frames: opened(frames), bare: true}, err
}

func severalScans(t *target, found []candidate) error {
	slices.SortFunc(found, func(a, b candidate) int { return strings.Compare(a.place, b.place) })
	text := fmt.Sprintf("%s holds %d scans: name one of them as the input:", t.path, len(found))
	for _, c := range found[:min(len(found), 3*shown)] {
		about := c.layout
		if c.summary != nil {
			about += ", " + c.summary()
		}
		text += fmt.Sprintf("\n  %s  (%s)", quote(c.place), about)
	}
	if text += "\nIf they are parts of one sample, give --join"; t.format == hdf5Format {
		text += "; {entry} in the output's name reconstructs each"
	}
	return errors.New(text)
}
