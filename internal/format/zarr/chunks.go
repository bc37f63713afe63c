package zarr

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/codec"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// encoding is how numbers become stored bytes.
type encoding struct {
	bigEndian bool
	decoder   codec.Decoder // nil without compression
	checksum  bool          // a CRC-32C follows
}

const checksumSize = 4

// decode fills block with numbers of that many bytes.
func (e encoding) decode(block, stored []byte, size int) error {
	if e.checksum {
		end := len(stored) - checksumSize
		table := crc32.MakeTable(crc32.Castagnoli)
		if end < 0 || crc32.Checksum(stored[:end], table) != binary.LittleEndian.Uint32(stored[end:]) {
			return errors.New("its checksum is wrong")
		}
		stored = stored[:end]
	}
	decoder := e.decoder
	if decoder == nil {
		decoder = codec.Stored
	}
	err := decoder.Fill(block, stored)
	if e.bigEndian {
		store.Swap(block, size)
	}
	return err
}

// chunks reads an array's files. Its three axes are in the order of a chunk's samples.
type chunks struct {
	layout
	folder string
	// files are as they were when the array was opened, by path.
	files  map[string]*store.File
	absent []byte // the sample that a chunk which was not written holds, or nil

	axes                [3]int // which of the metadata's axes each is, or -1
	fold                store.Fold
	chunkGrid, fileGrid store.Grid
	counts              [3]int // of files
}

func (c *chunks) array() (*store.Array, error) {
	shape, axes, dims, fold, err := store.FitFour(c.shape, c.chunk)
	if c.fold = fold; err != nil {
		return nil, err
	}
	if fold.Axis >= 0 && (c.shard != nil || !slices.IsSorted(c.order)) {
		return nil, fmt.Errorf("its shape %v has four axes: save it in C order, without shards", c.shape)
	}
	if c.separator != "." && c.separator != "/" {
		return nil, fmt.Errorf("it is damaged: the separator in its chunks' names is %q", c.separator)
	}
	// Axes that the array lacks have no place in the order, and so come first.
	c.axes = axes
	slices.SortStableFunc(c.axes[:], func(a, b int) int { return slices.Index(c.order, a) - slices.Index(c.order, b) })
	var stored, order [3]int
	for i, axis := range axes {
		order[i] = i
		if axis >= 0 {
			order[i] = slices.Index(c.axes[:], axis)
		}
		stored[order[i]] = shape[i]
	}
	if err := c.setGrids(); err != nil {
		return nil, err
	}
	c.counts = c.fileGrid.Count(stored)
	a := store.New(c.folder, "Zarr", c.sampleType, stored, dims)
	a.Fill, a.Chunk = c.fill, c.chunkGrid.Block
	return fold.View(a.Permute(order)), nil
}

// along returns some lengths by the three axes.
func (c *chunks) along(lengths []int64) store.Grid {
	block := [3]int{1, 1, 1}
	for i, axis := range c.axes {
		if axis >= 0 {
			block[i] = int(lengths[axis])
		}
	}
	if c.fold.Axis >= 0 {
		block[0] *= c.fold.Chunk[0]
	}
	return store.Grid{Block: block}
}

func (c *chunks) setGrids() error {
	valid, bytes := len(c.chunk) == len(c.shape), float64(c.sampleType.Size())
	for axis, n := range c.chunk {
		valid = valid && n > 0 && (n == 1 || axis == c.fold.Axis || slices.Contains(c.axes[:], axis))
		bytes *= float64(n)
	}
	if !valid || bytes >= store.MaxChunkBytes {
		return fmt.Errorf("its chunks of %v do not suit its shape %v, or are over 4 GiB", c.chunk, c.shape)
	}
	c.chunkGrid, c.fileGrid = c.along(c.chunk), c.along(c.chunk)
	if c.shard == nil {
		return nil
	}
	if err := c.index.setShape(c.shard, c.chunk); err != nil {
		return err
	}
	c.fileGrid = c.along(c.shard)
	return nil
}

// spread returns three indices by the metadata's axes.
func (c *chunks) spread(index [3]int) []int {
	all := make([]int, len(c.shape))
	for i, axis := range c.axes {
		if axis >= 0 {
			all[axis] = index[i]
		}
	}
	if f := c.fold; f.Axis >= 0 {
		outer, inner := f.Place(index[0] * f.Chunk[0] * f.Chunk[1])
		all[f.Axis], all[c.axes[0]] = outer/f.Chunk[0], inner/f.Chunk[1]
	}
	return all
}

func (c *chunks) path(index [3]int) string {
	var keys []string
	if c.prefix != "" {
		keys = append(keys, c.prefix)
	}
	for _, i := range c.spread(index) {
		keys = append(keys, strconv.Itoa(i))
	}
	if keys == nil { // a single number
		keys = []string{"0"}
	}
	return filepath.Join(c.folder, strings.Join(keys, c.separator))
}

func (c *chunks) fill(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	return c.fileGrid.Each(ctx, threads, dst, origin, func(piece store.Piece) error {
		path := c.path(piece.Index)
		file := c.files[path]
		switch {
		case file == nil && exists(path, ""):
			return store.Changed(path)
		case file == nil:
			return c.fillAbsent(piece, path)
		case c.shard != nil:
			return file.Holding(c.fillFromShard(file))(ctx, piece.Threads, piece.Dst, piece.Inner)
		}
		return file.Holding(func(context.Context, int, array.Array, [3]int) error {
			return c.read(piece, file, 0, file.Size)
		})(ctx, piece.Threads, piece.Dst, piece.Inner)
	})
}

// fillAbsent fills a piece whose chunk was not written.
func (c *chunks) fillAbsent(piece store.Piece, chunk string) error {
	if c.absent == nil {
		return fmt.Errorf("%s was never written: %s", chunk, absentRemedy)
	}
	store.Set(piece.Dst, c.absent)
	return nil
}

// read fills a piece from its chunk, which is a part of a file.
func (c *chunks) read(piece store.Piece, file *store.File, offset, size int64) error {
	if err := file.Need("a chunk", offset, size); err != nil {
		return err
	}
	return piece.Decode(c.chunkGrid.Block, func(block []byte, scratch *store.Scratch) error {
		stored, err := scratch.Bytes(0, int(size))
		if err != nil {
			return err
		}
		if err := file.Read(stored, offset); err != nil {
			return err
		}
		if err := c.encoding.decode(block, stored, c.sampleType.Size()); err != nil {
			return file.Errorf("the chunk is cut off or damaged (%w): copy it again", err)
		}
		return nil
	})
}
