package libhdf5

import (
	"bytes"
	"strings"
	"unsafe"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Entry is a dataset of numbers, or a link that leads nowhere.
type Entry struct {
	Paths []string // every path that leads to it, the shortest first
	Shape []int64
	Type  array.Type
	Err   *Error // why the link leads nowhere
}

// walk lists the file's datasets of numbers and its broken links, the shallow ones first.
func (f *file) walk() (entries []Entry) {
	const limit = 50_000 // objects; beyond it no listing would help
	type identity struct {
		file    string
		address int64
	}
	seen := map[identity]int{} // an index of entries, or -1
	queue := []string{"/"}
	for n := 0; n < len(queue) && n < limit; n++ {
		object := queue[n]
		id := h5oOpen(f.id, object, objectAccess)
		if id < 0 {
			entries = append(entries, Entry{Paths: []string{object}, Err: portable(f.explain(object, 0))})
			continue
		}
		who := identity{fileOf(id), addressOf(id)}
		if i, again := seen[who]; again && i >= 0 {
			entries[i].Paths = append(entries[i].Paths, object)
		} else if !again {
			seen[who] = -1
			children, _ := f.children(object)
			queue = append(queue, children...)
			if t, shape := typeAndShape(id); t != 0 {
				seen[who] = len(entries)
				entries = append(entries, Entry{Paths: []string{object}, Shape: shape, Type: t})
			}
		}
		release(id)
	}
	return entries
}

// addressOf returns where an object's header lies in its file. That is what a reference to it holds.
func addressOf(object hid) (address int64) {
	const toObject, noSpace = 0, -1
	h5rCreate(&address, object, ".", toObject, noSpace)
	return address
}

// typeAndShape returns a dataset's type and shape, or no type for other objects.
func typeAndShape(object hid) (array.Type, []int64) {
	if h5iGetType(object) != kindDataset {
		return 0, nil
	}
	t, space := h5dGetType(object), h5dGetSpace(object)
	defer release(t, space)
	shape, _ := extent(space)
	return sampleOf(t).Type, shape
}

// maxRank is the most axes that HDF5 allows.
const maxRank = 32

// coordinates has room for a number on each axis of any dataset.
type coordinates [maxRank]uint64

// Unlimited is the length or count that has no end.
const Unlimited = ^uint64(0)

// extent returns a dataspace's shape, and how far it may grow.
func extent(space hid) (shape []int64, limits coordinates) {
	var lengths coordinates
	for _, n := range lengths[:max(0, h5sGetSimpleExtentDims(space, &lengths[0], &limits[0]))] {
		shape = append(shape, int64(n))
	}
	return shape, limits
}

// The classes of types.
const classInteger, classFloat, classString, classEnum = 0, 1, 3, 8

// Sample is how a dataset's numbers are read.
type Sample struct {
	Type      array.Type // 0 if they are not numbers
	BigEndian bool
	// Converted is set for unusual types, such as integers of 12 bits, which the library turns into float64.
	Converted bool
}

func sampleOf(t hid) Sample {
	class, size, order := h5tGetClass(t), int(h5tGetSize(t)), h5tGetOrder(t)
	if class != classInteger && class != classFloat && class != classEnum {
		return Sample{}
	}
	kind, usual := byte('u'), class != classEnum && int(h5tGetPrecision(t)) == 8*size && order <= 1
	if class == classFloat {
		kind, usual = 'f', usual && h5tGetEbias(t) == map[int]uintptr{2: 15, 4: 127, 8: 1023}[size]
	} else if h5tGetSign(t) > 0 {
		kind = 'i'
	}
	if sampleType, ok := store.TypeOf(kind, size); ok && usual {
		return Sample{Type: sampleType, BigEndian: order == 1}
	}
	return Sample{Type: array.Float64, Converted: true}
}

// Value is a small dataset or an attribute. Both fields are empty if it is absent or unreadable.
type Value struct {
	Text    string // several strings are joined by colons
	Numbers []float64
}

// value reads a dataset of metadata.
func (f *file) value(dataset string) Value {
	id := h5dOpen(f.id, dataset, objectAccess)
	if id < 0 {
		return Value{}
	}
	defer release(id)
	noteSources(id, map[Object]bool{})
	return readValue(h5dGetType(id), h5dGetSpace(id), func(t hid, buf unsafe.Pointer) int32 {
		return h5dRead(id, t, defaults, defaults, defaults, buf)
	})
}

func (f *file) attribute(object, name string) Value {
	id := h5aOpen(f.id, object, name, defaults, objectAccess)
	if id < 0 {
		return Value{}
	}
	defer release(id)
	return readValue(h5aGetType(id), h5aGetSpace(id), func(t hid, buf unsafe.Pointer) int32 {
		return h5aRead(id, t, buf)
	})
}

// readValue reads numbers or strings, and releases t and space.
func readValue(t, space hid, read func(memoryType hid, buf unsafe.Pointer) int32) Value {
	defer release(t, space)
	const maxBytes = 16 << 20
	count, size := int(h5sGetSimpleExtentCount(space)), int(h5tGetSize(t))
	if count < 1 || size < 1 || count > maxBytes/max(size, 8) {
		return Value{}
	}
	var texts []string
	switch {
	case h5tGetClass(t) != classString:
		if numbers := make([]float64, count); read(nativeDouble, unsafe.Pointer(&numbers[0])) >= 0 {
			return Value{Numbers: numbers}
		}
	case h5tIsVariableStr(t) > 0:
		if pointers := make([]*byte, count); read(t, unsafe.Pointer(&pointers[0])) >= 0 {
			for i, p := range pointers {
				texts, pointers[i] = append(texts, strings.TrimSpace(goString(p))), nil
				h5freeMemory(p)
			}
		}
	default:
		if data := make([]byte, count*size); read(t, unsafe.Pointer(&data[0])) >= 0 {
			for ; len(data) > 0; data = data[size:] {
				padded, _, _ := bytes.Cut(data[:size], []byte{0})
				texts = append(texts, string(bytes.TrimSpace(padded)))
			}
		}
	}
	return Value{Text: strings.Join(texts, ":")}
}
