package decide_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

var iterativeScans = flag.Int("iterative", 0, "seeded scans in the survey of the iterative methods' defaults; docs/validation.md has those of 60")

// scatter adds balls that do not touch to a rod, with centres over a height.
func scatter(rod phantom.Phantom, random *rand.Rand, count int, height, least, most float64, value func() float64) phantom.Phantom {
	radius, first := rod[0].A, len(rod)
	for try := 0; try < 40*count && len(rod) < first+count; try++ {
		size := least * math.Pow(most/least, random.Float64())
		ball := phantom.Sphere(radius*(2*random.Float64()-1), radius*(2*random.Float64()-1), height*(random.Float64()-0.5), size)[0]
		ball.Value = value()
		touches := func(e phantom.Ellipsoid) bool {
			return math.Hypot(math.Hypot(e.X-ball.X, e.Y-ball.Y), e.Z-ball.Z) < e.A+size+0.5
		}
		if math.Hypot(ball.X, ball.Y)+size < radius-1 && !slices.ContainsFunc(rod[first:], touches) {
			rod = append(rod, ball)
		}
	}
	return rod
}

var sampleKinds = []string{"foam", "grains", "faint inserts", "signed values", "head"}

// sampleOf returns one of those, whose thickest part has an attenuation of about 1 to 2. It stands a little off the axis.
func sampleOf(kind string, random *rand.Rand, columns, rows int) (object phantom.Phantom) {
	side, height := float64(columns), float64(rows+8)
	rod, many := phantom.Disc(0, 0, 0.42*side), columns*columns*(rows+8)/700
	switch kind {
	case "foam":
		object = scatter(rod, random, many, height, 2, 6, func() float64 { return -1 })
	case "grains":
		rod[0].Value = 0.4
		object = scatter(rod, random, many/3, height, 1.5, 5, func() float64 { return 0.3 + 3*random.Float64() })
	case "faint inserts":
		object = scatter(rod, random, many/8, height, 2.5, 6, func() float64 { return 0.2 * (random.Float64() - 0.5) })
	case "signed values":
		rod[0].Value = 0
		object = scatter(rod, random, many/4, height, 2.5, 7, func() float64 { return 6 * (random.Float64() - 0.5) })
	default:
		object = phantom.SheppLogan(side, side)
		side /= 3
	}
	x, y := 3*(random.Float64()-0.5), 2*(random.Float64()-0.5)
	for i := range object {
		object[i].Value *= 2 / side
		object[i].X, object[i].Y = object[i].X+x, object[i].Y+y
	}
	return object
}

// trialScan is a simulated scan with its true volume. Lengths are in voxels, of 1 cm.
type trialScan struct {
	beam                 recon.Geometry
	columns, rows, views int
	photons              float64
	transmission, truth  []float32
	angles               []float64
}

// expose fills in the scan of an object. Each pixel averages two rays, and has the noise of its photons.
func (s trialScan) expose(object phantom.Phantom, random *rand.Rand) *trialScan {
	turn, distance := 2*math.Pi, 3*float64(s.columns)
	if s.beam == recon.Parallel {
		turn, distance = math.Pi, 1e7
	}
	s.angles, s.truth = recon.EvenAngles(s.views, turn), make([]float32, s.rows*s.columns*s.columns)
	left, right := make([]float32, s.columns), make([]float32, s.columns)
	for i := range s.views * s.rows {
		z := phantom.Height(i%s.rows, s.rows)
		ray := phantom.Ray{Angle: s.angles[i/s.rows], Center: recon.Middle(s.columns) - 0.25, Distance: distance, SourceZ: z, Z: z}
		if s.beam == recon.Cone {
			ray.SourceZ = 0
		}
		near := slices.DeleteFunc(slices.Clone(object), func(e phantom.Ellipsoid) bool { return math.Abs(e.Z-z) > e.C+math.Abs(z)/5 })
		near.ProjectCone(left, ray)
		ray.Center += 0.5
		near.ProjectCone(right, ray)
		for k := range left {
			mean := s.photons * math.Exp(-float64(left[k]+right[k])/2)
			s.transmission = append(s.transmission, float32(max(0, math.Round(mean+math.Sqrt(mean)*random.NormFloat64()))/s.photons))
		}
	}
	for row := range s.rows {
		object.Slice(s.truth[row*s.columns*s.columns:], s.columns, phantom.Height(row, s.rows))
	}
	return &s
}

