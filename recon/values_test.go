package recon_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

var (
	disc    = phantom.Disc(0, 0, 40)
	ellipse = phantom.Phantom{{Value: 1, A: 40, B: 10, C: math.Inf(1)}}
)

func inEllipse(x, y, _ float64) bool { return math.Hypot(x/34, y/7) < 1 }

func middleOf(size, side int) image.Rectangle {
	return image.Rect(0, 0, side, side).Add(image.Pt((size-side)/2, (size-side)/2))
}

func TestScaleAndOffset(t *testing.T) {
	for _, filter := range recon.Filters() {
		for _, views := range []int{90, 720} {
			if filter == recon.NoFilter {
				continue
			}
			s := onBoth(t, scanOf(disc, recon.Settings{Filter: filter, Angles: recon.EvenAngles(views, math.Pi)}))
			near(t, fmt.Sprint("the disc with ", filter, views), s.ring(0, 30).mean, 1, 0.005)
			near(t, fmt.Sprint("the air with ", filter, views), s.ring(46, 60).mean, 0, 0.002)
		}
	}
	near(t, "a disc of half-millimetre pixels", onBoth(t, scanOf(disc, recon.Settings{PixelSize: 0.05})).ring(0, 30).mean, 20, 0.1)
	near(t, "an unfiltered disc's middle", onBoth(t, scanOf(disc, recon.Settings{Filter: recon.NoFilter})).ring(0, 1).mean, 80*math.Pi, 0.1)
}

func TestViewsPastABlock(t *testing.T) {
	for _, views := range []int{255, 256, 257, 2049, 70_000} {
		s := onBoth(t, scanOf(disc, recon.Settings{Angles: recon.EvenAngles(views, math.Pi), Region: middleOf(128, 32)}))
		near(t, fmt.Sprint("the disc from ", views), s.ring(0, 30).mean, 1, 0.005)
	}
}

func TestAwkwardWidths(t *testing.T) {
	for _, columns := range []int{1, 2, 127, 129, 545, 2500} {
		s := onBoth(t, scanOf(phantom.Disc(0, 0, 0.3*float64(columns)), recon.Settings{Columns: columns, Region: middleOf(columns, min(columns, 40))}))
		if columns > 2 {
			near(t, fmt.Sprint("the disc on ", columns), s.ring(0, 20).mean, 1, 0.005)
		}
	}
}

func TestErrorAgainstFloat64(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 0))
	changed := func(change func(samples []float32)) trial.Case {
		c := trial.Head(384, 400, 1)
		change(mem.Cast[float32](c.Scan.Samples.Data))
		return c
	}
	wide := func(columns int) trial.Case {
		return scanOf(phantom.Disc(0, 0, 0.45*float64(columns)), recon.Settings{Columns: columns, Region: middleOf(columns, 32)})
	}
	const peak = 0.27 * 384
	fewViews := trial.Head(128, 90, 1)
	mem.Cast[float32](fewViews.Scan.Samples.Data)[128*37+42] = 7 * peak / 3
	metal := append(phantom.SheppLogan(384, 384), phantom.Ellipsoid{Value: 200, X: 30, A: 4, B: 3, C: 9})
	for name, c := range map[string]struct {
		trial.Case
		bound float64
	}{
		"head":                {changed(func([]float32) {}), 1e-3},
		"small head":          {trial.Head(128, 180, 1), 1e-3},
		"zinger":              {changed(func(s []float32) { s[384*100+150] = 7 * peak }), 1e-3},
		"zinger in few views": {fewViews, 1e-3},
		"metal":               {scanOf(metal, recon.Settings{Columns: 384, Angles: recon.EvenAngles(400, math.Pi)}), 1e-3},
		"8192 columns":        {wide(8192), 1e-3},
		"20000 columns":       {wide(20_000), 1e-3},
		"truncated":           {scanOf(phantom.Disc(30, 0, 80), recon.Settings{Center: 30, Mask: recon.MaskNone}), 1e-3},
		"noise": {changed(func(s []float32) {
			for i := range s {
				s[i] += float32(peak * random.NormFloat64())
			}
		}), 5e-3},
	} {
		e := trial.RelativeError(onBoth(t, c.Case).samples, c.Run(t, recon.Reference{}).Slices)
		if t.Logf("%s: %.2g", name, e); !(e <= c.bound) {
			t.Errorf("%s: the relative error is %.2g, and may be %g", name, e, c.bound)
		}
	}
}

