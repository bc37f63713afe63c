package hdf5

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/store"
)

// Uncompressed chunks are read at their addresses if there are few enough and
// they are large enough. The library finds each address by walking its index
// from the start, so the cost grows with the square of their number.
const (
	maxAddressedChunks = 8192
	minAddressedBytes  = 32 << 10
)

// chunks reads a chunked dataset.
type chunks struct {
	*dataset
	grid      store.Grid
	addresses []int64 // of uncompressed chunks, 0 until looked up. The lock guards them
}

func (d *dataset) useChunks(id, space, creation hid) error {
	var lengths coordinates
	h5pGetChunk(creation, maxRank, &lengths[0])
	c := &chunks{dataset: d, grid: store.Grid{Block: [3]int{1, 1, 1}}}
	volume := 1.0
	for axis, n := range lengths[:d.rank] {
		if i := slices.Index(d.axes[:], axis); i >= 0 {
			c.grid.Block[i] = int(n)
		}
		volume *= float64(n)
	}
	if volume == 0 || volume*float64(d.element.Size()) >= store.MaxChunkBytes {
		return fmt.Errorf("%s has chunks of %v, over 4 GiB: save it with smaller ones", d.Name, lengths[:d.rank])
	}
	count := c.grid.Count(d.Shape)
	total := count[0] * count[1] * count[2]
	var written uint64
	if h5dGetNumChunks(id, space, &written) < 0 {
		return failure("%s has a damaged index of chunks", d.Name)
	}
	if d.incomplete = written < uint64(total); written == 0 {
		return fmt.Errorf("%s was never written: if the scan is still being written, wait until it is complete", d.Name)
	} else if d.incomplete {
		d.Warnings = append(d.Warnings, fmt.Sprintf("%s has only %d of its %d chunks: the scan is still being written, or was stopped early", d.Name, written, total))
	}
	var err error
	if c.pipeline, err = readPipeline(creation); err != nil {
		return fmt.Errorf("%s: %w", d.Name, err)
	}
	fill, bytes := d.fillByLibrary, store.Bytes(d.element, c.grid.Block)
	switch plain := !d.converted && int64(volume)*int64(d.element.Size()) == bytes; {
	case plain && c.pipeline.inGo && len(c.pipeline.filters) > 0:
		fill = c.fillByDecoding
	case len(c.pipeline.filters) > 0:
		err = c.pipeline.checkLibrary(d.Name)
	case plain && total <= maxAddressedChunks && bytes >= minAddressedBytes && addressesHold(id, space):
		fill, c.addresses = c.fillByAddress, make([]int64, total)
	}
	if len(c.pipeline.filters) > 0 {
		d.Chunk = c.grid.Block
	}
	d.Fill = d.holding(c.written(fill))
	return err
}

// addressesHold reports whether the addresses that the library gives are file
// offsets. Some versions leave out the user block, and some mix up the chunks
// of a dataset that can grow along an axis other than the first.
func addressesHold(id, space hid) bool {
	file := h5iGetFileID(id)
	creation := h5fGetCreatePlist(file)
	defer release(creation, file)
	var userBlock uint64
	_, limits := extent(space)
	return h5pGetUserblock(creation, &userBlock) >= 0 && userBlock == 0 && !slices.Contains(limits[1:], unlimited)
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
	return func(ctx context.Context, dst array.Array, origin [3]int) error {
		err := c.grid.Each(store.Serial(ctx), dst, origin, func(_ context.Context, p store.Piece) error {
			_, err := c.storedSize(p)
			return err
		})
		if err != nil {
			return err
		}
		return fill(ctx, dst, origin)
	}
}

func (c *chunks) fillByAddress(ctx context.Context, dst array.Array, origin [3]int) error {
	count := c.grid.Count(c.Shape)
	address := func(p store.Piece) *int64 {
		return &c.addresses[(p.Index[0]*count[1]+p.Index[1])*count[2]+p.Index[2]]
	}
	err := locked(func() error {
		return c.grid.Each(store.Serial(ctx), dst, origin, func(_ context.Context, p store.Piece) error {
			var skipped uint32
			var size uint64
			if *address(p) == 0 && h5dGetChunkInfoByCoord(c.id, &c.spread(c.corner(p), 0)[0], &skipped, address(p), &size) < 0 {
				return failure("%s: the chunk at %v cannot be found", c.Name, c.corner(p))
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return c.grid.Each(ctx, dst, origin, func(ctx context.Context, p store.Piece) error {
		return c.plain(c.file, *address(p), c.grid.Block).Fill(ctx, p.Dst, p.Inner)
	})
}

// fillByDecoding has the library fetch each chunk as it is stored, and decodes it outside the lock.
func (c *chunks) fillByDecoding(ctx context.Context, dst array.Array, origin [3]int) error {
	return c.grid.Each(ctx, dst, origin, func(_ context.Context, p store.Piece) error {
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
