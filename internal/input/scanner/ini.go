package scanner

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ini is a file of [sections] with KEY=VALUE lines. Names match in any case and
// with any spacing, which change between versions of the scanners' software.
type ini struct {
	path     string
	sections map[string]map[string][]entry
	// err is the first fault met in reading values, so that many can be read before one check.
	err error
}

type entry struct {
	text string
	line int
}

func canonical(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), "")) }

func parseINI(path, text string) *ini {
	file := &ini{path: path, sections: map[string]map[string][]entry{}}
	keys := map[string][]entry{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if name, _, closed := strings.Cut(line, "]"); closed && strings.HasPrefix(name, "[") {
			if name = canonical(name[1:]); file.sections[name] == nil {
				file.sections[name] = map[string][]entry{}
			}
			keys = file.sections[name]
		} else if key, value, ok := strings.Cut(line, "="); ok {
			keys[canonical(key)] = append(keys[canonical(key)], entry{strings.Trim(value, " \t\""), i + 1})
		}
	}
	return file
}

// fail records a fault, unless there is one already.
func (f *ini) fail(format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf("%s: %s", f.path, fmt.Sprintf(format, args...))
	}
}

// section is the keys under one heading.
type section struct {
	*ini
	keys map[string][]entry
}

func (f *ini) section(name string) section { return section{f, f.sections[canonical(name)]} }

// holding returns the first of some keys that the file has, and a section with it, of which the named one comes first.
// Without any, it returns the first key and that section.
func (f *ini) holding(preferred string, keys ...string) (section, string) {
	names := append([]string{preferred}, slices.Sorted(maps.Keys(f.sections))...)
	for _, key := range keys {
		for _, name := range names {
			if f.section(name).has(key) {
				return f.section(name), key
			}
		}
	}
	return f.section(preferred), keys[0]
}

func (s section) entry(key string) entry {
	all := s.keys[canonical(key)]
	if all == nil {
		return entry{}
	}
	for _, other := range all[1:] {
		if other.text != all[0].text {
			s.fail("%s is %q in line %d and %q in line %d: keep one", key, all[0].text, all[0].line, other.text, other.line)
		}
	}
	return all[0]
}

// text returns a key's value, or "" if it is missing.
func (s section) text(key string) string { return s.entry(key).text }

func (s section) has(key string) bool { return s.text(key) != "" }

// is reports whether a key's value starts with a word, as "ON (4)" does with "on".
func (s section) is(key, word string) bool { return strings.HasPrefix(canonical(s.text(key)), word) }

// parseNumber takes a comma for the decimal mark: scanners write no thousands separators.
func parseNumber(text string) (float64, bool) {
	const largest = 1e12
	x, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return x, err == nil && math.Abs(x) <= largest
}

// number returns a key's value, or 0 if it is missing.
func (s section) number(key string) float64 {
	e := s.entry(key)
	x, ok := parseNumber(e.text)
	if ok {
		return x
	}
	if e.text != "" {
		s.fail("line %d: %s is %q, and must be a number", e.line, key, e.text)
	}
	return 0
}

// positive returns a value that must be there, and above 0.
func (s section) positive(key string) float64 {
	const smallest = 1e-12
	x := s.number(key)
	if !s.has(key) {
		s.fail("%s is missing: the file may be cut off; add a line %[1]s=VALUE to a copy of it", key)
	} else if x < smallest {
		s.fail("line %d: %s is %s, and must be above 0", s.entry(key).line, key, s.text(key))
	}
	return x
}

// count returns a whole number from 1 to limit, which must be there.
func (s section) count(key string, limit int) int {
	x := s.positive(key)
	if x != math.Trunc(x) || x > float64(limit) {
		s.fail("line %d: %s is %s, and must be a whole number up to %d", s.entry(key).line, key, s.text(key), limit)
		return 0
	}
	return int(x)
}
