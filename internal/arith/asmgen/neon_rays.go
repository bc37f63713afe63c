package main

import (
	"fmt"
	"math"

	"github.com/tomogl/tomogl/internal/arith/rays"
)

func (*neon) together() int { return 2 }

func (m *neon) operand(address register, offset int) value { return m.load(address, offset) }

func (m *neon) literal(x float32) value { return m.splatConstant(math.Float32bits(x)) }

// fused does not fuse, since a sum that stayed in its register would lose it when its turn came.
func (m *neon) fused(sum, a, b value) value { return m.add(sum, m.mul(a, b)) }

// keep puts the value in the frame, since the registers are taken in turn.
func (m *neon) keep(v value, slot int) func() value {
	m.store("RSP", 16*(slot+1), v)
	return func() value { return m.load("RSP", 16*(slot+1)) }
}

func (m *neon) eachRay(lanes int, body func(ray, values register, band bandFunc)) {
	size := 4 * lanes
	values, tile, crossing := m.base("values"), m.base("tile"), m.integer("crossing")
	slope, start, position := m.newInteger(), m.newInteger(), m.newInteger()
	line, place, spare := m.newInteger(), m.newInteger(), m.newInteger()
	field := func(address register, offset int) string {
		m.line("MOVWU %d(%s), %s", offset, address, spare)
		return spare
	}
	walk(m, "rays", rayBytes, rayBytes, func(ray register) {
		m.labels++
		skip := m.labels
		m.line("MOVWU %d(%s), %s", raySlope, ray, slope)
		m.line("MULW %s, %s, %s", field(crossing, 0), slope, start)
		m.line("ADDW %s, %s", field(ray, 0), start)
		m.line("SUBW %s, %s", field(crossing, crossingLow), start)
		m.line("CMPW %s, %s", field(crossing, crossingSpan), start)
		m.line("BHS skip%d", skip)
		m.line("ADDW %s, %s", field(crossing, crossingFirst), start)
		body(ray, values, func(step func(line int, place register, first, second value)) {
			m.line("MOVD %s, %s", start, position)
			m.line("MOVD %s, %s", tile, line)
			for i := range rays.Band {
				m.line("LSR $%d, %s, %s", rays.PositionBits, position, place)
				m.line("ADD %s<<%d, %s, %[1]s", place, log2(size), line)
				m.line("UBFX $%d, %s, $8, %s", rays.PositionBits-8, position, spare)
				second := m.splatRegister(spare)
				m.line("WORD $0x%08x // scvtf v%d.4s, v%[2]d.4s, #8", 0x4f00e400|(64-8)<<16|m.holder(second)*(1<<5+1), m.holder(second))
				step(i, place, m.sub(m.literal(1), second), second)
				m.line("ADDW %s, %s", slope, position)
				m.advance(line, rays.Pitch*size)
			}
		})
		fmt.Fprintf(&m.text, "\nskip%d:\n", skip)
		m.advance(values, size)
	})
}
