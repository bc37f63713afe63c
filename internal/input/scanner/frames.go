package scanner

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/tomogl/tomogl/internal/notice"
)

// series is the TIFF files whose names are one prefix and a number.
type series struct {
	folder, prefix string
	digits         int
	paths          map[int]string
}

// findSeries returns the series of the first folder and prefix that have any frames.
func (s *Scan) findSeries(folders, prefixes []string) (series, error) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // a folder that the description names may have been left behind
		for _, prefix := range prefixes {
			if found, err := collect(folder, prefix, entries); err != nil || len(found.paths) > 0 {
				return found, err
			}
		}
	}
	return series{}, fmt.Errorf("%s describes frames named %sNNNN.tif, but %s has none: put them there as TIFF files", s.Path, prefixes[0], folders[0])
}

func collect(folder, prefix string, entries []os.DirEntry) (series, error) {
	found := series{folder: folder, prefix: prefix, paths: map[int]string{}}
	pattern, err := regexp.Compile(`(?i)^` + regexp.QuoteMeta(prefix) + `(\d{1,9})\.tiff?$`)
	if err != nil {
		return found, nil //nolint:nilerr // no file has a name that is not valid text
	}
	for _, entry := range entries {
		match := pattern.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		number, _ := strconv.Atoi(match[1]) // nine digits fit
		path := filepath.Join(folder, entry.Name())
		if other := found.paths[number]; other != "" {
			return found, fmt.Errorf("%s and %s are both frame %d: move one away", other, path, number)
		}
		found.paths[number], found.digits = path, len(match[1])
	}
	return found, nil
}

// first returns the number that the series counts from.
func (f series) first() int {
	if f.paths[0] != "" {
		return 0
	}
	return 1
}

func (f series) name(number int) string {
	return filepath.Join(f.folder, fmt.Sprintf("%s%0*d.tif", f.prefix, f.digits, number))
}

// takeFrames takes count frames, from the number first on. Each has its own
// angle, so a missing one is an error.
func (s *Scan) takeFrames(f series, first, count int) error {
	for number := first; number < first+count; number++ {
		if f.paths[number] == "" {
			return fmt.Errorf("%s describes %d frames, but %s is missing: the scan may be unfinished, or not fully copied", s.Path, count, f.name(number))
		}
		s.Frames = append(s.Frames, f.paths[number])
	}
	s.note("the projections are %s to %s, as %s says", s.Frames[0], filepath.Base(s.Frames[count-1]), filepath.Base(s.Path))
	switch extra := len(f.paths) - count; {
	case extra == 1 && f.paths[first+count] != "":
		s.note("left out, as the frame that closes the turn: %s", filepath.Base(f.paths[first+count]))
	case extra > 0:
		s.warn(notice.FilesLeftOut, "%s describes %d frames, so %d more of that name are left out: "+
			"to use them, name the frames by a pattern", s.Path, count, extra)
	}
	return nil
}
