package decide_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
	"github.com/tomogl/tomogl/recon"
)

// porous returns a rod with pores and grains, in a cone if the source has a distance.
func porous(source, degrees float64, views int) *specimen {
	s := &specimen{
		Rand: rand.New(rand.NewPCG(7, 8)), rows: 32, columns: 64, center: 32.4, photons: 3e4, source: source,
		angles: recon.EvenAngles(views, degrees*math.Pi/180),
	}
	s.object = []spheroid{{radius: 25, height: math.Inf(1), value: 0.02}}
	for range 90 {
		sin, cos := math.Sincos(s.between(0, 2*math.Pi))
		far, size := 21*math.Sqrt(s.Float64()), s.between(1.5, 3.5)
		s.object = append(s.object, spheroid{far * cos, far * sin, s.between(-36, 36), size, size, oneOf(s, -0.02, 0.02)})
	}
	return s
}

// with returns the specimen after a change.
func (s *specimen) with(change func(s *specimen)) *specimen {
	change(s)
	return s
}

func rising(rows float64) func(*specimen) {
	return func(s *specimen) {
		s.move = func(view int) (_, _ float64) { return 0, rows * (float64(view)/float64(len(s.angles)) - 0.5) }
	}
}

// growing gives the pores and grains a radius that runs from one to another.
func growing(first, last float64) func(*specimen) {
	return func(s *specimen) {
		s.move = func(view int) (_, _ float64) {
			for i := range s.object[1:] {
				e := &s.object[1+i]
				e.radius = first + (last-first)*float64(view)/float64(len(s.angles))
				e.height = e.radius
			}
			return 0, 0
		}
	}
}

func swelling(s *specimen) {
	s.object = s.object[:1]
	s.move = func(view int) (_, _ float64) {
		s.object[0].radius = 20 + 4*float64(view)/float64(len(s.angles))
		return 0, 0
	}
}

func spotted(s *specimen) { s.spots = 1e-3 }

func offCenter(s *specimen) {
	for i := range s.object {
		s.object[i].x += 4
	}
}

func plate(s *specimen) {
	s.lamino, s.rows, s.object = 25, 48, s.object[1:]
	for i := range s.object {
		s.object[i].z /= 8
	}
}

func beadedPlate(s *specimen) {
	s.lamino, s.rows, s.columns, s.center = 30, 64, 128, 63.5
	s.object = []spheroid{{radius: 52, height: 6, value: 0.005}, {38, -11, 0, 2, 2, 0.05}, {42, 14, 0, 2, 2, 0.05}, {29, 38, 0, 2, 2, 0.05}}
}

func withoutAngles(a input.Arrays) input.Arrays {
	a.Angles = nil
	return a
}

