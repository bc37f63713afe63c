package cpu_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
)

func BenchmarkIteration(b *testing.B) {
	const iterations = 20
	for _, work := range []struct {
		geometry             recon.Geometry
		columns, views, rows int
		fourier              bool
	}{
		{recon.Parallel, 512, 360, 32, false}, {recon.Parallel, 512, 360, 1, false}, {recon.Fan, 512, 360, 32, false}, {recon.Cone, 128, 180, 128, false},
		{recon.Parallel, 512, 360, 32, true}, {recon.Parallel, 2048, 1024, 2, false}, {recon.Parallel, 2048, 1024, 2, true},
	} {
		for _, method := range []recon.Method{recon.SIRT, recon.TV} {
			c := trial.Head(work.columns, work.views, work.rows)
			c.Method, c.Iteration = method, recon.Iteration{Count: iterations, Weight: 1, Bounds: [2]float64{0, math.Inf(1)}, Fourier: work.fourier}
			if c.Geometry = work.geometry; c.Geometry != recon.Parallel {
				c.Rows, c.SourceAxis, c.SourceDetector = work.rows, float64(2*work.columns), float64(4*work.columns)
			}
			b.Run(fmt.Sprint(method, "/", work), func(b *testing.B) {
				backend, err := cpu.New(cpu.Options{})
				if err != nil {
					b.Fatal(err)
				}
				plan := c.Plan(b)
				dst := make([]float32, work.rows*plan.Pixels())
				var stats recon.Stats
				for b.Loop() {
					if stats, err = backend.Reconstruct(b.Context(), dst, plan, c.Scan); err != nil {
						b.Fatal(err)
					}
				}
				for stage, spent := range stats.Stages {
					b.ReportMetric(1000*spent.Seconds()/iterations, stage+"-ms/iteration")
				}
			})
		}
	}
}
