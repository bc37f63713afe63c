// Package vgi reads and writes VGStudio's description of a volume, whose samples are in a file of their own.
package vgi

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/format/textfile"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Samples is the ending of the file that holds those.
const Samples = ".vol"

// datatypes has the name of each kind of sample, by its letter in NumPy.
var datatypes = map[byte]string{'f': "float", 'u': "unsigned integer", 'i': "signed integer"}

// Recognise reports whether a file that starts with head is such a description.
func Recognise(head []byte) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(textfile.Decode(head))), "{volume")
}

// Open reads a description.
func Open(file *store.File) (*store.Array, error) {
	data, err := file.Bytes("a description", 0, min(file.Size, textfile.MaxBytes))
	if err != nil {
		return nil, err
	}
	values, section, files := map[string]string{}, "", 0
	for line := range strings.Lines(textfile.Decode(data)) {
		key, value, isPair := strings.Cut(line, "=")
		if key = strings.ToLower(strings.TrimSpace(key)); isPair {
			values[section+key] = strings.TrimSpace(value)
		} else if section = key; strings.HasPrefix(key, "[file") {
			files++
		}
	}
	bits, _ := strconv.Atoi(values["[file1]bitsperelement"])
	var plain store.Plain
	for kind, name := range datatypes {
		if strings.EqualFold(values["[file1]datatype"], name) && bits%8 == 0 {
			plain.Type, _ = store.TypeOf(kind, bits/8)
		}
	}
	var lengths []int64
	for _, word := range slices.Backward(strings.Fields(values["[file1]size"])) {
		length, _ := strconv.ParseInt(word, 10, 64) // Fit refuses what that leaves
		lengths = append(lengths, length)
	}
	if files != 1 || plain.Type == 0 || len(lengths) != 3 || !strings.EqualFold(values["[file1]fileformat"], "raw") && values["[file1]fileformat"] != "" {
		return nil, file.Errorf("it does not describe one raw file of grey values, with its Size, Datatype and BitsPerElement: export the volume as one .vol")
	}
	if plain.Shape, _, _, err = store.Fit(lengths); err != nil {
		return nil, file.Errorf("%w", err)
	}
	// Its Name may be a path on the scanner's computer.
	name := values["[file1]name"]
	if plain.File, err = store.Stat(filepath.Join(filepath.Dir(file.Path), name[strings.LastIndexAny(name, `/\`)+1:])); err != nil {
		return nil, file.Errorf("its samples must lie beside it: %w", err)
	}
	plain.Offset, _ = strconv.ParseInt(values["[file1]skipheader"], 10, 64) // or there is none
	a, err := plain.Array("VGI", 3)
	if err != nil {
		return nil, err
	}
	a.Name, a.Files = file.Path, append([]string{file.Path}, a.Files...)
	for axis, word := range strings.Fields(values["[geometry]resolution"]) {
		if side, _ := strconv.ParseFloat(word, 64); axis < 3 {
			a.Voxel[2-axis] = side * units.Centimetres(values["[geometry]unit"])
		}
	}
	return a, nil
}

// Describe returns the description of a volume whose samples are in the named file. It needs Volume.Statistics.
func Describe(v header.Volume, name string) []byte {
	slices, rows, columns := v.Extent()
	size, datatype, bits := fmt.Sprint(columns, rows, slices), datatypes[v.Type.String()[0]], 8*v.Type.Size()
	limits := map[array.Type]string{array.Uint8: "0 255", array.Uint16: "0 65535", array.Int16: "-32768 32767"}[v.Type]
	if limits == "" {
		limits = fmt.Sprintf("%g %g", float32(v.Statistics.Min), float32(v.Statistics.Max))
	}
	steps, middle := v.Millimetres()
	for axis, n := range [3]int{columns, rows, slices} {
		middle[axis] = header.Tidy(math.Round((middle[axis]/steps[axis]+float64(float64(n-1)/2))*1e6)/1e6*steps[axis]) + 0
	}
	text := fmt.Appendf(nil, "{volume1}\n[representation]\nsize = %[1]s\ndatatype = %[2]s\ndatarange = %[3]s\nbitsperelement = %[4]d\n"+
		"[file1]\nSkipHeader = 0\nFileFormat = raw\nSize = %[1]s\nName = %[5]s\nDatatype = %[2]s\ndatarange = %[3]s\nBitsPerElement = %[4]d\n",
		size, datatype, limits, bits, name)
	text = fmt.Appendf(text, "{volumeprimitive1}\n[geometry]\nstatus = visible\nresolution = %g %g %g\n", math.Abs(steps[0]), math.Abs(steps[1]), math.Abs(steps[2]))
	if v.PixelSize > 0 {
		text = fmt.Appendf(text, "unit = mm\nposition = %g %g %g\ncenter = %g %g %g\n",
			middle[0], middle[1], middle[2], float64(columns)/2, float64(rows)/2, float64(slices)/2)
	}
	return fmt.Appendf(text, "[volume]\nvolume = volume1\n[description]\ntext = a value is %g * stored %+g %s\n", v.Scale, v.Offset, v.Unit)
}
