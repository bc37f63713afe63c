package main

import (
	"math"
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tomogl/tomogl/internal/vector"
)

// The assembly finds the fields of these structs where this program's Go puts
// them. They hold nothing that any 64-bit architecture pads.
var (
	aFan   vector.Fan
	taps   vector.Taps
	anAxis vector.Axis
	pitch  vector.Pitch
)

func field(address register, offset uintptr) Mem { return at(address, int(offset)) }

// axis holds a vector.Axis in registers.
type axis struct{ center, low, high Op }

func (m x86) axis(name string) axis {
	address := m.integer(name)
	splat := func(offset uintptr) Op { return m.splat(address, int(offset)).(Op) }
	return axis{splat(unsafe.Offsetof(anAxis.Center)), splat(unsafe.Offsetof(anAxis.Low)), splat(unsafe.Offsetof(anAxis.High))}
}

// position clamps, unless the axis has no bounds.
func (m x86) position(a axis, offset value) Op {
	position := m.add(offset, a.center).(Op)
	if a.low == nil {
		return position
	}
	return m.do(VMINPS, a.high, m.do(VMAXPS, a.low, position))
}

func (m x86) fraction(position, whole Op) value {
	if m.wide() {
		const towardsZero = 3
		return m.do(VREDUCEPS, U8(towardsZero), position)
	}
	return m.sub(position, m.do(VCVTDQ2PS, whole))
}

// aimed is what Fan.aim returns, with the column not yet counted from Low.
type aimed struct {
	column     reg.VecVirtual
	a, b, rise value
}

// aim takes the views' constants from of, by their offset in a vector.Fan.
func (m x86) aim(of func(offset uintptr) value, across axis, x, y value) aimed {
	depth := m.add(m.sub(m.mul(y, of(unsafe.Offsetof(aFan.NearCos))), m.mul(x, of(unsafe.Offsetof(aFan.NearSin)))), m.float(1))
	var rise value = m.do(VPSUBD, depth.(Op), m.do(VMOVUPS, m.constant(vector.ReciprocalBits)))
	for range 3 {
		rise = m.mul(rise, m.sub(m.do(VMOVUPS, m.float(2)), m.mul(depth, rise)))
	}
	position := m.position(across, m.mul(m.add(m.mul(x, of(unsafe.Offsetof(aFan.Cos))), m.mul(y, of(unsafe.Offsetof(aFan.Sin)))), rise))
	column, weight := m.do(VCVTTPS2DQ, position), m.mul(m.mul(rise, rise), of(unsafe.Offsetof(aFan.Weight)))
	b := m.mul(m.fraction(position, column), weight)
	return aimed{column, m.sub(weight, b), b, rise}
}

// fanRow aims a vector of pixels at all views before it reads any samples, which
// keeps the chains of dependent instructions short. Positions along a line only
// rise or only fall, so the lowest column is that of the first or the last lane.
func (m x86) fanRow() {
	tapBytes := 3 * m.width
	frame, xs, fan, across, y := stack(vector.Group*tapBytes), m.base("xs"), m.integer("fan"), m.axis("across"), m.parameter("y")
	start, viewBytes, low := m.base("filtered"), m.scaled(m.integer("columns"), 4), GP64()
	VCVTTSS2SIQ(field(m.integer("across"), unsafe.Offsetof(anAxis.Low)), low)
	m.advanceBy(start, m.scaled(low, -4))
	m.over("totals", 4, m.width, func(totals register) {
		x := m.load(xs, 0)
		for v := range vector.Group {
			t := m.aim(func(offset uintptr) value { return m.splat(fan, int(offset)+4*v) }, across, x, y)
			for i, part := range []value{t.column, t.a, t.b} {
				m.store(frame, v*tapBytes+i*m.width, part)
			}
		}
		sum, view := m.do(VMOVUPS, m.constant(0)), m.scaled(start, 1)
		for tap := 0; tap < vector.Group*tapBytes; tap += tapBytes {
			first, last := GP64(), GP64()
			MOVL(at(frame, tap), first.As32())
			MOVL(at(frame, tap+m.width-4), last.As32())
			CMPL(last.As32(), first.As32())
			CMOVQLT(last, first)
			lowest := m.do(VPMINSD, m.splat(frame, tap).(Op), m.splat(frame, tap+m.width-4).(Op))
			here, next := m.pickRows(at(view, 0).Idx(first, 4), m.do(VPSUBD, lowest, m.load(frame, tap).(Op)), m.constant(1), false)
			VADDPS(m.add(m.mul(here, at(frame, tap+m.width)), m.mul(next, at(frame, tap+2*m.width))).(Op), sum, sum)
			m.advanceBy(view, viewBytes)
		}
		m.store(totals, 0, m.add(sum, at(totals, 0)))
		m.advance(xs, m.width)
	})
}

