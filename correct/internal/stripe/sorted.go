package stripe

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

const (
	group     = len(lanes.Keys{})  // columns that are sorted together
	block     = len(lanes.Point{}) // ranks that are smoothed together
	viewBits  = 29                 // of a key, below the sample's 32
	mostViews = 1 << 14            // that a network sorts; its program grows faster than they do
)

// Sorter sorts the columns of sinograms of one shape. Goroutines may share it.
type Sorter struct {
	views, columns int
	program        []lanes.Exchange
}

// NewSorter returns the sorter for a shape.
func NewSorter(views, columns int) *Sorter {
	s := &Sorter{views: views, columns: columns}
	if views <= mostViews {
		s.program = lanes.Sorter(views)
	}
	return s
}

// Scratch returns the number of values that Sort needs for that many threads.
func (s *Sorter) Scratch(threads int) int {
	return block*ceilDiv(s.views, block)*s.columns + s.origins() + s.workers(threads)*s.perWorker()
}

func (s *Sorter) origins() int { return ceilDiv(s.columns, group) * s.views * group }

func (s *Sorter) workers(threads int) int {
	return min(parallel.Threads(threads), max(ceilDiv(s.columns, group), ceilDiv(s.views, block)))
}

// perWorker is room for a group's keys and samples, or for a block of ranks.
func (s *Sorter) perWorker() int { return max(3*group*s.views, block*s.columns) }

// Sorted is a sinogram whose columns are each sorted by value. Stripes stay
// stripes in it, while the object becomes smooth from column to column.
type Sorted struct {
	Sinogram
	// points[b*Columns+k] holds block b of the ranks of column k. The last rank fills the last block.
	points []lanes.Point
	// origins[g*views+rank] holds the places in Order that group g's samples came from.
	origins [][group]uint32
	spaces  [][]float32 // for each worker
}

// Sort sorts each column of a sinogram. Equal samples keep the order of their angles.
func (s *Sorter) Sort(ctx context.Context, sinogram Sinogram, scratch []float32) (*Sorted, error) {
	take := func(n int) (part []float32) {
		part, scratch = scratch[:n], scratch[n:]
		return part
	}
	sorted := &Sorted{Sinogram: sinogram}
	sorted.points = mem.Cast[lanes.Point](take(block * sorted.blocks() * s.columns))
	sorted.origins = mem.Cast[[group]uint32](take(s.origins()))
	for range s.workers(sinogram.Threads) {
		sorted.spaces = append(sorted.spaces, take(s.perWorker()))
	}
	return sorted, sorted.each(ctx, ceilDiv(s.columns, group), func(worker, g int) {
		space := sorted.spaces[worker]
		keys := mem.Cast[lanes.Keys](space)[:s.views]
		sorted.makeKeys(keys, mem.Cast[[group]float32](space[2*group*s.views:])[:s.views], g)
		s.sort(keys)
		sorted.spread(keys, g)
	})
}

func (s *Sorter) sort(keys []lanes.Keys) {
	if len(keys) <= mostViews {
		lanes.Best().ExchangeKeys(keys, s.program)
		return
	}
	column := make([]uint64, len(keys))
	for lane := range group {
		for i := range keys {
			column[i] = keys[i][lane]
		}
		slices.Sort(column)
		for i, key := range column {
			keys[lanes.Place(i, len(keys))][lane] = key
		}
	}
}

func (s *Sorted) blocks() int { return ceilDiv(len(s.Order), block) }

// ranks returns a block of ranks, for every column.
func (s *Sorted) ranks(b int) []lanes.Point { return s.points[b*s.Columns:][:s.Columns] }

func (s *Sorted) makeKeys(keys []lanes.Keys, samples [][group]float32, g int) {
	// A loop that only copies keeps many of these far-apart reads under way at once.
	for view := range samples {
		if line := s.line(view)[g*group:]; len(line) >= group {
			whole := [group]float32(line) // by way of registers, and not of a call
			samples[view] = whole
		} else {
			copy(samples[view][:], line)
		}
	}
	for view := range keys {
		key, tag := &keys[view], lanes.KeyMark|uint64(view)
		for lane, sample := range &samples[view] {
			bits := math.Float32bits(sample + 0) // the sum turns -0 into 0
			key[lane] = tag | uint64(bits^(uint32(int32(bits)>>31)|1<<31))<<viewBits
		}
	}
}

// spread parts sorted keys into samples and origins.
func (s *Sorted) spread(keys []lanes.Keys, g int) {
	width := min(group, s.Columns-g*group)
	for rank := range s.blocks() * block {
		last := min(rank, len(keys)-1)
		points, origins, place := s.ranks(rank / block)[g*group:][:width], &s.origins[g*len(keys)+last], uint(rank)%uint(block)
		for lane, key := range keys[lanes.Place(last, len(keys))][:width] {
			bits := uint32(key >> viewBits)
			points[lane][place] = math.Float32frombits(bits ^ (uint32(int32(^bits)>>31) | 1<<31))
			origins[lane] = uint32(key) & (1<<viewBits - 1)
		}
	}
}

// Restore puts every sample back in the view that its rank came from.
func (s *Sorted) Restore(ctx context.Context) error {
	views := len(s.Order)
	return s.each(ctx, ceilDiv(s.Columns, group), func(worker, g int) {
		samples, width := mem.Cast[[group]float32](s.spaces[worker])[:views], min(group, s.Columns-g*group)
		for rank := range views {
			points, place := s.ranks(rank / block)[g*group:][:width], uint(rank)%uint(block)
			for lane, view := range s.origins[g*views+rank][:width] {
				samples[view][lane] = points[lane][place]
			}
		}
		for view := range samples {
			if line, whole := s.line(view)[g*group:], samples[view]; len(line) >= group {
				*(*[group]float32)(line) = whole
			} else {
				copy(line, whole[:])
			}
		}
	})
}

// eachBlock gives do each block of ranks, and a function that returns its
// running medians, at their own columns, for some of them.
func (s *Sorted) eachBlock(ctx context.Context, median *lanes.Median, do func(ranks []lanes.Point, smooth func(...run) []lanes.Point)) error {
	slots := make([][]lanes.Point, len(s.spaces))
	return s.each(ctx, s.blocks(), func(worker, b int) {
		if slots[worker] == nil {
			slots[worker] = mem.Aligned[lanes.Point](median.Slots())
		}
		do(s.ranks(b), func(runs ...run) []lanes.Point {
			dst := mem.Cast[lanes.Point](s.spaces[worker])[:s.Columns]
			for _, r := range runs {
				median.Apply(lanes.Best(), dst[r.start:r.stop], s.ranks(b), r.start, slots[worker])
			}
			return dst
		})
	})
}