func TestAScanThatContradictsItsGeometryIsToldWhatFits(t *testing.T) {
	const cone = "geometry=cone pixel-size=2mm source-axis=150mm source-detector=300mm"
	reversed, stack := porous(150, 215, 72).scan(), withoutAngles(porous(0, 180, 90).scan())
	reversed.Angles = recon.EvenAngles(72, -215*math.Pi/180)
	stack.Projections, stack.Flats = stack.Projections.Permute([3]int{1, 0, 2}), porous(0, 180, 1).with(func(s *specimen) { s.rows = 90 }).scan().Flats
	egg := porous(0, 180, 72).with(func(s *specimen) {
		s.rows, s.object = 72, []spheroid{{1, 2, 0, 28, 33, 0.01}, {9, -4, 3, 6, 12, 0.002}, {-10, 3, -5, 7, 14, -0.002}}
	})
	smooth := withoutAngles(egg.scan())
	smooth.Projections = smooth.Projections.Permute([3]int{1, 0, 2})
	for name, c := range map[string]struct {
		scan input.Arrays
		line string
		code notice.Code
		// The text matches the pattern, whose group is within 5% of the value.
		pattern string
		value   float64
	}{
		"distances half as long again": {
			porous(150, 360, 72).scan(), "geometry=cone pixel-size=2mm source-axis=225mm source-detector=450mm",
			notice.Calibration, `--source-detector (\S+)cm`, 30,
		},
		"a center row that was given": {
			porous(150, 360, 72).with(func(s *specimen) { s.rowOffset = 9 }).scan(), cone + " center-row=middle", notice.Calibration, `--center-row (\S+)`, 24.5,
		},
		"a cone's helix":   {porous(150, 360, 72).with(rising(-12)).scan(), cone, notice.Geometry, `--pitch (\S+)cm`, 1.2},
		"a parallel helix": {porous(0, 1080, 216).with(rising(48)).scan(), "", notice.Geometry, `helix of (\S+) rows.*--pitch`, -16},
		"a steep helix": {
			porous(0, 720, 240).with(func(s *specimen) { s.rows = 12 }).with(rising(60)).scan(), "", notice.Geometry, `helix of (\S+) rows.*--pitch`, -30,
		},
		"a smooth object's sinograms":             {smooth, "", notice.Axes, `--axes row,angle,column`, 0},
		"laminography":                            {porous(0, 360, 72).with(plate).scan(), "", notice.Geometry, `--lamino-angle (\S+),`, 25},
		"a short scan reversed":                   {reversed, cone, notice.Direction, `0:(\S+)$`, 215},
		"an aborted scan":                         {withoutAngles(porous(0, 135, 60).scan()), "", notice.WrongSpan, `less than half a turn`, 0},
		"three turns":                             {withoutAngles(porous(0, 1080, 250).scan()), "", notice.AngleSpan, `--angles 0:(\d+), which is taken`, 1080},
		"a stack of sinograms":                    {stack, "", notice.Axes, `--axes row,angle,column`, 0},
		"a plate with three beads in a cone":      {porous(200, 360, 120).with(beadedPlate).scan(), "geometry=cone pixel-size=2mm source-axis=200mm source-detector=400mm", notice.Geometry, `--lamino-angle (\S+),`, 30},
		"one that sinks by a quarter of the rows": {porous(0, 180, 150).with(func(s *specimen) { s.rows = 24 }).with(rising(6)).scan(), "", notice.Motion, `along the axis.*--shifts auto`, 0},
		"a sinking sample":                        {porous(0, 180, 60).with(rising(4)).scan(), "", notice.Motion, `along the axis.*--shifts auto`, 0},
		"jitter": {
			porous(0, 180, 60).with(func(s *specimen) { s.move = func(int) (_, _ float64) { return s.NormFloat64(), 0 } }).scan(),
			"", notice.Motion, `--shifts auto`, 0,
		},
		"a time series":        {porous(0, 1440, 288).with(growing(1, 3.4)).scan(), "", notice.UnlikeTurns, `--series`, 0},
		"one among spots":      {porous(0, 1440, 287).with(growing(1, 3.4)).with(spotted).scan(), "", notice.UnlikeTurns, `--series`, 0},
		"a slight change":      {porous(0, 720, 200).with(growing(2.2, 3.2)).with(offCenter).scan(), "", notice.DoubtfulTurns, `--series`, 0},
		"a round rod swelling": {porous(0, 1080, 216).with(swelling).scan(), "", notice.UnlikeTurns, `--series`, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, said, err := beamline.Try(t, c.scan, c.line)
			if err != nil {
				t.Fatal(err)
			}
			var found []string
			for i, code := range said.Codes {
				if code == c.code {
					found = regexp.MustCompile(c.pattern).FindStringSubmatch(said.Warnings[i])
				} else if slices.Contains(fitCodes, code) {
					t.Errorf("it also says %q", said.Warnings[i])
				}
			}
			if value, _ := strconv.ParseFloat(strings.Join(found[min(1, len(found)):], ""), 64); found == nil || math.Abs(value-c.value) > 0.05*math.Abs(c.value) {
				t.Errorf("got %q, want %s with %g", said.Warnings, c.code, c.value)
			}
			if setting.CenterRow.Given(r.Settings) && setting.CenterRow.In(r.Settings).Value != 15.5 {
				t.Error("the center row that was given is changed")
			}
		})
	}
}

func TestAutoFindsTheBench(t *testing.T) {
	const beam = "geometry=cone pixel-size=2mm source-axis=150mm "
	crooked := func(s *specimen) { s.rowOffset, s.tilt, s.slant = -6, 1.5, 4 }
	for _, c := range []struct {
		*specimen
		line string
		want map[string]float64
	}{
		{porous(150, 360, 72).with(crooked), beam + "source-detector=auto center-row=auto slant=auto tilt=auto", map[string]float64{
			"source_detector_cm": 30, "center_row": 9.5, "slant_deg": 4, "tilt_deg": 1.5,
		}},
		{
			porous(150, 720, 144).with(rising(-30)).with(func(s *specimen) { s.tilt = -1 }),
			beam + "source-detector=300mm pitch=auto tilt=auto", map[string]float64{"pitch_cm": 1.5, "tilt_deg": -1},
		},
		{porous(0, 360, 72).with(plate), "lamino-angle=auto", map[string]float64{"lamino_angle_deg": 25}},
	} {
		t.Run(c.line, func(t *testing.T) {
			t.Parallel()
			r, said, err := beamline.Try(t, c.scan(), c.line)
			if err != nil || len(said.Codes) > 0 || math.Abs(r.Center-c.center) > 0.15 {
				t.Fatalf("%v, %q, and the recipe %+v", err, said.Warnings, r)
			}
			decided := fmt.Sprint(r.Settings.Decisions())
			for key, want := range c.want {
				got := r.Fit.Found[key]
				if math.Abs(got.Value-want) > 3*got.Error || got.Error > 0.15*math.Abs(want) || !strings.Contains(decided, fmt.Sprint(key, " ", got.Value)) {
					t.Errorf("%s is %+v, want %g, in %s", key, got, want, decided)
				}
			}
		})
	}
}

