package main

import (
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

func (m x86) split(a axis, offset value) (whole reg.VecVirtual, fraction value) {
	position := m.do(VMINPS, a.high, m.do(VMAXPS, a.low, m.add(offset, a.center).(Op)))
	whole = m.do(VCVTTPS2DQ, position)
	return whole, m.sub(position, m.do(VCVTDQ2PS, whole))
}

// generateCone writes the twins of vector/cone.go.
func (m x86) generateCone() {
	m.function("aim", "(taps *Taps, fan *Fan, across *Axis, x, y float32)", func() {
		out, fan, across, x, y := m.integer("taps"), m.integer("fan"), m.axis("across"), m.parameter("x"), m.parameter("y")
		for i := 0; i < viewsBytes; i += m.width {
			of := func(offset uintptr) Mem { return field(fan, offset).Offset(i) }
			depth := m.add(m.sub(m.mul(y, of(unsafe.Offsetof(aFan.NearCos))), m.mul(x, of(unsafe.Offsetof(aFan.NearSin)))), m.float(1))
			var rise value = m.do(VPSUBD, depth.(Op), m.do(VMOVUPS, m.constant(vector.ReciprocalBits)))
			for range 3 {
				rise = m.mul(rise, m.sub(m.do(VMOVUPS, m.float(2)), m.mul(depth, rise)))
			}
			column, fraction := m.split(across, m.mul(m.add(m.mul(x, of(unsafe.Offsetof(aFan.Cos))), m.mul(y, of(unsafe.Offsetof(aFan.Sin)))), rise))
			weight := m.mul(m.mul(rise, rise), of(unsafe.Offsetof(aFan.Weight)))
			b := m.mul(fraction, weight)
			m.store(out, int(unsafe.Offsetof(taps.Column))+i, m.do(VPSUBD, m.do(VCVTTPS2DQ, across.low), column))
			m.store(out, int(unsafe.Offsetof(taps.A))+i, m.sub(weight, b))
			m.store(out, int(unsafe.Offsetof(taps.B))+i, b)
			m.store(out, int(unsafe.Offsetof(taps.Rise))+i, rise)
		}
	})

	m.function("fan", "(totals, filtered []float32, taps *Taps, pitch *Pitch)", func() {
		filtered := m.base("filtered")
		m.over("totals", 4, m.width, func(totals register) {
			m.addViews(totals, filtered, func(c columns) value { return c.blend(c.first, 0) })
			m.advance(filtered, m.width)
		})
	})

	m.function("cone", "(totals, heights, filtered []float32, taps *Taps, pitch *Pitch, down *Axis)", func() {
		filtered, heights, down := m.base("filtered"), m.base("heights"), m.axis("down")
		m.advanceBy(filtered, m.scaled(m.word("pitch", unsafe.Offsetof(pitch.FirstRow)), -4))
		m.over("totals", 4, m.width, func(totals register) {
			height := m.load(heights, 0)
			m.addViews(totals, filtered, func(c columns) value { return m.betweenRows(c, height, down) })
			m.advance(heights, m.width)
		})
	})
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
	first, bytes reg.Register // the first one's address, and the distance to the next
	a, b         value
	rise         Mem
}

func (c columns) blend(address reg.Register, offset int) value {
	return c.add(c.mul(c.a, at(address, offset)), c.mul(c.b, at(address, offset).Idx(c.bytes, 1)))
}

// addViews adds the sum of a term for each view of the group to a vector of totals.
func (m x86) addViews(totals, filtered register, term func(columns) value) {
	tap, view := m.integer("taps"), m.scaled(filtered, 1)
	viewBytes, columnBytes := m.scaled(m.word("pitch", unsafe.Offsetof(pitch.View)), 4), m.scaled(m.word("pitch", unsafe.Offsetof(pitch.Column)), 4)
	sum := m.do(VMOVUPS, m.constant(0))
	for v := range vector.Group {
		first := GP64()
		MOVL(field(tap, unsafe.Offsetof(taps.Column)).Offset(4*v), first.As32())
		IMULQ(columnBytes.(Op), first)
		m.advanceBy(first, view)
		m.advanceBy(view, viewBytes)
		VADDPS(term(columns{
			x86: m, first: first, bytes: columnBytes.(reg.Register), rise: field(tap, unsafe.Offsetof(taps.Rise)).Offset(4 * v),
			a: m.splat(tap, int(unsafe.Offsetof(taps.A))+4*v), b: m.splat(tap, int(unsafe.Offsetof(taps.B))+4*v),
		}).(Op), sum, sum)
	}
	m.store(totals, 0, m.add(sum, at(totals, 0)))
}

// betweenRows blends two vectors of rows, from that of the first voxel on, and
// picks each voxel's upper and lower row out of them.
func (m x86) betweenRows(c columns, height value, down axis) value {
	rows, fraction := m.split(down, m.mul(height, m.do(VBROADCASTSS, c.rise)))
	top := GP64()
	VMOVD(rows.AsX(), top.As32())
	LEAQ(at(c.first, 0).Idx(top, 4), top)
	near, far := c.blend(top, 0).(Op), c.blend(top, m.width).(Op)
	pick := func(index reg.VecVirtual) value {
		if m.wide() {
			VPERMI2PS(far, near, index)
			return index
		}
		return m.do(func(ops ...Op) { VBLENDVPS(ops[0], ops[1], ops[2], ops[3]) },
			m.do(VPSLLD, U8(28), index), m.do(VPERMPS, far, index), m.do(VPERMPS, near, index))
	}
	index := m.do(VPSUBD, m.do(VPBROADCASTD, rows.AsX()), rows)
	lower, upper := pick(m.do(VPADDD, m.constant(1), index)), pick(index)
	return m.add(upper, m.mul(fraction, m.sub(lower, upper)))
}
