package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// TypeOf returns the type of a kind, 'u', 'i' or 'f', with that many bytes.
func TypeOf(kind byte, size int) (array.Type, bool) {
	name := map[byte]string{'u': "uint", 'i': "int", 'f': "float"}[kind]
	t, err := array.ParseType(name + strconv.Itoa(8*size))
	return t, err == nil
}

// ParseDescr reads NumPy's code for a type, such as "<f4" or ">u2". Booleans, as of a mask, are bytes of 0 and 1.
func ParseDescr(descr string) (t array.Type, bigEndian bool, err error) {
	if code := strings.Replace(strings.TrimLeft(descr, "<>|="), "b1", "u1", 1); len(code) == 2 {
		if t, ok := TypeOf(code[0], int(code[1]-'0')); ok {
			return t, descr[0] == '>', nil
		}
	}
	return 0, false, fmt.Errorf("its samples have the type %q: save them as integers or real numbers of 8 to 64 bits", descr)
}

// Float64s returns all the elements of a small array, in C order.
func (a *Array) Float64s(ctx context.Context) ([]float64, error) {
	whole := stack.Whole(a.Shape)
	if whole.Len() > MaxLength {
		return nil, fmt.Errorf("%s has %d values, which is too many for a list", a.Name, whole.Len())
	}
	packed := array.New(make([]byte, Bytes(a.Type, a.Shape)), a.Type, a.Shape)
	if err := a.Fill(ctx, 1, packed, [3]int{}); err != nil {
		return nil, err
	}
	values := make([]float64, whole.Len())
	Widen(values, packed)
	return values, nil
}

// Widen converts an array that is packed in C order to float64.
func Widen(dst []float64, src array.Array) {
	switch src.Type {
	case array.Float64:
		copy(dst, mem.Cast[float64](src.Data))
	case array.Int32:
		widen(dst, mem.Cast[int32](src.Data))
	case array.Uint32:
		widen(dst, mem.Cast[uint32](src.Data))
	case array.Int64:
		widen(dst, mem.Cast[int64](src.Data))
	case array.Uint64:
		widen(dst, mem.Cast[uint64](src.Data))
	default: // float32 holds the others exactly
		widen(dst, src.Float32s())
	}
}

func widen[T array.Element](dst []float64, src []T) {
	for i := range dst {
		dst[i] = float64(src[i])
	}
}

// Decimal returns the number that was typed for a float32, such as 0.1 for 0.10000000149.
func Decimal(x float32) float64 {
	typed, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64) // parses whatever was formatted
	return typed
}
