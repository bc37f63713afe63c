// Package mrc reads and writes MRC2014 stacks. It also reads the older files of IMOD, SerialEM and FEI.
package mrc

import (
	"encoding/binary"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Byte offsets of the header's fields.
const (
	atColumns   = 0
	atRows      = 4
	atSections  = 8
	atMode      = 12
	atSampling  = 28
	atCell      = 40
	atAxes      = 64
	atMin       = 76
	atMax       = 80
	atGroup     = 88
	atExtended  = 92
	atKind      = 104
	atIntegers  = 128
	atIMODStamp = 152
	atIMODFlags = 156
	atMagic     = 208
	atLabels    = 224
	headerSize  = 1024
)

// Stack is an MRC file.
type Stack struct {
	*store.Array
	PixelSize float64   // in cm; 0 if unknown
	Tilts     []float64 // each section's angle in degrees, or nil
	// Labels is the header's lines of text, which programs add to as they work on a stack.
	Labels string
}

type words struct {
	data  []byte
	order binary.ByteOrder
}

func (h words) int(at int) int64 { return int64(int32(h.order.Uint32(h.data[at:]))) }

func (h words) float(at int) float64 {
	return float64(math.Float32frombits(h.order.Uint32(h.data[at:])))
}

// newWords tells the byte order from the values, since old files have no
// machine stamp. Plausible says whether the values could be an MRC's.
func newWords(data []byte) (h words, plausible bool) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		h = words{data, order}
		sides := [3]int64{h.int(atColumns), h.int(atRows), h.int(atSections)}
		if uint64(h.int(atMode)) <= 101 && uint64(h.int(atAxes)) <= 3 && h.int(atExtended) >= 0 &&
			min(sides[0], sides[1], sides[2]) > 0 && max(sides[0], sides[1], sides[2]) < store.MaxLength {
			return h, true
		}
	}
	return words{data, binary.LittleEndian}, false
}

// Recognise reports whether a file that starts with head is an MRC. Old files have
// no signature: they count if their header gives their size, or if named is set.
func Recognise(head []byte, size int64, named bool) bool {
	if len(head) < atMagic+4 {
		return false
	}
	h, plausible := newWords(head)
	if string(head[atMagic:atMagic+4]) == "MAP " || plausible && named {
		return true
	}
	shape := [3]int{int(h.int(atSections)), int(h.int(atRows)), int(h.int(atColumns))}
	return plausible && size == headerSize+h.int(atExtended)+store.Bytes(h.sampleType(), shape)
}

func (h words) sampleType() array.Type {
	if h.int(atMode) == 0 && h.unsignedBytes() {
		return array.Uint8
	}
	return map[int64]array.Type{0: array.Int8, 1: array.Int16, 2: array.Float32, 6: array.Uint16, 12: array.Float16}[h.int(atMode)]
}

// unsignedBytes tells what mode 0 holds, which MRC2014 was the first to fix as signed. IMOD marks its own files. Others
// show it in their range of values, whose ends may overshoot a little after scaling.
func (h words) unsignedBytes() bool {
	const imod, half = 1146047817, 128
	if h.int(atIMODStamp) == imod {
		return h.int(atIMODFlags)&1 == 0
	}
	least, most := h.float(atMin), h.float(atMax)
	return most >= half && -least <= most-half
}

// Open returns the file's sections, with their rows in the stored order.
func Open(file *store.File) (Stack, error) {
	data, err := file.Bytes("an MRC header", 0, headerSize)
	if err != nil {
		return Stack{}, err
	}
	h, _ := newWords(data)
	plain := store.Plain{File: file, Offset: headerSize + h.int(atExtended), Type: h.sampleType(), BigEndian: h.order == binary.BigEndian}
	if plain.Type == 0 {
		return Stack{}, file.Errorf("it has MRC mode %d: only the grey modes 0, 1, 2, 6 and 12 can be read, not complex, colour or packed ones", h.int(atMode))
	}
	if plain.Offset < headerSize {
		return Stack{}, file.Errorf("it is damaged: it claims an extended header of %d bytes", h.int(atExtended))
	}
	var dims int
	if plain.Shape, _, dims, err = store.Fit([]int64{h.int(atSections), h.int(atRows), h.int(atColumns)}); err != nil {
		return Stack{}, file.Errorf("%w", err)
	}
	if plain.Shape[0] == 1 && h.int(atGroup) == 0 {
		dims = 2
	}
	s := Stack{PixelSize: h.pixelSize(), Labels: string(data[atLabels:])}
	if s.Array, err = plain.Array("MRC", dims); err != nil {
		return Stack{}, err
	}
	if file.Size-plain.Offset >= store.Bytes(plain.Type, [3]int{plain.Shape[0] + 1, plain.Shape[1], plain.Shape[2]}) {
		s.Warnf(notice.Incomplete, "%s is longer than its header says by a section or more: it may still be being written",
			file.Path)
	}
	s.Tilts, err = h.tilts(file, s.Shape[0])
	return s, err
}

// pixelSize is the cell's width, in angstroms, over its samples. Programs that
// do not know the size write 0, or 1 angstrom a sample.
func (h words) pixelSize() float64 {
	size := h.float(atCell) / float64(h.int(atSampling))
	if !(size > 0) || size == 1 || h.float(atCell) == 1 || math.IsInf(size, 0) {
		return 0
	}
	return size / 1e8
}
