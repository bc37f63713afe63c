package input

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/notice"
)

// catalogue is what an HDF5 or MATLAB file holds, for messages that help the user to name its parts.
type catalogue struct {
	path    string
	entries []hdf5.Entry
}

func catalogueOf(f *hdf5.File) catalogue { return catalogue{f.Path, f.Walk()} }

// shown is the most datasets that a message lists.
const shown = 10

// longAxes returns the lengths of a dataset's axes, without those of length 1.
func longAxes(e hdf5.Entry) []int64 {
	return slices.DeleteFunc(slices.Clone(e.Shape), func(n int64) bool { return n == 1 })
}

func samples(e hdf5.Entry) float64 {
	product := 1.0
	for _, n := range e.Shape {
		product *= float64(n)
	}
	return product
}

func (c catalogue) where(keep func(hdf5.Entry) bool) []hdf5.Entry {
	kept := slices.DeleteFunc(slices.Clone(c.entries), func(e hdf5.Entry) bool { return !keep(e) })
	slices.SortStableFunc(kept, func(a, b hdf5.Entry) int { return cmp.Compare(samples(b), samples(a)) })
	return kept
}

// images returns the stacks and images, the largest first.
func (c catalogue) images() []hdf5.Entry {
	return c.where(func(e hdf5.Entry) bool { return len(longAxes(e)) >= 2 })
}

// matching returns the datasets whose paths match a pattern.
func (c catalogue) matching(pattern string) (paths []string) {
	for _, e := range c.entries {
		for _, p := range e.Paths {
			if matched, _ := path.Match(pattern, p); matched { // a bad pattern matches nothing
				paths = append(paths, p)
			}
		}
	}
	return paths
}

// seriesOf is [groupSeries] for datasets, in whose names a point starts no ending.
func seriesOf(paths []string) []*series {
	ended := make([]string, len(paths))
	for i, p := range paths {
		ended[i] = p + "."
	}
	all := groupSeries("", ended)
	for _, s := range all {
		s.pattern = strings.TrimSuffix(s.pattern, ".")
		for i := range s.files {
			s.files[i].path = strings.TrimSuffix(s.files[i].path, ".")
		}
	}
	return all
}

// joined returns the catalogue in which each series of like frames or single numbers is one entry, under its pattern.
func (c catalogue) joined() catalogue {
	const fewest = 3
	single := map[string]hdf5.Entry{}
	for _, e := range c.entries {
		if axes := len(longAxes(e)); e.Err == nil && (axes == 0 || axes == 2) {
			single[e.Paths[0]] = e
		}
	}
	gone := map[string]bool{}
	var series []hdf5.Entry
	for _, s := range seriesOf(slices.Collect(maps.Keys(single))) {
		first := single[s.files[0].path]
		if len(s.files) < fewest || slices.ContainsFunc(s.paths(), func(p string) bool { return !slices.Equal(single[p].Shape, first.Shape) }) {
			continue
		}
		for _, p := range s.paths() {
			gone[p] = true
		}
		shape := append([]int64{int64(len(s.files))}, longAxes(first)...)
		series = append(series, hdf5.Entry{Paths: []string{s.pattern}, Shape: shape, Type: first.Type})
	}
	return catalogue{c.path, append(c.where(func(e hdf5.Entry) bool { return !gone[e.Paths[0]] }), series...)}
}

func (c catalogue) lists() []hdf5.Entry {
	return c.where(func(e hdf5.Entry) bool { return len(longAxes(e)) == 1 })
}

// list words entries as further lines of a message.
func (c catalogue) list(entries []hdf5.Entry) string {
	if len(entries) == 0 {
		return " It has none."
	}
	text := " It has:"
	for _, e := range entries[:min(len(entries), shown)] {
		shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(e.Shape), "[]"), " ", " x ")
		text += fmt.Sprintf("\n  %s  %s %v", e.Paths[0], shape, e.Type)
	}
	if len(entries) > shown {
		text += fmt.Sprintf("\n  and %d more", len(entries)-shown)
	}
	return text
}

