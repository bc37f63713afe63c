package decide_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

const trialSide = 64

// discScan returns a parallel scan of one row of discs, each as x, y, radius and value.
func discScan(views int, photons float64, discs ...[4]float64) *trialScan {
	var object phantom.Phantom
	for _, d := range discs {
		object = append(object, phantom.Disc(d[0], d[1], d[2])...)
		object[len(object)-1].Value = d[3]
	}
	return trialScan{beam: recon.Parallel, columns: trialSide, rows: 1, views: views, photons: photons}.expose(object, rand.New(rand.NewPCG(5, 5)))
}

var rodWithInserts = [][4]float64{{2, -1.5, 22, 0.02}, {10, 5, 4, 0.014}, {-7, -10, 3, -0.014}}

// readRows returns a recipe's first rows as its method gets them.
func readRows(t *testing.T, r *decide.Recipe, rows int) (recon.Scan, prepare.Counts) {
	t.Helper()
	reader, space := r.Reader(subset.Count(0, rows), r.Resources), new(prepare.Space)
	t.Cleanup(func() {
		space.Free()
		_ = reader.Close()
	})
	scan, counts, err := reader.Read(t.Context(), space, stack.Range{Stop: rows}, stack.Range{Stop: rows})
	if err != nil {
		t.Fatal(err)
	}
	return scan, counts
}

