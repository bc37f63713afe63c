package array

import "github.com/tomogl/tomogl/internal/vector"

// transposeTiled sets dst[c*dstStride+r] to src[r*srcStride+c] for every row r
// and column c of src.
func transposeTiled[T any](dst []T, dstStride int, src []T, srcStride, rows, columns int, transpose vector.Transpose[T]) {
	const tile = 64
	for r := 0; r < rows; r += tile {
		for c := 0; c < columns; c += tile {
			transpose(dst[c*dstStride+r:], dstStride, src[r*srcStride+c:], srcStride, min(tile, rows-r), min(tile, columns-c))
		}
	}
}