// generateCone writes the twins of vector/cone.go.
func (m x86) generateCone() {
	m.function("aim", "(taps *Taps, fan *Fan, across *Axis, x, y float32)", func() {
		out, fan, across, x, y := m.integer("taps"), m.integer("fan"), m.axis("across"), m.parameter("x"), m.parameter("y")
		for i := 0; i < viewsBytes; i += m.width {
			t := m.aim(func(offset uintptr) value { return field(fan, offset).Offset(i) }, across, x, y)
			m.store(out, int(unsafe.Offsetof(taps.Column))+i, m.do(VPSUBD, m.do(VCVTTPS2DQ, across.low), t.column))
			m.store(out, int(unsafe.Offsetof(taps.A))+i, t.a)
			m.store(out, int(unsafe.Offsetof(taps.B))+i, t.b)
			m.store(out, int(unsafe.Offsetof(taps.Rise))+i, t.rise)
		}
	})

	m.function("row", "(totals, xs, filtered []float32, fan *Fan, across *Axis, columns int, y float32)", m.fanRow)

	m.function("fan", "(totals, filtered []float32, taps *Taps, pitch *Pitch)", func() {
		sums := m.clearedSums(stack(sumsBytes))
		m.eachView(m.base("filtered"), func(_ register, c columns) { m.overSums(sums, c.blend) })
		m.addSums(sums)
	})

	const signature = "(totals, heights, filtered []float32, taps *Taps, pitch *Pitch, down *Axis, reach int)"
	m.function("cone", signature, func() { m.cone(true) })
	m.function("coneWithin", signature, func() { m.cone(false) })
}

const (
	sumsBytes = 4 * vector.Depth
	// blendedBytes is the room for one view's blended rows.
	blendedBytes      = 4 * vector.ConeSlack
	topsAt, blendedAt = sumsBytes, sumsBytes + viewsBytes*vector.Depth/8
	// stride is the bytes of voxels that a loop takes at a time.
	stride = 4 * vector.Lanes
)

// cone works in three steps, which keeps the chains of dependent instructions
// short. It finds the top row of each vector of voxels in all views at once,
// blends each view's two columns, and then picks each voxel's rows out of those.
func (m x86) cone(clamp bool) {
	frame, down := stack(blendedAt+vector.Group*blendedBytes), m.axis("down")
	if !clamp {
		down.low, down.high = nil, nil
	}
	tops := m.scaled(frame, 1)
	m.over("heights", 4, m.width, func(height register) {
		for i := 0; i < viewsBytes; i += m.width {
			offset := m.mul(m.splat(height, 0), field(m.integer("taps"), unsafe.Offsetof(taps.Rise)).Offset(i))
			m.store(tops, topsAt+i, m.do(VCVTTPS2DQ, m.position(down, offset)))
		}
		m.advance(tops, viewsBytes)
	})
	m.blendColumns(frame)
	if m.wide() {
		m.addBlendedWide(frame, down)
	} else {
		m.addBlended(frame, down)
	}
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

// addBlendedWide takes one vector of voxels through all the views. AVX-512 has
// the registers for that, and loads nothing but the rows.
func (m x86) addBlendedWide(frame reg.Register, down axis) {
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
			upper, lower := m.pickRows(at(origin, 0).Idx(top, 4), m.do(VPSUBD, m.do(VPBROADCASTD, top.As32()), whole), one, false)
			VADDPS(m.add(upper, m.mul(m.fraction(position, whole), m.sub(lower, upper))).(Op), sum, sum)
		}
		m.store(totals, 0, m.add(sum, at(totals, 0)))
		m.advance(heights, m.width)
		m.advance(tops, viewsBytes)
	})
}

// addBlended takes one view at a time through all the voxels.
func (m x86) addBlended(frame reg.Register, down axis) {
	sums, tap, top, blended := m.clearedSums(frame), m.integer("taps"), m.offset(frame, topsAt), m.offset(frame, blendedAt)
	m.while(top, m.offset(frame, topsAt+viewsBytes), func() {
		rise, origin := m.splat(tap, int(unsafe.Offsetof(taps.Rise))), m.firstBlended(at(top, 0))
		NEGQ(origin)
		LEAQ(at(blended, 0).Idx(origin, 4), origin) // where the view's row 0 would be
		add := func(near bool) {
			heights, tops, sum := m.base("heights"), m.scaled(top, 1), m.scaled(sums, 1)
			m.while(sum, m.sum(sum, m.scaled(m.length("totals"), 4)), func() {
				m.addVoxels(sum, heights, tops, origin, rise, down, near)
			})
		}
		// Nearly half the time, the rows of a vector of voxels fit one vector.
		CMPL(field(tap, unsafe.Offsetof(taps.Rise)), U32(math.Float32bits(0.99)))
		JA(LabelRef("far"))
		add(true)
		JMP(LabelRef("added"))
		Label("far")
		add(false)
		Label("added")
		m.advance(tap, 4)
		m.advance(top, 4)
		m.advance(blended, blendedBytes)
	})
	m.addSums(sums)
}

