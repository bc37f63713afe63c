package axis

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

func plain(object phantom.Phantom, columns int, center float64, angles []float64) Scan {
	return Scan{Columns: columns, Angles: angles, Sinograms: object.Scan(angles, 1, columns, center)}
}

// only returns the scan of some views.
func only(scan Scan, views []int) Scan {
	part := scan
	part.Angles, part.Sinograms = nil, nil
	for _, view := range views {
		part.Angles = append(part.Angles, scan.Angles[view])
	}
	for sinogram := range slices.Chunk(scan.Sinograms, scan.size()) {
		for _, view := range views {
			part.Sinograms = append(part.Sinograms, sinogram[view*scan.Columns:][:scan.Columns]...)
		}
	}
	return part
}

func TestPlainShapes(t *testing.T) {
	half, full := recon.EvenAngles(180, math.Pi), recon.EvenAngles(360, 2*math.Pi)
	ellipse := phantom.Phantom{{Value: 1, A: 40, B: 10, C: math.Inf(1)}}
	uneven := slices.Concat(recon.EvenAngles(180, math.Pi/4), half[45:])
	for name, c := range map[string]struct {
		object            phantom.Phantom
		columns           int
		angles            []float64
		center, tolerance float64
	}{
		"even width":           {phantom.Disc(0, 0, 10), 128, half, 63.5, 0},
		"odd width":            {phantom.Disc(0, 0, 10), 127, half, 63, 0},
		"a quarter column":     {phantom.Disc(0, 0, 20), 128, half, 40.25, 0.1},
		"20% off the middle":   {phantom.SheppLogan(70, 1), 128, half, 89.1, 0.25},
		"uneven steps":         {ellipse, 128, uneven, 63.5, 0},
		"two turns":            {ellipse, 128, recon.EvenAngles(361, 4*math.Pi), 63.5, 0},
		"wider than the view":  {phantom.Disc(0, 0, 100), 128, half, 63.5, 0},
		"offset to the left":   {phantom.Disc(0, 0, 90), 128, full, 15.3, 0.1},
		"offset to the right":  {phantom.Disc(0, 0, 90), 128, full, 111.7, 0.1},
		"20,000 columns":       {phantom.Disc(900, -400, 5000), 20000, recon.EvenAngles(900, math.Pi), 9000.3, 0.25},
		"70,000 views":         {phantom.Disc(9, -4, 20), 128, recon.EvenAngles(70000, math.Pi), 60.3, 0.15},
		"70,000 views of turn": {phantom.Disc(9, -4, 20), 128, recon.EvenAngles(70001, 2*math.Pi), 60.3, 0.1},
	} {
		r := find(t, plain(c.object, c.columns, c.center, c.angles))
		if math.Abs(r.Center-c.center) > c.tolerance || r.Doubt != "" {
			t.Errorf("%s: center %g +- %.2g with doubt %q, want %g", name, r.Center, r.Error, r.Doubt, c.center)
		}
	}
}

func TestOrderOfViewsChangesNothing(t *testing.T) {
	for seed := range 6 {
		trial := newTrial(seed)
		trial.turn(180 + 90*float64(seed%3))
		scan := trial.scan()
		if want, got := find(t, scan), find(t, only(scan, trial.Perm(len(scan.Angles)))); !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: shuffled views give %g, and sorted ones %g", seed, got.Center, want.Center)
		}
	}
}

func TestChosenViewsAreEnough(t *testing.T) {
	for seed, degrees := range []float64{180, 180.1, 185, 196, 200, 270, 360, 360.2, 720} {
		trial := newTrial(seed)
		trial.angles = recon.EvenAngles(2001+seed, degrees*degree)
		scan := trial.scan()
		views := Views(scan, 128)
		if r := find(t, only(scan, views)); len(views) > 200 || math.Abs(r.Center-trial.center) > 0.25 || r.Doubt != "" {
			t.Errorf("%g degrees: %d views give %g with doubt %q, want %.2f", degrees, len(views), r.Center, r.Doubt, trial.center)
		}
	}
}

