package input

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/textfile"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/angles"
)

// facility is how a beamline lays out a folder of frames. It amends what is made of any folder.
type facility struct {
	// describes reports whether a file is its description of a scan, from the name and then from the text.
	// It is nil if the facility writes none.
	describes func(path string) bool
	// recognises tells its scans from others. Description is "" if none was found.
	recognises func(f *folder, description string) bool
	open       func(o *opener, f *folder, description string) (*parts, error)
}

// find takes a folder, a pattern, or the description in a folder.
func (layout facility) find(t *target) ([]candidate, error) {
	if t.kind == aFile && t.format == nil && layout.describes != nil && layout.describes(t.path) {
		return []candidate{{open: func(o *opener) (*parts, error) {
			f, err := openListing(location{kind: aFolder, path: filepath.Dir(t.path)}, t.options)
			if err != nil {
				return nil, err
			}
			return layout.parts(o, f, t.path)
		}}}, nil
	}
	if t.format != framesFormat {
		return nil, nil
	}
	f, err := t.frames()
	if err != nil {
		return nil, nil //nolint:nilerr // it shows when the folder is opened as a plain one
	}
	description := f.description(layout.describes)
	if !layout.recognises(f, description) {
		return nil, nil
	}
	return []candidate{{open: func(o *opener) (*parts, error) { return layout.parts(o, f, description) }}}, nil
}

func (layout facility) parts(o *opener, f *folder, description string) (*parts, error) {
	if description != "" {
		o.scan.Files = append(o.scan.Files, description)
		f.others = slices.DeleteFunc(f.others, func(path string) bool { return path == description })
	}
	return layout.open(o, f, description)
}

// description returns the file that describes the projections, or "". Among several, only one whose name starts
// theirs counts.
func (f *folder) description(describes func(path string) bool) string {
	if describes == nil {
		return ""
	}
	projection := f.projections.files[0].path
	files := slices.DeleteFunc(slices.Clone(f.beside), func(path string) bool { return !describes(path) })
	if len(files) > 1 {
		files = slices.DeleteFunc(files, func(path string) bool {
			return !strings.HasPrefix(filepath.Base(projection), strings.TrimSuffix(stem(path), "_log"))
		})
	}
	if len(files) != 1 {
		return ""
	}
	return files[0]
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// textWith returns the text of a regular file that has one of some endings, or "".
func textWith(path string, endings ...string) string {
	if !slices.Contains(endings, strings.ToLower(filepath.Ext(path))) || !isRegular(path) {
		return ""
	}
	text, _ := textfile.Read(path) // what is not text describes nothing
	return text
}

// record is the lines of a description that give a name and a value. Names match in any case and with any spacing.
type record map[string]string

func canonical(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), "")) }

// parseRecord cuts each line at the first of some separators. The first line with a name counts.
func parseRecord(text, separators string) record {
	r := record{}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		at := strings.IndexAny(line, separators)
		if at >= 0 && r[canonical(line[:at])] == "" {
			r[canonical(line[:at])] = strings.TrimSpace(line[at+1:])
		}
	}
	return r
}

// number returns a value, if it is a number. Beamlines write no thousands separators.
func (r record) number(name string) (float64, bool) {
	x, err := units.ParseNumber(strings.Replace(r[canonical(name)], ",", ".", 1))
	return x, err == nil
}

// positive returns a value if it is above 0, and else 0.
func (r record) positive(name string) float64 {
	x, _ := r.number(name)
	return max(x, 0)
}

// count returns a value if it could count frames, and else 0.
func (r record) count(name string) int {
	if x := r.positive(name); x == math.Trunc(x) && x <= math.MaxInt32 {
		return int(x)
	}
	return 0
}

// statePixelSize records a size at the sample, in cm, unless it is 0.
func (o *opener) statePixelSize(size float64, source string) {
	if size > 0 {
		o.scan.PixelSize, o.scan.PixelSizeSource = units.Tidy(size), source
	}
}

// inDegrees returns the part for angles that are known already.
func inDegrees(source string, values []float64) func() (angles.List, error) {
	return func() (angles.List, error) {
		return angles.List{Source: source, Values: values, Unit: angles.Degrees}, nil
	}
}

// evenly returns the part for the angles of that many views, from the first to the last.
func evenly(source string, first, last float64, views int) func() (angles.List, error) {
	values, step := make([]float64, views), (last-first)/float64(max(views-1, 1))
	for view := range values {
		values[view] = first + float64(float64(view)*step)
	}
	return inDegrees(fmt.Sprintf("%g to %g with both ends, %s", first, last, source), values)
}

// stateAngles gives way to a list that lies with the frames, which someone has put there on purpose.
func (s *parts) stateAngles(stated func() (angles.List, error)) {
	if s.angles == nil {
		s.angles = stated
	}
}
