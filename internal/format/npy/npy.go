// Package npy reads NumPy's .npy files, versions 1 to 3, and writes version 1.
package npy

import (
	"encoding/binary"
	"regexp"
	"slices"
	"strconv"

	"github.com/tomogl/tomogl/internal/volume/store"
)

// Magic starts every NPY file.
const Magic = "\x93NUMPY"

const maxHeader = 1 << 20

// Open returns the file's array. One in Fortran order is a view.
func Open(file *store.File) (*store.Array, error) {
	header, offset, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	field := func(key, value string) []string {
		return regexp.MustCompile(`['"]` + key + `['"]\s*:\s*` + value).FindStringSubmatch(header)
	}
	descr := field("descr", `['"]?([^'"]*)`)
	fortran := field("fortran_order", `(True|False)`)
	tuple := field("shape", `\(([\d\sL,]*)\)`)
	if descr == nil || fortran == nil || tuple == nil {
		return nil, file.Errorf("its NPY header is damaged: save it again with numpy.save")
	}
	plain := store.Plain{File: file, Offset: offset}
	if plain.Type, plain.BigEndian, err = store.ParseDescr(descr[1]); err != nil {
		return nil, file.Errorf("%w", err)
	}
	var lengths []int64
	for _, digits := range regexp.MustCompile(`\d+`).FindAllString(tuple[1], -1) {
		n, _ := strconv.ParseInt(digits, 10, 64) // on overflow it is the largest, which Fit refuses
		lengths = append(lengths, n)
	}
	shape, _, dims, fold, err := store.FitFour(lengths, nil)
	if plain.Shape = shape; err != nil {
		return nil, file.Errorf("%w", err)
	}
	if fortran[1] == "True" && fold.Axis >= 0 {
		return nil, file.Errorf("its shape %v has four axes in Fortran order: save it with numpy.ascontiguousarray", lengths)
	}
	order := [3]int{0, 1, 2}
	if fortran[1] == "True" {
		slices.Reverse(plain.Shape[3-dims:])
		slices.Reverse(order[3-dims:])
	}
	a, err := plain.Array("NPY", dims)
	if err != nil {
		return nil, err
	}
	return fold.View(a.Permute(order)), nil
}

// readHeader returns the Python literal that describes the array, and where the samples start.
func readHeader(file *store.File) (header string, end int64, err error) {
	start, err := file.Bytes("the NPY header", 0, 12)
	if err != nil {
		return "", 0, err
	}
	offset, length := int64(10), int64(binary.LittleEndian.Uint16(start[8:]))
	switch version := start[6]; {
	case string(start[:6]) != Magic || version < 1 || version > 3:
		return "", 0, file.Errorf("it is not an NPY file of version 1 to 3")
	case version > 1:
		offset, length = 12, int64(binary.LittleEndian.Uint32(start[8:]))
	}
	if length > maxHeader {
		return "", 0, file.Errorf("its NPY header is damaged: it claims to be %s long", store.Size(length))
	}
	text, err := file.Bytes("the NPY header", offset, length)
	return string(text), offset + length, err
}
