package main

import (
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

func (m *neon) index(address register, offset int) register {
	r := m.newInteger()
	m.line("MOVW %d(%s), %s", offset, address, r)
	return r
}

func (m *neon) prefetch(address register, offset int) {
	m.line("PRFM %d(%s), PLDL1KEEP", offset, address)
}

// splatRegister returns the low 32 bits of a register in every lane.
func (m *neon) splatRegister(r string) value {
	v, d := m.newValue()
	m.line("VDUP %s, V%d.S4", r, d)
	return v
}

func (m *neon) splatConstant(bits uint32) value {
	m.line("MOVD $%#x, R%d", bits, scratchR)
	return m.splatRegister("R0")
}

// generateResample writes the twin of resampleGo. A step is at most one sample,
// so one load from the lowest position and a table lookup serve all the lanes.
func (m *neon) generateResample() {
	const bits, lanes = linogram.PositionBits, 4
	m.function("resample", resampleSignature, func() {
		line, weight := m.base("line"), m.parameter("weight")
		lowest, stride, low, first := m.integer("position"), m.integer("step"), m.newInteger(), m.newInteger()
		m.line("ADD %[1]s<<1, %[1]s, %s", stride, low)
		m.line("AND %[1]s->63, %[1]s, %[1]s", low)
		m.line("ADD %s, %s", low, lowest)
		m.line("NEG %[1]s, %[1]s", low)
		offsets, r := m.newValue()
		for lane := range lanes {
			m.line("VMOV %s, V%d.S[%d]", low, r, lane)
			m.advanceBy(low, stride)
		}
		m.scaled(stride, lanes)
		mask, spread, bytes := m.splatConstant(1<<bits-1), m.splatConstant(0x04040404), m.splatConstant(0x03020100)
		walk(m, "dst", 4, m.bytes(), func(dst register) {
			m.line("ASR $%d, %s, %s", bits, lowest, first)
			m.line("ADD %[1]s<<2, %s, %[1]s", first, line)
			positions := m.splatRegister(lowest)
			p := m.holder(positions)
			m.line("VAND V%d.B16, V%[2]d.B16, V%[2]d.B16", m.holder(mask), p)
			m.line("VADD V%d.S4, V%[2]d.S4, V%[2]d.S4", m.holder(offsets), p)
			_, places := m.newValue()
			m.line("VUSHR $%d, V%d.S4, V%d.S4", bits, p, places)
			m.word("mul", 0x4ea09c00, places, places, m.holder(spread))
			m.line("VADD V%d.S4, V%[2]d.S4, V%[2]d.S4", m.holder(bytes), places)
			var near [3]value
			for i := range near {
				near[i] = m.load(first, 4*i)
				m.line("VTBL V%d.B16, [V%[2]d.B16], V%[2]d.B16", places, m.holder(near[i]))
			}
			m.line("VAND V%d.B16, V%[2]d.B16, V%[2]d.B16", m.holder(mask), p)
			m.line("WORD $0x%08x // scvtf v%d.4s, v%[2]d.4s, #%d", 0x4f00e400|(64-bits)<<16|p<<5|p, p, bits)
			m.store(dst, 0, spline(m, near, positions, weight))
			m.advanceBy(lowest, stride)
		})
	})
}

// overTerms is as on amd64, but gives body the address of a term's cells, and their taps once.
func (m *neon) overTerms(place func(spoke register) register, body func(terms register, frequency int, cells string, taps value)) {
	grids, spectra, taps := m.base("grids"), m.base("spectra"), m.base("taps")
	pitch, first, origin := m.scaled(m.integer("pitch"), 4), m.integer("first"), m.integer("origin")
	spoke, end := m.base("spokes"), m.length("spokes")
	m.line("ADD %[1]s<<1, %[1]s, %[1]s", end)
	m.line("ADD %[1]s<<2, %s, %[1]s", end, spoke)
	m.while(spoke, end, func() {
		slope, terms := m.index(spoke, 0), place(spoke)
		position, line, cells := m.newInteger(), m.newInteger(), m.newInteger()
		m.line("ADD %[1]s<<2, %s, %[1]s", terms, spectra)
		m.line("MADD %s, %s, %s, %s", slope, origin, first, position)
		m.line("MOVD %s, %s", grids, line)
		for frequency := range vector.Lanes {
			m.line("LSR $%d, %s, %s", tapShift, position, cells)
			m.line("AND $%d, %s", tapMask, cells)
			m.advanceBy(cells, taps)
			weights := m.load(cells, 0)
			m.line("ASR $%d, %s, %s", linogram.SlopeBits, position, cells)
			m.line("ADD %[1]s<<3, %s, %[1]s", cells, line)
			body(terms, frequency, cells, weights)
			m.advanceBy(line, pitch)
			m.advanceBy(position, slope)
		}
		m.advance(spoke, spokeBytes)
	})
}

// generateSpread writes the twin of spreadGo, with a term's four cells in two vectors.
func (m *neon) generateSpread() {
	m.function("spread", spreadSignature, func() {
		m.overTerms(func(spoke register) register { return m.index(spoke, 8) }, func(terms register, frequency int, cells string, taps value) {
			re := m.mul(m.splat(terms, frequency*termBytes), taps)
			im := m.mul(m.splat(terms, frequency*termBytes+pointBytes/2), taps)
			for half := range 2 {
				both := m.zip(re, im, half == 1)
				m.store(cells, 16*half, m.add(m.load(cells, 16*half), both))
			}
		})
	})
}

// generateInterpolate writes the twin of interpolateGo.
func (m *neon) generateInterpolate() {
	m.function("interpolate", interpolateSignature, func() {
		m.overTerms(func(spoke register) register {
			view := m.index(spoke, 4)
			m.line("AND $%d, %s, R%d", linogram.Block-1, view, scratchR)
			m.line("SUB R%d, %s", scratchR, view)
			m.line("ADD %[1]s<<%d, R%d, %[1]s", view, log2(linogram.Block), scratchR)
			return view
		}, func(terms register, frequency int, cells string, taps value) {
			sum := m.add(m.mul(m.load(cells, 0), m.zip(taps, taps, false)), m.mul(m.load(cells, 16), m.zip(taps, taps, true)))
			upper, r := m.newValue()
			m.line("VEXT $8, V%d.B16, V%[1]d.B16, V%d.B16", m.holder(sum), r)
			term := m.holder(m.add(sum, upper))
			m.line("FMOVS F%d, %d(%s)", term, frequency*pointBytes, terms)
			m.line("VMOV V%d.S[1], R%d", term, scratchR)
			m.line("MOVW R%d, %d(%s)", scratchR, (vector.Lanes+frequency)*pointBytes, terms)
		})
	})
}
