package main

import (
	"fmt"
	"math"
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tomogl/tomogl/internal/arith/vector"
)

// The frame of a run has a number for each view.
const (
	startsAt = 0          // the index of the first sample that is blended
	biasesAt = viewsBytes // what turns a position into an index among the blended rows
)

const runSignature = "(totals, heights, filtered []float32, taps []Taps, pitch *Pitch, step int, down *Down)"

// wholeBias is a float whose last bit is worth 1, and whose low bits are zero.
const wholeBias = 3 << 22

// run writes the Add of a vector.Run for AVX-512. The blended rows never leave the registers:
// vector i of the voxels picks its rows out of vectors i and i+1 of them.
func (m x86) run(vectors int) {
	m.function(fmt.Sprint("run", vectors*m.lanes()), runSignature, func() {
		frame, totals, centers := stack(2*viewsBytes), m.base("totals"), field(m.integer("down"), unsafe.Offsetof(aDown.Center))
		one, columnBytes := m.do(VMOVUPS, m.constant(1)), m.scaled(m.word("pitch", unsafe.Offsetof(pitch.Column)), 4)
		heights, sums := make([]value, vectors), make([]reg.VecVirtual, vectors)
		for i := range heights {
			heights[i] = m.load(m.base("heights"), i*m.width)
		}
		const size = int(unsafe.Sizeof(taps))
		m.over("taps", size, size, func(tap register) {
			m.placeRun(frame, tap, m.do(VMOVUPS, centers), vectors)
			for i := range sums {
				sums[i] = m.do(VMOVUPS, m.constant(0))
			}
			view, filtered := GP64(), m.base("filtered")
			XORQ(view, view)
			m.while(view, m.number(vector.Group), func() {
				splat := func(from Mem) Op { return m.do(VBROADCASTSS, from.Idx(view, 4)) }
				first := GP64()
				MOVLQSX(at(frame, startsAt).Idx(view, 4), first)
				LEAQ(at(filtered, 0).Idx(first, 4), first)
				next := m.sum(first, columnBytes)
				a, b := splat(field(tap, unsafe.Offsetof(taps.A))), splat(field(tap, unsafe.Offsetof(taps.B)))
				blend := func(i int) Op {
					return m.add(m.mul(a, at(first, i*m.width)), m.mul(b, at(next, i*m.width))).(Op)
				}
				rise, center, bias := splat(field(tap, unsafe.Offsetof(taps.Rise))), splat(centers), splat(at(frame, biasesAt))
				// An index counts modulo two vectors, so even vectors of rows are always the permutation's first.
				rows := [2]Op{blend(0)}
				for i, sum := range sums {
					rows[(i+1)%2] = blend(i + 1)
					position := m.add(m.mul(rise, heights[i]), center).(Op)
					upper := m.do(VADDPS_RZ_SAE, bias, position)
					lower := m.do(VPADDD, one, upper)
					VPERMI2PS(rows[1], rows[0], upper)
					VPERMI2PS(rows[1], rows[0], lower)
					VADDPS(m.add(upper, m.mul(m.fraction(position, nil), m.sub(lower, upper))).(Op), sum, sum)
				}
				m.advanceBy(filtered, m.scaled(m.word("pitch", unsafe.Offsetof(pitch.View)), 4))
				m.advance(view, 1)
			})
			m.addToTotals(totals, sums)
		})
	})
}

func (m x86) number(n uint32) register {
	r := GP64()
	MOVQ(U32(n), r)
	return r
}

