package recon_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

func byFourier(c trial.Case) trial.Case {
	c.Method = recon.Fourier
	return c
}

// rmse returns a slice's error against the true one, inside the mask.
func (s slices) rmse(truth []float32) float64 {
	squares := slices{make([]float32, len(truth)), s.Settings}
	for i, want := range truth {
		squares.samples[i] = (s.samples[i] - want) * (s.samples[i] - want)
	}
	return math.Sqrt(squares.ring(0, float64(s.Size)/2-1).mean)
}

func TestFourierValuesOnTheHead(t *testing.T) {
	for _, side := range []int{256, 511, 1024} {
		c, width := trial.Head(side, side, 1), float64(side)
		truth := make([]float32, side*side)
		phantom.SheppLogan(width, width).Slice(truth, side, 0)
		want := slices{onCPU(t, c).Slices, c.Plan(t).Settings()}
		got := slices{onCPU(t, byFourier(c)).Slices, want.Settings}
		brain := func(x, y, _ float64) bool { return math.Hypot(x-0.17*width, y+0.24*width) < 0.03*width }
		mean := got.over(brain).mean / slices{truth, want.Settings}.over(brain).mean
		air := got.ring(0.475*width, 0.495*width).mean
		t.Logf("%d: RMSE %.5f against %.5f, the brain %.5f of the truth, air %.2g",
			side, got.rmse(truth), want.rmse(truth), mean, air)
		near(t, "the RMSE over backprojection's", got.rmse(truth)/want.rmse(truth), 1, 0.1)
		near(t, "the brain", mean, 1, 0.005)
		near(t, "the air", air, 0, 0.002*0.2)
	}
}

func TestFourierValuesWithEveryFilter(t *testing.T) {
	for _, filter := range recon.Filters() {
		s := onBoth(t, byFourier(scanOf(disc, recon.Settings{Filter: filter, Center: 60.3})))
		if filter == recon.NoFilter {
			near(t, "the unfiltered disc's middle", s.ring(0, 1).mean, 80*math.Pi, 0.5)
			continue
		}
		near(t, fmt.Sprint("the disc with ", filter), s.ring(0, 30).mean, 1, 0.005)
		near(t, fmt.Sprint("the air with ", filter), s.ring(46, 58).mean, 0, 0.002)
	}
}

// Single pixels differ most where backprojection aliases: beside an ideal edge, in the streaks of few views, and in
// the rim that padding with zeros draws. Those cases have wider bounds for their worst pixel, but not for their RMS.
func TestFourierIsCloseToBackprojection(t *testing.T) {
	const side = 301
	head, wide := phantom.SheppLogan(0.9*side, side), phantom.SheppLogan(2*side, side)
	even := recon.EvenAngles(400, math.Pi)
	for _, c := range []struct {
		name     string
		object   phantom.Phantom
		worst    float64
		settings recon.Settings
	}{
		{"golden angles", head, 0.01, recon.Settings{Angles: degrees(0, 111.2461, 400)}},
		{"a wide object", wide, 0.01, recon.Settings{Angles: even}},
		{"a missing wedge", head, 0.01, recon.Settings{Angles: degrees(-60, 0.5, 241)}},
		{"an offset axis", phantom.SheppLogan(1.6*side, side), 0.01,
			recon.Settings{Angles: recon.EvenAngles(801, 2*math.Pi), Center: 40.6, OffsetAxis: true}},
		{"a larger slice, unmasked", head, 0.01, recon.Settings{Angles: even, Size: 400, Mask: recon.MaskNone}},
		{"a smaller slice", head, 0.01, recon.Settings{Angles: even, Size: 150}},
		{"a fractional center", head, 0.015, recon.Settings{Angles: even, Center: 157.3}},
		{"few views", head, 0.015, recon.Settings{Angles: recon.EvenAngles(45, math.Pi)}},
		{"padding with zeros", wide, 0.03, recon.Settings{Angles: even, Pad: recon.PadZero}},
	} {
		c.settings.Columns = side
		scan := scanOf(c.object, c.settings)
		random, samples := rand.New(rand.NewPCG(8, 0)), mem.Cast[float32](scan.Scan.Samples.Data)
		for i := range samples {
			samples[i] += float32(0.3 * random.NormFloat64())
		}
		got := onBoth(t, byFourier(scan))
		largest, rms := trial.BlurredDifference(got.samples, onCPU(t, scan).Slices, got.Size)
		if t.Logf("%s: at most %.2f%%, RMS %.3f%%", c.name, 100*largest, 100*rms); !(largest <= c.worst && rms <= 0.002) {
			t.Errorf("%s differs by %.2g of the contrast", c.name, largest)
		}
	}
}

func TestFourierErrorAgainstFloat64(t *testing.T) {
	for _, side := range []int{128, 255, 384} {
		c := byFourier(trial.Head(side, 400, 1))
		e := trial.RelativeError(onCPU(t, c).Slices, c.Run(t, recon.Reference{}).Slices)
		if t.Logf("%d: %.2g", side, e); !(e <= 1e-3) {
			t.Errorf("%d columns: the relative error is %.2g", side, e)
		}
	}
}
