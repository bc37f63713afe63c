// Package formula lets the iterative methods state their sample-by-sample arithmetic once. A processor runs a
// [Formula] on blocks that stay in its first-level cache, and a GPU compiles it, with the same bits.
package formula

//go:generate go run -C ../asmgen -tags purego . ../formula

import "slices"

const (
	// Rounder is added to whatever is stored, and taken off again. That leaves neither -0 nor anything
	// below 2^-60, so it does not show whether a GPU has flushed a denormal number on the way.
	Rounder = 0x1p-36
	// RootBits less half the bits of a number are those of its reciprocal square root, within 4%.
	RootBits = 0x5f3759df
	// Period is a multiple of the number of values of any constant.
	Period = 32
	// MostBuffers leaves one of the eight bindings that every GPU has for the constants.
	MostBuffers = 7
)

// Buffer names an array of float32 on some device.
type Buffer int

// Op is what a [Step] does.
type Op int

// The operations. Those from Add on have the results of the steps A and B as their operands.
const (
	Load     Op = iota // from Buffers[A], at Offsets[B] from the sample's own place
	Constant           // Constants[A]
	Add
	Sub
	Mul
	Min
	Max
	Root // a guess at the reciprocal square root of A
	ops
)

// Step is one operation, whose result has the step's index.
type Step struct {
	Op   Op
	A, B int
}

// Formula is done once for each sample of some buffers that are equally long. The zero value does nothing.
type Formula struct {
	Steps     []Step
	Buffers   []Buffer
	Offsets   []int
	Constants [][Period]float32
	// Stores follow all the steps.
	Stores []Store
}

// Store puts a step's result in Buffers[Buffer].
type Store struct{ Buffer, Step int }

// Value is a step's result.
type Value struct {
	f    *Formula
	step int
}

func (f *Formula) add(s Step) Value {
	f.Steps = append(f.Steps, s)
	return Value{f, len(f.Steps) - 1}
}

func (f *Formula) bind(b Buffer) int {
	if !slices.Contains(f.Buffers, b) {
		f.Buffers = append(f.Buffers, b)
	}
	return slices.Index(f.Buffers, b)
}

// Load returns a buffer's sample.
func (f *Formula) Load(b Buffer) Value { return f.Beside(b, 0) }

// Beside returns the sample that many places on, or 0 beyond the buffer's ends. The formula must not store in that buffer.
func (f *Formula) Beside(b Buffer, offset int) Value {
	f.Offsets = append(f.Offsets, offset)
	return f.add(Step{Load, f.bind(b), len(f.Offsets) - 1})
}

// Constant returns one number, or several that the samples take in turn.
func (f *Formula) Constant(values ...float32) Value {
	f.Constants = append(f.Constants, [Period]float32(slices.Repeat(values, Period/len(values))))
	return f.add(Step{Op: Constant, A: len(f.Constants) - 1})
}

// Store makes v the buffer's sample.
func (f *Formula) Store(b Buffer, v Value) {
	f.Stores = append(f.Stores, Store{f.bind(b), v.Plus(f.Constant(Rounder)).step})
}

// Plus returns v + w.
func (v Value) Plus(w Value) Value { return v.f.add(Step{Add, v.step, w.step}) }

// Minus returns v - w.
func (v Value) Minus(w Value) Value { return v.f.add(Step{Sub, v.step, w.step}) }

// Times returns v * w.
func (v Value) Times(w Value) Value { return v.f.add(Step{Mul, v.step, w.step}) }

// Scaled returns v times a constant.
func (v Value) Scaled(by ...float32) Value { return v.Times(v.f.Constant(by...)) }

// AtMost returns the lesser of v and w.
func (v Value) AtMost(w Value) Value { return v.f.add(Step{Min, v.step, w.step}) }

// AtLeast returns the greater of v and w.
func (v Value) AtLeast(w Value) Value { return v.f.add(Step{Max, v.step, w.step}) }

// OverRoot returns 1/sqrt(v) for a positive v, to five digits, by two Newton steps.
func (v Value) OverRoot() Value {
	r, half, more := v.f.add(Step{Root, v.step, v.step}), v.Scaled(0.5), v.f.Constant(1.5)
	for range 2 {
		r = r.Times(more.Minus(half.Times(r).Times(r)))
	}
	return r
}
