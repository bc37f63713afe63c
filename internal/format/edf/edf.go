// Package edf reads the ESRF Data Format: one or more images, each behind a text header in braces.
package edf

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Recognise reports whether a file that starts with head is an EDF.
func Recognise(head []byte) bool {
	head = bytes.ToLower(bytes.TrimSpace(head))
	return bytes.HasPrefix(head, []byte("{")) && bytes.Contains(head, []byte(";")) &&
		(bytes.Contains(head, []byte("dim_1")) || bytes.Contains(head, []byte("headerid")) || bytes.Contains(head, []byte("edf_")))
}

// Open returns the file's images as one array.
func Open(file *store.File) (*store.Array, error) {
	if err := file.Hold(); err != nil {
		return nil, err
	}
	defer file.Release()
	var images []*store.Array
	for offset := int64(0); offset < file.Size; {
		fields, start, err := readHeader(file, offset)
		if err != nil {
			return nil, err
		}
		if fields == nil {
			break
		}
		if offset = start; fields["dim_1"] == "" && fields["edf_dataformatversion"] != "" {
			continue // a general header, which has no image
		}
		image, size, err := readImage(file, fields, start)
		if err != nil {
			return nil, err
		}
		image.Name = fmt.Sprintf("%s (image %d)", file.Path, len(images))
		images, offset = append(images, image), start+size
	}
	if len(images) == 0 {
		return nil, file.Errorf("it holds no EDF image")
	}
	return store.Join(file.Path, images)
}

// readHeader returns the fields of the header at offset by their lower-case
// keys, and where it ends. It returns no fields for padding at the file's end.
func readHeader(file *store.File, offset int64) (map[string]string, int64, error) {
	for n := int64(2048); ; n *= 4 {
		text, err := file.Bytes("an EDF header", offset, min(n, file.Size-offset))
		if err != nil {
			return nil, 0, err
		}
		atEnd := offset+n >= file.Size
		body := bytes.TrimLeft(text, " \t\r\n\x00")
		if len(body) == 0 && atEnd {
			return nil, 0, nil
		}
		end := closingBrace(body)
		if end < 0 && !atEnd && n < 1<<20 {
			continue
		}
		if end < 0 || body[0] != '{' {
			return nil, 0, file.Errorf("it is cut off or damaged: there is no whole EDF header at byte %d", offset)
		}
		fields := map[string]string{}
		for _, line := range strings.FieldsFunc(string(body[1:end]), func(r rune) bool { return r == ';' || r == '\n' }) {
			if key, value, ok := strings.Cut(strings.ToLower(line), "="); ok {
				fields[strings.TrimSpace(key)] = strings.TrimSpace(value)
			}
		}
		return fields, offset + int64(len(text)-len(body)+end), nil
	}
}

// closingBrace returns the position after the first brace that ends a line, or -1.
func closingBrace(text []byte) int {
	for i := range text {
		for _, end := range []string{"}\n", "}\r\n"} {
			if text[i] == '}' && bytes.HasPrefix(text[i:], []byte(end)) {
				return i + len(end)
			}
		}
	}
	return -1
}

// readImage returns the image at offset, and the bytes that its block takes.
func readImage(file *store.File, fields map[string]string, offset int64) (*store.Array, int64, error) {
	if c := fields["compression"]; c != "" && !strings.HasPrefix(c, "no") {
		return nil, 0, file.Errorf("it has the EDF compression %q: save it uncompressed", c)
	}
	if other := fields["edf_binaryfilename"]; other != "" {
		return nil, 0, file.Errorf("its samples are in another file (%s): save it as one EDF file", other)
	}
	var lengths []int64
	for _, key := range []string{"dim_3", "dim_2", "dim_1"} {
		n, err := strconv.ParseInt(fields[key], 10, 64)
		if key == "dim_3" && (fields[key] == "" || n == 1) {
			continue
		}
		if err != nil {
			return nil, 0, file.Errorf("its EDF header has no valid %s", "D"+key[1:])
		}
		lengths = append(lengths, n)
	}
	shape, _, dims, err := store.Fit(lengths)
	if err != nil {
		return nil, 0, file.Errorf("%w", err)
	}
	size, _ := strconv.ParseInt(cmp.Or(fields["edf_binarysize"], fields["size"]), 10, 64) // 0 if absent
	plain := store.Plain{File: file, Offset: offset, Shape: shape, BigEndian: fields["byteorder"] == "highbytefirst"}
	if plain.Type = sampleType(fields["datatype"], size == store.Bytes(array.Int64, shape)); plain.Type == 0 {
		return nil, 0, file.Errorf("it has the EDF DataType %q: save integers or floats of 8 to 64 bits", fields["datatype"])
	}
	need := store.Bytes(plain.Type, shape)
	if size != 0 && size < need {
		return nil, 0, file.Errorf("its EDF header claims %s %v samples, but a Size of %s", store.ShapeText(shape, dims), plain.Type, store.Size(size))
	}
	a, err := plain.Array("EDF", dims)
	return a, min(max(size, need), file.Size), err
}

// sampleType reads a DataType. A "long" has 32 bits, unless the block is wide enough for 64.
func sampleType(name string, wide bool) array.Type {
	kind := byte('i')
	if rest, ok := strings.CutPrefix(name, "unsigned"); ok {
		kind, name = 'u', rest
	}
	size := 0
	switch strings.TrimPrefix(name, "signed") {
	case "byte", "char", "8":
		size = 1
	case "short", "shortinteger", "16":
		size = 2
	case "integer", "int", "32":
		size = 4
	case "long":
		if size = 4; wide {
			size = 8
		}
	case "64":
		size = 8
	case "float", "floatvalue", "floatieee32", "float32", "real":
		kind, size = 'f', 4
	case "double", "doublevalue", "floatieee64", "doubleieee64":
		kind, size = 'f', 8
	}
	t, _ := store.TypeOf(kind, size) // 0 if unknown
	return t
}
