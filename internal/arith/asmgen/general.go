package main

import (
	"math"
	"unsafe"

	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// generalMachine is what the loops of package general need.
type generalMachine interface {
	formulaMachine
	// count loads an int parameter, and filled returns the same bits in every lane.
	count(name string) register
	filled(bits uint32) value
	truncate(a value) value
	convert(a value) value
	addIntegers(a, b value) value
	subIntegers(a, b value) value
	mulIntegers(a, b value) value
	// zip interleaves the low or the high two of each four lanes of a and b.
	zip(a, b value, high bool) value
	// loadQuads loads four floats for each lane, from where an array of int32 counts pairs of them.
	// The ith four lanes of vector k have those of lane 4i + k. addQuads adds to them, in the order of the lanes.
	loadQuads(samples, indices register, offset int) [4]value
	addQuads(samples, indices register, offset int, quads [4]value)
	// prefetchQuad prefetches the first lane's.
	prefetchQuad(samples, indices register, offset int)
}

// These give the offsets of their fields.
var (
	aTaps   general.Taps
	aPixels general.Pixels
	aView   general.View
	aPlane  general.Plane
	aRays   general.Rays
	aColumn general.Column
)

// lockstep does each operation on several vectors in turn, so that their chains of dependent instructions overlap.
// Its values are lists of the machine's. A list of one serves for all.
type lockstep struct {
	m generalMachine
	n int
}

type values []value

func (l lockstep) each(op func(a, b value) value, a, b values) (results values) {
	for i := range max(len(a), len(b)) {
		results = append(results, op(a[i%len(a)], b[i%len(b)]))
	}
	return results
}

func (l lockstep) add(a, b values) values { return l.each(l.m.add, a, b) }
func (l lockstep) sub(a, b values) values { return l.each(l.m.sub, a, b) }
func (l lockstep) mul(a, b values) values { return l.each(l.m.mul, a, b) }

func (l lockstep) min(a, b values) values {
	return l.each(func(a, b value) value { return l.m.least(a, b, false) }, a, b)
}

func (l lockstep) max(a, b values) values {
	return l.each(func(a, b value) value { return l.m.greatest(a, b, false) }, a, b)
}

func (l lockstep) unary(op func(a value) value, a values) values {
	return l.each(func(a, _ value) value { return op(a) }, a, a)
}

func (l lockstep) constant(x float32) values { return values{l.m.filled(math.Float32bits(x))} }

func (l lockstep) splat(p register, offset uintptr) values { return values{l.m.splat(p, int(offset))} }

func (l lockstep) load(p register, offset uintptr) (loaded values) {
	for i := range l.n {
		loaded = append(loaded, l.m.load(p, int(offset)+i*l.m.bytes()))
	}
	return loaded
}

func (l lockstep) store(p register, offset uintptr, stored values) {
	for i, v := range stored {
		l.m.store(p, int(offset)+i*l.m.bytes(), v)
	}
}

// loop repeats body while some pointers move through arrays of float32, whose length in bytes is size.
func (l lockstep) loop(size register, body func(), pointers ...register) {
	l.m.while(pointers[0], l.m.sum(pointers[0], size), func() {
		body()
		for _, p := range pointers {
			l.m.advance(p, l.n*l.m.bytes())
		}
	})
}

// reciprocal repeats vector.Reciprocal.
func (l lockstep) reciprocal(x values) values {
	r := l.each(l.m.subIntegers, values{l.m.filled(vector.ReciprocalBits)}, x)
	for range 3 {
		product := l.mul(x, r)
		r = l.mul(r, l.sub(l.constant(2), product))
	}
	return r
}

// begin, finish and affine repeat the methods of general.Affine.
func (l lockstep) begin(view register, function uintptr, pixels register) values {
	sum := l.mul(l.load(pixels, unsafe.Offsetof(aPixels.X)), l.splat(view, function))
	return l.add(sum, l.mul(l.load(pixels, unsafe.Offsetof(aPixels.Y)), l.splat(view, function+4)))
}

func (l lockstep) finish(view register, function uintptr, begun values, z value) values {
	sum := l.add(begun, l.mul(values{z}, l.splat(view, function+8)))
	return l.add(sum, l.splat(view, function+12))
}

func (l lockstep) affine(view register, function uintptr, pixels register, z value) values {
	return l.finish(view, function, l.begin(view, function, pixels), z)
}

// projection has the offsets of a view's Across, Down and Depth, and of their parts in the pixels.
var projection = [3][2]uintptr{
	{unsafe.Offsetof(aView.Across), unsafe.Offsetof(aPixels.Across)},
	{unsafe.Offsetof(aView.Down), unsafe.Offsetof(aPixels.Down)},
	{unsafe.Offsetof(aView.Depth), unsafe.Offsetof(aPixels.Depth)},
}

// projected finishes one of those.
func (l lockstep) projected(which uintptr, view, pixels register, z value) values {
	return l.finish(view, projection[which][0], l.load(pixels, projection[which][1]), z)
}

// split repeats general.Plane.split.
func (l lockstep) split(plane register, direction uintptr, position values) (index, fraction values) {
	position = l.max(position, l.splat(plane, unsafe.Offsetof(aPlane.Low)+4*direction))
	position = l.min(position, l.splat(plane, unsafe.Offsetof(aPlane.High)+4*direction))
	whole := l.unary(l.m.truncate, position)
	fraction = l.sub(position, l.unary(l.m.convert, whole))
	return l.each(l.m.mulIntegers, whole, l.splat(plane, unsafe.Offsetof(aPlane.Steps)+4*direction)), fraction
}

// setColumn and setRow repeat those of general.Taps.
func (l lockstep) setColumn(taps, plane register, column values, weigh func() values) {
	index, fraction := l.split(plane, 0, column)
	l.store(taps, unsafe.Offsetof(aTaps.Index), l.each(l.m.addIntegers, index, l.splat(plane, unsafe.Offsetof(aPlane.Base))))
	weight := weigh()
	right := l.mul(fraction, weight)
	l.store(taps, unsafe.Offsetof(aTaps.Right), right)
	l.store(taps, unsafe.Offsetof(aTaps.Left), l.sub(weight, right))
}

func (l lockstep) setRow(taps, columns, plane register, row values) {
	index, fraction := l.split(plane, 1, row)
	l.store(taps, unsafe.Offsetof(aTaps.Down), fraction)
	l.store(taps, unsafe.Offsetof(aTaps.Index), l.each(l.m.addIntegers, index, l.load(columns, unsafe.Offsetof(aTaps.Index))))
}

// ramp repeats general.ramp.
func (l lockstep) ramp(x values) values { return l.min(l.max(x, l.constant(-0.5)), l.constant(0.5)) }

func (l lockstep) weigh(taps, columns register, weight values) {
	for _, side := range []uintptr{unsafe.Offsetof(aTaps.Left), unsafe.Offsetof(aTaps.Right)} {
		l.store(taps, side, l.mul(l.load(columns, side), weight))
	}
}

// generateGeneral writes the functions of package general.
func generateGeneral(avx2, avx512 x86, arm *neon) {
	for _, l := range []lockstep{{avx2, 4}, {avx512, 4}, {arm, 1}} {
		generateProject(l)
		generateTurns(l)
		generateCross(l)
	}
	// These must not go beyond a multiple of vector.Lanes.
	for _, l := range []lockstep{{avx2, 2}, {avx512, 1}, {arm, 1}} {
		generateHalfTurns(l)
		generateAim(l)
		generateQuads(lockstep{l.m, 1})
	}
}

// generateProject finds the columns in two short loops, whose chains of instructions overlap better than one's.
func generateProject(l lockstep) {
	const magnification = unsafe.Offsetof(aTaps.Down)
	m := l.m
	position := func(columns, pixels, view register, z value, direction uintptr) values {
		offset := l.mul(l.projected(direction, view, pixels, z), l.load(columns, magnification))
		return l.add(offset, l.splat(view, unsafe.Offsetof(aView.Principal)+4*direction))
	}
	m.function("begin", "(pixels *Pixels, view *View, n int)", func() {
		pixels, view := m.pointer("pixels"), m.pointer("view")
		l.loop(m.scaled(m.count("n"), 4), func() {
			for _, offsets := range projection {
				l.store(pixels, offsets[1], l.begin(view, offsets[0], pixels))
			}
		}, pixels)
	})
	m.function("columns", "(taps *Taps, pixels *Pixels, view *View, plane *Plane, z float32, n int)", func() {
		view, plane, z, size := m.pointer("view"), m.pointer("plane"), m.parameter("z"), m.scaled(m.count("n"), 4)
		taps, pixels := m.pointer("taps"), m.pointer("pixels")
		l.loop(size, func() {
			l.store(taps, magnification, l.reciprocal(l.projected(2, view, pixels, z)))
		}, taps, pixels)
		taps, pixels = m.pointer("taps"), m.pointer("pixels")
		l.loop(size, func() {
			l.setColumn(taps, plane, position(taps, pixels, view, z, 0), func() values {
				own := l.load(taps, magnification)
				return l.mul(l.mul(own, own), l.splat(view, unsafe.Offsetof(aView.Weight)))
			})
		}, taps, pixels)
	})
	m.function("rows", "(taps, columns *Taps, pixels *Pixels, view *View, plane *Plane, z float32, n int)", func() {
		taps, columns, pixels, view, plane := m.pointer("taps"), m.pointer("columns"), m.pointer("pixels"), m.pointer("view"), m.pointer("plane")
		z := m.parameter("z")
		l.loop(m.scaled(m.count("n"), 4), func() {
			l.setRow(taps, columns, plane, position(columns, pixels, view, z, 1))
		}, taps, columns, pixels)
	})
}

func generateTurns(l lockstep) {
	m := l.m
	l.n = min(l.n, 2)
	m.function("turns", "(taps, columns *Taps, pixels *Pixels, view *View, z float32, n int)", func() {
		taps, columns, pixels, view, z := m.pointer("taps"), m.pointer("columns"), m.pointer("pixels"), m.pointer("view"), m.parameter("z")
		l.loop(m.scaled(m.count("n"), 4), func() {
			overlap := l.affine(view, unsafe.Offsetof(aView.Overlap), pixels, z)
			steepness := l.reciprocal(l.max(overlap, l.constant(general.LeastOverlap)))
			phase := l.affine(view, unsafe.Offsetof(aView.Phase), pixels, z)
			ahead := l.mul(l.sub(l.splat(view, unsafe.Offsetof(aView.Ahead)), phase), steepness)
			behind := l.mul(l.sub(l.splat(view, unsafe.Offsetof(aView.Behind)), phase), steepness)
			l.weigh(taps, columns, l.sub(l.ramp(ahead), l.ramp(behind)))
		}, taps, columns, pixels)
	})
}

// generateHalfTurns works out the depths afresh for each use, since they would outlast NEON's turn of registers.
func generateHalfTurns(l lockstep) {
	m := l.m
	m.function("halfTurns", "(taps, columns *Taps, pixels *Pixels, view *View, z float32, n int)", func() {
		taps, columns, pixels, view, z := m.pointer("taps"), m.pointer("columns"), m.pointer("pixels"), m.pointer("view"), m.parameter("z")
		depths := func() values { return l.projected(2, view, pixels, z) }
		l.loop(m.scaled(m.count("n"), 4), func() {
			t := l.mul(l.affine(view, unsafe.Offsetof(aView.Tangent), pixels, z), l.load(columns, unsafe.Offsetof(aTaps.Down)))
			t = l.min(l.max(t, l.constant(-1)), l.constant(1))
			square, odd := l.mul(t, t), l.constant(general.Arctangent[3])
			for k := 2; k >= 0; k-- {
				odd = l.add(l.mul(odd, square), l.constant(general.Arctangent[k]))
			}
			odd, even := l.mul(odd, t), l.mul(l.add(square, l.constant(1)), l.constant(math.Pi/2))
			depth := depths()
			odd, reach := l.mul(odd, depth), l.mul(even, depth)
			phase := l.add(l.affine(view, unsafe.Offsetof(aView.Phase), pixels, z), odd)
			steepness := l.splat(view, unsafe.Offsetof(aView.Steepness))
			ahead, behind := l.mul(l.sub(reach, phase), steepness), l.mul(l.sub(l.sub(l.constant(0), reach), phase), steepness)
			l.weigh(taps, columns, l.mul(l.sub(l.ramp(ahead), l.ramp(behind)), depths()))
		}, taps, columns, pixels)
	})
}

func generateAim(l lockstep) {
	const array = 4 * general.Block
	m := l.m
	m.function("aim", "(rays *Rays, column *Column, rows, present []float32, first int)", func() {
		rays, column, rows, present := m.pointer("rays"), m.pointer("column"), m.base("rows"), m.base("present")
		m.advanceBy(rays, m.scaled(m.count("first"), 4))
		linear := func(offset uintptr) values {
			return l.add(l.mul(l.load(rows, 0), l.splat(column, offset+4)), l.splat(column, offset))
		}
		l.loop(m.scaled(m.length("rows"), 4), func() {
			scale := l.reciprocal(linear(unsafe.Offsetof(aColumn.Lead)))
			for d := range uintptr(2) {
				l.store(rays, unsafe.Offsetof(aRays.Origin)+d*array, l.mul(linear(unsafe.Offsetof(aColumn.Origin)+8*d), scale))
				l.store(rays, unsafe.Offsetof(aRays.Slope)+d*array, l.mul(linear(unsafe.Offsetof(aColumn.Slope)+8*d), scale))
			}
			square := l.splat(column, unsafe.Offsetof(aColumn.Squares))
			for d := range uintptr(2) {
				slope := l.load(rays, unsafe.Offsetof(aRays.Slope)+d*array)
				square = l.add(square, l.mul(l.mul(slope, slope), l.splat(column, unsafe.Offsetof(aColumn.Squares)+4+4*d)))
			}
			root, half := l.each(m.root, square, square), l.mul(square, l.constant(0.5))
			for range 2 {
				product := l.mul(l.mul(half, root), root)
				root = l.mul(root, l.sub(l.constant(1.5), product))
			}
			l.store(rays, unsafe.Offsetof(aRays.Length), l.mul(l.mul(square, root), l.load(present, 0)))
		}, rows, present, rays)
	})
}

func generateCross(l lockstep) {
	m := l.m
	m.function("cross", "(taps *Taps, rays *Rays, plane *Plane, depth float32, n int)", func() {
		taps, rays, plane, depth := m.pointer("taps"), m.pointer("rays"), m.pointer("plane"), m.parameter("depth")
		position := func(d uintptr) values {
			along := l.mul(values{depth}, l.load(rays, unsafe.Offsetof(aRays.Slope)+4*general.Block*d))
			return l.add(along, l.load(rays, unsafe.Offsetof(aRays.Origin)+4*general.Block*d))
		}
		l.loop(m.scaled(m.count("n"), 4), func() {
			l.setColumn(taps, plane, position(0), func() values { return l.load(rays, unsafe.Offsetof(aRays.Length)) })
			l.setRow(taps, taps, plane, position(1))
		}, taps, rays)
	})
}

// transposeQuads transposes each four lanes of four vectors.
func transposeQuads(m generalMachine, q [4]value) [4]value {
	a, b, c, d := m.zip(q[0], q[2], false), m.zip(q[1], q[3], false), m.zip(q[0], q[2], true), m.zip(q[1], q[3], true)
	return [4]value{m.zip(a, b, false), m.zip(a, b, true), m.zip(c, d, false), m.zip(c, d, true)}
}

func generateQuads(l lockstep) {
	const index, left, right, down = int(unsafe.Offsetof(aTaps.Index)), int(unsafe.Offsetof(aTaps.Left)), int(unsafe.Offsetof(aTaps.Right)), int(unsafe.Offsetof(aTaps.Down))
	m := l.m
	m.function("interpolate", "(sums, samples []float32, taps, weights *Taps, ahead int)", func() {
		sums, samples, taps, weights := m.base("sums"), m.base("samples"), m.pointer("taps"), m.pointer("weights")
		later := m.sum(samples, m.scaled(m.count("ahead"), 8))
		l.loop(m.scaled(m.length("sums"), 4), func() {
			m.prefetchQuad(later, taps, index)
			near, a, b := transposeQuads(m, m.loadQuads(samples, taps, index)), m.load(weights, left), m.load(weights, right)
			upper, lower := m.add(m.mul(near[0], a), m.mul(near[2], b)), m.add(m.mul(near[1], a), m.mul(near[3], b))
			m.store(sums, 0, m.add(m.add(upper, m.mul(m.sub(lower, upper), m.load(taps, down))), m.load(sums, 0)))
		}, sums, taps, weights)
	})
	m.function("scatter", "(cells, values []float32, taps *Taps)", func() {
		cells, rays, taps := m.base("cells"), m.base("values"), m.pointer("taps")
		l.loop(m.scaled(m.length("values"), 4), func() {
			whole, a, b := m.load(rays, 0), m.load(taps, left), m.load(taps, right)
			lower := m.mul(whole, m.load(taps, down))
			upper := m.sub(whole, lower)
			m.addQuads(cells, taps, index, transposeQuads(m, [4]value{m.mul(upper, a), m.mul(lower, a), m.mul(upper, b), m.mul(lower, b)}))
		}, rays, taps)
	})
}
