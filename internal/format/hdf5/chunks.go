package hdf5

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/hdf5/chunkindex"
	"github.com/tomogl/tomogl/internal/format/hdf5/libhdf5"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// chunks reads a chunked dataset.
type chunks struct {
	*dataset
	grid store.Grid
	// index has each chunk in C order, or is nil if the library must look them up.
	index []chunkindex.Chunk
}

func (d *dataset) useChunks(stored libhdf5.Dataset) error {
	c := &chunks{dataset: d, grid: store.Grid{Block: [3]int{1, 1, 1}}}
	bytes := float64(d.Type.Size())
	for axis, n := range stored.Chunk {
		if i := slices.Index(d.axes[:], axis); i >= 0 {
			c.grid.Block[i] = int(n)
		}
		bytes *= float64(n)
	}
	if d.fold.Axis >= 0 {
		c.grid.Block[0] *= d.fold.Chunk[0]
	}
	if bytes >= store.MaxChunkBytes {
		return fmt.Errorf("%s has chunks of %v, over 4 GiB: save it with smaller ones", d.Name, stored.Chunk)
	}
	d.pipeline, d.unpacks = newPipeline(stored), int64(bytes)
	if err := c.countWritten(stored); err != nil {
		return err
	}
	filtered := len(d.pipeline.filters) > 0
	if filtered {
		d.Chunk = c.grid.Block
	}
	// A chunk may be longer than 1 along an axis that was dropped.
	inGo := !d.converted && d.unpacks == store.Bytes(d.Type, c.grid.Block) && (!filtered || d.pipeline.inGo)
	if !inGo {
		d.Fill = d.holding(c.written(d.fillByLibrary))
		return d.pipeline.checkLibrary(d.object)
	}
	c.index = c.readIndex(stored)
	switch {
	case c.index != nil && filtered:
		d.Fill = d.file.Holding(c.fillByDecoding)
	case c.index != nil:
		d.Fill = d.file.Holding(c.fillPlain)
	case filtered:
		d.Fill = d.holding(c.written(c.fillByDecoding))
	default:
		d.Fill = d.holding(c.written(d.fillByLibrary))
	}
	return nil
}

func (c *chunks) total() int {
	count := c.grid.Count(c.Shape)
	return count[0] * count[1] * count[2]
}

func (c *chunks) countWritten(stored libhdf5.Dataset) error {
	if stored.Written == 0 {
		return c.neverWritten()
	}
	if stored.Written < uint64(c.total()) {
		c.incomplete = true
		c.Warnf(notice.Incomplete, "%s has only %d of its %d chunks: the scan is still being written, or was stopped early",
			c.Name, stored.Written, c.total())
	}
	need := stored.Written * uint64(store.Bytes(c.Type, c.grid.Block))
	if len(c.pipeline.filters) == 0 && !c.converted && stored.Stored < need {
		return fmt.Errorf("%s has a chunk that is cut off: together they have %d of %d bytes; copy the file again",
			c.Name, stored.Stored, need)
	}
	return nil
}

// readIndex returns each chunk in C order, or nil.
func (c *chunks) readIndex(stored libhdf5.Dataset) []chunkindex.Chunk {
	const maxChunks = 1 << 20 // 16 MiB of entries
	if c.incomplete || c.total() > maxChunks {
		return nil
	}
	description := chunkindex.Dataset{Header: stored.Header}
	var last []uint64
	for axis, n := range stored.Shape {
		if axis > 0 && stored.Limits[axis] != uint64(n) {
			return nil
		}
		length := int64(stored.Chunk[axis])
		count := (n-1)/length + 1
		description.Chunk, description.Count = append(description.Chunk, length), append(description.Count, count)
		last = append(last, uint64((count-1)*length))
	}
	index := chunkindex.Read(c.file, description)
	if index == nil {
		return nil
	}
	// Any misreading of the index, as of a file with shorter addresses, shows in its last entry.
	answer, err := libhdf5.Ask(libhdf5.Question{Op: libhdf5.FindChunk, Object: c.object, Origin: last}, nil)
	ours, theirs := index[len(index)-1], answer.Chunk
	if err != nil || ours.Address != theirs.Address || len(stored.Filters) > 0 && uint64(ours.Size) != theirs.Size {
		return nil
	}
	return index
}

