package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tomogl/tomogl/internal/arith/vector"
)

// A window's element is the pair (-a, b) of a sample and the next one, and a
// weight is the pair (w-256, w). One multiply-add of the two gives
// a*(256-w) + b*w, and the weight is just w twice with one byte set to ones.

const (
	gatherSignature = "(window []uint32, samples []int16, columns, pitch int, keep uint32)"
	addSignature    = "(sums []int32, windows []uint32, origin *[16]uint32, cos, sin *[16]int32, x, y int, " +
		"ahead, alsoAhead *int16, pitch int)"

	pairSigns    = 0x0001ffff // multiplies a pair by (-1, 1)
	weightOnes   = 0x0000ff00
	viewsBytes   = 4 * vector.Group // one 32-bit number for each view of a group
	fractionMask = 1<<24 - 1
)

// adder writes the kernels' Add functions, with or without the fused multiply-add of VNNI.
type adder struct {
	x86
	fused bool
}

// fewestLanes is the fewest slices for which a kernel with one in each lane beats the planar ones.
const fewestLanes = 16

func (m x86) generateKernels() {
	for lanes := vector.MaxLanes; lanes >= fewestLanes; lanes /= 2 {
		m.gather(lanes)
	}
	m.gatherPlanes(vector.Planes)
	m.gatherPlanes(1)
	adder{m, false}.generate()
	if m.wide() {
		m.suffix = "VNNI"
		adder{m, true}.generate()
	}
}

func (m adder) generate() {
	for lanes := vector.MaxLanes; lanes >= fewestLanes; lanes /= 2 {
		m.addLanes(lanes)
	}
	m.addPlanes(vector.Planes)
	m.addPlanes(1)
}

// signs returns pairSigns in each lane whose bit of keep is set, else 0. Bits numbers each lane's bit.
func (m x86) signs(bits Mem) Op {
	kept := m.do(VPSRLVD, bits, m.splatInteger("keep"))
	return m.and(m.constant(pairSigns), m.do(VPSRAD, U8(31), m.do(VPSLLD, U8(31), kept)))
}

func (m x86) pair(a, b, signs Op) value {
	return m.do(VPMULLW, signs, m.or(m.do(VPSLLD, U8(16), b), a))
}

// gather writes the Gather of a kernel, two columns at a time.
func (m x86) gather(lanes int) {
	m.function(fmt.Sprint("gather", lanes), gatherSignature, func() {
		const stride = pointBytes / 2
		signs := m.signs(m.table("laneNumbers", func(lane int) uint32 { return uint32(lane) }))
		window, samples := m.base("window"), m.base("samples")
		even := m.do(VPMOVZXWD, at(samples, 0))
		m.while(samples, m.sum(samples, m.scaled(m.integer("columns"), stride)), func() {
			odd := m.do(VPMOVZXWD, at(samples, stride))
			m.store(window, 0, m.pair(even, odd, signs))
			VPMOVZXWD(at(samples, 2*stride), even)
			m.store(window, 4*lanes, m.pair(odd, even, signs))
			m.advance(samples, 2*stride)
			m.advance(window, 8*lanes)
		})
	})
}

// weightBytes returns the shuffle that copies a position's weight to both halves of its lane.
func (m x86) weightBytes() Mem {
	return m.table("weightBytes", func(lane int) uint32 { return 0x80028002 + uint32(lane%4)*0x00040004 })
}

func (m x86) weights(positions Op) Op {
	return m.or(m.constant(weightOnes), m.do(VPSHUFB, m.weightBytes(), positions))
}

// multiplyAdd adds the products of pairs and weights to sum.
func (m adder) multiplyAdd(pairs, weights, sum Op) {
	if m.fused {
		VPDPWSSD(pairs, weights, sum)
	} else {
		VPADDD(m.do(VPMADDWD, pairs, weights), sum, sum)
	}
}

// start returns the positions of the strip's first pixel in the views at offset.
func (m x86) start(offset int) reg.VecVirtual {
	across := m.do(VPMULLD, at(m.integer("cos"), offset), m.splatInteger("x"))
	down := m.do(VPMULLD, at(m.integer("sin"), offset), m.splatInteger("y"))
	return m.do(VPADDD, at(m.integer("origin"), offset), m.do(VPSUBD, down, across))
}

