package preview

import (
	"fmt"
	"math"
)

// Difference draws one slice of two volumes, and beside them the size of their difference,
// in which a single differing pixel stays visible. The images are those of A, B and A - B, with
// that many rows. A is drawn at B's scale, so that wild values in it do not blank the other.
func Difference(images [3][]float32, names [2]string, slice, rows int) Picture {
	shape := [3]int{1, rows, len(images[0]) / rows}
	var panels []panel
	var s *Sections
	for i, name := range names {
		s = New(shape, 1)
		s.addAcross(images[i])
		panels = append(panels, panel{plane: s.across, title: fmt.Sprintf("%s, slice %d", name, slice), height: s.across.height * s.enlarge()})
	}
	legend := share(panels[1:], "")
	panels[0].low, panels[0].high = panels[1].low, panels[1].high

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
	sizes.title = fmt.Sprintf("|%s - %s|, white %.3g", names[0], names[1], sizes.high)
	return s.draw(append(panels, sizes), 0, legend)
}
