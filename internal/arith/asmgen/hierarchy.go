package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tomogl/tomogl/internal/arith/hierarchy"
)

// mergeMachine is what the loops of package hierarchy need.
type mergeMachine interface {
	rayMachine
	pointer(name string) register
	count(name string) register
	prefetch(address register, offset int)
	retreat(r, bytes register)
	// plus returns an address for one load or store, which must come before any other.
	plus(address, bytes register) register
}

func (m x86) retreat(r, bytes register)   { build.SUBQ(bytes.(reg.Register), r.(reg.Register)) }
func (m *neon) retreat(r, bytes register) { m.line("SUB %s, %s", bytes, r) }

func (m x86) plus(address, bytes register) register {
	return indexed(at(address, 0).Idx(bytes.(reg.Register), 1))
}

func (m *neon) plus(address, bytes register) register {
	m.line("ADD %s, %s, R%d", bytes, address, scratchR)
	return "R0"
}

// generateHierarchy writes the functions of package hierarchy.
func generateHierarchy(avx2, _ x86, arm *neon) {
	for _, m := range []mergeMachine{avx2, arm} {
		// factors keeps an array's, in the slots from the first on.
		factors := func(p register, n, first int) (kept []func() value) {
			for i := range n {
				kept = append(kept, m.keep(m.splat(p, 4*i), first+i))
			}
			return kept
		}
		shifted := func(taps []func() value, sample func(i int) value) value {
			sum := m.mul(taps[0](), sample(0))
			for i := 1; i < len(taps); i++ {
				sum = m.add(sum, m.mul(taps[i](), sample(i)))
			}
			return sum
		}
		m.function("down", "(dst, src []float32, taps *[6]float32, rows, pitch, srcPitch, ahead int)", func() {
			taps, dst, src := factors(m.pointer("taps"), hierarchy.RowTaps, 0), m.base("dst"), m.base("src")
			rows, gap, skip := m.scaled(m.count("rows"), 4), m.scaled(m.count("pitch"), 4), m.scaled(m.count("srcPitch"), 4)
			ahead := m.scaled(m.count("ahead"), 4)
			m.retreat(gap, rows)
			m.retreat(skip, rows)
			m.while(dst, m.sum(dst, m.scaled(m.length("dst"), 4)), func() {
				m.while(dst, m.sum(dst, rows), func() {
					m.prefetch(m.plus(src, ahead), 0)
					m.store(dst, 0, shifted(taps, func(i int) value { return m.operand(src, 4*i) }))
					m.advance(dst, m.bytes())
					m.advance(src, m.bytes())
				})
				m.advanceBy(dst, gap)
				m.advanceBy(src, skip)
			})
		})
		for _, n := range []int{hierarchy.Shares, 1} {
			m.function(fmt.Sprint("across", n), "(merged, src, shares []float32, taps *[4]float32, pitch, viewPitch int)", func() {
				taps, shares := factors(m.pointer("taps"), hierarchy.ColumnTaps, 0), factors(m.base("shares"), n, hierarchy.ColumnTaps)
				multiples := func(name string, n int) []register {
					bytes := []register{nil, m.scaled(m.count(name), 4)}
					for len(bytes) < n {
						bytes = append(bytes, m.sum(bytes[len(bytes)-1], bytes[1]))
					}
					return bytes
				}
				place := func(address, bytes register) register {
					if bytes == nil {
						return address
					}
					return m.plus(address, bytes)
				}
				columns, views := multiples("pitch", hierarchy.ColumnTaps), multiples("viewPitch", n)
				merged, src, end := m.base("merged"), m.base("src"), m.scaled(m.length("src"), 4)
				m.advanceBy(end, src)
				m.retreat(end, columns[hierarchy.ColumnTaps-1])
				m.while(src, end, func() {
					sample := shifted(taps, func(i int) value { return m.operand(place(src, columns[i]), 0) })
					for j, share := range shares {
						sum := m.add(m.mul(sample, share()), m.operand(place(merged, views[j]), 0))
						m.store(place(merged, views[j]), 0, sum)
					}
					m.advance(src, m.bytes())
					m.advance(merged, m.bytes())
				})
			})
		}
	}
}
