package array

import (
	"sync"
	"unsafe"

	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

const (
	cacheLine = 64
	// A tile of a large array is tileRun bytes along the rows of the destination,
	// which are written as whole cache lines, and tileColumns along those of the
	// source, which the processor then sees coming.
	tileRun, tileColumns = 512, 512
	// tilePitch is an odd number of cache lines, so that a tile's rows use all the cache's sets.
	tilePitch = tileRun + cacheLine
	// largeBytes is the size from which a copy would not stay in the cache anyway.
	largeBytes = 8 << 20
)

var tiles = sync.Pool{New: func() any {
	tile := mem.Aligned[byte](tileColumns * tilePitch)
	return &tile
}}

// transposeTiled sets dst[c*dstStride+r] to src[r*srcStride+c] for every row r
// and column c of src, in square tiles that fit the first-level cache.
func transposeTiled[T any](dst []T, dstStride int, src []T, srcStride, rows, columns int, transpose vector.Transpose[T]) {
	const side = 64
	for r := 0; r < rows; r += side {
		for c := 0; c < columns; c += side {
			transpose(dst[c*dstStride+r:], dstStride, src[r*srcStride+c:], srcStride, min(side, rows-r), min(side, columns-c))
		}
	}
}

// transposeLarge is transposeTiled for arrays that exceed the cache. Each tile is
// transposed into a buffer and streamed out from there, so no line of dst is
// ever read.
func transposeLarge[T any](dst []T, dstStride int, src []T, srcStride, rows, columns int, transpose vector.Transpose[T]) {
	buffer, _ := tiles.Get().(*[]byte)
	defer tiles.Put(buffer)
	set := vector.Best()
	defer set.Fence()
	tile, size := mem.Cast[T](*buffer), int(unsafe.Sizeof(dst[0]))
	pitch, run := tilePitch/size, tileRun/size
	// skew returns how many elements of a row of dst come before its first whole cache line.
	skew := func(c int) int { return int(-uintptr(unsafe.Pointer(&dst[c*dstStride]))%cacheLine) / size }
	// Where rows start in mid-line, tiles overlap by a line, so that each row can be cut between two.
	tall := run
	if skew(0) != 0 || dstStride*size%cacheLine != 0 {
		tall = pitch
	}
	for r := 0; r < rows; r += run {
		height := min(tall, rows-r)
		for c := 0; c < columns; c += tileColumns {
			width := min(tileColumns, columns-c)
			transpose(tile, pitch, src[r*srcStride+c:], srcStride, height, width)
			for i := range width {
				from, to := min(skew(c+i), height), min(skew(c+i)+run, height)
				if r == 0 {
					from = 0
				}
				set.Stream(mem.Cast[byte](dst[(c+i)*dstStride+r:][from:to]), mem.Cast[byte](tile[i*pitch:][from:to]))
			}
		}
	}
}
