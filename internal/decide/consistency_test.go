package decide_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
	"github.com/tomogl/tomogl/recon"
)

// centered is the line of settings that gives a scene's own center.
func (s scene) centered() string { return fmt.Sprintf("center=%g ", s.center) }

// tally runs a trial on that many scenes of some kinds, and fails if more than some of them return a complaint.
func tally(t *testing.T, scenes, allowed int, kinds []string, trial func(seed int, kind string) string) {
	t.Helper()
	var complaints []string
	for seed := range scenes {
		if complaint := trial(seed, kinds[seed%len(kinds)]); complaint != "" {
			complaints = append(complaints, fmt.Sprintf("seed %d: %s", seed, complaint))
		}
	}
	t.Logf("%d of %d scenes\n%s", len(complaints), scenes, strings.Join(complaints, "\n"))
	if len(complaints) > allowed {
		t.Errorf("over %d", allowed)
	}
}

func TestCleanScansGetNoWarning(t *testing.T) {
	tally(t, 200, 2, kinds, func(seed int, kind string) string {
		s := newScene(seed, kind, float64(180+seed%2*180))
		if seed%5 == 0 { // interlaced
			for i := range s.angles {
				s.angles[i] = math.Mod(float64(i)*math.Pi*(3-math.Sqrt(5)), 2*math.Pi) / float64(2-seed%2)
			}
		}
		if _, warnings := audited(t, s.arrays(), s.centered()); len(warnings) > 0 {
			return fmt.Sprint(s, warnings)
		}
		return ""
	})
}

func TestBadViewsAreNamed(t *testing.T) {
	faults := []struct {
		code  notice.Code
		spoil func(a input.Arrays, view, first int)
	}{
		{notice.RepeatedViews, func(a input.Arrays, v, first int) { copy(frame(a.Projections, v), frame(a.Projections, first-1)) }},
		{notice.ForeignViews, func(a input.Arrays, v, _ int) { copy(frame(a.Projections, v), frame(a.Flats, v%8)) }},
		{notice.DimViews, func(a input.Arrays, v, _ int) { copy(frame(a.Projections, v), frame(a.Darks, v%8)) }},
		{notice.ForeignViews, func(a input.Arrays, v, _ int) {
			copy(frame(a.Projections, v), slices.Repeat([]uint16{65535}, len(frame(a.Projections, v))))
		}},
	}
	for i, fault := range faults {
		tally(t, 24, 0, []string{"rod", "head", "tube", "square"}, func(seed int, kind string) string {
			s := newScene(seed, kind, float64(180+seed/4%2*180))
			s.rows = 2
			a, views := s.arrays(), len(s.angles)
			count := []int{1, 5, views / 4}[seed%3]
			first := []int{min(i, 1) ^ 1, views / 3, views - count}[seed/3%3]
			for view := first; view < first+count; view++ {
				fault.spoil(a, view, first)
			}
			// Frames are corrected in batches of views, and the fault must show before any correction.
			line := s.centered() + []string{"", "zingers=0.2", "tilt=0.1 memory=1MiB"}[seed%5%3]
			_, warnings := audited(t, a, line)
			advice := regexp.MustCompile(`--views (\S+)$`).FindStringSubmatch(warnings[fault.code])
			if !strings.Contains(warnings[fault.code], fmt.Sprintf("(%d:%d)", first, first+count)) || advice == nil {
				return fmt.Sprint(s, " fault ", i, " in views ", first, "+", count, warnings)
			}
			if _, warnings = audited(t, a, line+" views="+advice[1]); warnings[fault.code] != "" {
				return fmt.Sprint(s, " after the advice: ", warnings)
			}
			return ""
		})
	}
}

func TestABadFlatOrDarkIsLeftOutWhereverItIs(t *testing.T) {
	s := newScene(1, "rod", 180)
	for bad := range 8 {
		for name, spoil := range map[string]func(a input.Arrays){
			"a shut flat":            func(a input.Arrays) { copy(frame(a.Flats, bad), frame(a.Darks, 0)) },
			"a flat with the sample": func(a input.Arrays) { copy(frame(a.Flats, bad), frame(a.Projections, 0)) },
			"a lit dark":             func(a input.Arrays) { copy(frame(a.Darks, bad), frame(a.Flats, 0)) },
		} {
			a := s.arrays()
			spoil(a)
			recipe, warnings := audited(t, a, s.centered())
			if !strings.Contains(warnings[notice.UnlikeFields], fmt.Sprintf("1 of 8 (%d:%d", bad, bad+1)) || len(warnings) > 1 {
				t.Errorf("%s at %d: %v", name, bad, warnings)
			}
			// The fields must be the means of the other seven frames.
			fields, scan := a.Flats, readAll(t, recipe, notice.Silent{})
			got := scan.Flats[0].Values
			if strings.Contains(name, "dark") {
				fields, got = a.Darks, scan.Dark
			}
			var sum float64
			for i := range 8 {
				sum += float64(frame(fields, i)[30])
			}
			if want := float32((sum - float64(frame(fields, bad)[30])) / 7); got[30] != want {
				t.Errorf("%s at %d: the mean is %g, want %g", name, bad, got[30], want)
			}
		}
	}
}

