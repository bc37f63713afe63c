package input

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// framesFormat is any folder or pattern of files that each hold some frames.
var framesFormat = &format{
	holds: func(location) bool { return true },
	array: func(o *opener, t *target) (*store.Array, error) {
		s, err := o.openFolder(t)
		if err != nil {
			return nil, err
		}
		return s.frames()
	},
	scan:       (*opener).openFolder,
	references: (*opener).openReferenceFolder,
}

// folder is a listing whose projections have been found.
type folder struct {
	*listing
	projections *series
	beside      []string     // the files with them, or in the named folder, that are no arrays
	frames      *store.Array // the projections, once they are open
	// anglesByName is set if each file's name gives its angle, so that a gap in the numbers does no harm.
	anglesByName bool
}

func openListing(at location, options Options) (*folder, error) {
	l, err := list(at, options)
	if err != nil {
		return nil, err
	}
	projections, err := l.findProjections()
	if err != nil {
		return nil, err
	}
	beside := slices.Clone(l.others)
	if at.kind == aPattern {
		beside, _, _ = readFolder(filepath.Dir(projections.files[0].path)) // the pattern has just read it
	}
	beside = slices.DeleteFunc(beside, func(path string) bool {
		return hidden(path) || formatByName(path) != nil || !l.near(path, projections)
	})
	return &folder{listing: l, projections: projections, beside: slices.Clone(beside)}, nil
}

func (o *opener) openFolder(t *target) (*parts, error) {
	f, err := t.frames()
	if err != nil {
		return nil, err
	}
	return o.folderParts(f)
}

// folderParts opens a folder's projections, and finds their flats, darks and angles.
func (o *opener) folderParts(f *folder) (s *parts, err error) {
	l, projections := f.listing, f.projections
	if f.frames, err = o.openFrames(l.path, projections.paths(), l.options); err != nil {
		return nil, err
	}
	s = &parts{frames: opened(f.frames)}
	o.takePixel(f.frames)
	o.note("the projections are " + projections.String())
	byRole := map[role][]*series{}
	for _, other := range l.series {
		if other != projections {
			byRole[other.role(projections)] = append(byRole[other.role(projections)], other)
		}
	}
	if all := byRole[roleFlat]; all != nil {
		s.flats = func() ([]flats, error) { return o.openGroups(roleFlat, all, projections, o.options) }
	}
	if all := byRole[roleDark]; all != nil {
		s.darks = func() (*store.Array, error) {
			groups, err := o.openGroups(roleDark, all, projections, o.options)
			if err != nil {
				return nil, err
			}
			return groups[0].frames, nil
		}
	}
	if s.angles = o.anglesIn(l, projections); s.angles == nil && len(projections.files) == 1 {
		s.angles = o.ownAngles(projections.files[0].path)
	}
	o.reportStrays(l, projections, byRole[roleProjection])
	if !f.anglesByName {
		err = o.reportGaps(projections, slices.Concat(byRole[roleFlat], byRole[roleDark]))
	}
	return s, err
}

// abridged returns the first warning with each code, and how many more the named stack gave.
func abridged(name string, warnings []notice.Warning) (kept []notice.Warning) {
	for len(warnings) > 0 {
		first, all := warnings[0], len(warnings)
		warnings = slices.DeleteFunc(warnings, func(w notice.Warning) bool { return w.Code == first.Code })
		kept = append(kept, first)
		if more := all - len(warnings) - 1; more > 0 {
			kept = append(kept, first.Code.Warningf("%s gave %d more warnings like the last", name, more))
		}
	}
	return kept
}

// openFrames joins files into one stack.
func (o *opener) openFrames(name string, paths []string, options Options) (*store.Array, error) {
	// These describe the stack, and say nothing for a frame that looks like colour.
	options.Axes, options.volume = "", false
	parts, errs := make([]*store.Array, len(paths)), make([]error, len(paths))
	err := store.For(o.ctx, o.options.Threads, len(paths), func(_, i int) error {
		parts[i], errs[i] = o.openArray(location{path: paths[i]}, options)
		return errs[i]
	})
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, errs[i] // the first in order, whichever failed first in time
	}
	if err != nil {
		return nil, err
	}
	joined, err := store.Join(name, parts)
	if err == nil && len(joined.Warnings) > shown {
		joined.Warnings = abridged(name, joined.Warnings)
	}
	return joined, err
}

// openGroups opens series of flats or darks. Flats are grouped by when they were taken.
func (o *opener) openGroups(what role, all []*series, projections *series, options Options) ([]flats, error) {
	// ESRF keeps its averaged frames beside the single ones and their sum.
	averaged := func(s *series) bool {
		return strings.Contains(s.pattern, "HST") || filepath.Base(s.pattern) == "dark.edf"
	}
	if slices.ContainsFunc(all, averaged) {
		all = slices.DeleteFunc(slices.Clone(all), func(s *series) bool { return !averaged(s) })
	}
	paths := map[int][]string{}
	for _, s := range all {
		o.note(fmt.Sprintf("the %s are %s", what, s))
		when := func(numbered) int { return 0 }
		if what == roleFlat {
			when = s.timing(projections)
		}
		for _, file := range s.files {
			paths[when(file)] = append(paths[when(file)], file.path)
		}
	}
	var groups []flats
	for _, after := range slices.Sorted(maps.Keys(paths)) {
		frames, err := o.openFrames(paths[after][0]+either(len(paths[after]) > 1, " and others", ""), paths[after], options)
		if err != nil {
			return nil, err
		}
		groups = append(groups, flats{frames: frames, after: after})
	}
	return groups, nil
}