func TestSampleTypeDoesNotMatter(t *testing.T) {
	c := scanOf(disc, recon.Settings{})
	floats, shape := mem.Cast[float32](c.Scan.Samples.Data), c.Scan.Samples.Shape
	bytes, words, doubles := make([]uint8, len(floats)), make([]uint16, len(floats)), make([]float64, len(floats))
	for i, x := range floats {
		bytes[i] = uint8(x)
		floats[i], words[i], doubles[i] = float32(bytes[i]), uint16(bytes[i]), float64(bytes[i])
	}
	want := trial.Result{Slices: onBoth(t, c).samples}
	for _, c.Scan.Samples = range []array.Array{array.Of(bytes, shape), array.Of(words, shape), array.Of(doubles, shape)} {
		trial.Equal(t, c.Scan.Samples.Type.String(), trial.Result{Slices: onBoth(t, c).samples}, want)
	}
}

func TestSliceIsCentredOnTheAxis(t *testing.T) {
	for _, columns := range []int{127, 128} {
		s := onBoth(t, scanOf(phantom.Disc(0, 0, 10), recon.Settings{Columns: columns})).samples
		for i, x := range s {
			if turned := s[len(s)-1-i]; math.Abs(float64(x-turned)) > 1e-4 {
				t.Fatalf("%d columns: pixel %d is %g, and %g when turned", columns, i, x, turned)
			}
		}
	}
}

// The projections are written out here, so that no slip in package phantom can hide one in the backends.
func TestOrientation(t *testing.T) {
	for _, place := range [][2]float64{{30, 0}, {0, 15}} {
		c := scanOf(nil, recon.Settings{})
		samples := mem.Cast[float32](c.Scan.Samples.Data)
		for i := range samples {
			sin, cos := math.Sincos(c.Angles[i/128])
			offset := float64(i%128) - 63.5 - place[0]*cos - place[1]*sin
			samples[i] = float32(2 * math.Sqrt(max(0, 36-offset*offset)))
		}
		s := onBoth(t, c)
		near(t, fmt.Sprint("the pixel at ", place), float64(s.samples[(64-int(place[1]))*128+64+int(place[0])]), 1, 0.05)
		found := s.over(func(x, y, _ float64) bool { return math.Hypot(x-place[0], y-place[1]) < 9 })
		near(t, "x", found.x, place[0], 0.02)
		near(t, "y", found.y, place[1], 0.02)
	}
}

func TestFractionalCenter(t *testing.T) {
	c := scanOf(phantom.Disc(0, 0, 20), recon.Settings{Center: 40.25})
	var sum, moment float64
	for k, x := range mem.Cast[float32](c.Scan.Samples.Data)[:128] {
		sum, moment = sum+float64(x), moment+float64(k)*float64(x)
	}
	// Over a half turn, views whose centroid is d past the center put the object 4d/pi up.
	for _, c.Center = range []float64{40.25, 40} {
		found := onBoth(t, c).ring(0, 26)
		near(t, fmt.Sprint("y about ", c.Center), found.y, 4/math.Pi*(moment/sum-c.Center), 0.01)
	}
}

func TestSizeAndMaskLeaveOtherPixelsAlone(t *testing.T) {
	c := trial.Head(100, 90, 1)
	c.Mask = recon.MaskNone
	whole := onCPU(t, c)
	c.Size = 60
	trial.Equal(t, "a smaller size", onCPU(t, c), whole.Crop(image.Rect(0, 0, 100, 100), middleOf(100, 60)))
	for i := range whole.Slices {
		if math.Hypot(float64(i%100)-49.5, float64(i/100)-49.5) > 50 {
			whole.Slices[i] = 0
		}
	}
	c.Size, c.Mask = 0, recon.MaskCircle
	trial.Equal(t, "the mask", onCPU(t, c), whole)
}