func TestFlatsWithoutAMajorityStopARun(t *testing.T) {
	s := newScene(1, "rod", 180)
	for _, shut := range []int{4, 6} {
		a := s.arrays()
		for i := range shut {
			copy(frame(a.Flats, 7-i), frame(a.Darks, i))
		}
		_, warnings := audited(t, a, s.centered())
		if !strings.Contains(warnings[notice.MixedFields], "means from") || warnings[notice.UnlikeFields] != "" {
			t.Errorf("%d shut flats: %v", shut, warnings)
		}
	}
}

func TestSaturationIsFoundAtAnyFullScale(t *testing.T) {
	tally(t, 12, 0, []string{"rod", "head", "square"}, func(seed int, kind string) string {
		s := newScene(seed, kind, 180)
		s.depth += 0.5
		a, top, clipped := s.arrays(), uint16(0.8*s.beam), 0
		counts := mem.Cast[uint16](a.Projections.Data)
		for i := range counts {
			if counts[i] >= top {
				counts[i], clipped = top, clipped+1
			}
		}
		if seed%2 == 0 {
			a.Flats, a.Darks = array.Array{}, array.Array{}
		}
		_, warnings := audited(t, a, s.centered()+"signal=counts")
		text, _, _ := strings.Cut(strings.TrimPrefix(warnings[notice.Saturated], "about "), "%")
		share, _ := strconv.ParseFloat(text, 64)
		if want := 100 * float64(clipped) / float64(len(counts)); math.Abs(share-want) > 10 || share == 0 {
			return fmt.Sprint(s, " ", want, warnings)
		}
		return ""
	})
}

func TestAFanIsNotTakenForAParallelBeam(t *testing.T) {
	tally(t, 12, 0, []string{"rod", "lattice"}, func(seed int, kind string) string {
		s := newScene(seed, kind, 360)
		s.source, s.beam, s.depth = float64(s.columns)*(1.5+float64(seed%3)), 30000, 1.5
		a := s.arrays()
		_, warnings := audited(t, a, s.centered())
		var source float64
		if found := regexp.MustCompile(`about (\d+) pixels`).FindStringSubmatch(warnings[notice.Geometry]); found != nil {
			source, _ = strconv.ParseFloat(found[1], 64)
		}
		if math.Abs(source/s.source-1) > 0.1 || strings.Contains(warnings[notice.Geometry], "opposite sign") {
			return fmt.Sprint(s, " source ", s.source, warnings)
		}
		fan := fmt.Sprintf("geometry=fan source-axis=%gcm source-detector=%gcm pixel-size=1cm", s.source/2, s.source)
		if _, warnings = audited(t, a, s.centered()+fan); len(warnings) > 0 {
			return fmt.Sprint(s, " as a fan ", warnings)
		}
		return ""
	})
}

func TestDriftIsNeverCalledAHalfTurn(t *testing.T) {
	tally(t, 24, 0, []string{"rod", "head", "lattice", "plate"}, func(seed int, kind string) string {
		s := newScene(seed, kind, 360)
		s.drift = float64(s.columns) * (0.01 + 0.02*float64(seed%3))
		_, warnings := audited(t, s.arrays(), s.centered())
		if warnings[notice.WrongSpan]+warnings[notice.Geometry] != "" {
			return fmt.Sprint(s, warnings)
		}
		return ""
	})
	s := newScene(3, "rod", 360)
	s.drift, s.beam = 0.06*float64(s.columns), 30000
	if _, warnings := audited(t, s.arrays(), s.centered()); !strings.Contains(warnings[notice.Motion], "drifts sideways, by about 7") {
		t.Errorf("a drift of %g columns: %v", s.drift, warnings)
	}
}