// timing returns a function that tells how many views came before a flat of the series.
func (s *series) timing(projections *series) func(numbered) int {
	var views []float64
	if projections != nil {
		views = projections.indices()
	}
	viewsBefore := func(number float64) int {
		n, _ := slices.BinarySearch(views, number)
		return n
	}
	switch words := s.wordsBeyond(projections); {
	case hasWord(words, `after\w*|\w*after|post\w*|end|final|last`) || strings.HasSuffix(s.folder, "s2"): // flats2
		return func(numbered) int { return atEnd }
	case hasWord(words, `ref`) && formatByName(s.pattern) == edfFormat && views != nil && len(s.files[0].numbers) > 0:
		// ESRF's names end in the view at which the flat was taken.
		return func(file numbered) int { return viewsBefore(file.numbers[len(file.numbers)-1]) }
	case s.namedAsAtALS() && views != nil:
		// So do the ALS's, but there the last view's number marks the flats after it.
		return func(file numbered) int {
			if before := viewsBefore(file.numbers[len(file.numbers)-1]); before < len(views)-1 {
				return before
			}
			return atEnd
		}
	case s.sharesCounter(views):
		return func(file numbered) int { return viewsBefore(file.numbers[s.index]) }
	}
	return func(numbered) int { return 0 }
}

// sharesCounter reports whether the series has none of the projections' numbers,
// as when one counter numbers all the frames of a scan.
func (s *series) sharesCounter(views []float64) bool {
	return views != nil && s.index >= 0 && !slices.ContainsFunc(s.indices(), func(number float64) bool {
		_, found := slices.BinarySearch(views, number)
		return found
	})
}

// openReferenceFolder opens the folder or pattern of --flats or --darks. Where
// some of its names say what they are, only those count.
func (o *opener) openReferenceFolder(t *target, what role) ([]flats, error) {
	l, err := list(t.location, t.options)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(slices.Clone(l.series), func(s *series) bool { return s.role(nil) != what })
	if len(chosen) == 0 {
		chosen = l.series
	}
	var strays []string
	for _, s := range l.series {
		if !slices.Contains(chosen, s) {
			strays = append(strays, s.String())
		}
	}
	if strays != nil {
		o.note(fmt.Sprintf("left out of the %s: %s", what, some(strays)))
	}
	return o.openGroups(what, chosen, nil, t.options)
}

// anglesIn returns how to read the angle file that lies with the frames, or nil.
func (o *opener) anglesIn(l *listing, projections *series) func() (angles.List, error) {
	files := slices.DeleteFunc(slices.Clone(l.angleFiles), func(path string) bool { return !l.near(path, projections) })
	if len(files) == 0 {
		return nil
	}
	return func() (angles.List, error) {
		if len(files) > 1 {
			return angles.List{}, fmt.Errorf("%s has several angle files (%s): choose one with --angles", l.path, some(files))
		}
		return o.readList(location{path: files[0]})
	}
}

// near reports whether a file lies in the named folder itself, or with the projections.
func (l *listing) near(path string, projections *series) bool {
	folder := filepath.Dir(path)
	return folder == filepath.Clean(l.path) || folder == filepath.Dir(projections.files[0].path)
}

// reportStrays names the files that are not used. Images among them deserve a warning.
func (o *opener) reportStrays(l *listing, projections *series, unused []*series) {
	if l.volumes != nil {
		o.note("passed over, as tomogl's own slices: " + some(l.volumes))
	}
	var strays []string
	for _, s := range unused {
		strays = append(strays, s.String())
	}
	for _, path := range l.others {
		if l.near(path, projections) {
			strays = append(strays, filepath.Base(path))
		}
	}
	switch text := "left out, as not part of the series: " + some(strays); {
	case len(unused) > 0:
		o.warn(notice.FilesLeftOut, "%s; if they are the scan, name them by a pattern", text)
	case len(strays) > 0:
		o.note(text)
	}
}

// reportGaps warns of numbers that neither the projections nor the flats and darks among them have.
// It refuses a volume, whose later slices would move up.
func (o *opener) reportGaps(projections *series, references []*series) error {
	numbers := projections.indices()
	if numbers == nil {
		if len(projections.files) > 1 {
			o.warn(notice.FrameOrder,
				"no one number in the names tells the frames apart: they are ordered by all their numbers, from the left; "+
					"if that is not the order of the angles, rename them, or list their angles with --angles FILE")
		}
		return nil
	}
	all := slices.Clone(numbers)
	for _, s := range references {
		if s.sharesCounter(numbers) {
			all = append(all, slices.DeleteFunc(s.indices(), func(n float64) bool { return n < numbers[0] || n > numbers[len(numbers)-1] })...)
		}
	}
	slices.Sort(all)
	if missing := gaps(slices.Compact(all)); missing != nil && o.options.volume {
		return fmt.Errorf("%s has a gap in its numbers, missing %s: restore those slices, or name a pattern of files without a gap",
			o.input.path, some(missing))
	} else if missing != nil {
		o.warn(notice.FrameGap, "%s has a gap in its numbers, missing %s: a range of angles is spread over "+
			"the frames that are there, so if frames were lost, list the angles with --angles FILE",
			o.input.path, some(missing))
	}
	return nil
}
