package dicom

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/tomogl/tomogl/internal/volume/store"
)

// preamble is the bytes before the first element.
const preamble = 132

// used are the attributes that are decoded.
var used = []tag.Tag{
	tag.TransferSyntaxUID, tag.SliceThickness, tag.SpacingBetweenSlices, tag.ImagerPixelSpacing, tag.SeriesInstanceUID, tag.InstanceNumber,
	tag.ImagePositionPatient, tag.ImageOrientationPatient, tag.SamplesPerPixel, tag.PhotometricInterpretation, tag.NumberOfFrames, tag.Rows,
	tag.Columns, tag.PixelSpacing, tag.BitsAllocated, tag.BitsStored, tag.PixelRepresentation, tag.RescaleIntercept, tag.RescaleSlope,
}

// layout is a file's header, with only the attributes that are used, and where its samples lie.
type layout struct {
	header          []byte
	samples, length int64
}

// scan steps through a file's elements. The library would read every sample to pass over them, and allocates whatever a length claims.
func scan(file *store.File) (l layout, err error) {
	const undefined, longest, items = 0xffffffff, 1024, 0xfffe
	if err := file.Hold(); err != nil {
		return l, err
	}
	defer file.Release()
	in, at := bufio.NewReader(io.NewSectionReader(file, 0, file.Size)), int64(0)
	take := func(n int64) []byte {
		data := make([]byte, n)
		if at += n; err == nil {
			_, err = io.ReadFull(in, data)
		}
		return data
	}
	l.header = take(preamble)
	// Within has, for each sequence or item of undefined length that is open, whether its elements leave out their types.
	syntax, within := "", []bool{}
	for err == nil {
		head := take(8)
		t, length := tag.Tag{Group: binary.LittleEndian.Uint16(head), Element: binary.LittleEndian.Uint16(head[2:])}, binary.LittleEndian.Uint32(head[4:])
		implicit, kind := syntax == uid.ImplicitVRLittleEndian && t.Group != tag.MetadataGroup || len(within) > 0 && within[len(within)-1], string(head[4:6])
		switch {
		case t.Group != tag.MetadataGroup && syntax != uid.ImplicitVRLittleEndian && syntax != uid.ExplicitVRLittleEndian:
			return l, file.Errorf("it is compressed, or has another transfer syntax that is not read (%.40q): convert it with gdcmconv --raw", syntax)
		case implicit || t.Group == items:
		case slices.Contains(strings.Fields("OB OD OF OL OV OW SQ SV UC UN UR UT UV"), kind):
			head = append(head, take(4)...)
			length = binary.LittleEndian.Uint32(head[8:])
		default:
			length >>= 16
		}
		switch outermost := len(within) == 0; {
		case outermost && t == tag.PixelData && err == nil:
			l.samples, l.length = at, int64(length)
			return l, nil
		case outermost && (t == tag.SharedFunctionalGroupsSequence || t == tag.PerFrameFunctionalGroupsSequence):
			return l, file.Errorf("it is an enhanced image of many frames, whose scale is not read: export a file for each slice")
		case !outermost && (t == tag.ItemDelimitationItem || t == tag.SequenceDelimitationItem):
			within = within[:len(within)-1]
		case length == undefined:
			within = append(within, implicit || kind == "UN")
		case outermost && length <= longest && slices.Contains(used, t):
			value := take(int64(length))
			if l.header = slices.Concat(l.header, head, value); t == tag.TransferSyntaxUID {
				syntax = strings.TrimRight(string(value), "\x00 ")
			}
		case err == nil:
			_, err = in.Discard(int(length))
			at += int64(length)
		}
	}
	return l, file.Errorf("it has no pixel data, so it is cut off or is no image: copy it again")
}
