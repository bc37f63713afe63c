package axis

import (
	"math"
	"slices"
)

func abs32(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// rescale replaces samples that are not finite with the one before, and brings
// the largest near 1. It reports whether there is any but zero.
func rescale(lines []float32) bool {
	var largest, last float32
	for i, value := range lines {
		if size := abs32(value); !(size <= math.MaxFloat32) {
			lines[i] = last
		} else if last = value; size > largest {
			largest = size
		}
	}
	if largest < 1e-30 {
		return false
	}
	scale := 1 / largest
	for i := range lines {
		lines[i] *= scale
	}
	return true
}

// meanAndUnrest returns the mean of some lines, which are weighted by widths, and their mean distance from it.
func meanAndUnrest(lines, widths []float32) (_, _ []float32) {
	columns := len(lines) / len(widths)
	var total float32
	for _, width := range widths {
		total += width
	}
	all := make(blend, len(widths))
	for i, width := range widths {
		all[i] = share{i, width / total}
	}
	mean, unrest := make([]float32, columns), make([]float32, columns)
	all.sum(mean, lines)
	for _, s := range all {
		for k, value := range lines[s.line*columns:][:columns] {
			unrest[k] += float32(s.weight * abs32(value-mean[k]))
		}
	}
	return mean, unrest
}

// removeStripes takes out of some lines what a few neighbouring columns add to
// all of them, and fills in columns that are dead. A stripe is its own mirror
// image, and would pass for an axis. The lines are weighted by widths.
func removeStripes(lines, widths []float32) {
	columns := len(lines) / len(widths)
	mean, unrest := meanAndUnrest(lines, widths)
	reach := min(max(4, columns/48), 12, columns/8)
	stripes, usual := runningMedian(mean, reach), runningMedian(unrest, reach)
	contrast := slices.Max(stripes) - slices.Min(stripes)
	var dead []int
	first, last := inside(mean, stripes, contrast, 0, 1), inside(mean, stripes, contrast, columns-1, -1)
	for k := range stripes {
		stripes[k] = mean[k] - stripes[k]
		// A dead column does not follow the object, and a failing one flickers.
		if usual[k] > 1e-3*contrast && (unrest[k] < usual[k]/4 || unrest[k] > 4*usual[k]) {
			dead = append(dead, k)
		}
	}
	for line := range slices.Chunk(lines, columns) {
		for k, stripe := range stripes {
			line[k] -= stripe
		}
		fill(line, dead)
		for k := range first {
			line[k] = line[first]
		}
		for k := last + 1; k < columns; k++ {
			line[k] = line[last]
		}
	}
}

// inside returns the first column, going from an edge in a direction, that lies
// within the border that padding or a slit makes. Two borders would mirror each
// other. A border ends in a cliff of the smoothed mean of all views: down from a
// slit's shadow, or up from padding in one step, as no wall of a tube does.
func inside(mean, smooth []float32, contrast float32, edge, direction int) int {
	rise := func(of []float32, from, to int) float32 {
		return of[edge+direction*to] - of[edge+direction*max(0, from)]
	}
	for depth := len(mean)/4 - 1; depth >= 0 && len(mean) >= 32; depth-- {
		cliff := rise(smooth, depth, depth+3)
		height, step := abs32(cliff), rise(mean, depth+1, depth+2)
		level := max(abs32(rise(smooth, depth-3, depth)), abs32(rise(smooth, depth+3, depth+6))) < height/8
		sheer := abs32(step-cliff) < height/4 && abs32(rise(mean, depth+2, depth+3)) < height/8 && abs32(rise(mean, depth, depth+1)) < height/8
		if height > contrast/4 && level && (cliff < 0 || sheer) {
			return edge + direction*(depth+3)
		}
	}
	return edge
}

// fill interpolates some rising columns from their neighbours.
func fill(line []float32, columns []int) {
	for len(columns) > 0 {
		n := 1
		for n < len(columns) && columns[n] == columns[0]+n {
			n++
		}
		if before, after := columns[0]-1, columns[0]+n; before >= 0 && after < len(line) {
			for i, k := range columns[:n] {
				line[k] = line[before] + (line[after]-line[before])*float32(i+1)/float32(n+1)
			}
		}
		columns = columns[n:]
	}
}

// runningMedian returns the median of the values within reach of each. Near
// the ends it reaches less far, so that it always keeps a slope.
func runningMedian(values []float32, reach int) []float32 {
	medians, sorted := make([]float32, len(values)), make([]float32, 0, 2*reach+3)
	from, to := 0, 0
	for k := range values {
		r := min(reach, k, len(values)-1-k)
		for ; to <= k+r; to++ {
			i := len(sorted)
			for sorted = append(sorted, 0); i > 0 && sorted[i-1] > values[to]; i-- {
				sorted[i] = sorted[i-1]
			}
			sorted[i] = values[to]
		}
		for ; from < k-r; from++ {
			i := slices.Index(sorted, values[from])
			sorted = slices.Delete(sorted, i, i+1)
		}
		medians[k] = sorted[r]
	}
	return medians
}
