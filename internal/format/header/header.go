// Package header holds what the writers of all formats share. Those that keep the
// samples in one run are a [Container], which encodes what surrounds them.
//
// Where the samples start is fixed for each format, and whatever varies in size
// comes after them. So slices can be written in any order before the header is
// known, and a file is unreadable until it is complete.
package header

import (
	"fmt"
	"io"
	"strconv"

	"github.com/tomogl/tomogl/array"
)

// Volume describes stored samples, which are little-endian and in C order.
type Volume struct {
	Shape         []int     // (slices, rows, columns), or (rows, columns) for an image, or (steps, slices, rows, columns)
	Times         []float64 // of the steps
	Seconds       bool      // is their unit
	Type          array.Type
	PixelSize     float64 // in cm; 0 if not known
	SliceSpacing  float64 // in pixel sides
	Place         Place
	Unit          string  // of the values
	Scale, Offset float64 // value = Scale*stored + Offset
	Statistics    Statistics
	Metadata      []byte // one line of JSON, in ASCII
}

// Hounsfield is the unit in which air is -1000 and water 0.
const Hounsfield = "HU"

// Container is a format that keeps the samples in one run.
type Container interface {
	// Start returns the offset of the first sample.
	Start() int64
	// Frame returns the Start bytes before the samples, and those after them.
	Frame(v Volume) (head, tail []byte)
}

// Plane is one stored slice. Its offsets count bytes in C order.
type Plane interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// Lengths that formats count in, in units of one per cm.
const (
	Micrometres = 1e4
	Angstroms   = 1e8
)

// Extent returns the slices, rows and columns; an image has one slice, and a series those of all its steps.
func (v Volume) Extent() (slices, rows, columns int) {
	if len(v.Shape) == 2 {
		return 1, v.Shape[0], v.Shape[1]
	}
	if len(v.Shape) == 4 {
		return v.Shape[0] * v.Shape[1], v.Shape[2], v.Shape[3]
	}
	return v.Shape[0], v.Shape[1], v.Shape[2]
}

// Interval returns the mean time from step to step, or 1 if there is none.
func (v Volume) Interval() float64 {
	if last := len(v.Times) - 1; last > 0 && v.Times[last] > v.Times[0] {
		return Tidy((v.Times[last] - v.Times[0]) / float64(last))
	}
	return 1
}

// Bytes returns the size of all the samples.
func (v Volume) Bytes() int64 {
	slices, rows, columns := v.Extent()
	return int64(slices) * int64(rows) * int64(columns) * int64(v.Type.Size())
}

// VoxelSize returns the spacing along each axis of space, in a unit of which
// perCm make a cm, or nil if it is not known.
func (v Volume) VoxelSize(perCm float64) []float64 {
	if v.PixelSize == 0 {
		return nil
	}
	side := Tidy(v.PixelSize * perCm)
	return []float64{Tidy(side * v.SliceSpacing), side, side}[max(0, 3-len(v.Shape)):]
}

// Tidy drops the rounding error of a change of unit, so that 0.65 um reads 0.65.
func Tidy(length float64) float64 {
	tidied, _ := strconv.ParseFloat(strconv.FormatFloat(length, 'g', 14, 64), 64) // parses whatever was formatted
	return tidied
}

// Descr returns NumPy's code for the type, such as "<f4".
func (v Volume) Descr() string {
	order := '<'
	if v.Type.Size() == 1 {
		order = '|'
	}
	return fmt.Sprintf("%c%c%d", order, v.Type.String()[0], v.Type.Size())
}
