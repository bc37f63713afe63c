package prepare

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Shelf keeps the rows that the head of a chain made, for the next reader that would make the same.
type Shelf struct {
	// Limit is the most bytes that it takes.
	Limit int64
	// Stocked counts how often it got new rows, and Served is set when a reader takes its rows from it.
	Stocked int
	Served  bool

	key   string
	band  mem.Buffer
	found []Counts
}

// Clear gives its memory back.
func (s *Shelf) Clear() {
	s.key = ""
	s.band.Free()
}

// Shelve has the reader take the rows of its chain's head from a shelf, and make them into it if they are not there.
// The key names all that they depend on. It reports false, and does nothing, if there is no head or its rows do not fit.
func (r *Reader) Shelve(ctx context.Context, shelf *Shelf, key string) (bool, error) {
	f := r.frames
	if f == nil || int64(len(f.rows))*f.rowBytes() > shelf.Limit {
		return false, nil
	}
	all := stack.Range{Stop: len(f.rows)}
	f.lent, f.bandRows = &shelf.band, all.Len()
	if key = fmt.Sprint(key, f.stored.marks, f.rows, f.Info().Shape); key == shelf.key {
		f.held, f.found, shelf.Served = all, shelf.found, true
		return true, nil
	}
	shelf.key = ""
	if _, err := f.hold(ctx, all); err != nil {
		return true, err
	}
	shelf.key, shelf.found = key, f.found
	shelf.Stocked++
	return true, nil
}
