package hdf5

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
	Err   error // why the link leads nowhere
}

// Walk lists the file's datasets of numbers and its broken links, the shallow ones first.
func (f *File) Walk() (entries []Entry) {
	const limit = 50_000 // objects; beyond it no listing would help
	type identity struct {
		file    string
		address int64
	}
	seen := map[identity]int{} // an index of entries, or -1
	loaded(func() {
		queue := []string{"/"}
		for n := 0; n < len(queue) && n < limit; n++ {
			object := queue[n]
			id := h5oOpen(f.id, object, defaults)
			if id < 0 {
				entries = append(entries, Entry{Paths: []string{object}, Err: f.explain(object, 0)})
				continue
			}
			who := identity{fileOf(id), addressOf(id)}
			if i, again := seen[who]; again && i >= 0 {
				entries[i].Paths = append(entries[i].Paths, object)
			} else if !again {
				seen[who] = -1
				queue = append(queue, f.children(object)...)
				if t, shape := describe(id); t != 0 {
					seen[who], entries = len(entries), append(entries, Entry{Paths: []string{object}, Shape: shape, Type: t})
				}
			}
			release(id)
		}
	})
	return entries
}

// addressOf returns where an object's header lies in its file. That is what a reference to it holds.
func addressOf(object hid) (address int64) {
	const toObject, noSpace = 0, -1
	h5rCreate(&address, object, ".", toObject, noSpace)
	return address
}

// describe returns a dataset's type and shape, or no type for other objects.
func describe(object hid) (array.Type, []int64) {
	if h5iGetType(object) != kindDataset {
		return 0, nil
	}
	t, space := h5dGetType(object), h5dGetSpace(object)
	defer release(t, space)
	shape, _ := extent(space)
	return sampleOf(t).element, shape
}

// maxRank is the most axes that HDF5 allows.
const maxRank = 32

// coordinates has a number for each axis of a dataset.
type coordinates [maxRank]uint64

const unlimited = ^uint64(0)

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

// sample is how a dataset's numbers are read.
type sample struct {
	element   array.Type // 0 if they are not numbers
	bigEndian bool
	// converted is set for unusual types, such as integers of 12 bits, which the library turns into float64.
	converted bool
}

func sampleOf(t hid) sample {
	class, size, order := h5tGetClass(t), int(h5tGetSize(t)), h5tGetOrder(t)
	if class != classInteger && class != classFloat && class != classEnum {
		return sample{}
	}
	kind, usual := byte('u'), class != classEnum && int(h5tGetPrecision(t)) == 8*size && order <= 1
	if class == classFloat {
		kind, usual = 'f', usual && h5tGetEbias(t) == map[int]uintptr{2: 15, 4: 127, 8: 1023}[size]
	} else if h5tGetSign(t) > 0 {
		kind = 'i'
	}
	if sampleType, ok := store.TypeOf(kind, size); ok && usual {
		return sample{element: sampleType, bigEndian: order == 1}
	}
	return sample{element: array.Float64, converted: true}
}

// Value is a small dataset or an attribute. Both fields are empty if it is absent or unreadable.
type Value struct {
	Text    string // several strings are joined by colons
	Numbers []float64
}

// Value returns a dataset of metadata.
func (f *File) Value(dataset string) (v Value) {
	loaded(func() {
		id := h5dOpen(f.id, dataset, defaults)
		defer release(id)
		if id >= 0 {
			v = readValue(h5dGetType(id), h5dGetSpace(id), func(t hid, buf unsafe.Pointer) int32 {
				return h5dRead(id, t, defaults, defaults, defaults, buf)
			})
		}
	})
	return v
}

// Attribute returns an attribute of a group or dataset.
func (f *File) Attribute(object, name string) (v Value) {
	loaded(func() {
		owner := h5oOpen(f.id, object, defaults)
		id := h5aOpen(owner, name, defaults)
		defer release(id, owner)
		if id >= 0 {
			v = readValue(h5aGetType(id), h5aGetSpace(id), func(t hid, buf unsafe.Pointer) int32 { return h5aRead(id, t, buf) })
		}
	})
	return v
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
