package chunkindex

import (
	"math/bits"
	"slices"

	"github.com/tomogl/tomogl/internal/volume/store"
)

// Dataset describes a dataset whose chunks are all written. Only its first axis
// may have room to grow, so that an index numbers the chunks in C order.
type Dataset struct {
	Header int64   // the address of its object header
	Chunk  []int64 // a chunk's length along each axis, at least 1
	Count  []int64 // the chunks along each axis
}

// The kinds of index in a layout message of version 4 or later.
const singleChunk, fixedArray, extensibleArray = 1, 3, 4

// Read returns the address of each chunk in C order, or nil if it cannot tell.
func Read(file *store.File, d Dataset) []int64 {
	if file.Hold() != nil {
		return nil
	}
	defer file.Release()
	total := int64(1)
	for _, n := range d.Count {
		total *= n
	}
	r := &reader{file: file, budget: 1<<20 + 1024*total}
	var addresses []int64
	message := r.layoutMessage(d.Header)
	const chunked = 2
	switch version, class := message.number(1), message.number(1); {
	case class != chunked:
	case version == 3:
		message.take(1)
		addresses = make([]int64, total)
		r.tree(addresses, d, message.number(8))
	case version == 4 || version == 5:
		message.take(1)
		message.take(int(message.number(1) * message.number(1))) // the chunk's shape
		switch message.number(1) {
		case singleChunk:
			addresses = []int64{message.number(8)}
		case fixedArray:
			message.take(1)
			addresses = r.fixedArray(message.number(8), total)
		case extensibleArray:
			message.take(5)
			addresses = r.extensibleArray(message.number(8), total)
		}
	}
	if r.failed || int64(len(addresses)) != total || slices.Min(addresses) <= 0 {
		return nil
	}
	return addresses
}

// tree reads a node of a version 1 B-tree. Each child follows a key, which holds
// a size, a filter mask, and a chunk's first index along each axis and one more.
func (r *reader) tree(addresses []int64, d Dataset, node int64) {
	const headSize = 24
	head := r.at(node, "TREE\x01", 3)
	level, children := head.number(1), head.number(2)
	c := r.at(node+headSize, "", children*8*int64(len(d.Chunk)+3))
	for ; children > 0 && !r.failed; children-- {
		c.take(8)
		index, inside := int64(0), true
		for axis, n := range d.Chunk {
			i := c.number(8) / n
			index, inside = index*d.Count[axis]+i, inside && i >= 0 && i < d.Count[axis]
		}
		c.take(8)
		if child := c.number(8); level > 0 {
			r.tree(addresses, d, child)
		} else if inside {
			addresses[index] = child
		}
	}
}

// appendAddresses appends n addresses that lie in a row.
func (r *reader) appendAddresses(addresses []int64, at, n int64) []int64 {
	for c := r.at(at, "", 8*n); len(c.data) > 0 && !r.failed; {
		addresses = append(addresses, c.number(8))
	}
	return addresses
}

// The blocks of both kinds of array start with a signature, then version 0 and 0
// for chunks without filters, then the address of the array's header.
const unfiltered, prefixSize, checksumSize = "\x00\x00", 14, 4

func (r *reader) fixedArray(header, total int64) (addresses []int64) {
	head := r.at(header, "FAHD"+unfiltered+"\x08", 17)
	page, room, at := int64(1)<<min(head.number(1), 32), head.number(8), head.number(8)
	r.at(at, "FADB"+unfiltered, 0)
	if at += prefixSize; room > page {
		at += ((room+page-1)/page+7)/8 + checksumSize // a bit for each page
	}
	for left := total; left > 0 && !r.failed; left, at = left-page, at+8*page+checksumSize {
		addresses = r.appendAddresses(addresses, at, min(left, page))
	}
	return addresses
}

// extensibleArray reads an index block, which holds a few addresses itself, and
// then data blocks. Those come in groups that by turns double the blocks' size
// and their number. The index block locates the first groups' blocks, and for
// each later group a super block that does.
func (r *reader) extensibleArray(header, total int64) (addresses []int64) {
	head := r.at(header, "EAHD"+unfiltered+"\x08", 61)
	offsetSize, own, firstSize := (head.number(1)+7)/8, head.number(1), head.number(1)
	directGroups, page := 2*(bits.Len64(uint64(head.number(1)))-1), int64(1)<<min(head.number(1), 32)
	head.take(6 * 8) // statistics
	at := head.number(8)
	r.at(at, "EAIB"+unfiltered, 0)
	addresses = r.appendAddresses(nil, at+prefixSize, min(own, total))
	at += prefixSize + 8*own
	for group := 0; int64(len(addresses)) < total && !r.failed; group++ {
		blocks, size, table := int64(1)<<(group/2), firstSize<<((group+1)/2), at
		if size == 0 || size > page { // blocks in pages come only after about 131,000 chunks
			return nil
		}
		if group < directGroups {
			at += 8 * blocks
		} else {
			super := r.at(at, "", 8).number(8)
			r.at(super, "EASB"+unfiltered, 0)
			table, at = super+prefixSize+offsetSize, at+8
		}
		for _, block := range r.appendAddresses(nil, table, blocks) {
			if left := total - int64(len(addresses)); left > 0 {
				r.at(block, "EADB"+unfiltered, 0)
				addresses = r.appendAddresses(addresses, block+prefixSize+offsetSize, min(size, left))
			}
		}
	}
	return addresses
}
