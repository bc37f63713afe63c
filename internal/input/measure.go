package input

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/units"
)

// quantity says how to read a kind of physical value.
type quantity struct {
	// scale returns a unit's size in the unit that [Source] uses, or 0.
	scale func(unit string) float64
	// assume returns the unit of a value that has none, or "" if that is anyone's guess.
	assume func(value float64) string
}

var (
	// A pixel of a millimetre or more would be unusual, and so would one below a nanometre.
	exchangePixel = quantity{units.Centimetres, func(v float64) string { return either(v < 1e-3, "m", "um") }}
	nexusPixel    = quantity{units.Centimetres, func(v float64) string { return either(v < 1e-4, "m", "") }}
	distance      = quantity{units.Centimetres, func(float64) string { return "" }}
	energy        = quantity{units.Kiloelectronvolts, func(v float64) string { return either(v < 1000, "keV", "eV") }}
	duration      = quantity{units.Seconds, func(float64) string { return "s" }}
	factor        = quantity{func(string) float64 { return 1 }, func(float64) string { return "" }}
)

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func unitOf(f *hdf5.File, dataset string) string {
	return cmp.Or(f.Attribute(dataset, "units").Text, f.Attribute(dataset, "unit").Text)
}

// usable reports whether a value was filled in. Beamlines leave 0, -1 or NaN in the others.
func usable(value float64) bool { return value > 0 && !math.IsInf(value, 0) }

// numberOf returns the first number in a dataset, if it has a finite one.
func numberOf(f *hdf5.File, dataset string) (value float64, ok bool) {
	v := f.Value(dataset)
	value, err := strconv.ParseFloat(v.Text, 64)
	if len(v.Numbers) > 0 {
		value, err = shortest(v.Numbers[0]), nil
	}
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, false
	}
	return value, true
}

// textOf returns the first text in a dataset. EPICS stores some as lists of characters.
func textOf(f *hdf5.File, dataset string) string {
	v := f.Value(dataset)
	text, _, _ := strings.Cut(v.Text, ":")
	characters := []byte(text)
	for _, code := range v.Numbers {
		characters = append(characters, byte(code))
	}
	text, _, _ = strings.Cut(string(characters), "\x00")
	return text
}

// measure returns the first usable value among a group's fields, and a description of that field.
// A field may be a log with an entry for each frame, which starts before the first reading.
func (o *opener) measure(f *hdf5.File, q quantity, group string, fields ...string) (float64, string) {
	for _, field := range fields {
		field = path.Join(group, field)
		v := f.Value(field)
		value, err := strconv.ParseFloat(strings.TrimRight(v.Text, "xX"), 64) // a magnification may be "10x"
		if i := slices.IndexFunc(v.Numbers, usable); i >= 0 {
			value, err = shortest(v.Numbers[i]), nil
		}
		if err != nil || !usable(value) {
			continue
		}
		stated := unitOf(f, field)
		unit := cmp.Or(stated, q.assume(value))
		scale := q.scale(unit)
		switch {
		case scale == 0:
			o.note(fmt.Sprintf("%s:%s is not used: its value %g has %s",
				f.Path, field, value, either(stated == "", "no unit", "the unknown unit "+stated)))
		case unit != stated:
			return value * scale, fmt.Sprintf("%s (no unit stated, taken as %s)", field, unit)
		default:
			return value * scale, field
		}
	}
	return 0, ""
}

// shortest returns the decimal that a float32 was made from, so that 0.65 in a
// file gives the same bits as 0.65 in a flag. Other values stay as they are.
func shortest(value float64) float64 {
	if float64(float32(value)) != value {
		return value
	}
	decimal, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', -1, 32), 64)
	return decimal
}
