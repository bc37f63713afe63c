package array

import (
	"fmt"
	"strings"
)

// Type is the type of an array's elements. Elements are stored in the
// machine's byte order.
type Type uint8

// The element types. The zero Type is not valid.
const (
	Uint8 Type = iota + 1
	Int8
	Uint16
	Int16
	Uint32
	Int32
	Uint64
	Int64
	Float16
	Float32
	Float64
)

var types = [...]struct {
	name string
	size int
}{
	Uint8: {"uint8", 1}, Int8: {"int8", 1},
	Uint16: {"uint16", 2}, Int16: {"int16", 2},
	Uint32: {"uint32", 4}, Int32: {"int32", 4},
	Uint64: {"uint64", 8}, Int64: {"int64", 8},
	Float16: {"float16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
}

// ParseType returns the type that NumPy calls name, such as "uint16".
func ParseType(name string) (Type, error) {
	var names []string
	for t := Uint8; t <= Float64; t++ {
		if types[t].name == name {
			return t, nil
		}
		names = append(names, types[t].name)
	}
	return 0, fmt.Errorf("unknown sample type %q: use one of %s", name, strings.Join(names, ", "))
}

// Size returns the bytes in one element, or 0 if t is not valid.
func (t Type) Size() int {
	if t > Float64 {
		return 0
	}
	return types[t].size
}

// String returns NumPy's name for t.
func (t Type) String() string {
	if t.Size() == 0 {
		return fmt.Sprintf("Type(%d)", uint8(t))
	}
	return types[t].name
}

// Element is a Go type that has a [Type]. Go has none for [Float16].
type Element interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32 | uint64 | int64 | float32 | float64
}

func typeOf[T Element]() Type {
	switch any(T(0)).(type) {
	case uint8:
		return Uint8
	case int8:
		return Int8
	case uint16:
		return Uint16
	case int16:
		return Int16
	case uint32:
		return Uint32
	case int32:
		return Int32
	case uint64:
		return Uint64
	case int64:
		return Int64
	case float32:
		return Float32
	default:
		return Float64
	}
}
