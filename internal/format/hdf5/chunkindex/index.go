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

// Chunk tells where a chunk lies. Size and Skipped have a meaning only if the dataset has filters.
type Chunk struct {
	Address int64
	Size    uint32
	// Skipped has bit i set if the writer left out filter i.
	Skipped uint32
}

// The kinds of index in a layout message of version 4 or later.
const singleChunk, fixedArray, extensibleArray = 1, 3, 4

// Read returns each chunk in C order, or nil if it cannot tell.
func Read(file *store.File, d Dataset) []Chunk {
	if file.Hold() != nil {
		return nil
	}
	defer file.Release()
	total := int64(1)
	for _, n := range d.Count {
		total *= n
	}
	r := &reader{file: file, budget: 1<<20 + 1024*total}
	var chunks []Chunk
	message := r.layoutMessage(d.Header)
	const chunked, singleIsFiltered = 2, 2
	switch version, class := message.number(1), message.number(1); {
	case class != chunked:
	case version == 3:
		message.take(1)
		chunks = make([]Chunk, total)
		r.tree(chunks, d, message.number(8))
	case version == 4 || version == 5:
		flags := message.number(1)
		message.take(int(message.number(1) * message.number(1))) // the chunk's shape
		switch message.number(1) {
		case singleChunk:
			chunks = make([]Chunk, 1)
			if flags&singleIsFiltered != 0 {
				chunks[0].Size, chunks[0].Skipped = message.size(8), uint32(message.number(4))
			}
			chunks[0].Address = message.number(8)
		case fixedArray:
			message.take(1)
			chunks = r.fixedArray(message.number(8), total)
		case extensibleArray:
			message.take(5)
			chunks = r.extensibleArray(message.number(8), total)
		}
	}
	unwritten := func(c Chunk) bool { return c.Address <= 0 }
	if r.failed || int64(len(chunks)) != total || slices.ContainsFunc(chunks, unwritten) {
		return nil
	}
	return chunks
}

// size reads a chunk's stored size from a field of that many bytes.
func (c *cursor) size(bytes int) uint32 {
	n := c.number(bytes)
	c.failed = c.failed || n>>32 != 0
	return uint32(n)
}

// tree reads a node of a version 1 B-tree. Each child follows a key, which holds
// a size, a filter mask, and a chunk's first index along each axis and one more.
func (r *reader) tree(chunks []Chunk, d Dataset, node int64) {
	const headSize = 24
	head := r.at(node, "TREE\x01", 3)
	level, children := head.number(1), head.number(2)
	c := r.at(node+headSize, "", children*8*int64(len(d.Chunk)+3))
	for ; children > 0 && !r.failed; children-- {
		size, skipped := c.size(4), uint32(c.number(4))
		index, inside := int64(0), true
		for axis, n := range d.Chunk {
			i := c.number(8) / n
			index, inside = index*d.Count[axis]+i, inside && i >= 0 && i < d.Count[axis]
		}
		c.take(8)
		if child := c.number(8); level > 0 {
			r.tree(chunks, d, child)
		} else if inside {
			chunks[index] = Chunk{child, size, skipped}
		}
	}
}

// entries reads the entries of an array. Each is an address and, with filters, a size and a filter mask.
type entries struct {
	*reader
	// kind follows the signature of each of the array's blocks: version 0, and whether there are filters.
	kind  string
	width int64
}

// array reads the start of an array's header, and returns a cursor on the n bytes after that.
func (r *reader) array(header int64, signature string, n int64) (entries, *cursor) {
	const plain, narrowest, widest = 8, 8 + 1 + 4, 8 + 8 + 4
	head := r.at(header, signature+"\x00", 2+n)
	filtered, width := head.number(1), head.number(1)
	if !(filtered == 0 && width == plain || filtered == 1 && width >= narrowest && width <= widest) {
		r.failed = true
	}
	return entries{r, string([]byte{0, byte(filtered)}), width}, head
}

// appendRow appends n entries that lie in a row.
func (e entries) appendRow(chunks []Chunk, at, n int64) []Chunk {
	for c := e.at(at, "", e.width*n); len(c.data) > 0 && !e.failed; {
		chunk := Chunk{Address: c.number(8)}
		if e.width > 8 {
			chunk.Size, chunk.Skipped = c.size(int(e.width)-8-4), uint32(c.number(4))
		}
		chunks = append(chunks, chunk)
	}
	return chunks
}

// The blocks of both kinds of array start with a signature, their kind, and the address of the array's header.
const prefixSize, checksumSize = 14, 4

func (r *reader) fixedArray(header, total int64) (chunks []Chunk) {
	e, head := r.array(header, "FAHD", 17)
	page, room, at := int64(1)<<min(head.number(1), 32), head.number(8), head.number(8)
	r.at(at, "FADB"+e.kind, 0)
	if at += prefixSize; room > page {
		at += ((room+page-1)/page+7)/8 + checksumSize // a bit for each page
	}
	for left := total; left > 0 && !r.failed; left, at = left-page, at+e.width*page+checksumSize {
		chunks = e.appendRow(chunks, at, min(left, page))
	}
	return chunks
}

// extensibleArray reads an index block, which holds a few entries itself, and
// then data blocks. Those come in groups that by turns double the blocks' size
// and their number. The index block locates the first groups' blocks, and for
// each later group a super block that does.
func (r *reader) extensibleArray(header, total int64) (chunks []Chunk) {
	e, head := r.array(header, "EAHD", 61)
	offsetSize, own, firstSize := (head.number(1)+7)/8, head.number(1), head.number(1)
	directGroups, page := 2*(bits.Len64(uint64(head.number(1)))-1), int64(1)<<min(head.number(1), 32)
	head.take(6 * 8) // statistics
	at := head.number(8)
	r.at(at, "EAIB"+e.kind, 0)
	chunks = e.appendRow(nil, at+prefixSize, min(own, total))
	at += prefixSize + e.width*own
	for group := 0; int64(len(chunks)) < total && !r.failed; group++ {
		blocks, size, table := int64(1)<<(group/2), firstSize<<((group+1)/2), at
		if size == 0 || size > page { // blocks in pages come only after about 131,000 chunks
			return nil
		}
		if group < directGroups {
			at += 8 * blocks
		} else {
			super := r.at(at, "", 8).number(8)
			r.at(super, "EASB"+e.kind, 0)
			table, at = super+prefixSize+offsetSize, at+8
		}
		for c := r.at(table, "", 8*blocks); len(c.data) > 0 && int64(len(chunks)) < total && !r.failed; {
			block := c.number(8)
			r.at(block, "EADB"+e.kind, 0)
			chunks = e.appendRow(chunks, block+prefixSize+offsetSize, min(size, total-int64(len(chunks))))
		}
	}
	return chunks
}
