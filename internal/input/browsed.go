package input

import (
	"slices"
	"sync"

	"github.com/tomogl/tomogl/internal/format/hdf5"
)

// browsed is the HDF5 files that were opened for one input. A nil *browsed notes nothing.
type browsed struct {
	mu    sync.Mutex
	files []*hdf5.File
}

func (b *browsed) open(path string) (*hdf5.File, error) {
	f, err := hdf5.Open(path)
	if b != nil && err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.files = append(b.files, f)
	}
	return f, err
}

// damageOr returns the damage at which the library gave out in any file, and else err.
// The damaged part seemed absent, so whatever was made of the file is wrong, an error too.
func (b *browsed) damageOr(err error) error {
	for _, f := range b.files {
		if f.Err() != nil {
			return f.Err()
		}
	}
	return err
}

// addLinks adds to a scan's files those that only lead to others, or hold only metadata.
func (b *browsed) addLinks(s *Source, consulted []string) {
	all := slices.Concat(s.Files, consulted)
	for _, f := range b.files {
		all = append(all, f.Reached()...)
	}
	all = unique(all)
	s.Files, s.links = all, len(all)-len(unique(s.Files))
}
