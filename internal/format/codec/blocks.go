package codec

import "encoding/binary"

// prefixed fills dst from a block that follows its 32-bit length, and returns the rest of src.
func prefixed(dst, src []byte, order binary.ByteOrder, inner Decoder) ([]byte, error) {
	if len(src) < 4 || int(order.Uint32(src)) > len(src)-4 {
		return nil, errShort
	}
	end := 4 + int(order.Uint32(src))
	return src[end:], inner.Fill(dst, src[4:end])
}

// orStored is for formats that keep a block as it is when it would not shrink.
func orStored(inner Decoder) Decoder {
	return func(dst, src []byte) (int, error) {
		if len(src) == len(dst) {
			return copy(dst, src), nil
		}
		return inner(dst, src)
	}
}

// blockHeader reads what starts a chunk of HDF5's LZ4 and bitshuffle filters:
// the decoded size and the size of a block, in bytes.
func blockHeader(dst, src []byte) (out, rest []byte, blockSize int, err error) {
	if len(src) < 12 {
		return nil, nil, 0, errShort
	}
	total := binary.BigEndian.Uint64(src)
	if total > uint64(len(dst)) {
		return nil, nil, 0, errLong
	}
	return dst[:total], src[12:], int(binary.BigEndian.Uint32(src[8:])), nil
}

// LZ4Blocks decodes a chunk of HDF5's LZ4 filter.
func LZ4Blocks(dst, src []byte) (int, error) {
	dst, src, blockSize, err := blockHeader(dst, src)
	if err == nil && blockSize == 0 {
		err = errCorrupt
	}
	for at := 0; at < len(dst) && err == nil; at += blockSize {
		src, err = prefixed(dst[at:min(at+blockSize, len(dst))], src, binary.BigEndian, orStored(LZ4))
	}
	return len(dst), err
}

// Bitshuffle returns the decoder for HDF5's bitshuffle filter on elements of
// size bytes. Inner is [LZ4], [Zstd], or nil for chunks that are only shuffled.
// Those have no header, and take their block's length in elements from block.
func Bitshuffle(size, block int, inner Decoder) Decoder {
	return func(dst, src []byte) (int, error) {
		blockSize := block * size
		if inner != nil {
			var err error
			if dst, src, blockSize, err = blockHeader(dst, src); err != nil {
				return 0, err
			}
		}
		if blockSize == 0 {
			blockSize = max(128, 8192/size/8*8) * size // the filter's default
		}
		if blockSize%(8*size) != 0 {
			return 0, errCorrupt
		}
		// Elements that do not fill a group of eight follow the blocks as they are.
		whole := len(dst) - len(dst)%(8*size)
		buffer := temporary(min(blockSize, whole))
		defer temporaries.Put(buffer)
		for at := 0; at < whole; at += blockSize {
			shuffled := (*buffer)[:min(blockSize, whole-at)]
			var err error
			if inner != nil {
				src, err = prefixed(shuffled, src, binary.BigEndian, inner)
			} else if err = literal(shuffled, src, len(shuffled)); err == nil {
				src = src[len(shuffled):]
			}
			if err != nil {
				return 0, err
			}
			unshuffleBits(dst[at:at+len(shuffled)], shuffled, size)
		}
		return len(dst), literal(dst[whole:], src, len(dst)-whole)
	}
}
