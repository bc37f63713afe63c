// Package cache keeps the lines that were read from stored arrays, for those who make one slice again and again.
package cache

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Cache holds lines up to a number of bytes. The rows that were used longest ago make room. It is safe for concurrent use.
type Cache struct {
	mutex       sync.Mutex
	limit, held int64
	clock       int64
	rows        map[key]*row
}

// key names some columns of one row of one array.
type key struct {
	of      *cached
	row     int
	columns stack.Range
}

type row struct {
	lines       map[int][]byte // by view
	bytes, used int64
}

// New returns an empty cache.
func New(limit int64) *Cache { return &Cache{limit: limit, rows: map[key]*row{}} }

// Wrap returns the stack that reads s through the cache.
func (c *Cache) Wrap(s stack.Stack) stack.Stack { return &cached{s, c} }

type cached struct {
	stack.Stack
	cache *Cache
}

// Read implements [stack.Stack].
func (s *cached) Read(ctx context.Context, threads int, buf []byte, box stack.Box) (array.Array, error) {
	info := s.Info()
	if box.Len() == 0 || len(buf) < box.Len()*info.Type.Size() { // for the stack to refuse
		return s.Stack.Read(ctx, threads, buf, box)
	}
	dst := array.New(buf, info.Type, box.Shape())
	var space mem.Buffer
	defer space.Free()
	for _, part := range s.recall(buf, box) {
		if part == box {
			read, err := s.Stack.Read(ctx, threads, buf, box)
			if err == nil {
				s.keep(read, box)
			}
			return read, err
		}
		data, err := space.Bytes(part.Len() * info.Type.Size())
		if err != nil {
			return dst, err
		}
		read, err := s.Stack.Read(ctx, threads, data, part)
		if err != nil {
			return dst, err
		}
		s.keep(read, part)
		array.Copy(dst.Part([3]int{part[0].Start - box[0].Start, part[1].Start - box[1].Start, 0}, part.Shape()), read)
	}
	return dst, nil
}

// recall copies the lines of a box that are kept into buf, in C order. It returns boxes that hold all the others.
func (s *cached) recall(buf []byte, box stack.Box) (missing []stack.Box) {
	info := s.Info()
	size := info.Type.Size()
	for r := box[1].Start; r < box[1].Stop; r++ {
		exact, whole := s.lines(key{s, r, box[2]}, box[0]), s.lines(key{s, r, stack.Range{Stop: info.Shape[2]}}, box[0])
		lacks := stack.Range{Start: box[0].Stop, Stop: box[0].Start}
		for i := range box[0].Len() {
			switch dst := buf[(i*box[1].Len()+r-box[1].Start)*box[2].Len()*size:][:box[2].Len()*size]; {
			case exact != nil && exact[i] != nil:
				copy(dst, exact[i])
			case whole != nil && whole[i] != nil:
				copy(dst, whole[i][box[2].Start*size:])
			default:
				lacks = stack.Range{Start: min(lacks.Start, box[0].Start+i), Stop: box[0].Start + i + 1}
			}
		}
		if lacks.Len() <= 0 {
			continue
		}
		// Rows that share a chunk are read together, whatever is kept between them.
		if last := len(missing) - 1; last >= 0 && (missing[last][1].Stop == r || (missing[last][1].Stop-1)/info.Chunk[1] == r/info.Chunk[1]) {
			m := &missing[last]
			m[0], m[1].Stop = stack.Range{Start: min(m[0].Start, lacks.Start), Stop: max(m[0].Stop, lacks.Stop)}, r+1
		} else {
			missing = append(missing, stack.Box{lacks, stack.One(r), box[2]})
		}
	}
	return missing
}

// lines returns those of some views, with nil for any that is not kept. It returns nil if the row is not kept at all.
func (s *cached) lines(k key, views stack.Range) [][]byte {
	c := s.cache
	c.mutex.Lock()
	defer c.mutex.Unlock()
	kept := c.rows[k]
	if kept == nil {
		return nil
	}
	c.clock++
	kept.used = c.clock
	lines := make([][]byte, views.Len())
	for i := range lines {
		lines[i] = kept.lines[views.Start+i]
	}
	return lines
}

// keep stores the lines of a box.
func (s *cached) keep(read array.Array, box stack.Box) {
	const overhead = 64 // of a line's entry
	length, c := box[2].Len()*read.Type.Size(), s.cache
	bytes := int64(box[0].Len()) * int64(length+overhead)
	if bytes*int64(box[1].Len()) > c.limit { // it would push its own first rows out
		return
	}
	for r := range box[1].Len() {
		data := mem.Aligned[byte](box[0].Len() * length)
		array.Copy(array.New(data, read.Type, [3]int{box[0].Len(), 1, box[2].Len()}), read.Slice(1, r, r+1, 1))
		c.mutex.Lock()
		c.makeRoom(bytes)
		k := key{s, box[1].Start + r, box[2]}
		if c.rows[k] == nil {
			c.rows[k] = &row{lines: map[int][]byte{}}
		}
		kept := c.rows[k]
		for i := range box[0].Len() {
			kept.lines[box[0].Start+i] = data[i*length:][:length]
		}
		c.clock++
		kept.used, kept.bytes, c.held = c.clock, kept.bytes+bytes, c.held+bytes
		c.mutex.Unlock()
	}
}

// makeRoom drops the oldest rows until there is room for that many bytes, and for an eighth of the limit if any had to go.
func (c *Cache) makeRoom(bytes int64) {
	if c.held+bytes <= c.limit {
		return
	}
	byAge := slices.SortedFunc(maps.Keys(c.rows), func(a, b key) int { return cmp.Compare(c.rows[a].used, c.rows[b].used) })
	for _, k := range byAge {
		if c.held+max(bytes, c.limit/8) <= c.limit {
			return
		}
		c.held -= c.rows[k].bytes
		delete(c.rows, k)
	}
}
