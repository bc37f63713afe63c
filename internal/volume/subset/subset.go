// Package subset reads chosen indices of a stored array, so that no chunk is
// decoded twice in one read and the memory for decoding is bounded.
package subset

import (
	"cmp"
	"context"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// pieceBytes is the size up to which small chunks are read together.
const pieceBytes = 1 << 20

// Source is a stored array and the grain in which it is best read.
type Source struct {
	stack.Stack
	// Grain is the shape of the blocks of which a part costs as much as the whole.
	Grain [3]int
	// order has the axes from the slowest in the file to the fastest, if that is known.
	order *[3]int
}

// Probe finds the grain of s. Beyond its chunks, that is a page along its
// fastest axis, since files are not read in smaller parts.
func Probe(ctx context.Context, s stack.Stack) (Source, error) {
	const pageBytes = 4096
	info := s.Info()
	source := Source{Stack: s, Grain: info.Chunk}
	if info.Chunk != [3]int{1, 1, 1} {
		return source, nil
	}
	corner := stack.Whole([3]int{min(2, info.Shape[0]), min(2, info.Shape[1]), min(2, info.Shape[2])})
	a, err := s.Read(ctx, 1, mem.Aligned[byte](corner.Len()*info.Type.Size()), corner)
	if err != nil {
		return source, err
	}
	order := a.Order()
	source.order, source.Grain[order[2]] = &order, min(info.Shape[order[2]], pageBytes/info.Type.Size())
	return source, nil
}

// Float32s returns some rising indices of the source, in C order. The other arguments are those of [New].
func (source Source) Float32s(ctx context.Context, indices [3][]int, threads int, scratch int64) ([]float32, error) {
	chosen := New(source, indices, threads, scratch)
	box := stack.Whole(chosen.Info().Shape)
	read, err := chosen.Read(ctx, threads, mem.Aligned[byte](box.Len()*source.Info().Type.Size()), box)
	if err != nil {
		return nil, err
	}
	return read.Float32s(), nil
}

// Subset is a [stack.Stack] of some indices along each axis of a source.
type Subset struct {
	source  Source
	indices [3][]int
	piece   [3]int // whole grains, read together where the wanted indices touch
	workers int    // the most pieces that are read at once
}

// New returns the subset with the given rising indices. It reads on fewer than
// that many threads where that keeps [Subset.Memory] within scratch bytes.
func New(source Source, indices [3][]int, threads int, scratch int64) *Subset {
	s := &Subset{source: source, indices: indices, piece: source.Grain}
	info, order := source.Info(), cmp.Or(source.order, &[3]int{0, 1, 2})
	for _, axis := range slices.Backward(order[:]) {
		grains := int(max(1, pieceBytes/s.bytes(s.piece)))
		s.piece[axis] = min(s.piece[axis]*grains, max(s.piece[axis], info.Shape[axis]))
	}
	s.workers = int(min(max(1, scratch/s.workerBytes()), int64(threads)))
	return s
}

// Of returns the subset that has some rising positions of this one.
func (s *Subset) Of(positions [3][]int) *Subset {
	part := *s
	for axis := range positions {
		part.indices[axis] = nil
		for _, position := range positions[axis] {
			part.indices[axis] = append(part.indices[axis], s.indices[axis][position])
		}
	}
	return &part
}

// Chunked reports whether the source is decoded in chunks.
func (s *Subset) Chunked() bool { return s.source.Info().Chunk != [3]int{1, 1, 1} }

// Count returns the indices from start up to but without stop.
func Count(start, stop int) []int {
	indices := make([]int, stop-start)
	for i := range indices {
		indices[i] = start + i
	}
	return indices
}

// Spread returns up to count indices that divide 0 to n-1 evenly, with both ends.
func Spread(count, n int) []int {
	if count >= n {
		return Count(0, n)
	}
	if count == 1 {
		return []int{n / 2}
	}
	indices := make([]int, count)
	for i := range indices {
		indices[i] = (i*(n-1) + (count-1)/2) / (count - 1)
	}
	return indices
}

func (s *Subset) bytes(shape [3]int) int64 {
	return int64(shape[0]) * int64(shape[1]) * int64(shape[2]) * int64(s.source.Info().Type.Size())
}

// workerBytes covers a piece, and what the format needs to decode it.
func (s *Subset) workerBytes() int64 { return 3 * s.bytes(s.piece) }

// Memory returns the scratch space of a read, the format's included.
func (s *Subset) Memory() int64 {
	return min(int64(s.workers)*s.workerBytes(), max(s.workerBytes(), 3*s.bytes(s.source.Info().Shape)))
}

// Repeats returns how many times over the grains are read, if axis 1 is read in
// slabs that end at the given positions.
func (s *Subset) Repeats(ends []int) float64 {
	distinct, again := 0, 0
	sameGrain := func(i int) bool {
		return i > 0 && i < len(s.indices[1]) && s.indices[1][i]/s.source.Grain[1] == s.indices[1][i-1]/s.source.Grain[1]
	}
	for i := range s.indices[1] {
		if !sameGrain(i) {
			distinct++
		}
	}
	for _, end := range ends {
		if sameGrain(end) {
			again++
		}
	}
	return float64(distinct+again) / float64(distinct)
}

// Info implements [stack.Stack]. Chunk is the most indices that share a grain.
func (s *Subset) Info() stack.Info {
	info := s.source.Info()
	for axis, indices := range s.indices {
		info.Shape[axis], info.Chunk[axis] = len(indices), min(s.source.Grain[axis], len(indices))
	}
	return info
}

// Close leaves the source open.
func (*Subset) Close() error { return nil }

// Read implements [stack.Stack]. A box without gaps goes straight to the source.
func (s *Subset) Read(ctx context.Context, threads int, buf []byte, box stack.Box) (array.Array, error) {
	var whole [3]group
	for axis, r := range box {
		whole[axis] = group{indices: s.indices[axis][r.Start:r.Stop]}
	}
	threads = parallel.Threads(threads)
	hull := hullOf(whole)
	if hull.Shape() == box.Shape() && s.workers >= threads {
		return s.source.Read(ctx, threads, buf, hull)
	}
	var groups [3][]group
	for axis := range groups {
		groups[axis] = cut(whole[axis].indices, s.source.Grain[axis], s.piece[axis])
	}
	dst := array.New(buf, s.source.Info().Type, box.Shape())
	spaces := make([]mem.Buffer, s.workers)
	defer func() {
		for i := range spaces {
			spaces[i].Free()
		}
	}()
	rows, columns := len(groups[1]), len(groups[2])
	tasks := len(groups[0]) * rows * columns
	workers := max(1, min(s.workers, threads, tasks))
	return dst, parallel.For(ctx, workers, tasks, func(worker, task int) error {
		piece := [3]group{groups[0][task/columns/rows], groups[1][task/columns%rows], groups[2][task%columns]}
		hull := hullOf(piece)
		space, err := spaces[worker].Bytes(int(s.bytes(hull.Shape())))
		if err != nil {
			return err
		}
		src, err := s.source.Read(ctx, (threads+workers-1)/workers, space, hull)
		if err == nil {
			scatter(dst, src, piece, 0)
		}
		return err
	})
}

// group is wanted indices that are read together, and where the first one goes.
type group struct {
	at      int
	indices []int
}

func hullOf(piece [3]group) (hull stack.Box) {
	for axis, g := range piece {
		hull[axis] = stack.Range{Start: g.indices[0], Stop: g.indices[len(g.indices)-1] + 1}
	}
	return hull
}

// cut groups indices that lie in one piece, and touch or share a grain.
func cut(indices []int, grain, piece int) []group {
	var groups []group
	start := 0
	for i := 1; i <= len(indices); i++ {
		if i < len(indices) {
			a, b := indices[i-1], indices[i]
			if a/piece == b/piece && (b == a+1 || a/grain == b/grain) {
				continue
			}
		}
		groups, start = append(groups, group{start, indices[start:i]}), i
	}
	return groups
}

// EvenRun returns how many of the first indices are evenly spaced, and their step.
func EvenRun(indices []int) (n, step int) {
	if len(indices) < 2 {
		return len(indices), 1
	}
	n, step = 2, indices[1]-indices[0]
	for n < len(indices) && indices[n]-indices[n-1] == step {
		n++
	}
	return n, step
}

// scatter copies a piece's indices from src, which holds its hull, to their places in dst.
func scatter(dst, src array.Array, piece [3]group, axis int) {
	if axis == len(piece) {
		array.Copy(dst, src)
		return
	}
	g := piece[axis]
	for i := 0; i < len(g.indices); {
		n, step := EvenRun(g.indices[i:])
		first := g.indices[i] - g.indices[0]
		scatter(dst.Slice(axis, g.at+i, g.at+i+n, 1), src.Slice(axis, first, first+(n-1)*step+1, step), piece, axis+1)
		i += n
	}
}

// Pick returns the elements at some places, or nil if there is no list.
func Pick[T any](all []T, places []int) []T {
	if all == nil {
		return nil
	}
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = all[place]
	}
	return picked
}
