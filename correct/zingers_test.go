package correct_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

func TestAutomaticThresholdLeavesCleanScansAlone(t *testing.T) {
	wires := slices.Concat(phantom.Disc(100, 30, 0.8), phantom.Disc(-60, 70, 1.5), phantom.Disc(5, -110, 3))
	pores := append(phantom.Disc(0, 0, 120), phantom.Ellipsoid{Value: -1, X: 90, A: 2, B: 2, C: 1}, phantom.Ellipsoid{Value: 30, Y: 70, A: 1, B: 1, C: 1})
	for name, object := range map[string]phantom.Phantom{"head": phantom.SheppLogan(256, 256), "disc": phantom.Disc(40, 0, 60), "wires": wires, "pores": pores} {
		for _, views := range []int{45, 180, 720} {
			clean := project(object, views, 256, 3)
			for i, s := range []scan{clean, clean.noisy(1e3), clean.striped(1, 1, 77)} {
				if after, found := s.withoutZingers(0); found > 0 || !slices.Equal(after.samples, s.samples) {
					t.Errorf("%s in %d views, variant %d: %d zingers", name, views, i, found)
				}
			}
		}
	}
}

func TestZingersAreFoundAndCounted(t *testing.T) {
	clean, _ := project(phantom.SheppLogan(256, 256), 360, 256, 2).noisy(1e4).shuffled()
	random, hit := rand.New(rand.NewPCG(4, 4)), clean.changed(func(_, _ int, x float32) float32 { return x })
	planted := 0
	for i := range 120 {
		at, height := (3*i*256 + random.IntN(254)), -0.8-random.Float32()
		if i%10 == 0 {
			height = 14
		}
		for k := range 1 + i%3 {
			hit.samples[at+k] += height
			planted++
		}
	}
	for _, threshold := range []float64{0, 0.3} {
		after, found := hit.withoutZingers(threshold)
		left := rmse(after.samples, clean.samples) / rmse(hit.samples, clean.samples)
		t.Logf("threshold %g: %d of %d, %.2g of the error left", threshold, found, planted, left)
		if found < planted*95/100 || found > planted || left > 0.05 {
			t.Errorf("threshold %g: found %d of %d zingers, and left %.2g of the error", threshold, found, planted, left)
		}
	}
	if _, found := hit.withoutZingers(20); found != 0 {
		t.Errorf("%d zingers are above a threshold that none reaches", found)
	}
}

func TestZingersInTinyScans(t *testing.T) {
	for views := 1; views < 5; views++ {
		for columns := 1; columns < 9; columns++ {
			flat := scan{make([]float32, views*columns), recon.EvenAngles(views, math.Pi), columns}
			hit := flat.changed(func(view, k int, _ float32) float32 { return float32(min(view+k, 1) - 1) })
			if after, _ := hit.withoutZingers(0.5); views > 2 && columns > 2 && !slices.Equal(after.samples, flat.samples) {
				t.Errorf("%d x %d: %v", views, columns, after.samples)
			}
		}
	}
}

func TestFlatMeanLeavesOutZingersButNotFlicker(t *testing.T) {
	const columns = 2000
	for _, frames := range []int{2, 3, 5, 40} {
		for _, threshold := range []float64{0, 0.25} {
			random, mean := rand.New(rand.NewPCG(6, 6)), must(correct.NewFlatMean(threshold, columns))
			want, line, planted := make([]float32, columns), make([]float32, columns), 0
			for frame := range frames {
				for k := range line {
					level := (1000 + 5*float64(k) + 3000*float64(k%2)) * (1 + 0.05*float64(frame%2))
					line[k] = float32(level + math.Sqrt(level)*random.NormFloat64())
					want[k] += line[k] / float32(frames)
					if k == 50*frame || k == 7 && frame < min(2, frames/2) {
						line[k] += 9000
						planted++
					}
				}
				must(0, mean.Add(line))
			}
			found := must(mean.Mean(line))
			if most := largestDifference(line, want); found != planted || most > 200 {
				t.Errorf("%d frames, threshold %g: %d of %d zingers, and the mean is off by %g", frames, threshold, found, planted, most)
			}
		}
	}
}
