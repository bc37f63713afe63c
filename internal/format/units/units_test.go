package units_test

import (
	"math"
	"testing"

	"github.com/tomogl/tomogl/internal/format/units"
)

func TestEverySpellingOfALengthIsOneNumber(t *testing.T) {
	for _, text := range []string{
		"0.65um", "650 nm", "0,65µm", "0.65μm", "6.5e-7m", "0.65 Microns", "0.00065 millimetres", "6.5e-7 meters",
	} {
		if got, err := units.ParseLength(text); err != nil || got != 6.5e-5 {
			t.Errorf("%s is %g cm: %v", text, got, err)
		}
	}
	if units.Centimetres("\xb5m") != 1e-4 || units.Centimetres("micro meter") != 1e-4 {
		t.Error("a file's spelling of um is not known")
	}
	for _, text := range []string{"0.65", "0um", "-1mm", "1 furlong", "5ms", "1,024mm", "mm", "1e400m"} {
		if got, err := units.ParseLength(text); err == nil {
			t.Errorf("%s is taken for %g cm", text, got)
		}
	}
}

func TestSizesAndEnergies(t *testing.T) {
	for text, want := range map[string]int64{
		"256MiB": 256 << 20, "1.5 G": 3 << 29, "2gb": 2e9, "256": 0, "0MiB": 0, "-1G": 0, "lots": 0, "1e30GiB": 0,
	} {
		if got, err := units.ParseBytes(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%s is %d bytes: %v", text, got, err)
		}
	}
	if got, err := units.ParseEnergy("8050eV"); err != nil || got != 8.05 {
		t.Errorf("8050eV is %g keV: %v", got, err)
	}
}

func TestFormattedSizesAreEnough(t *testing.T) {
	for _, size := range []int64{1, 1025, 1 << 20, 1<<20 + 1, 10<<30 + 1, 1 << 45} {
		if back, err := units.ParseBytes(units.FormatBytes(size)); err != nil || back < size || back > 2*size+1024 {
			t.Errorf("%d became %s, which is %d: %v", size, units.FormatBytes(size), back, err)
		}
	}
}

func FuzzParseLength(f *testing.F) {
	f.Add("0,65 µm")
	f.Add("1e-3metres")
	f.Fuzz(func(t *testing.T, text string) {
		length, err := units.ParseLength(text)
		if err != nil || length < 1e-300 || length > 1e300 {
			return
		}
		if back, err := units.ParseLength(units.FormatLength(length)); err != nil || math.Abs(back/length-1) > 1e-5 {
			t.Errorf("%q is %g, which comes back as %g: %v", text, length, back, err)
		}
	})
}
