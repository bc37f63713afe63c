package zarr

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/tomogl/tomogl/internal/format/header"
)

// Attributes is the file that describes the group. It is written last.
const Attributes = ".zattrs"

const (
	chunkSide  = 256 // the most rows or columns in a chunk
	chunkDepth = 32  // the most slices
	coarsest   = 64  // levels are added until no side is longer
)

var ownName = regexp.MustCompile(`^(\d+|\.zgroup|\.zarray|\.zattrs)$`)

// Owns reports whether a file or folder of this name, at any depth, is part of the format.
func Owns(name string) bool { return ownName.MatchString(name) }

// Writer writes OME-Zarr 0.4: a Zarr version 2 group with a volume and
// its pyramid, in uncompressed chunks.
//
// Without compression each slice has a fixed place in its chunks, so slices can
// arrive in any order and nothing is held in memory. A slice of a coarser level
// is made from the disk as soon as the two below it are there.
type Writer struct {
	levels []*level
	tiles  *sync.Pool // of *[]byte, each the size of three tiles
	halve  halver
	// Stored writes only chunks that lie within slices first:stop.
	first, stop int
}

// NewWriter plans the folder for v, whose type is Float32, Uint16, Int16 or Uint8.
func NewWriter(v header.Volume) *Writer {
	slices, rows, columns := v.Extent()
	shape := [3]int{slices, rows, columns}
	chunk := [3]int{share(slices, chunkDepth, 1), share(rows, chunkSide, 32), share(columns, chunkSide, 32)}
	s := &Writer{halve: halvers[v.Type], stop: slices, tiles: new(sync.Pool)}
	for factor := [3]int{1, 1, 1}; ; {
		l := &level{shape: shape, factor: factor, dims: len(v.Shape), size: v.Type.Size(), below: make([]atomic.Int32, shape[0])}
		for axis := range shape {
			l.chunk[axis] = min(chunk[axis], shape[axis])
		}
		s.levels = append(s.levels, l)
		if max(shape[0], shape[1], shape[2]) <= coarsest {
			break
		}
		for axis, side := range shape {
			if side > 1 {
				shape[axis], factor[axis] = (side+1)/2, 2*factor[axis]
			}
		}
	}
	s.tiles.New = func() any { return new(make([]byte, 3*s.levels[0].tileBytes())) }
	return s
}

// share returns the side of the fewest chunks of at most limit that cover n,
// evened out so that little of the last is padding, and a multiple of step.
func share(n, limit, step int) int { return cover(cover(n, cover(n, limit)), step) * step }

// cover returns how many pieces of the given size cover n.
func cover(n, size int) int { return (n + size - 1) / size }

// Size estimates the bytes on disk.
func (s *Writer) Size() int64 {
	const perFile = 4096
	total := int64(0)
	for _, l := range s.levels {
		total += int64(l.chunks(0)) * int64(l.chunks(1)) * int64(l.chunks(2)) * (l.chunkBytes() + perFile)
	}
	return total
}

// BandRows returns how many rows a plane reads or writes at once.
func (s *Writer) BandRows() int { return s.levels[0].chunk[1] }

// Memory returns the bytes that one goroutine's use of the store allocates.
func (s *Writer) Memory() int64 { return 3 * int64(s.levels[0].tileBytes()) }

// Open prepares to use the folder at path, keeping what is in it.
func (s *Writer) Open(path string, write bool) error {
	for i, l := range s.levels {
		l.dir = filepath.Join(path, strconv.Itoa(i))
	}
	if !write {
		return nil
	}
	return os.MkdirAll(path, 0o777)
}

// Plane opens slice k of the finest level.
func (s *Writer) Plane(k int, _ bool) (header.Plane, error) {
	return &plane{store: s, level: s.levels[0], k: k, tiles: s.borrow()}, nil
}

func (s *Writer) borrow() *[]byte {
	tiles, _ := s.tiles.Get().(*[]byte) // the pool holds nothing else
	return tiles
}

// Close does nothing: no file stays open.
func (s *Writer) Close() error { return nil }

type object = map[string]any

// Finish writes the files that make the chunks readable.
func (s *Writer) Finish(v header.Volume) error {
	root, skip := filepath.Dir(s.levels[0].dir), 3-s.levels[0].dims
	var err error
	for _, l := range s.levels {
		shape, chunk := l.shape[skip:], l.chunk[skip:]
		if v.Times != nil {
			shape, chunk = append([]int{len(v.Times)}, shape...), append([]int{1}, chunk...)
		}
		err = errors.Join(err, writeJSON(filepath.Join(l.dir, ".zarray"), object{
			"zarr_format": 2, "shape": shape, "chunks": chunk, "dtype": v.Descr(), "order": "C",
			"compressor": nil, "filters": nil, "fill_value": 0, "dimension_separator": "/",
		}))
	}
	return errors.Join(err,
		writeJSON(filepath.Join(root, ".zgroup"), object{"zarr_format": 2}),
		writeJSON(filepath.Join(root, Attributes), object{"multiscales": []object{s.multiscale(v)}, "tomogl": json.RawMessage(v.Metadata)}))
}

func (s *Writer) multiscale(v header.Volume) object {
	skip := 3 - s.levels[0].dims
	voxel, common := v.VoxelSize(header.Micrometres), object{"type": "space", "unit": "micrometer"}
	if voxel == nil {
		voxel, common = []float64{v.SliceSpacing, 1, 1}[skip:], object{"type": "space"}
	}
	var axes, datasets []object
	if v.Times != nil {
		if axes = []object{{"name": "t", "type": "time"}}; v.Seconds {
			axes[0]["unit"] = "second"
		}
	}
	for _, name := range []string{"z", "y", "x"}[skip:] {
		axis := object{"name": name}
		maps.Copy(axis, common)
		axes = append(axes, axis)
	}
	for i, l := range s.levels {
		// A coarse voxel lies at the centre of those that it averages.
		var scale, shift []float64
		if v.Times != nil {
			scale, shift = []float64{v.Interval()}, []float64{v.Times[0]}
		}
		for axis, factor := range l.factor[skip:] {
			scale = append(scale, voxel[axis]*float64(factor))
			shift = append(shift, voxel[axis]*float64(factor-1)/2)
		}
		datasets = append(datasets, object{"path": strconv.Itoa(i), "coordinateTransformations": []object{
			{"type": "scale", "scale": scale}, {"type": "translation", "translation": shift},
		}})
	}
	return object{"version": "0.4", "name": "tomogl", "type": "mean", "axes": axes, "datasets": datasets}
}

func writeJSON(path string, value object) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o666)
}
