package lanes

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

func randomPoints(n int, scale float32) []Point {
	random, points := rand.New(rand.NewPCG(1, uint64(n))), make([]Point, n)
	for k := range points {
		for lane := range points[k] {
			points[k][lane] = scale * float32(random.NormFloat64())
		}
	}
	return points
}

func TestSorterSortsEveryLane(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, kernel := range isa.Kernels() {
		set := Loops.For(kernel)
		for _, n := range []int{1, 2, 3, 5, 8, 13, 31, 32, 33, 100, 181, 1025} {
			keys, want := make([]Keys, n), make([][]uint64, len(Keys{}))
			for k := range keys {
				for lane := range want {
					keys[k][lane] = KeyMark | random.Uint64()>>3>>(4*lane)
					want[lane] = append(want[lane], keys[k][lane])
				}
			}
			set.ExchangeKeys(keys, Sorter(n))
			for lane := range want {
				for k, key := range slices.Sorted(slices.Values(want[lane])) {
					if keys[Place(k, n)][lane] != key {
						t.Fatalf("%s, %d keys: lane %d is wrong at %d", kernel, n, lane, k)
					}
				}
			}
		}
	}
}

func TestMedianEqualsSortingEachWindow(t *testing.T) {
	for _, window := range []int{1, 3, 5, 7, 9, 15, 17, 21, 31, 33, 61, 201, 1001} {
		median := NewMedian(window)
		if median.Slots() > MaxSlots {
			t.Fatalf("window %d takes %d slots", window, median.Slots())
		}
		for _, n := range []int{1, 4, 150} {
			src, dst := randomPoints(n, 1), make([]Point, n-n/3)
			for _, kernel := range isa.Kernels() {
				set := Loops.For(kernel)
				median.Apply(set, dst, src, n/3, make([]Point, median.Slots()))
				for k := range dst {
					lane, values := k%len(Point{}), make([]float32, window)
					for i := range values {
						values[i] = src[Reflect(n/3+k+i-window/2, n)][lane]
					}
					if slices.Sort(values); dst[k][lane] != values[window/2] {
						t.Fatalf("%s, window %d of %d: median %d is %g, want %g", kernel, window, n, k, dst[k][lane], values[window/2])
					}
				}
			}
		}
	}
}

func TestTwinsGiveTheSameBits(t *testing.T) {
	other := randomPoints(8, 1)
	byLane, flat := (*[16]float32)(other[0][:]), mem.Cast[float32](other)
	for name, run := range map[string]func(*Set, []Point){
		"Weigh":     func(s *Set, p []Point) { s.Weigh(p, other, other[1:], byLane) },
		"DecayUp":   func(s *Set, p []Point) { s.DecayUp(p, other[2:], byLane, 0.1) },
		"DecayDown": func(s *Set, p []Point) { s.DecayDown(p, other[2:], byLane, 0.1) },
		"Roughen":   func(s *Set, p []Point) { s.Roughen(p[0][3:], p[1][:], flat, flat[30:], flat[70:], flat[99:], 11) },
		"StandOut":  func(s *Set, p []Point) { *(*[16]float32)(p[0][:]) = s.StandOut(flat[:53], flat[60:], flat[130:]) },
		"Transmit":  func(s *Set, p []Point) { s.Transmit(p, &Exponential) },
		"Clamp":     func(s *Set, p []Point) { s.Clamp(p, &[2]float32{-1, 2}) },
		"AddScaled": func(s *Set, p []Point) { s.AddScaled(p[0][3:], other[2][:], 0.3) },
	} {
		want := randomPoints(9, 3)
		run(Generic, want[1:8])
		for _, kernel := range isa.Kernels() {
			set := Loops.For(kernel)
			got := randomPoints(9, 3)
			if run(set, got[1:8]); !slices.Equal(got, want) {
				t.Errorf("%s of %s differs from plain Go", name, kernel)
			}
		}
	}
}

func TestTransmitIsTheExponential(t *testing.T) {
	for x := -16.0; x <= 16; x += 0.01 {
		points := []Point{{float32(x)}}
		want := math.Exp(-float64(points[0][0]))
		Best().Transmit(points, &Exponential)
		if got := float64(points[0][0]); math.Abs(got-want) > 2e-7+want*1e-6*math.Abs(x) {
			t.Fatalf("exp(%g) = %g, want %g", -x, got, want)
		}
	}
}
