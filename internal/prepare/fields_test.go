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
			flat := float32(rapid.IntRange(1, 1000).Draw(t, "flat"))
			whole = append(whole, recon.Flat{View: float64(gap) - 0.5, Values: []float32{flat}})
		}
		for i, knot := range knots(groups, views) {
			value := whole[knot.group].Values[0]
			if knot.blend != 0 {
				value += float32(knot.blend) * (whole[knot.group+1].Values[0] - value)
			}
			if i > 0 && knot.view <= selected[i-1].View {
				t.Fatalf("knot %d does not rise", i)
			}
			selected = append(selected, recon.Flat{View: knot.view, Values: []float32{value}})
		}
		for i, view := range views {
			if got, want := flatAt(selected, i), flatAt(whole, view); math.Abs(got-want) > 1e-3 {
				t.Fatalf("view %d has the flat %g, want %g", view, got, want)
			}
		}
	})
}
