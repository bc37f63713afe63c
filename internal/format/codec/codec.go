// Package codec decodes the compressed blocks that TIFF, HDF5 and Zarr files hold.
// All of it is safe for concurrent use.
package codec

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Decoder decodes src into the start of dst, and returns how many bytes that
// gave. It is an error if they do not fit.
type Decoder func(dst, src []byte) (int, error)

// Fill is d for a block that must fill dst exactly.
func (d Decoder) Fill(dst, src []byte) error {
	n, err := d(dst, src)
	if err == nil && n != len(dst) {
		return fmt.Errorf("it holds %d of %d bytes", n, len(dst))
	}
	return err
}

var (
	errShort   = errors.New("the compressed data ends early")
	errLong    = errors.New("it holds more samples than it should")
	errCorrupt = errors.New("the compressed data is not valid")
)

// Stored is the [Decoder] of data that is not compressed.
func Stored(dst, src []byte) (int, error) {
	if len(src) > len(dst) {
		return 0, errLong
	}
	return copy(dst, src), nil
}

// inflaters holds zlib readers, whose tables are costly to make for each small strip.
var inflaters sync.Pool

// Zlib decodes a zlib stream: TIFF's Deflate and HDF5's gzip.
func Zlib(dst, src []byte) (n int, err error) {
	reader, ok := inflaters.Get().(interface {
		io.Reader
		zlib.Resetter
	})
	var stream io.Reader = reader
	if ok {
		err = reader.Reset(bytes.NewReader(src), nil)
	} else {
		stream, err = zlib.NewReader(bytes.NewReader(src))
	}
	if err != nil {
		return 0, err
	}
	defer inflaters.Put(stream)
	return drain(dst, stream)
}

// Gzip decodes a gzip stream.
func Gzip(dst, src []byte) (int, error) {
	stream, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return 0, err
	}
	return drain(dst, stream)
}

// Bzip2 decodes a bzip2 stream.
func Bzip2(dst, src []byte) (int, error) {
	return drain(dst, bzip2.NewReader(bytes.NewReader(src)))
}

// drain reads a stream to its end, which is where its checksum is checked.
func drain(dst []byte, stream io.Reader) (int, error) {
	var spare [1]byte
	for total := 0; ; {
		room := dst[total:]
		if len(room) == 0 {
			room = spare[:]
		}
		n, err := stream.Read(room)
		switch total += n; {
		case total > len(dst):
			return 0, errLong
		case errors.Is(err, io.EOF):
			return total, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return 0, errShort
		case err != nil:
			return 0, err
		}
	}
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// Zstd decodes Zstandard frames.
func Zstd(dst, src []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err := decoder.DecodeAll(src, dst[:0:len(dst)])
	switch {
	case err != nil:
		return 0, err
	case len(out) > 0 && len(dst) > 0 && &out[0] == &dst[0]:
		return len(out), nil
	}
	return Stored(dst, out) // the decoder moved to a buffer of its own
}

// LZ4 decodes one LZ4 block without a frame.
func LZ4(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) }

func snappy(dst, src []byte) (int, error) {
	if n, err := s2.DecodedLen(src); err != nil || n > len(dst) {
		return 0, errCorrupt
	}
	out, err := s2.Decode(dst, src)
	return len(out), err
}

// temporaries holds the buffers for blocks inside a chunk, which are small.
var temporaries = sync.Pool{New: func() any { return new([]byte) }}

func temporary(n int) *[]byte {
	buffer, _ := temporaries.Get().(*[]byte)
	if cap(*buffer) < n {
		*buffer = make([]byte, n)
	}
	*buffer = (*buffer)[:n]
	return buffer
}
