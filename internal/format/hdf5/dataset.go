package hdf5

import (
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// dataset is a dataset of numbers, seen as an array with three axes.
type dataset struct {
	*store.Array
	sample
	master, path string      // what to open
	file         *store.File // where the dataset really is
	rank         int
	axes         [3]int // which of the dataset's axes each of the three is, or -1
	pipeline     pipeline
	// incomplete is set if some chunks were never written.
	incomplete bool

	// The handle is open while there are holders. The lock guards both.
	id      hid
	holders int
}

// Array returns a dataset of numbers. It may have any number of further axes of length 1.
func (f *File) Array(object string) (*store.Array, error) {
	var d *dataset
	err := locked(func() (err error) {
		d, err = f.dataset(object, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.Array, nil
}

// The ways in which a dataset is stored.
const layoutContiguous, layoutChunked, layoutVirtual = 1, 2, 3

// dataset describes a dataset. Depth counts the virtual datasets that led here.
func (f *File) dataset(object string, depth int) (*dataset, error) {
	id := h5dOpen(f.id, object, defaults)
	if id < 0 {
		return nil, f.explain(object, 0)
	}
	t, space, creation := h5dGetType(id), h5dGetSpace(id), h5dGetCreatePlist(id)
	defer release(t, space, creation, id)
	name := f.name(object)
	if min(t, space, creation) < 0 {
		return nil, fmt.Errorf("%s is damaged: its type, shape or layout cannot be read", name)
	}
	d := &dataset{sample: sampleOf(t), master: f.Path, path: object}
	if d.element == 0 {
		return nil, fmt.Errorf("%s does not hold plain numbers: name a dataset of integers or floats", name)
	}
	lengths, _ := extent(space)
	if h5sGetSimpleExtentCount(space) == 0 {
		return nil, fmt.Errorf("%s holds no samples: if the scan is still being written, wait until it is complete", name)
	}
	shape, axes, dims, err := store.Fit(lengths)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if d.file, err = store.Stat(fileOf(id)); err != nil {
		return nil, err
	}
	d.rank, d.axes, d.Array = len(lengths), axes, store.New(name, "HDF5", d.element, shape, dims)
	d.Files, d.Fill = slices.Compact([]string{f.Path, d.file.Path}), d.holding(d.fillByLibrary)
	switch h5pGetLayout(creation) {
	case layoutContiguous:
		err = d.useContiguous(id, creation)
	case layoutChunked:
		err = d.useChunks(id, space, creation)
	case layoutVirtual:
		err = d.useVirtual(creation, depth)
	}
	return d, err
}

func (d *dataset) plain(file *store.File, offset int64, shape [3]int) store.Plain {
	return store.Plain{File: file, Offset: offset, Type: d.element, Shape: shape, BigEndian: d.bigEndian}
}

func (d *dataset) neverWritten() error {
	return fmt.Errorf("%s was never written: if the scan is still being written, wait until it is complete", d.Name)
}

func (d *dataset) useContiguous(id, creation hid) error {
	if count := h5pGetExternalCount(creation); count > 0 {
		return d.useExternal(creation, int(count))
	}
	if h5dGetStorageSize(id) == 0 {
		return d.neverWritten()
	}
	if d.converted {
		return nil
	}
	a, err := d.plain(d.file, h5dGetOffset(id), d.Shape).Array(d.Format, d.Dims)
	if err == nil {
		d.Fill = a.Fill
	}
	return err
}

// useExternal reads frames from raw files. The library would pad a short one with zeros.
func (d *dataset) useExternal(creation hid, count int) error {
	frame := uint64(store.Bytes(d.element, [3]int{1, d.Shape[1], d.Shape[2]}))
	var parts []*store.Array
	for i, left := 0, d.Shape[0]; left > 0; i++ {
		name := make([]byte, 4096)
		var offset int64
		var size uint64
		if i == count || h5pGetExternal(creation, uint32(i), uintptr(len(name)-1), &name[0], &offset, &size) < 0 ||
			d.converted || size/frame < uint64(left) && (size == 0 || size%frame != 0) {
			return fmt.Errorf("%s is spread over raw files that do not hold whole frames: make one file of it with h5repack", d.Name)
		}
		found, ok := locate(goString(&name[0]), d.file.Path)
		if !ok {
			return fmt.Errorf("%s has its samples in the file %s, which is missing: copy it along with %s", d.Name, goString(&name[0]), d.file.Path)
		}
		file, err := store.Stat(found)
		if err != nil {
			return err
		}
		frames := int(min(size/frame, uint64(left)))
		part, err := d.plain(file, offset, [3]int{frames, d.Shape[1], d.Shape[2]}).Array(d.Format, d.Dims)
		if err != nil {
			return fmt.Errorf("%s has its samples in another file, and %w", d.Name, err)
		}
		parts, left = append(parts, part), left-frames
	}
	joined, err := store.Join(d.Name, parts)
	if err == nil {
		d.Fill, d.Files = joined.Fill, append(d.Files, joined.Files...)
	}
	return err
}

// holding returns fill, with the dataset open while it runs.
func (d *dataset) holding(fill store.Fill) store.Fill {
	return d.file.Holding(func(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
		if err := locked(d.hold); err != nil {
			return err
		}
		defer loaded(d.unhold)
		return fill(ctx, threads, dst, origin)
	})
}

func (d *dataset) hold() error {
	if d.holders == 0 {
		f, err := openFile(d.master)
		if err != nil {
			return err
		}
		access := h5pCreate(datasetAccessClass)
		defer release(access, f.id) // the file stays open for as long as the dataset does
		// With a cache, the library reads a whole uncompressed chunk for a few rows.
		h5pSetChunkCache(access, 1, 0, 1)
		if d.id = h5dOpen(f.id, d.path, access); d.id < 0 {
			return f.explain(d.path, 0)
		}
	}
	d.holders++
	return nil
}

func (d *dataset) unhold() {
	if d.holders--; d.holders == 0 {
		release(d.id)
	}
}

// spread returns three numbers by the dataset's own axes, with other for the rest.
func (d *dataset) spread(three [3]int, other uint64) *coordinates {
	var c coordinates
	for i := range c {
		c[i] = other
	}
	for i, axis := range d.axes {
		if axis >= 0 {
			c[axis] = uint64(three[i])
		}
	}
	return &c
}

// fillByLibrary lets the library read, a few megabytes of whole chunks at a time.
func (d *dataset) fillByLibrary(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	const target = 4 << 20
	block := [3]int{d.Chunk[0], d.Chunk[1], d.Shape[2]}
	block[1] *= max(1, target/int(store.Bytes(dst.Type, block)))
	block[0] *= max(1, target/int(store.Bytes(dst.Type, [3]int{block[0], min(block[1], dst.Shape[1]), block[2]})))
	return store.Grid{Block: block}.Each(ctx, threads, dst, origin, func(piece store.Piece) error {
		piece.Inner = [3]int{}
		return piece.Decode(piece.Dst.Shape, func(buf []byte, _ *store.Scratch) error {
			err := locked(func() error { return d.readBox(buf, piece.Origin, piece.Dst.Shape) })
			if d.bigEndian {
				store.Swap(buf, dst.Type.Size())
			}
			return err
		})
	})
}

func (d *dataset) readBox(buf []byte, origin, shape [3]int) error {
	count := d.spread(shape, 1)
	t, space, memory := h5dGetType(d.id), h5dGetSpace(d.id), h5sCreateSimple(int32(d.rank), &count[0], nil)
	defer release(t, space, memory)
	if d.converted {
		t = nativeDouble
	}
	const set = 0
	if d.rank > 0 && h5sSelectHyperslab(space, set, &d.spread(origin, 0)[0], nil, &count[0], nil) < 0 ||
		h5dRead(d.id, t, memory, space, defaults, unsafe.Pointer(&buf[0])) < 0 {
		return failure("%s is cut off or damaged, from frame %d on", d.Name, origin[0])
	}
	return nil
}
