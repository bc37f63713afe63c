package main

import (
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tomogl/tomogl/internal/arith/vector"
)

// The assembly finds the fields of these structs where this program's Go puts
// them. They hold nothing that any 64-bit architecture pads.
var (
	aFan   vector.Fan
	taps   vector.Taps
	anAxis vector.Axis
	aDown  vector.Down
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
	across.center = of(unsafe.Offsetof(aFan.Center)).(Op)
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
			here, next := m.pickRows(at(view, 0).Idx(first, 4), m.do(VPSUBD, lowest, m.load(frame, tap).(Op)), m.constant(1))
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

	if !m.wide() {
		for _, voxels := range []int{2 * vector.Lanes, vector.Lanes} {
			m.nearRun(voxels, 2)
			m.nearRun(voxels, 3)
			m.clampedRun(voxels)
		}
		return
	}
	m.function("cone", "(totals, heights, filtered []float32, taps *Taps, pitch *Pitch, down *Axis, reach int)", m.cone)
	for vectors := vector.LongestRun / m.lanes(); vectors > 0; vectors /= 2 {
		m.run(vectors)
	}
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
