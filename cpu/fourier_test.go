package cpu_test

import (
	"fmt"
	"testing"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
)

// BenchmarkFourier reports each stage's milliseconds for a slice from as many views as columns. -cpu sets the threads.
func BenchmarkFourier(b *testing.B) {
	for _, kernel := range cpu.Kernels() {
		for _, side := range []int{512, 1024, 2048, 2560, 4096} {
			b.Run(fmt.Sprintf("%s/side=%d", kernel, side), func(b *testing.B) {
				c := trial.Head(side, side, 1)
				c.Method = recon.Fourier
				backend, plan := open(b, kernel, 0), c.Plan(b)
				dst := make([]float32, plan.Pixels())
				var total recon.Stats
				for b.Loop() {
					stats, err := backend.Reconstruct(b.Context(), dst, plan, c.Scan)
					if err != nil {
						b.Fatal(err)
					}
					total.Add(stats)
				}
				for stage, spent := range total.Stages {
					b.ReportMetric(1e3*spent.Seconds()/float64(b.N), stage+"-ms")
				}
			})
		}
	}
}
