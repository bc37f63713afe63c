package zarr

import (
	"errors"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Stored notes that slice k of the finest level is on disk, and makes the
// slices of coarser levels that waited only for it. It must be called once for
// each slice, those of an earlier run included.
func (s *Writer) Stored(k int) error {
	for i, coarse := range s.levels[1:] {
		fine := s.levels[i]
		k /= 2
		if !s.inside(coarse, k, s.first, s.stop) || int(coarse.below[k].Add(1)) < min(2, fine.shape[0]-2*k) {
			return nil
		}
		if err := s.reduceSlice(coarse, fine, k); err != nil {
			return err
		}
	}
	return nil
}

// reduceSlice makes slice k of a level.
func (s *Writer) reduceSlice(coarse, fine *level, k int) error {
	tiles := s.borrow()
	defer s.tiles.Put(tiles)
	for y := range coarse.chunks(1) {
		for x := range coarse.chunks(2) {
			if err := s.reduce(coarse, fine, k, y, x, *tiles); err != nil {
				return err
			}
		}
	}
	return nil
}

// reduce makes tile (y, x) of slice k of a level. A level of several tiles has
// the same even chunk sides as the one below, so each quarter comes from one
// tile of two finer slices.
func (s *Writer) reduce(coarse, fine *level, k, y, x int, tiles []byte) error {
	n := len(tiles) / 3
	result, front, back := tiles[:coarse.tileBytes()], tiles[n:2*n], tiles[2*n:]
	clear(result)
	for i := 2 * y; i < min(2*y+2, fine.chunks(1)); i++ {
		for j := 2 * x; j < min(2*x+2, fine.chunks(2)); j++ {
			err := errors.Join(fine.readTile(front, 2*k, i, j), fine.readTile(back, min(2*k+1, fine.shape[0]-1), i, j))
			if err != nil {
				return err
			}
			corner := i%2*(fine.chunk[1]/2)*coarse.chunk[2] + j%2*(fine.chunk[2]/2)
			s.halve(result[corner*coarse.size:], front, back, patch{fine.used(1, i), fine.used(2, j), fine.chunk[2], coarse.chunk[2]})
		}
	}
	return coarse.writeTile(result, k, y, x)
}

// patch is the extent of a fine tile, and the row lengths of it and the coarse one, in samples.
type patch struct{ rows, columns, fineStride, coarseStride int }

// halver stores the means of blocks of 2 x 2 x 2 samples. An odd last row or column is taken twice.
type halver func(dst, front, back []byte, p patch)

var halvers = map[array.Type]halver{
	array.Float32: halving[float32](0),
	array.Uint16:  halving[uint16](0.5),
	array.Int16:   halving[int16](0.5),
	array.Uint8:   halving[uint8](0.5),
}

// halving returns the halver that adds rounding to each mean before converting it to T.
func halving[T float32 | uint16 | int16 | uint8](rounding float32) halver {
	return func(dst, front, back []byte, p patch) {
		to, a, b := mem.Cast[T](dst), mem.Cast[T](front), mem.Cast[T](back)
		for row := 0; row < p.rows; row += 2 {
			upper, lower := row*p.fineStride, min(row+1, p.rows-1)*p.fineStride
			halveRow(to[row/2*p.coarseStride:], a[upper:][:p.columns], a[lower:], b[upper:], b[lower:], rounding)
		}
	}
}

// halveRow sums in float32, which is exact for the integer types.
func halveRow[T float32 | uint16 | int16 | uint8](dst, a, b, c, d []T, rounding float32) {
	b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
	for i := 0; i < len(a); i += 2 {
		j := min(i+1, len(a)-1)
		left := (float32(a[i]) + float32(b[i])) + (float32(c[i]) + float32(d[i]))
		right := (float32(a[j]) + float32(b[j])) + (float32(c[j]) + float32(d[j]))
		mean := float32((left+right)*0.125) + rounding
		if dst[i/2] = T(mean); float32(dst[i/2]) > mean { // a conversion rounds towards zero
			dst[i/2]--
		}
	}
}
