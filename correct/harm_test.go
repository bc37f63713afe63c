package correct_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

const side = 320

// specimen is a noisy half turn of an object, about an axis between two columns.
type specimen struct {
	scan
	center float64
}

func newSpecimen(object phantom.Phantom, center float64, peak float32) specimen {
	// A pixel averages two rays.
	angles := recon.EvenAngles(300, math.Pi)
	left, right := object.Scan(angles, 1, side, center-0.25), object.Scan(angles, 1, side, center+0.25)
	scale := peak / slices.Max(left) / 2
	both := func(view, k int, x float32) float32 { return scale * (x + right[view*side+k]) }
	return specimen{scan{left, angles, side}.changed(both).noisy(2e4), center}
}

func (s specimen) withStripes() specimen { return specimen{s.striped(1, 1), s.center} }

// mended returns the specimen after a method that is told a center.
func (s specimen) mended(t *testing.T, method correct.RingMethod, center float64) (specimen, int) {
	s.samples = slices.Clone(s.samples)
	filter := must(correct.NewRingFilter(correct.Rings{Method: method}, s.angles, side)).About(center)
	return s, must(filter.Remove(t.Context(), s.samples, nil, 0))
}

func (s specimen) slice(t *testing.T) []float32 {
	plan := must(recon.NewPlan(recon.Settings{Columns: side, Angles: s.angles, Center: s.center}))
	backend, dst := must(cpu.New(cpu.Options{})), make([]float32, plan.Pixels())
	defer backend.Close()
	must(backend.Reconstruct(t.Context(), dst, plan, recon.Sinogram(s.samples, side)))
	return dst
}

func disc(x, y, radius, value float64) phantom.Ellipsoid {
	return phantom.Ellipsoid{Value: value, X: x, Y: y, A: radius, B: radius, C: math.Inf(1)}
}

// rod returns a rod with grains, none of them near the axis.
func rod(x float64, more ...phantom.Ellipsoid) phantom.Phantom {
	random, object := rand.New(rand.NewPCG(1, 2)), phantom.Phantom{disc(x, 0, 125, 1)}
	for i := range 20 {
		sin, cos := math.Sincos(2 * math.Pi * random.Float64())
		distance := 30 + 80*random.Float64()
		object = append(object, disc(distance*cos, distance*sin, 2+6*random.Float64(), 0.7-1.4*float64(i%2)))
	}
	return append(object, more...)
}

// cell returns a rod with a layer from 7 to 10 pixels of every ten.
func cell(x float64) phantom.Phantom {
	object := phantom.Phantom{disc(x, 0, 140, 1)}
	for radius := 30.0; radius < 140; radius += 10 {
		object = append(object, disc(x, 0, radius, 1), disc(x, 0, radius-3, -1))
	}
	return object
}

// contrast is a measure of a slice.
type contrast func(slice []float32) float64

// between returns the contrast of two sets of pixels, which are told by their distance from (x, y).
func between(x, y float64, inside, outside func(r float64) bool) contrast {
	mean := func(slice []float32, has func(r float64) bool) float64 {
		var sum, count float64
		for i, value := range slice {
			if has(math.Hypot(float64(i%side)-recon.Middle(side)-x, recon.Middle(side)-float64(i/side)-y)) {
				sum, count = sum+float64(value), count+1
			}
		}
		return sum / count
	}
	return func(slice []float32) float64 { return mean(slice, inside) - mean(slice, outside) }
}

func ring(from, to float64) func(float64) bool {
	return func(r float64) bool { return r >= from && r < to }
}

func spot(x, y, radius float64) contrast {
	return between(x, y, ring(0, 0.7*radius), ring(radius+1.5, radius+4))
}

func layers(x float64) contrast {
	at := func(from, to float64) func(float64) bool {
		return func(r float64) bool { return r > 20 && r < 130 && ring(from, to)(math.Mod(r, 10)) }
	}
	return between(x, 0, at(7.8, 9.2), at(1.5, 5.5))
}

// TestWhatRingMethodsCost logs the figures of docs/validation.md.
func TestWhatRingMethodsCost(t *testing.T) {
	methods := []correct.RingMethod{correct.AllRings}
	if testing.Verbose() {
		methods = append(methods, correct.SortingRings, correct.WaveletRings)
	}
	for _, c := range []struct {
		name     string
		object   phantom.Phantom
		contrast contrast
		// What all must keep of the contrast among stripes, and remove of their error.
		kept, removed float64
	}{
		{"head's spot", phantom.SheppLogan(300, 300), spot(0, 15, 6.9), 0.8, 0.8},
		{"centred rod's surface", rod(0), between(0, 0, ring(122, 124), ring(126, 128)), 0.9, 0.75},
		{"nearly centred rod's", rod(1.5), between(1.5, 0, ring(122, 124), ring(126, 128)), 0.9, 0.75},
		{"layers", cell(0), layers(0), 0.8, 0.2},
		{"nearly centred layers", cell(1), layers(1), 0.8, 0.2},
		{"grain at 8", rod(5, disc(8, 0, 4, 1)), spot(8, 0, 4), 0.8, 0.8},
		{"grain on the axis", rod(5, disc(0, 0, 4, 1)), spot(0, 0, 4), 0.3, 0.75},
		{"wire on the axis", rod(5, disc(0, 0, 1.5, 10)), spot(0, 0, 1.5), 0.8, 0.7},
	} {
		clean := newSpecimen(c.object, 162.3, 1.5)
		striped, want := clean.withStripes(), clean.slice(t)
		added, line := rmse(striped.slice(t), want), fmt.Sprintf("%-22s", c.name)
		for _, method := range methods {
			alone, found := clean.mended(t, method, clean.center)
			among, _ := striped.mended(t, method, clean.center)
			got, mended := alone.slice(t), among.slice(t)
			keptAlone, kept := c.contrast(got)/c.contrast(want), c.contrast(mended)/c.contrast(want)
			harm, removed := rmse(got, want)/added, 1-rmse(mended, want)/added
			line += fmt.Sprintf(" | %s keeps %.0f%%, and %.0f%% among stripes; removes %.0f%%",
				method, 100*keptAlone, 100*kept, 100*removed)
			if method == correct.AllRings && (math.Abs(keptAlone-1) > 0.01 || harm > 0.01 || found != 0 ||
				kept < c.kept || removed < c.removed) {
				t.Errorf("%s; it changes the clean slice by %.2g of the stripes' error, and finds %d columns", line, harm, found)
			}
		}
		t.Log(line)
	}
}

