package scanner

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/notice"
)

// nikonAngles uses the description's even steps, unless a list beside it shows
// that the stage took others and the description does not turn it down.
func (s *Scan) nikonAngles(keys, reconstruction section) error {
	const useList = "AngleFile_Use"
	first, step := keys.number("InitialAngle"), keys.number("AngularStep")
	s.evenAngles(0-first, -step)
	s.AngleSource = "InitialAngle and AngularStep of " + s.Path + ", negated"
	if reconstruction.is(useList, "false") && step != 0 {
		return nil
	}
	path, turns, err := s.firstList(s.nikonLists(nikonName(keys))...)
	switch {
	case err != nil:
		return err
	case turns == nil && step == 0:
		return fmt.Errorf("%s: AngularStep is missing or 0, and no _ctdata.txt or .ang file beside it lists the angles", s.Path)
	case turns == nil && reconstruction.is(useList, "true"):
		s.warn(notice.AngleList, "%s asks for a list of angles (%s), and none beside it fits: its even steps are used, "+
			"unless --angles names a list",
			s.Path, useList)
		return nil
	case turns == nil:
		return nil
	}
	sense := listSense(path, turns, step)
	if even(turns, sense*step) {
		return nil
	}
	for i, turn := range turns {
		s.Angles[i] = 0 - (first + float64(sense*turn))
	}
	s.AngleSource = path + ", from the negated InitialAngle on"
	if step != 0 && !reconstruction.is(useList, "true") {
		s.warn(notice.AngleList,
			"the angles in %s are not the even steps of %g degrees that %s states: the list is used, unless --angles is given",
			path, step, filepath.Base(s.Path))
	}
	return nil
}

// even reports whether a list has the given steps. Lists have three decimals, and a stage that turns steadily jitters
// a little.
func even(turns []float64, step float64) bool {
	for i, turn := range turns {
		if math.Abs(turn-float64(float64(i)*step)) > 0.002+math.Abs(step)/10 {
			return false
		}
	}
	return true
}

// listSense returns 1 if a list counts as AngularStep does, else -1. An .ang
// file usually counts the other way.
func listSense(path string, turns []float64, step float64) float64 {
	backwards := slices.Clone(turns)
	slices.Reverse(backwards)
	switch {
	case step != 0 && slices.IsSorted(turns):
		return math.Copysign(1, step)
	case step != 0 && slices.IsSorted(backwards):
		return -math.Copysign(1, step)
	case strings.HasSuffix(path, ".ang"):
		return -1
	}
	return 1
}

// nikonLists returns the names that a list of angles may have.
func (s *Scan) nikonLists(name string) (files []string) {
	for _, name := range slices.Compact([]string{filepath.Base(name), stem(s.Path)}) {
		files = append(files, name+"_ctdata.txt", name+".ang")
	}
	return append(files, "_ctdata.txt")
}

// firstList returns the first of some lists beside the description that has an angle for each frame, as the
// turns since the first frame. They are nil if there is none.
func (s *Scan) firstList(files ...string) (path string, turns []float64, err error) {
	for _, file := range files {
		path, text, err := s.beside(file)
		if err != nil {
			return path, nil, err
		}
		if path == "" {
			continue
		}
		s.Files = append(s.Files, path)
		if turns = parseList(text); len(turns) == len(s.Frames) || len(turns) == len(s.Frames)+1 {
			return path, turns[:len(s.Frames)], nil
		}
		s.warn(notice.AngleList, "%s lists %d angles for %d frames, and is not used: give --angles if the steps were uneven",
			path, len(turns), len(s.Frames))
	}
	return "", nil, nil
}

// parseList reads lines that start with a frame's number and its angle, and
// returns the turn since the first. The list is the last run of consecutive
// numbers, since a header has lines of numbers too.
func parseList(text string) (turns []float64) {
	var number, angle float64 // of the line before
	for line := range strings.Lines(text) {
		fields := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n:;", r) })
		if len(fields) > 0 && (len(fields) == 1 || strings.HasSuffix(fields[0], ",")) {
			fields = strings.Split(strings.Join(fields, ""), ",")
		}
		if len(fields) < 2 {
			continue
		}
		n, isNumber := parseNumber(fields[0])
		a, isAngle := parseNumber(fields[1])
		switch {
		case !isNumber || !isAngle:
			continue
		case turns != nil && n == number+1:
			turns = append(turns, turns[len(turns)-1]+math.Remainder(a-angle, 360))
		default:
			turns = []float64{0}
		}
		number, angle = n, a
	}
	return turns
}