// placeRun fills the frame. The blended rows start where no vector of voxels begins before its own vector of them.
// Voxels drift steadily against the rows, so the first or the last vector decides that.
func (m x86) placeRun(frame, tap register, center value, vectors int) {
	const down = 1 // rounds towards minus infinity
	heights, rise := m.base("heights"), field(tap, unsafe.Offsetof(taps.Rise))
	top := m.mul(m.splat(heights, 0), rise)
	if last := (vectors - 1) * m.lanes(); last > 0 {
		top = m.do(VMINPS, top.(Op), m.sub(m.mul(m.splat(heights, 4*last), rise), m.float(float32(last))).(Op))
	}
	row := m.do(VRNDSCALEPS, U8(down), m.add(top, m.sub(center, m.float(vector.RunMargin))).(Op))
	m.store(frame, biasesAt, m.sub(m.do(VMOVUPS, m.float(wholeBias)), row))

	word := func(offset uintptr) Op { return m.do(VPBROADCASTD, field(m.integer("pitch"), offset)) }
	start := m.do(VPMULLD, field(tap, unsafe.Offsetof(taps.Column)), word(unsafe.Offsetof(pitch.Column)))
	m.store(frame, startsAt, m.do(VPADDD, start, m.do(VPSUBD, word(unsafe.Offsetof(pitch.FirstRow)), m.do(VCVTTPS2DQ, row))))
}

// nearRun writes the Add of a vector.Run for AVX2, at a magnification so near to 1 that a voxel's row less its lane has
// only a few values in a vector. So it chooses among that many loads, and permutes nothing. All views are blended before any is read.
func (m x86) nearRun(voxels, choices int) {
	vectors := voxels / m.lanes()
	blended := (int(float64(voxels-m.lanes())*(1+vector.NearDrift(choices))) + choices + 2*m.lanes()) / m.lanes() // vectors of rows
	// The frame has numbers for each view: its first sample, and for each vector of voxels where it loads and that row.
	loadsAt, rowsAt, blendedAt := viewsBytes, (1+vectors)*viewsBytes, (1+2*vectors)*viewsBytes
	m.function(fmt.Sprintf("near%dx%d", voxels, choices), runSignature, func() {
		frame, totals, heights := stack(blendedAt+vector.Group*blended*m.width), m.base("totals"), m.base("heights")
		centers, columnBytes := field(m.integer("down"), unsafe.Offsetof(aDown.Center)), m.scaled(m.word("pitch", unsafe.Offsetof(pitch.Column)), 4)
		const size = int(unsafe.Sizeof(taps))
		m.over("taps", size, size, func(tap register) {
			rises := field(tap, unsafe.Offsetof(taps.Rise))
			for i := 0; i < viewsBytes; i += m.width {
				rise := m.do(VMOVUPS, rises.Offset(i))
				// Where voxels are closer than rows, the last lane has the least row less lane.
				lag := m.do(VMINPS, m.constant(0), m.mul(m.sub(rise, m.float(1)), m.float(float32(m.lanes()-1))).(Op))
				center := m.sub(m.add(lag, centers.Offset(i)), m.float(vector.NearMargin))
				var top Op
				for k := range vectors {
					row := m.floor(m.add(m.mul(rise, m.splat(heights, k*m.width)), center).(Op))
					whole := m.do(VCVTTPS2DQ, row)
					if m.store(frame, rowsAt+k*viewsBytes+i, row); k == 0 {
						top = whole
						m.store(frame, i, m.do(VPADDD, top, m.columnStarts(tap, i)))
					} else {
						m.store(frame, loadsAt+k*viewsBytes+i, m.do(VPSUBD, top, whole))
					}
				}
			}
			filtered, rows := m.base("filtered"), m.offset(frame, blendedAt)
			m.overGroup(func(of func(from Mem) Mem) {
				a, b := m.do(VBROADCASTSS, of(field(tap, unsafe.Offsetof(taps.A)))), m.do(VBROADCASTSS, of(field(tap, unsafe.Offsetof(taps.B))))
				first := GP64()
				MOVLQSX(of(at(frame, 0)), first)
				LEAQ(at(filtered, 0).Idx(first, 4), first)
				next := m.sum(first, columnBytes)
				for k := 0; k < blended*m.width; k += m.width {
					m.store(rows, k, m.add(m.mul(a, at(first, k)), m.mul(b, at(next, k))))
				}
				m.advance(rows, blended*m.width)
				m.advanceBy(filtered, m.scaled(m.word("pitch", unsafe.Offsetof(pitch.View)), 4))
			})
			sums := m.zeros(vectors)
			m.advance(rows, -vector.Group*blended*m.width)
			held, lanes := m.nearOperands(heights, vectors, choices)
			m.overGroup(func(of func(from Mem) Mem) {
				rise, center := m.do(VBROADCASTSS, of(rises)), m.do(VBROADCASTSS, of(centers))
				for k, sum := range sums {
					from := at(rows, 0)
					if k > 0 {
						index := GP64()
						MOVL(of(at(frame, loadsAt+k*viewsBytes)), index.As32())
						from = from.Idx(index, 4)
					}
					position := m.add(m.mul(rise, held[k]), center).(Op)
					row := m.floor(position)
					fraction, beyond := m.sub(position, row), m.sub(row, m.do(VBROADCASTSS, of(at(frame, rowsAt+k*viewsBytes))))
					var upper, lower Op = from, m.do(VMOVUPS, from.Offset(4))
					next := lower
					for choice := 1; choice < choices; choice++ {
						early := m.sub(beyond, lanes[choice]).(Op) // its sign is set in the lanes whose row is less than the choice's
						upper = m.blend(early, upper, next)
						next = m.do(VMOVUPS, from.Offset(4*choice+4))
						lower = m.blend(early, lower, next)
					}
					VADDPS(m.add(upper, m.mul(fraction, m.sub(lower, upper))).(Op), sum, sum)
				}
				m.advance(rows, blended*m.width)
			})
			m.addToTotals(totals, sums)
		})
	})
}