func TestEveryLineCountsOnce(t *testing.T) {
	want := onBoth(t, scanOf(ellipse, recon.Settings{}))
	near(t, "the ellipse", want.over(inEllipse).mean, 1, 0.005)
	shuffled := degrees(0, 1, 180)
	rand.New(rand.NewPCG(6, 0)).Shuffle(180, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for name, angles := range map[string][]float64{
		"both ends": degrees(0, 1, 181), "shuffled": shuffled, "a full turn": degrees(0, 1, 360), "two turns": degrees(0, 1, 720),
		"backwards": degrees(90, -1, 180), "far from zero": degrees(16740, 1, 180),
	} {
		c := scanOf(ellipse, recon.Settings{Angles: angles})
		if e := trial.RelativeError(onBoth(t, c).samples, want.samples); e > 3e-4 || c.Plan(t).Warnings() != nil {
			t.Errorf("%s: differs by %.2g, with the warnings %q", name, e, c.Plan(t).Warnings())
		}
	}
	for name, angles := range map[string][]float64{
		"uneven steps": append(degrees(0, 0.25, 180), degrees(45, 1, 135)...), "golden angles": degrees(0, 111.2461, 200),
		"dropped frames": append(degrees(0, 1, 88), degrees(90, 1, 90)...), "three quarters": degrees(0, 1.1, 245),
	} {
		c := scanOf(ellipse, recon.Settings{Angles: angles})
		near(t, name, onBoth(t, c).over(inEllipse).mean, 1, 0.005)
		if warnings := c.Plan(t).Warnings(); warnings != nil {
			t.Errorf("%s: %q", name, warnings)
		}
	}
}

// Unfiltered, a scan in which one view is 1 shows that view's weight.
func TestMissingWedge(t *testing.T) {
	for _, view := range []int{0, 60, 135} {
		c := scanOf(nil, recon.Settings{Angles: degrees(0, 1, 136), Filter: recon.NoFilter})
		for k := range 128 {
			mem.Cast[float32](c.Scan.Samples.Data)[view*128+k] = 1
		}
		near(t, fmt.Sprint("the weight of view ", view), onBoth(t, c).ring(0, 30).mean*180/math.Pi, 1, 0.001)
		if warnings := c.Plan(t).Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "cover 136 degrees") {
			t.Errorf("the warnings are %q", warnings)
		}
	}
}

func TestEdgePaddingLeavesNoBrightRim(t *testing.T) {
	s := onBoth(t, scanOf(phantom.Disc(0, 0, 100), recon.Settings{}))
	near(t, "the middle", s.ring(0, 10).mean, 0.82, 0.01)
	if rim := s.ring(58, 64).most; rim > s.ring(0, 10).mean {
		t.Errorf("the rim reaches %g", rim)
	}
}

func TestLogarithmAndRepair(t *testing.T) {
	c := scanOf(disc, recon.Settings{})
	samples := mem.Cast[float32](c.Scan.Samples.Data)
	for i, x := range samples {
		samples[i] = float32(math.Exp(-0.01 * float64(x)))
	}
	samples[128*10+60], samples[128*20+70], samples[128*30] = 0, float32(math.NaN()), -1
	clear(samples[128*40:][:128])
	c.Scan.Signal = recon.Intensity
	inside := onBoth(t, c).ring(0, 30)
	near(t, "the least", inside.least, 0.01, 1e-4)
	near(t, "the most", inside.most, 0.01, 1e-4)
	if result := onCPU(t, c); result.Repaired != 131 || result.Blank != 1 {
		t.Errorf("%d repaired and %d blank, want 131 and 1", result.Repaired, result.Blank)
	}
}

func TestOffsetAxis(t *testing.T) {
	for _, center := range []float64{15.3, 111.7} {
		for _, views := range []int{360, 721} {
			s := onBoth(t, scanOf(phantom.Disc(0, 0, 90), recon.Settings{Center: center, OffsetAxis: true, Angles: recon.EvenAngles(views, 2*math.Pi)}))
			inside := s.ring(0, 85)
			near(t, "the least", inside.least, 1, 0.02)
			near(t, "the most", inside.most, 1, 0.02)
			near(t, "the air", s.ring(96, 110).mean, 0, 0.002)
			near(t, "the size", float64(s.Size), 224, 0)
		}
	}
}
