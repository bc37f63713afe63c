package main

import (
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// linogramMachine is what the loops of package linogram need besides a machine.
type linogramMachine interface {
	machine
	// index loads an int32 that is not negative.
	index(address register, offset int) register
	prefetch(address register, offset int)
	generateResample()
}

const (
	resampleSignature = "(dst, line []float32, position, step int, weight float32)"
	spreadSignature   = "(grids, spectra []float32, spokes [][3]int32, taps [][4]float32, pitch, first, origin int)"
	// interpolateSignature is that of its transpose.
	interpolateSignature = "(spectra, grids []float32, spokes [][3]int32, taps [][4]float32, pitch, first, origin int)"
	spokeBytes           = 12
	// termBytes is the distance from a view's term to that of the next frequency.
	termBytes = 2 * pointBytes
	// A position on a grid, moved by tapShift and masked by tapMask, is the offset of its taps.
	tapShift, tapMask = linogram.SlopeBits - linogram.FractionBits - 4, (1<<linogram.FractionBits - 1) << 4
)

// generateLinogram writes the functions of package linogram.
func generateLinogram(avx2, avx512 x86, arm *neon) {
	for _, m := range []linogramMachine{avx2, avx512, arm} {
		m.generateResample()
		generateThirds(complexMachine{m})
		generateTangles(m)
		generateFinish(m)
	}
	avx2.generateSpread()
	arm.generateSpread()
	avx2.generateInterpolate()
	arm.generateInterpolate()
}

func (m complexMachine) scale(a number, x value) number {
	return number{m.mul(a.re, x), m.mul(a.im, x)}
}

// triangle stores the sum of three points in the first, and returns the rest of what linogram's triangle does.
func (m complexMachine) triangle(first register, at int, b, c number, twiddle register) (middle, side number) {
	const sixty = 16 // its offset in a twiddle
	both, apart := m.plus(b, c), m.minus(b, c)
	a := m.get(first, at)
	m.set(first, at, m.plus(a, both))
	middle = m.minus(a, m.scale(both, m.splat(twiddle, sixty)))
	return middle, m.scale(apart, m.splat(twiddle, sixty+4))
}

func generateThirds(m complexMachine) {
	stage := func(name string, butterfly func(p [3]register, at int, twiddle register)) {
		m.function(name, "(points []Point, twiddles []Twiddle)", func() {
			third, twiddle := m.scaled(m.length("twiddles"), pointBytes), m.base("twiddles")
			p := [3]register{m.base("points")}
			p[1] = m.sum(p[0], third)
			p[2] = m.sum(p[1], third)
			m.while(p[0], m.sum(p[0], third), func() {
				m.each(pointBytes/2, func(at int) { butterfly(p, at, twiddle) })
				for _, r := range p {
					m.advance(r, pointBytes)
				}
				m.advance(twiddle, twiddleBytes)
			})
		})
	}
	stage("forwardThirds", func(p [3]register, at int, twiddle register) {
		middle, side := m.triangle(p[0], at, m.get(p[1], at), m.get(p[2], at), twiddle)
		y1, y2 := m.minusI(middle, side), m.plusI(middle, side)
		m.set(p[1], at, m.times(y1, twiddle, 0))
		m.set(p[2], at, m.times(y2, twiddle, 1))
	})
	stage("inverseThirds", func(p [3]register, at int, twiddle register) {
		b, c := m.timesConjugate(m.get(p[1], at), twiddle, 0), m.timesConjugate(m.get(p[2], at), twiddle, 1)
		middle, side := m.triangle(p[0], at, b, c, twiddle)
		m.set(p[1], at, m.plusI(middle, side))
		m.set(p[2], at, m.minusI(middle, side))
	})
}

func generateTangles(target linogramMachine) {
	const mirrorBytes, half = 8, pointBytes / 2
	m := complexMachine{target}
	// mirrors loops over the pairs of points, and moves the tile on by stride for each.
	mirrors := func(stride int, body func(tile, plus, minus register)) {
		tile, points := m.base("tile"), m.base("points")
		walk(m, "mirrors", mirrorBytes, mirrorBytes, func(mirror register) {
			var p [2]register
			for i := range p {
				p[i] = m.scaled(target.index(mirror, 4*i), pointBytes)
				m.advanceBy(p[i], points)
			}
			body(tile, p[0], p[1])
			m.advance(tile, stride)
		})
	}
	m.function("untangle", "(tile, points []Point, mirrors [][2]int32)", func() {
		mirrors(2*pointBytes, func(tile, plus, minus register) {
			m.each(half, func(at int) {
				a, b := m.get(plus, at), m.get(minus, at)
				m.set(tile, at, number{m.add(a.re, b.re), m.sub(a.im, b.im)})
				m.set(tile, pointBytes+at, number{m.add(a.im, b.im), m.sub(b.re, a.re)})
			})
		})
	})
	m.function("untangleLines", "(tile, points []Point, mirrors [][2]int32, scales []float32)", func() {
		scales := m.base("scales")
		mirrors(pointBytes, func(tile, plus, minus register) {
			line := func(at int, n number) {
				n = m.scale(n, m.load(scales, at))
				m.store(tile, at, n.re)
				m.store(tile, vector.Lanes*pointBytes+at, n.im)
			}
			m.each(half, func(at int) {
				z, w := m.get(plus, at), m.get(minus, at)
				line(at, number{m.add(z.re, w.re), m.sub(z.im, w.im)})
				line(half+at, number{m.add(z.im, w.im), m.sub(w.re, z.re)})
			})
		})
	})
	m.function("tangle", "(points, tile []Point, mirrors [][2]int32, scales []float32)", func() {
		scales := m.base("scales")
		mirrors(pointBytes, func(tile, plus, minus register) {
			line := func(at int) number {
				return m.scale(number{m.load(tile, at), m.load(tile, vector.Lanes*pointBytes+at)}, m.load(scales, at))
			}
			for _, at := range []int{0, half} { // the next band's tile follows
				target.prefetch(tile, linogram.Block*pointBytes+at)
				target.prefetch(tile, (linogram.Block+vector.Lanes)*pointBytes+at)
			}
			m.each(half, func(at int) {
				a, b := line(at), line(half+at)
				m.set(plus, at, m.plusI(a, b))
				m.set(minus, at, number{m.add(a.re, b.im), m.sub(b.re, a.im)})
			})
		})
	})
}

func generateFinish(m machine) {
	m.function("finish", "(dst, src []float32, constants [][2]float32)", func() {
		src, constants := m.base("src"), m.base("constants")
		rounder, gain := m.splat(constants, 0), m.splat(constants, 4)
		walk(m, "dst", 4, m.bytes(), func(dst register) {
			sum := m.add(m.load(dst, 0), m.load(src, 0))
			m.store(dst, 0, m.mul(m.sub(m.add(sum, rounder), rounder), gain))
			m.advance(src, m.bytes())
		})
	})
}

// spline is the arithmetic of resampleGo on three neighbouring samples.
func spline(m machine, near [3]value, fraction, weight value) value {
	rise := m.sub(near[1], near[0])
	bend := m.sub(m.sub(near[2], near[1]), rise)
	slope := m.add(m.add(rise, rise), m.mul(fraction, bend))
	return m.mul(m.add(m.add(near[0], near[1]), m.mul(fraction, slope)), weight)
}
