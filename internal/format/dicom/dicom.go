// Package dicom reads DICOM images that are not compressed, and writes a CT series.
package dicom

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/suyashkumar/dicom"
	"github.com/suyashkumar/dicom/pkg/tag"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Recognise reports whether a file that starts with head is a DICOM file.
func Recognise(head []byte) bool {
	return len(head) >= preamble && string(head[preamble-4:preamble]) == "DICM"
}

// Image is an open file.
type Image struct {
	*store.Array
	// Series identifies the one that it belongs to, and Number is its own in that, or NaN.
	Series string
	Number float64
	// Height is its place along its normal in mm, or NaN.
	Height float64
}

// attributes are those of an image that are used.
type attributes struct{ dicom.Dataset }

func (a attributes) texts(t tag.Tag) []string {
	element, err := a.FindElementByTag(t)
	if err != nil {
		return nil
	}
	if integers, ok := element.Value.GetValue().([]int); ok && len(integers) == 1 {
		return []string{strconv.Itoa(integers[0])}
	}
	texts, _ := element.Value.GetValue().([]string)
	return texts
}

// numbers returns so many from the first of some attributes that has them, or nil.
func (a attributes) numbers(count int, tags ...tag.Tag) []float64 {
	for _, t := range tags {
		var numbers []float64
		for _, text := range a.texts(t) {
			if number, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && math.Abs(number) < 1e15 {
				numbers = append(numbers, number)
			}
		}
		if len(numbers) == count {
			return numbers
		}
	}
	return nil
}

func (a attributes) number(t tag.Tag, otherwise float64) float64 {
	return append(a.numbers(1, t), otherwise)[0]
}

// Open reads a file's header. The array has the values that its slope and intercept give.
func Open(file *store.File) (Image, error) {
	found, err := scan(file)
	if err != nil {
		return Image{}, err
	}
	set, err := dicom.Parse(bytes.NewReader(found.header), int64(len(found.header)), nil, dicom.AllowMissingMetaElementGroupLength())
	if err != nil {
		return Image{}, file.Errorf("its DICOM header is damaged (%w): export it again", err)
	}
	a := attributes{set}
	bits, signed := int(a.number(tag.BitsAllocated, 0)), a.number(tag.PixelRepresentation, 0) == 1
	plain := store.Plain{File: file, Offset: found.samples}
	plain.Type, _ = store.TypeOf(map[bool]byte{false: 'u', true: 'i'}[signed], bits/8)
	if plain.Type == 0 || bits%8 != 0 || a.number(tag.SamplesPerPixel, 1) != 1 || strings.Contains(strings.Join(a.texts(tag.PhotometricInterpretation), ""), "COLOR") {
		return Image{}, file.Errorf("it is in colour, or has samples of %d bits: export grey values of 8 or 16", bits)
	}
	frames := int64(a.number(tag.NumberOfFrames, 1))
	if plain.Shape, _, _, err = store.Fit([]int64{frames, int64(a.number(tag.Rows, 0)), int64(a.number(tag.Columns, 0))}); err != nil {
		return Image{}, file.Errorf("%w", err)
	}
	if store.Bytes(plain.Type, plain.Shape) > found.length {
		return Image{}, file.Errorf("its pixel data are too short for %s samples: export it again", store.ShapeText(plain.Shape, 3))
	}
	m := Image{Series: strings.Join(a.texts(tag.SeriesInstanceUID), ""), Number: a.number(tag.InstanceNumber, math.NaN()), Height: math.NaN()}
	if m.Array, err = plain.Array("DICOM", min(int(frames)+1, 3)); err != nil {
		return m, err
	}
	if spacing := a.numbers(2, tag.PixelSpacing, tag.ImagerPixelSpacing); spacing != nil {
		m.Voxel = [3]float64{cmp.Or(a.number(tag.SpacingBetweenSlices, 0), a.number(tag.SliceThickness, 0)) / 10, spacing[0] / 10, spacing[1] / 10}
	}
	if p, o := a.numbers(3, tag.ImagePositionPatient), a.numbers(6, tag.ImageOrientationPatient); p != nil && o != nil {
		m.Height = 0
		for i := range p {
			m.Height += float64(p[i] * (float64(o[(i+1)%3]*o[3+(i+2)%3]) - float64(o[(i+2)%3]*o[3+(i+1)%3])))
		}
	}
	if unused := 16 - int(a.number(tag.BitsStored, 16)); plain.Type == array.Int16 && unused > 0 { // they need not repeat the sign
		m.Array = m.Convert(array.Int16, func(dst, src array.Array) {
			for i, sample := range mem.Cast[int16](src.Data) {
				mem.Cast[int16](dst.Data)[i] = sample << unused >> unused
			}
		})
	}
	m.Array = m.Scaled(a.number(tag.RescaleSlope, 1), a.number(tag.RescaleIntercept, 0))
	return m, nil
}
