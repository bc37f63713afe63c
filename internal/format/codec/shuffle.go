package codec

import "encoding/binary"

// Unshuffle undoes the byte shuffle: src holds the first byte of every element,
// then every second byte, and so on, and last any bytes that fill no element.
func Unshuffle(dst, src []byte, size int) {
	n := len(src) / size
	done := 0
	switch size {
	case 1:
		done = copy(dst, src)
	case 2:
		for ; done+4 <= n; done += 4 {
			binary.LittleEndian.PutUint64(dst[2*done:], spread(src[done:])|spread(src[n+done:])<<8)
		}
	case 4:
		a, b, c, d := src[:n], src[n:][:n], src[2*n:][:n], src[3*n:][:n]
		for i := range a {
			binary.LittleEndian.PutUint32(dst[4*i:], uint32(a[i])|uint32(b[i])<<8|uint32(c[i])<<16|uint32(d[i])<<24)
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
func spread(four []byte) uint64 {
	x := uint64(binary.LittleEndian.Uint32(four))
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
	const bit1, bit2, bit4 = 0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f
	const byte1, byte2, byte4 = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff
	row, j := len(src)/8, 0
	for ; j+8 <= row; j += 8 {
		var w [8]uint64
		for k := range w {
			w[k] = binary.LittleEndian.Uint64(src[k*row+j:])
		}
		transposeWords(&w, 1, bit1, bit2, bit4)    // now byte m of word e is dst[8*(j+m)+e]
		transposeWords(&w, 8, byte1, byte2, byte4) // and now byte e of word m
		for m, word := range w {
			binary.LittleEndian.PutUint64(dst[8*(j+m):], word)
		}
	}
	for i := 8 * j; i < len(dst); i++ {
		dst[i] = 0
		for k := range 8 {
			dst[i] |= src[k*row+i/8] >> (i % 8) & 1 << k
		}
	}
}

// transposeWords transposes 8 x 8 matrices whose rows lie in the eight words and
// whose elements are unit bits wide, by swapping blocks of 1, 2 and 4.
func transposeWords(w *[8]uint64, unit uint, mask1, mask2, mask4 uint64) {
	swap := func(a, b uint64, shift uint, mask uint64) (uint64, uint64) {
		t := (a>>(shift&63) ^ b) & mask
		return a ^ t<<(shift&63), b ^ t
	}
	a, b := swap(w[0], w[1], unit, mask1)
	c, d := swap(w[2], w[3], unit, mask1)
	e, f := swap(w[4], w[5], unit, mask1)
	g, h := swap(w[6], w[7], unit, mask1)
	a, c = swap(a, c, 2*unit, mask2)
	b, d = swap(b, d, 2*unit, mask2)
	e, g = swap(e, g, 2*unit, mask2)
	f, h = swap(f, h, 2*unit, mask2)
	w[0], w[4] = swap(a, e, 4*unit, mask4)
	w[1], w[5] = swap(b, f, 4*unit, mask4)
	w[2], w[6] = swap(c, g, 4*unit, mask4)
	w[3], w[7] = swap(d, h, 4*unit, mask4)
}
