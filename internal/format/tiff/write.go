package tiff

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/header"
)

// Writer frames an uncompressed TIFF with one strip a page, and a description in
// ImageJ's form, which also tells tifffile that the pages are one stack. Its
// types are Uint8, Uint16, Int16 and Float32.
type Writer struct {
	// Big asks for BigTIFF even if 32-bit offsets would do.
	Big bool
}

// Start implements [header.Container].
func (Writer) Start() int64 { return 64 }

// TIFF's field types.
const (
	tiffASCII    = 2
	tiffShort    = 3
	tiffLong     = 4
	tiffRational = 5
	tiffLong8    = 16
)

// field is one entry of a page's directory.
type field struct {
	tag, kind uint16
	count     int
	value     uint64 // or the offset of a value that does not fit
}

// Frame implements [header.Container]. The tail holds the directories, then the values
// too long for them, with the description last.
func (f Writer) Frame(v header.Volume) (head, tail []byte) {
	slices, _, _ := v.Extent()
	end := f.Start() + v.Bytes()
	first := (end + 7) &^ 7 // directories must be aligned
	text := imageJDescription(v)
	values := first + f.directorySize(v, 0) + int64(slices-1)*f.directorySize(v, 1)
	if !f.Big && values+int64(8+len(tiffSoftware)+len(text)) > math.MaxUint32 {
		return Writer{Big: true}.Frame(v)
	}

	tail = make([]byte, first-end)
	for page := range slices {
		next := end + int64(len(tail)) + f.directorySize(v, page)
		if page == slices-1 {
			next = 0
		}
		tail = f.appendDirectory(tail, f.fields(v, page, uint64(values), len(text)), uint64(next))
	}
	tail = binary.LittleEndian.AppendUint64(tail, resolution(v))
	tail = append(append(tail, tiffSoftware...), text...)

	head = []byte("II*\x00")
	if f.Big {
		head = []byte("II+\x00\x08\x00\x00\x00")
	}
	head = f.appendOffset(head, uint64(first))
	return append(head, make([]byte, int(f.Start())-len(head))...), tail
}

// tiffSoftware is longer than a BigTIFF entry's eight bytes, and of even length.
const tiffSoftware = "tomogl FBP\x00\x00"

// fields returns a page's entries in the order of their tags. values is the
// offset of the resolution, which the software's name and the description follow.
func (f Writer) fields(v header.Volume, page int, values uint64, textSize int) []field {
	slices, rows, columns := v.Extent()
	size := uint64(v.Bytes()) / uint64(slices)
	offsets, perUnit, format := uint16(tiffLong), values, uint64(1)
	if f.Big {
		offsets, perUnit = tiffLong8, resolution(v)
	}
	format = max(format, map[array.Type]uint64{array.Int16: 2, array.Float32: 3}[v.Type])
	fields := []field{
		{256, tiffLong, 1, uint64(columns)},
		{257, tiffLong, 1, uint64(rows)},
		{258, tiffShort, 1, uint64(8 * v.Type.Size())},
		{259, tiffShort, 1, 1}, // not compressed
		{262, tiffShort, 1, 1}, // grey, with black lowest
	}
	if page == 0 {
		fields = append(fields, field{270, tiffASCII, textSize, values + 8 + uint64(len(tiffSoftware))})
	}
	return append(fields,
		field{273, offsets, 1, uint64(f.Start()) + uint64(page)*size},
		field{277, tiffShort, 1, 1}, // samples per pixel
		field{278, tiffLong, 1, uint64(rows)},
		field{279, offsets, 1, size},
		field{282, tiffRational, 1, perUnit},
		field{283, tiffRational, 1, perUnit},
		field{296, tiffShort, 1, 1}, // no unit of resolution: the description names it
		field{305, tiffASCII, len(tiffSoftware) - 1, values + 8},
		field{339, tiffShort, 1, format},
	)
}

func (f Writer) directorySize(v header.Volume, page int) int64 {
	n := int64(len(f.fields(v, page, 0, 0)))
	if f.Big {
		return 8 + 20*n + 8
	}
	return 2 + 12*n + 4
}

func (f Writer) appendDirectory(b []byte, fields []field, next uint64) []byte {
	if f.Big {
		b = binary.LittleEndian.AppendUint64(b, uint64(len(fields)))
	} else {
		b = binary.LittleEndian.AppendUint16(b, uint16(len(fields)))
	}
	for _, e := range fields {
		b = binary.LittleEndian.AppendUint16(b, e.tag)
		b = binary.LittleEndian.AppendUint16(b, e.kind)
		b = f.appendOffset(f.appendOffset(b, uint64(e.count)), e.value)
	}
	return f.appendOffset(b, next)
}

func (f Writer) appendOffset(b []byte, offset uint64) []byte {
	if f.Big {
		return binary.LittleEndian.AppendUint64(b, offset)
	}
	return binary.LittleEndian.AppendUint32(b, uint32(offset))
}

// resolution returns the pixels per micrometre, or 1, as a TIFF rational: the
// numerator in the low half and the denominator in the high.
func resolution(v header.Volume) uint64 {
	if v.PixelSize == 0 {
		return 1 | 1<<32
	}
	// A power of ten over the size keeps a size of up to nine digits exact.
	size, numerator := v.PixelSize*header.Micrometres, 1e9
	for numerator > 1 && numerator*size > math.MaxInt32 {
		numerator /= 10
	}
	denominator := min(max(math.Round(numerator*size), 1), math.MaxInt32)
	return uint64(numerator) | uint64(denominator)<<32
}

// imageJDescription returns the first page's ImageDescription.
func imageJDescription(v header.Volume) []byte {
	text := []byte("ImageJ=1.11a\n")
	if len(v.Shape) == 3 {
		text = fmt.Appendf(text, "images=%d\nslices=%d\nloop=false\n", v.Shape[0], v.Shape[0])
	}
	if len(v.Shape) == 4 {
		text = fmt.Appendf(text, "images=%d\nslices=%d\nframes=%d\nhyperstack=true\nloop=false\n", v.Shape[0]*v.Shape[1], v.Shape[1], v.Shape[0])
	}
	if v.Seconds {
		text = fmt.Appendf(text, "finterval=%g\n", v.Interval())
	}
	spacing := v.SliceSpacing
	if v.PixelSize != 0 {
		text = append(text, "unit=micron\n"...)
		spacing = header.Tidy(spacing * v.PixelSize * header.Micrometres)
	}
	text = fmt.Appendf(text, "spacing=%g\n", spacing)
	if v.Scale != 1 || v.Offset != 0 { // ImageJ's calibration function 0 is c0 + c1*stored
		offset := v.Offset
		if v.Type == array.Int16 { // to which it first adds 32768
			offset += float64(math.MinInt16 * v.Scale)
		}
		text = fmt.Appendf(text, "cf=0\nc0=%g\nc1=%g\n", offset, v.Scale)
	}
	if v.Unit != "" {
		text = fmt.Appendf(text, "vunit=%s\n", v.Unit)
	}
	return fmt.Appendf(text, "tomogl=%s\n\x00", v.Metadata)
}
