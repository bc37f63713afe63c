package store

import (
	"context"

	"github.com/tomogl/tomogl/array"
)

// Grid cuts an array into blocks, counted from index 0.
type Grid struct{ Block [3]int }

// Piece is the part of a read that falls into one block.
type Piece struct {
	Index  [3]int      // the block's place in the grid
	Origin [3]int      // the piece's first element, in the whole array
	Inner  [3]int      // the same, in the block
	Dst    array.Array // where the piece goes
	// Threads is the piece's share of the read's goroutines.
	Threads int
}

// Count returns the number of blocks along each axis of an array.
func (g Grid) Count(shape [3]int) (count [3]int) {
	for axis, n := range g.Block {
		count[axis] = (shape[axis] + n - 1) / n
	}
	return count
}

// Each calls do, in parallel, for each piece of a read into dst that starts at origin.
func (g Grid) Each(ctx context.Context, threads int, dst array.Array, origin [3]int, do func(Piece) error) error {
	var first, count [3]int
	for axis, n := range g.Block {
		first[axis] = origin[axis] / n
		count[axis] = (origin[axis]+dst.Shape[axis]-1)/n - first[axis] + 1
	}
	return For(ctx, threads, count[0]*count[1]*count[2], func(threads, task int) error {
		p := Piece{Dst: dst, Threads: threads}
		for axis := 2; axis >= 0; axis-- {
			n, at := g.Block[axis], origin[axis]
			p.Index[axis], task = first[axis]+task%count[axis], task/count[axis]
			start, stop := max(at, p.Index[axis]*n), min(at+dst.Shape[axis], (p.Index[axis]+1)*n)
			p.Origin[axis], p.Inner[axis] = start, start%n
			p.Dst = p.Dst.Slice(axis, start-at, stop-at, 1)
		}
		return do(p)
	})
}

// MaxChunkBytes is the largest block that is decoded whole.
const MaxChunkBytes = 1 << 32

// Decode fills the piece from a block of the given shape, which decode writes
// in C order and the machine's byte order. A block that is wanted whole goes
// straight to its place. Decode may use the scratch's buffer 0.
func (p Piece) Decode(shape [3]int, decode func(block []byte, scratch *Scratch) error) error {
	scratch := GetScratch()
	defer scratch.Put()
	if direct := Packed(p.Dst); direct != nil && p.Dst.Shape == shape {
		return decode(direct, scratch)
	}
	block, err := scratch.Array(1, p.Dst.Type, shape)
	if err != nil {
		return err
	}
	if err := decode(block.Data, scratch); err != nil {
		return err
	}
	array.Copy(p.Dst, Crop(block, p.Inner, p.Dst.Shape))
	return nil
}
