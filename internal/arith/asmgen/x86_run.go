package main

import (
	"fmt"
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

// wholeBias is a float whose last bit is worth 1, and whose low bits are zero.
const wholeBias = 3 << 22

// run writes the Add of a vector.Run. The blended rows never leave the registers:
// vector i of the voxels picks its rows out of vectors i and i+1 of them.
func (m x86) run(vectors int) {
	const signature = "(totals, heights, filtered []float32, taps []Taps, pitch *Pitch, step int, center float32)"
	m.function(fmt.Sprint("run", vectors*m.lanes()), signature, func() {
		frame, totals, center := stack(2*viewsBytes), m.base("totals"), m.parameter("center")
		one, columnBytes := m.do(VMOVUPS, m.constant(1)), m.scaled(m.word("pitch", unsafe.Offsetof(pitch.Column)), 4)
		heights, sums := make([]value, vectors), make([]reg.VecVirtual, vectors)
		for i := range heights {
			heights[i] = m.load(m.base("heights"), i*m.width)
		}
		const size = int(unsafe.Sizeof(taps))
		m.over("taps", size, size, func(tap register) {
			m.placeRun(frame, tap, center, vectors)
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
				rise, bias := splat(field(tap, unsafe.Offsetof(taps.Rise))), splat(at(frame, biasesAt))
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
			for i, sum := range sums {
				m.store(totals, i*m.width, m.add(sum, at(totals, i*m.width)))
			}
			m.advanceBy(totals, m.scaled(m.integer("step"), 4))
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
