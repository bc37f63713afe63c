package survey

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// scene is a scan to survey.
type scene struct {
	object  phantom.Phantom
	columns int
	center  float64
	turn    float64 // from the first view to the last, in degrees
	depth   float64 // the largest attenuation
	signal  string
	noise   float64 // of the attenuation in air
	padding int     // columns of zeros at each side
}

func (c scene) sample(seed uint64) Sample {
	const views = 17
	random := rand.New(rand.NewPCG(seed, 1))
	lines, peak := make([][]float32, views), float32(0)
	for view := range lines {
		lines[view] = make([]float32, c.columns)
		c.object.Project(lines[view], c.turn*math.Pi/180*float64(view)/(views-1), c.center, 0)
		for _, value := range lines[view] {
			peak = max(peak, value)
		}
	}
	return NewSample(1, views, stack.Range{Stop: c.columns + 2*c.padding}, func(_, view int) []float32 {
		line := make([]float32, c.columns+2*c.padding)
		flicker := 1 + 0.02*random.NormFloat64()
		for k, value := range lines[view] {
			x := float64(value/peak) * c.depth
			switch c.signal {
			case Attenuation:
				x += c.noise * random.NormFloat64()
			case Transmission:
				x = math.Exp(-x) + c.noise*math.Exp(-x/2)*random.NormFloat64()
			default:
				x = math.Round(20000 * flicker * (math.Exp(-x) + c.noise*math.Exp(-x/2)*random.NormFloat64()))
			}
			line[c.padding+k] = float32(x)
		}
		return line
	})
}

// objects returns what fits a detector of that width, times a scale.
func objects(width float64) map[string]phantom.Phantom {
	tube := append(phantom.Disc(0, 0, 0.4*width), phantom.Disc(0, 0, 0.37*width)...)
	tube[1].Value = -1
	return map[string]phantom.Phantom{
		"disc": phantom.Disc(0, 0, 0.3*width), "speck": phantom.Disc(0.2*width, 0, 0.04*width), "tube": tube,
		"head": phantom.SheppLogan(width, 1), "ellipse": {{Value: 1, A: 0.32 * width, B: 0.08 * width, C: 1}},
	}
}

func TestTheSignalIsToldWhereTheObjectFits(t *testing.T) {
	for _, columns := range []int{100, 128, 1000} {
		for name, object := range objects(float64(columns)) {
			for _, signal := range []string{Attenuation, Transmission, Counts} {
				for _, look := range []scene{{depth: 1}, {depth: 0.05, noise: 0.002}, {depth: 6, noise: 0.02}, {depth: 1, noise: 0.1}, {depth: 1, noise: 0.01, padding: columns / 4}} {
					c := look
					c.object, c.columns, c.center, c.turn, c.signal = object, columns, float64(columns-1)/2, 180, signal
					if got := GuessSignal(c.sample(1)); got.Signal != signal || got.Doubtful {
						t.Errorf("%s of %s on %d columns, depth %g, noise %g, padding %d: got %+v", signal, name, columns, c.depth, c.noise, c.padding, got)
					}
				}
			}
		}
	}
}

func TestATruncatedScanIsNeverMisjudgedInSilence(t *testing.T) {
	random, right, all := rand.New(rand.NewPCG(7, 7)), 0, 0
	for seed := range uint64(60) {
		scale, center := 1.2+1.5*random.Float64(), 10+108*random.Float64()
		for name, object := range objects(128 * scale) {
			for _, signal := range []string{Attenuation, Transmission, Counts} {
				c := scene{object, 128, center, 360, []float64{0.3, 1, 3}[seed%3], signal, []float64{0, 0.01}[seed%2], 0}
				got := GuessSignal(c.sample(seed))
				if all++; got.Signal == signal {
					right++
				} else if got.Signal != "" && !got.Doubtful && name != "tube" { // the inside of a wide tube is a valid object of the other kind
					t.Errorf("%s of %s, %.2f times too wide, about %.1f, seed %d: got %+v", signal, name, scale, center, seed, got)
				}
			}
		}
	}
	if right < all*2/3 {
		t.Errorf("only %d of %d were told", right, all)
	}
}

func TestNothingDecidesABlankScan(t *testing.T) {
	for seed := range uint64(20) {
		c := scene{phantom.Disc(0, 0, 9), 128, 63.5, 180, 0, []string{Transmission, Counts}[seed%2], 0.01 * float64(seed/2), 0}
		if got := GuessSignal(c.sample(seed)); got.Signal != "" {
			t.Errorf("seed %d: got %+v", seed, got)
		}
	}
}

func TestAirIsTheEdgeThatTheObjectLeavesFree(t *testing.T) {
	c := scene{phantom.Disc(0, 0, 90), 128, 15.3, 360, 1, Counts, 0.01, 0}
	if columns, seesAir := FindAir(c.sample(1)); len(columns) != 1 || columns[0].Start < 106 || !seesAir {
		t.Errorf("got %v, %v", columns, seesAir)
	}
}

func TestOnlyAWideObjectIsCalledWide(t *testing.T) {
	for _, noise := range []float64{0, 0.03} {
		for scale, want := range map[float64]bool{1: false, 2.6: true} {
			for name, object := range objects(128 * scale) {
				warnings := CheckEdges(scene{object, 128, 63.5, 180, 1, Attenuation, noise, 0}.sample(2), true, false, false)
				if got := strings.Contains(fmt.Sprint(warnings), Wider); got != want {
					t.Errorf("%s at scale %g with noise %g: got %q", name, scale, noise, warnings)
				}
			}
		}
	}
}

func TestAirLiesOnTheDetectorWhateverTheSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 9))
	odd := []float32{0, 0, 1, 1000, -1, math.MaxFloat32, float32(math.NaN()), float32(math.Inf(1))}
	for range 2000 {
		columns, kinds := 1+random.IntN([]int{4, 40, 600}[random.IntN(3)]), odd[random.IntN(len(odd)):]
		s := NewSample(1+random.IntN(2), 1+random.IntN(9), stack.Range{Stop: columns}, func(int, int) []float32 {
			line := make([]float32, columns)
			for k := range line {
				line[k] = kinds[random.IntN(1+k*len(kinds)/columns)]
			}
			return line
		})
		GuessSignal(s)
		CheckEdges(s, true, false, false)
		air, _ := FindAir(s)
		for _, r := range append(air, Image(s)) {
			if r.Start < 0 || r.Len() < 1 || r.Stop > columns {
				t.Fatalf("columns %v of %d", r, columns)
			}
		}
	}
}
