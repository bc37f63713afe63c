package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/tomogl/tomogl/internal/arith/lanes"
)

// orderingMachine is what the loops of package lanes need besides a machine.
type orderingMachine interface {
	machine
	// pointer loads a parameter that points to an array.
	pointer(name string) register
	// halfword loads a uint16.
	halfword(address register, offset int) register
	// least and greatest compare lanes of float32, or of float64 if double is set.
	least(a, b value, double bool) value
	greatest(a, b value, double bool) value
}

// generateLanes writes the functions of package lanes.
func generateLanes(avx2, avx512 x86, arm *neon) {
	for _, m := range []orderingMachine{avx2, avx512, arm} {
		generateExchange(m, "exchangeKeys", "Keys", true)
		generateExchange(m, "exchangeValues", "Point", false)
		generateArithmetic(m)
		generateFilters(m)
		generateComparisons(m)
	}
}

// walk loops over a slice whose elements have that size, stride bytes at a time.
func walk(m machine, slice string, size, stride int, body func(p register)) {
	p := m.base(slice)
	m.while(p, m.sum(p, m.scaled(m.length(slice), size)), func() {
		body(p)
		m.advance(p, stride)
	})
}

func generateExchange(m orderingMachine, name, slot string, double bool) {
	const exchangeBytes = 8
	m.function(name, "(slots []"+slot+", program []Exchange)", func() {
		slots := m.base("slots")
		walk(m, "program", exchangeBytes, exchangeBytes, func(exchange register) {
			var p [4]register
			for i := range p {
				p[i] = m.scaled(m.halfword(exchange, 2*i), pointBytes)
				m.advanceBy(p[i], slots)
			}
			// Stores to one cache line that follow each other retire together.
			for line := 0; line < pointBytes; line += 64 {
				var results [2][]value
				for at := line; at < line+64; at += m.bytes() {
					a, b := m.load(p[0], at), m.load(p[1], at)
					results[0], results[1] = append(results[0], m.least(a, b, double)), append(results[1], m.greatest(a, b, double))
				}
				for i, values := range results {
					for j, v := range values {
						m.store(p[2+i], line+j*m.bytes(), v)
					}
				}
			}
		})
	})
}

func generateArithmetic(m orderingMachine) {
	each := complexMachine{m}.each
	m.function("transmit", "(points []Point, constants *[7]float32)", func() {
		// Each step waits for the last, so several vectors go together. NEON's registers are taken in turn, and hold only two.
		c, together := m.pointer("constants"), pick(m.bytes() == 16, 32, pointBytes)
		walk(m, "points", pointBytes, together, func(p register) {
			t, x := make([]value, together/m.bytes()), make([]value, together/m.bytes())
			all := func(constant int, step func(i int, c value) value) {
				factor := m.splat(c, 4*constant)
				for i := range x {
					x[i] = step(i, factor)
				}
			}
			all(0, func(i int, c value) value { return m.mul(m.load(p, i*m.bytes()), c) })
			copy(t, x)
			all(1, func(i int, c value) value { return m.mul(c, t[i]) })
			for k := 2; k < 6; k++ {
				all(k, func(i int, c value) value { return m.mul(m.add(x[i], c), t[i]) })
			}
			for range lanes.Doublings {
				all(6, func(i int, two value) value { return m.mul(x[i], m.add(x[i], two)) })
			}
			all(5, func(i int, one value) value { return m.add(x[i], one) })
			for i, v := range x {
				m.store(p, i*m.bytes(), v)
			}
		})
	})
	m.function("clamp", "(points []Point, bounds *[2]float32)", func() {
		bounds := m.pointer("bounds")
		low, high := m.splat(bounds, 0), m.splat(bounds, 4)
		walk(m, "points", pointBytes, m.bytes(), func(p register) {
			m.store(p, 0, m.least(m.greatest(m.load(p, 0), low, false), high, false))
		})
	})
	m.function("addScaled", "(dst, src []float32, weight float32)", func() {
		src, weight := m.base("src"), m.parameter("weight")
		walk(m, "dst", 4, 64, func(dst register) {
			each(64, func(at int) { m.store(dst, at, m.add(m.load(dst, at), m.mul(weight, m.load(src, at)))) })
			m.advance(src, 64)
		})
	})
}

