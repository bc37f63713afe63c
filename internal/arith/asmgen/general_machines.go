package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (m x86) count(name string) register   { return m.integer(name) }
func (m x86) filled(bits uint32) value     { return m.do(VMOVUPS, m.constant(bits)) }
func (m x86) truncate(a value) value       { return m.do(VCVTTPS2DQ, a.(Op)) }
func (m x86) convert(a value) value        { return m.do(VCVTDQ2PS, a.(Op)) }
func (m x86) addIntegers(a, b value) value { return m.do(VPADDD, b.(Op), a.(Op)) }
func (m x86) subIntegers(a, b value) value { return m.do(VPSUBD, b.(Op), a.(Op)) }
func (m x86) mulIntegers(a, b value) value { return m.do(VPMULLD, b.(Op), a.(Op)) }

func (m x86) zip(a, b value, high bool) value {
	return m.do(pick(high, VUNPCKHPS, VUNPCKLPS), b.(Op), a.(Op))
}

// quad returns the address of a lane's four floats.
func (m x86) quad(samples, indices register, offset, lane int) Mem {
	index := GP64()
	MOVL(at(indices, offset+4*lane), index.As32())
	return Mem{Base: samples.(reg.Register), Index: index, Scale: 8}
}

func (m x86) loadQuads(samples, indices register, offset int) (quads [4]value) {
	for k := range quads {
		v := m.vector()
		VMOVUPS(m.quad(samples, indices, offset, k), v.AsX())
		for i := 1; i < m.lanes()/4; i++ {
			if from := m.quad(samples, indices, offset, 4*i+k); m.wide() {
				VINSERTF32X4(U8(i), from, v, v)
			} else {
				VINSERTF128(U8(i), from, v, v)
			}
		}
		quads[k] = v
	}
	return quads
}

func (m x86) prefetchQuad(samples, indices register, offset int) {
	PREFETCHT0(m.quad(samples, indices, offset, 0))
}

func (m x86) addQuads(samples, indices register, offset int, quads [4]value) {
	for lane := range m.lanes() {
		whole, part := quads[lane%4].(reg.VecVirtual), XMM()
		own := whole.AsX()
		if lane >= 4 {
			if own = part; m.wide() {
				VEXTRACTF32X4(U8(lane/4), whole, part)
			} else {
				VEXTRACTF128(U8(1), whole, part)
			}
		}
		cell := m.quad(samples, indices, offset, lane)
		VADDPS(cell, own, part)
		VMOVUPS(part, cell)
	}
}

func (m *neon) count(name string) register   { return m.integer(name) }
func (m *neon) filled(bits uint32) value     { return m.splatConstant(bits) }
func (m *neon) truncate(a value) value       { return m.conversion("fcvtzs", 0x4ea1b800, a) }
func (m *neon) convert(a value) value        { return m.conversion("scvtf", 0x4e21d800, a) }
func (m *neon) addIntegers(a, b value) value { return m.arithmetic("add", 0x4ea08400, a, b) }
func (m *neon) subIntegers(a, b value) value { return m.arithmetic("sub", 0x6ea08400, a, b) }
func (m *neon) mulIntegers(a, b value) value { return m.arithmetic("mul", 0x4ea09c00, a, b) }

func (m *neon) zip(a, b value, high bool) value {
	return m.arithmetic(pick(high, "zip2", "zip1"), pick[uint32](high, 0x4e807800, 0x4e803800), a, b)
}

func (m *neon) conversion(name string, code uint32, a value) value {
	n := m.holder(a)
	v, d := m.newValue()
	m.line("WORD $0x%08x // %s v%d.4s, v%d.4s", code|uint32(n<<5|d), name, d, n)
	return v
}

// quad returns the register that it loads with the address of a lane's four floats.
func (m *neon) quad(samples, indices register, offset, lane int) register {
	m.line("MOVWU %d(%s), R%d", offset+4*lane, indices, scratchR)
	m.line("ADD R%d<<3, %s, R%[1]d", scratchR, samples)
	return "R0"
}

func (m *neon) loadQuads(samples, indices register, offset int) (quads [4]value) {
	for k := range quads {
		quads[k] = m.load(m.quad(samples, indices, offset, k), 0)
	}
	return quads
}

func (m *neon) addQuads(samples, indices register, offset int, quads [4]value) {
	for k, quad := range quads {
		cell := m.quad(samples, indices, offset, k)
		m.store(cell, 0, m.add(quad, m.load(cell, 0)))
	}
}

func (m *neon) prefetchQuad(samples, indices register, offset int) {
	m.line("PRFM (%s), PLDL1KEEP", m.quad(samples, indices, offset, 0))
}
