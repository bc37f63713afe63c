package tiff

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/codec"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// array returns the page as a stored array.
func (p *page) array() *store.Array {
	a := store.New(p.name, "TIFF", p.sampleType, p.shape, 2+min(p.shape[0]-1, 1))
	a.Files, a.Fill = []string{p.file.Path}, p.fill
	if p.start > 0 {
		a.Fill = p.plain(p.start, p.shape).Fill
	}
	if p.decoder != nil {
		a.Chunk = p.grid.Block
	}
	return a
}

func (p *page) plain(offset int64, shape [3]int) store.Plain {
	return store.Plain{File: p.file, Offset: offset, Type: p.sampleType, Shape: shape, BigEndian: p.order == binary.BigEndian}
}

func (p *page) fill(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	count := p.grid.Count(p.shape)
	var first, last int
	for axis, n := range p.grid.Block {
		first = first*count[axis] + origin[axis]/n
		last = last*count[axis] + (origin[axis]+dst.Shape[axis]-1)/n
	}
	offsets, sizes, err := p.tables(int64(first), int64(last-first+1))
	if err != nil {
		return err
	}
	return p.grid.Each(ctx, threads, dst, origin, func(piece store.Piece) error {
		i := (piece.Index[0]*count[1]+piece.Index[1])*count[2] + piece.Index[2]
		if p.decoder == nil {
			return p.plain(offsets[i-first], p.grid.Block).Fill(ctx, piece.Threads, piece.Dst, piece.Inner)
		}
		return piece.Decode(p.grid.Block, func(block []byte, scratch *store.Scratch) error {
			stored, err := scratch.Bytes(0, int(sizes[i-first]))
			if err != nil {
				return err
			}
			if err := p.file.Read(stored, offsets[i-first]); err != nil {
				return err
			}
			need := int(store.Bytes(p.sampleType, p.blockShape(piece.Index)))
			n, err := p.decoder(block, stored)
			if err == nil && n < need {
				err = fmt.Errorf("it holds %d of %d bytes", n, need)
			}
			if err != nil {
				return fmt.Errorf("%s: strip or tile %d is cut off or damaged (%w): copy the file again", p.name, i, err)
			}
			return p.restore(block[:need], scratch)
		})
	})
}

// restore turns decoded rows into samples: it undoes byte order and predictor.
func (p *page) restore(block []byte, scratch *store.Scratch) error {
	size, width, step := p.sampleType.Size(), p.grid.Block[2], 1
	if p.interleaved {
		width, step = p.grid.Block[1]*width, width
	}
	if p.predictor == 3 {
		// Each row holds differences of bytes, in planes with the most significant first.
		planes, err := scratch.Bytes(0, width*size)
		if err != nil {
			return err
		}
		accumulate(block, width*size, step)
		for row := block; len(row) > 0; row = row[len(planes):] {
			for b := range size {
				copy(planes[b*width:][:width], row[(size-1-b)*width:])
			}
			codec.Unshuffle(row[:len(planes)], planes, size)
		}
		return nil
	}
	if p.order == binary.BigEndian {
		store.Swap(block, size)
	}
	switch {
	case p.predictor != 2:
	case size == 1:
		accumulate(block, width, step)
	case size == 2:
		accumulate(mem.Cast[uint16](block), width, step)
	case size == 4:
		accumulate(mem.Cast[uint32](block), width, step)
	default:
		accumulate(mem.Cast[uint64](block), width, step)
	}
	return nil
}

// accumulate adds to each value the one that is step before it in its row.
func accumulate[T uint8 | uint16 | uint32 | uint64](rows []T, width, step int) {
	for ; len(rows) > 0; rows = rows[width:] {
		row := rows[:width]
		for first := range step {
			var sum T
			for i := first; i < len(row); i += step {
				sum += row[i]
				row[i] = sum
			}
		}
	}
}
