// Package metaimage reads and writes ITK's MetaImage: an .mha file, or an .mhd header with its samples in another file.
package metaimage

import (
	"bytes"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Image is an open file. Its lengths are in mm, and its axes x, y and z are the columns, the rows and the frames.
type Image struct {
	*store.Array
	// Spacing is the length of a step along each axis, and Direction[axis] its direction.
	Spacing   [3]float64
	Direction [3][3]float64
	// Offset is the first sample's place.
	Offset [3]float64
}

// Placed reports whether the header says more of the samples' places than ITK's defaults.
func (m Image) Placed() bool {
	return m.Spacing[0] != 1 || m.Spacing[1] != 1 || m.Offset[0] != 0 || m.Offset[1] != 0
}

var dimensions = regexp.MustCompile(`(?m)^\s*NDims\s*=\s*\d`)

// Recognise reports whether a file that starts with head is a MetaImage.
func Recognise(head []byte) bool { return dimensions.Match(head) }

var types = map[string]array.Type{
	"MET_CHAR": array.Int8, "MET_UCHAR": array.Uint8, "MET_SHORT": array.Int16, "MET_USHORT": array.Uint16,
	"MET_INT": array.Int32, "MET_UINT": array.Uint32, "MET_LONG": array.Int32, "MET_ULONG": array.Uint32,
	"MET_LONG_LONG": array.Int64, "MET_ULONG_LONG": array.Uint64, "MET_FLOAT": array.Float32, "MET_DOUBLE": array.Float64,
}

// header is the KEY = VALUE lines, and the first fault met in reading them.
type header struct {
	file   *store.File
	values map[string]string
	size   int64
	err    error
}

const dataKey = "ElementDataFile" // the last

func readHeader(file *store.File) *header {
	const longest = 1 << 20
	text, err := file.Bytes("a MetaImage header", 0, min(file.Size, longest))
	h := &header{file: file, values: map[string]string{}, err: err}
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		key, value, _ := strings.Cut(string(line), "=")
		h.values[strings.TrimSpace(key)], h.size = strings.TrimSpace(value), h.size+int64(len(line))
		if h.values[dataKey] != "" {
			break
		}
	}
	h.need(h.values[dataKey] != "", "its header has no %s: it is cut off", dataKey)
	return h
}

func (h *header) need(holds bool, format string, args ...any) {
	if !holds && h.err == nil {
		h.err = h.file.Errorf(format, args...)
	}
}

func (h *header) isTrue(key string) bool { return strings.IndexAny(h.values[key], "Tt1") == 0 }

// numbers returns so many from the first of some keys that the header has, or nil.
func (h *header) numbers(count int, keys ...string) (numbers []float64) {
	i := slices.IndexFunc(keys, func(key string) bool { return h.values[key] != "" })
	if i < 0 {
		return nil
	}
	text := h.values[keys[i]]
	for word := range strings.FieldsSeq(text) {
		number, err := strconv.ParseFloat(word, 64)
		h.need(err == nil && math.Abs(number) < 1e15, "%s is %.60q, and must be numbers", keys[i], text)
		numbers = append(numbers, number)
	}
	if h.need(len(numbers) == count, "%s is %.60q, and must be %d numbers", keys[i], text, count); h.err != nil {
		return nil
	}
	return numbers
}

// Open reads a file's header.
func Open(file *store.File) (Image, error) {
	h := readHeader(file)
	count, _ := strconv.Atoi(h.values["NDims"])
	if h.need(count == 2 || count == 3, "NDims is %.20q: save one scan, with 2 or 3 axes", h.values["NDims"]); h.err != nil {
		return Image{}, h.err
	}
	m := Image{Spacing: [3]float64{1, 1, 1}, Direction: [3][3]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}
	copy(m.Spacing[:], h.numbers(count, "ElementSpacing", "ElementSize"))
	copy(m.Offset[:], h.numbers(count, "Offset", "Position", "Origin"))
	for i, number := range h.numbers(count*count, "TransformMatrix", "Rotation", "Orientation") {
		m.Direction[i/count][i%count] = number
	}
	var lengths []int64
	for _, length := range slices.Backward(h.numbers(count, "DimSize")) {
		lengths = append(lengths, int64(length))
	}
	h.need(lengths != nil, "its header has no DimSize")
	plain := store.Plain{Type: types[h.values["ElementType"]], BigEndian: h.isTrue("BinaryDataByteOrderMSB") || h.isTrue("ElementByteOrderMSB")}
	h.need(plain.Type != 0, "its ElementType %.40q is not read: save it as MET_FLOAT", h.values["ElementType"])
	channels := h.numbers(1, "ElementNumberOfChannels")
	h.need(channels == nil || channels[0] == 1, "it has several channels: save one")
	h.need(h.values["BinaryData"] == "" || h.isTrue("BinaryData"), "its samples are text: save it with BinaryData = True")
	name := h.values[dataKey]
	h.need(!strings.HasPrefix(name, "LIST") && !strings.Contains(name, "%"), "its samples are in a series of files: save it as one .mha")
	if h.err != nil {
		return m, h.err
	}
	var err error
	if plain.Shape, _, count, err = store.Fit(lengths); err != nil {
		return m, file.Errorf("%w", err)
	}
	if m.Array, err = h.samples(plain, count); err == nil {
		m.Name, m.Files = file.Path, slices.Compact(append([]string{file.Path}, m.Files...))
		for axis := 0; m.Placed() && axis < count; axis++ {
			m.Voxel[2-axis] = m.Spacing[axis] / 10
		}
	}
	return m, err
}

// samples finds them behind the header, or in the file that it names.
func (h *header) samples(plain store.Plain, dims int) (a *store.Array, err error) {
	const format = "MetaImage"
	plain.File, plain.Offset = h.file, h.size
	if name := h.values[dataKey]; !strings.EqualFold(name, "LOCAL") {
		if !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(h.file.Path), name)
		}
		if plain.File, err = store.Stat(name); err != nil {
			return nil, h.file.Errorf("its %s: %w", dataKey, err)
		}
		plain.Offset = 0
	}
	size := store.Bytes(plain.Type, plain.Shape)
	switch skip := h.numbers(1, "HeaderSize"); {
	case h.err != nil:
		return nil, h.err
	case skip != nil && skip[0] > 0:
		plain.Offset = int64(skip[0])
	case skip != nil && skip[0] < 0 && !h.isTrue("CompressedData"): // they end the file
		plain.Offset = max(plain.Offset, plain.File.Size-size)
	}
	if !h.isTrue("CompressedData") {
		return plain.Array(format, dims)
	}
	return plain.Deflated(format, dims, store.Zlib, 0)
}
