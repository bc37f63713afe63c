package preview

import (
	"fmt"
	"math"
)

// Difference draws one slice of two volumes at one scale, and beside them the
// size of their difference, in which a single differing pixel stays visible.
// The images are those of A, B and A - B, with that many rows.
func Difference(images [3][]float32, slice, rows int) Picture {
	shape := [3]int{1, rows, len(images[0]) / rows}
	var panels []panel
	var s *Sections
	for i, name := range []string{"A", "B"} {
		s = New(shape, 1)
		s.addAcross(images[i])
		panels = append(panels, panel{plane: s.across, title: fmt.Sprintf("%s, slice %d", name, slice), height: s.across.height * s.enlarge()})
	}
	legend := share(panels, "")

	sizes := panel{plane: newPlane(s.across.width, s.across.height), height: panels[0].height}
	for i, value := range images[2] {
		size, cell := float32(math.Abs(float64(value))), &sizes.row(i / shape[2] / s.shrink)[i%shape[2]/s.shrink]
		if size <= math.MaxFloat32 {
			sizes.high = max(sizes.high, size)
		} else {
			size = math.MaxFloat32
		}
		*cell = max(*cell, size)
	}
	sizes.title = fmt.Sprintf("|A - B|, white %.3g", sizes.high)
	return s.draw(append(panels, sizes), 0, legend)
}
