package txrm

import (
	"io"
	"slices"
	"sync"

	"github.com/richardlehane/mscfb"

	"github.com/tomogl/tomogl/internal/volume/store"
)

// stream lets many goroutines read one of the library's streams, each of which has a single position.
type stream struct{ start *mscfb.File }

func (s stream) ReadAt(dst []byte, offset int64) (n int, err error) {
	const piece = 128 << 10 // the library's time grows with the square of a read's sectors
	own := *s.start
	if _, err := own.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	for part := range slices.Chunk(dst, piece) {
		if _, err := io.ReadFull(&own, part); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}

// tables is a file that remembers its tables of sectors. The library reads them one entry at a time, and follows a
// frame's chain from its start for every slab. They take under a hundredth of the file.
type tables struct {
	file  *store.File
	pages sync.Map // by their offsets
}

func (t *tables) ReadAt(dst []byte, offset int64) (int, error) {
	const entrySize, pageSize = 4, 512
	if len(dst) != entrySize || offset%entrySize != 0 || offset/pageSize >= t.file.Size/pageSize {
		return t.file.ReadAt(dst, offset)
	}
	start := offset - offset%pageSize
	page, known := t.pages.Load(start)
	if !known {
		data, err := t.file.Bytes("a table of sectors", start, pageSize)
		if err != nil {
			return 0, err
		}
		page, _ = t.pages.LoadOrStore(start, data)
	}
	return copy(dst, page.([]byte)[offset-start:]), nil
}