// addVoxels adds one view to a stride of sums, its vectors in step, and moves on.
func (m x86) addVoxels(sums, heights, tops register, origin reg.Register, rise value, down axis, near bool) {
	n := stride / m.width
	positions, wholes, uppers, lowers := make([]Op, n), make([]Op, n), make([]value, n), make([]value, n)
	for i := range n {
		positions[i] = m.position(down, m.mul(rise, at(heights, i*m.width)))
	}
	for i := range n {
		wholes[i] = m.do(VCVTTPS2DQ, positions[i])
	}
	for i := range n {
		rows := GP64()
		MOVL(at(tops, i*viewsBytes), rows.As32())
		LEAQ(at(origin, 0).Idx(rows, 4), rows)
		uppers[i], lowers[i] = m.pickRows(at(rows, 0), m.do(VPSUBD, m.splat(tops, i*viewsBytes).(Op), wholes[i]), nil, near)
	}
	for i := range n {
		lowers[i] = m.mul(m.fraction(positions[i], wholes[i]), m.sub(lowers[i], uppers[i]))
	}
	for i := range n {
		m.store(sums, i*m.width, m.add(m.add(uppers[i], lowers[i]), at(sums, i*m.width)))
	}
	m.advance(sums, stride)
	m.advance(heights, stride)
	m.advance(tops, n*viewsBytes)
}

// pickRows returns the rows at an index from top on, and those after them. Unless
// they are near, they may lie in the next vector. AVX-512 needs a vector of ones.
func (m x86) pickRows(top Mem, index reg.VecVirtual, one Op, near bool) (upper, lower value) {
	if m.wide() {
		first, second, next := m.do(VMOVUPS, top), m.do(VMOVUPS, top.Offset(m.width)), m.do(VPADDD, one, index)
		VPERMI2PS(second, first, index)
		VPERMI2PS(second, first, next)
		return index, next
	}
	pick := func(from Mem) reg.VecVirtual { return m.do(VPERMPS, from, index) }
	if near {
		return pick(top), pick(top.Offset(4))
	}
	inSecond, picked := m.do(VPSLLD, U8(28), index), [2]reg.VecVirtual{YMM(), YMM()}
	for i, result := range picked {
		VBLENDVPS(inSecond, pick(top.Offset(4*i+m.width)), pick(top.Offset(4*i)), result)
	}
	return picked[0], picked[1]
}

func (m x86) offset(address reg.Register, bytes int) register {
	result := GP64()
	LEAQ(at(address, bytes), result)
	return result
}

// word loads an int from the struct that a parameter points to.
func (m x86) word(name string, offset uintptr) reg.GPVirtual {
	r := GP64()
	MOVQ(field(m.integer(name), offset), r)
	return r
}

// columns are the two detector columns of a view that a column of voxels lies between.
type columns struct {
	x86
	first, next reg.Register
	a, b        value
}

func (c columns) blend(offset reg.Register) value {
	return c.add(c.mul(c.a, at(c.first, 0).Idx(offset, 1)), c.mul(c.b, at(c.next, 0).Idx(offset, 1)))
}

// eachView loops over the group, and passes each view's byte offset in the taps. It uses up filtered.
func (m x86) eachView(filtered register, body func(view register, c columns)) {
	view, end := GP64(), GP64()
	XORQ(view, view)
	MOVQ(U32(viewsBytes), end)
	m.while(view, end, func() {
		tap, first, bytes := m.sum(m.integer("taps"), view), GP64(), m.scaled(m.word("pitch", unsafe.Offsetof(pitch.Column)), 4)
		MOVL(field(tap, unsafe.Offsetof(taps.Column)), first.As32())
		IMULQ(bytes.(Op), first)
		m.advanceBy(first, filtered)
		body(view, columns{
			x86: m, first: first, next: m.sum(first, bytes).(reg.Register),
			a: m.splat(tap, int(unsafe.Offsetof(taps.A))), b: m.splat(tap, int(unsafe.Offsetof(taps.B))),
		})
		m.advanceBy(filtered, m.scaled(m.word("pitch", unsafe.Offsetof(pitch.View)), 4))
		m.advance(view, 4)
	})
}

// clearedSums zeroes the room for the group's sum of each voxel.
func (m x86) clearedSums(sums reg.Register) reg.Register {
	zero := m.do(VMOVUPS, m.constant(0))
	for offset := 0; offset < sumsBytes; offset += m.width {
		m.store(sums, offset, zero)
	}
	return sums
}

// overSums adds a term to each vector of sums, which are as many as the totals.
func (m x86) overSums(sums register, term func(offset reg.Register) value) {
	offset := GP64()
	XORQ(offset, offset)
	m.while(offset, m.scaled(m.length("totals"), 4), func() {
		sum := at(sums, 0).Idx(offset, 1)
		VMOVUPS(m.add(term(offset), sum).(Op), sum)
		m.advance(offset, m.width)
	})
}

func (m x86) addSums(sums register) {
	m.overSums(m.base("totals"), func(offset reg.Register) value { return m.do(VMOVUPS, at(sums, 0).Idx(offset, 1)) })
}
