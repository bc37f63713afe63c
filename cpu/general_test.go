package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
)

func TestAnyTrajectoryHasTheSameBitsOnEveryKernelSlabAndRegion(t *testing.T) {
	random, rounds := rand.New(rand.NewPCG(11, 0)), 60
	if testing.Short() {
		rounds = 8
	}
	for round := range rounds {
		method := []recon.Method{recon.Backprojection, recon.Backprojection, recon.Backprojection, recon.SIRT}[round%4]
		c := trial.RandomPosed(random, method)
		want, whole := c.Run(t, open(t, "generic", 1)), c.Plan(t).Settings().Region
		for _, kernel := range cpu.Kernels() {
			other, height := c.Reordered(random), 1+random.IntN(20)
			if c.Plan(t).Whole() {
				height += c.Plan(t).Grid().Height / 2
			}
			what := fmt.Sprintf("round %d, %s in slabs of %d on %v", round, kernel, height, c)
			trial.Equal(t, what, other.RunSlabs(t, open(t, kernel, 1+random.IntN(3)), height), want)
			if kernel == cpu.Kernels()[0] {
				other.Region = trial.Region(random, whole)
				got := other.Run(t, open(t, kernel, 2))
				got.Repaired, got.Blank = want.Repaired, want.Blank // a region reads fewer rows
				trial.Equal(t, what, got, want.Crop(whole, other.Region))
			}
		}
	}
}

func TestAnyTrajectoryIsNearFloat64(t *testing.T) {
	random := rand.New(rand.NewPCG(12, 0))
	for round := range 25 {
		c := trial.RandomPosed(random, recon.Backprojection)
		if c.Height = 3; !planned(c) {
			continue
		}
		got, want := c.Run(t, open(t, "", 0)), c.Run(t, recon.Reference{})
		if e := trial.RelativeError(got.Slices, want.Slices); e > 5e-3 || got.Repaired != want.Repaired {
			t.Errorf("round %d: the error is %.2g, with %d repairs for %d, on %v", round, e, got.Repaired, want.Repaired, c)
		}
	}
}

func planned(c trial.Case) bool {
	_, err := recon.NewPlan(c.Settings)
	return err == nil
}

// BenchmarkTrajectories times the middle slab of 512 cubed, from 180 views a turn.
func BenchmarkTrajectories(b *testing.B) {
	const side, views, slices = 512, 180, 32
	for _, c := range []struct {
		name   string
		adjust func(s *geometry.Setup)
	}{
		{"circle", func(*geometry.Setup) {}},
		{"slant", func(s *geometry.Setup) { s.Slant = 0.07 }},
		{"tip", func(s *geometry.Setup) { s.Tip = -0.05 }},
		{"curved", func(s *geometry.Setup) { s.Curved = true }},
		{"helix", func(s *geometry.Setup) { s.Rows, s.Pitch, s.Angles = 64, 20, recon.EvenAngles(6*views, 12*math.Pi) }},
		{"steep helix", func(s *geometry.Setup) { s.Rows, s.Pitch, s.Angles = 64, 40, recon.EvenAngles(3*views, 6*math.Pi) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := geometry.Setup{Beam: geometry.Cone, Columns: side, Rows: side, Center: 255.5, SourceAxis: 1000, SourceDetector: 2000, Angles: recon.EvenAngles(views, 2*math.Pi)}
			c.adjust(&s)
			t, _ := geometry.New(s)
			plan := trial.Case{Settings: recon.Settings{Trajectory: t}}.Plan(b)
			first := (plan.Grid().Height - slices) / 2
			from, to := plan.Rows(first, slices)
			shape := [3]int{len(s.Angles), to - from, side}
			scan := recon.Scan{Samples: array.Of(make([]float32, shape[0]*shape[1]*side), shape), FirstRow: from, FirstSlice: first}
			backend, dst := open(b, "", 0), make([]float32, slices*side*side)
			var all recon.Stats
			for b.Loop() {
				stats, err := backend.Reconstruct(b.Context(), dst, plan, scan)
				if all.Add(stats); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*len(dst)*views)/b.Elapsed().Seconds()/1e9, "GU/s")
			for stage, spent := range all.Stages {
				b.ReportMetric(spent.Seconds()/float64(b.N), stage+"-s")
			}
		})
	}
}
