package stripe

import (
	"math"
	"slices"
)

// narrow is the widest stripe that is told from an edge by its shape.
const narrow = 3

// shape is a run of columns whose bends look like those of narrow stripes.
type shape struct {
	run
	// offsets are those that the bends give its columns, and height is the largest of their sizes.
	offsets [narrow]float64
	height  float64
	// least is the height that all its bends bear out. It is not positive for an
	// edge or a peak, which bend the wrong way on one side.
	least float64
	// sheer is set if the line goes on after it as it did before. No round object casts such a shadow.
	sheer bool
}

// shapeAt returns the shape of a run that has a neighbour on both sides.
func shapeAt(bends []float64, r run) shape {
	const tolerance = 0.2 // of the height
	before, first, last, after := bends[r.start-1], bends[r.start], bends[r.stop-1], bends[r.stop]
	h := shape{run: r}
	misfit := max(math.Abs(bends[max(0, r.start-2)]), math.Abs(bends[min(len(bends)-1, r.stop+1)]))
	// The second column's offset, as each end of the run tells it.
	fromLeft, fromRight := first+before+before, last+after+after
	switch r.stop - r.start {
	case 1:
		first = float64(first / 2) // both sides of the stripe bend its one column
		last = first
		h.offsets[0] = float64((before - first - last + after) / 4)
		misfit = max(math.Abs(before-h.offsets[0]), math.Abs(after-h.offsets[0]))
	case 2:
		h.offsets = [narrow]float64{before, after}
		misfit = max(misfit, math.Abs(fromLeft-after), math.Abs(fromRight-before))
	default:
		middle := float64((fromLeft + fromRight) / 2)
		h.offsets = [narrow]float64{before, middle, after}
		misfit = max(misfit, math.Abs(fromLeft-middle), math.Abs(before-middle+after-middle-bends[r.start+1]))
	}
	h.height = max(math.Abs(h.offsets[0]), math.Abs(h.offsets[1]), math.Abs(h.offsets[2]))
	h.least = max(min(before, -first, -last, after), min(-before, first, last, -after))
	ends := min(math.Abs(before), math.Abs(after))
	if h.sheer = misfit < min(tolerance*h.height, ends); h.sheer {
		h.least = max(h.least, ends)
	}
	return h
}

// narrowShapes returns the shapes that stand out from the noise, the widest first.
func (s steady) narrowShapes() (shapes []shape) {
	const deviations = 3
	for width := narrow; width > 0; width-- {
		for k := 1; k+width < len(s.bends); k++ {
			h := shapeAt(s.bends, run{k, k + width})
			if h.least > deviations*math.Sqrt(max(s.errors[k], s.errors[k+width-1])) {
				shapes = append(shapes, h)
			}
		}
	}
	return shapes
}

// standingOut returns the shapes that are higher than a deviation. One that has
// a twin in the image of the bends no longer counts as sheer.
func standingOut(shapes []shape, deviation float64, image []float64) []shape {
	const alike = 0.4 // of the height
	shapes = slices.DeleteFunc(shapes, func(h shape) bool { return h.least < deviation })
	for i, h := range shapes {
		var difference float64
		for j, offset := range shapeAt(image, h.run).offsets {
			difference = max(difference, math.Abs(offset-h.offsets[j]))
		}
		shapes[i].sheer = h.sheer && difference > alike*h.height
	}
	return shapes
}

// withoutStripes returns some bends without those of the sheer shapes. Of two that overlap, the first counts.
func withoutStripes(bends []float64, shapes []shape) []float64 {
	rest, taken := slices.Clone(bends), make([]bool, len(bends))
	for _, h := range shapes {
		if !h.sheer || slices.Contains(taken[h.start:h.stop], true) {
			continue
		}
		for k := h.start; k < h.stop; k++ {
			offset := h.offsets[k-h.start]
			rest[k-1] -= offset
			rest[k] += offset + offset
			rest[k+1] -= offset
			taken[k] = true
		}
	}
	return rest
}
