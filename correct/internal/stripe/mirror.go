package stripe

import "math"

// A round object about the axis stands still as a stripe does, but at two
// columns that mirror each other. So the difference of a column and its mirror
// image is the detector's alone, and shows how high the stripes are. What both
// have, beyond the chance of two such stripes, is the object's.

// fewestPairs is the least number of columns with a mirror image that says anything.
const fewestPairs = 24

// mirror is the reflection of a line about the axis. Its zero value reflects nothing.
type mirror struct {
	center float64
	// paired are the columns whose images are on the detector.
	paired run
}

func newMirror(center float64, columns int) mirror {
	const margin = 3 // for the bend and the interpolation
	if !(center > 0 && center < float64(columns)) {
		return mirror{}
	}
	twice := int(math.Round(2 * center))
	paired := run{max(margin, twice-(columns-1-margin)), min(columns-1-margin, twice-margin) + 1}
	if paired.stop-paired.start < fewestPairs {
		return mirror{}
	}
	return mirror{center, paired}
}

// image returns the mirror image of a line, by cubic interpolation. It is zero in columns that have none.
func (m mirror) image(line []float64) []float64 {
	twice := math.Floor(2 * m.center)
	t := float64(2*m.center) - twice
	u := 1 - t
	weights := [4]float64{
		-t * u * (1 + u) / 6, u * (1 + t) * (1 + u) / 2, t * (1 + t) * (1 + u) / 2, -t * u * (1 + t) / 6,
	}
	image := make([]float64, len(line))
	for k := m.paired.start; k < m.paired.stop; k++ {
		for i, weight := range weights {
			image[k] += float64(weight * line[int(twice)-k-1+i])
		}
	}
	return image
}

// tells reports whether a column has an image that is at least some columns away from it.
func (m mirror) tells(k int, apart float64) bool {
	return k >= m.paired.start && k < m.paired.stop && 2*math.Abs(float64(k)-m.center) >= apart
}

// bestMirror returns the mirror near a center that suits some bends best. An axis
// that leans moves it, and so does a half turn of an object that is nearly centred.
func bestMirror(bends []float64, center float64) mirror {
	const reach, steps = 2, 8 // columns, and steps in each
	line := blur(bends, 1)
	// High values count for little, or two high stripes would be taken for each other's image.
	limit := 2 * deviationOf(squaresOf(line))
	for k, value := range line {
		line[k] = max(-limit, min(limit, value))
	}
	best := newMirror(center, len(line))
	if best == (mirror{}) {
		return best
	}
	// Chance alone reaches about this much at one of the other places.
	most := max(0, best.match(line)) + 4/math.Sqrt(float64(best.paired.stop-best.paired.start))
	for step := -reach * steps; step <= reach*steps; step++ {
		other := newMirror(center+float64(float64(step)/steps), len(line))
		if match := other.match(line); match > most {
			best, most = other, match
		}
	}
	return best
}

// match returns the correlation of a line with its image.
func (m mirror) match(line []float64) float64 {
	var products, squares float64
	image := m.image(line)
	for k := m.paired.start; k < m.paired.stop; k++ {
		products += float64(line[k] * image[k])
		squares += float64(line[k]*line[k]) + float64(image[k]*image[k])
	}
	if squares == 0 {
		return 0
	}
	return 2 * products / squares
}

// oneSided returns the standard deviation of what a line does not share with its
// image, beyond a variance for each column. Without a mirror, that is all of it.
func (m mirror) oneSided(line, variances []float64) float64 {
	all, differences := squaresOf(line), []float64(nil)
	for k, opposite := range m.image(line) {
		expected := float64(squareAt85 * variances[k])
		all[k] -= expected
		if m.tells(k, 2) {
			differences = append(differences, float64((line[k]-opposite)*(line[k]-opposite)/2)-expected)
		}
	}
	if differences == nil {
		return deviationOf(all)
	}
	// A few pairs may overrate it by chance, and it cannot be much more than the whole.
	return min(deviationOf(differences), 1.2*deviationOf(all))
}

// roundEdges returns for each column the expected square of the bend that round
// objects have there. It looks at several scales, since an edge that the stripes
// hide from one column to the next stands out over a few.
func (m mirror) roundEdges(bends []float64) []float64 {
	squares, line := make([]float64, len(bends)), bends
	// Each scale keeps that share of the variance of independent bends.
	for scale, share := range [...]float64{1, 0.375, 0.172, 0.086} {
		width := 1 << scale
		if scale > 0 {
			line = blur(line, width/2)
		}
		for k, square := range m.beyondChance(line, width) {
			for i := max(0, k-width/2); i <= min(len(line)-1, k+width/2); i++ {
				squares[i] = max(squares[i], square/share)
			}
		}
	}
	return squares
}

// beyondChance returns the square of what stripes do not explain in a line that is smooth over a width.
// That is what a column shares with its image or, if it has none, what is far above the usual.
func (m mirror) beyondChance(line []float64, width int) []float64 {
	// Two stripes both pass this many deviations, with one sign, about once in 4000 pairs.
	const pairLimit = 2.3
	n, image := len(line), m.image(line)
	deviation := m.oneSided(line, make([]float64, n))
	most, usual := pairLimit*deviation, float64(deviation*deviation)
	clip := func(value float64) float64 { return max(-most, min(most, value)) }
	squares, products := make([]float64, n), make([]float64, n)
	for k := width; k < n-width; k++ {
		value := line[k]
		both, limit := math.Abs(value), usualLimit*deviation
		// Stripes give a product the mean 0, and a square the usual one, which is known less well.
		products[k] = float64(clip(value)*clip(value)) - float64(1.5*usual)
		if m.tells(k, float64(2*width)) {
			both, limit = max(min(value, image[k]), min(-value, -image[k])), most
			products[k] = clip(value) * clip(image[k])
		}
		if both > limit {
			squares[k] = both * both
		}
	}
	// Layers that are each too faint for that still show together, in a window of this many independent values.
	const window = 32
	chance := usualLimit * usual / math.Sqrt(window)
	for k, mean := range (run{0, n}).means(products, window/2*max(2, width)) {
		if mean > chance {
			squares[k] = max(squares[k], mean)
		}
	}
	return squares
}
