// Package config holds the one table of settings, which feeds the flags, the
// TOMOGL_* variables, config files, shell completion and the documentation.
package config

import (
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/recon"
)

// Auto is the value of a setting that the program decides.
const Auto = "auto"

// Settings are the values of the table's settings, each valid by itself.
// Whether they suit a scan is known only when it is open.
type Settings struct {
	Axes, Angles, AngleUnit string
	Endpoint                bool
	Flats, Darks, Keys      string
	Shape, InputType        string

	Signal  string
	Air     []Span
	Slices  Span
	Views   []Span
	Columns Span
	Bin     int

	Center             *float64 // nil is the detector's middle if Middle is set, else searched for
	Middle, OffsetAxis bool
	Filter             recon.Filter
	Cutoff             float64
	Pad                recon.Pad
	Mask               recon.Mask
	Size               int
	Region             image.Rectangle
	PixelSize          float64 // in cm; 0 is the file's own, and negative is none

	Beam
	Correcting
	Cluster

	Output, Preview   string
	Report            string
	Type              array.Type
	Range             *[2]float64
	Overwrite, Resume bool
	Sync              bool

	Backend, Kernel, Device string
	RequireHardware         bool
	Threads                 int
	Memory                  int64
	Scratch                 string

	JSON, Quiet bool

	given map[string]string
}

// Defaults returns the settings of a command that is given none.
func Defaults() *Settings {
	s := &Settings{Slices: All, Columns: All, given: map[string]string{}}
	for _, entry := range table {
		if entry.preset != "" && entry.preset != Auto || entry.choices != nil {
			if err := entry.set(s, entry.preset); err != nil {
				panic(fmt.Sprintf("config: the default of %s: %v", entry.name, err))
			}
		}
	}
	s.Device = Auto
	return s
}

// Set gives the setting of that name a value, written as on the command line.
func (s *Settings) Set(name, value string) error {
	entry, err := find(name)
	if err != nil {
		return err
	}
	if entry.choices != nil {
		value = strings.ToLower(strings.TrimSpace(value))
		if !slices.Contains(entry.choices, value) {
			return fmt.Errorf("use one of %s%s", strings.Join(entry.choices, ", "), Suggest(value, entry.choices))
		}
	}
	if value == "" {
		return errors.New("the value is empty")
	}
	if err := entry.set(s, value); err != nil {
		return err
	}
	s.given[name] = value
	return nil
}

// Given returns the settings that were set, by name, as they were written.
func (s *Settings) Given() map[string]string { return maps.Clone(s.given) }

// Has reports whether the setting of that name was set.
func (s *Settings) Has(name string) bool { return s.given[name] != "" }

func find(name string) (setting, error) {
	names := make([]string, len(table))
	for i, entry := range table {
		if entry.name == name {
			return entry, nil
		}
		names[i] = entry.name
	}
	return setting{}, fmt.Errorf("unknown setting %q%s", name, Suggest(name, names))
}

// Suggest returns "; did you mean ...?" with the candidate that is nearest to
// word, or nothing if none is near.
func Suggest(word string, candidates []string) string {
	best, least := "", float64(len(word)/2+1)
	for _, candidate := range candidates {
		d := float64(distance(word, candidate))
		if len(word) > 2 && (strings.Contains(candidate, word) || strings.Contains(word, candidate)) {
			d = min(d, 1.5) // nearer than two slips of the finger, but not than one
		}
		if d < least {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts the insertions, deletions and substitutions that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
