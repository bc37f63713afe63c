package correct_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/tools/phantom"
)

// pinned has the count and the digest of each correction. Every architecture must give them.
const pinned = `all 10 12f88130fe3e
sorting 0 d3d876fae40e
large 9 948914eaa702
dead 1 3a07c2fc3dc4
wavelet 0 b4c0a5733d47
all about 10 0849f80e86dc
zingers 81 bc4e6e5e3e3e
phase 0 96ef28ea2bb6
tilt 0 cba87f0e9be7
spots 80 75e69ff7b447
moves 0 8c1e0ce0ddc7
hardening 0 3d3691f48d28`

func TestPinnedDigests(t *testing.T) {
	noise := uniform(300 * 290)
	s := project(phantom.SheppLogan(290, 290), 300, 290, 2).changed(func(view, k int, x float32) float32 {
		switch x = float32(x) + float32(0.02*noise[k]) + float32(0.01*noise[view*290+k]); {
		case k == 100:
			return 0.5
		case k > 150 && k < 160, (view*290+k)%1013 == 0:
			return x - 0.6
		}
		return x
	})
	for _, kernel := range isa.Kernels() {
		lift := isa.Limit(kernel.String())
		var got []string
		add := func(name string, samples []float32, count int) {
			got = append(got, fmt.Sprintf("%s %d %.6x", name, count, sha256.Sum256(mem.Cast[byte](samples))))
		}
		for _, method := range correct.RingMethods() {
			after, found := s.withoutRings(t, correct.Rings{Method: method})
			add(string(method), after.samples, found)
		}
		about := slices.Clone(s.samples)
		filter := must(correct.NewRingFilter(correct.Rings{}, s.angles, s.columns)).About(144.3)
		add("all about", about, must(filter.Remove(t.Context(), about, nil, 0)))
		after, found := s.withoutZingers(0)
		add("zingers", after.samples, found)
		add("phase", retrieve(withLength(2.3), s.samples, 290), 0)
		add("tilt", rotate(0.03, 140.7, s.samples, 290), 0)
		changed := make([]float32, len(s.samples))
		add("spots", changed, must(must(correct.NewZingerFilter(0, s.angles, s.columns)).UpTo(6).Remove(changed, s.samples)))
		turn := correct.Move{Shift: [2]float64{0.4, 2}, Warp: [2][2]float64{{0.01, -0.1}, {0.1, -0.02}}}
		add("moves", append(moved(correct.Move{Shift: [2]float64{-2.3, 0.7}}, s.samples, 290), moved(turn, s.samples, 290)...), 0)
		correct.Polynomial{0, 1, 0.21, -0.013}.Apply(changed, s.samples)
		add("hardening", changed, 0)
		if text := strings.Join(got, "\n"); text != pinned {
			t.Errorf("%s gives\n%s", kernel, text)
		}
		lift()
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadSettingsAreRefused(t *testing.T) {
	angles, good := []float64{0, 1, 2}, withLength(1)
	for want, err := range map[string]error{
		"unknown ring method": errorOf(correct.NewRingFilter(correct.Rings{Method: "fw"}, angles, 4)),
		"must be odd":         errorOf(correct.NewRingFilter(correct.Rings{Size: 20}, angles, 4)),
		"SNR is NaN":          errorOf(correct.NewRingFilter(correct.Rings{SNR: math.NaN()}, angles, 4)),
		"0 views":             errorOf(correct.NewRingFilter(correct.Rings{}, nil, 4)),
		"has 5 samples":       errorOf(must(correct.NewRingFilter(correct.Rings{}, angles, 4)).Remove(t.Context(), make([]float32, 5), nil, 0)),
		"view 1 is +Inf":      errorOf(correct.NewZingerFilter(0, []float64{0, math.Inf(1)}, 4)),
		"threshold is -1":     errorOf(correct.NewZingerFilter(-1, angles, 4)),
		"mean of 0 lines":     errorOf(must(correct.NewFlatMean(0, 4)).Mean(make([]float32, 4))),
		"positive settings":   errorOf(correct.NewPhaseFilter(correct.Paganin{Energy: 20}, 4, 4)),
		"check the units":     errorOf(correct.NewPhaseFilter(withLength(1e6), 4, 4)),
		"rows 3:5":            errorOf(must(correct.NewPhaseFilter(good, 4, 4)).Apply(nil, nil, nil, 3, 5)),
		"beyond any frame":    errorOf(correct.NewMover([]correct.Move{{Shift: [2]float64{math.NaN(), 0}}}, 2, 4, 4)),
		"which src lacks":     must(correct.NewMover(make([]correct.Move, 1), 2, 4, 4)).Apply(make([]float32, 4), nil, 0, 0, 0, 1),
		"from -45 to 45":      errorOf(correct.NewRotation(1, 2, 4, 4)),
		"src has 0 samples":   must(correct.NewRotation(0.1, 2, 4, 4)).Apply(make([]float32, 4), nil, 0, 1),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
