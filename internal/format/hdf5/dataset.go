package hdf5

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/hdf5/libhdf5"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// dataset is a dataset of numbers, seen as an array with three axes.
type dataset struct {
	*store.Array
	object    libhdf5.Object // what to open
	file      *store.File    // where the dataset really is
	bigEndian bool
	converted bool // the library turns its samples into float64
	rank      int
	axes      [3]int // which of the dataset's axes each of the three is, or -1
	fold      store.Fold
	pipeline  pipeline
	// incomplete is set if some chunks were never written.
	incomplete bool
	// unpacks is the bytes of a chunk, in the dataset or its sources.
	unpacks int64
	// readers counts the reads through the library that are under way.
	readers atomic.Int32
}

// Array returns a dataset of numbers. It may have any number of further axes of length 1.
func (f *File) Array(object string) (*store.Array, error) {
	d, err := f.dataset(f.at(object), 0)
	if err != nil {
		return nil, err
	}
	return d.fold.View(d.Array), nil
}

// dataset describes a dataset. Depth counts the virtual datasets that led here.
func (f *File) dataset(object libhdf5.Object, depth int) (*dataset, error) {
	answer, err := f.ask(libhdf5.Describe, object, "")
	stored := answer.Dataset
	switch {
	case err != nil:
		return nil, err
	case stored.Type == 0:
		return nil, fmt.Errorf("%s does not hold plain numbers: name a dataset of integers or floats", object)
	case stored.Empty:
		return nil, fmt.Errorf("%s holds no samples: if the scan is still being written, wait until it is complete",
			object)
	}
	var chunk []int64
	for _, n := range stored.Chunk {
		chunk = append(chunk, int64(n))
	}
	shape, axes, dims, fold, err := store.FitFour(stored.Shape, chunk)
	if err == nil && fold.Axis >= 0 && (depth > 0 || stored.Layout == libhdf5.Virtual) {
		err = fmt.Errorf("its shape %v has four axes, which a virtual dataset cannot be read with: copy it with h5repack", stored.Shape)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	d := &dataset{
		Array: store.New(object.String(), "HDF5", stored.Type, shape, dims), object: object,
		bigEndian: stored.BigEndian, converted: stored.Converted, rank: len(stored.Shape), axes: axes, fold: fold,
	}
	if d.file, err = store.Stat(stored.File); err != nil {
		return nil, err
	}
	d.Files, d.Fill = slices.Compact([]string{object.File, d.file.Path}), d.holding(d.fillByLibrary)
	switch stored.Layout {
	case libhdf5.Contiguous:
		err = d.useContiguous(stored)
	case libhdf5.Chunked:
		err = d.useChunks(stored)
	case libhdf5.Virtual:
		err = d.useVirtual(f, stored.Mappings, depth)
	}
	return d, err
}

func (d *dataset) plain(file *store.File, offset int64, shape [3]int) store.Plain {
	return store.Plain{File: file, Offset: offset, Type: d.Type, Shape: shape, BigEndian: d.bigEndian}
}

func (d *dataset) neverWritten() error {
	return fmt.Errorf("%s was never written: if the scan is still being written, wait until it is complete", d.Name)
}

func (d *dataset) useContiguous(stored libhdf5.Dataset) error {
	if stored.RawFiles != nil {
		return d.useExternal(stored.RawFiles)
	}
	if stored.Stored == 0 {
		return d.neverWritten()
	}
	if d.converted {
		return nil
	}
	a, err := d.plain(d.file, stored.Offset, d.Shape).Array(d.Format, d.Dims)
	if err == nil {
		d.Fill = a.Fill
	}
	return err
}

// useExternal reads frames from raw files. The library would pad a short one with zeros.
func (d *dataset) useExternal(files []libhdf5.RawFile) error {
	frame := uint64(store.Bytes(d.Type, [3]int{1, d.Shape[1], d.Shape[2]}))
	var parts []*store.Array
	for left := d.Shape[0]; left > 0; files = files[1:] {
		if len(files) == 0 || d.converted ||
			files[0].Size/frame < uint64(left) && (files[0].Size == 0 || files[0].Size%frame != 0) {
			return fmt.Errorf("%s is spread over raw files that do not hold whole frames: "+
				"make one file of it with h5repack", d.Name)
		}
		raw := files[0]
		found, ok := libhdf5.Locate(raw.Name, d.file.Path)
		if !ok {
			return fmt.Errorf("%s has its samples in the file %s, which is missing: copy it along with %s",
				d.Name, raw.Name, d.file.Path)
		}
		file, err := store.Stat(found)
		if err != nil {
			return err
		}
		frames := int(min(raw.Size/frame, uint64(left)))
		part, err := d.plain(file, raw.Offset, [3]int{frames, d.Shape[1], d.Shape[2]}).Array(d.Format, d.Dims)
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

// holding returns a fill that uses the library, which keeps the file open until the last such fill has ended.
func (d *dataset) holding(fill store.Fill) store.Fill {
	return d.file.Holding(func(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
		d.readers.Add(1)
		defer func() {
			if d.readers.Add(-1) == 0 {
				libhdf5.Release(d.object.File)
			}
		}()
		return fill(ctx, threads, dst, origin)
	})
}

// spread returns three numbers by the dataset's own axes, with other for the rest.
func (d *dataset) spread(three [3]int, other uint64) []uint64 {
	all := slices.Repeat([]uint64{other}, d.rank)
	for i, axis := range d.axes {
		if axis >= 0 {
			all[axis] = uint64(three[i])
		}
	}
	if outer, inner := d.fold.Axis, d.axes[0]; outer >= 0 && other == 0 { // a place, and not a count
		first, second := d.fold.Place(three[0])
		all[outer], all[inner] = uint64(first), uint64(second)
	}
	return all
}

// fillByLibrary lets the library read, a few megabytes of whole chunks at a time.
func (d *dataset) fillByLibrary(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	const target = 4 << 20
	block := [3]int{d.Chunk[0], d.Chunk[1], d.Shape[2]}
	block[1] *= max(1, target/int(store.Bytes(dst.Type, block)))
	block[0] *= max(1, target/int(store.Bytes(dst.Type, [3]int{block[0], min(block[1], dst.Shape[1]), block[2]})))
	if d.fold.Axis >= 0 {
		block[0] = d.fold.Chunk[1]
	}
	return store.Grid{Block: block}.Each(ctx, threads, dst, origin, func(piece store.Piece) error {
		piece.Inner = [3]int{}
		return piece.Decode(piece.Dst.Shape, func(buf []byte, _ *store.Scratch) error {
			err := d.readBox(buf, piece.Origin, piece.Dst.Shape)
			if d.bigEndian {
				store.Swap(buf, dst.Type.Size())
			}
			return err
		})
	})
}

func (d *dataset) readBox(buf []byte, origin, shape [3]int) error {
	answer, err := libhdf5.Ask(libhdf5.Question{
		Op: libhdf5.ReadBox, Object: d.object, Unpacks: d.unpacks,
		Origin: d.spread(origin, 0), Count: d.spread(shape, 1),
	}, buf)
	if err != nil && !answer.Fatal {
		return fmt.Errorf("%s is cut off or damaged, from frame %d on: %w", d.Name, origin[0], err)
	}
	return err
}
