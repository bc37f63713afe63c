package axis

import (
	"cmp"
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

var trials = flag.Int("trials", 20, "seeded scans of each kind")

// kind is a family of scans. Of its trials, the fraction good must be within
// the tolerance, and at most the fraction doubted may be called doubtful.
type kind struct {
	name                     string
	tolerance, good, doubted float64
	change                   func(t *trial)
}

var kinds = []kind{
	{"no noise", 0.25, 0.95, 0, func(t *trial) { t.noise = 0 }},
	{"both ends", 0.25, 0.95, 0, func(t *trial) { t.angles = append(t.angles, math.Pi) }},
	{"descending", 0.25, 0.95, 0, (*trial).reverse},
	{"30 views", 0.5, 0.8, 0.5, func(t *trial) { t.angles = recon.EvenAngles(30, math.Pi) }},
	{"wide, 180 views", 0.5, 0.8, 0.5, func(t *trial) {
		t.columns, t.center, t.angles = 1500, t.center*1500/float64(t.columns), recon.EvenAngles(180, math.Pi)
		t.fillWith(0.9 * t.room())
	}},
	{"golden angle", 0.25, 0.95, 0, func(t *trial) {
		period := oneOf(t, math.Pi, 2*math.Pi, math.Inf(1))
		for i := range t.angles {
			t.angles[i] = math.Mod(float64(i)*math.Pi*(math.Sqrt(5)-1)/2, period)
		}
	}},
	{"random angles", 0.25, 0.9, 0.1, func(t *trial) {
		span := oneOf(t, math.Pi, 2*math.Pi)
		for i := range t.angles {
			t.angles[i] = t.between(0, span)
		}
	}},
	{"175 degrees", 0.5, 0.8, 0.5, func(t *trial) { t.turn(175) }},
	{"120 to 170 degrees", 1, 0.8, 1, func(t *trial) { t.turn(t.between(120, 170)) }},
	{"182 to 350 degrees", 0.25, 0.95, 0, func(t *trial) { t.turn(oneOf(t, 182, 190, 197, 210, 270, 350.0)) }},
	{"whole turns", 0.1, 0.95, 0, func(t *trial) { t.turn(oneOf(t, 360, 360, 720.0)) }},
	{"15% noise", 1, 0.8, 0.5, func(t *trial) { t.noise = 0.15 }},
	{"50% noise", 4, 0.5, 1, func(t *trial) { t.noise = 0.5 }},
	{"truncated", 0.5, 0.8, 0.3, func(t *trial) { t.fillWith(t.between(0.6, 1.2) * float64(t.columns)) }},
	{"truncated full turn", 0.25, 0.9, 0.1, func(t *trial) { t.fillWith(t.between(0.6, 1.2) * float64(t.columns)); t.turn(360) }},
	{"small and far out", 1, 0.9, 0.1, func(t *trial) {
		sin, cos := math.Sincos(t.between(0, 2*math.Pi))
		t.object = phantom.Disc(0.8*t.room()*cos, 0.8*t.room()*sin, t.between(2, 6))
	}},
	{"centred disc", 0.25, 0.9, 0.1, func(t *trial) {
		t.object, t.noise = phantom.Disc(0, 0, t.between(0.1, 0.9)*t.room()), oneOf(t, 0, t.noise)
		t.turn(oneOf(t, 180, 360.0))
	}},
	{"wobbling tube", 0.5, 0.9, 0.1, func(t *trial) { t.tube(); t.wobble = 0.2 }},
	{"swelling tube", 0.25, 0.9, 0.1, func(t *trial) { t.tube(); t.swell = 0.01 }},
	{"wobbling", 0.5, 0.9, 0.1, func(t *trial) { t.wobble = 0.2 }},
	// Its axis cannot be told from others half a pitch away, so all that counts is the doubt.
	{"truncated lattice", 0, 0, 1, func(t *trial) {
		pitch := float64(t.columns) / t.between(5, 9)
		t.object = nil
		for i := range 121 {
			t.object = append(t.object, phantom.Disc(pitch*(float64(i%11)-4.7), pitch*(float64(i/11)-5.2), pitch/5)...)
		}
	}},
	{"stripes", 0.5, 0.95, 0.1, func(t *trial) { t.spoil = t.stripes }},
	{"stripes, full turn", 0.25, 0.95, 0, func(t *trial) { t.spoil = t.stripes; t.turn(360) }},
	{"stripes, truncated", 1, 0.7, 0.5, func(t *trial) { t.spoil = t.stripes; t.fillWith(0.8 * float64(t.columns)) }},
	{"uneven air", 0.25, 0.9, 0, func(t *trial) { t.spoil = t.unevenAir }},
	{"zingers", 0.5, 0.9, 0.1, func(t *trial) {
		t.spoil = func(sinogram []float32) {
			for range len(sinogram) / 1000 {
				sinogram[t.IntN(len(sinogram))] -= 3
			}
		}
	}},
	{"blank borders", 0.5, 0.7, 0.5, func(t *trial) {
		t.fillWith(0.7 * float64(t.columns))
		t.turn(oneOf(t, 180, 360.0))
		t.spoil = func(sinogram []float32) {
			for line := range slices.Chunk(sinogram, t.columns) {
				clear(line[:t.columns/16])
				clear(line[t.columns-t.columns/16:])
			}
		}
	}},
	{"offset axis", 0.25, 0.9, 0.1, func(t *trial) { t.offset(); t.turn(360) }},
	{"offset axis, stripes", 0.5, 0.9, 0.2, func(t *trial) { t.offset(); t.turn(360); t.spoil = t.stripes }},
	{"offset axis, half turn", 1, 0.3, 1, (*trial).offset},
	{"nine tilted rows", 0.25, 0.95, 0, func(t *trial) {
		t.rows, t.slope, t.angles = []float64{-80, -60, -40, -20, 0, 20, 40, 60, 80}, t.between(-0.03, 0.03), recon.EvenAngles(120, math.Pi)
	}},
	{"nine noisy rows", 1, 0.8, 1, func(t *trial) {
		t.rows, t.noise, t.angles = []float64{-80, -60, -40, -20, 0, 20, 40, 60, 80}, 0.3, recon.EvenAngles(120, math.Pi)
	}},
	{"noise alone", 0, 0, 1, func(t *trial) { t.object = nil; t.turn(oneOf(t, 180, 360.0)) }},
	{"fan, full turn", 0.25, 0.95, 0, func(t *trial) { t.widen(); t.turn(360); oneOf(t, t.reverse, func() {})() }},
	{"fan, short scan", 0.25, 0.9, 0.1, func(t *trial) { t.turn(180 + t.widen()); oneOf(t, t.reverse, func() {})() }},
	{"fan, offset detector", 0.25, 0.9, 0.2, func(t *trial) { t.widen(); t.offset(); t.turn(360); oneOf(t, t.reverse, func() {})() }},
}

func (k kind) check(t *testing.T, count int) {
	t.Helper()
	var errors []float64
	var good, doubted, z float64
	for seed := range count {
		trial := newTrial(seed)
		k.change(trial)
		result := find(t, trial.scan())
		off := math.Abs(result.Center - trial.center - trial.slope*result.Row)
		if errors = append(errors, off); off <= k.tolerance {
			good++
		}
		z += min(25, off*off/result.Error/result.Error)
		if result.Doubt != "" {
			doubted++
		} else if off > 2 {
			t.Errorf("seed %d: %g +- %.2g with confidence %g, but the axis is at %.2f of %d", seed, result.Center, result.Error, result.Confidence, trial.center, trial.columns)
		}
	}
	slices.SortFunc(errors, cmp.Compare)
	n := float64(count)
	t.Logf("%-24s median error %.3f, 95%% %.3f, largest %.2f; %.0f%% within %g, %.0f%% doubtful; %.1f times the claimed error",
		k.name, errors[count/2], errors[(count*95-1)/100], errors[count-1], 100*good/n, k.tolerance, 100*doubted/n, math.Sqrt(z/n))
	if good < k.good*n || doubted > k.doubted*n {
		t.Errorf("want %g%% within the tolerance, and at most %g%% doubtful", 100*k.good, 100*k.doubted)
	}
}

func find(t testing.TB, scan Scan) Result {
	t.Helper()
	result, err := Find(t.Context(), scan)
	if err != nil {
		t.Fatal(err)
	}
	if (result.Doubt != "") != (result.Confidence < 0.5) || result.Confidence > 1 || slices.ContainsFunc([]float64{result.Center, result.Row, result.Error, result.Tilt, result.TiltError}, notFinite) {
		t.Fatalf("the result contradicts itself: %+v", result)
	}
	return result
}

func TestNoisyPhantoms(t *testing.T) {
	kind{"half turn", 0.25, 0.95, 0.05, func(*trial) {}}.check(t, 200)
}

func TestKindsOfScan(t *testing.T) {
	if testing.Short() {
		t.Skip("hundreds of searches")
	}
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) { k.check(t, *trials) })
	}
}
