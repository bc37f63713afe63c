package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/input/scanner"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Apart stands between the names of a sample's parts, which make one input. No file's name has it.
const Apart = "\x00"

// Entries returns the names of the scans in an HDF5 file, or of those that FILE:/PATTERN matches, in the order of their
// numbers. It returns nil for any other name, and for a file whose one scan is at its root.
func Entries(name string, options Options) ([]string, error) {
	l, err := options.locate(name)
	pattern := l.object
	if err != nil || l.kind != aFile || pattern != "" && !strings.ContainsAny(pattern, wildcards) {
		return nil, nil // opening it tells of any error
	}
	l.object, options.browsed = "", new(browsed)
	t := inspect(l, options)
	defer t.close()
	if t.format != hdf5Format {
		return nil, nil
	}
	names, err := placesIn(t)
	if err != nil || pattern == "" {
		return names, err
	}
	matches := func(object string) bool {
		for ; object != "/" && object != "."; object = path.Dir(object) {
			if match, _ := path.Match(pattern, object); match { // a malformed pattern matches nothing
				return true
			}
		}
		return false
	}
	names = slices.DeleteFunc(names, func(place string) bool { return !matches(place[len(l.path)+1:]) })
	if len(names) == 0 { // it may name plain datasets
		objects := []string{"/"}
		for level := range strings.SplitSeq(pattern[1:], "/") {
			var children []string
			for _, object := range objects {
				children = append(children, t.hdf5.Children(object)...)
			}
			objects = slices.DeleteFunc(children, func(child string) bool {
				match, _ := path.Match(level, path.Base(child))
				return !match && level != path.Base(child)
			})
		}
		for _, object := range objects {
			names = append(names, l.path+":"+object)
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("nothing in %s matches the pattern %s", l.path, pattern)
	}
	return inNumberOrder(names), nil
}

// placesIn returns the names that pick each of the scans that the layouts find in a target.
func placesIn(t *target) (names []string, err error) {
	found, err := findScans(t)
	for _, c := range found {
		if c.place != "" && !strings.HasSuffix(c.place, ":/") {
			names = append(names, c.place)
		}
	}
	return inNumberOrder(names), err
}

var digitRuns = regexp.MustCompile(`\d+`)

// inNumberOrder sorts names so that part 2 comes before part 10.
func inNumberOrder(names []string) []string {
	padded := func(name string) string {
		return digitRuns.ReplaceAllStringFunc(name, func(digits string) string { return fmt.Sprintf("%020s", digits) })
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(padded(a), padded(b)) })
	return names
}

// partsOf returns the names of the parts that an input stands for, or nil if it is one scan.
func partsOf(name string, options Options) (names []string, err error) {
	options.browsed = new(browsed)
	l, unknown := options.locate(name)
	switch {
	case strings.Contains(name, Apart):
		return strings.Split(name, Apart), nil
	case unknown != nil || l.kind == aLoan:
	case l.kind != aPattern && l.object == "" && options.Shape == "":
		names, err = scanner.Connected(l.path, l.kind == aFolder, options.Join)
	}
	switch {
	case names != nil || err != nil || !options.Join || unknown != nil:
		return names, err
	case l.kind == aFile:
		names, err = Entries(name, options)
	case l.kind == aPattern:
		names, err = glob(l.path)
	case l.kind == aFolder:
		names, err = partsIn(l, options)
	}
	if err == nil && len(names) < 2 {
		err = fmt.Errorf("--join needs several parts, and %s is one: name each, or a folder or a pattern of them", name)
	}
	return inNumberOrder(names), err
}

// partsIn returns the scans that a folder describes, or else those in its files, or else its folders.
func partsIn(l location, options Options) (names []string, err error) {
	t := inspect(l, options)
	defer t.close()
	if names, err = placesIn(t); err != nil || names != nil {
		return names, err
	}
	for _, file := range t.files() {
		inside := inspect(location{path: file}, options)
		found, err := findScans(inside)
		if inside.close(); err != nil {
			return nil, err
		}
		for _, c := range found {
			names = append(names, either(len(found) == 1, file, c.place))
		}
	}
	if names == nil {
		_, names, err = readFolder(l.path)
	}
	return slices.DeleteFunc(names, hidden), err
}

