package zarr

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
)

// level is one array of the pyramid. A tile is one slice of one chunk.
type level struct {
	dir          string
	step         string // its place in a series, or empty
	shape, chunk [3]int
	factor       [3]int         // voxels of the finest level along each side of one of this
	dims         int            // 2 leaves the slice axis out of the chunks' names
	size         int            // bytes in a sample
	below        []atomic.Int32 // per slice, how many of the finer level's are stored
}

func (l *level) chunks(axis int) int { return cover(l.shape[axis], l.chunk[axis]) }
func (l *level) tileBytes() int      { return l.chunk[1] * l.chunk[2] * l.size }
func (l *level) chunkBytes() int64   { return int64(l.chunk[0]) * int64(l.tileBytes()) }

// used returns how much of chunk i along an axis is not padding.
func (l *level) used(axis, i int) int { return min(l.chunk[axis], l.shape[axis]-i*l.chunk[axis]) }

// place returns the file and the offset of tile (y, x) of slice k.
func (l *level) place(k, y, x int) (path string, offset int64) {
	names := []string{strconv.Itoa(k / l.chunk[0]), strconv.Itoa(y), strconv.Itoa(x)}[3-l.dims:]
	return filepath.Join(l.dir, l.step, filepath.Join(names...)), int64(k%l.chunk[0]) * int64(l.tileBytes())
}

func (l *level) writeTile(tile []byte, k, y, x int) error {
	path, offset := l.place(k, y, x)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		// A group that has been removed must not come back in part.
		if _, err = os.Stat(filepath.Dir(l.dir)); err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o777)
		}
		if err == nil {
			file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
		}
	}
	if err != nil {
		return err
	}
	_, err = file.WriteAt(tile[:l.tileBytes()], offset)
	if err == nil && k == l.shape[0]-1 {
		err = file.Truncate(l.chunkBytes()) // a chunk at the edge has the full size too
	}
	return errors.Join(err, file.Close())
}

func (l *level) readTile(tile []byte, k, y, x int) error {
	path, offset := l.place(k, y, x)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if k == l.shape[0]-1 { // the padding must be there too
		if _, err := file.ReadAt(tile[:1], l.chunkBytes()-1); err != nil {
			return err
		}
	}
	_, err = file.ReadAt(tile[:l.tileBytes()], offset)
	return err
}

// plane moves bands of a slice, each one chunk high, to and from their tiles.
type plane struct {
	store *Writer
	level *level
	k     int
	tiles *[]byte
}

func (p *plane) WriteAt(band []byte, offset int64) (int, error) {
	l, tile := p.level, *p.tiles
	y := p.bandAt(offset)
	for x := range l.chunks(2) {
		if l.used(1, y) < l.chunk[1] || l.used(2, x) < l.chunk[2] {
			clear(tile[:l.tileBytes()])
		}
		p.eachRow(band, y, x, func(inTile, inBand []byte) { copy(inTile, inBand) })
		if err := l.writeTile(tile, p.k, y, x); err != nil {
			return 0, err
		}
	}
	return len(band), nil
}

func (p *plane) ReadAt(band []byte, offset int64) (int, error) {
	y := p.bandAt(offset)
	for x := range p.level.chunks(2) {
		if err := p.level.readTile(*p.tiles, p.k, y, x); err != nil {
			return 0, err
		}
		p.eachRow(band, y, x, func(inTile, inBand []byte) { copy(inBand, inTile) })
	}
	return len(band), nil
}

func (p *plane) bandAt(offset int64) int {
	return int(offset / int64(p.level.shape[2]*p.level.size) / int64(p.level.chunk[1]))
}

// eachRow pairs the rows of tile (y, x) with their places in the band.
func (p *plane) eachRow(band []byte, y, x int, do func(inTile, inBand []byte)) {
	l := p.level
	n := l.used(2, x) * l.size
	for row := range l.used(1, y) {
		do((*p.tiles)[row*l.chunk[2]*l.size:][:n], band[(row*l.shape[2]+x*l.chunk[2])*l.size:][:n])
	}
}

func (p *plane) Close() error {
	p.store.tiles.Put(p.tiles)
	return nil
}
