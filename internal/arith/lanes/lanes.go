// Package lanes holds the inner loops of the corrections. As in package vector,
// each has a plain Go version, which defines its result, and assembly twins that
// give the same bits.
package lanes

//go:generate go run -C ../asmgen -tags purego . ../lanes

import (
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// Point is 32 values, or 16 complex numbers.
type Point = vector.Point

// Keys are sorted in each lane apart. Their top three bits are 001, so they
// order alike as integers and as float64, for which every processor has a minimum.
type Keys [vector.Lanes]uint64

// KeyMark holds the top bits of every key.
const KeyMark = 1 << 61

// Exchange reads slots A and B, and writes their minimum to slot Low and their
// maximum to slot High, in that order.
type Exchange struct{ A, B, Low, High uint16 }

// Set is one implementation of every loop. A field is documented by the plain
// Go function that Generic has in it. The twins check no bounds.
type Set struct {
	ExchangeKeys   func(slots []Keys, program []Exchange)
	ExchangeValues func(slots []Point, program []Exchange)
	Transmit       func(points []Point, constants *[7]float32)
	Clamp          func(points []Point, bounds *[2]float32)
	Weigh          func(dst, a, b []Point, byLane *[16]float32)
	DecayUp        func(dst, src []Point, byLane *[16]float32, floor float32)
	DecayDown      func(dst, src []Point, byLane *[16]float32, floor float32)
	// These take whole multiples of vector.Lanes.
	addScaled func(dst, src []float32, weight float32)
	roughen   func(sums, excess, here, next, coming, leaving []float32, window float32)
	standOut  func(peaks *[16]float32, here, before, after []float32)
}

// Generic is the plain Go set.
var Generic = &Set{exchangeKeysGo, exchangeValuesGo, transmitGo, clampGo, weighGo, decayUpGo, decayDownGo, addScaledGo, roughenGo, standOutGo}

// Loops has the set for each processor.
var Loops = isa.NewTable(Generic)

// Best returns the fastest set that may be used.
func Best() *Set { return Loops.For(isa.Allowed()) }

func exchangeKeysGo(slots []Keys, program []Exchange) {
	for _, e := range program {
		a, b, low, high := &slots[e.A], &slots[e.B], &slots[e.Low], &slots[e.High]
		for lane := range a {
			low[lane], high[lane] = min(a[lane], b[lane]), max(a[lane], b[lane])
		}
	}
}

// exchangeValuesGo is for values without NaN and without -0, on which processors differ.
func exchangeValuesGo(slots []Point, program []Exchange) {
	for _, e := range program {
		a, b, low, high := &slots[e.A], &slots[e.B], &slots[e.Low], &slots[e.High]
		for lane := range a {
			low[lane], high[lane] = min(a[lane], b[lane]), max(a[lane], b[lane])
		}
	}
}

// weighGo adds to each complex number the sum of two others, times its lane's weight.
func weighGo(dst, a, b []Point, byLane *[16]float32) {
	for k := range dst {
		for i := range dst[k] {
			dst[k][i] += float32(byLane[i%vector.Lanes] * (a[k][i] + b[k][i]))
		}
	}
}

// decayUpGo is a recursive filter of the first order. It goes on from dst[0], so dst has one point more than src.
// The floor is added to each sample, and keeps a decay from reaching denormal numbers, which are slow.
func decayUpGo(dst, src []Point, byLane *[16]float32, floor float32) {
	for k := range src {
		for i, x := range &src[k] {
			dst[k+1][i] = (x + floor) + float32(byLane[i%vector.Lanes]*dst[k][i])
		}
	}
}

// decayDownGo is decayUpGo from the last point of dst to the first.
func decayDownGo(dst, src []Point, byLane *[16]float32, floor float32) {
	for k := len(src) - 1; k >= 0; k-- {
		for i, x := range &src[k] {
			dst[k][i] = (x + floor) + float32(byLane[i%vector.Lanes]*dst[k+1][i])
		}
	}
}

// Doublings is how often Transmit squares the exponential of a fraction of its argument.
const Doublings = 7

// Exponential is what Transmit takes as its constants: the scale of the
// argument, the Taylor series of (exp(t) - 1)/t from the highest power, and 2.
var Exponential = [7]float32{-1.0 / (1 << Doublings), 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1, 2}

// transmitGo replaces each x from -16 to 16 by exp(-x). The error is about 1e-7
// for positive x, which is what a float32 FFT adds anyway.
func transmitGo(points []Point, c *[7]float32) {
	for k := range points {
		for lane, x := range &points[k] {
			t, sum := float32(x*c[0]), c[1]
			for _, coefficient := range c[2:6] {
				sum = float32(sum*t) + coefficient
			}
			less := float32(sum * t) // the exponential less 1, which keeps its small digits
			for range Doublings {
				less = float32(less * (less + c[6]))
			}
			points[k][lane] = less + c[5]
		}
	}
}

// clampGo keeps values that are not NaN between two bounds that are not zero.
func clampGo(points []Point, bounds *[2]float32) {
	for k := range points {
		for lane, x := range &points[k] {
			points[k][lane] = min(max(x, bounds[0]), bounds[1])
		}
	}
}

// AddScaled adds weight times src to dst.
func (s *Set) AddScaled(dst, src []float32, weight float32) {
	whole := len(dst) &^ (vector.Lanes - 1)
	s.addScaled(dst[:whole], src[:whole], weight)
	addScaledGo(dst[whole:], src[whole:], weight)
}

func addScaledGo(dst, src []float32, weight float32) {
	for i := range dst {
		dst[i] += float32(weight * src[i])
	}
}

// Roughen takes one step along lines whose running sum over a window is compared with its middle line. Excess is the
// window's length times that line, less the sum. Its magnitude is added to sums, and then the middle moves from here to next.
func (s *Set) Roughen(sums, excess, here, next, coming, leaving []float32, window float32) {
	n := len(sums) &^ (vector.Lanes - 1)
	s.roughen(sums[:n], excess[:n], here[:n], next[:n], coming[:n], leaving[:n], window)
	roughenGo(sums[n:], excess[n:], here[n:], next[n:], coming[n:], leaving[n:], window)
}

func roughenGo(sums, excess, here, next, coming, leaving []float32, window float32) {
	for k := range sums {
		sums[k] += max(excess[k], -excess[k])
		excess[k] += float32(window*(next[k]-here[k])) - (coming[k] - leaving[k])
	}
}

// StandOut returns how far a line's samples lie above or below both those of two others, or 0.
// Place i has the most of the samples i, i+16, i+32 and so on. None may be NaN.
func (s *Set) StandOut(here, before, after []float32) (peaks [vector.Lanes]float32) {
	n := len(here) &^ (vector.Lanes - 1)
	s.standOut(&peaks, here[:n], before[:n], after[:n])
	standOutGo(&peaks, here[n:], before[n:], after[n:])
	return peaks
}

func standOutGo(peaks *[16]float32, here, before, after []float32) {
	for k, x := range here {
		peaks[k%vector.Lanes] = max(peaks[k%vector.Lanes], x-max(before[k], after[k]), min(before[k], after[k])-x)
	}
}
