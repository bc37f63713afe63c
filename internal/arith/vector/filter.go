package vector

import "math"

// The twins of these functions are in shaders/glsl: pad.comp, butterfly.glsl,
// peaks.comp and quantise.glsl.

// Lanes is the number of complex signals that are filtered together.
const Lanes = 16

// Point is one point of each signal: the real parts, then the imaginary parts.
// Two real rows share a signal, so a point also is one column of 2*Lanes rows.
type Point [2 * Lanes]float32

// Samples is a quantised Point.
type Samples [2 * Lanes]int16

// Twiddle holds the first three powers of a root of unity, as real and imaginary parts.
type Twiddle [3][2]float32

// value is a complex number. Go's complex64 multiplies in float64, which no GPU does.
type value struct{ re, im float32 }

func (p *Point) get(lane int) value    { return value{p[lane], p[Lanes+lane]} }
func (p *Point) set(lane int, v value) { p[lane], p[Lanes+lane] = v.re, v.im }

func (a value) plus(b value) value   { return value{a.re + b.re, a.im + b.im} }
func (a value) minus(b value) value  { return value{a.re - b.re, a.im - b.im} }
func (a value) plusI(b value) value  { return value{a.re - b.im, a.im + b.re} }
func (a value) minusI(b value) value { return value{a.re + b.im, a.im - b.re} }

func (a value) times(w [2]float32) value {
	return value{float32(a.re*w[0]) - float32(a.im*w[1]), float32(a.im*w[0]) + float32(a.re*w[1])}
}

func (a value) timesConjugate(w [2]float32) value {
	return value{float32(a.re*w[0]) + float32(a.im*w[1]), float32(a.im*w[0]) - float32(a.re*w[1])}
}

// differenceGo replaces each point but the first by its leaky difference from
// the one before it.
func differenceGo(points []Point, leak float32) {
	for k := len(points) - 1; k > 0; k-- {
		here := &points[k]
		for lane, previous := range &points[k-1] {
			here[lane] = (here[lane] - previous) + float32(leak*previous)
		}
	}
}

// forwardGo runs a radix-4 stage on each run of 4*len(twiddles) points.
func forwardGo(points []Point, twiddles []Twiddle) {
	q := len(twiddles)
	for at := 0; at < len(points); at += 4 * q {
		for j, w := range twiddles {
			p0, p1, p2, p3 := &points[at+j], &points[at+j+q], &points[at+j+2*q], &points[at+j+3*q]
			for lane := range Lanes {
				a, b, c, d := p0.get(lane), p1.get(lane), p2.get(lane), p3.get(lane)
				t0, t1, t2, t3 := a.plus(c), a.minus(c), b.plus(d), b.minus(d)
				p0.set(lane, t0.plus(t2))
				p1.set(lane, t0.minus(t2).times(w[1]))
				p2.set(lane, t1.minusI(t3).times(w[0]))
				p3.set(lane, t1.plusI(t3).times(w[2]))
			}
		}
	}
}

// inverseGo undoes forwardGo, but for a factor of 4.
func inverseGo(points []Point, twiddles []Twiddle) {
	q := len(twiddles)
	for at := 0; at < len(points); at += 4 * q {
		for j, w := range twiddles {
			p0, p1, p2, p3 := &points[at+j], &points[at+j+q], &points[at+j+2*q], &points[at+j+3*q]
			for lane := range Lanes {
				a, b := p0.get(lane), p1.get(lane).timesConjugate(w[1])
				c, d := p2.get(lane).timesConjugate(w[0]), p3.get(lane).timesConjugate(w[2])
				t0, t2, t1, t3 := a.plus(b), a.minus(b), c.plus(d), c.minus(d)
				p0.set(lane, t0.plus(t1))
				p1.set(lane, t2.plusI(t3))
				p2.set(lane, t0.minus(t1))
				p3.set(lane, t2.minusI(t3))
			}
		}
	}
}

// pairsGo is the radix-2 stage on neighbouring points, in either direction.
func pairsGo(points []Point) {
	for k := 0; k < len(points); k += 2 {
		a, b := &points[k], &points[k+1]
		for lane := range a {
			a[lane], b[lane] = a[lane]+b[lane], a[lane]-b[lane]
		}
	}
}

// multiplyGo multiplies each point by its complex gain.
func multiplyGo(points []Point, response []float32) {
	for k := range points {
		point, gain := &points[k], [2]float32(response[2*k:])
		for lane := range Lanes {
			point.set(lane, point.get(lane).times(gain))
		}
	}
}

// largestGo raises largest to the greatest magnitude in each row.
func largestGo(largest *Point, points []Point) {
	for k := range points {
		for lane, x := range &points[k] {
			if magnitude := math.Float32frombits(math.Float32bits(x) &^ (1 << 31)); magnitude > largest[lane] {
				largest[lane] = magnitude
			}
		}
	}
}

// quantiseGo scales, dithers and rounds to the nearest integer, ties to even.
func quantiseGo(dst []Samples, points []Point, scale, dither *Point) {
	const rounder = 0x1.8p23 // a sum with it has no fraction bits left
	for k := range points {
		for lane, x := range &points[k] {
			scaled := float32(x*scale[lane]) + dither[lane]
			dst[k][lane] = int16(math.Float32bits(scaled + rounder))
		}
	}
}