// plan returns the settings that some flags come to.
func (s *trialScan) plan(t *testing.T, flags string) recon.Settings {
	t.Helper()
	return s.recipe(t, flags).Plan.Settings()
}

func (s *trialScan) recipe(t *testing.T, flags string) *decide.Recipe {
	t.Helper()
	flags = "signal=transmission center=middle threads=1 pixel-size=1cm " + flags
	if s.beam != recon.Parallel {
		flags += fmt.Sprintf(" geometry=%s source-axis=%dcm source-detector=%[2]dcm", s.beam, 3*s.columns)
	}
	arrays := input.Arrays{Projections: array.Of(s.transmission, [3]int{s.views, s.rows, s.columns}), Angles: s.angles}
	return beamline.Recipe(t, arrays, flags)
}

// errorOf returns how far some settings' volume is from the truth, as a share of its length.
func (s *trialScan) errorOf(t *testing.T, settings recon.Settings) float64 {
	t.Helper()
	plan, errPlan := recon.NewPlan(settings)
	backend, errBackend := cpu.New(cpu.Options{Threads: 1})
	if errPlan != nil || errBackend != nil {
		t.Fatal(errPlan, errBackend)
	}
	defer backend.Close()
	volume := make([]float32, len(s.truth))
	scan := recon.Scan{Samples: array.Of(s.transmission, [3]int{s.views, s.rows, s.columns}), Signal: recon.Intensity}
	if _, err := backend.Reconstruct(t.Context(), volume, plan, scan); err != nil {
		t.Fatal(err)
	}
	return trial.RelativeError(volume, s.truth)
}

// bestFilter returns the least error of backprojection.
func (s *trialScan) bestFilter(t *testing.T) float64 {
	t.Helper()
	settings, best := s.plan(t, "method=fbp"), math.Inf(1)
	for _, settings.Filter = range recon.Filters()[:6] {
		best = min(best, s.errorOf(t, settings))
	}
	return best
}

// bestSetting returns the error of a method's defaults, and the least that is found by walking its count, or TV's weight,
// down and up from there for as long as the error falls.
func (s *trialScan) bestSetting(t *testing.T, method recon.Method) (chosen, best float64) {
	t.Helper()
	const mostIterations, gain = 1500, 0.99
	start := s.plan(t, "method="+string(method))
	chosen = s.errorOf(t, start)
	best = chosen
	at := start.Iteration
	for _, factor := range []float64{1 / 1.6, 1.6} {
		for settings, last := start, chosen/gain+1; settings.Iteration.Count <= mostIterations; {
			if i := &settings.Iteration; method == recon.TV {
				i.Weight *= factor
			} else {
				i.Count = max(1, int(math.Round(float64(i.Count)*factor)))
			}
			found := s.errorOf(t, settings)
			if found < best {
				best, at = found, settings.Iteration
			}
			if found > gain*min(last, chosen) {
				break
			}
			last = found
		}
		if best < gain*chosen {
			break
		}
	}
	t.Logf("  %s: %d iterations, weight %.3g, bounds from %g, air %g, extent %d: %.4f; %.4f at %d and %.3g; noise %.3g",
		method, start.Iteration.Count, start.Iteration.Weight, start.Iteration.Bounds[0], start.Iteration.Air, start.Iteration.Extent, chosen, best, at.Count, at.Weight, at.Noise)
	return chosen, best
}

