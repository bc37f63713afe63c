package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tomogl/tomogl/internal/arith/rays"
)

// indexed is an address with an index.
type indexed Mem

func (x86) together() int { return 4 }

func (m x86) literal(x float32) value { return m.float(x) }

func (x86) fused(sum, a, b value) value {
	VFMADD231PS(b.(Op), a.(Op), sum.(Op))
	return sum
}

func (m x86) keep(v value, _ int) func() value { return func() value { return v } }

func (m x86) operand(address register, offset int) value {
	if m.lanes() == 1 {
		return m.load(address, offset)
	}
	return at(address, offset)
}

// eachRay finds a ray's places and weights on all the lines at once, in full vectors, and keeps them in the frame.
func (m x86) eachRay(lanes int, body func(ray, values register, band bandFunc)) {
	const places, firsts, seconds = 0, 4 * rays.Band, 8 * rays.Band
	size, full := 4*lanes, m
	full.width = max(m.width, 32)
	values, tile, crossing, frame := m.base("values"), m.base("tile").(reg.Register), m.integer("crossing"), stack(12*rays.Band)
	m.over("rays", rayBytes, rayBytes, func(ray register) {
		m.labels++
		skip, position := fmt.Sprint("skip", m.labels), GP64()
		MOVL(at(crossing, 0), position.As32())
		IMULL(at(ray, raySlope), position.As32())
		ADDL(at(ray, 0), position.As32())
		SUBL(at(crossing, crossingLow), position.As32())
		CMPL(position.As32(), at(crossing, crossingSpan))
		JAE(LabelRef(skip))
		ADDL(at(crossing, crossingFirst), position.As32())
		for ahead := 0; ahead+64 <= size; ahead += 64 {
			PREFETCHT0(at(values, 8*size+ahead))
		}
		start, slope := full.splatRegister(position), full.do(VPBROADCASTD, at(ray, raySlope))
		for first := 0; first < 4*rays.Band; first += full.width {
			lines := m.table("counting", func(i int) uint32 { return uint32(i) }).Offset(first)
			positions := full.do(VPADDD, full.do(VPMULLD, lines, slope), start)
			full.store(frame, places+first, full.do(VPSLLD, U8(log2(size)), full.do(VPSRLD, U8(rays.PositionBits), positions)))
			fraction := full.mul(full.do(VCVTDQ2PS, full.and(m.constant(0xff00), positions)), m.float(1.0/(1<<rays.PositionBits)))
			full.store(frame, firsts+first, full.sub(full.do(VMOVUPS, m.float(1)), fraction))
			full.store(frame, seconds+first, fraction)
		}
		body(ray, values, func(step func(line int, place register, first, second value)) {
			for line := range rays.Band {
				place := GP64()
				MOVL(at(frame, places+4*line), place.As32())
				address := Mem{Base: tile, Index: place, Scale: 1}
				if lanes > 1 { // without an index, a load and its arithmetic are one operation
					ADDQ(tile, place)
					address = Mem{Base: place}
				}
				step(line, indexed(address.Offset(line*rays.Pitch*size)), m.splat(frame, firsts+4*line), m.splat(frame, seconds+4*line))
			}
		})
		Label(skip)
		m.advance(values, size)
	})
}

// generateStretch writes the twin of stretchGo. Two vectors from the lowest position on serve all the lanes.
func (m x86) generateStretch() {
	const tapsOffset, lowestField = 24, 7
	m.function("stretch", "(dst, src []float32, s *Stretch)", func() {
		src, s := m.base("src").(reg.Register), m.integer("s")
		field := func(i int) value { return m.splat(s, 4*i) }
		from, step, to, high, lead, narrow := field(0), field(1), field(2), field(3), field(4), field(5)
		one, zero := m.do(VMOVUPS, m.float(1)), m.do(VMOVUPS, m.float(0))
		index := m.do(VCVTDQ2PS, m.table("counting", func(i int) uint32 { return uint32(i) }))
		m.over("dst", 4, m.width, func(dst register) {
			position := m.least(m.greatest(m.add(m.mul(m.sub(index, from), step), to), zero, false), high, false)
			first := m.do(VCVTTPS2DQ, position.(Op))
			apart := m.add(m.sub(position, m.do(VCVTDQ2PS, first)), lead).(Op)
			lowest := m.do(VPERMPS, first, field(lowestField).(Op))
			places, sum := m.do(VPSUBD, lowest, first), m.load(dst, 0).(Op)
			samples, end := GP64(), GP64()
			VMOVD(lowest.AsX(), samples.As32())
			LEAQ(Mem{Base: src, Index: samples, Scale: 4}, samples)
			MOVL(at(s, tapsOffset), end.As32())
			LEAQ(Mem{Base: samples, Index: end, Scale: 4}, end)
			m.while(samples, end, func() {
				weight := m.greatest(m.sub(one, m.mul(m.and(m.constant(1<<31-1), apart), narrow)), zero, false)
				VADDPS(m.mul(weight, m.lookUp(samples, places)).(Op), sum, sum)
				VSUBPS(one, apart, apart)
				m.advance(samples, 4)
			})
			m.store(dst, 0, sum)
			VADDPS(m.float(float32(m.lanes())), index, index)
		})
	})
}

// lookUp returns the samples at some places of the two vectors at an address.
func (m x86) lookUp(samples register, places Op) value {
	if m.wide() {
		found := m.do(VMOVUPS, at(samples, 0))
		VPERMT2PS(at(samples, m.width), places, found)
		return found
	}
	low, high := m.do(VPERMPS, at(samples, 0), places), m.do(VPERMPS, at(samples, m.width), places)
	VBLENDVPS(m.do(VPSLLD, U8(28), places), high, low, low)
	return low
}
