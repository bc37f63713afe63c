package correct_test

import (
	"fmt"
	"testing"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/tools/phantom"
)

// BenchmarkCorrections times one thread on a sinogram or frame of 2048 x 2048.
func BenchmarkCorrections(b *testing.B) {
	const side = 2048
	s := project(phantom.SheppLogan(side, side), side, side, 2).noisy(1e4).striped(1, 1, 700, 1200)
	dst := mem.Aligned[float32](side * side)
	run := func(name string, do func()) {
		b.Run(name, func(b *testing.B) {
			do()
			for b.Loop() {
				do()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*side*side), "ns/sample")
		})
	}
	for _, kernel := range isa.Kernels() {
		lift := isa.Limit(kernel.String())
		for _, method := range correct.RingMethods() {
			filter := must(correct.NewRingFilter(correct.Rings{Method: method}, s.angles, side))
			scratch := mem.Aligned[float32](filter.Scratch(1))
			run(fmt.Sprintf("%s/rings=%s", kernel, method), func() {
				copy(dst, s.samples)
				must(filter.Remove(b.Context(), dst, scratch, 1))
			})
		}
		for _, length := range []float64{3, 10, 30, 100} {
			filter := must(correct.NewPhaseFilter(withLength(length), side, side))
			scratch := mem.Aligned[float32](filter.Scratch(0, side))
			run(fmt.Sprintf("%s/phase=%g", kernel, length), func() { must(filter.Apply(dst, s.samples, scratch, 0, side)) })
		}
		lift()
	}
	zingers, rotation := must(correct.NewZingerFilter(0, s.angles, side)), must(correct.NewRotation(0.01, 1000, side, side))
	run("zingers", func() { must(zingers.Remove(dst, s.samples)) })
	run("tilt", func() { must(0, rotation.Apply(dst, s.samples, 0, side)) })
}
