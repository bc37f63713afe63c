package zarr

import (
	"maps"
	"strconv"

	"github.com/tomogl/tomogl/internal/format/header"
)

// Series writes volumes along an axis of time. Each has chunks and a pyramid of its own, and their slices count on
// from one to the next.
type Series struct {
	*Writer // of the first
	steps   []*Writer
	slices  int
}

// NewSeries plans the folder for v, which has four axes.
func NewSeries(v header.Volume) *Series {
	steps := v.Shape[0]
	v.Shape = v.Shape[1:]
	s := &Series{Writer: NewWriter(v), slices: v.Shape[0]}
	for step := range steps {
		w := s.Writer
		if step > 0 {
			w = NewWriter(v)
			w.tiles = s.tiles
		}
		for _, l := range w.levels {
			l.step = strconv.Itoa(step)
		}
		s.steps = append(s.steps, w)
	}
	return s
}

// Size estimates the bytes on disk.
func (s *Series) Size() int64 { return int64(len(s.steps)) * s.Writer.Size() }

// Open is as [Writer.Open].
func (s *Series) Open(path string, write bool) error {
	for _, w := range s.steps[1:] {
		_ = w.Open(path, false) // which only names the folder
	}
	return s.Writer.Open(path, write)
}

// Plane is as [Writer.Plane].
func (s *Series) Plane(k int, write bool) (header.Plane, error) {
	return s.steps[k/s.slices].Plane(k%s.slices, write)
}

// Stored is as [Writer.Stored].
func (s *Series) Stored(k int) error { return s.steps[k/s.slices].Stored(k % s.slices) }

// Grain returns the slices of a volume, since runs that share a series take whole ones.
func (s *Series) Grain() int { return s.slices }

// Confine has nothing to do, since no chunk lies in two volumes.
func (*Series) Confine(_, _ int) {}

// Join has nothing to do either.
func (*Series) Join([]int, func(int, func(int) error) error) error { return nil }

// Files is as [Writer.Files].
func (s *Series) Files(first, stop int) map[string]int64 {
	files := map[string]int64{}
	for _, w := range s.steps[first/s.slices : stop/s.slices] {
		maps.Copy(files, w.Files(0, s.slices))
	}
	return files
}
