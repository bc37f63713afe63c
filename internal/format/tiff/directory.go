package tiff

import (
	"encoding/binary"

	"github.com/tomogl/tomogl/internal/volume/store"
)

// The tags that matter here.
const (
	tagNewSubfileType = 254
	tagSubfileType    = 255
	tagWidth          = 256
	tagHeight         = 257
	tagBits           = 258
	tagCompression    = 259
	tagPhotometric    = 262
	tagFillOrder      = 266
	tagDescription    = 270
	tagStripOffsets   = 273
	tagSamples        = 277
	tagRowsPerStrip   = 278
	tagStripBytes     = 279
	tagPlanar         = 284
	tagSoftware       = 305
	tagPredictor      = 317
	tagColorMap       = 320
	tagTileWidth      = 322
	tagTileHeight     = 323
	tagTileOffsets    = 324
	tagTileBytes      = 325
	tagSampleFormat   = 339
	tagDepth          = 32997
)

// reader reads the structure of one file.
type reader struct {
	file  *store.File
	order binary.ByteOrder
	word  int64 // the bytes in an offset: 4, or 8 in BigTIFF
	// budget is how many more bytes of directories and tables may be parsed.
	// Those of a sound file do not overlap, so it bounds the work on any other.
	budget int64
}

// entry is a tag's list of values.
type entry struct {
	size   int64 // of one value; 0 for types that are neither integers, fractions nor text
	count  int64
	inline [8]byte // the values if they fit, else their offset
}

// directory is one page's tags.
type directory struct {
	*reader
	offset  int64
	entries map[uint16]entry
}

// newReader reads the file's header, and returns the first directory's offset.
func newReader(file *store.File) (*reader, int64, error) {
	head, err := file.Bytes("a TIFF header", 0, 16)
	if err != nil {
		return nil, 0, err
	}
	if !Recognise(head) {
		return nil, 0, file.Errorf("it is not a TIFF file")
	}
	r := &reader{file: file, order: binary.LittleEndian, word: 4, budget: 4*file.Size + 1<<16}
	if head[0] == 'M' {
		r.order = binary.BigEndian
	}
	if r.order.Uint16(head[2:]) == 43 {
		r.word = 8
	}
	return r, r.unsigned(head[r.word:], r.word), nil
}

// unsigned reads an integer of 1, 2, 4 or 8 bytes. One past 2^63 turns negative.
func (r *reader) unsigned(data []byte, size int64) int64 {
	switch size {
	case 1:
		return int64(data[0])
	case 2:
		return int64(r.order.Uint16(data))
	case 4:
		return int64(r.order.Uint32(data))
	}
	return int64(r.order.Uint64(data))
}

func (r *reader) spend(n int64) error {
	if r.budget -= n; n < 0 || r.budget < 0 {
		return r.file.Errorf("it is cut off or damaged: its TIFF directories claim more room than its %s", store.Size(r.file.Size))
	}
	return nil
}

// directory reads the directory at offset, and returns the next one's offset or 0.
func (r *reader) directory(offset int64) (directory, int64, error) {
	const what = "a TIFF directory"
	countSize, entrySize := int64(2), 4+2*r.word
	if r.word == 8 {
		countSize = 8
	}
	data, err := r.file.Bytes(what, offset, countSize)
	if err != nil {
		return directory{}, 0, err
	}
	count := r.unsigned(data, countSize)
	if count < 1 || count > 1<<16 {
		return directory{}, 0, r.file.Errorf("it is damaged: its TIFF directory at byte %d claims %d tags", offset, count)
	}
	if data, err = r.file.Bytes(what, offset+countSize, count*entrySize+r.word); err != nil {
		return directory{}, 0, err
	}
	sizes := [...]int64{1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 13: 4, 16: 8, 17: 8, 18: 8} // by field type
	d := directory{reader: r, offset: offset, entries: make(map[uint16]entry, count)}
	for range count {
		e := entry{count: r.unsigned(data[4:], r.word)}
		if kind := int(r.order.Uint16(data[2:])); kind < len(sizes) && e.count > 0 && e.count < 1<<40 {
			e.size = sizes[kind]
		}
		copy(e.inline[:], data[4+r.word:entrySize])
		if _, twice := d.entries[r.order.Uint16(data)]; !twice && e.size > 0 {
			d.entries[r.order.Uint16(data)] = e
		}
		data = data[entrySize:]
	}
	return d, r.unsigned(data, r.word), r.spend(count * entrySize)
}

// bytes returns the stored form of count of an entry's values, from first on.
func (r *reader) bytes(e entry, first, count int64) ([]byte, error) {
	if e.count*e.size <= r.word {
		return e.inline[first*e.size:][:count*e.size], nil
	}
	return r.file.Bytes("a TIFF tag", r.unsigned(e.inline[:], r.word)+first*e.size, count*e.size)
}

// values returns count of an entry's values, from first on.
func (r *reader) values(e entry, first, count int64) ([]int64, error) {
	data, err := r.bytes(e, first, count)
	if err != nil {
		return nil, err
	}
	values := make([]int64, count)
	for i := range values {
		values[i] = r.unsigned(data[int64(i)*e.size:], e.size)
	}
	return values, nil
}

// number returns a tag's first value, or fallback if there is no such tag, or
// -1, which no tag allows, if the value lies outside the file.
func (d directory) number(tag uint16, fallback int64) int64 {
	e, ok := d.entries[tag]
	if !ok {
		return fallback
	}
	values, err := d.values(e, 0, 1)
	if err != nil {
		return -1
	}
	return values[0]
}

// description returns the start of the page's description.
func (d directory) description() (string, error) {
	e := d.entries[tagDescription]
	data, err := d.bytes(e, 0, min(e.count, 1<<16))
	return string(data), err
}

// reduced reports whether the page is a thumbnail, a pyramid level or a mask.
func (d directory) reduced() bool {
	return d.number(tagNewSubfileType, 0)&0b101 != 0 || d.number(tagSubfileType, 1) == 2
}
