package npy

import (
	"fmt"
	"strconv"

	"github.com/tomogl/tomogl/internal/format/header"
)

// Writer frames version 1.0 of the format.
type Writer struct{}

// Start implements [header.Container]. Three sides of ten digits fit.
func (Writer) Start() int64 { return 128 }

// Frame implements [header.Container].
func (f Writer) Frame(v header.Volume) (head, tail []byte) {
	shape := strconv.Itoa(v.Shape[0])
	for _, side := range v.Shape[1:] {
		shape += ", " + strconv.Itoa(side)
	}
	head = []byte(Magic + "\x01\x00")
	length := int(f.Start()) - len(head) - 2
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", v.Descr(), shape)
	return fmt.Appendf(append(head, byte(length), 0), "%-*s\n", length-1, dict), nil
}
