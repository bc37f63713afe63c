// Package units reads and writes numbers with units, for flags and for files alike.
// Lengths are in cm, energies in keV and sizes in bytes.
package units

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// groupedDigits matches what is a thousand or more in English and less in German.
var groupedDigits = regexp.MustCompile(`^[+-]?[1-9]\d{0,2},\d{3}$`)

// ParseNumber reads a finite number, with a decimal point or comma.
func ParseNumber(text string) (float64, error) {
	text = strings.TrimSpace(text)
	if groupedDigits.MatchString(text) {
		return 0, errors.New("the comma could mark decimals or thousands: write a decimal point, or no separator")
	}
	x, err := strconv.ParseFloat(strings.NewReplacer(",", ".", "−", "-").Replace(text), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, errors.New("it is not a number")
	}
	return x, nil
}

// Tidy rounds to twelve digits. That drops what a change of unit adds, so 650nm and 0.65um are one number.
func Tidy(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 11, 64), 64) // parses whatever was formatted
	return x
}

// canonical returns a unit in lower case and without spaces. Files in Latin-1 spell µ with a byte that is not UTF-8.
func canonical(unit string) string {
	return strings.ReplaceAll(strings.ToLower(strings.ToValidUTF8(unit, "u")), " ", "")
}

var lengthWords = strings.NewReplacer("\u00b5", "u", "\u03bc", "u", "metre", "m", "meter", "m", "micron", "um",
	"micro", "u", "milli", "m", "centi", "c", "nano", "n", "pico", "p",
	"angstrom", "a", "angstroem", "a", "\u00e5ngstr\u00f6m", "a", "\u00e5", "a")

// Centimetres returns the size of a unit of length, such as "mm", "µm", "Microns" or "Å", or 0 if it is none.
func Centimetres(unit string) float64 {
	unit = canonical(unit)
	if unit != "ms" { // which is a time
		unit = strings.TrimSuffix(unit, "s")
	}
	sizes := map[string]float64{"m": 100, "cm": 1, "mm": 0.1, "um": 1e-4, "nm": 1e-7, "a": 1e-8, "pm": 1e-10}
	return sizes[lengthWords.Replace(unit)]
}

// Kiloelectronvolts returns the size of a unit of energy, or 0 if it is none.
func Kiloelectronvolts(unit string) float64 {
	return map[string]float64{"ev": 1e-3, "kev": 1, "electron_volt": 1e-3, "kiloelectron_volt": 1}[canonical(unit)]
}

// Seconds returns the size of a unit of time, or 0 if it is none.
func Seconds(unit string) float64 {
	unit = strings.NewReplacer("seconds", "s", "second", "s", "sec", "s").Replace(canonical(unit))
	return map[string]float64{"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}[lengthWords.Replace(unit)]
}

// bytesIn takes K, M, G and T alone as powers of 1024, as Slurm and Docker do.
func bytesIn(unit string) float64 {
	return map[string]float64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
		"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
	}[canonical(unit)]
}

var quantity = regexp.MustCompile(`^(.*[\d.])\s*(\pL*)$`)

// parseQuantity reads a positive number followed by a unit, and returns it times the unit's size.
func parseQuantity(text string, size func(unit string) float64) (float64, bool) {
	match := quantity.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, false
	}
	x, err := ParseNumber(match[1])
	x *= size(match[2])
	return x, err == nil && x > 0 && !math.IsInf(x, 0)
}

// ParseLength reads a positive length with its unit.
func ParseLength(text string) (float64, error) {
	length, ok := parseQuantity(text, Centimetres)
	if !ok {
		return 0, errors.New("give a length above 0 with its unit (A, nm, um, mm, cm or m), such as 0.65um or 400mm")
	}
	return Tidy(length), nil
}

// ParseEnergy reads a positive energy with its unit.
func ParseEnergy(text string) (float64, error) {
	energy, ok := parseQuantity(text, Kiloelectronvolts)
	if !ok {
		return 0, errors.New("give an energy with its unit (eV or keV), such as 25keV")
	}
	return Tidy(energy), nil
}

// ParseBytes reads a size with its unit.
func ParseBytes(text string) (int64, error) {
	size, ok := parseQuantity(text, bytesIn)
	if !ok || size < 1 || size > 1<<60 {
		return 0, errors.New("give a size with its unit, such as 512MiB or 4GiB")
	}
	return int64(size), nil
}

// FormatBytes writes a size as [ParseBytes] reads it, rounded up.
func FormatBytes(size int64) string {
	switch {
	case size >= 10<<30:
		return fmt.Sprintf("%gGiB", math.Ceil(float64(size)/(1<<30)*10)/10)
	case size >= 1<<20:
		return fmt.Sprintf("%dMiB", (size+1<<20-1)>>20)
	}
	return fmt.Sprintf("%dKiB", (size+1<<10-1)>>10)
}

// FormatLength writes a length as [ParseLength] reads it, to six digits.
func FormatLength[L ~float64](cm L) string {
	switch {
	case cm >= 0.1:
		return fmt.Sprintf("%.6gmm", float64(cm*10))
	case cm >= 1e-5:
		return fmt.Sprintf("%.6gum", float64(cm*1e4))
	case cm >= 1e-7:
		return fmt.Sprintf("%.6gnm", float64(cm*1e7))
	}
	return fmt.Sprintf("%.6gÅ", float64(cm*1e8))
}

// FormatShape writes the lengths of some axes, such as "180 x 64".
func FormatShape(lengths []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(lengths), "[]"), " ", " x ")
}

// Round rounds to a multiple of 1/parts. Adding 0 drops the sign of a zero.
func Round(x, parts float64) float64 { return math.Round(x*parts)/parts + 0 }
