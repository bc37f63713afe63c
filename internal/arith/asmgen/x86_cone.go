package main

import (
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tomogl/tomogl/internal/arith/vector"
)

const (
	sumsBytes = 4 * vector.Depth
	// blendedBytes is the room for one view's blended rows.
	blendedBytes      = 4 * vector.ConeSlack
	topsAt, blendedAt = sumsBytes, sumsBytes + viewsBytes*vector.Depth/8
	// stride is the bytes of voxels that a loop takes at a time.
	stride = 4 * vector.Lanes
)

// cone is for AVX-512. It works in three steps, which keeps the chains of dependent instructions
// short. It finds the top row of each vector of voxels in all views at once,
// blends each view's two columns, and then picks each voxel's rows out of those.
func (m x86) cone() {
	frame, down := stack(blendedAt+vector.Group*blendedBytes), m.axis("down")
	tops := m.scaled(frame, 1)
	m.over("heights", 4, m.width, func(height register) {
		for i := 0; i < viewsBytes; i += m.width {
			offset := m.mul(m.splat(height, 0), field(m.integer("taps"), unsafe.Offsetof(taps.Rise)).Offset(i))
			m.store(tops, topsAt+i, m.do(VCVTTPS2DQ, m.position(down, offset)))
		}
		m.advance(tops, viewsBytes)
	})
	m.blendColumns(frame)
	m.addBlended(frame, down)
}

// firstBlended returns the row from which a view is blended: its top one, moved
// back to where the loads are aligned.
func (m x86) firstBlended(top Mem) reg.GPVirtual {
	row, first := GP64(), m.word("pitch", unsafe.Offsetof(pitch.FirstRow))
	MOVL(top, row.As32())
	SUBQ(first, row)
	ANDQ(I8(-m.lanes()), row)
	ADDQ(first, row)
	return row
}

func (m x86) blendColumns(frame reg.Register) {
	filtered, blended := m.base("filtered"), m.offset(frame, blendedAt)
	m.advanceBy(filtered, m.scaled(m.word("pitch", unsafe.Offsetof(pitch.FirstRow)), -4))
	m.eachView(filtered, func(view register, c columns) {
		row, to := m.firstBlended(at(frame, topsAt).Idx(view.(reg.Register), 1)), m.scaled(blended, 1)
		LEAQ(at(c.first, 0).Idx(row, 4), c.first)
		LEAQ(at(c.next, 0).Idx(row, 4), c.next)
		end := m.sum(to, m.scaled(m.integer("reach"), 4))
		m.advance(end, m.width)
		m.while(to, end, func() {
			for i := 0; i < stride; i += m.width {
				m.store(to, i, m.add(m.mul(c.a, at(c.first, i)), m.mul(c.b, at(c.next, i))))
			}
			for _, r := range []register{to, c.first, c.next} {
				m.advance(r, stride)
			}
		})
		m.advance(blended, blendedBytes)
	})
}

// addBlended takes one vector of voxels through all the views. AVX-512 has
// the registers for that, and loads nothing but the rows.
func (m x86) addBlended(frame reg.Register, down axis) {
	const originsAt = 0 // where each view's row 0 would be
	heights, tops, tap := m.base("heights"), m.offset(frame, topsAt), m.integer("taps")
	var rises []value
	one := m.do(VMOVUPS, m.constant(1))
	for v := range vector.Group {
		origin := m.firstBlended(at(tops, 4*v))
		NEGQ(origin)
		LEAQ(at(frame, blendedAt+v*blendedBytes).Idx(origin, 4), origin)
		MOVQ(origin, at(frame, originsAt+8*v))
		rises = append(rises, m.splat(tap, int(unsafe.Offsetof(taps.Rise))+4*v))
	}
	m.over("totals", 4, m.width, func(totals register) {
		height, sum := m.load(heights, 0), m.do(VMOVUPS, m.constant(0))
		for v, rise := range rises {
			position, top, origin := m.position(down, m.mul(rise, height)), GP64(), GP64()
			MOVL(at(tops, 4*v), top.As32())
			MOVQ(at(frame, originsAt+8*v), origin)
			whole := m.do(VCVTTPS2DQ, position)
			upper, lower := m.pickRows(at(origin, 0).Idx(top, 4), m.do(VPSUBD, m.do(VPBROADCASTD, top.As32()), whole), one)
			VADDPS(m.add(upper, m.mul(m.fraction(position, whole), m.sub(lower, upper))).(Op), sum, sum)
		}
		m.store(totals, 0, m.add(sum, at(totals, 0)))
		m.advance(heights, m.width)
		m.advance(tops, viewsBytes)
	})
}

// pickRows returns the rows at an index from top on, and those after them. They
// may lie in the next vector. AVX-512 needs a vector of ones.
func (m x86) pickRows(top Mem, index reg.VecVirtual, one Op) (upper, lower value) {
	if m.wide() {
		first, second, next := m.do(VMOVUPS, top), m.do(VMOVUPS, top.Offset(m.width)), m.do(VPADDD, one, index)
		VPERMI2PS(second, first, index)
		VPERMI2PS(second, first, next)
		return index, next
	}
	pick := func(from Mem) reg.VecVirtual { return m.do(VPERMPS, from, index) }
	inSecond, picked := m.do(VPSLLD, U8(28), index), [2]reg.VecVirtual{YMM(), YMM()}
	for i, result := range picked {
		VBLENDVPS(inSecond, pick(top.Offset(4*i+m.width)), pick(top.Offset(4*i)), result)
	}
	return picked[0], picked[1]
}
