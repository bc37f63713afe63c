package mrc

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/header"
)

// Writer frames the MRC2014 format. Its types are Int8, Int16, Uint16 and Float32, and it
// needs Volume.Statistics.
type Writer struct{}

// Start implements [header.Container].
func (Writer) Start() int64 { return 1024 }

var writtenModes = map[array.Type]int{array.Int8: 0, array.Int16: 1, array.Float32: 2, array.Uint16: 6}

// Frame implements [header.Container].
func (f Writer) Frame(v header.Volume) (head, tail []byte) {
	head = make([]byte, f.Start())
	// The specification numbers the header's four-byte words from 1.
	integers := func(word int, values ...int) {
		for i, value := range values {
			binary.LittleEndian.PutUint32(head[4*(word-1+i):], uint32(value))
		}
	}
	reals := func(word int, values ...float64) {
		for i, value := range values {
			integers(word+i, int(math.Float32bits(float32(value))))
		}
	}
	slices, rows, columns := v.Extent()
	side := v.PixelSize * header.Angstroms
	mean, deviation := v.Statistics.Moments()
	integers(1, columns, rows, slices, writtenModes[v.Type])
	integers(8, columns, rows, slices) // the sampling of the cell
	reals(11, side*float64(columns), side*float64(rows), side*v.SliceSpacing*float64(slices), 90, 90, 90)
	integers(17, 1, 2, 3) // columns run along x, rows along y, slices along z
	reals(20, v.Statistics.Min, v.Statistics.Max, mean)
	integers(23, len(v.Shape)-2) // space group 0 is an image, and 1 a volume
	integers(28, 20140)
	copy(head[4*52:], "MAP \x44\x44\x00\x00")
	reals(55, deviation)

	labels := []string{"tomogl: the settings are in the .json file of the same name"}
	if v.Type != array.Float32 {
		labels = append(labels, fmt.Sprintf("value = %.12g * stored + %.12g", v.Scale, v.Offset))
	}
	if v.Unit != "" {
		labels = append(labels, "unit of values: "+v.Unit)
	}
	integers(56, len(labels))
	for i, label := range labels {
		copy(head[4*56+80*i:][:80], fmt.Sprintf("%-80s", label))
	}
	return head, nil
}
