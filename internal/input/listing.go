package input

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/tiff"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// listing is the files of a folder and its sub-folders, or those that match a pattern.
type listing struct {
	location
	options    Options
	series     []*series
	angleFiles []string
	others     []string // files that are no frames, beside the frames
	volumes    []string // the series that tomogl reconstructed, in words
}

func list(l location, options Options) (*listing, error) {
	paths, root, err := expand(l)
	if err != nil {
		return nil, err
	}
	result := &listing{location: l, options: options}
	angleFile := regexp.MustCompile(`(?i)(^|[^a-z])(angles?|thetas?)([^a-z].*)?\.(txt|csv|tsv|dat|npy)$|\.(raw)?tlt$`)
	var frames []string
	for _, path := range paths {
		name, named := filepath.Base(path), formatByName(path)
		switch {
		case hidden(path):
			result.others = append(result.others, path)
		case angleFile.MatchString(name) && (named != npyFormat || !strings.ContainsAny(name, "0123456789")):
			result.angleFiles = append(result.angleFiles, path)
		case named != nil && named.asFrames && !named.lastResort,
			named == rawFormat && options.Shape != "",
			l.kind == aPattern && !strings.HasSuffix(l.path, "*"): // the user chose the ending
			frames = append(frames, path)
		default:
			result.others = append(result.others, path)
		}
	}
	result.series = groupSeries(root, frames)
	if !slices.ContainsFunc(result.series, func(s *series) bool { return s.role(nil) == roleProjection }) {
		result.others = slices.DeleteFunc(result.others, func(path string) bool {
			named := formatByName(path)
			isFrame := !hidden(path) && (named != nil && named.asFrames || named == nil && isDICOMImage(path))
			if isFrame {
				frames = append(frames, path)
			}
			return isFrame
		})
		result.series = groupSeries(root, frames)
	}
	if len(frames) == 0 {
		formats := formatNames(func(f *format) bool { return f.asFrames })
		remedy := either(len(paths) == 0, "", ", only "+some(paths)+": name the file to read")
		return nil, fmt.Errorf("%s holds no %s frames%s", l.path, formats, remedy)
	}
	result.passOverVolumes()
	return result, result.orderDICOM()
}

// passOverVolumes drops the series that tomogl reconstructed, unless there is nothing else to read.
func (l *listing) passOverVolumes() {
	var others []*series
	var volumes []string
	for _, s := range l.series {
		if len(l.series) > 1 && reconstructed(s.files[0].path) {
			volumes = append(volumes, s.String())
		} else {
			others = append(others, s)
		}
	}
	if others != nil {
		l.series, l.volumes = others, volumes
	}
}

func reconstructed(path string) bool {
	if formatByName(path) == tiffFormat { // which spares searching through another program's large file
		if file, err := store.Stat(path); err != nil || !tiff.IsOurs(file) {
			return false
		}
	}
	description, ours := output.Describe(path)
	return ours && (description.Reconstructed || description.Prepared)
}

// glob is [filepath.Glob], for which folders that exist under the very name are no patterns. If nothing matches,
// brackets in the rest are not either.
func glob(pattern string) ([]string, error) {
	folder := filepath.Dir(pattern)
	for !isFolder(folder) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	rest, inside := strings.CutPrefix(filepath.Clean(pattern), folder)
	if !inside || !strings.ContainsAny(folder, "*?[") {
		folder, rest = "", pattern
	}
	folder = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(folder)
	paths, err := filepath.Glob(folder + rest)
	if paths == nil {
		return filepath.Glob(folder + strings.ReplaceAll(rest, "[", "[[]"))
	}
	return paths, err
}

// expand returns the files that a folder or pattern stands for, and the folder.
func expand(l location) (paths []string, root string, err error) {
	if l.kind == aPattern {
		if paths, err = glob(l.path); err != nil {
			return nil, "", fmt.Errorf("%s: %w", l.path, err)
		}
		if paths = slices.DeleteFunc(paths, isFolder); len(paths) == 0 {
			return nil, "", fmt.Errorf("no file matches the pattern %s", l.path)
		}
		return paths, "", nil
	}
	paths, folders, err := readFolder(l.path)
	for _, folder := range folders {
		if !hidden(folder) {
			inside, _, _ := readFolder(folder) // one that cannot be read, such as lost+found, holds no part of the scan
			paths = append(paths, inside...)
		}
	}
	return paths, l.path, err
}

func readFolder(folder string) (files, folders []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if entry.IsDir() || entry.Type()&os.ModeSymlink != 0 && isFolder(path) {
			folders = append(folders, path)
		} else {
			files = append(files, path)
		}
	}
	return files, folders, err
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// findProjections returns the series that is the scan itself.
func (l *listing) findProjections() (*series, error) {
	candidates := l.series
	// Each test narrows the choice, unless it would leave only a few stray images.
	for _, test := range []struct {
		keep  func(*series) bool
		least int // frames
	}{
		{func(s *series) bool { return s.role(nil) == roleProjection }, min(len(l.series[0].files)/4, 8)},
		{func(s *series) bool { return s.folder == "." }, 8},
		{func(s *series) bool {
			return !hasWord(s.wordsBeyond(nil), `rec|recons?|reconstruct\w*|slices?|out|output`)
		}, 8},
		{func(s *series) bool { return hasWord(s.wordsBeyond(nil), `proj\w*|radios?|tomo|raw`) }, len(l.series[0].files) / 2},
	} {
		kept := slices.DeleteFunc(slices.Clone(candidates), func(s *series) bool { return !test.keep(s) })
		if len(kept) > 0 && l.countFrames(kept[0]) >= min(test.least, len(candidates[0].files)) {
			candidates = kept
		}
	}
	best := candidates[0]
	rivals := []string{best.String()}
	for _, s := range candidates[1:] {
		if 2*len(s.files) > len(best.files) && s.role(best) == roleProjection {
			rivals = append(rivals, s.String())
		}
	}
	if len(rivals) > 1 {
		return nil, fmt.Errorf("%s holds several series of frames: %s; choose one with a pattern in quotes, such as %s", l.path, some(rivals), l.patternFor(best))
	}
	if best.index < 0 && len(best.files) > 1 && l.kind == aFolder {
		return nil, fmt.Errorf("%s: no one number in the names tells the frames apart, so they may be of several scans; choose with a pattern in quotes, or take them all with %s",
			best, l.patternFor(best))
	}
	return best, nil
}

// countFrames estimates the number of frames in a series, whose files may be stacks.
func (l *listing) countFrames(s *series) int {
	a, err := new(opener).openArray(location{path: s.files[0].path}, l.options)
	if err != nil {
		return len(s.files) // the error shows if the series is used
	}
	return len(s.files) * a.Shape[0]
}

func (l *listing) patternFor(s *series) string {
	if l.kind == aPattern {
		return quote(s.pattern)
	}
	return quote(filepath.Join(l.path, s.folder, s.pattern))
}
