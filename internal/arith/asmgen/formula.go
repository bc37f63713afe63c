package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// formulaMachine is what the loops of package formula need.
type formulaMachine interface {
	orderingMachine
	// root guesses the reciprocal square root.
	root(a, _ value) value
}

// generateFormula writes the functions of package formula.
func generateFormula(avx2, avx512 x86, arm *neon) {
	for _, m := range []formulaMachine{avx2, avx512, arm} {
		generate := func(name string, op func(a, b value) value) {
			m.function(name, "(dst, a, b []float32)", func() {
				const stride = 4 * vector.Lanes
				a, b := m.base("a"), m.base("b")
				walk(m, "dst", 4, stride, func(dst register) {
					complexMachine{m}.each(stride, func(at int) { m.store(dst, at, op(m.load(a, at), m.load(b, at))) })
					m.advance(a, stride)
					m.advance(b, stride)
				})
			})
		}
		generate("add", m.add)
		generate("sub", m.sub)
		generate("mul", m.mul)
		generate("min", func(a, b value) value { return m.least(a, b, false) })
		generate("max", func(a, b value) value { return m.greatest(a, b, false) })
		generate("root", m.root)
	}
}

func (m x86) root(a, _ value) value {
	half := m.do(build.VPSRLD, operand.U8(1), a.(operand.Op))
	return m.do(build.VPSUBD, half, m.do(build.VMOVUPS, m.constant(formula.RootBits)))
}

func (m *neon) root(a, _ value) value {
	bits := m.holder(m.splatConstant(formula.RootBits))
	v, d := m.newValue()
	m.line("VUSHR $1, V%d.S4, V%d.S4", m.holder(a), d)
	m.line("VSUB V%d.S4, V%d.S4, V%[1]d.S4", d, bits)
	return v
}
