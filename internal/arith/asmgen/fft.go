package main

import "github.com/tomogl/tomogl/internal/arith/vector"

// register holds an integer or an address, and value a vector of float32. Each
// machine has its own types for them.
type (
	register any
	value    any
)

// machine is what the FFT's loops need of an instruction set, so that their
// arithmetic is written once for all of them.
type machine interface {
	// function writes a function, whose name gets the instruction set's suffix.
	function(name, signature string, body func())
	bytes() int // in a vector

	base(slice string) register
	length(slice string) register
	parameter(name string) value // a float32, in every lane

	scaled(r register, factor int) register
	sum(a, b register) register
	advance(r register, bytes int)
	advanceBy(r, bytes register)
	// while repeats body as long as a is below b.
	while(a, b register, body func())

	load(address register, offset int) value
	splat(address register, offset int) value
	store(address register, offset int, v value)
	add(a, b value) value
	sub(a, b value) value
	mul(a, b value) value
}

const (
	pointBytes   = 8 * vector.Lanes
	twiddleBytes = 24
)

// number is a vector of complex numbers.
type number struct{ re, im value }

// complexMachine repeats the methods of the type value in vector/filter.go.
type complexMachine struct{ machine }

func (m complexMachine) get(p register, at int) number {
	return number{m.load(p, at), m.load(p, at+pointBytes/2)}
}

func (m complexMachine) set(p register, at int, n number) {
	m.store(p, at, n.re)
	m.store(p, at+pointBytes/2, n.im)
}

func (m complexMachine) plus(a, b number) number { return number{m.add(a.re, b.re), m.add(a.im, b.im)} }
func (m complexMachine) minus(a, b number) number {
	return number{m.sub(a.re, b.re), m.sub(a.im, b.im)}
}
func (m complexMachine) plusI(a, b number) number {
	return number{m.sub(a.re, b.im), m.add(a.im, b.re)}
}
func (m complexMachine) minusI(a, b number) number {
	return number{m.add(a.re, b.im), m.sub(a.im, b.re)}
}

// times multiplies by element i of the complex numbers at table.
func (m complexMachine) times(a number, table register, i int) number {
	re, im := m.splat(table, 8*i), m.splat(table, 8*i+4)
	return number{m.sub(m.mul(a.re, re), m.mul(a.im, im)), m.add(m.mul(a.im, re), m.mul(a.re, im))}
}

func (m complexMachine) timesConjugate(a number, table register, i int) number {
	re, im := m.splat(table, 8*i), m.splat(table, 8*i+4)
	return number{m.add(m.mul(a.re, re), m.mul(a.im, im)), m.sub(m.mul(a.im, re), m.mul(a.re, im))}
}

// points returns the addresses of the first point and of the end.
func (m complexMachine) points() (first, end register) {
	first = m.base("points")
	return first, m.sum(first, m.scaled(m.length("points"), pointBytes))
}

// each calls do with the offset of every vector in that many bytes.
func (m complexMachine) each(bytes int, do func(at int)) {
	for at := 0; at < bytes; at += m.bytes() {
		do(at)
	}
}

// stage writes the loops of a radix-4 stage round a butterfly.
func (m complexMachine) stage(name string, butterfly func(p [4]register, at int, twiddle register)) {
	m.function(name, "(points []Point, twiddles []Twiddle)", func() {
		first, end := m.points()
		quarter := m.scaled(m.length("twiddles"), pointBytes)
		m.while(first, end, func() {
			p := [4]register{first}
			for i := 1; i < len(p); i++ {
				p[i] = m.sum(p[i-1], quarter)
			}
			twiddle, stop := m.base("twiddles"), m.sum(first, quarter)
			m.while(first, stop, func() {
				m.each(pointBytes/2, func(at int) { butterfly(p, at, twiddle) })
				for _, r := range p {
					m.advance(r, pointBytes)
				}
				m.advance(twiddle, twiddleBytes)
			})
			for range 3 {
				m.advanceBy(first, quarter)
			}
		})
	})
}

func (m complexMachine) forward(p [4]register, at int, twiddle register) {
	a, c := m.get(p[0], at), m.get(p[2], at)
	t0, t1 := m.plus(a, c), m.minus(a, c)
	b, d := m.get(p[1], at), m.get(p[3], at)
	t2, t3 := m.plus(b, d), m.minus(b, d)
	m.set(p[0], at, m.plus(t0, t2))
	y1, y2, y3 := m.minus(t0, t2), m.minusI(t1, t3), m.plusI(t1, t3)
	m.set(p[1], at, m.times(y1, twiddle, 1))
	m.set(p[2], at, m.times(y2, twiddle, 0))
	m.set(p[3], at, m.times(y3, twiddle, 2))
}

func (m complexMachine) inverse(p [4]register, at int, twiddle register) {
	c := m.timesConjugate(m.get(p[2], at), twiddle, 0)
	d := m.timesConjugate(m.get(p[3], at), twiddle, 2)
	t1, t3 := m.plus(c, d), m.minus(c, d)
	b, a := m.timesConjugate(m.get(p[1], at), twiddle, 1), m.get(p[0], at)
	t0, t2 := m.plus(a, b), m.minus(a, b)
	m.set(p[0], at, m.plus(t0, t1))
	m.set(p[2], at, m.minus(t0, t1))
	m.set(p[1], at, m.plusI(t2, t3))
	m.set(p[3], at, m.minusI(t2, t3))
}

// generateFFT writes the twins of the FFT's loops in vector/filter.go.
func generateFFT(target machine) {
	m := complexMachine{target}
	m.stage("forward", m.forward)
	m.stage("inverse", m.inverse)

	m.function("pairs", "(points []Point)", func() {
		p, end := m.points()
		m.while(p, end, func() {
			m.each(pointBytes, func(at int) {
				a, b := m.load(p, at), m.load(p, pointBytes+at)
				m.store(p, at, m.add(a, b))
				m.store(p, pointBytes+at, m.sub(a, b))
			})
			m.advance(p, 2*pointBytes)
		})
	})

	m.function("multiply", "(points []Point, response []float32)", func() {
		p, end := m.points()
		gain := m.base("response")
		m.while(p, end, func() {
			m.each(pointBytes/2, func(at int) { m.set(p, at, m.times(m.get(p, at), gain, 0)) })
			m.advance(p, pointBytes)
			m.advance(gain, 8)
		})
	})

	m.function("difference", "(points []Point, leak float32)", func() {
		first, p := m.points()
		leak := m.parameter("leak")
		m.advance(p, -pointBytes)
		m.while(first, p, func() {
			m.advance(p, -pointBytes)
			m.each(pointBytes, func(at int) {
				previous := m.load(p, at)
				m.store(p, pointBytes+at, m.add(m.sub(m.load(p, pointBytes+at), previous), m.mul(leak, previous)))
			})
		})
	})
}
