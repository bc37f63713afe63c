package h5

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/tomogl/tomogl/array"
)

// undefined is the address of nothing.
const undefined = math.MaxUint64

// The types of an object header's messages.
const (
	dataspaceMessage = 0x01
	linkInfoMessage  = 0x02
	datatypeMessage  = 0x03
	fillMessage      = 0x05
	linkMessage      = 0x06
	layoutMessage    = 0x08
	groupInfoMessage = 0x0a
	attributeMessage = 0x0c
)

var le = binary.LittleEndian

// encoder builds the part of a file that follows the streamed array.
type encoder struct {
	start       int64 // the offset of tail in the file
	tail        []byte
	heapAddress uint64
	strings     [][]byte
}

func (e *encoder) address() uint64 { return uint64(e.start) + uint64(len(e.tail)) }

// align pads the tail to a multiple of eight in the file, and returns its end.
func (e *encoder) align() uint64 {
	e.tail = append(e.tail, make([]byte, -e.address()%8)...)
	return e.address()
}

// object appends n, after what it points to, and returns the address of its header.
func (e *encoder) object(n Node) uint64 {
	var messages []byte
	if n.Value != nil {
		messages = e.dataset(n.Value)
	} else {
		messages = e.group(n.Children)
	}
	for _, a := range n.Attributes {
		messages = appendMessage(messages, attributeMessage, e.attribute(a))
	}
	address := e.align()
	header := le.AppendUint32([]byte("OHDR\x02\x02"), uint32(len(messages))) // version 2, with a four-byte size
	e.tail = append(e.tail, seal(append(header, messages...))...)
	return address
}

// group keeps its links in its header, so it needs no index.
func (e *encoder) group(children []Node) []byte {
	messages := appendMessage(nil, linkInfoMessage, appendWords([]byte{0, 0}, undefined, undefined))
	messages = appendMessage(messages, groupInfoMessage, []byte{0, 0})
	for _, child := range children {
		link := append([]byte{1, 0, byte(len(child.Name))}, child.Name...)
		messages = appendMessage(messages, linkMessage, appendWords(link, e.object(child)))
	}
	return messages
}

func (e *encoder) dataset(v *Value) []byte {
	address, size := uint64(Start), uint64(e.start-Start)
	if !v.streamed {
		data := e.elements(v)
		address, size = e.align(), uint64(len(data))
		e.tail = append(e.tail, data...)
	}
	messages := appendMessage(nil, dataspaceMessage, dataspace(v.shape))
	messages = appendMessage(messages, datatypeMessage, datatype(v.kind))
	messages = appendMessage(messages, fillMessage, []byte{3, 1 | 2<<2})                    // allocated early, filled only if a value is set
	return appendMessage(messages, layoutMessage, appendWords([]byte{3, 1}, address, size)) // contiguous
}

func (e *encoder) attribute(a Attribute) []byte {
	kind, space := datatype(a.Value.kind), dataspace(a.Value.shape)
	b := []byte{3, 0}
	for _, size := range []int{len(a.Name) + 1, len(kind), len(space)} {
		b = le.AppendUint16(b, uint16(size))
	}
	b = append(append(append(b, 0), a.Name...), 0) // the name, in ASCII
	return append(append(append(b, kind...), space...), e.elements(a.Value)...)
}

// elements returns v as it is stored: for a string, its length and place in the heap.
func (e *encoder) elements(v *Value) []byte {
	if v.kind != 0 {
		return v.data
	}
	e.strings = append(e.strings, v.data)
	reference := appendWords(le.AppendUint32(nil, uint32(len(v.data))), e.heapAddress)
	return le.AppendUint32(reference, uint32(len(e.strings)))
}

// heap returns the global heap collection that holds the strings, numbered from 1.
func (e *encoder) heap() []byte {
	const headerSize, smallest = 16, 4096
	var objects []byte
	for i, s := range e.strings {
		objects = append(appendWords(objects, uint64(i+1), uint64(len(s))), s...)
		objects = append(objects, make([]byte, -len(s)&7)...)
	}
	free := max(headerSize, smallest-headerSize-len(objects)) // object 0, with its header
	objects = append(appendWords(objects, 0, uint64(free)), make([]byte, free-headerSize)...)
	return append(appendWords([]byte("GCOL\x01\x00\x00\x00"), uint64(headerSize+len(objects))), objects...)
}

func dataspace(shape []int) []byte {
	b := []byte{2, byte(len(shape)), 0, byte(min(1, len(shape)))} // scalar, or simple
	for _, side := range shape {
		b = appendWords(b, uint64(side))
	}
	return b
}

var exponentBits = map[array.Type]int{array.Float16: 5, array.Float32: 8, array.Float64: 11}

// datatype describes a little-endian number, or for 0 a string.
func datatype(t array.Type) []byte {
	if t == 0 {
		return append([]byte{0x19, 1, 1, 0, 16, 0, 0, 0}, datatype(array.Uint8)...)
	}
	width := byte(8 * t.Size())
	b := []byte{0x10, 0, 0, 0, byte(t.Size()), 0, 0, 0, 0, 0, width, 0}
	if exponent, ok := exponentBits[t]; ok {
		mantissa := width - 1 - byte(exponent)
		b[0], b[1], b[2] = 0x11, 0x20, width-1 // floating point, with an implied leading bit; the sign's place
		return le.AppendUint32(append(b, mantissa, byte(exponent), 0, mantissa), 1<<(exponent-1)-1)
	}
	if t.String()[0] == 'i' {
		b[1] = 0x08 // signed
	}
	return b
}

func appendMessage(b []byte, kind byte, body []byte) []byte {
	return append(append(le.AppendUint16(append(b, kind), uint16(len(body))), 0), body...)
}

func appendWords(b []byte, words ...uint64) []byte {
	for _, word := range words {
		b = le.AppendUint64(b, word)
	}
	return b
}

// seal appends HDF5's checksum of b, which must not be empty: Jenkins' lookup3 hash.
func seal(b []byte) []byte {
	seed := 0xdeadbeef + uint32(len(b))
	s := [3]uint32{seed, seed, seed}
	for rest := b; ; rest = rest[12:] {
		var block [12]byte
		copy(block[:], rest)
		for i := range s {
			s[i] += le.Uint32(block[4*i:])
		}
		if len(rest) <= len(block) {
			break
		}
		for i, turn := range [...]int{4, 6, 8, 16, 19, 4} {
			x, y, z := i%3, (i+1)%3, (i+2)%3
			s[x] = (s[x] - s[z]) ^ bits.RotateLeft32(s[z], turn)
			s[z] += s[y]
		}
	}
	for i, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		x, y := (i+2)%3, (i+1)%3
		s[x] = (s[x] ^ s[y]) - bits.RotateLeft32(s[y], turn)
	}
	return le.AppendUint32(b, s[2])
}
