package libhdf5

import (
	"fmt"
	"slices"
)

// The ways in which a dataset is stored, but for in its header.
const (
	Contiguous = 1 + iota
	Chunked
	Virtual
)

// Dataset says what a dataset holds, and where.
type Dataset struct {
	Sample
	File   string // differs from the one that was asked behind an external link
	Header int64  // the address of its object header
	Shape  []int64
	Limits []uint64 // how far it may grow
	Empty  bool
	Layout int32
	Stored uint64 // the bytes that its samples take in the file

	// For contiguous samples: where they start, or else the files that hold them.
	Offset   int64
	RawFiles []RawFile

	// For chunks.
	Chunk        []uint64
	Written      uint64
	Filters      []Filter // in the order in which they were applied
	EdgesSkipped bool     // the chunks at the edges skip the filters

	// For a virtual dataset.
	Mappings []Mapping
}

// RawFile is a part of a file that holds a dataset's samples and nothing else.
type RawFile struct {
	Name   string
	Offset int64
	Size   uint64
}

// Filter is one step in the encoding of chunks.
type Filter struct {
	ID     int32
	Name   string
	Values [8]uint32
}

// Mapping says that the samples at From, in a source, appear at To. The source's names are patterns.
type Mapping struct {
	Source   Object
	To, From Selection
}

// Selection is a part of a dataset. It is All, or Regular, or has Blocks, or is none of those.
type Selection struct {
	All     bool
	Regular []Hyperslab    // for each axis
	Blocks  [][2][3]uint64 // the first and last element of each, in a dataset of three axes
	Points  int64
}

// Hyperslab is Count blocks of Block indices along an axis, Stride apart.
type Hyperslab struct{ Start, Stride, Count, Block uint64 }

func (f *file) describe(object string) (d Dataset, err error) {
	id := h5dOpen(f.id, object, objectAccess)
	if id < 0 {
		return d, f.explain(object, 0)
	}
	t, space, creation := h5dGetType(id), h5dGetSpace(id), h5dGetCreatePlist(id)
	defer release(t, space, creation, id)
	if min(t, space, creation) < 0 {
		return d, fmt.Errorf("%s is damaged: its type, shape or layout cannot be read", f.name(object))
	}
	shape, limits := extent(space)
	d = Dataset{
		Sample: sampleOf(t), File: fileOf(id), Header: addressOf(id), Shape: shape, Limits: limits[:len(shape)],
		Empty: h5sGetSimpleExtentCount(space) == 0, Layout: h5pGetLayout(creation),
	}
	if d.Type == 0 || d.Empty {
		return d, nil
	}
	switch d.Layout {
	case Contiguous:
		d.Stored, d.Offset, d.RawFiles = h5dGetStorageSize(id), h5dGetOffset(id), rawFiles(creation)
	case Chunked:
		err = d.describeChunks(f.name(object), id, space, creation)
	case Virtual:
		for i := range mappingCount(creation) {
			to, from := selected(h5pGetVirtualVspace(creation, i)), selected(h5pGetVirtualSrcspace(creation, i))
			d.Mappings = append(d.Mappings, Mapping{sourceOf(creation, i), to, from})
		}
	}
	return d, err
}

func rawFiles(creation hid) (files []RawFile) {
	for i := range h5pGetExternalCount(creation) {
		var raw RawFile
		name := make([]byte, 4096)
		if h5pGetExternal(creation, uint32(i), uintptr(len(name)-1), &name[0], &raw.Offset, &raw.Size) >= 0 {
			raw.Name = goString(&name[0])
		}
		files = append(files, raw)
	}
	return files
}

func (d *Dataset) describeChunks(name string, id, space, creation hid) error {
	var lengths coordinates
	h5pGetChunk(creation, maxRank, &lengths[0])
	var options uint32
	h5pGetChunkOpts(creation, &options)
	d.Chunk, d.EdgesSkipped = lengths[:len(d.Shape)], options != 0
	for i := range h5pGetNfilters(creation) {
		var f Filter
		var flags, config uint32
		count, text := uintptr(len(f.Values)), make([]byte, 64)
		f.ID = h5pGetFilter(creation, uint32(i), &flags, &count, &f.Values[0], uintptr(len(text)), &text[0], &config)
		if f.ID < 0 {
			return failure("%s: its filters cannot be read", name)
		}
		f.Name = goString(&text[0])
		d.Filters = append(d.Filters, f)
	}
	if slices.Contains(d.Chunk, 0) || h5dGetNumChunks(id, space, &d.Written) < 0 {
		return failure("%s has a damaged index of chunks", name)
	}
	if len(d.Filters) == 0 {
		d.Stored = h5dGetStorageSize(id)
	}
	return nil
}

func mappingCount(creation hid) (count uintptr) {
	h5pGetVirtualCount(creation, &count) // leaves it 0 for other layouts
	return count
}

func sourceOf(creation hid, i uintptr) Object {
	return Object{
		File: text(func(buf *byte, size uintptr) int { return h5pGetVirtualFilename(creation, i, buf, size) }),
		Path: text(func(buf *byte, size uintptr) int { return h5pGetVirtualDsetname(creation, i, buf, size) }),
	}
}

// selected reads a dataspace's selection, and releases it.
func selected(space hid) Selection {
	defer release(space)
	const hyperslabs, all = 2, 3
	kind := h5sGetSelectType(space)
	s := Selection{All: kind == all, Points: h5sGetSelectCount(space)}
	if kind != hyperslabs {
		return s
	}
	shape, _ := extent(space)
	var start, stride, count, block coordinates
	if h5sIsRegularHyperslab(space) > 0 &&
		h5sGetRegularHyperslab(space, &start[0], &stride[0], &count[0], &block[0]) >= 0 {
		for axis := range shape {
			s.Regular = append(s.Regular, Hyperslab{start[axis], stride[axis], count[axis], block[axis]})
		}
		return s
	}
	if blocks := h5sGetSelectBlocks(space); len(shape) == 3 && blocks > 0 && blocks <= shape[0] {
		corners := make([][2][3]uint64, blocks)
		if h5sGetSelectBlockList(space, 0, uint64(blocks), &corners[0][0][0]) >= 0 {
			s.Blocks = corners
		}
	}
	return s
}
