package stripe

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tomogl/tomogl/internal/arith/lanes"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

const (
	group     = len(lanes.Keys{})  // columns whose samples are put back together
	block     = len(lanes.Point{}) // columns that are sorted together, and ranks that are smoothed together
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
	return block*s.blocks()*s.columns + s.sums() + s.workers(threads)*s.perWorker()
}

func (s *Sorter) blocks() int { return ceilDiv(s.views, block) }
func (s *Sorter) sums() int   { return block * ceilDiv(s.blocks()*s.columns, block) }

func (s *Sorter) workers(threads int) int {
	return min(parallel.Threads(threads), max(ceilDiv(s.columns, group), ceilDiv(s.views, block)))
}

// perWorker is room for a group's keys and samples, for some columns with one block more, or for a block of ranks.
func (s *Sorter) perWorker() int { return block * max(2*s.views, s.views+block, s.columns) }

// Sorted is a sinogram whose columns are each sorted by value. Stripes stay
// stripes in it, while the object becomes smooth from column to column.
type Sorted struct {
	Sinogram
	sorter *Sorter
	// points[b*Columns+k] holds block b of the ranks of column k, and sums their sum. The last rank fills the last block.
	points []lanes.Point
	sums   []float32
	// sample has 32 evenly spaced ranks of each column.
	sample  []lanes.Point
	changed []atomic.Bool // for each column
	spaces  [][]float32   // for each worker
}

// Sort sorts each column of a sinogram.
func (s *Sorter) Sort(ctx context.Context, sinogram Sinogram, scratch []float32) (*Sorted, error) {
	take := func(n int) (part []float32) {
		part, scratch = scratch[:n], scratch[n:]
		return part
	}
	sorted := &Sorted{Sinogram: sinogram, sorter: s, sample: make([]lanes.Point, s.columns), changed: make([]atomic.Bool, s.columns)}
	sorted.points, sorted.sums = mem.Cast[lanes.Point](take(block*s.blocks()*s.columns)), take(s.sums())
	for range s.workers(sinogram.Threads) {
		sorted.spaces = append(sorted.spaces, take(s.perWorker()))
	}
	return sorted, sorted.each(ctx, ceilDiv(s.columns, block), func(worker, task int) {
		space, first := mem.Cast[lanes.Point](sorted.spaces[worker]), task*block
		values, ranks, width := space[:s.views], space[s.views:][:block], min(block, s.columns-first)
		for view := range values {
			// A loop that only copies keeps many of these far-apart reads under way at once.
			if line := sorted.line(view)[first:]; len(line) >= block {
				whole := lanes.Point(line) // by way of registers, and not of a call
				values[view] = whole
			} else {
				clear(values[view][copy(values[view][:], line):])
			}
		}
		s.sortValues(values)
		// turn stores some ranks, as a point for each column.
		turn := func(dst []lanes.Point, rank func(i int) int) {
			for i := range ranks {
				ranks[i] = values[lanes.Place(min(rank(i), s.views-1), s.views)]
			}
			vector.Best().Transpose32(mem.Cast[uint32](dst[first:]), block, mem.Cast[uint32](ranks), block, block, width)
		}
		turn(sorted.sample, func(i int) int { return (2*i + 1) * s.views / (2 * block) })
		for b := range s.blocks() {
			turn(sorted.ranks(b), func(i int) int { return b*block + i })
			copy(sorted.sums[b*s.columns+first:][:width], fold(mem.Cast[float32](ranks), block))
		}
	})
}

// fold adds the second half of some values to the first, again and again, until so many are left.
func fold(values []float32, left int) []float32 {
	for ; len(values) > left; values = values[:len(values)/2] {
		lanes.Best().AddScaled(values[:len(values)/2], values[len(values)/2:], 1)
	}
	return values
}

