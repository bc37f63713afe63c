package metaimage

import (
	"fmt"
	"math"

	"github.com/tomogl/tomogl/array"
	volume "github.com/tomogl/tomogl/internal/format/header"
)

var written = map[array.Type]string{array.Uint8: "MET_UCHAR", array.Int16: "MET_SHORT", array.Uint16: "MET_USHORT", array.Float32: "MET_FLOAT"}

// Header returns all that comes before the samples of an .mha. An image is a volume of one slice.
func Header(v volume.Volume) volume.Prefix {
	slices, rows, columns := v.Extent()
	steps, first := v.Millimetres()
	text := fmt.Appendf(nil, "ObjectType = Image\nNDims = 3\nBinaryData = True\nBinaryDataByteOrderMSB = False\nCompressedData = False\n"+
		"TransformMatrix = %g 0 0 0 %g 0 0 0 %g\nOffset = %g %g %g\nElementSpacing = %g %g %g\nDimSize = %d %d %d\n",
		math.Copysign(1, steps[0]), math.Copysign(1, steps[1]), math.Copysign(1, steps[2]), first[0], first[1], first[2],
		math.Abs(steps[0]), math.Abs(steps[1]), math.Abs(steps[2]), columns, rows, slices)
	if v.Scale != 1 || v.Offset != 0 {
		text = fmt.Appendf(text, "ElementToIntensityFunctionSlope = %g\nElementToIntensityFunctionOffset = %g\n", v.Scale, v.Offset)
	}
	return fmt.Appendf(text, "ElementType = %s\n%s = LOCAL\n", written[v.Type], dataKey)
}
