package main

import (
	"fmt"

	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

const (
	kernelSignature = "(values, tile []float32, rays []Ray, crossing *Crossing)"
	rayBytes        = 16
	// The offsets of the fields of a ray, and of a crossing.
	raySlope, rayLength                      = 4, 8
	crossingLow, crossingFirst, crossingSpan = 4, 8, 12
)

// rayMachine is what the kernels of package rays need besides a machine. Its vectors may be narrower than its registers.
type rayMachine interface {
	machine
	// eachRay runs body for each ray that the crossing serves, with the addresses of the ray and of its values.
	// Body may call band, which runs step for each line with the address of the first place and the two weights.
	eachRay(lanes int, body func(ray, values register, band bandFunc))
	// together is how many of a ray's vectors go through a band at once.
	together() int
	// keep lets a value outlast a band.
	keep(v value, slot int) func() value
	// fused returns sum + a*b, and may overwrite sum. The product must be exact, so that fusing changes nothing.
	fused(sum, a, b value) value
	// literal returns a constant in every lane.
	literal(x float32) value
	// operand is load for a value that is used once, as the last operand.
	operand(address register, offset int) value
}

type bandFunc func(step func(line int, place register, first, second value))

// generateRays writes the functions of package rays.
func generateRays(avx2, avx512 x86, arm *neon) {
	fma := avx2
	fma.suffix = "FMA"
	for _, lanes := range rays.Lanes {
		narrow := fma
		narrow.width = min(avx2.width, 4*lanes)
		generateRayKernels(narrow, lanes)
		if 4*lanes >= avx512.width {
			generateRayKernels(avx512, lanes)
		}
		arm.lone = lanes == 1
		generateRayKernels(arm, lanes)
	}
	for _, m := range []orderingMachine{avx2, avx512, arm} {
		generateColumns(m)
	}
	for _, m := range []rayMachine{avx2, avx512, arm} {
		m.function("shorten", "(samples []float32)", func() {
			walk(m, "samples", 4, m.bytes(), func(p register) { m.store(p, 0, shorten(m, m.load(p, 0))) })
		})
	}
	avx2.generateStretch()
	avx512.generateStretch()
	fma.generateCombine()
	avx512.generateCombine()
	arm.generateCombine()
}

func generateRayKernels(m rayMachine, lanes int) {
	size := 4 * lanes
	part := min(size, m.together()*m.bytes())
	kernel := func(name string, body func(ray, values register, band bandFunc, offsets []int)) {
		m.function(fmt.Sprint(name, lanes), kernelSignature, func() {
			m.eachRay(lanes, func(ray, values register, band bandFunc) {
				for first := 0; first < size; first += part {
					var offsets []int
					for at := first; at < first+part; at += m.bytes() {
						offsets = append(offsets, at)
					}
					body(ray, values, band, offsets)
				}
			})
		})
	}
	kernel("gather", func(_, values register, band bandFunc, offsets []int) {
		sums := make([][2]value, len(offsets))
		band(func(line int, place register, first, second value) {
			for next, weight := range []value{first, second} {
				for i, at := range offsets {
					if sample := m.operand(place, at+next*size); line == 0 {
						sums[i][next] = m.mul(weight, sample)
					} else {
						sums[i][next] = m.fused(sums[i][next], weight, sample)
					}
				}
			}
		})
		for i, at := range offsets {
			m.store(values, at, m.add(m.add(sums[i][0], sums[i][1]), m.operand(values, at)))
		}
	})
	kernel("scatter", func(ray, values register, band bandFunc, offsets []int) {
		length, wholes := m.splat(ray, rayLength), make([]func() value, len(offsets))
		for i, at := range offsets {
			wholes[i] = m.keep(shorten(m, m.mul(length, m.operand(values, at))), i)
		}
		band(func(_ int, place register, first, second value) {
			for next, weight := range []value{first, second} {
				for i, at := range offsets {
					m.store(place, at+next*size, m.fused(m.load(place, at+next*size), weight, wholes[i]()))
				}
			}
		})
	})
}

// shorten is the twin of short in package rays.
func shorten(m rayMachine, x value) value {
	wide := m.mul(x, m.literal(rays.Splitter))
	return m.sub(wide, m.sub(wide, x))
}

// generateColumns writes the twins of blendGo and shareGo.
func generateColumns(m orderingMachine) {
	const stride = 4 * vector.Lanes
	generate := func(name, own string, body func(own register, columns [2]register, weights [2]value, at int)) {
		m.function(name, "("+own+", first, second []float32, weights *[2]float32)", func() {
			columns, weights := [2]register{m.base("first"), m.base("second")}, m.pointer("weights")
			walk(m, own, 4, stride, func(p register) {
				complexMachine{m}.each(stride, func(at int) { body(p, columns, [2]value{m.splat(weights, 0), m.splat(weights, 4)}, at) })
				m.advance(columns[0], stride)
				m.advance(columns[1], stride)
			})
		})
	}
	generate("blend", "dst", func(dst register, columns [2]register, weights [2]value, at int) {
		m.store(dst, at, m.add(m.mul(weights[0], m.load(columns[0], at)), m.mul(weights[1], m.load(columns[1], at))))
	})
	generate("share", "src", func(src register, columns [2]register, weights [2]value, at int) {
		whole := m.load(src, at)
		for i, column := range columns {
			m.store(column, at, m.add(m.load(column, at), m.mul(weights[i], whole)))
		}
		m.store(src, at, m.sub(whole, whole))
	})
}
