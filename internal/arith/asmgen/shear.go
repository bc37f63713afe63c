package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tomogl/tomogl/internal/arith/rays"
)

const combineSignature = "(first, second, lines []float32, shifts []int32, weights [][2]float32, at, pitch int)"

// generateCombine writes the twin of combineGo. It keeps runs of both sums in registers while it goes down the lines.
func (m x86) generateCombine() {
	m.function("combine", combineSignature, func() {
		sums := [2]register{m.base("first"), m.base("second")}
		left, lines, weights := m.length("first").(reg.Register), m.base("lines"), m.base("weights").(reg.Register)
		m.advanceBy(lines, m.scaled(m.integer("at"), 4))
		pitch := m.scaled(m.integer("pitch"), 4)
		ramp := build.GP64() // the address of 0, 1, 2 and so on, for two vectors
		if m.wide() {
			build.LEAQ(build.GLOBL("ramp", build.RODATA|build.NOPTR), ramp)
			for i := range 2 * m.lanes() {
				build.DATA(4*i, operand.U32(i))
			}
		}
		for run := pick(m.wide(), rays.Run, rays.Grain); run >= rays.Grain; run -= rays.Grain {
			top, done := fmt.Sprint("run", run), fmt.Sprint("done", run)
			build.Label(top)
			build.CMPQ(left, operand.I32(run))
			build.JB(operand.LabelRef(done))
			held := make([][2]value, run/m.lanes())
			for i := range held {
				held[i] = [2]value{m.load(sums[0], i*m.width), m.load(sums[1], i*m.width)}
			}
			line := build.GP64()
			build.MOVQ(lines.(reg.Register), line)
			m.over("shifts", 4, 4, func(shift register) {
				place, fraction := m.index(shift, 0).(reg.GPVirtual), build.GP64()
				build.MOVBLZX(place.As8(), fraction.As32())
				build.SARQ(operand.U8(rays.ShiftBits), place)
				build.LEAQ(operand.Mem{Base: line, Index: place, Scale: 4}, place)
				pair := indexed{Base: weights, Index: fraction, Scale: 8}
				both := [2]value{m.splat(pair, 0), m.splat(pair, 4)}
				next := m.samples(place, ramp)
				for i := range held {
					sample := next()
					m.fused(held[i][0], both[0], sample)
					m.fused(held[i][1], both[1], sample)
				}
				m.advanceBy(line, pitch)
			})
			for next, sum := range sums {
				for i := range held {
					m.store(sum, i*m.width, held[i][next])
				}
				m.advance(sum, 4*run)
			}
			m.advance(lines, 4*run)
			m.advance(left, -run)
			build.JMP(operand.LabelRef(top))
			build.Label(done)
		}
	})
}

// samples returns the function that gives one vector after another from an address on. A wide load across two
// cache lines costs more than picking its lanes from both, so it may read up to the end of the next line.
func (m x86) samples(address, ramp reg.GPVirtual) func() value {
	offset := -m.width
	if !m.wide() {
		return func() value {
			offset += m.width
			return m.load(address, offset)
		}
	}
	lane := build.GP64()
	build.MOVL(address.As32(), lane.As32())
	build.ANDQ(operand.I8(-64), address)
	build.ANDL(operand.I8(63), lane.As32())
	lanes := m.load(indexed{Base: ramp, Index: lane, Scale: 1}, 0).(operand.Op)
	last := m.load(address, 0)
	return func() value {
		offset += m.width
		sample := last
		last = m.load(address, offset+m.width)
		build.VPERMT2PS(last.(operand.Op), lanes, sample.(operand.Op))
		return sample
	}
}

func (m *neon) generateCombine() {
	const vectors = rays.Grain / 4 // of each sum
	m.function("combine", combineSignature, func() {
		second, lines, weights := m.base("second"), m.base("lines"), m.base("weights")
		m.advanceBy(lines, m.scaled(m.integer("at"), 4))
		pitch, line, place, pair := m.scaled(m.integer("pitch"), 4), m.newInteger(), m.newInteger(), m.newInteger()
		// The sums are in the first registers, and the weights and samples follow.
		move := func(format string, first register) {
			for next, sum := range []register{first, second} {
				for i := range vectors {
					m.line(format, 16*i, sum, next*vectors+i)
				}
			}
		}
		shifts, end := m.base("shifts"), m.scaled(m.length("shifts"), 4)
		m.advanceBy(end, shifts)
		shift := m.newInteger()
		walk(m, "first", 4, 4*rays.Grain, func(first register) {
			move("FMOVQ %d(%s), F%d", first)
			m.line("MOVD %s, %s", lines, line)
			m.line("MOVD %s, %s", shifts, shift)
			m.while(shift, end, func() {
				m.line("MOVW.P 4(%s), %s", shift, place)
				m.line("AND $%d, %s, %s", 1<<rays.ShiftBits-1, place, pair)
				m.line("ADD %[1]s<<3, %s, %[1]s", pair, weights)
				m.line("VLD2R (%s), [V%d.S4, V%d.S4]", pair, 2*vectors, 2*vectors+1)
				m.line("ASR $%d, %s", rays.ShiftBits, place)
				m.line("ADD %[1]s<<2, %s, %[1]s", place, line)
				for i := range vectors {
					sample := 2*vectors + 2 + i
					m.line("FMOVQ %d(%s), F%d", 16*i, place, sample)
					for next := range 2 {
						m.line("VFMLA V%d.S4, V%d.S4, V%d.S4", sample, 2*vectors+next, next*vectors+i)
					}
				}
				m.advanceBy(line, pitch)
			})
			move("FMOVQ F%[3]d, %[1]d(%[2]s)", first)
			m.advance(second, 4*rays.Grain)
			m.advance(lines, 4*rays.Grain)
		})
	})
}
