package vector

// Transpose sets dst[c*dstStride+r] to src[r*srcStride+c] for each row r and
// column c of src. It is meant for tiles that fit the cache.
type Transpose[T any] func(dst []T, dstStride int, src []T, srcStride, rows, columns int)

// TransposeGo is the plain Go Transpose.
func TransposeGo[T any](dst []T, dstStride int, src []T, srcStride, rows, columns int) {
	for r := range rows {
		for c, x := range src[r*srcStride:][:columns] {
			dst[c*dstStride+r] = x
		}
	}
}

// streamGo copies src to dst. Its twins write past the cache, which saves
// reading the lines that they overwrite; the caller ends with Fence.
func streamGo(dst, src []byte) { copy(dst, src) }
