package codec

import (
	"encoding/binary"

	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Unshuffle undoes the byte shuffle: src holds the first byte of every element,
// then every second byte, and so on, and last any bytes that fill no element.
func Unshuffle(dst, src []byte, size int) {
	n := len(src) / size
	done := 0
	switch size {
	case 1:
		done = copy(dst, src)
	case 2:
		low, high := mem.Cast[uint32](src[:n]), mem.Cast[uint32](src[n:][:n])
		words := mem.Cast[uint64](dst)[:len(low)]
		for i, l := range low[:len(high)] {
			words[i] = spread(l) | spread(high[i])<<8
		}
		done = 4 * len(low)
	case 4:
		a, b, c, d := src[:n], src[n:][:n], src[2*n:][:n], src[3*n:][:n]
		words := mem.Cast[uint32](dst)[:n]
		for i := range words {
			words[i] = uint32(a[i]) | uint32(b[i])<<8 | uint32(c[i])<<16 | uint32(d[i])<<24
		}
		done = n
	}
	for i := done; i < n; i++ {
		for b := range size {
			dst[i*size+b] = src[b*n+i]
		}
	}
	copy(dst[n*size:], src[n*size:])
}

// spread moves four bytes to the even bytes of a word.
func spread(four uint32) uint64 {
	x := uint64(four)
	x = (x | x<<16) & 0x0000ffff0000ffff
	return (x | x<<8) & 0x00ff00ff00ff00ff
}

// unshuffleBits undoes the bit shuffle of a multiple of eight elements: src holds
// bit 0 of every element, then bit 1, and so on. It overwrites src.
func unshuffleBits(dst, src []byte, size int) {
	n := len(src) / size
	for b := range size {
		gatherBits(dst[b*n:][:n], src[b*n:][:n])
	}
	if size > 1 {
		copy(src, dst)
		Unshuffle(dst, src, size)
	}
}

// gatherBits turns eight rows of bits into bytes: bit k of dst[i] is bit i of row k.
func gatherBits(dst, src []byte) {
	row, j := len(src)/8, 0
	for ; j+8 <= row; j += 8 {
		word := func(k int) uint64 { return binary.LittleEndian.Uint64(src[k*row+j:]) }
		// Two transposes of 8 x 8, each by swapping blocks of 1, 2 and 4. After that
		// of bits, byte m of word e belongs at dst[8*(j+m)+e]. That of bytes puts it there.
		const bit1, bit2, bit4 = 0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f
		const byte1, byte2, byte4 = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff
		a, b := exchange(word(0), word(1), 1, bit1)
		c, d := exchange(word(2), word(3), 1, bit1)
		e, f := exchange(word(4), word(5), 1, bit1)
		g, h := exchange(word(6), word(7), 1, bit1)
		a, c = exchange(a, c, 2, bit2)
		b, d = exchange(b, d, 2, bit2)
		e, g = exchange(e, g, 2, bit2)
		f, h = exchange(f, h, 2, bit2)
		a, e = exchange(a, e, 4, bit4)
		b, f = exchange(b, f, 4, bit4)
		c, g = exchange(c, g, 4, bit4)
		d, h = exchange(d, h, 4, bit4)
		a, b = exchange(a, b, 8, byte1)
		c, d = exchange(c, d, 8, byte1)
		e, f = exchange(e, f, 8, byte1)
		g, h = exchange(g, h, 8, byte1)
		a, c = exchange(a, c, 16, byte2)
		b, d = exchange(b, d, 16, byte2)
		e, g = exchange(e, g, 16, byte2)
		f, h = exchange(f, h, 16, byte2)
		out := mem.Cast[uint64](dst[8*j:][:64])[:8]
		out[0], out[4] = exchange(a, e, 32, byte4)
		out[1], out[5] = exchange(b, f, 32, byte4)
		out[2], out[6] = exchange(c, g, 32, byte4)
		out[3], out[7] = exchange(d, h, 32, byte4)
	}
	for i := 8 * j; i < len(dst); i++ {
		dst[i] = 0
		for k := range 8 {
			dst[i] |= src[k*row+i/8] >> (i % 8) & 1 << k
		}
	}
}

// exchange swaps the bits of b that mask selects with those of a that lie shift places higher.
func exchange(a, b uint64, shift uint, mask uint64) (uint64, uint64) {
	t := (a>>shift ^ b) & mask
	return a ^ t<<shift, b ^ t
}