func TestLayersSurviveAnyPlaceOfTheAxis(t *testing.T) {
	// The second number is the error of the center that the filter is told, as in a row of a leaning axis.
	for _, c := range [][2]float64{{159.5, 0}, {162, 0}, {162.25, 0}, {155.4, 1.2}, {162.1, -1.8}, {40.3, 0}, {40, 0}} {
		clean := newSpecimen(cell(0), c[0], 1.5)
		after, _ := clean.mended(t, correct.AllRings, c[0]+c[1])
		// The noise is 0.007 to 0.015, and the layers reach 0.2.
		if change := rmse(after.samples, clean.samples); change > 0.001 {
			t.Errorf("%v: the samples change by %.2g", c, change)
		}
	}
}

func TestAllTakesNoObjectForDeadOrLargeStripes(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	wobbling := scan{make([]float32, 300*side), recon.EvenAngles(300, math.Pi), side}
	for view, line := range slices.Collect(slices.Chunk(wobbling.samples, side)) {
		tube := phantom.Phantom{disc(0, 0, 100, 0.02), disc(0, 0, 98, -0.02)}
		tube.Project(line, wobbling.angles[view], 159.5+0.1*random.NormFloat64(), 0)
	}
	cored := phantom.Phantom{disc(0, 0, 120, 1), disc(0, 60, 20, 1)}
	for name, s := range map[string]scan{
		"a rod whose core shows nothing that moves": project(cored, 300, side, 1),
		"a capillary that wobbles":                  wobbling.noisy(1e4),
		"a dense wire":                              project(rod(5, disc(0, 0, 2.5, 200)), 300, side, 4).noisy(1e4),
	} {
		after, found := specimen{s, 159.5}.mended(t, correct.AllRings, 159.5)
		if most := largestDifference(after.samples, s.samples); most > 0.01 || found > 0 {
			t.Errorf("%s changes by %.2g, with %d columns mended", name, most, found)
		}
	}
}

// Algotom's combination ends with the sorting method, which is what acts on a soft spot. At best it removes about a fifth.
func TestAllRemovesMoreOfASoftSpotThanSorting(t *testing.T) {
	faint := phantom.Phantom{disc(2, 1, 140, 1), disc(50, 20, 15, 0.02), disc(-70, -40, 10, -0.02)}
	var total float64
	spots := []struct {
		object              phantom.Phantom
		column, width, peak float64
	}{{faint, 100, 2, 0.03}, {faint, 230, 4, -0.03}, {faint, 215, 8, 0.05}, {rod(15), 210, 5, 0.15}, {rod(0), 100, 3, 0.05}}
	for _, c := range spots {
		clean := newSpecimen(c.object, 162.3, 1.5)
		spotted := specimen{clean.changed(func(_, k int, x float32) float32 {
			return x + float32(c.peak*math.Exp(-math.Pow((float64(k)-c.column)/c.width, 2)/2))
		}), clean.center}
		want := clean.slice(t)
		removed := func(method correct.RingMethod) float64 {
			mended, _ := spotted.mended(t, method, clean.center)
			return 1 - rmse(mended.slice(t), want)/rmse(spotted.slice(t), want)
		}
		all, sorting := removed(correct.AllRings), removed(correct.SortingRings)
		if total += all; all < max(sorting, 0) {
			t.Errorf("a spot of %g, %g columns wide: all removes %.0f%% of its error, and sorting %.0f%%", c.peak, c.width, 100*all, 100*sorting)
		}
	}
	if mean := total / float64(len(spots)); mean < 0.4 {
		t.Errorf("%.0f%% of the error is removed on average", 100*mean)
	}
}

func TestAllKeepsWhatHardlyMovesInANarrowRange(t *testing.T) {
	angles := recon.EvenAngles(100, math.Pi/3)
	object := phantom.Phantom{disc(0, 0, 140, 0.005), disc(35, 20, 12, 0.01)}
	clean := specimen{scan{object.Scan(angles, 1, side, 162.3), angles, side}.noisy(1e5), 162.3}
	if after, _ := clean.mended(t, correct.AllRings, clean.center); rmse(after.samples, clean.samples) > 0.001 {
		t.Errorf("the samples change by %.2g", rmse(after.samples, clean.samples))
	}
}
