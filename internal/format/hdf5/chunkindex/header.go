// Package chunkindex reads where the chunks of an HDF5 dataset lie.
//
// The library gives one address for each walk over its index, which for a scan
// of 8000 frames adds up to many seconds. This package reads the usual kinds of
// index once, after the HDF5 File Format Specification, version 3. It is only a
// short cut: where it gives up, the library fetches the samples.
package chunkindex

import (
	"encoding/binary"

	"github.com/tomogl/tomogl/internal/volume/store"
)

// reader reads a file whose addresses and lengths have eight bytes, and that has
// no user block. After a failure it is failed for good, and gives zeros.
type reader struct {
	file   *store.File
	budget int64 // the bytes that may still be read, which ends loops in a damaged file
	failed bool
}

// cursor reads the little-endian fields of a structure one after the other.
type cursor struct {
	*reader
	data []byte
}

// at returns a cursor on n bytes at an address, past the signature that must start them.
func (r *reader) at(address int64, signature string, n int64) *cursor {
	c := &cursor{reader: r}
	if r.budget -= max(n, 0) + 64; r.budget < 0 || r.failed {
		r.failed = true
		return c
	}
	var err error
	c.data, err = r.file.Bytes("an index", address, int64(len(signature))+n)
	if err != nil || string(c.take(len(signature))) != signature {
		r.failed = true
	}
	return c
}

func (c *cursor) take(n int) []byte {
	if c.failed = c.failed || n > len(c.data); c.failed {
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

// number reads an unsigned field of up to eight bytes.
func (c *cursor) number(size int) int64 {
	var word [8]byte
	copy(word[:], c.take(size))
	return int64(binary.LittleEndian.Uint64(word[:]))
}

// layoutMessage finds the data layout message in the object header at an address.
func (r *reader) layoutMessage(address int64) *cursor {
	const layout, continuation = 0x08, 0x10
	var first *cursor
	typeSize, afterSize, signature, checksum := 2, 4, "", int64(0)
	if head := r.at(address, "", 16); head.number(1) == 1 {
		head.take(7)
		first = r.at(address+16, "", head.number(4))
	} else {
		head = r.at(address, "OHDR\x02", 1)
		flags := head.number(1)
		width := int64(1) << (flags & 3)
		address += 6 + 16*(flags>>5&1) + 4*(flags>>4&1) // past any times and attribute limits
		first = r.at(address+width, "", r.at(address, "", width).number(int(width)))
		typeSize, afterSize, signature, checksum = 1, 1+int(flags>>2&1)*2, "OCHK", 4
	}
	for blocks := []*cursor{first}; len(blocks) > 0; blocks = blocks[1:] {
		for c := blocks[0]; len(c.data) >= typeSize+2+afterSize && !r.failed; {
			kind, size := c.number(typeSize), c.number(2)
			c.take(afterSize)
			switch body := (&cursor{r, c.take(int(size))}); kind {
			case layout:
				return body
			case continuation:
				blocks = append(blocks, r.at(body.number(8), signature, body.number(8)-int64(len(signature))-checksum))
			}
		}
	}
	r.failed = true
	return &cursor{reader: r}
}
