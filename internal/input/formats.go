package input

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// format is a way to store arrays: in a file, or in a folder of files.
type format struct {
	name    string   // for messages
	endings []string // of its files' names, in lower case
	// asFrames is set if a folder's files with those endings may be a scan's frames.
	asFrames bool
	// lastResort is set if they are that only where no other format has projections, since previews and volumes lie beside scans.
	lastResort bool
	// hasObjects is set if FILE:/path names a part of a file.
	hasObjects bool

	// matches recognises a file, and holds a folder or pattern. Either may be nil.
	matches func(sample) bool
	holds   func(location) bool

	// array opens the array that a target stores. It may run for many frames at once.
	array func(*opener, *target) (*store.Array, error)
	// scan opens the input, if the format knows more of a scan than its frames. Else it is nil.
	scan func(*opener, *target) (*parts, error)
	// references opens the value of --flats or --darks, if that is not simply the array. Else it is nil.
	references func(*opener, *target, role) ([]flats, error)
	// list reads angles or keys. It is nil if the format is not used for those.
	list func(*opener, *target) (angles.List, error)
}

// sample is what a file's format is told from.
type sample struct {
	file  *store.File
	head  []byte // the file's start
	named bool   // its ending is one of the format's
}

// firstFormat returns the first format in the table that passes a test, or nil.
func firstFormat(test func(*format) bool) *format {
	for _, r := range readers {
		if r.format != nil && test(r.format) {
			return r.format
		}
	}
	return nil
}

// formatNames words the formats that pass a test, as in "TIFF, NPY or MRC".
func formatNames(test func(*format) bool) string {
	var names []string
	for _, r := range readers {
		if r.format != nil && test(r.format) {
			names = append(names, r.format.name)
		}
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// formatByName returns the format that a name's ending promises, or nil.
func formatByName(name string) *format {
	ending := strings.ToLower(filepath.Ext(name))
	return firstFormat(func(f *format) bool { return slices.Contains(f.endings, ending) })
}

// formatByContent returns the format of a file that starts with head, or nil.
func formatByContent(file *store.File, head []byte) *format {
	named := formatByName(file.Path)
	return firstFormat(func(f *format) bool { return f.matches != nil && f.matches(sample{file, head, f == named}) })
}

// readHead returns enough of a file's start to tell its format.
func readHead(file *store.File) ([]byte, error) {
	return file.Bytes("its start", 0, min(file.Size, 1024))
}

// identify returns a file's format. A name that promises another one is an
// error: the file is then unlikely to be the one that the user means.
func identify(file *store.File, options Options) (*format, error) {
	head, err := readHead(file)
	if err != nil {
		return nil, err
	}
	named, found, foreign := formatByName(file.Path), formatByContent(file, head), foreignContent(head)
	rawFlags := options.Shape != "" || options.Type != ""
	switch {
	case rawFlags && (named == rawFormat || named == nil && found == nil):
		return rawFormat, nil
	case found != nil && named != nil && found != named:
		return nil, file.Errorf("it is named as %s but holds %s data: if it is the right file, rename it",
			named.name, found.name)
	case found != nil:
		return found, nil
	case named == rawFormat:
		return rawFormat, nil
	case foreign != "" && named != nil:
		return nil, file.Errorf("it is named as %s but is %s", named.name, foreign)
	case foreign != "":
		return nil, file.Errorf("it is %s", foreign)
	case named != nil:
		return nil, file.Errorf("it is named as %s but does not start as one: it is cut off, damaged or wrongly named",
			named.name)
	}
	return nil, file.Errorf("it is not a %s file: if it holds raw samples, give --shape and --input-dtype",
		formatNames(func(f *format) bool { return f.matches != nil }))
}

// foreignContent names a format that is not read here, with the remedy, or returns "".
func foreignContent(head []byte) string {
	const export = ": save the measured values as TIFF, HDF5 or NPY"
	for _, known := range []struct {
		magic, what string
	}{
		{"\xff\xd8\xff", "a JPEG picture" + export},
		{"GIF8", "a GIF picture" + export},
		{"%PDF", "a PDF document, not a scan"},
		{"\x0e\x03\x13\x01", "an HDF4 file: convert it with h4toh5"},
		{"\x1f\x8b\x08", "compressed with gzip: unpack it first"},
		{"PK\x03\x04", "a ZIP or NPZ archive: unpack it first"},
		{"version https://git-lfs", "a Git LFS pointer: fetch the data with git lfs pull"},
	} {
		if bytes.HasPrefix(head, []byte(known.magic)) {
			return known.what
		}
	}
	if len(head) > 4 && utf8.Valid(head) && !bytes.ContainsFunc(head, func(r rune) bool { return r < '\t' }) {
		return "text, not an image" + export
	}
	return ""
}
