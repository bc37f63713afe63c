package geometry_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/geometry"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bench(views int, turns float64) geometry.Setup {
	s := geometry.Setup{Beam: geometry.Cone, Columns: 40, Rows: 30, PixelWidth: 0.2, Center: 17.3, RowOffset: 1.5, SourceAxis: 30, SourceDetector: 75}
	for view := range views {
		s.Angles = append(s.Angles, 0.4+2*math.Pi*turns*float64(view)/float64(views))
	}
	return s
}

func ExampleNew() {
	helix, _ := geometry.New(geometry.Setup{
		Beam: geometry.Cone, Columns: 101, Rows: 21, Center: 50, SourceAxis: 100, SourceDetector: 300,
		Angles: []float64{0, math.Pi, 2 * math.Pi}, Pitch: 4,
	})
	view := helix.View(2)
	column, row := view.Project(geometry.Vector{5, 0, 1})
	fmt.Printf("%s: the last source is at z = %g, and sees the point in column %g and row %g\n", helix.Orbit, view.Source[2], column, row)
	// Output: helix: the last source is at z = 2, and sees the point in column 65 and row 7
}

// Each is worked out by hand for the angle 0, at which the source is at (0, -30, 0) and the central ray ends at (0, 45, 0).
func TestEachTurnOfTheDetectorHasItsSign(t *testing.T) {
	sin, cos := math.Sincos(0.1)
	for name, c := range map[string]struct {
		adjust              func(s *geometry.Setup)
		source, column, row geometry.Vector
	}{
		"slant":        {func(s *geometry.Setup) { s.Slant = 0.1 }, geometry.Vector{0, -30, 0}, geometry.Vector{cos, sin, 0}, geometry.Vector{0, 0, 1}},
		"tip":          {func(s *geometry.Setup) { s.Tip = 0.1 }, geometry.Vector{0, -30, 0}, geometry.Vector{1, 0, 0}, geometry.Vector{0, sin, cos}},
		"tilt":         {func(s *geometry.Setup) { s.Tilt = 0.1 }, geometry.Vector{0, -30, 0}, geometry.Vector{cos, 0, sin}, geometry.Vector{-sin, 0, cos}},
		"laminography": {func(s *geometry.Setup) { s.LaminoAngle = 0.1 }, geometry.Vector{0, -30 * cos, -30 * sin}, geometry.Vector{1, 0, 0}, geometry.Vector{0, -sin, cos}},
	} {
		s := bench(0, 0)
		s.Angles = []float64{0}
		c.adjust(&s)
		v := must(geometry.New(s)).View(0)
		column, row := v.Project(geometry.Vector{})
		if off := v.Source.Minus(c.source).Length() + v.Column.Minus(c.column.Times(0.2)).Length() + v.Row.Minus(c.row.Times(0.2)).Length(); off > 1e-12 ||
			math.Hypot(column-17.3, row-16) > 1e-9 {
			t.Errorf("%s: the pose is %+v, and the origin falls on %g, %g", name, v.Pose, column, row)
		}
	}
}

func TestPosesAndMatricesGiveBackTheirBench(t *testing.T) {
	for _, c := range []struct {
		orbit  geometry.Orbit
		turns  float64
		adjust func(s *geometry.Setup)
	}{
		{geometry.Circle, 0.6, func(s *geometry.Setup) { s.Slant, s.Tip, s.Tilt = 0.1, -0.2, 0.3 }},
		{geometry.Helix, -3.3, func(s *geometry.Setup) { s.Pitch = 1.1 }},
		{geometry.Laminography, 1, func(s *geometry.Setup) { s.LaminoAngle = -0.5 }},
		{geometry.Irregular, 2, func(s *geometry.Setup) { s.LaminoAngle, s.Pitch = 0.5, 1 }},
		{geometry.Helix, 2, func(s *geometry.Setup) { s.Beam, s.SourceAxis, s.SourceDetector, s.Pitch = geometry.Parallel, 0, 0, -3 }},
	} {
		s := bench(50, c.turns)
		c.adjust(&s)
		given := must(geometry.New(s))
		matrices := make([]geometry.Matrix, len(s.Angles))
		for view := range matrices {
			v := given.View(view)
			for i, row := range []geometry.Affine{v.Across.Plus(v.Depth.Times(v.Principal[0])), v.Down.Plus(v.Depth.Times(v.Principal[1])), v.Depth} {
				row = row.Times(-7 - float64(view))
				matrices[view][i] = [4]float64{row.Slope[0], row.Slope[1], row.Slope[2], row.Offset}
			}
		}
		for _, found := range []*geometry.Trajectory{must(geometry.FromVectors(s, given.Poses())), must(geometry.FromMatrices(s, matrices))} {
			if found.Orbit != c.orbit || given.Orbit != c.orbit || found.Beam != s.Beam {
				t.Fatalf("a %s of a %s beam is taken for a %s, and its poses for a %s of a %s beam", c.orbit, s.Beam, given.Orbit, found.Orbit, found.Beam)
			}
			for view := range s.Angles {
				a, b, point := given.View(view), found.View(view), geometry.Vector{1, -2, 0.5}
				column, row := a.Project(point)
				if x, y := b.Project(point); math.Hypot(x-column, y-row) > 1e-9 {
					t.Fatalf("%s: view %d sees the point at %g, %g, want %g, %g", c.orbit, view, x, y, column, row)
				}
			}
			span := found.Angles[49] - found.Angles[0]
			if c.orbit != geometry.Irregular && (math.Abs(found.Pitch-s.Pitch) > 1e-9 || math.Abs(span-(s.Angles[49]-s.Angles[0])) > 1e-9 || s.Tilt == 0 && math.Abs(found.Center-s.Center) > 0.1) {
				t.Errorf("%s: found the pitch %g, the span %g and the center %g", c.orbit, found.Pitch, span, found.Center)
			}
		}
	}
}