// warnOfUnused names the flags that would complete an image to a scan.
func (o *opener) warnOfUnused(c catalogue, object string, inUse Options) {
	if strings.ContainsAny(object, wildcards) {
		c = c.joined()
	}
	for _, image := range c.images() {
		if !slices.Contains(image.Paths, object) {
			continue
		}
		if flags := c.flagsFor(image, inUse); flags != "" {
			o.warn(notice.UnusedData,
				"%s has datasets that seem to belong to this scan, and are not used; to use them add%s", c.path, flags)
		}
	}
}

// nearest returns the path among entries that matches pattern and has the most words in common with image's.
func nearest(image hdf5.Entry, entries []hdf5.Entry, pattern string) string {
	matches, best, most := regexp.MustCompile("(?i)"+pattern), "", -1
	for _, e := range entries {
		for _, p := range e.Paths {
			common := 0
			for word := range strings.SplitSeq(p, "/") {
				if slices.Contains(strings.Split(image.Paths[0], "/"), word) {
					common++
				}
			}
			if matches.MatchString(p) && common > most && !slices.Contains(image.Paths, p) {
				best, most = p, common
			}
		}
	}
	return best
}

// perFrame returns the lists that have an entry for each of an image's frames.
func (c catalogue) perFrame(image hdf5.Entry) []hdf5.Entry {
	return slices.DeleteFunc(c.lists(), func(e hdf5.Entry) bool { return longAxes(e)[0] != longAxes(image)[0] })
}

func (c catalogue) keysFor(image hdf5.Entry) string {
	return nearest(image, c.perFrame(image), `(image_?keys?|/keys?|frame_?types?)$`)
}

func (c catalogue) anglesFor(image hdf5.Entry) string {
	return nearest(image, c.perFrame(image), `(angle|theta|omega|rot)[^/]*(/value|/data)?$`)
}

// flagsFor returns the flags that seem to complete an image to a scan, but for those that are given.
func (c catalogue) flagsFor(image hdf5.Entry, given Options) string {
	frame := image.Shape[len(image.Shape)-2:]
	alike := slices.DeleteFunc(c.images(), func(e hdf5.Entry) bool { return !slices.Equal(e.Shape[len(e.Shape)-2:], frame) })
	var flags string
	for _, flag := range []struct{ name, given, object string }{
		{"keys", given.Keys, c.keysFor(image)},
		{"angles", given.Angles, c.anglesFor(image)},
		{"flats", given.Flats, nearest(image, alike, `flat|white|bright|open_?beam|/refs?\b`)},
		{"darks", given.Darks, nearest(image, alike, `dark`)},
	} {
		if flag.object != "" && flag.given == "" {
			flags += fmt.Sprintf(" --%s %s", flag.name, quote(c.path+":"+flag.object))
		}
	}
	return flags
}

// quote makes a name one word for a shell.
func quote(name string) string {
	if strings.ContainsAny(name, " \t\"'$&;()<>|*?[]#`!") {
		return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return name
}

// unrecognised returns the error for a file of unknown layout.
func (c catalogue) unrecognised() error {
	c = c.joined()
	images := c.images()
	text := c.path + " has no layout that tomogl knows: name the stack of frames as FILE:/path." + c.list(images)
	// The largest that can be read is likely, unless only a smaller one has angles.
	images = slices.DeleteFunc(images, func(e hdf5.Entry) bool { return len(longAxes(e)) > 3 })
	if len(images) > 0 {
		likely := images[max(0, slices.IndexFunc(images, func(e hdf5.Entry) bool { return c.anglesFor(e) != "" }))]
		text += fmt.Sprintf("\nThe likely input and flags are:\n  %s%s",
			quote(c.path+":"+likely.Paths[0]), c.flagsFor(likely, Options{}))
	}
	// A lost stack of frames is most likely behind a link named data.
	broken := c.where(func(e hdf5.Entry) bool { return e.Err != nil })
	if i := slices.IndexFunc(broken, func(e hdf5.Entry) bool { return strings.HasSuffix(e.Paths[0], "/data") }); len(broken) > 0 {
		text += fmt.Sprintf("\nIt has %d broken link(s), such as this:\n  %v", len(broken), broken[max(i, 0)].Err)
	}
	return errors.New(text)
}
