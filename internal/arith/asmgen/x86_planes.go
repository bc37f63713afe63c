package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tomogl/tomogl/internal/arith/vector"
)

// A planar kernel has a pixel in each lane, and its slices share their positions
// and weights. The pixels of a block of the strip's columns touch no more pairs
// than a vector holds, so one load from the lowest of them serves the whole block.

const (
	planeBytes  = 4 * vector.Window    // one slice's window
	columnBytes = 4 * vector.StripRows // one slice's sums in a column of a strip

	// The frame of Add. All but the spreads have a number for each view.
	mostBlocks = 8
	offsetsAt  = 0                                 // each block's lowest column
	lowestsAt  = mostBlocks * viewsBytes           // the fraction of each block's lowest position
	stepsAt    = lowestsAt + mostBlocks*viewsBytes // from one vector's positions to the next one's
	spreadsAt  = stepsAt + viewsBytes              // how far each lane of a block's first vector is above the lowest
)

// gatherPlanes writes the Gather of a planar kernel.
func (m x86) gatherPlanes(planes int) {
	m.function(fmt.Sprint("gather", planes), gatherSignature, func() {
		var signs []Op
		for plane := range uint32(planes) {
			signs = append(signs, m.signs(m.constant(plane)))
		}
		window, samples, pitch := m.base("window"), m.base("samples"), m.scaled(m.integer("pitch"), 2)
		m.while(samples, m.sum(samples, m.scaled(m.integer("columns"), 2)), func() {
			line := samples
			for plane, sign := range signs {
				if plane > 0 {
					line = m.sum(line, pitch)
				}
				m.store(window, plane*planeBytes, m.pair(m.do(VPMOVZXWD, at(line, 0)), m.do(VPMOVZXWD, at(line, 2)), sign))
			}
			m.advance(samples, m.width/2)
			m.advance(window, m.width)
		})
	})
}

// planar is the shape of a planar kernel's work.
type planar struct {
	adder
	planes int
	// The numbers of columns in a vector, in a block, and in the registers.
	across, block, held int
}

// addPlanes writes the Add of a planar kernel.
func (m adder) addPlanes(planes int) {
	p := planar{adder: m, planes: planes, across: 1, block: 1, held: 8 / planes}
	if m.wide() {
		p.across, p.block, p.held = 2, 8, 8
	}
	m.function(fmt.Sprint("add", planes), addSignature, func() {
		frame, weigh := stack(spreadsAt+vector.Group*m.width), m.weigher()
		tops := p.spread(frame)
		ahead := []register{m.integer("ahead"), m.integer("alsoAhead")}
		m.over("sums", 4, p.held*planes*columnBytes, func(sums register) {
			p.prefetch(ahead)
			p.placeBlocks(frame, tops)
			held := make([]Op, p.held/p.across*planes)
			for i := range held {
				held[i] = p.loadSums(sums, i)
			}
			p.addViews(frame, held, weigh)
			for i, sum := range held {
				p.storeSums(sums, i, sum)
			}
		})
	})
}

// prefetch asks for a share of the samples ahead, so that a whole strip covers their windows.
func (p planar) prefetch(ahead []register) {
	pitch := p.integer("pitch")
	for _, first := range ahead {
		line := p.scaled(first, 1).(reg.Register)
		for range p.planes {
			PREFETCHT1(at(line, 0))
			LEAQ(at(line, 0).Idx(pitch, 2), line)
		}
		p.advance(first, 4*p.held)
	}
}

// placeBlocks stores where the next blocks start in each view, and moves the tops past them.
func (p planar) placeBlocks(frame register, tops []reg.VecVirtual) {
	cos := p.integer("cos")
	for block := range p.held / p.block {
		for i, top := range tops {
			offset := block*viewsBytes + i*p.width
			p.store(frame, offsetsAt+offset, p.do(VPSRLD, U8(24), top))
			p.store(frame, lowestsAt+offset, p.and(p.constant(fractionMask), top))
			VPADDD(p.times(p.block, at(cos, i*p.width)), top, top)
		}
	}
}

// times multiplies integers by a power of two.
func (p planar) times(power int, integers Mem) Op {
	if power == 1 {
		return integers
	}
	return p.do(VPSLLD, U8(log2(power)), integers)
}