func TestTilt(t *testing.T) {
	for seed, degrees := range []float64{0, 0, 0, 0, 0.1, -0.3, 1, -2} {
		trial := newTrial(seed)
		trial.rows, trial.slope = []float64{-200, -150, -100, -50, 0, 50, 100, 150, 200}, math.Tan(degrees*degree)
		trial.fillWith(0.6 * trial.room())
		scan := trial.scan()
		// Something else happens in one row, and another is empty.
		trial.center += 3
		copy(scan.sinogram(1), trial.scan().sinogram(1))
		clear(scan.sinogram(7))
		r := find(t, scan)
		if math.Abs(r.Tilt/degree-degrees) > 0.04 || r.Tilted != (degrees != 0) || r.Rows[1].Used || r.Rows[7].Used || !r.Rows[0].Used {
			t.Errorf("tilt %.3f +- %.3f degrees, tilted %v, want %g; rows %+v", r.Tilt/degree, r.TiltError/degree, r.Tilted, degrees, r.Rows)
		}
	}
}

func TestEmptyRowsWithStripesDoNotOutvoteTheObject(t *testing.T) {
	for seed := range 20 {
		trial := newTrial(seed)
		trial.rows = []float64{0, 1, 2, 3, 4, 5, 6, 7, 8}
		scan, stripes := trial.scan(), make([]float32, trial.columns)
		trial.stripes(stripes)
		for i := range scan.Sinograms {
			if i >= 2*scan.size() {
				scan.Sinograms[i] = float32(0.01 * trial.NormFloat64())
			}
			scan.Sinograms[i] += stripes[i%trial.columns]
		}
		if r := find(t, scan); math.Abs(r.Center-trial.center) > 0.5 && r.Doubt == "" {
			t.Errorf("seed %d: center %g with confidence %g, want %.2f", seed, r.Center, r.Confidence, trial.center)
		} else if r.Doubt != "" {
			t.Logf("seed %d: %g for %.2f: %s", seed, r.Center, trial.center, r.Doubt)
		}
	}
}

func TestFanThatTurnsTheOtherWayIsDoubtful(t *testing.T) {
	trial := newTrial(1)
	trial.widen()
	trial.fan = 200
	trial.turn(360)
	scan := trial.scan()
	if reversed, err := Reversed(t.Context(), scan, trial.center); reversed || err != nil {
		t.Errorf("the right direction gives %v, %v", reversed, err)
	}
	trial.reverse()
	if reversed, err := Reversed(t.Context(), scan, trial.center); !reversed || err != nil {
		t.Errorf("the wrong direction gives %v, %v", reversed, err)
	}
	if r := find(t, scan); !r.Reversed() || !strings.Contains(r.Doubt, "the other way") {
		t.Errorf("the doubt is %q", r.Doubt)
	}
}

func TestTooLittleGivesTheMiddle(t *testing.T) {
	disc := phantom.Disc(0, 0, 3)
	for name, scan := range map[string]Scan{
		"1 column":      plain(disc, 1, 0, recon.EvenAngles(90, math.Pi)),
		"2 columns":     plain(disc, 2, 0, recon.EvenAngles(90, math.Pi)),
		"1 view":        plain(disc, 64, 20, recon.EvenAngles(1, math.Pi)),
		"3 views":       plain(disc, 64, 20, recon.EvenAngles(3, math.Pi)),
		"one direction": plain(disc, 64, 20, make([]float64, 50)),
		"45 degrees":    plain(disc, 64, 20, recon.EvenAngles(45, math.Pi/4)),
		"60 degree fan": {Columns: 64, SourceDetector: 300, Angles: recon.EvenAngles(60, math.Pi/3), Sinograms: plain(disc, 64, 20, recon.EvenAngles(60, math.Pi/3)).Sinograms},
		"zeros":         plain(nil, 64, 20, recon.EvenAngles(90, math.Pi)),
		"ones":          {Columns: 64, Angles: recon.EvenAngles(90, 2*math.Pi), Sinograms: slices.Repeat([]float32{1}, 64*90)},
	} {
		if r := find(t, scan); r.Center != recon.Middle(scan.Columns) || r.Doubt == "" {
			t.Errorf("%s: center %g with doubt %q", name, r.Center, r.Doubt)
		}
	}
}

