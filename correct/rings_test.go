package correct_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// striped gives a share of the columns a gain that is off by 2% on average, and sticks some columns at a value.
func (s scan) striped(seed uint64, share float64, dead ...int) scan {
	random, offsets := rand.New(rand.NewPCG(seed, 1)), make([]float32, s.columns)
	for k := range offsets {
		if gain := 1 + 0.02*random.NormFloat64(); random.Float64() < share {
			offsets[k] = float32(-math.Log(gain))
		}
	}
	return s.changed(func(_, k int, x float32) float32 {
		if slices.Contains(dead, k) {
			return 0.7
		}
		return x + offsets[k]
	})
}

func head(peak float32) scan { return project(phantom.SheppLogan(512, 512), 600, 512, peak) }

func TestAllRemovesFourFifthsOfTheErrorThatStripesAdd(t *testing.T) {
	for _, c := range []struct {
		peak    float32
		share   float64
		dead    []int
		photons float64
	}{
		{1, 1, []int{150, 301}, math.Inf(1)}, {3, 1, []int{150, 301}, math.Inf(1)}, {2, 1, []int{200, 201}, 1e4},
		{2, 0.1, []int{90, 330}, math.Inf(1)}, {1, 1, nil, math.Inf(1)}, {3, 1, nil, math.Inf(1)}, {2, 1, nil, 1e4}, {1, 0.1, nil, math.Inf(1)},
	} {
		clean := head(c.peak).noisy(c.photons)
		striped := clean.striped(1, c.share, c.dead...)
		mended, found := striped.withoutRings(t, correct.Rings{})
		want := clean.slice(t)
		removed := 1 - rmse(mended.slice(t), want)/rmse(striped.slice(t), want)
		t.Logf("%+v: %.1f%% removed", c, 100*removed)
		if removed < 0.8 || found < len(c.dead) || c.share == 1 && found > len(c.dead) {
			t.Errorf("%+v: removed %.1f%% of the error, and found %d bad columns", c, 100*removed, found)
		}
	}
}

func TestEachKindOfStripeIsMended(t *testing.T) {
	clean, random := head(2).noisy(1e5), rand.New(rand.NewPCG(2, 2))
	for _, c := range []struct {
		name         string
		method       correct.RingMethod
		from, to     int
		change       func(view int, x float32) float32
		found, share float64
	}{
		{"stuck", correct.DeadRings, 170, 173, func(int, float32) float32 { return 0.2 }, 3, 0.9},
		{"fluctuating", correct.DeadRings, 300, 301, func(_ int, x float32) float32 { return x + random.Float32() - 0.5 }, 1, 0.9},
		{"large", correct.LargeRings, 280, 292, func(_ int, x float32) float32 { return x + 0.3 }, 12, 0.7},
		{"partial", correct.SortingRings, 220, 221, func(_ int, x float32) float32 { return x + max(0, 4*(x-1)) }, 0, 0.5},
	} {
		striped := clean.changed(func(view, k int, x float32) float32 {
			if k >= c.from && k < c.to {
				return c.change(view, x)
			}
			return x
		})
		for _, method := range []correct.RingMethod{c.method, correct.AllRings} {
			mended, found := striped.withoutRings(t, correct.Rings{Method: method})
			inStripe := func(s scan) (samples []float32) {
				for line := range slices.Chunk(s.samples, s.columns) {
					samples = append(samples, line[c.from:c.to]...)
				}
				return samples
			}
			if removed := 1 - rmse(inStripe(mended), inStripe(clean))/rmse(inStripe(striped), inStripe(clean)); removed < c.share || float64(found) < c.found || found > c.to-c.from {
				t.Errorf("%s stripe, method %s: removed %.0f%% and found %d columns", c.name, method, 100*removed, found)
			}
		}
	}
}

func TestAllLeavesCentredTubesAlone(t *testing.T) {
	for _, wall := range []float64{3, 6, 15} {
		tube := append(phantom.Disc(0, 0, 100), phantom.Ellipsoid{Value: -1, A: 100 - wall, B: 100 - wall, C: 1})
		clean := project(tube, 200, 256, 1).noisy(1e5)
		after, found := clean.withoutRings(t, correct.Rings{})
		if most := largestDifference(after.samples, clean.samples); most > 0.05 || found > 0 {
			t.Errorf("a wall of %g changed by %.2g of the peak, in %d columns", wall, most, found)
		}
	}
}

func TestSortingEqualsSciPy(t *testing.T) {
	for _, shape := range [][2]int{{181, 75}, {17000, 23}} {
		s := scan{uniform(shape[0] * shape[1]), recon.EvenAngles(shape[0], math.Pi), shape[1]}.changed(func(_, _ int, x float32) float32 { return x - 0.5 })
		got, _ := s.withoutRings(t, correct.Rings{Method: correct.SortingRings, Size: 11})
		want := inPython(t, s.samples, fmt.Sprint(s.columns), `
from scipy.ndimage import median_filter
order = np.argsort(x, axis=0, kind='stable')
np.put_along_axis(x, order, median_filter(np.sort(x, axis=0), (1, 11)), axis=0)`)
		if !slices.Equal(got.samples, want) {
			t.Errorf("%v: differs by up to %g", shape, largestDifference(got.samples, want))
		}
	}
}

func TestWaveletEqualsTheTwoDimensionalFilter(t *testing.T) {
	s := project(phantom.SheppLogan(200, 200), 512, 200, 1).striped(1, 1)
	got, _ := s.withoutRings(t, correct.Rings{Method: correct.WaveletRings, Level: 3, Sigma: 2})
	want := inPython(t, s.samples, "200", `
import pywt
modes, bands, x = ('periodization', 'symmetric'), [], np.vstack([x, x[::-1]])
for level in range(3):
    shape = x.shape
    x, (h, v, d) = pywt.dwt2(x, 'db5', modes)
    cycles = np.fft.fftfreq(len(v), 2 / len(v))[:, None]
    bands.append((shape, (h, np.fft.ifft(np.fft.fft(v, axis=0) * -np.expm1(-cycles**2 / 8), axis=0).real, d)))
for shape, details in bands[::-1]:
    x = pywt.idwt2((x, details), 'db5', modes)[:, :shape[1]]
x = x[:512]`)
	if most := largestDifference(got.samples, want); most > 1e-4 {
		t.Errorf("differs by %g, of a change of %g", most, largestDifference(s.samples, want))
	}
}

func TestRingsIgnoreThreadsScratchAndTheOrderOfViews(t *testing.T) {
	for _, shape := range [][2]int{{1, 1}, {1, 40}, {2, 5}, {3, 8}, {40, 1}, {33, 17}, {130, 545}} {
		s := project(phantom.SheppLogan(float64(shape[1]), 1), shape[0], shape[1], 1).striped(2, 1, shape[1]/3)
		other, from := s.shuffled()
		for _, method := range correct.RingMethods() {
			want, _ := s.withoutRings(t, correct.Rings{Method: method})
			filter := must(correct.NewRingFilter(correct.Rings{Method: method}, other.angles, s.columns))
			for _, threads := range []int{1, 5} {
				got := slices.Clone(other.samples)
				must(filter.Remove(t.Context(), got, slices.Repeat([]float32{float32(math.NaN())}, filter.Scratch(threads)), threads))
				for view := range from {
					if !slices.Equal(got[view*s.columns:][:s.columns], want.samples[from[view]*s.columns:][:s.columns]) {
						t.Fatalf("%v, %s, %d threads: view %d differs", shape, method, threads, view)
					}
				}
			}
		}
	}
}
