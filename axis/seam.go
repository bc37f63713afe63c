package axis

import (
	"math"

	"github.com/tomogl/tomogl/axis/internal/mirror"
	"github.com/tomogl/tomogl/internal/arith/exact"
)

// A half turn, followed by its mirror image, is a full turn with a seam. Detail
// of frequency w in an object of radius R changes no faster than wR per radian,
// which confines a sinogram's spectrum to a double wedge. A wrong axis makes the
// seam a jump, whose spectrum lies outside. So for each band, the views within a
// few 1/wR of the seam are fitted with a smooth curve and a jump. That jump is a
// blend of the first views less a blend of the mirrored last ones: a pair of
// lines. The jump in the rate of change is another pair, and has no stripes.

// group is a line that is the mean of some views on one side of the seam.
type group struct {
	line    int
	side    int // 0 for the first views, 1 for the last
	views   float64
	depth   float64    // the mean angle from the end of its side
	moments [4]float64 // the means of the powers of the angle from the seam
}

// leakShare is the usual bias of a pair, as a share of that for one fast feature.
const leakShare = 0.15

// addSeam compares the two sides of the seam, for an object of that radius.
func (m *method) addSeam(turn circle, columns int, radius float64) {
	groups, last := m.addGroups(turn), len(turn.angles)-1
	gap := math.Pi - turn.span()
	// A cubic with two jumps needs a few views on each side, and room to cross the gap.
	few := min(3, last)
	narrowest := max(max(turn.angles[few], turn.span()-turn.angles[last-few])/3, gap/2, 1e-4)
	for level := range mirror.Levels(columns) {
		frequency := mirror.Frequency(level)
		rate, before := frequency*radius, 0.0
		// The narrow window follows fast features, and the wide one averages more noise.
		for _, periods := range [...]float64{0.8, 2.2} {
			width := max(min(periods/rate, 30*degree), narrowest)
			jump, bend := fitJump(groups, width, false), fitJump(groups, width, true)
			if jump == nil || rate*gap > 8 || width < 1.5*before {
				continue
			}
			before = width
			// What the blends let through of a moving feature looks like a shift.
			still := mirror.Comparison{From: level, To: level + 1}
			still.Bias = float64(leakShare * min(leak(groups, jump, rate)/frequency, radius*width))
			m.tests, m.bridged = append(m.tests, test{Comparison: still, blends: sides(groups, jump)}), true
			if bend != nil {
				moving := still
				moving.Moving, moving.Bias = true, still.Bias+leakShare*leak(groups, bend, rate)/frequency
				m.tests = append(m.tests, test{Comparison: moving, blends: sides(groups, bend)})
			}
		}
	}
}

// addGroups averages the views of each half of the scan in groups that grow
// with the distance from its end.
func (m *method) addGroups(turn circle) (groups []group) {
	n, gap := len(turn.views), math.Pi-turn.span()
	for side, sign := range [2]float64{1, -1} {
		place := func(i int) int { return i + side*(n-1-2*i) }
		depth := func(i int) float64 { return math.Abs(turn.angles[place(i)] - turn.angles[place(0)]) }
		for first, count := 0, (n+1-side)/2; first < count; {
			end := first + 1
			for end < min(count, first+first/3) && depth(end)-depth(first) < 6*degree {
				end++
			}
			g := group{side: side, views: float64(end - first)}
			var views blend
			for i := first; i < end; i++ {
				views = append(views, share{turn.views[place(i)], float32(1 / g.views)})
				g.depth += depth(i) / g.views
				angle, power := sign*(depth(i)+float64(gap/2)), 1.0
				for p := range g.moments {
					g.moments[p], power = g.moments[p]+power/g.views, power*angle
				}
			}
			g.line = m.addLine(views, depth(end)-depth(first))
			groups, first = append(groups, g), end
		}
	}
	return groups
}

// fitJump returns the weight of each group in the jump at the seam, from a fit
// by least squares in a Gaussian window of that width. With bend, it is the jump
// in the rate of change instead. It returns nil if the groups do not determine it.
func fitJump(groups []group, width float64, bend bool) []float64 {
	const most = 6
	terms := 5
	if bend {
		terms = most
	}
	var normal [most][most + 1]float64
	rows, weights := make([][most]float64, len(groups)), make([]float64, len(groups))
	for i, g := range groups {
		x, half := g.depth/width, 0.5-float64(g.side)
		if x > 5 {
			continue
		}
		weights[i] = g.views * exact.Exp(-x*x/2)
		t := g.moments[1] / width
		rows[i] = [most]float64{1, t, g.moments[2] / (width * width), g.moments[3] / (width * width * width), half, half * t}
		for a := range terms {
			for b := range terms {
				normal[a][b] += float64(weights[i] * rows[i][a] * rows[i][b])
			}
		}
	}
	// A slight penalty lets very few views do without the higher powers.
	normal[2][2], normal[3][3] = normal[2][2]+float64(1e-6*normal[0][0]), normal[3][3]+float64(1e-6*normal[0][0])
	normal[terms-1][most] = 1
	for a, scale := 0, normal[0][0]; a < terms; a++ { // Gauss-Jordan; the matrix is positive definite
		if !(normal[a][a] > 1e-9*scale) {
			return nil
		}
		for b := range terms {
			if factor := normal[b][a] / normal[a][a]; b != a {
				for c := range normal[b] {
					normal[b][c] -= float64(factor * normal[a][c])
				}
			}
		}
	}
	for i := range weights {
		var sum float64
		for a := range terms {
			sum += rows[i][a] * normal[a][most] / normal[a][a]
		}
		weights[i] *= sum
	}
	return weights
}

// leak returns the jump that some weights find in a smooth wave, as the root
// mean square over rates up to the given one.
func leak(groups []group, weights []float64, rate float64) float64 {
	var sum float64
	fractions := [...]float64{0.15, 0.4, 0.7}
	for _, fraction := range fractions {
		var re, im float64
		for i, g := range groups {
			if weights[i] != 0 {
				sin, cos := exact.Sincos(fraction * rate * g.moments[1])
				re, im = re+float64(weights[i]*cos), im+float64(weights[i]*sin)
			}
		}
		sum += float64(re*re) + float64(im*im)
	}
	return math.Sqrt(sum / float64(len(fractions)))
}

// sides splits the weights of a jump into the two lines whose difference it is.
func sides(groups []group, weights []float64) []blend {
	pair := make([]blend, 2)
	for i, g := range groups {
		if math.Abs(weights[i]) > 0 {
			pair[g.side] = append(pair[g.side], share{g.line, float32(weights[i] * float64(1-2*g.side))})
		}
	}
	return pair
}