// addLanes writes the Add of a kernel with a slice in each lane. For each column
// of the strip it works out the taps of all rows and views as vectors, and then
// applies them to as many pixels at once as the registers hold.
func (m adder) addLanes(lanes int) {
	const offsets, weights = 0, vector.StripRows * viewsBytes
	vectors := lanes / m.lanes()
	pixels := min(vector.StripRows, m.width/4/vectors)
	m.function(fmt.Sprint("add", lanes), addSignature, func() {
		taps, windows, cos, sin := stack(2*weights), m.base("windows"), m.integer("cos"), m.integer("sin")
		ahead := []register{m.integer("ahead")}
		if lanes > vector.Lanes {
			ahead = append(ahead, m.integer("alsoAhead"))
		}
		var tops []reg.VecVirtual
		for offset := 0; offset < viewsBytes; offset += m.width {
			tops = append(tops, m.start(offset))
		}
		m.over("sums", 4, 0, func(sums register) {
			for i, top := range tops {
				position := top
				for row := range vector.StripRows {
					column := m.do(VPSRLD, U8(24), position)
					m.store(taps, offsets+row*viewsBytes+i*m.width, m.do(VPSLLD, U8(log2(4*lanes)), column))
					m.store(taps, weights+row*viewsBytes+i*m.width, m.weights(position))
					position = m.do(VPSUBD, at(sin, i*m.width), position)
				}
				VPADDD(at(cos, i*m.width), top, top)
			}
			for _, p := range ahead { // a strip's 64 columns cover a window's 96
				PREFETCHT1(at(p, 0))
				PREFETCHT1(at(p, 64))
				m.advance(p, 96)
			}
			tap, end := GP64(), GP64()
			MOVQ(taps, tap)
			LEAQ(at(taps, weights), end)
			m.while(tap, end, func() {
				m.applyTaps(sums, windows, at(tap, offsets), at(tap, weights), lanes, pixels)
				m.advance(tap, pixels*viewsBytes)
				m.advance(sums, pixels*4*lanes)
			})
		})
	})
}

// halves returns two 32-bit numbers from one load, since loads bound the kernel.
func halves(from Mem) [2]reg.GPVirtual {
	first, second := GP64(), GP64()
	MOVQ(from, second)
	MOVL(second.As32(), first.As32())
	SHRQ(U8(32), second)
	return [2]reg.GPVirtual{first, second}
}

// twoWeights returns two views' weights in every lane. AVX-512 can spread them
// from general registers, which spares its few wide loads for the samples.
func (m adder) twoWeights(from Mem) [2]Op {
	if !m.fused {
		return [2]Op{m.do(VPBROADCASTD, from), m.do(VPBROADCASTD, from.Offset(4))}
	}
	both := GP64()
	MOVQ(from, both)
	first := m.do(VPBROADCASTD, both.As32())
	SHRQ(U8(32), both)
	return [2]Op{first, m.do(VPBROADCASTD, both.As32())}
}

// applyTaps adds a group of views to some pixels.
func (m adder) applyTaps(sums, windows register, offsets, weights Mem, lanes, pixels int) {
	vectors := lanes / m.lanes()
	var held []Op
	for i := range pixels * vectors {
		held = append(held, m.load(sums, i*m.width).(Op))
	}
	for view := 0; view < vector.Group; view += 2 {
		for pixel := range pixels {
			tap := pixel*viewsBytes + 4*view
			weight := m.twoWeights(weights.Offset(tap))
			for i, column := range halves(offsets.Offset(tap)) {
				m.advanceBy(column, windows) // Intel splits a vector instruction that has an index register
				for v := range vectors {
					m.multiplyAdd(at(column, (view+i)*vector.Window*4*lanes+v*m.width), weight[i], held[pixel*vectors+v])
				}
			}
		}
	}
	for i, sum := range held {
		m.store(sums, i*m.width, sum)
	}
}

func log2(n int) (bits int) {
	for ; n > 1; n /= 2 {
		bits++
	}
	return bits
}
