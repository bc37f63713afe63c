// Package stack defines how the program reads a stored array, whatever its
// format: a box at a time, into memory that the caller owns.
package stack

import (
	"context"
	"iter"

	"github.com/tomogl/tomogl/array"
)

// Range is the indices from Start up to but without Stop.
type Range struct{ Start, Stop int }

// Len returns the number of indices.
func (r Range) Len() int { return r.Stop - r.Start }

// One returns the range of a single index.
func One(index int) Range { return Range{index, index + 1} }

// Has reports whether an index is in the range.
func (r Range) Has(index int) bool { return index >= r.Start && index < r.Stop }

// Covers reports whether all of other is in the range.
func (r Range) Covers(other Range) bool { return other.Start >= r.Start && other.Stop <= r.Stop }

// From returns the range with its indices counted from origin.
func (r Range) From(origin int) Range { return Range{r.Start - origin, r.Stop - origin} }

// Chunks cuts the range into parts of that size. The last may be shorter.
func (r Range) Chunks(size int) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		for start := r.Start; start < r.Stop; start += size {
			if !yield(Range{start, min(start+size, r.Stop)}) {
				return
			}
		}
	}
}

// Runs joins rising indices into ranges.
func Runs(indices []int) []Range {
	var ranges []Range
	for _, i := range indices {
		if last := len(ranges) - 1; last >= 0 && ranges[last].Stop == i {
			ranges[last].Stop++
		} else {
			ranges = append(ranges, One(i))
		}
	}
	return ranges
}

// Box is a range along each of the three axes.
type Box [3]Range

// Whole returns the box that covers an array of the given shape.
func Whole(shape [3]int) Box {
	return Box{{Stop: shape[0]}, {Stop: shape[1]}, {Stop: shape[2]}}
}

// Shape returns the lengths of the box's sides.
func (b Box) Shape() [3]int { return [3]int{b[0].Len(), b[1].Len(), b[2].Len()} }

// Len returns the number of elements in the box.
func (b Box) Len() int { return b[0].Len() * b[1].Len() * b[2].Len() }

// Info describes a stored array.
type Info struct {
	Name   string // as the user would type it, such as scan.h5:/exchange/data
	Format string // such as "TIFF" or "HDF5"
	Type   array.Type
	Shape  [3]int
	// Dims is 2 for a plain image and 3 otherwise. An image of H rows and W
	// columns has the shape (1, H, W) as its format opens it.
	Dims int
	// Chunk is the shape of the blocks that must be decoded whole, counted from
	// index 0. It is (1, 1, 1) where any part can be read for its own cost.
	Chunk [3]int
}

// Stack is a stored array that is open for reading.
type Stack interface {
	Info() Info
	// Read returns the elements of box as a view of buf, which holds at least
	// box.Len() elements. They are in the machine's byte order, and in whichever
	// memory order costs least. Read is safe for concurrent use. It decodes on up
	// to that many threads, each with scratch space of about two chunks.
	Read(ctx context.Context, threads int, buf []byte, box Box) (array.Array, error)
	Close() error
}