func (s *Sorter) sortValues(values []lanes.Point) {
	if len(values) <= mostViews {
		sortPoints(values, s.program)
		return
	}
	column := make([]float32, len(values))
	for lane := range block {
		for i := range values {
			column[i] = values[i][lane] + 0 // the sum turns -0 into 0
		}
		slices.Sort(column)
		for i, value := range column {
			values[lanes.Place(i, len(values))][lane] = value
		}
	}
}

func (s *Sorter) sortKeys(keys []lanes.Keys) {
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

// ranks returns a block of ranks, for every column.
func (s *Sorted) ranks(b int) []lanes.Point { return s.points[b*s.Columns:][:s.Columns] }

// Restore puts the samples of each column that has changed back in the views that their ranks came from.
// Equal samples had the order of their angles.
func (s *Sorted) Restore(ctx context.Context) error {
	var changed []int
	for k := range s.changed {
		if s.changed[k].Load() {
			changed = append(changed, k)
		}
	}
	groups := slices.Collect(slices.Chunk(changed, group))
	patches := make([][]patch, len(groups))
	err := s.each(ctx, len(groups), func(worker, g int) {
		views, space := len(s.Order), s.spaces[worker]
		keys, samples := mem.Cast[lanes.Keys](space)[:views], mem.Cast[[group]float32](space[2*group*views:])[:views]
		for view := range samples {
			line := s.line(view)
			for lane, k := range groups[g] {
				samples[view][lane] = line[k]
			}
		}
		for view := range keys {
			key, tag := &keys[view], lanes.KeyMark|uint64(view)
			for lane, sample := range &samples[view] {
				bits := math.Float32bits(sample + 0) // the sum turns -0 into 0
				key[lane] = tag | uint64(bits^(uint32(int32(bits)>>31)|1<<31))<<viewBits
			}
		}
		s.sorter.sortKeys(keys)
		for rank := range views {
			points, place, key := s.ranks(rank/block), uint(rank)%uint(block), &keys[lanes.Place(rank, views)]
			for lane, k := range groups[g] {
				samples[key[lane]&(1<<viewBits-1)][lane] = points[k][place]
			}
		}
		for view := range samples {
			line := s.line(view)
			for lane, k := range groups[g] {
				if line[k] == samples[view][lane] {
					continue
				}
				if line[k] = samples[view][lane]; s.Changes != nil {
					patches[g] = append(patches[g], patch{int32(s.Order[view]), int32(k), line[k]})
				}
			}
		}
	})
	for _, some := range patches {
		s.Changes.addPatches(slices.Clone(some))
	}
	return err
}

// patch is a sample that is replaced.
type patch struct {
	view, column int32
	value        float32
}

func (c *Changes) addPatches(patches []patch) {
	if len(patches) == 0 {
		return
	}
	slices.SortFunc(patches, func(a, b patch) int { return int(a.view - b.view) })
	c.add(func(line []float32, view int) {
		i, _ := slices.BinarySearchFunc(patches, view, func(p patch, view int) int { return int(p.view) - view })
		for ; i < len(patches) && int(patches[i].view) == view; i++ {
			line[patches[i].column] = patches[i].value
		}
	})
}

// eachBlock gives do each block of ranks with its sums, and a function that returns its
// running medians, at their own columns, for some of them.
func (s *Sorted) eachBlock(ctx context.Context, median *lanes.Median, do func(ranks []lanes.Point, sums []float32, smooth func(...run) []lanes.Point)) error {
	slots := make([][]lanes.Point, len(s.spaces))
	return s.each(ctx, s.sorter.blocks(), func(worker, b int) {
		if slots[worker] == nil {
			slots[worker] = mem.Aligned[lanes.Point](median.Slots())
		}
		do(s.ranks(b), s.sums[b*s.Columns:][:s.Columns], func(runs ...run) []lanes.Point {
			dst := mem.Cast[lanes.Point](s.spaces[worker])[:s.Columns]
			for _, r := range runs {
				median.Apply(lanes.Best(), dst[r.start:r.stop], s.ranks(b), r.start, slots[worker])
			}
			return dst
		})
	})
}
