package mrc

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/volume/store"
)

// tilts returns the angles in the extended header, which has a record for each
// section, or nil if it has none or they are all the same.
func (h words) tilts(file *store.File, sections int) ([]float64, error) {
	size := h.int(atExtended)
	if size < 4 || size > 64<<20 {
		return nil, nil
	}
	data, err := file.Bytes("the extended header", headerSize, size)
	if err != nil {
		return nil, err
	}
	record, tilt := h.tiltRecord(data)
	if record <= 0 || record*sections > len(data) {
		return nil, nil
	}
	tilts := make([]float64, sections)
	for i := range tilts {
		tilts[i] = tilt(data[i*record:])
	}
	if !(slices.Min(tilts) < slices.Max(tilts)) {
		return nil, nil
	}
	return tilts, nil
}

// serialEM reports whether two numbers are a record's bytes and the flags for what it holds, as they are in SerialEM's
// files. Its older ones do not name their kind of header.
func serialEM(size, flags int) bool {
	for _, bytes := range []int{2, 6, 4, 2, 2, 4, 2, 4, 2, 4, 2} { // of each flag's item; the first is the angle
		size -= bytes * (flags & 1)
		flags >>= 1
	}
	return size == 0 && flags == 0
}

// tiltRecord returns a record's size, or 0, and how to read its angle.
func (h words) tiltRecord(extended []byte) (int, func([]byte) float64) {
	first, second := int(int16(h.order.Uint16(h.data[atIntegers:]))), int(int16(h.order.Uint16(h.data[atIntegers+2:])))
	switch kind := string(h.data[atKind : atKind+4]); {
	case kind == "FEI1" || kind == "FEI2":
		const atAlpha = 100
		if size := int(binary.LittleEndian.Uint32(extended)); size >= atAlpha+8 {
			return size, func(r []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(r[atAlpha:])) }
		}
	case (kind == "SERI" || serialEM(first, second)) && first >= 2 && second&1 == 1:
		return first, func(r []byte) float64 { return float64(int16(h.order.Uint16(r))) / 100 }
	case first == 0 && second == 32: // FEI's old header: no integers and 32 floats
		return 4 * second, func(r []byte) float64 { return words{r, h.order}.float(0) }
	}
	return 0, nil
}