// nearOperands returns the heights of each vector of voxels, in registers as far as there are any, and the lanes' rows for each choice.
func (m x86) nearOperands(heights register, vectors, choices int) (held, lanes []Op) {
	held, lanes = make([]Op, vectors), make([]Op, choices)
	for k := range held {
		if held[k] = at(heights, k*m.width); k < 10-3*choices {
			held[k] = m.do(VMOVUPS, held[k])
		}
	}
	for choice := 1; choice < choices; choice++ {
		lanes[choice] = m.do(VMOVUPS, m.table(fmt.Sprint("lanes", choice), func(i int) uint32 { return math.Float32bits(float32(i + choice)) }))
	}
	return held, lanes
}

// clampedRun writes the Add of a vector.Run for AVX2 and any magnification. Whatever four voxels read lies in one vector of rows, so one
// permutation fetches both their upper and their lower ones. Where each such vector starts is found first, for all views at once.
func (m x86) clampedRun(voxels int) {
	const four = 4
	const swap, inner, high = 0x01, 0x21, 0xf0 // these choose halves of two vectors
	m.function(fmt.Sprint("clamped", voxels), runSignature, func() {
		lowAt, highAt := voxels/four*viewsBytes, (voxels/four+1)*viewsBytes
		frame, totals, heights, limits := stack(highAt+viewsBytes), m.base("totals"), m.base("heights"), m.integer("down")
		centers, columnBytes := field(limits, unsafe.Offsetof(aDown.Center)), m.scaled(m.word("pitch", unsafe.Offsetof(pitch.Column)), 4)
		rows := axis{low: at(frame, lowAt), high: at(frame, highAt)}
		m.store(frame, lowAt, m.splat(limits, int(unsafe.Offsetof(aDown.Low))))
		m.store(frame, highAt, m.splat(limits, int(unsafe.Offsetof(aDown.High))))
		one := m.constant(1)
		const size = int(unsafe.Sizeof(taps))
		m.over("taps", size, size, func(tap register) {
			for i := 0; i < viewsBytes; i += m.width {
				start := m.columnStarts(tap, i)
				rise := m.load(tap, int(unsafe.Offsetof(taps.Rise))+i)
				rows.center = m.do(VMOVUPS, centers.Offset(i))
				for z := 0; z < voxels; z += four {
					row := m.floor(m.position(rows, m.mul(rise, m.splat(heights, 4*z))))
					m.store(frame, z/four*viewsBytes+i, m.do(VPADDD, start, m.do(VCVTTPS2DQ, row)))
				}
			}
			sums, filtered := m.zeros(voxels/m.lanes()), m.base("filtered")
			m.overGroup(func(of func(from Mem) Mem) {
				splat := func(from Mem) Op { return m.do(VBROADCASTSS, of(from)) }
				a, b, rise := splat(field(tap, unsafe.Offsetof(taps.A))), splat(field(tap, unsafe.Offsetof(taps.B))), splat(field(tap, unsafe.Offsetof(taps.Rise)))
				next := m.sum(filtered, columnBytes)
				rows.center = splat(centers)
				for i, sum := range sums {
					picked := func(half int, index Op) Op {
						start := GP64()
						MOVLQSX(of(at(frame, (2*i+half)*viewsBytes)), start)
						return m.do(VPERMPS, m.add(m.mul(a, at(filtered, 0).Idx(start, 4)), m.mul(b, at(next, 0).Idx(start, 4))).(Op), index)
					}
					position := m.position(rows, m.mul(rise, at(heights, i*m.width)))
					row := m.floor(position)
					whole, fraction := m.do(VCVTTPS2DQ, row), m.sub(position, row)
					index := m.do(VPSUBD, m.do(VPSHUFD, U8(0), whole), whole)
					below := m.do(VPADDD, one, m.choose(VPERM2I128, swap, index, index))
					// The first has its four upper rows and then its lower ones, and the second the other way round.
					first, second := picked(0, m.choose(VPBLENDD, high, below, index)), picked(1, m.choose(VPBLENDD, high, index, below))
					upper, lower := m.choose(VBLENDPS, high, second, first), m.choose(VPERM2F128, inner, second, first)
					VADDPS(m.add(upper, m.mul(fraction, m.sub(lower, upper))).(Op), sum, sum)
				}
				m.advanceBy(filtered, m.scaled(m.word("pitch", unsafe.Offsetof(pitch.View)), 4))
			})
			m.addToTotals(totals, sums)
		})
	})
}

