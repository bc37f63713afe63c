// Package fits reads the first image of a FITS file, as neutron cameras write them.
package fits

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/store"
)

const blockSize, cardSize = 2880, 80

// Recognise reports whether a file that starts with head is a FITS.
func Recognise(head []byte) bool { return bytes.HasPrefix(head, []byte("SIMPLE  =")) }

// header maps keywords to their values.
type header map[string]string

// number returns a value, fallback if there is none, or NaN if it is no number.
func (h header) number(key string, fallback float64) float64 {
	text, ok := h[key]
	if !ok {
		return fallback
	}
	value, err := strconv.ParseFloat(strings.Replace(text, "D", "E", 1), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

func (h header) integer(key string) int64 {
	n, _ := strconv.ParseInt(h[key], 10, 64) // 0 if absent
	return n
}

// Open returns the first image, with BSCALE and BZERO applied and its rows in the stored order.
func Open(file *store.File) (*store.Array, error) {
	for offset := int64(0); offset < file.Size; {
		h, start, err := readHeader(file, offset)
		if err != nil {
			return nil, err
		}
		if h["ZIMAGE"] == "T" {
			return nil, file.Errorf("it is a compressed FITS image: unpack it with funpack")
		}
		if kind := h["XTENSION"]; kind != "" && kind != "IMAGE" {
			break
		}
		if h.integer("NAXIS") > 0 {
			return readImage(file, h, start)
		}
		offset = start
	}
	return nil, file.Errorf("it holds no FITS image before its tables or its end")
}

// readHeader returns the header at offset, and where its data starts.
func readHeader(file *store.File, offset int64) (header, int64, error) {
	h := header{}
	for limit := offset + 1000*blockSize; offset < limit; {
		block, err := file.Bytes("a FITS header", offset, blockSize)
		if err != nil {
			return nil, 0, err
		}
		for offset += blockSize; len(block) > 0; block = block[cardSize:] {
			key := strings.TrimSpace(string(block[:8]))
			if key == "END" {
				return h, offset, nil
			}
			if block[8] == '=' {
				value, _, _ := strings.Cut(string(block[9:cardSize]), "/")
				h[key] = strings.Trim(value, " '")
			}
		}
	}
	return nil, 0, file.Errorf("it is damaged: its FITS header has no END")
}

func readImage(file *store.File, h header, offset int64) (*store.Array, error) {
	types := map[int64]array.Type{8: array.Uint8, 16: array.Int16, 32: array.Int32, 64: array.Int64, -32: array.Float32, -64: array.Float64}
	plain := store.Plain{File: file, Offset: offset, Type: types[h.integer("BITPIX")], BigEndian: true}
	scale, zero := h.number("BSCALE", 1), h.number("BZERO", 0)
	if plain.Type == 0 || math.IsNaN(scale) || math.IsNaN(zero) {
		return nil, file.Errorf("its FITS header is damaged: BITPIX is %q, BSCALE %q and BZERO %q", h["BITPIX"], h["BSCALE"], h["BZERO"])
	}
	var lengths []int64
	for axis := min(h.integer("NAXIS"), 999); axis > 0; axis-- {
		lengths = append(lengths, h.integer(fmt.Sprint("NAXIS", axis)))
	}
	var dims int
	var err error
	if plain.Shape, _, dims, err = store.Fit(lengths); err != nil {
		return nil, file.Errorf("%w", err)
	}
	a, err := plain.Array("FITS", dims)
	if err != nil {
		return nil, err
	}
	blank := math.NaN()
	if h.integer("BITPIX") > 0 {
		blank = h.number("BLANK", blank)
	}
	return scaled(a, scale, zero, blank), nil
}

// scaled returns the view of zero + scale*a, with NaN where a is blank.
func scaled(a *store.Array, scale, zero, blank float64) *store.Array {
	// FITS has one integer type of each size, and stores the other with its top bit flipped.
	other := map[array.Type]struct {
		t    array.Type
		zero float64
	}{array.Uint8: {array.Int8, -0x1p7}, array.Int16: {array.Uint16, 0x1p15}, array.Int32: {array.Uint32, 0x1p31}, array.Int64: {array.Uint64, 0x1p63}}[a.Type]
	if scale == 1 && math.IsNaN(blank) {
		switch zero {
		case 0:
			return a
		case other.zero:
			return a.Convert(other.t, flipTopBits)
		}
	}
	return a.Convert(array.Float64, func(dst, src array.Array) {
		values := mem.Cast[float64](dst.Data)
		store.Widen(values, src)
		for i, v := range values {
			if values[i] = float64(v*scale) + zero; v == blank {
				values[i] = math.NaN()
			}
		}
	})
}

func flipTopBits(dst, src array.Array) {
	size := src.Type.Size()
	var tops uint64
	for b := size; b <= 8; b += size {
		tops |= 1 << (8*b - 1)
	}
	from, to := mem.Cast[uint64](src.Data), mem.Cast[uint64](dst.Data)
	for i, word := range from {
		to[i] = word ^ tops
	}
	for i := 8 * len(from); i < len(src.Data); i++ {
		dst.Data[i] = src.Data[i] ^ byte(tops>>(i%8*8))
	}
}