// solve returns the slice that some flags give, and what is said of it afterwards.
func (s *trialScan) solve(t *testing.T, flags string) ([]float32, notice.Messages) {
	t.Helper()
	r := s.recipe(t, flags)
	scan, counts := readRows(t, r, 1)
	backend, err := cpu.New(cpu.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	slice := make([]float32, r.Plan.Pixels())
	stats, err := backend.Reconstruct(t.Context(), slice, r.Plan, scan)
	if err != nil {
		t.Fatal(err)
	}
	counts.AddStats(stats)
	log := notice.NewLog(notice.Policy{}, notice.Silent{})
	r.TellCounts(counts, false, false, log)
	return slice, log.Messages()
}

func (s *trialScan) errorWith(t *testing.T, flags string) float64 {
	t.Helper()
	slice, _ := s.solve(t, flags)
	return trial.RelativeError(slice, s.truth)
}

// ringMean returns a slice's mean between two distances from a point.
func ringMean(slice []float32, x, y, from, to float64) float64 {
	var sum, count float64
	side := int(math.Sqrt(float64(len(slice))))
	for i, value := range slice {
		if d := math.Hypot(float64(i%side)-recon.Middle(side)-x, recon.Middle(side)-float64(i/side)-y); d >= from && d < to {
			sum, count = sum+float64(value), count+1
		}
	}
	return sum / count
}

func TestTheBoundOfZeroHoldsOnlyWhereTheScanSupportsIt(t *testing.T) {
	t.Parallel()
	for name, discs := range map[string][][4]float64{
		"beside a positive grain": {{10, 5, 5, 0.014}, {-7, -10, 6, -0.014}},
		"alone":                   {{-7, -10, 12, -0.014}},
		"within a positive rod":   {{1, -1, 26, 0.02}, {-7, -10, 6, -0.034}},
	} {
		for _, method := range []string{"sirt", "tv"} {
			slice, _ := discScan(48, 1e5, discs...).solve(t, "method="+method)
			if got := ringMean(slice, -7, -10, 0, 3.5) / -0.014; math.Abs(got-1) > 0.1 {
				t.Errorf("%s: a negative grain %s has %.2f of its value", method, name, got)
			}
		}
	}
	if bounds := discScan(48, 2000, rodWithInserts...).plan(t, "method=sirt").Iteration.Bounds; bounds[0] != 0 {
		t.Errorf("a positive rod gets the bounds %g", bounds)
	}
}

func TestAirThatIsEvenlyOffZeroIsTakenOff(t *testing.T) {
	t.Parallel()
	for _, level := range []float64{-0.4, 0.05, 0.6} {
		scan := discScan(48, 2e4, rodWithInserts...)
		for i := range scan.transmission {
			scan.transmission[i] *= float32(math.Exp(-level))
		}
		for _, method := range []string{"sirt", "cgls", "tv"} {
			if got, fbp := scan.errorWith(t, "method="+method), scan.errorWith(t, ""); got > 1.1*fbp {
				t.Errorf("%s with air at %g has the error %.3f, and fbp %.3f", method, level, got, fbp)
			}
		}
	}
}

func TestARodWiderThanTheDetectorIsFlat(t *testing.T) {
	t.Parallel()
	slice, _ := discScan(48, 2e4, [4]float64{1, 1, 80, 0.01}, [4]float64{10, 5, 4, 0.006}).solve(t, "method=tv")
	if middle, rim := ringMean(slice, 0, 0, 0, 6)/0.01, ringMean(slice, 0, 0, 28, 31)/0.01; math.Abs(middle-1) > 0.1 || math.Abs(rim-1) > 0.1 {
		t.Errorf("the middle has %.2f of its value, and the rim %.2f", middle, rim)
	}
}

func TestAThicknessBindsOnlyAScanThatFitsIt(t *testing.T) {
	t.Parallel()
	rod := discScan(48, 2e4, rodWithInserts...)
	got, _ := rod.solve(t, "method=sirt thickness=30")
	if want, _ := rod.solve(t, "method=sirt roi=0,17,64,30"); !slices.Equal(got, want) {
		t.Errorf("the slab is %.3g from the same rows of the whole slice", trial.RelativeError(got, want))
	}
	slab := discScan(48, 2e4, [4]float64{-12, 2, 9, 0.02}, [4]float64{11, -3, 8, 0.03})
	if kept := slab.plan(t, "method=sirt thickness=30").Iteration.Thickness; kept != 30 {
		t.Errorf("a scan that fits the slab is solved with the thickness %d", kept)
	}
}

func TestTheCountAndTheStrengthFollowTheNoise(t *testing.T) {
	t.Parallel()
	for _, photons := range []float64{300, 1e5} {
		scan := discScan(64, photons, rodWithInserts...)
		for _, method := range []recon.Method{recon.SIRT, recon.CGLS, recon.TV} {
			if chosen, best := scan.bestSetting(t, method); chosen > 1.3*best {
				t.Errorf("%s at %g photons has the error %.4f, and %.4f at its best", method, photons, chosen, best)
			}
		}
	}
	if given := discScan(64, 300, rodWithInserts...).plan(t, "method=tv iterations=7 strength=3 strength-scale=2 bounds=-1:5").Iteration; given.Count != 7 ||
		given.Weight != 6 || given.Bounds != [2]float64{-1, 5} {
		t.Errorf("given numbers come to %+v", given)
	}
}

func TestTVKeepsAFaintInsertOfACleanScan(t *testing.T) {
	t.Parallel()
	object := append(phantom.Disc(1.3, -0.8, 56), phantom.Disc(20, 5, 5)...)
	object[0].Value, object[1].Value = 0.01, 0.0002
	scan := trialScan{beam: recon.Parallel, columns: 128, rows: 1, views: 140, photons: 1e8}.expose(object, rand.New(rand.NewPCG(5, 5)))
	slice, _ := scan.solve(t, "method=tv")
	if got := (ringMean(slice, 20, 5, 0, 4) - ringMean(slice, 20, 5, 9, 16)) / 0.0002; got < 0.7 {
		t.Errorf("an insert of 2%% has %.2f of its contrast", got)
	}
}

func TestMaskedViewsCountForNothing(t *testing.T) {
	t.Parallel()
	scan := discScan(72, 2e4, rodWithInserts...)
	for i := 24 * trialSide; i < 40*trialSide; i++ {
		scan.transmission[i] = float32(math.NaN())
	}
	for _, flags := range []string{"method=tv", "method=sirt rings=sorting ring-size=3", "method=cgls"} {
		if got, want := scan.errorWith(t, flags), scan.errorWith(t, flags+" views=0:24,40:72"); got > 1.3*want {
			t.Errorf("%s has the error %.3f, and %.3f without those views", flags, got, want)
		}
	}
}

func TestStarvedRaysLeaveTheMatterBetweenTwoPins(t *testing.T) {
	t.Parallel()
	slice, _ := discScan(90, 2000, [4]float64{2, -1.5, 24, 0.02}, [4]float64{10, 5, 3.5, 1.2}, [4]float64{-10, -7.5, 3.5, 1.2}).solve(t, "method=tv")
	if between, pin := ringMean(slice, 0, -1.25, 0, 2.5)/0.02, ringMean(slice, 10, 5, 0, 2.5)/1.22; math.Abs(between-1) > 0.25 || pin < 0.6 {
		t.Errorf("the matter between the pins has %.2f of its value, and a pin %.2f", between, pin)
	}
}

// A patch of dead or saturated pixels is 4 x 4, at row 2 and column 8 of view 3.
func TestUnmeasuredSamplesAreFollowedThroughTheCorrections(t *testing.T) {
	t.Parallel()
	const views, rows, columns = 20, 12, 64
	for _, c := range []struct {
		flags                   string
		rows, top, left, pixels int
	}{
		{"", rows, 2, 8, 4}, {"rings=sorting", rows, 2, 8, 4}, {"bin=2", rows / 2, 1, 4, 2}, {"columns=4:60", rows, 2, 4, 4},
		{"tilt=-2.6", rows, -1, 8, 4}, {"tilt=-2.6 rings=sorting", rows, -1, 8, 4},
	} {
		arrays := beamline.Head(views, rows, columns, 31.5)
		for i := range 16 {
			*beamline.Sample(arrays, 3, 2+i/4, 8+i%4) = 0
		}
		scan, counts := readRows(t, beamline.Recipe(t, arrays, "center=middle method=cgls iterations=1 "+c.flags), c.rows)
		marks, width := make([]bool, scan.Samples.Len()), scan.Samples.Shape[2]
		scan.MarkUnmeasured(marks)
		if c.top < 0 { // the tilt moves it by a row
			if c.top = slices.Index(marks, true) / (views * width); c.top != 1 && c.top != 3 {
				t.Errorf("%s: the marks start in row %d", c.flags, c.top)
			}
		}
		for i, marked := range marks {
			row, view, column := i/(views*width)-c.top, i/width%views, i%width-c.left
			if want := view == 3 && min(row, column) >= 0 && max(row, column) < c.pixels; marked != want {
				t.Fatalf("%s: the mark of row %d, view %d and column %d is %t", c.flags, row+c.top, view, column+c.left, marked)
			}
		}
		if c.flags != "" && c.left != 4 && counts[prepare.Repaired] != 16 {
			t.Errorf("%s: %d samples count as repaired", c.flags, counts[prepare.Repaired])
		}
	}
}

func TestSaturatedSamplesHaveNoWeight(t *testing.T) {
	t.Parallel()
	const fullScale = 4095
	s := discScan(40, 5000, rodWithInserts...)
	counts := make([]uint16, len(s.transmission))
	for i, share := range s.transmission {
		counts[i] = uint16(min(5000*share, fullScale))
	}
	arrays := input.Arrays{
		Projections: array.Of(counts, [3]int{s.views, 1, trialSide}), Angles: s.angles,
		Flats: array.Of(slices.Repeat([]uint16{5000}, trialSide), [3]int{1, 1, trialSide}),
	}
	r := beamline.Recipe(t, arrays, "center=middle method=cgls iterations=1")
	scan, _ := readRows(t, r, 1)
	for i, count := range counts {
		if scan.Unmeasured[i] != (count == fullScale) {
			t.Fatalf("a count of %d has the mark %t", count, scan.Unmeasured[i])
		}
	}
	if i := r.Plan.Settings().Iteration; i.Air != 0 || i.Extent != trialSide {
		t.Errorf("what saturated pixels read gives air the level %g, and the extent %d", i.Air, i.Extent)
	}
}

func TestAMisfitNamesWhatMayCauseIt(t *testing.T) {
	t.Parallel()
	scan := discScan(48, 2e4, rodWithInserts...)
	for flags, phrase := range map[string]string{
		"method=sirt": "", "method=cgls": "", "method=tv": "", "method=sirt bounds=0:0.01": "--bounds 0:0.01",
		"method=cgls size=30 extent=30": "--extent 30", "method=cgls center=45": "the center",
	} {
		_, said := scan.solve(t, flags)
		if i := slices.Index(said.Codes, notice.Misfit); (i >= 0) != (phrase != "") || i >= 0 && !strings.Contains(said.Warnings[i], phrase) {
			t.Errorf("%s: want a misfit with %q, got %q", flags, phrase, said.Warnings)
		}
	}
}

func TestEveryTrajectoryGetsIterativeSettings(t *testing.T) {
	t.Parallel()
	const cone = "geometry=cone source-axis=20mm source-detector=40mm pixel-size=0.2mm center=middle "
	for flags, byTrial := range map[string]bool{
		cone + "slant=3": true, cone + "detector=curved": true, cone + "voxel-size=0.12mm": true, "center=middle pixel-size=1mm voxel-size=1.5mm": true,
		cone + "pitch=0.6mm": false, cone + "lamino-angle=30": false,
	} {
		r, said, err := beamline.Try(t, beamline.Grains(t, flags, 1.5, 36, 12, 24), flags+" method=sirt")
		if err != nil {
			t.Fatalf("%s: %v", flags, err)
		}
		tried := slices.ContainsFunc(said.Notes, func(note string) bool { return strings.Contains(note, "held out") })
		if i := r.Plan.Settings().Iteration; tried != byTrial || i.Count < 14 || i.Bounds[0] != 0 || i.Air != 0 {
			t.Errorf("%s comes to %+v, with the notes %q", flags, i, said.Notes)
		}
	}
}

// The first is too narrow to be binned for its trials, and the second's noise lets it be.
func TestTVOnWideScansNeedsFewIterations(t *testing.T) {
	t.Parallel()
	for _, s := range []trialScan{{columns: 256, photons: 1e4}, {columns: 771, photons: 300}} {
		s.beam, s.rows, s.views = recon.Parallel, 1, 256
		side := float64(s.columns)
		object := append(phantom.Disc(3, -2, 0.4*side), phantom.Disc(0.1*side, 0.2*side, 0.05*side)...)
		object[0].Value, object[1].Value = 1.5/side, 1/side
		scan := s.expose(object, rand.New(rand.NewPCG(7, 7)))
		settings := scan.plan(t, "method=tv")
		tv, fbp := scan.errorOf(t, settings), scan.errorOf(t, scan.plan(t, "method=fbp filter=hann"))
		if i := settings.Iteration; i.Inner == 0 || i.Count > 40 || tv > fbp/2 {
			t.Errorf("%d columns: %d iterations of %d inner steps leave an error of %.3f, and backprojection %.3f", s.columns, i.Count, i.Inner, tv, fbp)
		}
	}
}
