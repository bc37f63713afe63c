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
	div(a, b value) value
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
	m.function("divide", "(points []Point, byLane *[16]float32, byPlace []float32)", func() {
		byLane, byPlace := m.pointer("byLane"), m.base("byPlace")
		walk(m, "points", pointBytes, pointBytes, func(p register) {
			each(pointBytes/2, func(at int) {
				divisor := m.add(m.load(byLane, at), m.splat(byPlace, 0))
				for _, part := range []int{at, at + pointBytes/2} {
					m.store(p, part, m.div(m.load(p, part), divisor))
				}
			})
			m.advance(byPlace, 4)
		})
	})
	m.function("transmit", "(points []Point, constants *[7]float32)", func() {
		c := m.pointer("constants")
		walk(m, "points", pointBytes, m.bytes(), func(p register) {
			t, sum := m.mul(m.load(p, 0), m.splat(c, 0)), m.splat(c, 4)
			for i := 2; i < 6; i++ {
				sum = m.add(m.mul(sum, t), m.splat(c, 4*i))
			}
			less, two := m.mul(sum, t), m.splat(c, 4*6)
			for range lanes.Doublings {
				less = m.mul(less, m.add(less, two))
			}
			m.store(p, 0, m.add(less, m.splat(c, 4*5)))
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

func (m x86) pointer(name string) register { return m.integer(name) }

func (m x86) halfword(address register, offset int) register {
	r := build.GP64()
	build.MOVWQZX(at(address, offset), r)
	return r
}

func (m x86) div(a, b value) value { return m.do(build.VDIVPS, b.(operand.Op), a.(operand.Op)) }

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

func (m *neon) div(a, b value) value { return m.arithmetic("fdiv", 0x6e20fc00, a, b) }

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
