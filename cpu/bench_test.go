package cpu_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// BenchmarkReconstruct reports each kernel's rate on as many views as columns,
// and each stage's milliseconds per slice. -cpu sets the threads.
func BenchmarkReconstruct(b *testing.B) {
	for _, kernel := range cpu.Kernels() {
		for _, side := range []int{1024, 2048} {
			for _, rows := range []int{1, 4, 16, 32} {
				b.Run(fmt.Sprintf("%s/side=%d/rows=%d", kernel, side, rows), func(b *testing.B) { benchmark(b, kernel, side, rows) })
			}
		}
	}
}

func benchmark(b *testing.B, kernel string, side, rows int) {
	if kernel == "generic" && side*rows > 8192 {
		b.Skip("too slow to be worth the wait")
	}
	angles := recon.EvenAngles(side, math.Pi)
	plan, err := recon.NewPlan(recon.Settings{Columns: side, Angles: angles, Center: recon.Middle(side)})
	if err != nil {
		b.Fatal(err)
	}
	backend, err := cpu.New(cpu.Options{Kernel: kernel})
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = backend.Close() }()
	samples := phantom.SheppLogan(float64(side), float64(side)).Scan(angles, rows, side, recon.Middle(side))
	scan := recon.Scan{Samples: array.Of(samples, [3]int{side, rows, side})}
	var buffer mem.Buffer
	defer buffer.Free()
	dst, err := mem.Get[float32](&buffer, rows*plan.Pixels())
	if err != nil {
		b.Fatal(err)
	}

	var total recon.Stats
	for b.Loop() {
		stats, err := backend.Reconstruct(b.Context(), dst, plan, scan)
		if err != nil {
			b.Fatal(err)
		}
		total.Add(stats)
	}
	slices := float64(b.N * rows)
	b.ReportMetric(slices*math.Pow(float64(side), 3)/1e9/b.Elapsed().Seconds(), "GU/s")
	for stage, spent := range total.Stages {
		b.ReportMetric(1e3*spent.Seconds()/slices, stage+"-ms")
	}
}

// BenchmarkCone times a volume of 512 cubed from 720 views, in slabs of 128
// slices, for each geometry. The cone's half-angle is 10 degrees.
func BenchmarkCone(b *testing.B) {
	const side, views, slab = 512, 720, 128
	scan := recon.Scan{Samples: array.Of(make([]uint16, views*side*side), [3]int{views, side, side})}
	for i := range scan.Samples.Data {
		scan.Samples.Data[i] = byte(i * 7 >> 3)
	}
	for _, kernel := range cpu.Kernels()[:max(1, len(cpu.Kernels())-1)] {
		for _, geometry := range []recon.Geometry{recon.Parallel, recon.Fan, recon.Cone} {
			b.Run(kernel+"/"+string(geometry), func(b *testing.B) {
				c := trial.Case{Scan: scan, Settings: recon.Settings{
					Columns: side, Angles: recon.EvenAngles(views, 2*math.Pi), Center: recon.Middle(side), Geometry: geometry,
				}}
				if geometry != recon.Parallel {
					c.SourceAxis, c.SourceDetector, c.Rows = 700, 1450, side
				}
				backend := open(b, kernel, 0)
				for b.Loop() {
					c.RunSlabs(b, backend, slab)
				}
				b.ReportMetric(float64(b.N)*side*side*side*views/1e9/b.Elapsed().Seconds(), "GU/s")
			})
		}
	}
}
