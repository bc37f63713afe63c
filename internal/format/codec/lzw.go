package codec

import (
	"encoding/binary"
	"errors"
)

// LZW decodes TIFF's LZW: codes of 9 to 12 bits, most significant bit first,
// that widen one code early.
//
// Each table entry is a string that the output already holds, so a code is one
// copy from there. A streaming decoder walks a chain for each byte instead;
// BenchmarkDecoders compares the two.
func LZW(dst, src []byte) (int, error) {
	const clearCode, endCode, firstCode, codes = 256, 257, 258, 4096
	if len(src) > 1 && src[0] == 0 && src[1]&1 == 1 {
		return 0, errors.New("it has the LZW code from before TIFF 5.0")
	}
	// Entry c is dst[starts[c] : starts[c+1]+1]: what one code gave, and the next byte.
	var starts [codes + 1]uint32
	var bits uint64
	have, width, next, at := 0, 9, firstCode, 0
	for at < len(dst) {
		if have < width {
			for ; have <= 56 && len(src) > 0; src = src[1:] {
				bits, have = bits<<8|uint64(src[0]), have+8
			}
			if have < width {
				break
			}
		}
		have -= width
		code := int(bits>>(have&63)) & (1<<(width&63) - 1)
		if code == clearCode {
			width, next = 9, firstCode
			continue
		}
		if code == endCode {
			break
		}
		if code >= next {
			return 0, errCorrupt
		}
		if next <= codes {
			starts[next] = uint32(at)
			if next++; next == 1<<(width&63) && width < 12 {
				width++
			}
		}
		if code < clearCode {
			dst[at] = byte(code)
			at++
			continue
		}
		from := int(starts[code])
		n := min(int(starts[code+1])+1-from, len(dst)-at)
		if n <= 8 && from+n <= at && at+8 <= len(dst) {
			binary.LittleEndian.PutUint64(dst[at:], binary.LittleEndian.Uint64(dst[from:]))
		} else if err := repeat(dst, at, at-from, n); err != nil {
			return 0, err
		}
		at += n
	}
	return at, nil
}
