package tiff

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/codec"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// page is one image, cut into blocks: its strips or tiles. Its shape is (plane,
// row, column), or (row, column, sample) where a pixel's samples lie together.
type page struct {
	*reader
	name        string
	sampleType  array.Type
	shape       [3]int
	grid        store.Grid
	tiled       bool
	interleaved bool
	decoder     codec.Decoder // nil if not compressed
	predictor   int64
	// The tables of blocks stay in the file: thousands of frames with a strip
	// for each row would take more memory than a slab.
	offsets, sizes entry
	// start is where the samples lie if they are one uncompressed run, else 0.
	start int64
}

func newPage(d directory, name string) (*page, error) {
	p := &page{reader: d.reader, name: name, predictor: d.number(tagPredictor, 1)}
	for _, step := range []func(directory) error{p.readType, p.readCompression, p.readShape} {
		if err := step(d); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return p, p.checkBlocks()
}

func (p *page) readType(d directory) error {
	bits, format := d.number(tagBits, 1), d.number(tagSampleFormat, 1)
	kind := map[int64]byte{1: 'u', 2: 'i', 3: 'f', 4: 'u'}[format]
	var ok bool
	switch p.sampleType, ok = store.TypeOf(kind, int(bits/8)); {
	case format == 5 || format == 6:
		return errors.New("its samples are complex numbers: save real ones")
	case !ok || bits%8 != 0:
		return fmt.Errorf("its samples have %d bits and TIFF sample format %d: save integers or floats of 8, 16, 32 or 64 bits", bits, format)
	case d.number(tagFillOrder, 1) != 1 || d.number(tagDepth, 1) != 1:
		return errors.New("it has reversed bits or three-dimensional tiles: save it as an ordinary TIFF")
	}
	return nil
}

func (p *page) readCompression(d directory) error {
	switch scheme := d.number(tagCompression, 1); scheme {
	case 1:
		p.predictor = 1 // it belongs to the compression
	case 5:
		p.decoder = codec.LZW
	case 8, 32946:
		p.decoder = codec.Zlib
	case 32773:
		p.decoder = codec.PackBits
	case 50000, 34926:
		p.decoder = codec.Zstd
	default:
		name := map[int64]string{6: "JPEG", 7: "JPEG", 34712: "JPEG 2000", 34887: "LERC", 34925: "LZMA", 50001: "WebP", 50002: "JPEG XL"}[scheme]
		return fmt.Errorf("its compression is %s: save it uncompressed or with LZW, Deflate, PackBits or Zstandard",
			cmp.Or(name, fmt.Sprintf("TIFF scheme %d", scheme)))
	}
	if p.predictor < 1 || p.predictor > 3 {
		return fmt.Errorf("it has TIFF predictor %d: save it with predictor 1, 2 or 3", p.predictor)
	}
	return nil
}

func (p *page) readShape(d directory) error {
	width, height, samples := d.number(tagWidth, 0), d.number(tagHeight, 0), d.number(tagSamples, 1)
	rows, columns := d.number(tagRowsPerStrip, height), width
	if rows <= 0 || rows > height {
		rows = height
	}
	p.offsets, p.sizes = d.entries[tagStripOffsets], d.entries[tagStripBytes]
	if _, p.tiled = d.entries[tagTileWidth]; p.tiled {
		rows, columns = d.number(tagTileHeight, 0), d.number(tagTileWidth, 0)
		p.offsets, p.sizes = cmp.Or(d.entries[tagTileOffsets], p.offsets), cmp.Or(d.entries[tagTileBytes], p.sizes)
	}
	shape, block := []int64{samples, height, width}, []int64{1, rows, columns}
	if p.interleaved = samples > 1 && d.number(tagPlanar, 1) == 1; p.interleaved {
		shape, block = []int64{height, width, samples}, []int64{rows, columns, samples}
	}
	var err error
	if p.shape, _, _, err = store.Fit(shape); err != nil {
		return err
	}
	if p.grid.Block, _, _, err = store.Fit(block); err != nil {
		return fmt.Errorf("it is damaged: it claims tiles of %d x %d", rows, columns)
	}
	return nil
}

// rowAxis returns the axis along which strips follow each other.
func (p *page) rowAxis() int {
	if p.interleaved {
		return 0
	}
	return 1
}

// blockShape returns the part of a block that the file must hold. Tiles are
// padded at the image's edges, but the last strip need not be.
func (p *page) blockShape(index [3]int) [3]int {
	shape, axis := p.grid.Block, p.rowAxis()
	if !p.tiled {
		shape[axis] = min(shape[axis], p.shape[axis]-index[axis]*shape[axis])
	}
	return shape
}

// maxRatio is more than any of the codecs can shrink a block.
const maxRatio = 1 << 16

// checkBlocks checks that the file holds every block, and sets start.
func (p *page) checkBlocks() error {
	count := p.grid.Count(p.shape)
	blocks := int64(count[0] * count[1] * count[2])
	claim := fmt.Sprintf("%s %v samples", store.ShapeText(p.shape, 2+min(p.shape[0]-1, 1)), p.sampleType)
	if p.decoder == nil {
		if err := p.file.Need(claim, 0, store.Bytes(p.sampleType, p.shape)); err != nil {
			return err
		}
	}
	if p.offsets.count < blocks || p.sizes.count < blocks && (p.decoder != nil || p.sizes.count > 0) {
		return fmt.Errorf("%s is damaged: its header claims %s in %d strips or tiles, but locates %d", p.name, claim, blocks, min(p.offsets.count, p.sizes.count))
	}
	if err := p.spend(blocks * (p.offsets.size + p.sizes.size)); err != nil {
		return err
	}
	offsets, sizes, err := p.tables(0, blocks)
	if err != nil {
		return err
	}
	oneRun, end := p.decoder == nil && !p.tiled, offsets[0]
	for i, offset := range offsets {
		need := store.Bytes(p.sampleType, p.blockShape([3]int{i / count[2] / count[1], i / count[2] % count[1], i % count[2]}))
		stored := need
		if sizes != nil {
			stored = sizes[i]
		}
		switch {
		case offset == 0 || stored == 0:
			return fmt.Errorf("%s: strip or tile %d was never written: wait until the file is complete, or save it again", p.name, i)
		case p.decoder == nil && stored < need, p.decoder != nil && (need >= store.MaxChunkBytes || need/maxRatio > stored):
			return fmt.Errorf("%s is damaged: its header claims %s, and %s for a strip or tile that has %s", p.name, claim, store.Size(need), store.Size(stored))
		case p.decoder == nil:
			stored = need
		}
		if err := p.file.Need("a strip or tile", offset, stored); err != nil {
			return err
		}
		oneRun, end = oneRun && offset == end, offset+need
	}
	if oneRun {
		p.start = offsets[0]
	}
	return nil
}

// tables returns where count blocks lie, from first on. Sizes is nil if the
// file omits them, as some cameras' uncompressed ones do.
func (p *page) tables(first, count int64) (offsets, sizes []int64, err error) {
	if offsets, err = p.values(p.offsets, first, count); err == nil && p.sizes.count > 0 {
		sizes, err = p.values(p.sizes, first, count)
	}
	return offsets, sizes, err
}
