package scanner

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/textfile"
	"github.com/tomogl/tomogl/internal/notice"
)

// nikonAngles uses the description's even steps, unless a list beside it shows
// that the stage took others.
func (s *Scan) nikonAngles(keys section) error {
	first, step := keys.number("InitialAngle"), keys.number("AngularStep")
	s.evenAngles(0-first, -step)
	s.AngleSource = "InitialAngle and AngularStep of " + s.Path + ", negated"
	path, turns, err := s.nikonList(keys.text("Name"))
	switch {
	case err != nil:
		return err
	case turns == nil && step == 0:
		return fmt.Errorf("%s: AngularStep is missing or 0, and no _ctdata.txt or .ang file beside it lists the angles", s.Path)
	case turns == nil:
		return nil
	}
	sense := listSense(path, turns, step)
	even := true
	for i, turn := range turns {
		// Lists have three decimals, and a stage that turns steadily jitters a little.
		even = even && math.Abs(float64(sense*turn)-float64(float64(i)*step)) <= 0.002+math.Abs(step)/10
	}
	if even {
		return nil
	}
	for i, turn := range turns {
		s.Angles[i] = 0 - (first + float64(sense*turn))
	}
	if s.AngleSource = path + ", from the negated InitialAngle on"; step != 0 {
		s.warn(notice.AngleList,
			"the angles in %s are not the even steps of %g degrees that %s states: the list is used",
			path, step, filepath.Base(s.Path))
	}
	return nil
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

// nikonList returns the first list that has an angle for each frame, as the
// turns since the first frame. They are nil if there is none.
func (s *Scan) nikonList(name string) (path string, turns []float64, err error) {
	names := slices.Compact([]string{filepath.Base(name), stem(s.Path)})
	var files []string
	for _, name := range names {
		files = append(files, name+"_ctdata.txt", name+".ang")
	}
	for _, file := range append(files, "_ctdata.txt") {
		path = filepath.Join(filepath.Dir(s.Path), file)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		text, err := textfile.Read(path)
		if err != nil {
			return path, nil, err
		}
		s.Files = append(s.Files, path)
		if turns = parseList(text); len(turns) == len(s.Frames) || len(turns) == len(s.Frames)+1 {
			return path, turns[:len(s.Frames)], nil
		}
		s.warn(notice.AngleList, "%s lists %d angles for %d frames, and is not used", path, len(turns), len(s.Frames))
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