// entry returns a piece's chunk from the index.
func (c *chunks) entry(p store.Piece) chunkindex.Chunk {
	count := c.grid.Count(c.Shape)
	return c.index[(p.Index[0]*count[1]+p.Index[1])*count[2]+p.Index[2]]
}

// corner returns the first element of a piece's chunk.
func (c *chunks) corner(p store.Piece) [3]int {
	return [3]int{p.Origin[0] - p.Inner[0], p.Origin[1] - p.Inner[1], p.Origin[2] - p.Inner[2]}
}

// ask asks the library about a piece's chunk.
func (c *chunks) ask(op libhdf5.Op, p store.Piece, data []byte) (libhdf5.Answer, error) {
	return libhdf5.Ask(libhdf5.Question{Op: op, Object: c.object, Origin: c.spread(c.corner(p), 0)}, data)
}

// storedSize returns the bytes that a piece's chunk takes in the file.
func (c *chunks) storedSize(p store.Piece) (int, error) {
	if c.index != nil {
		entry := c.entry(p)
		return int(entry.Size), c.file.Need("a chunk", entry.Address, int64(entry.Size))
	}
	answer, err := c.ask(libhdf5.SizeChunk, p, nil)
	switch {
	case answer.Fatal:
		return 0, err
	case err != nil && !c.incomplete:
		return 0, fmt.Errorf("%s: the chunk at %v cannot be found: %w", c.Name, c.corner(p), err)
	case err != nil || answer.Chunk.Size == 0:
		return 0, fmt.Errorf("%s: the chunk at %v, which holds frame %d, was never written: "+
			"if the scan is still being written, wait until it is complete; "+
			"if it stopped early, choose what it has with --views", c.Name, c.corner(p), p.Origin[0])
	}
	return int(answer.Chunk.Size), c.file.Need("a chunk", 0, int64(answer.Chunk.Size))
}

// fetch fills stored with a piece's chunk as it is in the file, and returns the filters that it skipped.
func (c *chunks) fetch(p store.Piece, stored []byte) (skipped uint32, err error) {
	if c.index != nil {
		entry := c.entry(p)
		return entry.Skipped, c.file.Read(stored, entry.Address)
	}
	answer, err := c.ask(libhdf5.ReadChunk, p, stored)
	return answer.Chunk.Skipped, err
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

// fillPlain reads uncompressed chunks.
func (c *chunks) fillPlain(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	return c.grid.Each(ctx, threads, dst, origin, func(p store.Piece) error {
		return c.plain(c.file, c.entry(p).Address, c.grid.Block).Fill(ctx, p.Threads, p.Dst, p.Inner)
	})
}

// fillByDecoding fetches each chunk as it is stored, and decodes it.
func (c *chunks) fillByDecoding(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	return c.grid.Each(ctx, threads, dst, origin, func(p store.Piece) error {
		size, err := c.storedSize(p)
		if err != nil {
			return err
		}
		return p.Decode(c.grid.Block, func(block []byte, scratch *store.Scratch) error {
			stored, err := scratch.Bytes(0, size)
			if err != nil {
				return err
			}
			skipped, err := c.fetch(p, stored)
			if err == nil {
				err = c.pipeline.decode(block, stored, skipped, scratch)
			}
			if err != nil {
				return fmt.Errorf("%s: the chunk at %v is cut off or damaged (%w): copy the file again", c.Name, c.corner(p), err)
			}
			if c.bigEndian {
				store.Swap(block, c.Type.Size())
			}
			return nil
		})
	})
}