// sumsAt returns the address of the first column of a held vector, which are in (vector, plane) order.
func (p planar) sumsAt(sums register, i int) Mem {
	return at(sums, (i/p.planes*p.across*p.planes+i%p.planes)*columnBytes)
}

func (p planar) loadSums(sums register, i int) Op {
	first := p.sumsAt(sums, i)
	if !p.wide() {
		return p.do(VMOVUPS, first)
	}
	return p.do(VINSERTI64X4, U8(1), first.Offset(p.planes*columnBytes), p.do(VBROADCASTI64X4, first))
}

func (p planar) storeSums(sums register, i int, sum Op) {
	first := p.sumsAt(sums, i)
	if !p.wide() {
		VMOVUPS(sum, first)
		return
	}
	VEXTRACTI64X4(U8(0), sum, first)
	VEXTRACTI64X4(U8(1), sum, first.Offset(p.planes*columnBytes))
}

// addViews adds the group to the held sums. It loops, since the unrolled code would not fit the decoded cache.
func (p planar) addViews(frame reg.Register, held []Op, weigh func(positions Op) Op) {
	unrolled, perBlock := vector.Planes/p.planes, p.block/p.across*p.planes
	numbers, spreads, windows := p.offset(frame, 0), p.offset(frame, spreadsAt), p.base("windows")
	p.while(numbers, p.offset(frame, viewsBytes), func() {
		for view := range unrolled {
			spread := p.load(spreads, view*p.width).(Op)
			for block := range p.held / p.block {
				column := GP64()
				MOVL(at(numbers, offsetsAt+block*viewsBytes+4*view), column.As32())
				var pairs []Op
				for plane := range p.planes {
					var from Op = at(windows, (view*p.planes+plane)*planeBytes).Idx(column, 4)
					if perBlock > p.planes { // pairs that are permuted only once need no register
						from = p.do(VMOVUPS, from)
					}
					pairs = append(pairs, from)
				}
				positions := p.do(VPADDD, p.splat(numbers, lowestsAt+block*viewsBytes+4*view).(Op), spread)
				for i := 0; i < perBlock; i += p.planes {
					if i > 0 {
						VPADDD_BCST(at(numbers, stepsAt+4*view), positions, positions)
					}
					index, weights := p.do(VPSRLD, U8(24), positions), weigh(positions)
					for plane, from := range pairs {
						p.multiplyAdd(p.do(VPERMD, from, index), weights, held[block*perBlock+i+plane])
					}
				}
			}
		}
		p.advance(numbers, 4*unrolled)
		p.advance(spreads, p.width*unrolled)
		p.advance(windows, p.planes*planeBytes*unrolled)
	})
}

// spread fills the frame's steps and spreads. It returns the lowest position of the strip's first block, by view.
func (p planar) spread(frame register) (tops []reg.VecVirtual) {
	cos, sin, zero := p.integer("cos"), p.integer("sin"), p.constant(0)
	for offset := 0; offset < viewsBytes; offset += p.width {
		lowest := p.do(VPMINSD, zero, p.do(VPMULLD, p.constant(1<<32-(vector.StripRows-1)), p.load(sin, offset).(Op)))
		if p.wide() {
			last := p.do(VPMULLD, p.constant(uint32(p.block-1)), p.load(cos, offset).(Op))
			VPADDD(p.do(VPMINSD, zero, last), lowest, lowest)
			p.store(frame, stepsAt+offset, p.times(p.across, at(cos, offset)))
		}
		p.store(frame, lowestsAt+offset, lowest)
		tops = append(tops, p.do(VPADDD, lowest, p.start(offset)))
	}
	rows := p.table("negatedRows", func(lane int) uint32 { return uint32(-(lane % vector.StripRows)) })
	secondColumn := p.table("secondColumn", func(lane int) uint32 { return uint32(-(lane / vector.StripRows)) })
	for view := range vector.Group {
		spread := p.do(VPMULLD, rows, p.splat(sin, 4*view).(Op))
		if p.wide() {
			VPADDD(p.and(secondColumn, p.splat(cos, 4*view).(Op)), spread, spread)
		}
		p.store(frame, spreadsAt+view*p.width, p.do(VPSUBD, p.splat(frame, lowestsAt+4*view).(Op), spread))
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
