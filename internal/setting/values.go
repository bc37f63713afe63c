package setting

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Source says where a value came from.
type Source int

// The sources.
const (
	Default Source = iota // the table's preset
	Given                 // a flag, a variable or a config file
	Stated                // a field of the input
	Assumed               // the usual case, since nothing tells
	Guessed               // the samples
	Unused                // the run has no use for the setting
)

// Values gives every setting a value that is valid by itself. Whether they suit a scan
// is known only when it is open. Values never change, and the zero Values are the defaults.
type Values struct {
	entries map[*Row]entry
	lent    map[string]*store.Array
	config  string
}

type entry struct {
	value  any
	text   string // as a flag takes it; empty if no flag is needed
	source Source
}

func (v Values) entry(row *Row) entry {
	if e, ok := v.entries[row]; ok {
		return e
	}
	return entry{value: row.preset}
}

func (v Values) with(row *Row, e entry) Values {
	entries := map[*Row]entry{}
	maps.Copy(entries, v.entries)
	entries[row] = e
	return Values{entries, v.lent, v.config}
}

// Only returns the values in which the settings that fail a test have their defaults.
func (v Values) Only(keep func(*Row) bool) Values {
	entries := maps.Clone(v.entries)
	maps.DeleteFunc(entries, func(row *Row, _ entry) bool { return !keep(row) })
	return Values{entries, v.lent, v.config}
}

// Since returns the values that have been set since some earlier ones.
func (v Values) Since(earlier Values) Values {
	return v.Only(func(row *Row) bool {
		now, then := v.entry(row), earlier.entry(row)
		return now.source != then.source || now.text != then.text || row.Text(v) != row.Text(earlier)
	})
}

// Over returns other values, with those that v has set in place of their own.
func (v Values) Over(others Values) Values {
	for row, e := range v.entries {
		others = others.with(row, e)
	}
	return others
}

// Lend returns the values in which some names, as an input or as a setting's value, stand for arrays and not for files.
func (v Values) Lend(arrays map[string]*store.Array) Values {
	return Values{v.entries, arrays, v.config}
}

// From returns the values that remember the config file which gave some of them.
func (v Values) From(config string) Values { return Values{v.entries, v.lent, config} }

// ConfigFile returns the path that was given to [Values.From], or nothing.
func (v Values) ConfigFile() string { return v.config }

// With returns the values in which a setting is given, as it is written on the command line.
func (v Values) With(name, text string) (Values, error) {
	row, err := Find(name)
	if err != nil {
		return v, err
	}
	value, text, err := row.read(text)
	if err != nil {
		return v, err
	}
	return v.with(row, entry{value, text, Given}), nil
}

// In returns the setting's value.
func (k Key[T]) In(v Values) T {
	value, _ := v.entry(k.Row).value.(T) // add and Set store no other type
	return value
}

// Set returns the values in which the setting has a value from some source.
// If that is to be repeated as a flag, [fmt.Sprint] must write it as the flag takes it.
func (k Key[T]) Set(v Values, value T, source Source) Values {
	e := entry{value: value, source: source}
	if source == Given || source == Assumed || source == Guessed || source == Stated && k.Searched {
		e.text = fmt.Sprint(value)
	}
	return v.with(k.Row, e)
}

// Complete returns the values in which the setting is spelled out, as by the end of an open range.
// It keeps its source and its flag.
func (k Key[T]) Complete(v Values, value T) Values {
	e := v.entry(k.Row)
	e.value = value
	return v.with(k.Row, e)
}

// Drop returns the values in which the setting is [Unused].
func (r *Row) Drop(v Values) Values { return v.with(r, entry{value: r.preset, source: Unused}) }

// Source returns where the setting's value came from.
func (r *Row) Source(v Values) Source {
	if r.Of != nil && r.Of.AtPreset(v) {
		return Unused
	}
	return v.entry(r).source
}

// Given reports whether the user gave the setting, even as its default.
func (r *Row) Given(v Values) bool { return v.entry(r).source == Given }

// Searches reports whether the user gave the setting as auto.
func (r *Row) Searches(v Values) bool { return r.Given(v) && strings.EqualFold(v.entry(r).text, Auto) }

// Text returns the setting's value in one spelling, whichever way it was given.
func (r *Row) Text(v Values) string { return fmt.Sprint(v.entry(r).value) }

// Flag returns the setting's value as its flag would give it, or nothing if it needs none.
func (r *Row) Flag(v Values) string { return v.entry(r).text }

// AtPreset reports whether the setting has its default value.
func (r *Row) AtPreset(v Values) bool { return r.Text(v) == fmt.Sprint(r.preset) }

// Repeat returns the values of a run that is given this one's flags.
func (v Values) Repeat() (again Values) {
	for row, e := range v.entries {
		if value, text, err := row.read(e.text); err == nil { // it has no flag if the text is empty
			again = again.with(row, entry{value, text, Given})
		}
	}
	return again
}

// Flags returns the flags that give these values, in the table's order. They leave out what the input states,
// the settings for which skip returns true, and so the defaults.
func (v Values) Flags(skip func(*Row) bool) []string {
	var flags []string
	for _, row := range table {
		if text := v.entry(row).text; text != "" && !skip(row) {
			flags = append(flags, "--"+row.Name+"="+text)
		}
	}
	return flags
}

// Decisions returns the decisive settings that are in use, under their keys in JSON.
func (v Values) Decisions() jsonobject.Object {
	var members jsonobject.Object
	for _, row := range table {
		if row.Decisive() && row.JSON != "-" && row.Source(v) != Unused {
			key := cmp.Or(row.JSON, row.Keyword())
			members = append(members, jsonobject.Member{Key: key, Value: v.entry(row).value})
		}
	}
	return members
}

// State returns the values in which the input states the setting, as it would be written on the command line.
func (r *Row) State(v Values, text string) (Values, error) {
	value, _, err := r.read(text)
	// The parser of lengths rounds what people type.
	exactly := func(text string, rounded Length) Length {
		if exact, failure := strconv.ParseFloat(strings.TrimSuffix(text, "cm"), 64); failure == nil {
			return Length(exact)
		}
		return rounded
	}
	switch rounded := value.(type) {
	case Length:
		value = exactly(text, rounded)
	case Pixel:
		width, height, _ := strings.Cut(text, ",")
		value = Pixel{exactly(width, rounded.Width), exactly(height, rounded.Height)}
	}
	return v.with(r, entry{value: value, source: Stated}), err
}
