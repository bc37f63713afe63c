// Package mat reads the arrays of numbers in MATLAB's files of level 5, which are those of save -v6 and -v7.
// Files of -v7.3 are HDF5.
package mat

import (
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/volume/store"
)

const headerSize = 128

// byteOrder returns the order of a file that starts with head, or nil if it is not of level 5.
func byteOrder(head []byte) binary.ByteOrder {
	if len(head) < headerSize {
		return nil
	}
	switch string(head[headerSize-4 : headerSize]) { // the version, and the letters MI as one number
	case "\x00\x01IM":
		return binary.LittleEndian
	case "\x01\x00MI":
		return binary.BigEndian
	}
	return nil
}

// Recognise reports whether a file that starts with head is of level 5.
func Recognise(head []byte) bool { return byteOrder(head) != nil }

// IsHDF5 reports whether a file that starts with head is of -v7.3, which stores each array's axes in reverse.
func IsHDF5(head []byte) bool {
	return len(head) >= headerSize && string(head[headerSize-4:headerSize]) == "\x00\x02IM"
}

// Variable is a variable, or a field of a structure.
type Variable struct {
	Path  string  // such as /name or /name/field
	Shape []int64 // as MATLAB shows it
	// Type is that of the stored samples, which MATLAB narrows if that loses nothing. It is 0 unless they are real
	// numbers, and Kind then says what they are.
	Type array.Type
	Kind string

	top    element // the element of the file that holds it
	offset int64   // of the samples, in that element's content
}

// Array returns the samples, with the axes that MATLAB shows.
func (v Variable) Array() (*store.Array, error) {
	file := v.top.file
	if v.Type == 0 {
		return nil, file.Errorf("%s is %s: name an array of real numbers", v.Path, v.Kind)
	}
	shape, _, dims, err := store.Fit(v.Shape)
	if err != nil {
		return nil, file.Errorf("%s: %w", v.Path, err)
	}
	// MATLAB's first axis is its fastest.
	order := [3]int{0, 1, 2}
	slices.Reverse(shape[3-dims:])
	slices.Reverse(order[3-dims:])
	plain := store.Plain{
		File: file, Offset: v.top.offset + v.offset, Type: v.Type, Shape: shape,
		BigEndian: v.top.order == binary.BigEndian,
	}
	a := store.New(file.Path+":"+v.Path, "MATLAB", v.Type, shape, dims)
	a.Files, a.Fill = []string{file.Path}, plain.Fill
	if v.top.compressed {
		a.Chunk = shape
		a.Fill = file.Holding(func(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
			return store.Grid{Block: shape}.Each(ctx, threads, dst, origin, func(piece store.Piece) error {
				return piece.Decode(shape, v.inflate)
			})
		})
	}
	return a.Permute(order), nil
}

// inflate fills a block with all the samples of a compressed variable.
func (v Variable) inflate(block []byte, _ *store.Scratch) error {
	c := v.top.open()
	c.skipTo(v.offset)
	c.fill(block)
	if c.err == nil { // the checksum follows whatever else the element holds
		_, c.err = io.Copy(io.Discard, c.reader)
	}
	if c.err != nil {
		return v.top.damaged(c.err)
	}
	if v.top.order == binary.BigEndian {
		store.Swap(block, v.Type.Size())
	}
	return nil
}

// Variables lists a file's variables, with the fields of its structures in their place.
func Variables(file *store.File) ([]Variable, error) {
	if err := file.Hold(); err != nil {
		return nil, err
	}
	defer file.Release()
	head, err := file.Bytes("a MATLAB header", 0, headerSize)
	if err != nil {
		return nil, err
	}
	order := byteOrder(head)
	if order == nil {
		return nil, file.Errorf("it is not a MATLAB file of level 5")
	}
	var w walker
	for offset := int64(headerSize); offset < file.Size; {
		tag, err := file.Bytes("a variable's tag", offset, tagSize)
		if err != nil {
			return nil, err
		}
		e := element{file: file, order: order, offset: offset, size: tagSize + int64(order.Uint32(tag[4:]))}
		if err := file.Need("a variable", e.offset, e.size); err != nil {
			return nil, err
		}
		offset += e.size
		if order.Uint32(tag) == typeCompressed {
			e.compressed, e.offset, e.size = true, e.offset+tagSize, e.size-tagSize
		}
		w.cursor = e.open()
		w.matrix("", 0)
		if w.err != nil {
			return nil, e.damaged(w.err)
		}
	}
	return w.found, nil
}
