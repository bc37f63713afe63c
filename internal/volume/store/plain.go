package store

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

const (
	// pieceBytes is the most that one call reads: enough to hide the call's
	// cost, and little enough to swap or reorder while it is in the cache.
	pieceBytes = 512 << 10
	// GapBytes is the most that is read and dropped to save a call.
	GapBytes = 8 << 10
)

// Plain is an uncompressed array in C order, somewhere in a file.
type Plain struct {
	File      *File
	Offset    int64
	Type      array.Type
	Shape     [3]int
	BigEndian bool
}

// Array returns p as a stored array, or an error if the file is too short for it.
func (p Plain) Array(format string, dims int) (*Array, error) {
	what := fmt.Sprintf("%s %v samples", ShapeText(p.Shape, dims), p.Type)
	if err := p.File.Need(what, p.Offset, Bytes(p.Type, p.Shape)); err != nil {
		return nil, err
	}
	a := New(p.File.Path, format, p.Type, p.Shape, dims)
	a.Fill, a.Files = p.Fill, []string{p.File.Path}
	return a, nil
}

// ShapeText words the last dims lengths of a shape, as in "181 x 640".
func ShapeText(shape [3]int, dims int) string {
	text := fmt.Sprint(shape[2])
	for axis := 1; axis >= 3-dims; axis-- {
		text = fmt.Sprintf("%d x %s", shape[axis], text)
	}
	return text
}

// Fill is a [Fill]. Runs that lie in dst as in the file are read straight into it.
func (p Plain) Fill(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	return p.File.Holding(p.fill)(ctx, threads, dst, origin)
}

func (p Plain) fill(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	return Grid{p.pieceShape(dst.Shape)}.Each(ctx, threads, dst, [3]int{}, func(piece Piece) error {
		at := piece.Origin
		first := ((at[0]+origin[0])*p.Shape[1]+at[1]+origin[1])*p.Shape[2] + at[2] + origin[2]
		return p.read(piece.Dst, p.Offset+int64(first*p.Type.Size()))
	})
}

// pieceShape returns how much of a box to fetch with each call. It spans an
// axis while there are no gaps, or while both runs and gaps are short.
func (p Plain) pieceShape(box [3]int) [3]int {
	piece := [3]int{1, 1, 1}
	stride := p.Type.Size()
	run := stride
	for axis := 2; axis >= 0; axis-- {
		if gap := stride - run; box[axis] > 1 && gap > 0 && (gap > GapBytes || run > 4*GapBytes) {
			break
		}
		piece[axis] = max(1, min(box[axis], pieceBytes/stride))
		if piece[axis] < box[axis] {
			break
		}
		run += (box[axis] - 1) * stride
		stride *= p.Shape[axis]
	}
	return piece
}

// read fills dst, whose first element is at offset, with one call.
func (p Plain) read(dst array.Array, offset int64) error {
	src := array.New(nil, p.Type, p.Shape)
	src.Shape = dst.Shape
	span := (dst.Shape[0]-1)*src.Strides[0] + (dst.Shape[1]-1)*src.Strides[1] + dst.Shape[2]
	fetch := func(data []byte) error {
		err := p.File.Read(data, offset)
		if p.BigEndian {
			Swap(data, p.Type.Size())
		}
		return err
	}
	if direct := Packed(dst); direct != nil && span == dst.Len() {
		return fetch(direct)
	}
	scratch := GetScratch()
	defer scratch.Put()
	var err error
	if src.Data, err = scratch.Bytes(0, span*p.Type.Size()); err != nil {
		return err
	}
	if err := fetch(src.Data); err != nil {
		return err
	}
	array.Copy(dst, src)
	return nil
}

// Swap reverses the bytes of each element. Every supported processor is
// little-endian, so this turns big-endian samples into the machine's.
func Swap(data []byte, size int) {
	switch size {
	case 2:
		const low = 0x00ff00ff00ff00ff
		words := mem.Cast[uint64](data)
		for i, w := range words {
			words[i] = w&low<<8 | w>>8&low
		}
		for i := 8 * len(words); i+1 < len(data); i += 2 {
			data[i], data[i+1] = data[i+1], data[i]
		}
	case 4:
		words := mem.Cast[uint32](data)
		for i, w := range words {
			words[i] = bits.ReverseBytes32(w)
		}
	case 8:
		words := mem.Cast[uint64](data)
		for i, w := range words {
			words[i] = bits.ReverseBytes64(w)
		}
	}
}
