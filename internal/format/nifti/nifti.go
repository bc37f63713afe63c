// Package nifti reads and writes NIfTI-1 files.
package nifti

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// fields is the header, under the specification's names.
type fields struct {
	SizeofHdr        int32
	_                [36]byte
	Dim              [8]int16
	_                [14]byte
	Datatype, Bitpix int16
	_                int16
	Pixdim           [8]float32
	VoxOffset        float32
	SclSlope         float32
	SclInter         float32
	_                [3]byte
	XyztUnits        uint8
	_                [12]byte
	Toffset          float32
	_                [8]byte
	Descrip          [80]byte
	_                [24]byte
	QformCode        int16
	SformCode        int16
	Quatern, Qoffset [3]float32
	Srow             [3][4]float32
	_                [16]byte
	Magic            [4]byte
}

const (
	headerSize = 348
	magic      = "n+1\x00"
	gzipMagic  = "\x1f\x8b\x08"
)

var types = map[int16]array.Type{
	2: array.Uint8, 4: array.Int16, 8: array.Int32, 16: array.Float32, 64: array.Float64,
	256: array.Int8, 512: array.Uint16, 768: array.Uint32, 1024: array.Int64, 1280: array.Uint64,
}

// unpacked returns the header's bytes of a file that starts with head, and whether that is compressed.
func unpacked(head []byte) (_ []byte, gzipped bool) {
	if !bytes.HasPrefix(head, []byte(gzipMagic)) {
		return head, false
	}
	stream, err := store.Gzip(bytes.NewReader(head))
	if err != nil {
		return nil, true
	}
	head, _ = io.ReadAll(io.LimitReader(stream, headerSize)) // what is short has no magic
	return head, true
}

// Recognise reports whether a file that starts with head is a NIfTI-1 file, perhaps compressed by gzip.
func Recognise(head []byte) bool {
	head, _ = unpacked(head)
	return len(head) >= headerSize && string(head[headerSize-len(magic):headerSize]) == magic
}

// Open reads a file's header. The array has the values that its scale gives.
func Open(file *store.File) (*store.Array, error) {
	head, err := file.Bytes("a NIfTI header", 0, min(file.Size, 1024))
	if err != nil {
		return nil, err
	}
	if !Recognise(head) {
		return nil, file.Errorf("it has no NIfTI-1 header: save it as .nii or .nii.gz")
	}
	head, gzipped := unpacked(head)
	plain := store.Plain{File: file, BigEndian: binary.BigEndian.Uint32(head) == headerSize}
	var h fields
	if _, err := binary.Decode(head, map[bool]binary.ByteOrder{false: binary.LittleEndian, true: binary.BigEndian}[plain.BigEndian], &h); err != nil {
		return nil, file.Errorf("%w", err)
	}
	if h.SizeofHdr != headerSize || h.Dim[0] < 1 || h.Dim[0] > 7 || !(h.VoxOffset >= headerSize && h.VoxOffset < 1<<30) {
		return nil, file.Errorf("its NIfTI header is damaged: save it again")
	}
	if plain.Type = types[h.Datatype]; plain.Type == 0 {
		return nil, file.Errorf("its datatype %d is colour or complex, or is not read: save it as float32", h.Datatype)
	}
	var lengths []int64
	for _, length := range slices.Backward(h.Dim[1 : h.Dim[0]+1]) {
		lengths = append(lengths, int64(length))
	}
	shape, _, dims, fold, err := store.FitFour(lengths, nil)
	if plain.Shape = shape; err != nil {
		return nil, file.Errorf("%w", err)
	}
	var a *store.Array
	if gzipped {
		a, err = plain.Deflated("NIfTI", dims, store.Gzip, int64(h.VoxOffset))
	} else {
		plain.Offset = int64(h.VoxOffset)
		a, err = plain.Array("NIfTI", dims)
	}
	if err != nil {
		return nil, err
	}
	const metre, micron = 1, 3
	size := map[uint8]float64{metre: 100, micron: 1e-4}[h.XyztUnits&7]
	if size == 0 && (h.XyztUnits&7 != 0 || h.Pixdim[1] != 1) { // without a unit, viewers take mm
		size = 0.1
	}
	for axis := range min(int(h.Dim[0]), 3) {
		a.Voxel[2-axis] = math.Abs(store.Decimal(h.Pixdim[1+axis])) * size
	}
	if slope, offset := float64(h.SclSlope), float64(h.SclInter); slope != 0 && !math.IsNaN(slope+offset) {
		a = a.Scaled(slope, offset)
	}
	return fold.View(a), nil
}