func TestWhatTheFramesCannotShowIsCalledThat(t *testing.T) {
	s := porous(150, 360, 72).with(func(s *specimen) { s.object = s.object[:1] })
	r, said, err := beamline.Try(t, s.scan(), s.settings()+"center-row=auto")
	if err != nil || !strings.Contains(fmt.Sprint(said.Warnings), "do not show --center-row") || r.Trajectory.RowOffset != 0 {
		t.Errorf("%v, %q", err, said.Warnings)
	}
}

func TestAMovedStageIsToldFromAMovedDetector(t *testing.T) {
	for _, slant := range []float64{0, -math.Atan(48./250) * 180 / math.Pi} {
		s := porous(250, 360, 120).with(func(s *specimen) { s.rows, s.columns, s.center, s.slant = 6, 144, 23.5, slant })
		for i := range s.object {
			e := &s.object[i]
			e.x, e.y, e.z, e.value = 4*e.x, 4*e.y, e.z/6, e.value/2
		}
		s.object[0].radius, s.object[0].value = 95, 0.005
		if got := setting.Slant.In(beamline.Recipe(t, s.scan(), s.settings()+"offset-axis=true").Settings); math.Abs(got-slant) > 0.5 {
			t.Errorf("the slant is %g, want %g", got, slant)
		}
	}
}

func TestTheFitDependsOnNoSelectionAndNoResource(t *testing.T) {
	s := porous(150, 360, 72).with(func(s *specimen) { s.rowOffset, s.tilt = 7, 1.5 })
	scan := s.scan()
	want := beamline.Recipe(t, scan, s.settings())
	if len(want.Fit.Found) != 2 {
		t.Fatalf("it finds %v", want.Fit.Found)
	}
	for _, line := range []string{"threads=1 slices=3:5 roi=1,2,30,20 memory=1MiB", "threads=5 bin=2 method=sirt iterations=2"} {
		if got := beamline.Recipe(t, scan, s.settings()+line); fmt.Sprint(got.Fit, got.Center) != fmt.Sprint(want.Fit, want.Center) {
			t.Errorf("%s finds %v, want %v", line, got.Fit.Found, want.Fit.Found)
		}
	}
}

// Under so much noise the object's edge mirrors itself better than the few columns about the axis do.
func TestTheEdgeOfAnObjectIsNotTakenForItsOffsetAxis(t *testing.T) {
	s := flawed(263)
	r, said, err := beamline.Try(t, s.scan(), s.settings())
	if err != nil || len(said.Codes) > 0 || math.Abs(r.Center-s.center) > 0.5 || r.Tilt != 0 {
		t.Errorf("%v, %q, the center %g and the tilt %g, want %g and none", err, said.Warnings, r.Center, r.Tilt, s.center)
	}
}

func TestTheSlantOfAnOffsetAxisIsFoundInItsOverlap(t *testing.T) {
	s := porous(300, 360, 360).with(func(s *specimen) { s.rows, s.columns, s.center, s.slant = 10, 150, 47.3, 7 })
	for i := range s.object {
		e := &s.object[i]
		e.x, e.y, e.z, e.value = 3*e.x, 3*e.y, e.z/4, e.value/2
	}
	s.object[0].radius = 75
	got := beamline.Recipe(t, s.scan(), s.settings()+"offset-axis=true").Fit.Found["slant_deg"]
	if math.Abs(got.Value-s.slant) > 3*got.Error || got.Error > 1 {
		t.Errorf("the slant is %+v, want %g", got, s.slant)
	}
}

func TestAnOverlapThatCannotShowAHarmfulSlantIsWarnedOf(t *testing.T) {
	plain := porous(150, 360, 120).with(func(s *specimen) { s.rows, s.center, s.side, s.object = 6, 9.4, 108, s.object[:1] })
	plain.object[0].x, plain.object[0].radius = 5, 40
	ofStage := math.Atan((plain.center-recon.Middle(plain.columns))/plain.source) * 180 / math.Pi
	for s, advice := range map[*specimen]string{
		plain:         fmt.Sprintf("or --slant %g", math.Trunc(10*ofStage)/10),
		crooked(1292): "give the bench's --slant", // which rules out a moved stage, and has a tilt
	} {
		scan := s.scan()
		if _, said, err := beamline.Try(t, scan, s.settings()); err != nil || !strings.Contains(fmt.Sprint(said.Warnings), advice) {
			t.Errorf("%v: %v, %q, want %q", s, err, said.Warnings, advice)
		}
		if _, said, err := beamline.Try(t, scan, s.settings()+"slant=0"); err != nil || slices.Contains(said.Codes, notice.Calibration) {
			t.Errorf("%v, with a slant given: %v, %q", s, err, said.Warnings)
		}
	}
}

