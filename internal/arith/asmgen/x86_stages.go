package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/tomogl/tomogl/internal/arith/vector"
)

const magnitudeBits = 1<<31 - 1

func (m x86) float(x float32) Mem { return m.constant(math.Float32bits(x)) }

// greater returns all ones in the lanes where a is greater than b, as int32.
func (m x86) greater(a, b Op) reg.VecVirtual {
	if !m.wide() {
		return m.do(VPCMPGTD, b, a)
	}
	mask, ones := K(), m.vector()
	VPCMPGTD(b, a, mask)
	VPMOVM2D(mask, ones)
	return ones
}

// marking loops over the row, and returns whether every sample is valid. The
// body returns the new samples and a mask of the invalid ones. The mask's ones
// are the very bits that mark a sample as invalid.
func (m x86) marking(body func(p register) (samples, invalid Op)) {
	all := m.vector()
	VXORPS(all, all, all)
	m.over("row", 4, m.width, func(p register) {
		samples, invalid := body(p)
		VORPS(invalid, all, all)
		m.store(p, 0, m.or(invalid, samples))
	})
	valid := GP8()
	if m.wide() {
		mask := K()
		VPTESTMD(all, all, mask)
		KORTESTW(mask, mask)
	} else {
		VPTEST(all, all)
	}
	SETEQ(valid)
	Store(valid, ReturnIndex(0))
}

// generateNormalise writes the twins of vector/normalise.go for whole vectors.
func (m x86) generateNormalise() {
	m.function("widen", "(dst []float32, src []uint16)", func() {
		dst := m.base("dst")
		m.over("src", 2, m.width/2, func(src register) {
			m.store(dst, 0, m.do(VCVTDQ2PS, m.do(VPMOVZXWD, at(src, 0))))
			m.advance(dst, m.width)
		})
	})

	m.function("scale", "(row, weights []float32)", func() {
		weights := m.base("weights")
		m.over("row", 4, m.width, func(p register) {
			m.store(p, 0, m.mul(m.load(p, 0), at(weights, 0)))
			m.advance(weights, m.width)
		})
	})

	m.function("screen", "(row []float32) bool", func() {
		m.marking(func(p register) (Op, Op) {
			x := m.load(p, 0).(Op)
			magnitude := m.and(m.constant(magnitudeBits), x)
			return m.and(m.greater(magnitude, m.constant(vector.TinyBits-1)), x), m.greater(magnitude, m.constant(vector.HugeBits-1))
		})
	})
}

func (m x86) generateLogarithm() {
	m.function("logarithm", "(row, dark, before, after []float32, blend float32) bool", func() {
		dark, before, after, blend := m.base("dark"), m.base("before"), m.base("after"), m.parameter("blend")
		tiny := m.do(VMOVUPS, m.constant(vector.TinyBits))
		m.marking(func(p register) (Op, Op) {
			first := m.load(before, 0)
			beam := m.add(first, m.mul(blend, m.sub(m.load(after, 0), first))).(Op)
			seen := m.sub(m.load(p, 0), at(dark, 0)).(Op)
			for _, r := range []register{dark, before, after} {
				m.advance(r, m.width)
			}
			invalid := m.or(m.greater(tiny, m.do(VPMINSD, beam, seen)), m.greater(m.do(VPMAXSD, beam, seen), m.constant(vector.HugeBits-1)))
			exponents, logs := m.splitLogs([2]Op{beam, seen})
			whole := m.mul(m.do(VCVTDQ2PS, m.do(VPSUBD, exponents[1], exponents[0])), m.float(vector.Ln2))
			return m.add(whole, m.sub(logs[0], logs[1])).(Op), invalid
		})
	})
}

// splitLogs is splitLog on two vectors, interleaved to hide the latency.
func (m x86) splitLogs(x [2]Op) (exponents [2]Op, sums [2]value) {
	var t [2]value
	for i := range x {
		exponents[i] = m.do(VPSRAD, U8(23), m.do(VPSUBD, m.constant(vector.SqrtHalfBits), x[i]))
		t[i] = m.sub(m.do(VPSUBD, m.do(VPSLLD, U8(23), exponents[i]), x[i]), m.float(1))
		sums[i] = m.float(vector.LogPolynomial[0])
	}
	for _, coefficient := range vector.LogPolynomial[1:] {
		for i := range x {
			sums[i] = m.add(m.mul(t[i], sums[i]), m.float(coefficient))
		}
	}
	for i := range x {
		sums[i] = m.add(m.mul(m.mul(sums[i], t[i]), t[i]), t[i])
	}
	return exponents, sums
}

// row loads the 32 floats that a parameter points to.
func (m x86) row(name string) (vectors []value) {
	address := m.integer(name)
	for offset := 0; offset < pointBytes; offset += m.width {
		vectors = append(vectors, m.load(address, offset))
	}
	return vectors
}

// generateQuantise writes the twins of largestGo, quantiseGo and foldGo.
func (m x86) generateQuantise() {
	m.function("largest", "(largest *Point, points []Point)", func() {
		largest, mask := m.row("largest"), m.do(VMOVUPS, m.constant(magnitudeBits))
		m.over("points", pointBytes, pointBytes, func(p register) {
			for i, v := range largest {
				VPMAXSD(m.and(at(p, i*m.width), mask), v.(Op), v.(Op)) // magnitudes order as their bits do
			}
		})
		address := m.integer("largest")
		for i, v := range largest {
			m.store(address, i*m.width, v)
		}
	})

	m.function("quantise", "(dst []Samples, points []Point, scale, dither *Point)", func() {
		dst, scale, dither := m.base("dst"), m.row("scale"), m.row("dither")
		m.over("points", pointBytes, pointBytes, func(p register) {
			rounded := func(i int) Op {
				return m.do(VCVTPS2DQ, m.add(m.mul(scale[i], at(p, i*m.width)), dither[i]).(Op))
			}
			for i := 0; i < len(scale); i += 2 {
				const inOrder = 0b11_01_10_00 // packing works within each half
				m.store(dst, i*m.width/2, m.do(VPERMQ, U8(inOrder), m.do(VPACKSSDW, rounded(i+1), rounded(i))))
			}
			m.advance(dst, pointBytes/2)
		})
	})

	m.function("fold", "(totals []float32, sums []int32, steps *[32]float32)", func() {
		totals, steps, zero := m.base("totals"), m.row("steps"), m.vector()
		VXORPS(zero, zero, zero)
		m.over("sums", 4, pointBytes, func(sums register) {
			for i, step := range steps {
				m.store(totals, i*m.width, m.add(m.mul(m.do(VCVTDQ2PS, at(sums, i*m.width)), step), at(totals, i*m.width)))
				m.store(sums, i*m.width, zero)
			}
			m.advance(totals, pointBytes)
		})
	})
}
