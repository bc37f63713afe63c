package zarr

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// shardIndex describes the table in each shard, which has the offset and the size of each of its chunks in C order.
type shardIndex struct {
	atStart  bool
	encoding encoding
	counts   []int // of chunks, along each of the metadata's axes
	entries  int
}

// entry is a chunk's place in its shard.
type entry struct{ offset, size int64 }

// unwritten is the entry of a chunk that the shard lacks.
var unwritten = entry{-1, -1}

func (x *shardIndex) setShape(shard, chunk []int64) error {
	const mostEntries = 1 << 22
	errShape := fmt.Errorf("its shards of %v are not up to %d whole chunks of %v", shard, mostEntries, chunk)
	if len(shard) != len(chunk) {
		return errShape
	}
	x.entries = 1
	for axis, n := range shard {
		count := n / chunk[axis]
		if count < 1 || n%chunk[axis] != 0 || count > int64(mostEntries/x.entries) {
			return errShape
		}
		x.counts, x.entries = append(x.counts, int(count)), x.entries*int(count)
	}
	return nil
}

// read returns a shard's table, which lies in the scratch space.
func (x *shardIndex) read(file *store.File, scratch *store.Scratch) ([]entry, error) {
	const numberSize = 8
	size, offset := 2*numberSize*x.entries, int64(0)
	storedSize := size
	if x.encoding.checksum {
		storedSize += checksumSize
	}
	if !x.atStart {
		offset = max(0, file.Size-int64(storedSize))
	}
	if err := file.Need("the shard's index", offset, int64(storedSize)); err != nil {
		return nil, err
	}
	stored, err := scratch.Bytes(0, storedSize)
	if err != nil {
		return nil, err
	}
	if err := file.Read(stored, offset); err != nil {
		return nil, err
	}
	table := stored[:size]
	if err := x.encoding.decode(table, stored, numberSize); err != nil {
		return nil, file.Errorf("the shard is cut off, or its index is damaged (%w): copy it again", err)
	}
	return mem.Cast[entry](table), nil
}

// fillFromShard returns the fill of the part of the array that one shard holds.
func (c *chunks) fillFromShard(file *store.File) store.Fill {
	return func(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
		scratch := store.GetScratch()
		defer scratch.Put()
		table, err := c.index.read(file, scratch)
		if err != nil {
			return err
		}
		return c.chunkGrid.Each(ctx, threads, dst, origin, func(piece store.Piece) error {
			index, position := c.spread(piece.Index), 0
			for axis, i := range index {
				position = position*c.index.counts[axis] + i
			}
			e := table[position]
			if e == unwritten {
				return c.fillAbsent(piece, fmt.Sprintf("%s: its chunk %v", file.Path, index))
			}
			return c.read(piece, file, e.offset, e.size)
		})
	}
}
