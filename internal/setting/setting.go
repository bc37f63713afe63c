// Package setting holds the table of settings, and their values in a run.
//
// A row of table.go is all that declares a setting. Its flag, variable, config
// key, completion and documentation follow from it, and so do its place in JSON,
// in the identity that --resume compares, and in the command that repeats a run.
// The row is also the typed key by which the engine reads the value.
package setting

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Group is a heading of the help. A command takes a whole group of settings by its name.
type Group = string

// The groups.
const (
	InputGroup      Group = "Input"
	SelectionGroup  Group = "Normalisation and selection"
	SliceGroup      Group = "Reconstruction"
	IterationGroup  Group = "Iterative method"
	CorrectionGroup Group = "Corrections"
	OutputGroup     Group = "Output"
	MachineGroup    Group = "Machine"
	WarningGroup    Group = "Warnings"
	MessageGroup    Group = "Messages"
	ShardGroup      Group = "Shard"
	SlurmGroup      Group = "Slurm"
)

// Row describes a setting.
type Row struct {
	Group       Group
	Name, Short string
	Value       string // what stands for the value in help; empty for a switch
	Preset      string // the default, if it can be written as a value
	Example     string
	Choices     []string // all the values that are allowed
	Hints       []string // values to offer for completion, where others are allowed too
	IsPath      bool
	Joiner      string // what joins the items of a list in a config file; empty if it takes none
	Help        string

	// Of is the correction that the setting belongs to. It has no effect while that is off.
	Of *Row
	// JSON is the key among a run's decisions, if that is not the name with _ for -. With "-" there is none.
	JSON string
	// Searched is set if a run examines the samples for this setting, even where the input states it.
	Searched bool

	parse  func(string) (any, error)
	preset any
}

// Key is a row, and the type of its values.
type Key[T any] struct{ *Row }

// table holds the rows in the order of their declarations.
var table []*Row

// add enters a row in the table.
func add[T any](parse func(string) (T, error), row Row) Key[T] {
	row.parse = func(text string) (any, error) { return parse(text) }
	var preset T
	if row.Preset != "" {
		var err error
		if preset, err = parse(row.Preset); err != nil {
			panic(fmt.Sprintf("the default of %s: %v", row.Name, err))
		}
	}
	row.preset = preset
	table = append(table, &row)
	return Key[T]{&row}
}

// Table returns every row.
func Table() []*Row { return slices.Clone(table) }

// Find returns the row of that name.
func Find(name string) (*Row, error) {
	names := make([]string, len(table))
	for i, row := range table {
		if row.Name == name {
			return row, nil
		}
		names[i] = row.Name
	}
	return nil, fmt.Errorf("unknown setting %q%s", name, Suggest(name, names))
}

// Among reports whether a list has the row's name or its group's.
func (r *Row) Among(names ...string) bool {
	return slices.Contains(names, r.Name) || slices.Contains(names, r.Group)
}

// Decisive reports whether the setting is one of a run's decisions, which say how the input becomes samples.
// The others say where the input and the output are, and what does the work.
func (r *Row) Decisive() bool {
	return r.Among(SelectionGroup, SliceGroup, IterationGroup, CorrectionGroup)
}

// Keyword returns the name with _ for -.
func (r *Row) Keyword() string { return strings.ReplaceAll(r.Name, "-", "_") }

// Variable returns the name of the environment variable for a flag.
func Variable(flag string) string {
	return "TOMOGL_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Description returns the help text with the values that are allowed.
func (r *Row) Description() string {
	if r.Choices == nil {
		return r.Help
	}
	return r.Help + " (" + strings.Join(r.Choices, ", ") + ")"
}

// Sample returns a value to show for the setting.
func (r *Row) Sample() string {
	switch {
	case r.Value == "":
		return "false"
	case r.Preset != "":
		return r.Preset
	}
	return r.Example
}

// read returns the value of a text, and the text as it is kept.
func (r *Row) read(text string) (value any, kept string, err error) {
	if r.Choices != nil {
		text = strings.ToLower(strings.TrimSpace(text))
		if !slices.Contains(r.Choices, text) {
			return nil, "", fmt.Errorf("use one of %s%s", strings.Join(r.Choices, ", "), Suggest(text, r.Choices))
		}
	}
	if text == "" {
		return nil, "", errors.New("the value is empty")
	}
	value, err = r.parse(text)
	return value, text, err
}

// Suggest returns "; did you mean ...?" with the candidate that is nearest to
// word, or nothing if none is near.
func Suggest(word string, candidates []string) string {
	best, least := "", float64(len(word)/2+1)
	for _, candidate := range candidates {
		distance := float64(levenshtein.ComputeDistance(word, candidate))
		if len(word) > 2 && (strings.Contains(candidate, word) || strings.Contains(word, candidate)) {
			distance = min(distance, 1.5) // nearer than two slips of the finger, but not than one
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
