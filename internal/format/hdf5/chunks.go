package hdf5

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/hdf5/chunkindex"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// chunks reads a chunked dataset.
type chunks struct {
	*dataset
	grid store.Grid
}

func (d *dataset) useChunks(id, space, creation hid) error {
	var lengths coordinates
	h5pGetChunk(creation, maxRank, &lengths[0])
	c := &chunks{dataset: d, grid: store.Grid{Block: [3]int{1, 1, 1}}}
	bytes := float64(d.element.Size())
	for axis, n := range lengths[:d.rank] {
		if i := slices.Index(d.axes[:], axis); i >= 0 {
			c.grid.Block[i] = int(n)
		}
		bytes *= float64(n)
	}
	if bytes == 0 || bytes >= store.MaxChunkBytes {
		return fmt.Errorf("%s has chunks of %v, over 4 GiB: save it with smaller ones", d.Name, lengths[:d.rank])
	}
	var err error
	if d.pipeline, err = readPipeline(creation); err != nil {
		return fmt.Errorf("%s: %w", d.Name, err)
	}
	if err := c.countWritten(id, space); err != nil {
		return err
	}
	// A chunk may be longer than 1 along an axis that was dropped.
	fill, simple := d.fillByLibrary, !d.converted && int64(bytes) == store.Bytes(d.element, c.grid.Block)
	if len(d.pipeline.filters) > 0 {
		if d.Chunk = c.grid.Block; simple && d.pipeline.inGo {
			fill = c.fillByDecoding
		} else if err := d.pipeline.checkLibrary(d.Name); err != nil {
			return err
		}
	} else if addresses := c.addresses(id, space, lengths); simple && addresses != nil {
		d.Fill = c.fillAt(addresses)
		return nil
	}
	d.Fill = d.holding(c.written(fill))
	return nil
}

func (c *chunks) total() int {
	count := c.grid.Count(c.Shape)
	return count[0] * count[1] * count[2]
}

func (c *chunks) countWritten(id, space hid) error {
	var written uint64
	switch {
	case h5dGetNumChunks(id, space, &written) < 0:
		return failure("%s has a damaged index of chunks", c.Name)
	case written == 0:
		return c.neverWritten()
	case written < uint64(c.total()):
		c.incomplete = true
		c.Warnf(notice.Incomplete, "%s has only %d of its %d chunks: the scan is still being written, or was stopped early",
			c.Name, written, c.total())
	}
	if need := written * uint64(store.Bytes(c.element, c.grid.Block)); len(c.pipeline.filters) == 0 && !c.converted && h5dGetStorageSize(id) < need {
		return fmt.Errorf("%s has a chunk that is cut off: together they have %d of %d bytes; copy the file again", c.Name, h5dGetStorageSize(id), need)
	}
	return nil
}

// addresses returns the file offset of each uncompressed chunk in C order, or nil.
func (c *chunks) addresses(id, space hid, lengths coordinates) []int64 {
	const maxChunks = 1 << 21 // 16 MiB of addresses
	if c.incomplete || c.total() > maxChunks {
		return nil
	}
	description := chunkindex.Dataset{Header: addressOf(id)}
	shape, limits := extent(space)
	var last coordinates
	for axis, n := range shape {
		if axis > 0 && limits[axis] != uint64(n) {
			return nil
		}
		count := (n-1)/int64(lengths[axis]) + 1
		description.Chunk, description.Count = append(description.Chunk, int64(lengths[axis])), append(description.Count, count)
		last[axis] = uint64(count-1) * lengths[axis]
	}
	addresses := chunkindex.Read(c.file, description)
	// Any misreading of the index, as of a file with shorter addresses, shows in its last entry.
	var skipped uint32
	var address int64
	var size uint64
	if addresses == nil || h5dGetChunkInfoByCoord(id, &last[0], &skipped, &address, &size) < 0 || address != addresses[len(addresses)-1] {
		return nil
	}
	return addresses
}

// corner returns the first element of a piece's chunk.
func (c *chunks) corner(p store.Piece) [3]int {
	return [3]int{p.Origin[0] - p.Inner[0], p.Origin[1] - p.Inner[1], p.Origin[2] - p.Inner[2]}
}

// storedSize returns the bytes that a piece's chunk takes in the file.
func (c *chunks) storedSize(p store.Piece) (size uint64, err error) {
	err = locked(func() error {
		failed := h5dGetChunkStorageSize(c.id, &c.spread(c.corner(p), 0)[0], &size) < 0
		switch {
		case failed && !c.incomplete:
			return failure("%s: the chunk at %v cannot be found", c.Name, c.corner(p))
		case failed || size == 0:
			return fmt.Errorf("%s: the chunk at %v, which holds frame %d, was never written: if the scan is still being written, wait until it is complete; if it stopped early, choose what it has with --views",
				c.Name, c.corner(p), p.Origin[0])
		}
		return c.file.Need("a chunk", 0, int64(size))
	})
	return size, err
}

// written returns fill behind a check for chunks that were never written, which
// the library would read as fill values.
func (c *chunks) written(fill store.Fill) store.Fill {
	if !c.incomplete {
		return fill
	}
	return func(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
		err := c.grid.Each(ctx, 1, dst, origin, func(p store.Piece) error {
			_, err := c.storedSize(p)
			return err
		})
		if err != nil {
			return err
		}
		return fill(ctx, threads, dst, origin)
	}
}

// fillAt returns the fill that reads uncompressed chunks without the library.
func (c *chunks) fillAt(addresses []int64) store.Fill {
	count := c.grid.Count(c.Shape)
	return c.file.Holding(func(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
		return c.grid.Each(ctx, threads, dst, origin, func(p store.Piece) error {
			address := addresses[(p.Index[0]*count[1]+p.Index[1])*count[2]+p.Index[2]]
			return c.plain(c.file, address, c.grid.Block).Fill(ctx, p.Threads, p.Dst, p.Inner)
		})
	})
}

// fillByDecoding has the library fetch each chunk as it is stored, and decodes it outside the lock.
func (c *chunks) fillByDecoding(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	return c.grid.Each(ctx, threads, dst, origin, func(p store.Piece) error {
		size, err := c.storedSize(p)
		if err != nil {
			return err
		}
		return p.Decode(c.grid.Block, func(block []byte, scratch *store.Scratch) error {
			stored, err := scratch.Bytes(0, int(size))
			if err != nil {
				return err
			}
			var skipped uint32
			err = locked(func() error {
				if h5dReadChunk(c.id, defaults, &c.spread(c.corner(p), 0)[0], &skipped, &stored[0]) < 0 {
					return lastError()
				}
				return nil
			})
			if err == nil {
				err = c.pipeline.decode(block, stored, skipped, scratch)
			}
			if err != nil {
				return fmt.Errorf("%s: the chunk at %v is cut off or damaged (%w): copy the file again", c.Name, c.corner(p), err)
			}
			if c.bigEndian {
				store.Swap(block, c.element.Size())
			}
			return nil
		})
	})
}