func generateFilters(m orderingMachine) {
	// parts gives body each vector's offset in a point, with its lanes' weights.
	parts := func(byLane register, body func(at int, weights value)) {
		complexMachine{m}.each(pointBytes/2, func(at int) {
			weights := m.load(byLane, at)
			body(at, weights)
			body(at+pointBytes/2, weights)
		})
	}
	m.function("weigh", "(dst, a, b []Point, byLane *[16]float32)", func() {
		a, b, byLane := m.base("a"), m.base("b"), m.pointer("byLane")
		walk(m, "dst", pointBytes, pointBytes, func(dst register) {
			parts(byLane, func(at int, weights value) {
				m.store(dst, at, m.add(m.load(dst, at), m.mul(weights, m.add(m.load(a, at), m.load(b, at)))))
			})
			m.advance(a, pointBytes)
			m.advance(b, pointBytes)
		})
	})
	const decay = "(dst, src []Point, byLane *[16]float32, floor float32)"
	step := func(dst, src, byLane register, floor value, from, to int) {
		parts(byLane, func(at int, ratios value) {
			m.store(dst, to+at, m.add(m.add(m.load(src, at), floor), m.mul(ratios, m.load(dst, from+at))))
		})
	}
	m.function("decayUp", decay, func() {
		dst, byLane, floor := m.base("dst"), m.pointer("byLane"), m.parameter("floor")
		walk(m, "src", pointBytes, pointBytes, func(src register) {
			step(dst, src, byLane, floor, 0, pointBytes)
			m.advance(dst, pointBytes)
		})
	})
	m.function("decayDown", decay, func() {
		first, size, byLane, floor := m.base("src"), m.scaled(m.length("src"), pointBytes), m.pointer("byLane"), m.parameter("floor")
		dst, src := m.sum(m.base("dst"), size), m.sum(first, size)
		m.while(first, src, func() {
			m.advance(dst, -pointBytes)
			m.advance(src, -pointBytes)
			step(dst, src, byLane, floor, pointBytes, 0)
		})
	})
}

func generateComparisons(m orderingMachine) {
	each := complexMachine{m}.each
	advance := func(lines ...register) {
		for _, line := range lines {
			m.advance(line, 64)
		}
	}
	m.function("roughen", "(sums, excess, here, next, coming, leaving []float32, window float32)", func() {
		excess, here, next, coming, leaving := m.base("excess"), m.base("here"), m.base("next"), m.base("coming"), m.base("leaving")
		window := m.parameter("window")
		walk(m, "sums", 4, 64, func(sums register) {
			each(64, func(at int) {
				e := m.load(excess, at)
				m.store(sums, at, m.add(m.load(sums, at), m.greatest(e, m.sub(m.sub(window, window), e), false)))
				moved := m.mul(window, m.sub(m.load(next, at), m.load(here, at)))
				m.store(excess, at, m.add(e, m.sub(moved, m.sub(m.load(coming, at), m.load(leaving, at)))))
			})
			advance(excess, here, next, coming, leaving)
		})
	})
	m.function("standOut", "(peaks *[16]float32, here, before, after []float32)", func() {
		peaks, before, after := m.pointer("peaks"), m.base("before"), m.base("after")
		walk(m, "here", 4, 64, func(here register) {
			each(64, func(at int) {
				x, a, b := m.load(here, at), m.load(before, at), m.load(after, at)
				apart := m.greatest(m.sub(x, m.greatest(a, b, false)), m.sub(m.least(a, b, false), x), false)
				m.store(peaks, at, m.greatest(m.load(peaks, at), apart, false))
			})
			advance(before, after)
		})
	})
}

func (m x86) pointer(name string) register { return m.integer(name) }

func (m x86) halfword(address register, offset int) register {
	r := build.GP64()
	build.MOVWQZX(at(address, offset), r)
	return r
}

func (m x86) least(a, b value, double bool) value {
	return m.do(pick(double, build.VMINPD, build.VMINPS), b.(operand.Op), a.(operand.Op))
}

func (m x86) greatest(a, b value, double bool) value {
	return m.do(pick(double, build.VMAXPD, build.VMAXPS), b.(operand.Op), a.(operand.Op))
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func (m *neon) pointer(name string) register { return m.integer(name) }

func (m *neon) halfword(address register, offset int) register {
	r := m.newInteger()
	m.line("MOVHU %d(%s), %s", offset, address, r)
	return r
}

func (m *neon) least(a, b value, double bool) value { return m.order("fmin", 0x4ea0f400, a, b, double) }

func (m *neon) greatest(a, b value, double bool) value {
	return m.order("fmax", 0x4e20f400, a, b, double)
}

func (m *neon) order(name string, code uint32, a, b value, double bool) value {
	if !double {
		return m.arithmetic(name, code, a, b)
	}
	n, r := m.holder(a), m.holder(b)
	v, d := m.newValue()
	operands := fmt.Sprintf("v%d.2d, v%d.2d, v%d.2d", d, n, r)
	m.line("WORD $0x%08x // %s %s", code|uint32(1<<22|r<<16|n<<5|d), name, operands)
	return v
}
