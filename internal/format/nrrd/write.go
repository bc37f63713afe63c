package nrrd

import (
	"fmt"

	"github.com/tomogl/tomogl/internal/format/header"
)

// Header returns all that comes before a volume's samples. An image is a volume of one slice.
func Header(v header.Volume) header.Prefix {
	slices, rows, columns := v.Extent()
	steps, first := v.Millimetres()
	text := fmt.Appendf(nil, "%s4\ntype: %s\ndimension: 3\nsizes: %d %d %d\nkinds: domain domain domain\nendian: little\nencoding: raw\n"+
		"space: left-posterior-superior\nspace directions: (%g,0,0) (0,%g,0) (0,0,%g)\nspace origin: (%g,%g,%g)\n",
		Magic, types[v.Type][0], columns, rows, slices, steps[0], steps[1], steps[2], first[0], first[1], first[2])
	if v.PixelSize > 0 {
		text = append(text, `space units: "mm" "mm" "mm"`+"\n"...)
	}
	if v.Unit != "" {
		text = fmt.Appendf(text, "value_unit:=%s\n", v.Unit)
	}
	if v.Scale != 1 || v.Offset != 0 {
		text = fmt.Appendf(text, "value_scale:=%g\nvalue_offset:=%g\n", v.Scale, v.Offset)
	}
	return append(text, '\n')
}