func TestAnyScanGivesAColumn(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		trial := newTrial(rapid.IntRange(0, 1<<20).Draw(rt, "seed"))
		scan := Scan{Columns: rapid.IntRange(1, 70).Draw(rt, "columns"), SourceDetector: oneOf(trial, 0, 0, 0, 1e-3, 5, 100, 1e300)}
		scan.Angles = recon.EvenAngles(rapid.IntRange(1, 50).Draw(rt, "views"), oneOf(trial, 0, 1e-9, 3, math.Pi, 3.5, 2*math.Pi, -9, 1e300))
		for range oneOf(trial, 0, 0, 2, 50) {
			scan.Angles[trial.IntN(len(scan.Angles))] = oneOf(trial, 0, math.Pi, -1e-20, trial.between(0, 7))
		}
		for range 1 + trial.IntN(6) {
			scan.Rows = append(scan.Rows, float64(trial.IntN(4)))
		}
		scan.Sinograms = phantom.Disc(2, 1, 6).Scan(scan.Angles, len(scan.Rows), scan.Columns, trial.between(0, float64(scan.Columns)))
		for range oneOf(trial, 0, 3, 1000) {
			scan.Sinograms[trial.IntN(len(scan.Sinograms))] = oneOf(trial, float32(math.NaN()), float32(math.Inf(-1)), 3e38, -3e38, 1e-42, 1)
		}
		if r := find(t, only(scan, Views(scan, trial.IntN(60)))); r.Center < 0 || r.Center > float64(scan.Columns-1) {
			rt.Errorf("center %g", r.Center)
		}
	})
}

func TestBadScansAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(s *Scan){
		"not 0 and":          func(s *Scan) { s.Columns = 0 },
		"are not sinograms":  func(s *Scan) { s.Sinograms = s.Sinograms[1:] },
		"2 rows for 1":       func(s *Scan) { s.Rows = []float64{0, 1} },
		"not finite":         func(s *Scan) { s.Angles[3] = math.NaN() },
		"source to detector": func(s *Scan) { s.SourceDetector = -1 },
	} {
		scan := newTrial(0).scan()
		spoil(&scan)
		if _, err := Find(t.Context(), scan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Find(ctx, newTrial(0).scan()); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v after the context ended", err)
	}
}

// The checksum is amd64's. It is here for the run of the tests on arm64.
func TestPinnedChecksum(t *testing.T) {
	const want = 0xac23a997
	for threads, kernel := range isa.Kernels() {
		defer isa.Limit(kernel.String())() // each is narrower than the last
		sum := crc32.NewIEEE()
		for _, c := range [][2]float64{{180, 0}, {150, 0}, {192, 0}, {200, 0}, {360, 0}, {360, 900}, {195, 900}} {
			scan := Scan{Columns: 150, Angles: recon.EvenAngles(151, c[0]*degree), SourceDetector: c[1], Threads: threads + 1}
			scan.Sinograms = phantom.SheppLogan(120, 9).Scan(scan.Angles, 5, 150, 70.3)
			for i := range scan.Sinograms {
				scan.Sinograms[i] += float32(i%1009*(i%997)%101-50) / 37
			}
			r := find(t, scan)
			sum.Write(mem.Cast[byte](r.Scores))
			fmt.Fprintf(sum, "{%v %v %v %v %v %v %v %v [] %v}",
				r.Center, r.Row, r.Error, r.Confidence, r.Doubt, r.Tilt, r.DriftError, r.Tilted, r.Rows)
		}
		if sum.Sum32() != want {
			t.Errorf("%s: checksum %#x, want %#x", kernel, sum.Sum32(), want)
		}
	}
}
