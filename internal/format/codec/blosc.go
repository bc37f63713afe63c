package codec

import (
	"encoding/binary"
	"fmt"
)

// The flags in a Blosc header. The high three bits number the inner codec.
const (
	bloscByteShuffle = 1 << 0
	bloscStored      = 1 << 1
	bloscBitShuffle  = 1 << 2
	bloscUnsplit     = 1 << 4
)

type bloscHeader struct {
	flags           byte
	size, blockSize int
	inner           Decoder
}

// Blosc decodes a Blosc 1 buffer: a header of 16 bytes, each block's offset, and the blocks.
func Blosc(dst, src []byte) (int, error) {
	const headerSize = 16
	if len(src) < headerSize {
		return 0, errShort
	}
	word := func(at int) int { return int(binary.LittleEndian.Uint32(src[at:])) }
	h := bloscHeader{flags: src[2], size: int(src[3]), blockSize: word(8)}
	total, inners := word(4), [8]Decoder{bloscLZ, LZ4, snappy, Zlib, Zstd}
	switch h.inner = inners[h.flags>>5]; {
	case src[0] > 2 || h.inner == nil:
		return 0, fmt.Errorf("it has Blosc format %d with codec %d, which cannot be read", src[0], h.flags>>5)
	case total > len(dst):
		return 0, errLong
	case word(12) > len(src):
		return 0, errShort
	case h.flags&bloscStored != 0:
		return total, literal(dst, src[headerSize:], total)
	case h.size == 0 || h.blockSize == 0:
		return 0, errCorrupt
	}
	shuffled := temporary(min(h.blockSize, total))
	defer temporaries.Put(shuffled)
	for at, entry := 0, headerSize; at < total; at, entry = at+h.blockSize, entry+4 {
		if entry+4 > len(src) || word(entry) > len(src) {
			return 0, errShort
		}
		n := min(h.blockSize, total-at)
		if err := h.block(dst[at:at+n], (*shuffled)[:n], src[word(entry):]); err != nil {
			return 0, err
		}
	}
	return total, nil
}

func (h bloscHeader) block(dst, shuffled, src []byte) error {
	elements := len(dst) / h.size
	switch {
	case h.flags&bloscByteShuffle != 0 && h.size > 1:
		err := h.streams(shuffled, src)
		Unshuffle(dst, shuffled, h.size)
		return err
	case h.flags&bloscBitShuffle != 0 && elements%8 == 0: // other blocks are left as they are
		err := h.streams(shuffled, src)
		whole := elements * h.size
		unshuffleBits(dst[:whole], shuffled[:whole], h.size)
		copy(dst[whole:], shuffled[whole:])
		return err
	}
	return h.streams(dst, src)
}

// streams decodes a block's compressed streams. A full block of small elements
// may have one for each byte of an element.
func (h bloscHeader) streams(dst, src []byte) error {
	count := 1
	if h.flags&bloscUnsplit == 0 && h.size <= 16 && len(dst) == h.blockSize && len(dst)/h.size >= 128 {
		count = h.size
	}
	if len(dst)%count != 0 {
		return errCorrupt
	}
	for n := len(dst) / count; len(dst) > 0; dst = dst[n:] {
		var err error
		if src, err = prefixed(dst[:n], src, binary.LittleEndian, orStored(h.inner)); err != nil {
			return err
		}
	}
	return nil
}
