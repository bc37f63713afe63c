package array

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Row converts the elements (i, j, 0) to (i, j, Shape[2]-1) to float32,
// rounding to nearest, and stores them in dst.
func (a Array) Row(dst []float32, i, j int) {
	dst = dst[:a.Shape[2]]
	at, stride := a.index(i, j, 0), a.Strides[2]
	switch {
	case len(dst) == 0:
	case a.Type == Float32 && stride == 1:
		copy(dst, mem.Cast[float32](a.Data)[at:at+len(dst)])
	case a.Type == Uint16 && stride == 1:
		vector.Best().Widen(dst, mem.Cast[uint16](a.Data)[at:at+len(dst)])
	case a.Type == Float16:
		halves := mem.Cast[uint16](a.Data)
		for k := range dst {
			dst[k] = fromHalf(halves[at+k*stride])
		}
	default:
		converters[a.Type](dst, a.Data, at, stride)
	}
}

// Float32s returns a copy of all the elements as float32, in C order.
func (a Array) Float32s() []float32 {
	if a.Strides[2] != 1 {
		packed := New(make([]byte, a.Len()*a.Type.Size()), a.Type, a.Shape)
		Copy(packed, a)
		a = packed
	}
	all := make([]float32, a.Len())
	for i := range a.Shape[0] {
		for j := range a.Shape[1] {
			a.Row(all[(i*a.Shape[1]+j)*a.Shape[2]:], i, j)
		}
	}
	return all
}

var converters = [...]func(dst []float32, data []byte, at, stride int){
	Uint8: convert[uint8], Int8: convert[int8],
	Uint16: convert[uint16], Int16: convert[int16],
	Uint32: convert[uint32], Int32: convert[int32],
	Uint64: convert[uint64], Int64: convert[int64],
	Float32: convert[float32], Float64: convert[float64],
}

func convert[T Element](dst []float32, data []byte, at, stride int) {
	src := mem.Cast[T](data)
	for k := range dst {
		dst[k] = float32(src[at])
		at += stride
	}
}

// fromHalf converts an IEEE 754 binary16 number, which is always exact.
func fromHalf(h uint16) float32 {
	sign, exponent, fraction := uint32(h&0x8000)<<16, uint32(h>>10&31), uint32(h&1023)
	switch exponent {
	case 0:
		return math.Float32frombits(sign | math.Float32bits(float32(fraction)*0x1p-24))
	case 31:
		exponent = 255
	default:
		exponent += 127 - 15
	}
	return math.Float32frombits(sign | exponent<<23 | fraction<<13)
}