// blend returns a in the lanes where the mask's sign is set, and b in the others.
func (m x86) blend(mask, a, b Op) Op {
	result := m.vector()
	VBLENDVPS(mask, a, b, result)
	return result
}

// floor rounds towards minus infinity, with AVX2.
func (m x86) floor(a Op) Op {
	const down = 1
	result := m.vector()
	VROUNDPS(U8(down), a, result)
	return result
}

// choose is do for an instruction whose constant chooses among the parts of two vectors.
func (m x86) choose(instruction func(choice, b, a, result Op), choice uint8, b, a Op) Op {
	result := m.vector()
	instruction(U8(choice), b, a, result)
	return result
}

// columnStarts returns where the columns of a vector of views have their row 0, as an index within each view.
func (m x86) columnStarts(tap register, offset int) Op {
	word := func(offset uintptr) Op { return m.do(VPBROADCASTD, field(m.integer("pitch"), offset)) }
	start := m.do(VPMULLD, field(tap, unsafe.Offsetof(taps.Column)).Offset(offset), word(unsafe.Offsetof(pitch.Column)))
	return m.do(VPSUBD, word(unsafe.Offsetof(pitch.FirstRow)), start)
}

// overGroup loops over the views. Of finds a view's number in an array.
func (m x86) overGroup(body func(of func(array Mem) Mem)) {
	view := GP64()
	XORQ(view, view)
	m.while(view, m.number(vector.Group), func() {
		body(func(array Mem) Mem { return array.Idx(view, 4) })
		m.advance(view, 1)
	})
}

func (m x86) zeros(n int) (vectors []reg.VecVirtual) {
	for range n {
		vectors = append(vectors, m.do(VMOVUPS, m.constant(0)))
	}
	return vectors
}

// addToTotals adds a column's sums, and moves on to the next.
func (m x86) addToTotals(totals register, sums []reg.VecVirtual) {
	for i, sum := range sums {
		m.store(totals, i*m.width, m.add(sum, at(totals, i*m.width)))
	}
	m.advanceBy(totals, m.scaled(m.integer("step"), 4))
}