func TestCroppedAndBinnedPixelsKeepTheirRays(t *testing.T) {
	s := bench(9, 2)
	s.Pitch, s.Tilt, s.Curved = 1, 0.2, true
	whole := must(geometry.New(s))
	for _, whole := range []*geometry.Trajectory{whole, must(geometry.FromVectors(s, whole.Poses()))} {
		part := whole.Select([]int{7, 8}).Sample(geometry.Sampling{Start: 5, Step: 2, Bin: 3, Count: 4}, geometry.Sampling{Step: 1, Bin: 2, Count: 15})
		a, b := whole.View(8), part.View(1)
		want, _ := a.Ray(5+2*(3*2+1), 2*4+0.5)
		if got, _ := b.Ray(2, 4); got.Minus(want).Length() > 1e-9 {
			t.Errorf("the ray ends at %g, want %g", got, want)
		}
	}
}

func TestBadPosesAreRefusedByName(t *testing.T) {
	for want, spoil := range map[string]func(p *geometry.Pose){
		"view 3 is not finite":          func(p *geometry.Pose) { p.Row[1] = math.NaN() },
		"next column or row is zero":    func(p *geometry.Pose) { p.Column = geometry.Vector{} },
		"columns and rows run the same": func(p *geometry.Pose) { p.Row = p.Column.Times(-2) },
		"lies in the detector's plane":  func(p *geometry.Pose) { p.Source = p.Detector.Plus(p.Row) },
		"look away":                     func(p *geometry.Pose) { p.Detector = p.Source.Times(2) },
	} {
		poses := must(geometry.New(bench(8, 1))).Poses()
		spoil(&poses[3])
		if _, err := geometry.FromVectors(bench(0, 0), poses); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnOutlineHoldsEveryPixelOfItsRegion(t *testing.T) {
	random, g := rand.New(rand.NewPCG(1, 1)), geometry.Grid{Size: 31, Height: 1, Voxel: 0.5, Spacing: 1, Origin: geometry.Vector{3, -1, 0}}
	for range 200 {
		region := image.Rect(random.IntN(32), random.IntN(32), random.IntN(32), random.IntN(32))
		if region.Empty() {
			continue
		}
		sin, cos := math.Sincos(7 * random.Float64())
		way, most := geometry.Vector{cos, sin, 0}, math.Inf(-1)
		for _, corner := range g.Outline(region, true) {
			most = max(most, corner.Dot(way))
		}
		for i := range region.Dx() * region.Dy() {
			p := g.Point(0, float64(region.Min.Y+i/region.Dx()), float64(region.Min.X+i%region.Dx()))
			if p.Minus(g.Origin).Length() <= 31*0.25 && p.Dot(way) > most+1e-9 {
				t.Fatalf("%v lies outside the outline of %v", p, region)
			}
		}
	}
}

func TestStackedTurnsAreNoHelix(t *testing.T) {
	s := bench(90, 3)
	s.Beam, s.SourceAxis, s.SourceDetector = geometry.Parallel, 0, 0
	poses := must(geometry.New(s)).Poses()
	for view := range poses {
		poses[view].Detector[2] += 4 * float64(view/30)
	}
	if orbit := must(geometry.FromVectors(s, poses)).Orbit; orbit != geometry.Irregular {
		t.Errorf("they are taken for a %s", orbit)
	}
}
