package rays

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// A parallel beam has a faster way. Rays that are one pixel apart along the lines all have the same two weights
// on a line, so a view is a sum of shifted lines, and a line of a backprojection is a sum of shifted views.
// These sheared views are then sharpened, and stretched to the detector's columns.
//
// In a wide slice the sums are made as package linogram makes them: a shift is a phase in a line's spectrum. That has none
// of the blur of interpolating, so those views are not sharpened.

const (
	// Grain divides the length of what Combine takes.
	Grain = 32
	// Run is the most that Combine keeps in registers.
	Run = 192
	// ShiftBits is the number of fraction bits in a shift.
	ShiftBits = 8
	// sharpening takes from each neighbour what linear interpolation gives it on average, so that
	// the stretch blurs nothing.
	sharpening = 1.0 / 12
	// Pad is the number of zeros before and after a view that is stretched.
	Pad = 3 * vector.Lanes
)

// ShearedView has the constants of one view.
type ShearedView struct {
	View int32
	// Sharpen has the weights of a sheared sample and of each neighbour, times the rays' path from line to line.
	Sharpen [2]float32
	// ToColumns takes a padded sheared view to the detector, and ToSheared is its transpose.
	ToColumns, ToSheared Stretch
}

// Shear has the tables of a parallel beam.
type Shear struct {
	// Views has those of the half Rows, and from First on those of Columns.
	Views []ShearedView
	First int
	// Seen has the samples of each sheared view that have to do with the detector, from and up to.
	Seen [][2]int
	// Sample i of a sheared view takes from a line at i plus its shift in Forward, in (view, line) order.
	// Place i of a line takes from a sheared view at i plus its shift in Back, in (line, view) order.
	Forward, Back []int32
	// Linogram takes the place of Seen and the shifts if [Spec.Fourier] is set. Views then has the scan's order.
	Linogram *linogram.Tables
}

// Sheared returns the length of a sheared view, and its sample that crosses the middle line at place 0.
func (s *Spec) Sheared() (length, first int) {
	if s.Fourier {
		length, _ = linogram.Lengths(s.Side, s.Round)
		return length, length/2 - s.Side/2
	}
	first = int(float64(s.radius()*math.Sqrt2)) - s.Side/2 + vector.Lanes + 4
	return (s.Side + 2*first + 2*Grain) &^ (Grain - 1), first
}

func newShear(s *Spec) *Shear {
	length, first := s.Sheared()
	middle := float64(float64(s.Side-1) / 2)
	var halves [2][]ShearedView
	slopes := make([]float64, len(s.Angles))
	for view, angle := range s.Angles {
		// One place further along a line is so many columns further on the detector, and one line further so many.
		sin, cos := exact.Sincos(angle)
		half, along, across := Rows, cos, -sin
		if math.Abs(sin) > math.Abs(cos) {
			half, along, across = Columns, across, along
		}
		slopes[view] = -across / along
		reach, axis, gain, beside := math.Abs(along), middle+float64(first), 1.0, -sharpening
		if s.Fourier { // whose middle line is a whole one. Untangling doubles a signal, and the transforms multiply it by their length
			axis, half = axis+float64((float64(s.Side/2)-middle)*slopes[view]), Rows
			gain, beside = 1/float64(2*length), 0
		}
		halves[half] = append(halves[half], ShearedView{
			View: int32(view), Sharpen: [2]float32{float32(gain * (1 - 2*beside) / reach), float32(gain * beside / reach)},
			ToColumns: newStretch(s.Center, 1/along, axis, 1, length), ToSheared: newStretch(axis, along, s.Center, reach, s.Columns),
		})
	}
	if s.Fourier {
		return &Shear{Views: halves[Rows], Linogram: linogram.NewUnfiltered(s.Angles, s.Side, s.Round)}
	}
	t := &Shear{Views: append(halves[Rows], halves[Columns]...), First: len(halves[Rows])}
	t.Forward, t.Back = make([]int32, len(t.Views)*s.Side), make([]int32, len(t.Views)*s.Side)
	for i, v := range t.Views {
		const beside = 4 // for the stretch and the sharpening
		end := func(column int) int {
			return int(float32((float32(column)-v.ToColumns.From)*v.ToColumns.Step)+v.ToColumns.To) - Pad
		}
		a, b := end(0), end(s.Columns-1)
		t.Seen = append(t.Seen, [2]int{max(min(a, b)-beside, 0), min(max(a, b)+beside+1, length-Grain)})
		for line := range s.Side {
			shift := int32(math.Round(math.Ldexp(float64((float64(line)-middle)*slopes[v.View]), ShiftBits))) - int32(first)<<ShiftBits
			t.Forward[i*s.Side+line], t.Back[line*len(t.Views)+i] = shift, -shift
		}
	}
	return t
}

// newStretch returns the stretch of n padded samples that has the place to at the sample from, with a triangle
// that reaches at most one sample to each side.
func newStretch(from, step, to, reach float64, n int) Stretch {
	s := Stretch{
		From: float32(from), Step: float32(step), To: float32(to + Pad + 1 - reach), High: float32(Pad + n),
		Lead: float32(reach - 1), Narrow: float32(1 / reach), Taps: 2,
	}
	if step < 0 {
		s.Lowest = vector.Lanes - 1
	}
	return s
}

// Half returns the indices in Views of one half.
func (t *Shear) Half(half int) (from, to int) {
	if half == Rows {
		return 0, t.First
	}
	return t.First, len(t.Views)
}

// weights has those of each fraction of a shift.
var weights = func() (all [1 << ShiftBits][2]float32) {
	for i := range all {
		all[i] = Weights(int32(i) << (PositionBits - ShiftBits))
	}
	return all
}()

// Combine adds some lines of short samples, which are pitch apart, to two lines of sums: each shifted, and times its
// first weight to the first sums and its second weight to the second. The sums start at the sample at of the first line.
// The interpolation at a place is then its first sum plus the next place's second.
func (s *Set) Combine(first, second, lines []float32, shifts []int32, at, pitch int) {
	s.combine(first, second, lines, shifts, weights[:], at, pitch)
}

func combineGo(first, second, lines []float32, shifts []int32, weights [][2]float32, at, pitch int) {
	second = second[:len(first)]
	for i, shift := range shifts {
		w := weights[uint8(shift)]
		for k, sample := range lines[at+i*pitch+int(shift>>ShiftBits):][:len(first)] {
			first[k] += float32(w[0] * sample)
			second[k] += float32(w[1] * sample)
		}
	}
}
