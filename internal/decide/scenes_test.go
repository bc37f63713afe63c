package decide_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// scene is a scan as a beamline would take it: with photon noise, flicker, stripes and zingers.
type scene struct {
	random        *rand.Rand
	kind          string
	object        phantom.Phantom
	angles        []float64
	rows, columns int
	center        float64
	depth         float64 // the largest attenuation
	beam          float64
	source        float64 // the distance of a point source, in columns, or 0
	drift         float64 // of the sample during the scan, in columns
}

var kinds = []string{"rod", "head", "plate", "lattice", "tube", "beads", "square"}

// newScene returns an object that fits the detector, in a scan that covers some degrees.
func newScene(seed int, kind string, degrees float64) scene {
	random := rand.New(rand.NewPCG(uint64(seed), 5))
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	s := scene{random: random, kind: kind, rows: 1 + random.IntN(2), columns: 64 + random.IntN(200)}
	width, views := float64(s.columns), int(between(30, 100)*degrees/180)*2
	s.center = recon.Middle(s.columns) + between(-0.04, 0.04)*width
	s.depth, s.beam = between(0.3, 2.5), math.Pow(10, between(3, 4.5))
	s.angles = recon.EvenAngles(views, degrees*math.Pi/180)
	if random.IntN(2) == 0 {
		s.angles = append(s.angles, degrees*math.Pi/180)
	}
	add := func(x, y, a, b, value float64) {
		s.object = append(s.object, phantom.Ellipsoid{X: x * width, Y: y * width, A: a * width, B: b * width,
			C: math.Inf(1), Value: value})
	}
	grains := func(n int, within, smallest, largest, value float64) {
		for range n {
			r, turn, size := within*math.Sqrt(random.Float64()), between(0, 2*math.Pi), between(smallest, largest)
			add(r*math.Cos(turn), r*math.Sin(turn), size, size, value)
		}
	}
	switch kind {
	case "rod":
		add(0, 0, 0.36, 0.36, 1)
		grains(12, 0.3, 0.015, 0.04, 0.8)
		grains(12, 0.3, 0.015, 0.04, -0.7)
	case "head":
		s.object = phantom.SheppLogan(0.8*width, 100)
	case "plate":
		add(between(-0.03, 0.03), between(-0.1, 0.1), 0.33, between(0.008, 0.04), 1)
	case "lattice":
		for i := range 49 {
			add(float64(i%7-3)*0.08, float64(i/7-3)*0.08, 0.015, 0.015, 1)
		}
	case "tube":
		add(0, 0, 0.35, 0.35, 1)
		add(0, 0, 0.3, 0.3, -1)
	case "beads":
		grains(1+random.IntN(4), 0.3, 0.02, 0.08, 1)
	case "square":
		for i := range 4 {
			add(float64(i%2)*0.2-0.1, float64(i/2)*0.2-0.1, 0.15, 0.15, 1)
		}
	}
	return s
}

func (s scene) String() string {
	return fmt.Sprintf("%s, %d x %d x %d, depth %.2g, beam %.0f", s.kind, len(s.angles), s.rows, s.columns, s.depth, s.beam)
}

// lengths returns the object's thickness along each ray of each view, scaled to the scene's depth.
func (s scene) lengths() [][]float32 {
	var lines [][]float32
	var peak float32
	for view, angle := range s.angles {
		line, center := make([]float32, s.columns), s.center+s.drift*(float64(view)/float64(len(s.angles))-0.5)
		if s.source == 0 {
			s.object.Project(line, angle, center, 0)
		} else {
			s.object.ProjectCone(line, phantom.Ray{Angle: angle, Center: center, Distance: s.source})
		}
		for _, value := range line {
			peak = max(peak, value)
		}
		lines = append(lines, line)
	}
	for _, line := range lines {
		for k := range line {
			line[k] *= float32(s.depth) / peak
		}
	}
	return lines
}

// arrays returns the scene's uint16 counts, with eight flats and eight darks.
func (s scene) arrays() input.Arrays {
	const offset, fields = 100, 8
	gains, stripes := make([]float64, s.columns), make([]float64, s.columns)
	for k := range gains {
		gains[k] = (1 + 0.03*s.random.NormFloat64()) * (1 - 0.2*math.Pow(float64(k)/float64(s.columns)-0.4, 2))
		stripes[k] = 1 + 0.005*s.random.NormFloat64()
	}
	frames := func(n int, transmission func(frame, column int) float64) array.Array {
		var counts []uint16
		for frame := range n {
			beam := s.beam * (1 + 0.01*s.random.NormFloat64())
			for i := range s.rows * s.columns {
				mean := beam * gains[i%s.columns] * transmission(frame, i%s.columns)
				count := offset + mean + math.Sqrt(mean+4)*s.random.NormFloat64()
				if s.random.IntN(20000) == 0 {
					count += s.beam
				}
				counts = append(counts, uint16(min(count, 65535)))
			}
		}
		return array.Of(counts, [3]int{n, s.rows, s.columns})
	}
	lengths := s.lengths()
	return input.Arrays{
		Projections: frames(len(s.angles), func(v, k int) float64 { return stripes[k] * math.Exp(-float64(lengths[v][k])) }),
		Angles:      s.angles,
		Flats:       frames(fields, func(int, int) float64 { return 1 }),
		Darks:       frames(fields, func(int, int) float64 { return 0 }),
	}
}

// frame returns the counts of one frame.
func frame(a array.Array, i int) []uint16 {
	size := a.Shape[1] * a.Shape[2]
	return mem.Cast[uint16](a.Data)[i*size:][:size]
}

// audited decides on a scan and reads all of it, as a run does. It returns the text of each kind of warning.
func audited(t *testing.T, a input.Arrays, line string) (*decide.Recipe, map[notice.Code]string) {
	t.Helper()
	recipe, said, err := beamline.Try(t, a, line)
	if err != nil {
		t.Fatal(err)
	}
	log := notice.NewLog(notice.Policy{}, notice.Silent{})
	readAll(t, recipe, log)
	warnings := map[notice.Code]string{}
	for _, m := range []notice.Messages{said, log.Messages()} {
		for i, code := range m.Codes {
			warnings[code] += m.Warnings[i]
		}
	}
	return recipe, warnings
}

// readAll reads a recipe's slices in one slab, and has the audit tell the observer.
func readAll(t *testing.T, recipe *decide.Recipe, observer notice.Observer) recon.Scan {
	t.Helper()
	rows := recipe.Selection.Slices.Indices()
	reader := recipe.Reader(rows, recipe.Resources)
	defer reader.Close()
	reader.Show(recipe.Auditor(rows, observer, new(bool)))
	var space prepare.Space
	t.Cleanup(space.Free)
	all := stack.Range{Stop: len(rows)}
	scan, _, err := reader.Read(t.Context(), &space, all, all)
	if err != nil {
		t.Fatal(err)
	}
	return scan
}
