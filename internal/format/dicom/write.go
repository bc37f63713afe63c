package dicom

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/suyashkumar/dicom"
	"github.com/suyashkumar/dicom/pkg/tag"
	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/header"
)

// MaxSide is the most rows or columns of an image whose length can still be stated.
const MaxSide = 46340

// Series is a CT series of 16-bit slices. It names no person, date or device.
type Series struct {
	header.Volume
	// Scan and Reconstruction are texts that differ for each. All identifiers are digests of them, so a repeated run has the same.
	Scan, Reconstruction string
}

// identifier returns the UID of the UUID, in its version 8, that is a digest of some values.
func identifier(of ...any) []string {
	digest := sha256.Sum256(fmt.Appendln(nil, of...))
	digest[6], digest[8] = digest[6]&0x0f|0x80, digest[8]&0x3f|0x80
	return []string{"2.25." + new(big.Int).SetBytes(digest[:16]).String()}
}

// decimals returns numbers in at most 16 characters each.
func decimals(numbers ...float64) (texts []string) {
	for _, number := range numbers {
		texts = append(texts, strconv.FormatFloat(number+0, 'g', 10, 64))
	}
	return texts
}

// Header returns all that comes before the samples of slice k.
func (s Series) Header(k int) ([]byte, error) {
	_, rows, columns := s.Extent()
	steps, at := s.Millimetres()
	at[2] += float64(float64(k) * steps[2])
	class, instance, empty := []string{"1.2.840.10008.5.1.4.1.1.2"}, identifier("slice", k, s.Reconstruction), []string{""}
	origin, valueType, signed := "DERIVED", "US", 0 // an original image must be in Hounsfield units
	if s.Unit == header.Hounsfield {
		origin, valueType = "ORIGINAL", s.Unit
	}
	if s.Type == array.Int16 {
		signed = 1
	}
	var set dicom.Dataset
	var err error
	for _, field := range []struct {
		tag   tag.Tag
		value any
	}{
		{tag.FileMetaInformationVersion, []byte{0, 1}},
		{tag.MediaStorageSOPClassUID, class},
		{tag.MediaStorageSOPInstanceUID, instance},
		{tag.TransferSyntaxUID, []string{uid.ExplicitVRLittleEndian}},
		{tag.ImplementationClassUID, identifier("tomogl")},
		{tag.ImageType, []string{origin, "PRIMARY", "AXIAL"}},
		{tag.SOPClassUID, class},
		{tag.SOPInstanceUID, instance},
		{tag.StudyDate, empty},
		{tag.StudyTime, empty},
		{tag.AccessionNumber, empty},
		{tag.Modality, []string{"CT"}},
		{tag.Manufacturer, empty},
		{tag.ReferringPhysicianName, empty},
		{tag.SeriesDescription, []string{"tomogl, in " + s.Unit}},
		{tag.PatientName, empty},
		{tag.PatientID, empty},
		{tag.PatientBirthDate, empty},
		{tag.PatientSex, empty},
		{tag.SliceThickness, decimals(math.Abs(steps[2]))},
		{tag.KVP, empty},
		{tag.PatientPosition, empty},
		{tag.StudyInstanceUID, identifier("study", s.Scan)},
		{tag.SeriesInstanceUID, identifier("series", s.Reconstruction)},
		{tag.StudyID, empty},
		{tag.SeriesNumber, []string{"1"}},
		{tag.AcquisitionNumber, empty},
		{tag.InstanceNumber, []string{strconv.Itoa(k + 1)}},
		{tag.ImagePositionPatient, decimals(at[:]...)},
		{tag.ImageOrientationPatient, decimals(math.Copysign(1, steps[0]), 0, 0, 0, math.Copysign(1, steps[1]), 0)},
		{tag.FrameOfReferenceUID, identifier("frame", s.Reconstruction)},
		{tag.Laterality, empty},
		{tag.PositionReferenceIndicator, empty},
		{tag.SamplesPerPixel, []int{1}},
		{tag.PhotometricInterpretation, []string{"MONOCHROME2"}},
		{tag.Rows, []int{rows}},
		{tag.Columns, []int{columns}},
		{tag.PixelSpacing, decimals(math.Abs(steps[1]), math.Abs(steps[0]))},
		{tag.BitsAllocated, []int{16}},
		{tag.BitsStored, []int{16}},
		{tag.HighBit, []int{15}},
		{tag.PixelRepresentation, []int{signed}},
		{tag.RescaleIntercept, decimals(s.Offset)},
		{tag.RescaleSlope, decimals(s.Scale)},
		{tag.RescaleType, []string{valueType}},
		{tag.PixelData, dicom.PixelDataInfo{IntentionallyUnprocessed: true}},
	} {
		element, unfit := dicom.NewElement(field.tag, field.value)
		set.Elements, err = append(set.Elements, element), errors.Join(err, unfit)
	}
	var head bytes.Buffer
	if err == nil {
		err = dicom.Write(&head, set)
	}
	if err != nil {
		return nil, err
	}
	// The samples' length ends the header.
	return binary.LittleEndian.AppendUint32(head.Bytes()[:head.Len()-4], uint32(2*rows*columns)), nil
}