// surveyScan returns the survey's scan of that number. Each 30 have every sample in every beam.
func surveyScan(number int) (kind string, scan *trialScan) {
	random := rand.New(rand.NewPCG(uint64(number), 23))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	s := []trialScan{{beam: recon.Parallel, columns: 96, rows: 1}, {beam: recon.Fan, columns: 64, rows: 4}, {beam: recon.Cone, columns: 32, rows: 10}}[[]int{0, 1, 2, 0, 1, 0}[number%6]]
	kind, s.views, s.photons = sampleKinds[number%5], int(between(30, 601)), math.Round(between(200, 1e6))
	return kind, s.expose(sampleOf(kind, random, s.columns, s.rows), random)
}

func TestIterativeDefaultsAreNearTheBest(t *testing.T) {
	if *iterativeScans == 0 {
		t.Skip("make test-iterative runs it")
	}
	const near, share = 1.3, 0.9
	methods := []recon.Method{recon.SIRT, recon.CGLS, recon.TV}
	// For each kind of sample and method: the errors over backprojection's, and over the best setting's.
	overFBP, overBest := map[string][]float64{}, map[string][]float64{}
	for number := range *iterativeScans {
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			kind, scan := surveyScan(number)
			fbp := scan.bestFilter(t)
			t.Logf("%s, %s, %d views of %g photons: fbp %.4f", kind, scan.beam, scan.views, scan.photons, fbp)
			for _, method := range methods {
				chosen, best := scan.bestSetting(t, method)
				for _, key := range []string{kind + string(method), "all" + string(method)} {
					overFBP[key], overBest[key] = append(overFBP[key], chosen/fbp), append(overBest[key], chosen/best)
				}
				if method == recon.TV && chosen > fbp {
					t.Errorf("TV's error is %.4f, and backprojection's %.4f", chosen, fbp)
				}
			}
		})
	}
	var table strings.Builder
	for _, kind := range append(sampleKinds, "all") {
		table.WriteString("\n| " + kind)
		for _, ratios := range []map[string][]float64{overFBP, overBest} {
			for _, method := range methods {
				if sorted := slices.Sorted(slices.Values(ratios[kind+string(method)])); len(sorted) > 0 {
					fmt.Fprintf(&table, " | %.2f; %.2f", sorted[len(sorted)/2], sorted[len(sorted)-1])
				}
			}
		}
		table.WriteString(" |")
	}
	t.Log(table.String())
	for _, method := range methods {
		all := overBest["all"+string(method)]
		within := len(slices.DeleteFunc(slices.Clone(all), func(ratio float64) bool { return ratio > near }))
		if t.Logf("%s: %d of %d are within %g times the best", method, within, len(all), near); float64(within) < share*float64(len(all)) {
			t.Errorf("%s: that is too few", method)
		}
	}
}

// Wide scans have few iterations with inner steps, and the noisy ones have their trials on binned columns.
func TestTVOnWideScansIsNearItsBest(t *testing.T) {
	if *iterativeScans == 0 {
		t.Skip("make test-iterative runs it")
	}
	for number := range 2 * len(sampleKinds) {
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			random, kind := rand.New(rand.NewPCG(uint64(number), 25)), sampleKinds[number/2]
			s := []trialScan{{columns: 768, views: 384, photons: 500}, {columns: 384, views: 256, photons: 1e5}}[number%2]
			s.beam, s.rows = recon.Parallel, 1
			object := sampleOf(kind, random, s.columns/3, s.rows) // which is quicker to fill
			for i := range object {
				e := &object[i]
				e.X, e.Y, e.Z, e.A, e.B, e.C, e.Value = 3*e.X, 3*e.Y, 3*e.Z, 3*e.A, 3*e.B, 3*e.C, e.Value/3
			}
			scan := s.expose(object, random)
			chosen, best := scan.bestSetting(t, recon.TV)
			long := scan.plan(t, "method=tv")
			long.Iteration.Inner, long.Iteration.Count = 0, 100
			plain := scan.errorOf(t, long)
			t.Logf("%s, %g photons: %.2f times the best strength's error, and %.2f times that without inner steps", kind, s.photons, chosen/best, chosen/plain)
			if chosen > 1.3*best || chosen > 1.1*plain {
				t.Error("that is too much")
			}
		})
	}
}
