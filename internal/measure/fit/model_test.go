package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/recon"
)

func TestBackIsTheTransposeOfForward(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(random.NormFloat64())
		}
		return values
	}
	for _, s := range []geometry.Setup{
		{Rows: 2}, {Rows: 40, Tilt: 0.03, Pitch: 20}, {Rows: 64, LaminoAngle: 0.5},
		{Rows: 64, Beam: geometry.Cone, SourceAxis: 100, SourceDetector: 200},
		{Rows: 64, Beam: geometry.Cone, SourceAxis: 100, SourceDetector: 300, Curved: true},
	} {
		s.Columns, s.Center, s.Angles = 128, 63.5, recon.EvenAngles(120, 2*math.Pi)
		trajectory, err := geometry.New(s)
		if err != nil {
			t.Fatal(err)
		}
		scan := Scan{Bench: NewBench(trajectory), Columns: geometry.Span{To: s.Columns}, Row: s.Rows / 2}
		scan.Read = func(_ context.Context, views []int, columns, rows geometry.Sampling) ([]float32, error) {
			return noise(len(views) * rows.Count * columns.Count), nil
		}
		c := NewCopy(scan, Scale{Columns: 64, Rows: 16, Height: 128, Turns: 1, RowsToSlice: 2, Iterations: 8})
		if err := c.Load(t.Context()); err != nil {
			t.Fatal(err)
		}
		m := c.newModel(scan.Bench, c.newGrid(scan.Bench))
		volume, back := noise(m.slices.Len()*len(m.x)), make([]float32, m.slices.Len()*len(m.x))
		m.back(back, c.waves)
		projected := m.forward(volume)
		if got, want := dot(volume, back), dot(projected, c.waves); math.Abs(got-want) > 1e-6*math.Sqrt(dot(projected, projected)*dot(c.waves, c.waves)) {
			t.Errorf("%+v: %g, want %g", s.Rows, got, want)
		}
		c.Close()
	}
}
