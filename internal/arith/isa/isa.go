// Package isa holds the instruction sets that the processor has, and chooses the inner loops by them.
// No other package asks the processor.
package isa

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Features is some instruction sets. With none, everything runs in plain Go.
type Features uint8

// The instruction sets for which there is assembly.
const (
	NEON Features = 1 << iota
	AVX2
	FMA
	AVX512 // its parts F, BW, DQ and VL
	VNNI

	combinations = 1 << iota
)

// Has reports whether f includes all of other.
func (f Features) Has(other Features) bool { return f&other == other }

// kernel is a value of --kernel. A processor runs it if it has the first features, and it uses no more than the second.
type kernel struct {
	name        string
	needs, uses Features
}

// kernels has the fastest first. Some virtual machines offer AVX2 without FMA.
var kernels = []kernel{
	{"avx512vnni", AVX2 | FMA | AVX512 | VNNI, AVX2 | FMA | AVX512 | VNNI},
	{"avx512", AVX2 | FMA | AVX512, AVX2 | FMA | AVX512},
	{"avx2", AVX2, AVX2 | FMA},
	{"neon", NEON, NEON},
	{"generic", 0, 0},
}

// Names returns the names of the kernels of every processor, the fastest first.
func Names() (names []string) {
	for _, k := range kernels {
		names = append(names, k.name)
	}
	return names
}

// String names the fastest kernel that the features run.
func (f Features) String() string {
	return kernels[slices.IndexFunc(kernels, func(k kernel) bool { return f.Has(k.needs) })].name
}

// Kernels returns the features that each kernel which this processor runs uses, the fastest first.
func Kernels() []Features { return host.kernels() }

func (f Features) kernels() (all []Features) {
	for _, k := range kernels {
		if f.Has(k.needs) {
			all = append(all, f&k.uses)
		}
	}
	return all
}

// Named returns the features of a kernel, if this processor runs it.
func Named(name string) (Features, bool) {
	for _, f := range Kernels() {
		if f.String() == name {
			return f, true
		}
	}
	return 0, false
}

var fastest = Kernels()[0]

var limits struct {
	sync.Mutex
	held      []Features
	forbidden atomic.Uint32
}

// Allowed returns the features of the fastest kernel, less those that a [Limit] rules out.
func Allowed() Features { return fastest &^ Features(limits.forbidden.Load()) }

// Limit keeps the loops that belong to no backend, such as transposes and corrections, to a kernel's features
// until lift is called. It holds for the whole process, where it can change speeds but never a result.
// A name that is no kernel of this processor limits nothing.
func Limit(name string) (lift func()) {
	f, found := Named(name)
	if !found {
		return func() {}
	}
	change := func(edit func(held []Features) []Features) {
		limits.Lock()
		defer limits.Unlock()
		limits.held = edit(limits.held)
		var forbidden Features
		for _, held := range limits.held {
			forbidden |= ^held
		}
		limits.forbidden.Store(uint32(forbidden))
	}
	change(func(held []Features) []Features { return append(held, f) })
	return sync.OnceFunc(func() {
		change(func(held []Features) []Features {
			i := slices.Index(held, f)
			return slices.Delete(held, i, i+1)
		})
	})
}

// Table has a package's loops for every combination of features.
type Table[T any] [combinations]*T

// NewTable returns a table that has only the loops in plain Go.
func NewTable[T any](generic *T) *Table[T] {
	t := new(Table[T])
	t.Add(0, generic)
	return t
}

// Add makes some loops the choice wherever the features that they need are there. Faster ones are added later.
func (t *Table[T]) Add(needs Features, loops *T) {
	for f := range Features(combinations) {
		if f.Has(needs) {
			t[f] = loops
		}
	}
}

// For returns the fastest loops that need no more than some features.
func (t *Table[T]) For(f Features) *T { return t[f] }