// describeParts opens the parts of one sample. The result is the first, with the files of all.
func describeParts(ctx context.Context, name string, names []string, options Options) (*Source, error) {
	var parts []*Source
	var files, links []string
	for i, own := range names {
		part, err := describe(ctx, own, options.ofPart(i))
		if err == nil && slices.ContainsFunc(parts, func(p *Source) bool { return filepath.Clean(p.Name) == filepath.Clean(own) }) {
			err = fmt.Errorf("%s is named twice as a part: name each once", own)
		}
		if err != nil {
			return nil, err
		}
		held := len(part.Files) - part.links
		parts, files, links = append(parts, part), append(files, part.Files[:held]...), append(links, part.Files[held:]...)
	}
	whole := *parts[0]
	whole.Name, whole.Named, whole.Parts, whole.inMemory = strings.ReplaceAll(name, Apart, " + "), name, parts, nil
	whole.Files, whole.links = append(unique(files), links...), len(links)
	for _, part := range parts {
		whole.Lent, whole.inMemory = whole.Lent || part.Lent, append(whole.inMemory, part.inMemory...)
		whole.AngleError = cmp.Or(whole.AngleError, part.AngleError)
	}
	return &whole, nil
}

// ofPart returns the options in which an array that is lent as NAME[i] takes the place of NAME.
func (options Options) ofPart(i int) Options {
	all := options.Lent
	options.Lent = maps.Clone(all)
	for name := range all {
		if own := all[fmt.Sprintf("%s[%d]", name, i)]; own != nil {
			options.Lent[name] = own
		}
	}
	return options
}

// Stage is where a scan's sample stood, in cm. Those of several scans count from the same point.
type Stage struct {
	// At is along x, y and z, and NaN where that is not stated.
	At [3]float64
	// System is NeXus's own if it is "McStas", and ESRF's if it is any other but "".
	System string
	Source string
}

// StatedOffsets returns how far each part's first pixel lies from the first part's, towards higher columns and later rows
// and in cm, and what says so. It returns nil unless each part states a place, and those differ.
func StatedOffsets(parts []*Source) (offsets [][2]float64, source string) {
	if slices.ContainsFunc(parts, func(p *Source) bool { return p.Stage == nil }) {
		return nil, ""
	}
	var along [3][]float64
	for axis := range along {
		for _, part := range parts {
			along[axis] = append(along[axis], part.Stage.At[axis]-parts[0].Stage.At[axis])
		}
		if !(spread(along[axis]) > 0) {
			along[axis] = nil
		}
	}
	sideways, upright := along[0], along[1] // as for a sample that moves during a scan
	if system := parts[0].Stage.System; !isMcStas(system) && (system != "" || along[2] != nil) {
		sideways, upright = along[1], along[2]
	}
	if sideways == nil && upright == nil {
		return nil, ""
	}
	offsets = make([][2]float64, len(parts))
	for axis, places := range [][]float64{sideways, upright} {
		for i, place := range places {
			offsets[i][axis] = place
		}
	}
	return offsets, parts[0].Stage.Source
}

// AsAttenuation returns the scan with other frames, which need no flats, and with nothing that was said of its own.
func (s *Source) AsAttenuation(frames stack.Stack) *Source {
	a := *s
	a.Projections, a.Flats, a.Darks, a.Beam, a.Counts, a.AxesGuessed = frames, nil, nil, nil, false, false
	a.Shifts, a.ShiftsFile, a.Parts, a.Notes, a.Warnings, a.FlatsOfSteps = nil, "", nil, nil, nil, false
	return &a
}

// ErrOnePart is returned for --join with a scan in memory.
var ErrOnePart = errors.New("--join needs several parts, and a scan in memory is one")
