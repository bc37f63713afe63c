package store

import (
	"compress/gzip"
	"compress/zlib"
	"context"
	"io"

	"github.com/tomogl/tomogl/array"
)

// Unpacker opens a stream that is compressed by Deflate.
type Unpacker func(io.Reader) (io.ReadCloser, error)

// The wrappings of such a stream.
var (
	Zlib Unpacker = zlib.NewReader
	Gzip Unpacker = func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }
)

// MostDeflated is the most bytes that Deflate makes one of.
const MostDeflated = 1032

// Deflated is [Plain.Array] for samples in one compressed stream, which starts at the offset. Skip of its bytes come before them.
func (p Plain) Deflated(format string, dims int, unpack Unpacker, skip int64) (*Array, error) {
	switch size := Bytes(p.Type, p.Shape); {
	case size >= MaxChunkBytes:
		return nil, p.File.Errorf("its %s of samples are compressed as one block: save it without compression", Size(size))
	case (size+skip)/MostDeflated >= p.File.Size-p.Offset:
		return nil, p.File.Errorf("it is too short for its samples: it is cut off")
	}
	return p.Whole(format, dims, func(block []byte, stored io.Reader) error {
		stream, err := unpack(stored)
		if err == nil {
			_, err = io.CopyN(io.Discard, stream, skip)
		}
		if err == nil {
			_, err = io.ReadFull(stream, block)
		}
		if err == nil { // to its checksum
			_, err = io.Copy(io.Discard, stream)
		}
		if err != nil {
			return p.File.Errorf("its compressed samples are damaged or cut off: %w", err)
		}
		return nil
	}), nil
}

// Whole returns the array that decode makes, as one block, of all that follows the offset.
func (p Plain) Whole(format string, dims int, decode func(block []byte, stored io.Reader) error) *Array {
	a := New(p.File.Path, format, p.Type, p.Shape, dims)
	a.Files, a.Chunk = []string{p.File.Path}, p.Shape
	a.Fill = p.File.Holding(func(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
		return Grid{Block: p.Shape}.Each(ctx, threads, dst, origin, func(piece Piece) error {
			return piece.Decode(p.Shape, func(block []byte, _ *Scratch) error {
				err := decode(block, io.NewSectionReader(p.File, p.Offset, p.File.Size-p.Offset))
				if p.BigEndian {
					Swap(block, p.Type.Size())
				}
				return err
			})
		})
	})
	return a
}
