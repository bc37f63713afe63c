package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

func (m x86) index(address register, offset int) register {
	r := GP64()
	MOVLQSX(at(address, offset), r)
	return r
}

// splatRegister returns the low 32 bits of a register in every lane.
func (m x86) splatRegister(r reg.GPVirtual) reg.VecVirtual {
	low := XMM()
	VMOVD(r.As32(), low)
	return m.do(VPBROADCASTD, low)
}

// generateResample writes the twin of resampleGo. A step is at most one sample,
// so one load from the lowest position and a permutation serve all the lanes.
func (m x86) generateResample() {
	const bits = linogram.PositionBits
	m.function("resample", resampleSignature, func() {
		line, weight := m.base("line").(reg.Register), m.parameter("weight")
		lowest, stride, low, zero := GP64(), GP64(), GP64(), GP64()
		Load(Param("position"), lowest)
		Load(Param("step"), stride)
		steps := m.do(VPMULLD, m.table("counting", func(i int) uint32 { return uint32(i) }), m.splatRegister(stride))
		IMUL3Q(I32(m.lanes()-1), stride, low)
		XORQ(zero, zero)
		TESTQ(low, low)
		CMOVQGT(zero, low)
		ADDQ(low, lowest)
		IMUL3Q(I32(m.lanes()), stride, stride)
		offsets := m.do(VPSUBD, m.splatRegister(low), steps)
		lowests, strides := m.splatRegister(lowest), m.splatRegister(stride)
		mask, unit := m.do(VMOVUPS, m.constant(1<<bits-1)), m.do(VMOVUPS, m.float(1.0/(1<<bits)))
		m.over("dst", 4, m.width, func(dst register) {
			first := GP64()
			MOVQ(lowest, first)
			SARQ(U8(bits), first)
			positions := m.do(VPADDD, offsets, m.and(mask, lowests))
			places := m.do(VPSRLD, U8(bits), positions)
			var near [3]value
			for i := range near {
				near[i] = m.do(VPERMPS, Mem{Base: line, Index: first, Scale: 4, Disp: 4 * i}, places)
			}
			m.store(dst, 0, spline(m, near, m.mul(m.do(VCVTDQ2PS, m.and(mask, positions)), unit), weight))
			ADDQ(stride, lowest)
			VPADDD(strides, lowests, lowests)
		})
	})
}

func (m x86) prefetch(address register, offset int) { PREFETCHT0(at(address, offset)) }

// overTerms loops over the spokes, and for each over its 16 frequencies. Place returns a spoke's place among the spectra.
// Body gets a term's four cells, and their taps twice each.
func (m x86) overTerms(place func(spoke register) register, body func(terms register, frequency int, cells Mem, taps Op)) {
	spectra, taps := m.base("spectra").(reg.Register), m.base("taps").(reg.Register)
	pitch, first, origin := m.scaled(m.integer("pitch"), 4), m.integer("first"), m.integer("origin")
	twice := m.do(VMOVUPS, m.table("twice", func(i int) uint32 { return uint32(i / 2) }))
	m.over("spokes", spokeBytes, spokeBytes, func(spoke register) {
		terms, slope, position := place(spoke).(reg.Register), m.index(spoke, 0).(reg.Register), GP64()
		LEAQ(Mem{Base: spectra, Index: terms, Scale: 4}, terms)
		MOVQ(first, position)
		IMULQ(slope, position)
		ADDQ(origin, position)
		grid := m.base("grids")
		for frequency := range vector.Lanes {
			cell, offset, weights := GP64(), GP64(), YMM()
			MOVQ(position, cell)
			SARQ(U8(linogram.SlopeBits), cell)
			MOVL(position.As32(), offset.As32())
			SHRL(U8(tapShift), offset.As32())
			ANDL(U32(tapMask), offset.As32())
			VMOVUPS(Mem{Base: taps, Index: offset, Scale: 1}, weights.AsX())
			body(terms, frequency, Mem{Base: grid.(reg.Register), Index: cell, Scale: 8}, m.do(VPERMPS, weights, twice))
			m.advanceBy(grid, pitch)
			ADDQ(slope, position)
		}
	})
}

// generateSpread writes the twin of spreadGo, with a term's four cells in one vector.
func (m x86) generateSpread() {
	m.function("spread", spreadSignature, func() {
		last := m.sum(m.base("spokes"), m.scaled(m.length("spokes"), spokeBytes))
		m.advance(last, -spokeBytes)
		m.overTerms(func(spoke register) register {
			m.prefetchTerms(m.base("spectra").(reg.Register), spoke, last)
			return m.index(spoke, 8)
		}, func(terms register, frequency int, cells Mem, taps Op) {
			term := m.splat(terms, frequency*termBytes).(Op)
			VBLENDPS(U8(0b10101010), m.splat(terms, frequency*termBytes+pointBytes/2).(Op), term, term)
			VMOVUPS(m.do(VADDPS, cells, m.mul(term, taps).(Op)), cells)
		})
	})
}

// generateInterpolate writes the twin of interpolateGo.
func (m x86) generateInterpolate() {
	m.function("interpolate", interpolateSignature, func() {
		m.overTerms(func(spoke register) register {
			batch, lane := m.index(spoke, 4).(Op), m.index(spoke, 4).(reg.Register)
			ANDQ(I8(-linogram.Block), batch)
			ANDQ(I8(linogram.Block-1), lane)
			return m.sum(m.scaled(batch, linogram.Block), lane)
		}, func(terms register, frequency int, cells Mem, taps Op) {
			products, sum, upper := m.do(VMULPS, cells, taps), XMM(), XMM()
			VEXTRACTF128(U8(1), products, sum)
			VADDPS(sum, products.AsX(), sum)
			VMOVHLPS(sum, sum, upper)
			VADDPS(upper, sum, sum)
			VMOVSS(sum, at(terms, frequency*pointBytes))
			VEXTRACTPS(U8(1), sum, at(terms, (vector.Lanes+frequency)*pointBytes))
		})
	})
}

// prefetchTerms fetches a point of the tile that is needed a block of spokes later. Each view stands for another point.
func (m x86) prefetchTerms(spectra reg.Register, spoke, last register) {
	ahead, lane := GP64(), GP64()
	LEAQ(at(spoke, linogram.Block*spokeBytes), ahead)
	CMPQ(ahead, last.(Op))
	CMOVQHI(last.(Op), ahead)
	place := m.index(ahead, 8).(reg.Register)
	MOVQ(place, lane)
	ANDQ(I8(vector.Lanes-1), lane)
	IMUL3Q(I32(termBytes-4), lane, lane)
	LEAQ(Mem{Base: spectra, Index: place, Scale: 4}, place)
	ADDQ(lane, place)
	m.prefetch(place, 0)
	m.prefetch(place, pointBytes/2)
}
