// Package nrrd reads and writes NRRD: an .nrrd file, or an .nhdr header with its samples in another file.
package nrrd

import (
	"bytes"
	"cmp"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Magic starts every header.
const Magic = "NRRD000"

// types has each one's names, of which the first is written.
var types = map[array.Type][]string{
	array.Int8:    {"int8", "int8_t", "signed char"},
	array.Uint8:   {"uint8", "uint8_t", "uchar", "unsigned char"},
	array.Int16:   {"int16", "int16_t", "short", "short int", "signed short", "signed short int"},
	array.Uint16:  {"uint16", "uint16_t", "ushort", "unsigned short", "unsigned short int"},
	array.Int32:   {"int32", "int32_t", "int", "signed int"},
	array.Uint32:  {"uint32", "uint32_t", "uint", "unsigned int"},
	array.Int64:   {"int64", "int64_t", "longlong", "long long", "long long int", "signed long long", "signed long long int"},
	array.Uint64:  {"uint64", "uint64_t", "ulonglong", "unsigned long long", "unsigned long long int"},
	array.Float32: {"float"},
	array.Float64: {"double"},
}

// fields are a header's, under their names without spaces.
type fields map[string]string

// readFields also returns where the header ends.
func readFields(file *store.File) (f fields, end int64, err error) {
	const longest = 1 << 20
	text, err := file.Bytes("an NRRD header", 0, min(file.Size, longest))
	f = fields{}
	for line := range bytes.Lines(text) {
		if end += int64(len(line)); len(bytes.TrimSpace(line)) == 0 {
			break
		}
		if name, value, found := strings.Cut(string(line), ": "); found {
			f[strings.ToLower(strings.ReplaceAll(name, " ", ""))] = strings.TrimSpace(value)
		}
	}
	return f, end, err
}

// Open reads a file's header.
func Open(file *store.File) (*store.Array, error) {
	f, end, err := readFields(file)
	if err != nil {
		return nil, err
	}
	plain := store.Plain{File: file, Offset: end, BigEndian: strings.EqualFold(f["endian"], "big")}
	for kind, names := range types {
		if slices.Contains(names, strings.ToLower(f["type"])) {
			plain.Type = kind
		}
	}
	var lengths []int64
	for _, word := range slices.Backward(strings.Fields(f["sizes"])) {
		length, _ := strconv.ParseInt(word, 10, 64) // FitFour refuses what that leaves
		lengths = append(lengths, length)
	}
	skip, badSkip := strconv.ParseInt(cmp.Or(f["byteskip"], "0"), 10, 32)
	encoding, data, kinds := strings.ToLower(f["encoding"]), f["datafile"], strings.Fields(f["kinds"])
	switch {
	case plain.Type == 0 || lengths == nil || strconv.Itoa(len(lengths)) != f["dimension"] || badSkip != nil:
		return nil, file.Errorf("its NRRD header is damaged or cut off, with the type %.40q and the sizes %.60q: save it again", f["type"], f["sizes"])
	case encoding != "raw" && encoding != "gzip" && encoding != "gz" || cmp.Or(f["lineskip"], "0") != "0":
		return nil, file.Errorf("its encoding is %.20q, or its samples follow lines of text: save it as raw or gzip", encoding)
	case plain.Type.Size() > 1 && f["endian"] == "":
		return nil, file.Errorf("its header does not state its byte order: add the line endian: little, or big")
	case strings.HasPrefix(f["spacedirections"], "none") || len(kinds) > 0 && !slices.Contains([]string{"domain", "space", "???", "none"}, kinds[0]):
		return nil, file.Errorf("it has several channels: save one")
	case strings.HasPrefix(data, "LIST") || strings.Contains(data, "%"):
		return nil, file.Errorf("its samples are in a series of files: save it as one .nrrd")
	case data != "":
		if !filepath.IsAbs(data) {
			data = filepath.Join(filepath.Dir(file.Path), data)
		}
		if plain.File, err = store.Stat(data); err != nil {
			return nil, file.Errorf("its data file: %w", err)
		}
		plain.Offset = 0
	}
	shape, _, dims, fold, err := store.FitFour(lengths, nil)
	if plain.Shape = shape; err != nil {
		return nil, file.Errorf("%w", err)
	}
	var a *store.Array
	if encoding != "raw" {
		a, err = plain.Deflated("NRRD", dims, store.Gzip, max(0, skip))
	} else {
		if plain.Offset += max(0, skip); skip < 0 { // they end the file
			plain.Offset = max(plain.Offset, plain.File.Size-store.Bytes(plain.Type, shape))
		}
		a, err = plain.Array("NRRD", dims)
	}
	if err != nil {
		return nil, err
	}
	a.Name, a.Files, a.Voxel = file.Path, slices.Compact(append([]string{file.Path}, a.Files...)), f.voxel()
	return fold.View(a), nil
}

var vector = regexp.MustCompile(`\(([^)]*)\)`)

// voxel returns [store.Array.Voxel]. Lengths without a unit are mm, as ITK takes them, unless they are its default.
func (f fields) voxel() (sides [3]float64) {
	steps := strings.Fields(f["spacings"])
	if vectors := vector.FindAllStringSubmatch(f["spacedirections"], 3); vectors != nil {
		steps = nil
		for _, match := range vectors {
			steps = append(steps, match[1])
		}
	}
	for axis, step := range steps[:min(3, len(steps))] {
		for word := range strings.SplitSeq(step, ",") {
			part, _ := strconv.ParseFloat(strings.TrimSpace(word), 64) // or there is no size
			sides[2-axis] = math.Hypot(sides[2-axis], part)
		}
	}
	unit, _, _ := strings.Cut(strings.TrimPrefix(cmp.Or(f["spaceunits"], f["units"]), `"`), `"`)
	if unit == "" && sides[2] != 1 {
		unit = "mm"
	}
	for axis := range sides {
		sides[axis] *= units.Centimetres(unit)
	}
	return sides
}
