// Package raw reads and writes files that hold nothing but samples, in C order.
package raw

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Open returns the file as an array with a shape such as "181,640" and a type
// such as "uint16", which must account for every byte. The first length may be
// -1, for as many as the file holds.
func Open(file *store.File, shape, dtype string) (*store.Array, error) {
	if shape == "" || dtype == "" {
		return nil, file.Errorf("a raw file needs both its shape and its type, such as --shape 181,640 --input-dtype float32")
	}
	plain := store.Plain{File: file}
	var err error
	if plain.Type, plain.BigEndian, err = parseType(dtype); err != nil {
		return nil, fmt.Errorf("--input-dtype: %w; add \"be\" for big-endian, as in uint16be", err)
	}
	lengths, err := parseShape(shape)
	if err != nil {
		return nil, err
	}
	if lengths[0] == -1 {
		lengths[0] = file.Size / int64(plain.Type.Size())
		for _, n := range lengths[1:] {
			lengths[0] = max(1, lengths[0]/n)
		}
	}
	fitted, _, dims, fold, err := store.FitFour(lengths, nil)
	if plain.Shape = fitted; err != nil {
		return nil, file.Errorf("--shape %s is too large: an axis can have up to %d samples", shape, store.MaxLength)
	}
	if need := store.Bytes(plain.Type, plain.Shape); need != file.Size {
		return nil, file.Errorf("it has %s, but %s %v samples take %s: check --shape and --input-dtype, and that it is not cut off",
			store.Size(file.Size), store.ShapeText(plain.Shape, dims), plain.Type, store.Size(need))
	}
	a, err := plain.Array("raw", dims)
	if err != nil {
		return nil, err
	}
	return fold.View(a), nil
}

func parseType(text string) (t array.Type, bigEndian bool, err error) {
	if t, bigEndian, err = store.ParseDescr(text); err == nil {
		return t, bigEndian, nil
	}
	name, bigEndian := strings.CutSuffix(strings.ToLower(text), "be")
	t, err = array.ParseType(strings.TrimSuffix(name, "le"))
	return t, bigEndian, err
}

func parseShape(text string) ([]int64, error) {
	fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",x ()[]", r) })
	valid := len(fields) >= 2 && len(fields) <= 4
	lengths := make([]int64, len(fields))
	for i, field := range fields {
		n, err := strconv.ParseInt(field, 10, 64)
		lengths[i], valid = n, valid && err == nil && (n > 0 || n == -1 && i == 0)
	}
	if !valid {
		return nil, fmt.Errorf("--shape %q: give two to four positive lengths, the slowest first, such as 181,640", text)
	}
	return lengths, nil
}
