package zarr

// Grain returns the number of slices in a chunk. Runs that share a volume cut
// it at multiples of this, because NFS does not keep two machines' writes to one file apart.
func (s *Writer) Grain() int { return s.levels[0].chunk[0] }

// Confine keeps Stored from writing any chunk that covers slices outside first:stop.
func (s *Writer) Confine(first, stop int) { s.first, s.stop = first, stop }

// span returns the slices of the finest level that the chunks with a level's slice k cover.
func (s *Writer) span(l *level, k int) (first, stop int) {
	depth := l.chunk[0] * l.factor[0]
	first = k / l.chunk[0] * depth
	return first, min(first+depth, s.levels[0].shape[0])
}

func (s *Writer) inside(l *level, k, first, stop int) bool {
	from, to := s.span(l, k)
	return from >= first && to <= stop
}

// Files returns the sizes, by path, of the chunks that a run confined to first:stop writes.
func (s *Writer) Files(first, stop int) map[string]int64 {
	files := map[string]int64{}
	for _, l := range s.levels {
		for k := 0; k < l.shape[0]; k += l.chunk[0] {
			if !s.inside(l, k, first, stop) {
				continue
			}
			for i := range l.chunks(1) * l.chunks(2) {
				path, _ := l.place(k, i/l.chunks(2), i%l.chunks(2))
				files[path] = l.chunkBytes()
			}
		}
	}
	return files
}

// Join makes the chunks that lie across the cuts between confined runs. each
// runs n tasks, perhaps at once.
func (s *Writer) Join(cuts []int, each func(n int, task func(i int) error) error) error {
	for i, coarse := range s.levels[1:] {
		err := each(coarse.shape[0], func(k int) error {
			first, stop := s.span(coarse, k)
			for _, cut := range cuts {
				if first < cut && cut < stop {
					return s.reduceSlice(coarse, s.levels[i], k)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