func TestAFullTurnIsTakenWhereAHalfWasOnlyAssumed(t *testing.T) {
	tally(t, 40, 2, []string{"rod", "head", "plate", "beads"}, func(seed int, kind string) string {
		s := newScene(seed, kind, 360)
		s.beam, s.depth = 20000, s.depth+0.5
		a := s.arrays()
		a.Angles = nil
		recipe, warnings := audited(t, a, s.centered())
		last := len(s.angles) - 1
		if math.Abs(recipe.Scan.Angles[last]-s.angles[last]) > 1e-9 || warnings[notice.AngleSpan] == "" ||
			setting.Angles.In(recipe.Settings.Repeat()) != "0:360" {
			return fmt.Sprint(s, " ends at ", recipe.Scan.Angles[last], s.angles[last], warnings)
		}
		return ""
	})
}

// Taking a full turn changes the slices, so no half turn may pass for one, however symmetric its object.
func TestAHalfTurnIsNeverTakenForAFullOne(t *testing.T) {
	tally(t, 140, 0, slices.Concat(kinds, []string{"lattice", "lattice", "square"}), func(seed int, kind string) string {
		s := newScene(1000+seed, kind, 180)
		a := s.arrays()
		a.Angles = nil
		if _, said, err := beamline.Try(t, a, s.centered()); err != nil || slices.Contains(said.Codes, notice.WrongSpan) ||
			slices.Contains(said.Codes, notice.AngleSpan) {
			return fmt.Sprint(s, said.Warnings, err)
		}
		return ""
	})
}

func TestStatedAnglesThatTheFramesContradictStopARun(t *testing.T) {
	tally(t, 40, 2, []string{"rod", "head", "plate", "beads"}, func(seed int, kind string) string {
		degrees := float64(180 + seed/4%2*180)
		s := newScene(seed, kind, degrees)
		s.beam, s.depth = 20000, s.depth+0.5
		a := s.arrays()
		a.Angles = recon.EvenAngles(len(s.angles), (540-degrees)*math.Pi/180)
		recipe, warnings := audited(t, a, s.centered())
		if !strings.Contains(warnings[notice.WrongSpan], fmt.Sprint("--angles 0:", degrees)) ||
			!slices.Equal(recipe.Scan.Angles, a.Angles) {
			return fmt.Sprint(s, " of ", degrees, warnings)
		}
		return ""
	})
}

func TestAHorizontalAxisIsNamed(t *testing.T) {
	for seed := range 20 {
		s := newSpecimen(seed)
		if s.kind == "centred rod" || s.kind == "local" {
			continue // it may look the same in every view
		}
		s.angles, s.object[1].value = recon.EvenAngles(24, 2*math.Pi), 40*s.object[0].value
		s.object[1].x, s.object[1].z = 0.25*float64(s.columns), 0
		scan := s.scan()
		for _, lying := range []bool{false, true} {
			if lying {
				scan.Projections, scan.Flats = scan.Projections.Permute([3]int{0, 2, 1}), scan.Flats.Permute([3]int{0, 2, 1})
			}
			_, said, err := beamline.Try(t, scan, s.settings()+"center=middle")
			hinted := slices.ContainsFunc(said.Warnings, func(w string) bool { return strings.Contains(w, "angle,column,row") })
			if err != nil || hinted != lying {
				t.Errorf("%v, lying %v: %v, %q", s, lying, err, said.Warnings)
			}
		}
	}
}

func TestAirIsNotAdvisedOnceItIsGiven(t *testing.T) {
	scan := newScene(1, "rod", 180).arrays()
	for i := range scan.Flats.Shape[0] {
		for k := range frame(scan.Flats, i) {
			frame(scan.Flats, i)[k] += frame(scan.Flats, i)[k] / 4
		}
	}
	for line, advised := range map[string]bool{"": true, "air=30:34": false} {
		_, said, err := beamline.Try(t, scan, line)
		warnings := strings.Join(said.Warnings, "\n")
		if err != nil || !slices.Contains(said.Codes, notice.AirLevel) || strings.Contains(warnings, "--air") != advised {
			t.Errorf("%q: %v, %s", line, err, warnings)
		}
	}
}

func TestAConesFullTurnDoesNotPassForAParallelHalf(t *testing.T) {
	s := newSpecimen(2)
	s.angles, s.source, s.tilt = recon.EvenAngles(90, 2*math.Pi), 2*float64(s.columns), 3
	for i := range s.object {
		s.object[i].x += 0.1 * float64(s.columns)
	}
	scan := s.scan()
	scan.Angles = nil
	if _, said, err := beamline.Try(t, scan, ""); err != nil || !slices.Contains(said.Codes, notice.Geometry) {
		t.Errorf("%v: %v, %q", s, err, said.Warnings)
	}
}
