package prepare

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tomogl/tomogl/recon"
)

// flatAt returns the one-pixel flat that a backend uses for a view.
func flatAt(flats []recon.Flat, view int) float64 {
	before, after, blend := recon.Scan{Flats: flats}.FlatsAt(view)
	return float64(flats[before].Values[0])*(1-blend) + float64(flats[after].Values[0])*blend
}

func TestAViewKeepsItsFlatInAnySelection(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		views := rapid.SliceOfNDistinct(rapid.IntRange(0, 40), 1, 41, rapid.ID).Draw(t, "views")
		gaps := rapid.SliceOfNDistinct(rapid.IntRange(0, 41), 1, 5, rapid.ID).Draw(t, "groups")
		slices.Sort(views)
		slices.Sort(gaps)
		var groups []float64
		var whole, selected []recon.Flat
		for _, gap := range gaps {
			groups = append(groups, float64(gap)-0.5)
			whole = append(whole, recon.Flat{View: float64(gap) - 0.5, Values: []float32{float32(rapid.IntRange(1, 1000).Draw(t, "flat"))}})
		}
		for i, knot := range Knots(groups, views) {
			value := whole[knot.Group].Values[0]
			if knot.Blend != 0 {
				value += float32(knot.Blend) * (whole[knot.Group+1].Values[0] - value)
			}
			if i > 0 && knot.View <= selected[i-1].View {
				t.Fatalf("knot %d does not rise", i)
			}
			selected = append(selected, recon.Flat{View: knot.View, Values: []float32{value}})
		}
		for i, view := range views {
			if got, want := flatAt(selected, i), flatAt(whole, view); math.Abs(got-want) > 1e-3 {
				t.Fatalf("view %d has the flat %g, want %g", view, got, want)
			}
		}
	})
}

func TestSteps(t *testing.T) {
	ln2 := float32(math.Ln2)
	for name, c := range map[string]struct {
		step      Step
		shape     [3]int
		src, want []float32
	}{
		"air of attenuation": {Air{Columns: []int{0, 2}}, [3]int{1, 2, 3}, []float32{1, 9, 3, 0, 5, 0}, []float32{-1, 7, 1, 0, 5, 0}},
		// Transmissions of 1, 1/4 and 1/4 have the mean 1/2.
		"air of intensity": {Air{[]int{0, 1, 2}, true}, [3]int{1, 1, 3}, []float32{0, 2 * ln2, 2 * ln2}, []float32{-ln2, ln2, ln2}},
		"bin":              {Bin{Step: 1, Width: 2, Rows: 2, Columns: 2}, [3]int{2, 1, 5}, []float32{1, 2, 3, 4, 99, 5, 6, 7, 8, 99}, []float32{3.5, 5.5}},
		"crop with a step": {Bin{Start: 1, Step: 2, Width: 2, Rows: 1, Columns: 1}, [3]int{1, 1, 5}, []float32{1, 2, 3, 4, 5}, []float32{2, 4}},
	} {
		shape := c.step.Shape(c.shape)
		dst := Sinograms{make([]float32, volume(shape)), shape}
		err := c.step.Apply(t.Context(), dst, Sinograms{c.src, c.shape})
		if err != nil || !slices.EqualFunc(dst.Data, c.want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-6 }) {
			t.Errorf("%s: got %v, want %v: %v", name, dst.Data, c.want, err)
		}
	}
}
