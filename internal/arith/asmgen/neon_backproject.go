package main

import (
	"fmt"

	"github.com/tomogl/tomogl/internal/arith/vector"
)

// For each 8 lanes, a window's column holds their 8 samples and then the next
// column's 8. Widening multiply-adds apply the weights 256-w and w to them.

const (
	neonUnit = 8
	// The vector registers of Add. A multiplier that is one element must be in the first 16.
	weightsV, dataV, spareV  = 0, 4, 8 // 4, 4 and 2 of them
	byteMaskV, fullWeightV   = 10, 11
	positionsV, cosV, sinV   = 12, 16, 20 // 4 each: one lane for each view
	heldV, heldVectors       = 24, 8
	viewVectors              = vector.Group / 4
	neonOffsets, neonWeights = 0, neonLocals / 2
)

func (m *neon) generateKernels() {
	for lanes := vector.MaxLanes; lanes >= neonUnit; lanes /= 2 {
		m.gather(lanes)
		m.addLanes(lanes)
	}
}

func (m *neon) gather(lanes int) {
	m.function(fmt.Sprint("gather", lanes), gatherSignature, func() {
		const stride = pointBytes / 2
		m.line("VDUP %s, V2.H8", m.integer("keep"))
		m.line("VMOVQ $0x0008000400020001, $0x0080004000200010, V3")
		m.line("VCMTST V3.H8, V2.H8, V2.H8")
		window, samples := m.base("window"), m.base("samples")
		m.while(samples, m.sum(samples, m.scaled(m.integer("columns"), stride)), func() {
			for i := range 2 {
				m.line("FMOVQ %d(%s), F%d", i*stride, samples, i)
				m.line("VAND V2.B16, V%d.B16, V%d.B16", i, i)
			}
			m.line("VST1 [V0.H8, V1.H8], (%s)", window)
			m.advance(samples, stride)
			m.advance(window, 4*lanes)
		})
	})
}

func (m *neon) addLanes(lanes int) {
	pixels := heldVectors * 4 / lanes
	m.function(fmt.Sprint("add", lanes), addSignature, func() {
		m.start()
		sums, windows, taps, bottom := m.base("sums"), m.base("windows"), m.newInteger(), m.newInteger()
		ahead := []string{m.integer("ahead"), m.integer("alsoAhead")}
		m.line("MOVD $taps-%d(SP), %s", neonLocals, taps)
		m.while(sums, m.sum(sums, m.scaled(m.length("sums"), 4)), func() {
			for _, p := range ahead[:max(1, lanes/vector.Lanes)] { // a strip's 64 columns cover a window's 96
				m.line("PRFM (%s), PLDL2KEEP", p)
				m.line("PRFM 64(%s), PLDL2KEEP", p)
				m.advance(p, 96)
			}
			m.line("ADD $%d, %s, %s", vector.StripRows*4*lanes, sums, bottom)
			m.while(sums, bottom, func() {
				for pixel := range pixels {
					m.taps(taps, pixel, lanes)
				}
				m.applyTaps(sums, windows, taps, lanes, pixels)
				m.advance(sums, 16*heldVectors)
			})
			for i := range viewVectors {
				m.line("VADD V%d.S4, V%d.S4, V%[2]d.S4", cosV+i, positionsV+i)
			}
		})
	})
}

// start loads the positions of the strip's first pixel, the sines, and in place
// of the cosines the way from below one column to the top of the next.
func (m *neon) start() {
	for i, name := range []string{"origin", "cos", "sin"} {
		r := positionsV + i*viewVectors
		m.line("VLD1 (%s), [V%d.S4, V%d.S4, V%d.S4, V%d.S4]", m.integer(name), r, r+1, r+2, r+3)
	}
	m.line("VDUP %s, V0.S4", m.integer("x"))
	m.line("VDUP %s, V1.S4", m.integer("y"))
	for i := range viewVectors {
		m.word("mla", 0x4ea09400, positionsV+i, cosV+i, 0)
		m.word("mls", 0x6ea09400, positionsV+i, sinV+i, 1)
		m.line("VSHL $%d, V%d.S4, V2.S4", log2(vector.StripRows), sinV+i)
		m.line("VADD V2.S4, V%d.S4, V%[1]d.S4", cosV+i)
	}
	for i, r := range []int{byteMaskV, fullWeightV} {
		m.line("MOVD $%d, R%d", 255+i, scratchR)
		m.line("VDUP R%d, V%d.S4", scratchR, r)
	}
	m.integers = firstR // none of those is needed again
}

// taps stores a pixel's offsets and weights in every view, and moves down a row.
func (m *neon) taps(taps string, pixel, lanes int) {
	const a, b = spareV, spareV + 1
	for i := range viewVectors {
		m.line("VUSHR $24, V%d.S4, V%d.S4", positionsV+i, a)
		m.line("VSHL $%d, V%d.S4, V%[2]d.S4", log2(4*lanes), a)
		m.line("FMOVQ F%d, %d(%s)", a, neonOffsets+pixel*viewsBytes+16*i, taps)
		m.line("VUSHR $16, V%d.S4, V%d.S4", positionsV+i, a)
		m.line("VAND V%d.B16, V%d.B16, V%[2]d.B16", byteMaskV, a)
		m.line("VSUB V%d.S4, V%d.S4, V%d.S4", a, fullWeightV, b)
		m.line("VSLI $16, V%d.S4, V%d.S4", a, b)
		m.line("FMOVQ F%d, %d(%s)", b, neonWeights+pixel*viewsBytes+16*i, taps)
		m.line("VSUB V%d.S4, V%d.S4, V%[2]d.S4", sinV+i, positionsV+i)
	}
}

// applyTaps adds a group of views to as many pixels as fill the held registers.
func (m *neon) applyTaps(sums, windows register, taps string, lanes, pixels int) {
	for i := range heldVectors {
		m.line("FMOVQ %d(%s), F%d", 16*i, sums, heldV+i)
	}
	window, data := m.newInteger(), 0
	m.line("MOVD %s, %s", windows, window)
	for view := range vector.Group {
		for pixel := range pixels {
			if view%4 == 0 {
				m.line("FMOVQ %d(%s), F%d", neonWeights+pixel*viewsBytes+4*view, taps, weightsV+pixel)
			}
			m.line("MOVWU %d(%s), R%d", neonOffsets+pixel*viewsBytes+4*view, taps, scratchR)
			m.line("ADD %s, R%d", window, scratchR)
			for unit := range lanes / neonUnit {
				m.line("FLDPQ %d(R%d), (F%d, F%d)", 32*unit, scratchR, dataV+data, dataV+data+1)
				for next := range 2 {
					for upper := range 2 {
						m.smlal(upper, heldV+pixel*lanes/4+2*unit+upper, dataV+data+next, weightsV+pixel, view%4*2+next)
					}
				}
				data ^= 2
			}
		}
		m.advance(window, vector.Window*4*lanes)
	}
	for i := range heldVectors {
		m.line("FMOVQ F%d, %d(%s)", heldV+i, 16*i, sums)
	}
}

// smlal adds the lower or upper four 16-bit lanes of register n, times one
// element of register r, to the 32-bit lanes of register d.
func (m *neon) smlal(upper, d, n, r, element int) {
	code := 0x0f402000 | upper<<30 | element&3<<20 | r<<16 | element>>2<<11 | n<<5 | d
	m.line("WORD $0x%08x // %s v%d.4s, v%d.%dh, v%d.h[%d]", code, [...]string{"smlal", "smlal2"}[upper], d, n, 4<<upper, r, element)
}
