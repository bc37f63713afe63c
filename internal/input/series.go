package input

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// series is the files whose names differ only in their numbers.
type series struct {
	folder  string // relative to the input, or "."
	pattern string // the name, with * for each number
	files   []numbered
	// index is which of a name's numbers counts the frames, or -1 if none tells them all apart.
	index int
}

type numbered struct {
	path    string
	numbers []float64
}

// groupSeries sorts files into series, the longest first, each in numeric order.
// Root is the folder that the user named, or empty for a pattern.
func groupSeries(root string, paths []string) []*series {
	// A minus counts only after an underscore, since dashes also part words.
	number := regexp.MustCompile(`(_-)?\d+(\.\d+)?`)
	type likeness struct {
		folder, pattern string
		format          *format
		numbers         int
	}
	byName := map[likeness]*series{}
	for _, path := range paths {
		folder, name := ".", strings.TrimSuffix(path, filepath.Ext(path))
		if root != "" {
			folder, _ = filepath.Rel(root, filepath.Dir(path))
			name = filepath.Base(name)
		}
		file := numbered{path: path}
		pattern := number.ReplaceAllStringFunc(name, func(digits string) string {
			digits, underscore := strings.CutPrefix(digits, "_")
			value, _ := strconv.ParseFloat(digits, 64)
			file.numbers = append(file.numbers, value)
			return either(underscore, "_*", "*")
		})
		key := likeness{folder, pattern, formatByName(path), len(file.numbers)}
		if byName[key] == nil {
			byName[key] = &series{folder: folder, pattern: pattern + filepath.Ext(path)}
		}
		byName[key].files = append(byName[key].files, file)
	}
	all := slices.Collect(maps.Values(byName))
	for _, s := range all {
		s.sort()
	}
	slices.SortFunc(all, func(a, b *series) int {
		return cmp.Or(len(b.files)-len(a.files), strings.Compare(a.files[0].path, b.files[0].path))
	})
	return all
}

// sort finds the index and orders the files. Names may also hold dates or
// angles, so of the numbers that tell all files apart the densest one counts.
func (s *series) sort() {
	s.index = -1
	narrowest := math.Inf(1)
	for i := range s.files[0].numbers {
		values := s.column(i)
		slices.Sort(values)
		width := values[len(values)-1] - values[0]
		if slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }) {
			width = math.MaxFloat64
		}
		if len(slices.Compact(values)) == len(s.files) && width <= narrowest {
			s.index, narrowest = i, width
		}
	}
	slices.SortFunc(s.files, func(a, b numbered) int {
		if s.index >= 0 {
			return cmp.Compare(a.numbers[s.index], b.numbers[s.index])
		}
		return cmp.Or(slices.Compare(a.numbers, b.numbers), strings.Compare(a.path, b.path))
	})
}

func (s *series) column(i int) []float64 {
	values := make([]float64, len(s.files))
	for j, file := range s.files {
		values[j] = file.numbers[i]
	}
	return values
}

// indices returns each file's number, or nil if the series has no index.
func (s *series) indices() []float64 {
	if s.index < 0 {
		return nil
	}
	return s.column(s.index)
}

func (s *series) paths() []string {
	paths := make([]string, len(s.files))
	for i, file := range s.files {
		paths[i] = file.path
	}
	return paths
}

// String names the series by its first and last file.
func (s *series) String() string {
	if len(s.files) == 1 {
		return s.files[0].path
	}
	return fmt.Sprintf("%s to %s (%d files)", s.files[0].path, filepath.Base(s.files[len(s.files)-1].path), len(s.files))
}

// words returns the words of the series' folder and name, in lower case.
func (s *series) words() []string {
	folder := s.folder
	if folder == "." && filepath.Dir(s.pattern) != "." {
		folder = filepath.Base(filepath.Dir(s.pattern))
	}
	name := folder + "/" + strings.TrimSuffix(filepath.Base(s.pattern), filepath.Ext(s.pattern))
	name = regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "$1 $2")
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
}

// wordsBeyond returns the series' words without those of the projections, which name the sample.
func (s *series) wordsBeyond(projections *series) string {
	words := s.words()
	if projections != nil {
		for _, word := range projections.words() {
			if i := slices.Index(words, word); i >= 0 {
				words = slices.Delete(words, i, i+1)
			}
		}
	}
	return strings.Join(words, " ")
}

func hasWord(words, pattern string) bool {
	return regexp.MustCompile(`\b(` + pattern + `)\b`).MatchString(words)
}

// role tells from its name what a series shows.
func (s *series) role(projections *series) role {
	switch words := s.wordsBeyond(projections); {
	case hasWord(words, `\w*corr\w*|norm\w*`):
		return roleProjection
	case hasWord(words, `\w*dark\w*|\w*drk|dc|di|df`):
		return roleDark
	case hasWord(words, `\w*flat\w*|white\w*|bright\w*|refs?|refhst|references?|obs?|open ?beams?|io|ff|\w*bak|bg|bkg`):
		return roleFlat
	}
	return roleProjection
}

// gaps words the numbers that are missing from a rising list of whole numbers.
// The usual step need not be 1.
func gaps(numbers []float64) (missing []string) {
	steps, usual := map[float64]int{}, 0.0
	for i := 1; i < len(numbers); i++ {
		step := numbers[i] - numbers[i-1]
		if step != math.Trunc(step) {
			return nil
		}
		if steps[step]++; steps[step] > steps[usual] || steps[step] == steps[usual] && step < usual {
			usual = step
		}
	}
	for i := 1; i < len(numbers); i++ {
		switch from, to := numbers[i-1]+usual, numbers[i]-usual; {
		case from == to:
			missing = append(missing, fmt.Sprintf("%.0f", from))
		case from < to:
			missing = append(missing, fmt.Sprintf("%.0f to %.0f", from, to))
		}
	}
	return missing
}
