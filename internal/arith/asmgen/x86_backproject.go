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
	gatherSignature = "(window []uint32, samples []int16, columns int, keep uint32)"
	addSignature    = "(sums []int32, windows []uint32, origin *[16]uint32, cos, sin *[16]int32, x, y int, ahead, alsoAhead *int16)"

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

func (m x86) generateKernels() {
	for lanes := vector.MaxLanes; lanes >= m.lanes(); lanes /= 2 {
		m.gather(lanes)
	}
	adder{m, false}.generate()
	if m.wide() {
		m.suffix = "VNNI"
		adder{m, true}.generate()
	} else {
		m.gatherOne()
	}
}

func (m adder) generate() {
	for lanes := vector.MaxLanes; lanes >= m.lanes(); lanes /= 2 {
		m.addLanes(lanes)
	}
	m.addOne()
}

// signs returns pairSigns in each lane whose bit of keep is set, else 0.
func (m x86) signs(bit func(lane int) uint32, name string) Op {
	kept := m.do(VPSRLVD, m.table(name, bit), m.splatInteger("keep"))
	return m.and(m.constant(pairSigns), m.do(VPSRAD, U8(31), m.do(VPSLLD, U8(31), kept)))
}

func (m x86) pair(a, b, signs Op) value {
	return m.do(VPMULLW, signs, m.or(m.do(VPSLLD, U8(16), b), a))
}

// gather writes the Gather of a kernel, two columns at a time.
func (m x86) gather(lanes int) {
	m.function(fmt.Sprint("gather", lanes), gatherSignature, func() {
		const stride = pointBytes / 2
		signs := m.signs(func(lane int) uint32 { return uint32(lane) }, "laneNumbers")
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

func (m x86) gatherOne() {
	m.function("gather1", gatherSignature, func() {
		signs := m.signs(func(int) uint32 { return 0 }, "zeros")
		window, samples := m.base("window"), m.base("samples")
		m.while(samples, m.sum(samples, m.scaled(m.integer("columns"), 2)), func() {
			m.store(window, 0, m.pair(m.do(VPMOVZXWD, at(samples, 0)), m.do(VPMOVZXWD, at(samples, 2)), signs))
			m.advance(samples, m.width/2)
			m.advance(window, m.width)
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

// addOne writes the Add of the kernel for a lone slice, which has a pixel in each
// lane. The pixels of one vector touch no more pairs than a vector holds, so one
// load from the lowest of them and one permutation fetch them all.
func (m adder) addOne() {
	const (
		columns = 8 // held in registers
		offsets = 0
		lowests = columns * viewsBytes
		spreads = 2 * lowests // each lane's position above the lowest, by view
	)
	across := m.lanes() / vector.StripRows // columns in a vector
	vectors := columns / across
	m.function("add1", addSignature, func() {
		for _, name := range []string{"ahead", "alsoAhead"} {
			p := m.integer(name)
			for line := range 4 {
				PREFETCHT0(at(p, 64*line))
			}
		}
		frame, windows, cos := stack(spreads+vector.Group*m.width), m.base("windows"), m.integer("cos")
		tops := m.spread(frame, lowests, spreads, across)
		weigh := m.weigher()
		m.over("sums", 4, columns*vector.StripRows*4, func(sums register) {
			var held []Op
			for v := range vectors {
				for i, top := range tops {
					m.store(frame, offsets+v*viewsBytes+i*m.width, m.do(VPSRLD, U8(24), top))
					m.store(frame, lowests+v*viewsBytes+i*m.width, m.and(m.constant(fractionMask), top))
					for range across {
						VPADDD(at(cos, i*m.width), top, top)
					}
				}
				held = append(held, m.load(sums, v*m.width).(Op))
			}
			for view := range vector.Group {
				spread := m.load(frame, spreads+view*m.width).(Op)
				for v, sum := range held {
					column := GP64()
					MOVL(at(frame, offsets+v*viewsBytes+4*view), column.As32())
					positions := m.do(VPADDD, m.splat(frame, lowests+v*viewsBytes+4*view).(Op), spread)
					pairs := m.do(VPERMD, at(windows, view*vector.Window*4).Idx(column, 4), m.do(VPSRLD, U8(24), positions))
					m.multiplyAdd(pairs, weigh(positions), sum)
				}
			}
			for v, sum := range held {
				m.store(sums, v*m.width, sum)
			}
		})
	})
}

// spread stores, for each view, how far each lane's position is above the lowest
// in its vector. It returns that lowest position for the strip's first vector, by view.
func (m x86) spread(frame register, spare, spreads, across int) (tops []reg.VecVirtual) {
	cos, sin := m.integer("cos"), m.integer("sin")
	for offset := 0; offset < viewsBytes; offset += m.width {
		zero := m.constant(0)
		lowest := m.do(VPMINSD, zero, m.do(VPMULLD, m.constant(1<<32-(vector.StripRows-1)), m.load(sin, offset).(Op)))
		if across == 2 {
			VPADDD(m.do(VPMINSD, zero, m.load(cos, offset).(Op)), lowest, lowest)
		}
		m.store(frame, spare+offset, lowest)
		tops = append(tops, m.do(VPADDD, lowest, m.start(offset)))
	}
	rows := m.table("negatedRows", func(lane int) uint32 { return uint32(-(lane % vector.StripRows)) })
	secondColumn := m.table("secondColumn", func(lane int) uint32 { return uint32(-(lane / vector.StripRows)) })
	for view := range vector.Group {
		spread := m.do(VPMULLD, rows, m.splat(sin, 4*view).(Op))
		if across == 2 {
			VPADDD(m.and(secondColumn, m.splat(cos, 4*view).(Op)), spread, spread)
		}
		m.store(frame, spreads+view*m.width, m.do(VPSUBD, m.splat(frame, spare+4*view).(Op), spread))
	}
	return tops
}

// weigher returns weights with its constants in registers. AVX-512 saves an
// instruction, by shuffling only two bytes into a register that keeps the ones.
func (m x86) weigher() func(positions Op) Op {
	shuffle, ones := m.do(VMOVUPS, m.weightBytes()), m.do(VMOVUPS, m.constant(weightOnes))
	if !m.wide() {
		return func(positions Op) Op { return m.or(ones, m.do(VPSHUFB, shuffle, positions)) }
	}
	bits, evenBytes := GP64(), K()
	MOVQ(U64(0x5555555555555555), bits)
	KMOVQ(bits, evenBytes)
	return func(positions Op) Op {
		VPSHUFB(shuffle, positions, evenBytes, ones)
		return ones
	}
}

func log2(n int) (bits int) {
	for ; n > 1; n /= 2 {
		bits++
	}
	return bits
}
