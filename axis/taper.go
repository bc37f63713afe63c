package axis

import (
	"math"
	"slices"
)

// About a tilted axis, the mirror image of a row runs through other rows. If the
// object's half-width w changes with the height z, that shifts the row's center by
// tilt * w * dw/dz. So where w^2 follows a parabola with the factor c of z^2, the
// rows drift by 1 + c times the tilt: a rod shows all of it, a ball none, and a
// flattened ball the opposite.

// tiltShare returns the share of a tilt that the object's outline shows in some rows.
func (s Scan) tiltShare(rows []Row) float64 {
	const fewestRows = 4
	var heights, squares []float64
	for i, row := range rows {
		if row.Used {
			width := s.halfWidth(i, row.Center)
			heights, squares = append(heights, row.Row), append(squares, width*width)
		}
	}
	if len(heights) < fewestRows {
		return 1
	}
	curves := make([]float64, len(heights))
	for i, z := range heights {
		curves[i] = (z - heights[0]) * (z - heights[0])
	}
	curves, squares = offLine(curves, heights), offLine(squares, heights)
	lever := dot(curves, curves)
	factor := dot(curves, squares) / lever
	scatter := (dot(squares, squares) - float64(factor*factor*lever)) / float64(len(heights)-3)
	if !(factor*factor > 9*scatter/lever) { // the outline is not smooth, or not curved
		return 1
	}
	return 1 + factor
}

// halfWidth returns that of the object in a sinogram, as the mean of some views.
func (s Scan) halfWidth(row int, center float64) float64 {
	// Columns count by how far they rise from low to high, as shares of the line's peak.
	// A disc reaches the middle of that at 0.967 of its radius.
	const low, high, reached = 0.15, 0.35, 0.967
	from, to, sides := 0, s.Columns, 2.0
	if width := float64(s.Columns); center < width/4 { // an offset axis has one side in sight
		from, sides = int(max(0, center+1)), 1
	} else if center > 3*width/4 {
		to, sides = int(min(center+1, width)), 1
	}
	const count = 16
	var sum float64
	line := make([]float32, s.Columns)
	for i := range count {
		// A median of three keeps a dead column or a zinger from being the peak.
		raw := s.sinogram(row)[i*len(s.Angles)/count*s.Columns:][:s.Columns]
		for k, value := range raw {
			left, right := raw[max(k-1, 0)], raw[min(k+1, len(raw)-1)]
			line[k] = max(min(left, right), min(max(left, right), value))
		}
		air := float64(min(line[0], line[len(line)-1]))
		peak := float64(slices.Max(line)) - air
		for _, value := range line[from:to] {
			sum += max(0, min(1, ((float64(value)-air)/peak-low)/(high-low)))
		}
	}
	return sum / (count * sides * reached)
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}

// offLine returns what the best straight line in x leaves of y.
func offLine(y, x []float64) []float64 {
	ones := slices.Repeat([]float64{1}, len(x))
	return without(without(y, ones), without(x, ones))
}

// without returns y less its part along a direction.
func without(y, direction []float64) []float64 {
	part, rest := dot(y, direction)/dot(direction, direction), make([]float64, len(y))
	for i := range rest {
		rest[i] = y[i] - float64(part*direction[i])
	}
	return rest
}

// tiltError returns the standard error of a result's Tilt, if the outline shows that share of the true one.
// What lies inside the object shows all of it, so the rows' own share is between that and 1.
func tiltError(r Result, share float64) float64 {
	const slack, least, most = 0.1, 0.03, steepest / 2
	if !(math.Abs(share-1) > slack) {
		return r.DriftError
	}
	// The share is known only to within the slack.
	share = math.Copysign(max(math.Abs(share)-slack/2, least), share)
	noise, hidden := r.DriftError/min(1, math.Abs(share)), r.Tilt*(1/share-1)/2.5
	return max(r.DriftError, min(most, math.Sqrt(float64(noise*noise)+float64(hidden*hidden))))
}