// Half a turn fits the frame of a ball, and a wide object's few rows fit anything.
func TestRightAxesAreNotTakenForOthers(t *testing.T) {
	ball, _ := harsh(2818)
	wide, _ := harsh(2349)
	for _, s := range []*specimen{ball, wide, flawed(994)} {
		scan := s.scan()
		if s != wide {
			scan.Angles = nil
		}
		if _, said, err := beamline.Try(t, scan, ""); err != nil || slices.Contains(said.Codes, notice.Axes) {
			t.Errorf("%v: %v, %q", s, err, said.Warnings)
		}
	}
}

// The rows of a rounded sample hide a tilt, and a coarse volume absorbs one in half a turn, or about an offset axis.
func TestOppositeViewsShowATilt(t *testing.T) {
	for _, seed := range []int{610, 630, 685, 3020, 3050, 3068} {
		s := crooked(seed)
		if r, _, err := beamline.Try(t, s.scan(), s.settings()); err != nil || math.Abs(r.Tilt-s.tilt) > 0.1 {
			t.Errorf("%v: %v and the tilt %g, want %g", s, err, r.Tilt, s.tilt)
		}
	}
}

// In the first view the sample is all on one side of the axis, where a tilt would move it up too.
func TestADriftAlongTheAxisIsNoTilt(t *testing.T) {
	s := porous(0, 180, 200).with(rising(0.8)).with(func(s *specimen) { s.columns, s.center = 160, 80.3 })
	for i := range s.object {
		s.object[i].x += 35
	}
	if r, _, err := beamline.Try(t, s.scan(), ""); err != nil || r.Tilt != 0 {
		t.Errorf("%v, and the tilt %g", err, r.Tilt)
	}
}

// Neither lowers the misfit enough while the other settings are held.
func TestASlightlyCrookedConeIsCalibrated(t *testing.T) {
	s := crooked(4152)
	if got := beamline.Recipe(t, s.scan(), s.settings()).Trajectory.RowOffset; math.Abs(got-s.rowOffset) > 1.5 {
		t.Errorf("the center row is %g from the middle, want %g", got, s.rowOffset)
	}
	s = crooked(1284)
	if got := setting.Slant.In(beamline.Recipe(t, s.scan(), s.settings()).Settings); math.Abs(got-s.slant) > 0.7 {
		t.Errorf("the slant is %g, want %g", got, s.slant)
	}
}

func TestUprightFibresShowNoCenterRow(t *testing.T) {
	s := flawed(6085)
	if found := beamline.Recipe(t, s.scan(), s.settings()).Fit.Found; len(found) > 0 {
		t.Errorf("it finds %v", found)
	}
}

// Few rays are measured twice in a far shorter span, and few voxels from a far nearer source.
func TestAFreerGeometryStopsNoScanForASlightGain(t *testing.T) {
	for _, seed := range []int{3330, 3521, 6350} {
		s, line := harsh(seed)
		if _, said, err := beamline.Try(t, s.scan(), s.settings()+line); err != nil || slices.ContainsFunc(said.Codes, notice.Code.Stops) {
			t.Errorf("%v: %v, %q", s, err, said.Warnings)
		}
	}
}

func TestADriftingBeamMakesNoTimeSeries(t *testing.T) {
	for _, views := range []int{216, 217} {
		s := porous(0, 1080, views).with(func(s *specimen) { s.object, s.drift = s.object[:4], 0.02 })
		if _, said, err := beamline.Try(t, s.scan(), ""); err != nil || slices.ContainsFunc(said.Codes, func(c notice.Code) bool { return slices.Contains(fitCodes, c) }) {
			t.Errorf("%d views: %v, %q", views, err, said.Warnings)
		}
	}
}

// The few rays that so steep a helix measures twice miss the ball in most turns.
func TestTheFitFindsTheCenterOfASteepHelix(t *testing.T) {
	s := porous(0, 1080, 270).with(rising(121)).with(func(s *specimen) {
		s.rows, s.center, s.object = 48, 30.07, []spheroid{{-2.7, 2.3, -1.2, 17, 17, 0.04}}
	})
	r, said, err := beamline.Try(t, s.scan(), "pixel-size=1mm pitch=-40.333mm")
	if err != nil || len(said.Codes) > 0 || math.Abs(r.Center-s.center) > 0.1 || r.Fit.Found["center"].Value != r.Center {
		t.Errorf("%v, %q, the center %g and %+v", err, said.Warnings, r.Center, r.Fit.Found)
	}
}
