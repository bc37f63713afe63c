// Package h5 encodes the small part of HDF5 that an output needs: groups,
// contiguous datasets and attributes, as "HDF5 File Format Specification"
// lays them out for library version 1.8 and later.
//
// It does without libhdf5 so that every build can write HDF5, equal runs give
// equal files, and the samples can be written in parallel like those of any flat file.
package h5

import (
	"encoding/binary"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Start is the offset of the streamed dataset's first sample.
const Start = 4096

// Node is a dataset if it has a Value, and otherwise a group.
type Node struct {
	Name       string
	Value      *Value
	Attributes []Attribute
	Children   []Node
}

// Attribute is a small named value.
type Attribute struct {
	Name  string
	Value *Value
}

// Value is an array, a number or a string.
type Value struct {
	kind     array.Type // 0 for a string
	shape    []int
	data     []byte
	streamed bool
}

// Text returns a UTF-8 string of variable length, which h5py reads as str.
func Text(s string) *Value { return &Value{data: []byte(s)} }

// Number returns a float64 scalar.
func Number(v float64) *Value {
	return &Value{kind: array.Float64, data: binary.LittleEndian.AppendUint64(nil, math.Float64bits(v))}
}

// Numbers returns a list of float64.
func Numbers(v []float64) *Value {
	return &Value{kind: array.Float64, shape: []int{len(v)}, data: mem.Cast[byte](v)}
}

// Array returns a copy of a, in C order.
func Array(a array.Array) *Value {
	packed := array.New(mem.Aligned[byte](a.Len()*a.Type.Size()), a.Type, a.Shape)
	array.Copy(packed, a)
	return &Value{kind: a.Type, shape: a.Shape[:], data: packed.Data}
}

// Streamed returns the array whose samples the caller writes at [Start].
func Streamed(t array.Type, shape []int) *Value { return &Value{kind: t, shape: shape, streamed: true} }

// Encode returns the bytes before [Start], and those after the size bytes of
// the streamed array. The file ends with its strings.
func Encode(root Node, size int64) (head, tail []byte) {
	// Objects point into the heap of strings, which follows them. No size
	// depends on its address, so a first pass finds that.
	trial := encoder{start: Start + size}
	trial.object(root)
	e := encoder{start: trial.start, heapAddress: trial.align()}
	rootAddress := e.object(root)
	e.align()
	e.tail = append(e.tail, e.heap()...)

	head = append([]byte("\x89HDF\r\n\x1a\n"), 2, 8, 8, 0) // superblock version 2; sizes of offsets and lengths
	head = seal(appendWords(head, 0, undefined, e.address(), rootAddress))
	return append(head, make([]byte, Start-len(head))...), e.tail
}
