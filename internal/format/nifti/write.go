package nifti

import (
	"encoding/binary"
	"math"

	"github.com/tomogl/tomogl/internal/format/header"
)

// MaxLength is the longest axis that the header can state.
const MaxLength = math.MaxInt16

// Header returns all that comes before a volume's samples.
func Header(v header.Volume) header.Prefix {
	const start, scannerFrame, millimetres, seconds = headerSize + 4, 1, 2, 8
	h := fields{
		SizeofHdr: headerSize, Dim: [8]int16{int16(len(v.Shape)), 1, 1, 1, 1, 1, 1, 1}, Bitpix: int16(8 * v.Type.Size()), VoxOffset: start,
		Pixdim: [8]float32{1, 1, 1, 1, float32(v.Interval()), 1, 1, 1}, SclSlope: float32(v.Scale), SclInter: float32(v.Offset),
		QformCode: scannerFrame, SformCode: scannerFrame, Magic: [4]byte([]byte(magic)),
	}
	for code, kind := range types {
		if kind == v.Type {
			h.Datatype = code
		}
	}
	for i, length := range v.Shape {
		h.Dim[len(v.Shape)-i] = int16(length)
	}
	if v.PixelSize > 0 {
		h.XyztUnits = millimetres
	}
	if v.Seconds {
		h.XyztUnits, h.Toffset = h.XyztUnits|seconds, float32(v.Times[0])
	}
	if v.Unit != "" {
		copy(h.Descrip[:], "tomogl: values in "+v.Unit)
	}
	steps, first := v.Millimetres()
	for axis, sign := range [3]float64{-1, -1, 1} { // its x runs to the right, and its y to the front
		h.Pixdim[1+axis], h.Qoffset[axis] = float32(math.Abs(steps[axis])), float32(sign*first[axis])
		h.Srow[axis][axis], h.Srow[axis][3] = float32(sign*steps[axis]), h.Qoffset[axis]
	}
	// The quaternion is half a turn about the axis that stays, after a mirror in z.
	x, y := h.Srow[0][0] > 0, h.Srow[1][1] > 0
	for axis, stays := range [3]bool{x && !y, y && !x, !x && !y} {
		if stays {
			h.Quatern[axis] = 1
		}
	}
	if v.Place.Mirrored() {
		h.Pixdim[0] = -1
	}
	head := make([]byte, start)
	_, _ = binary.Encode(head, binary.LittleEndian, h) // it has room
	return head
}
