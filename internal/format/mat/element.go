package mat

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Every element starts with a tag, which gives its type and size, and is padded to a multiple of the tag's size.
const tagSize = 8

// The types of elements that are not samples.
const typeMatrix, typeCompressed = 14, 15

var sampleTypes = map[uint32]array.Type{
	1: array.Int8, 2: array.Uint8, 3: array.Int16, 4: array.Uint16, 5: array.Int32, 6: array.Uint32,
	7: array.Float32, 9: array.Float64, 12: array.Int64, 13: array.Uint64,
}

// element is the bytes of one variable in the file: a matrix, or a zlib stream that holds one.
type element struct {
	file         *store.File
	order        binary.ByteOrder
	offset, size int64
	compressed   bool
}

func (e element) damaged(cause error) error {
	return e.file.Errorf("its variable at byte %d is cut off or damaged (%w): save it again", e.offset, cause)
}

// cursor reads an element's content from its start. It keeps the first error, so that many reads need one check.
type cursor struct {
	element
	reader io.Reader
	at     int64
	limit  int64 // the most bytes that the content can have
	err    error
}

func (e element) open() *cursor {
	const bestRatio = 1032 // of Deflate
	c := &cursor{element: e, reader: io.NewSectionReader(e.file, e.offset, e.size), limit: e.size}
	if e.compressed {
		c.reader, c.err = zlib.NewReader(c.reader)
		c.limit *= bestRatio
	}
	return c
}

func (c *cursor) check(holds bool, problem string) {
	if !holds && c.err == nil {
		c.err = errors.New(problem)
	}
}

func (c *cursor) fill(dst []byte) {
	if c.err == nil {
		_, c.err = io.ReadFull(c.reader, dst)
		c.at += int64(len(dst))
	}
}

func (c *cursor) skipTo(offset int64) {
	c.check(offset >= c.at, "its parts overlap")
	if c.err != nil {
		return
	}
	if seeker, ok := c.reader.(io.Seeker); ok {
		_, c.err = seeker.Seek(offset, io.SeekStart)
	} else {
		_, c.err = io.CopyN(io.Discard, c.reader, offset-c.at)
	}
	c.at = offset
}

// tag returns the next element's type and size. One of up to four bytes shares its tag's eight.
func (c *cursor) tag() (kind uint32, size int64) {
	var word [4]byte
	c.fill(word[:])
	kind = c.order.Uint32(word[:])
	if kind>>16 != 0 {
		kind, size = kind&0xffff, int64(kind>>16)
	} else {
		c.fill(word[:])
		size = int64(c.order.Uint32(word[:]))
	}
	c.check(c.at+size <= c.limit, "a part is longer than the whole")
	return kind, size
}

// short returns the content of an element that describes an array.
func (c *cursor) short() []byte {
	const longest = 1 << 20
	_, size := c.tag()
	c.check(size <= longest, "its header is too long")
	if c.err != nil {
		return nil
	}
	data := make([]byte, size)
	c.fill(data)
	c.skipTo((c.at + tagSize - 1) / tagSize * tagSize)
	return data
}

func (c *cursor) integers() (values []int64) {
	data := c.short()
	for ; len(data) >= 4; data = data[4:] {
		values = append(values, int64(c.order.Uint32(data)))
	}
	c.check(values != nil, "its header is empty")
	return values
}

// walker collects the variables that its cursors pass.
type walker struct {
	*cursor
	found []Variable
}

// The classes of arrays. Those from classDouble to classUint64 hold numbers.
const classStruct, classDouble, classUint64, classOpaque = 2, 6, 15, 17

// matrix reads a variable, or at some depth the field with that path. It returns where that ends.
func (w *walker) matrix(path string, depth int) (end int64) {
	const deepest, most, complexFlag = 16, 100_000, 0x800
	kind, size := w.tag()
	end = w.at + size
	w.check(kind == typeMatrix, "it is no array")
	w.check(len(w.found) < most, "the file has too many variables")
	if size == 0 || w.err != nil { // a field that was never set
		return end
	}
	flags := w.integers()
	if w.err != nil || flags[0]&0xff == classOpaque { // an object, which has no shape
		return end
	}
	v := Variable{Path: path, Shape: w.integers(), top: w.element}
	if name := w.short(); depth == 0 {
		v.Path = "/" + string(name)
	}
	switch class := flags[0] & 0xff; {
	case w.err != nil || v.Path == "/": // MATLAB's own data has no name
		return end
	case class == classStruct && depth < deepest && !slices.ContainsFunc(v.Shape, func(n int64) bool { return n != 1 }):
		w.fields(v.Path, depth)
		return end
	case class < classDouble || class > classUint64:
		v.Kind = "text, a cell, a sparse matrix, an object or an array of structures"
	case flags[0]&complexFlag != 0:
		v.Kind = "complex"
	default:
		w.samples(&v, end)
	}
	w.found = append(w.found, v)
	return end
}

func (w *walker) samples(v *Variable, end int64) {
	kind, size := w.tag()
	v.Type, v.offset = sampleTypes[kind], w.at
	w.check(v.Type != 0, fmt.Sprintf("%s has samples of the unknown type %d", v.Path, kind))
	if w.err != nil {
		return
	}
	need := float64(v.Type.Size())
	for _, length := range v.Shape {
		need *= float64(length)
	}
	w.check(need == float64(size) && w.at+size <= end, v.Path+" has not as many samples as its shape says")
}

// fields reads a structure's names, which are padded to one length, and then an array for each.
func (w *walker) fields(path string, depth int) {
	length, names := w.integers(), w.short()
	if w.err != nil || length[0] == 0 {
		return
	}
	end := w.at
	for padded := range slices.Chunk(names, int(length[0])) {
		if w.skipTo(end); w.err != nil {
			return
		}
		name, _, _ := bytes.Cut(padded, []byte{0})
		end = w.matrix(path+"/"+string(name), depth+1)
	}
}
