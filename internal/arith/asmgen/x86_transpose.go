package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// generateTransposes writes the twins of vector/transpose.go for whole blocks.
func (m x86) generateTransposes() {
	m.transpose("transpose32", "uint32", 4, []unpack{{VUNPCKLPS, VUNPCKHPS}, {VUNPCKLPD, VUNPCKHPD}})
	if m.wide() {
		return
	}
	m.transpose("transpose16", "uint16", 2, []unpack{{VPUNPCKLWD, VPUNPCKHWD}, {VPUNPCKLDQ, VPUNPCKHDQ}, {VPUNPCKLQDQ, VPUNPCKHQDQ}})

	m.function("stream", "(dst, src []byte)", func() { // whole cache lines of dst
		src := m.base("src")
		m.over("dst", 1, 64, func(dst register) {
			VMOVNTPS(m.load(src, 0).(Op), at(dst, 0))
			VMOVNTPS(m.load(src, 32).(Op), at(dst, 32))
			m.advance(src, 64)
		})
	})
	m.function("fence", "()", SFENCE)
}

// unpack interleaves the low or the high halves of two vectors' 16-byte lanes.
type unpack struct{ low, high func(...Op) }

// transpose writes a function for blocks of a vector of rows by 16 bytes of columns.
// Each 16-byte lane of a vector is loaded from another row, so that the shuffles need not cross them.
func (m x86) transpose(name, element string, size int, rounds []unpack) {
	side := 16 / size
	m.function(name, "(dst []"+element+", dstStride int, src []"+element+", srcStride, rows, columns int)", func() {
		dst, src := m.base("dst"), m.base("src")
		dstStride, srcStride := m.scaled(m.integer("dstStride"), size), m.scaled(m.integer("srcStride"), size)
		apart := m.scaled(srcStride, side).(reg.Register)
		thrice, block := m.scaled(apart, 3).(reg.Register), m.scaled(apart, m.width/16)
		m.while(dst, m.sum(dst, m.scaled(m.integer("rows"), size)), func() {
			from, to := m.scaled(src, 1), m.scaled(dst, 1)
			m.while(from, m.sum(src, m.scaled(m.integer("columns"), size)), func() {
				row, vectors := GP64(), make([]Op, side)
				MOVQ(from.(Op), row)
				for i := range vectors {
					// A load into part of a register would make avo keep the rest alive for the whole loop.
					v := m.vector()
					if m.wide() {
						VBROADCASTF32X4(at(row, 0), v)
						VINSERTF32X4(U8(1), at(row, 0).Idx(apart, 1), v, v)
						VINSERTF32X4(U8(2), at(row, 0).Idx(apart, 2), v, v)
						VINSERTF32X4(U8(3), at(row, 0).Idx(thrice, 1), v, v)
					} else {
						VBROADCASTF128(at(row, 0), v)
						VINSERTF128(U8(1), at(row, 0).Idx(apart, 1), v, v)
					}
					m.advanceBy(row, srcStride)
					vectors[i] = v
				}
				for _, v := range m.interleave(vectors, rounds) {
					m.store(to, 0, v)
					m.advanceBy(to, dstStride)
				}
				m.advance(from, 16)
			})
			m.advance(dst, m.width)
			m.advanceBy(src, block)
		})
	})
}

// interleave transposes the square that each 16-byte lane of the vectors holds.
func (m x86) interleave(vectors []Op, rounds []unpack) []Op {
	if len(rounds) == 0 {
		return vectors
	}
	var low, high []Op
	for i := 0; i < len(vectors); i += 2 {
		low = append(low, m.do(rounds[0].low, vectors[i+1], vectors[i]))
		high = append(high, m.do(rounds[0].high, vectors[i+1], vectors[i]))
	}
	return append(m.interleave(low, rounds[1:]), m.interleave(high, rounds[1:])...)
}
