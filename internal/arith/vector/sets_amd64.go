//go:build !purego

package vector

import (
	"unsafe"

	"github.com/tomogl/tomogl/internal/arith/isa"
)

func init() {
	avx2 := Set{
		Transpose16: inBlocks(transpose16AVX2, 16, TransposeGo), Transpose32: inBlocks(transpose32AVX2, 8, TransposeGo),
		Stream: stream, Fence: fenceAVX2,
		Widen: widen, Screen: screen, Logarithm: logarithm(logarithmAVX2, 8, logarithmGo), Scale: scale,
		Difference: differenceAVX2, Forward: forwardAVX2, Inverse: inverseAVX2, Pairs: pairsAVX2, Multiply: multiplyAVX2,
		Largest: largestAVX2, Quantise: quantiseAVX2, Fold: foldAVX2,
		Width: Lanes, Aim: aimAVX2, Row: rowAVX2, Fan: fanAVX2,
		Runs:    []Run{{32, NearDrift(2), near32x2AVX2}, {32, NearDrift(3), near32x3AVX2}, {16, NearDrift(2), near16x2AVX2}, {16, NearDrift(3), near16x3AVX2}},
		Clamped: []Run{{32, MaxRise - 1, clamped32AVX2}, {16, MaxRise - 1, clamped16AVX2}},
		Kernels: []Kernel{
			assemblyKernel(32, 19, 8, gather32AVX2, add32AVX2),
			assemblyKernel(16, 11, 8, gather16AVX2, add16AVX2),
			assemblyKernel(Planes, 3, Planes, gather4AVX2, add4AVX2),
			assemblyKernel(1, 1, 1, gather1AVX2, add1AVX2),
		},
	}
	avx512 := avx2
	avx512.Transpose32 = inBlocks(transpose32AVX512, 16, avx2.Transpose32)
	avx512.Difference, avx512.Forward, avx512.Inverse = differenceAVX512, forwardAVX512, inverseAVX512
	avx512.Logarithm = logarithm(logarithmAVX512, 16, avx2.Logarithm)
	avx512.Pairs, avx512.Multiply = pairsAVX512, multiplyAVX512
	avx512.Aim, avx512.Row, avx512.Fan = aimAVX512, rowAVX512, fanAVX512
	avx512.Clamped, avx512.Cone = nil, coneAVX512
	avx512.Runs = []Run{{LongestRun, WideDrift(LongestRun), run64AVX512}, {32, WideDrift(32), run32AVX512}, {16, MaxRise - 1, run16AVX512}}
	avx512.Kernels = wideKernels(add32AVX512, add16AVX512, add4AVX512, add1AVX512)
	vnni := avx512
	vnni.Kernels = wideKernels(add32VNNI, add16VNNI, add4VNNI, add1VNNI)
	Loops.Add(isa.AVX2, &avx2)
	Loops.Add(isa.AVX512, &avx512)
	Loops.Add(isa.VNNI, &vnni)
}

func wideKernels(add32, add16, add4, add1 addFunc) []Kernel {
	return []Kernel{
		assemblyKernel(32, 23, 16, gather32AVX512, add32),
		assemblyKernel(16, 13, 16, gather16AVX512, add16),
		assemblyKernel(Planes, 3, Planes, gather4AVX512, add4),
		assemblyKernel(1, 1, 1, gather1AVX512, add1),
	}
}

// The functions below give whole vectors to the assembly, and the rest to plain Go.

func inBlocks[T any](blocks Transpose[T], blockRows int, rest Transpose[T]) Transpose[T] {
	var element T
	blockColumns := 16 / int(unsafe.Sizeof(element))
	return func(dst []T, dstStride int, src []T, srcStride, rows, columns int) {
		r, c := rows&-blockRows, columns&-blockColumns
		if r > 0 && c > 0 {
			_, _ = dst[(c-1)*dstStride+r-1], src[(r-1)*srcStride+c-1] // the assembly checks no bounds
			blocks(dst, dstStride, src, srcStride, r, c)
		}
		if c < columns && r > 0 {
			TransposeGo(dst[c*dstStride:], dstStride, src[c:], srcStride, r, columns-c)
		}
		if r < rows && columns > 0 {
			rest(dst[r:], dstStride, src[r*srcStride:], srcStride, rows-r, columns)
		}
	}
}

func stream(dst, src []byte) {
	head := min(len(src), int(-uintptr(unsafe.Pointer(unsafe.SliceData(dst)))%64))
	tail := head + (len(src)-head)&^63
	copy(dst, src[:head])
	streamAVX2(dst[head:tail], src[head:tail])
	copy(dst[tail:], src[tail:])
}

func widen(dst []float32, src []uint16) {
	n := len(src) &^ 7
	widenAVX2(dst[:n], src[:n])
	widenGo(dst[n:], src[n:])
}

func screen(row []float32) bool {
	n := len(row) &^ 7
	valid := screenAVX2(row[:n])
	return screenGo(row[n:]) && valid
}

type logarithmFunc = func(row, dark, before, after []float32, blend float32) bool

func logarithm(vectors logarithmFunc, lanes int, rest logarithmFunc) logarithmFunc {
	return func(row, dark, before, after []float32, blend float32) bool {
		n := len(row) & -lanes
		valid := vectors(row[:n], dark[:n], before[:n], after[:n], blend)
		return (n == len(row) || rest(row[n:], dark[n:], before[n:], after[n:], blend)) && valid
	}
}

func scale(row, weights []float32) {
	n := len(row) &^ 7
	scaleAVX2(row[:n], weights[:n])
	scaleGo(row[n:], weights[n:])
}
