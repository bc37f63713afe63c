// Package vector holds the inner loops of the CPU backend.
package vector

// Transpose sets dst[c*dstStride+r] to src[r*srcStride+c].
type Transpose[T any] func(dst []T, dstStride int, src []T, srcStride, rows, columns int)

// Set is one implementation of every loop.
type Set struct {
	Widen       func(dst []float32, src []uint16)
	Transpose16 Transpose[uint16]
	Transpose32 Transpose[uint32]
}

// Best is the fastest set that this processor runs.
var Best = &Set{widenGo, TransposeGo[uint16], TransposeGo[uint32]}

func widenGo(dst []float32, src []uint16) {
	for i, x := range src {
		dst[i] = float32(x)
	}
}

// TransposeGo is the plain Go Transpose.
func TransposeGo[T any](dst []T, dstStride int, src []T, srcStride, rows, columns int) {
	for r := range rows {
		for c, x := range src[r*srcStride:][:columns] {
			dst[c*dstStride+r] = x
		}
	}
}
