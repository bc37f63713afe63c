// Package beamline makes small scans in memory, for the tests of what lies between the files and the backends.
package beamline

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// The counts of the open beam, and without any.
const beam, dark = 20000, 100

// Head returns uint16 counts of the Shepp-Logan head over a full turn, with a little noise, two flats and a dark.
func Head(views, rows, columns int, center float64) input.Arrays {
	random, angles := rand.New(rand.NewPCG(1, 2)), recon.EvenAngles(views, 2*math.Pi)
	head := phantom.SheppLogan(0.8*float64(columns), 4*float64(rows))
	frames := func(n int, attenuation func(i int) float64) array.Array {
		counts := make([]uint16, n*rows*columns)
		for i := range counts {
			counts[i] = uint16(dark + beam*math.Exp(-attenuation(i))*(1+0.002*random.NormFloat64()))
		}
		return array.Of(counts, [3]int{n, rows, columns})
	}
	lengths := head.Scan(angles, rows, columns, center)
	return input.Arrays{
		Projections: frames(views, func(i int) float64 { return 4 * float64(lengths[i]) / float64(columns) }),
		Angles:      angles,
		Flats:       frames(2, func(int) float64 { return 0 }),
		Darks:       frames(1, func(int) float64 { return math.Inf(1) }),
	}
}

// Sample returns one count of a scan that [Head] made, so that it can be spoilt.
func Sample(a input.Arrays, view, row, column int) *uint16 {
	shape := a.Projections.Shape
	return &mem.Cast[uint16](a.Projections.Data)[(view*shape[1]+row)*shape[2]+column]
}

// Settings returns the values of a line such as "bin=2 center=middle".
func Settings(t testing.TB, line string) (v setting.Values) {
	t.Helper()
	for word := range strings.FieldsSeq(line) {
		name, value, _ := strings.Cut(word, "=")
		var err error
		if v, err = v.With(name, value); err != nil {
			t.Fatalf("%s: %v", word, err)
		}
	}
	return v
}

// Try decides on a scan with a line of settings.
func Try(t testing.TB, a input.Arrays, line string) (*decide.Recipe, notice.Messages, error) {
	t.Helper()
	settings := Settings(t, line)
	scan, err := input.OpenArrays(t.Context(), a, settings.Reading())
	if err != nil {
		t.Fatal(err)
	}
	log := notice.NewLog(notice.Policy{}, notice.Silent{})
	recipe, err := decide.Decide(t.Context(), scan, settings, log)
	return recipe, log.Messages(), err
}

// Recipe is [Try] for a scan that must be decided.
func Recipe(t testing.TB, a input.Arrays, line string) *decide.Recipe {
	t.Helper()
	recipe, _, err := Try(t, a, line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return recipe
}
