package axis

import (
	"slices"
)

// The edge of an object that stands off the axis swings to and fro, and within one band of detail it can mirror itself as well as
// the few columns about an offset axis do. But the mean of a full turn is symmetric about the axis, and an edge has air on one side.

// lopsided marks the half columns about which neither the mean of some lines, weighted by widths, is nearly symmetric, nor how far
// they stray from it. A beam that has changed its slope spoils only the first.
func lopsided(lines, widths []float32) []bool {
	const points, fewestPairs, far, ofContrast, unlike = 96, 2, 0.25, 0.1, 0.1
	columns := len(lines) / len(widths)
	size := (columns + points - 1) / points
	mean, unrest := make([]float32, columns/size), make([]float32, columns/size)
	means, unrests := meanAndUnrest(lines, widths)
	for k := range len(mean) * size {
		mean[k/size], unrest[k/size] = mean[k/size]+means[k], unrest[k/size]+unrests[k]
	}
	// A mean that is slight beside the rest of the lines says nothing.
	marks, least := make([]bool, 2*columns-1), max(ofContrast*(slices.Max(mean)-slices.Min(mean)), slices.Max(unrest))
	for sum := range 2*len(mean) - 1 {
		from, to := max(0, sum+1-len(mean)), min(len(mean), sum+1)
		var odd, sides, both float32
		for k := from; 2*k < sum; k++ {
			odd, sides, both = odd+2*abs32(mean[k]-mean[sum-k]), sides+(unrest[k]-unrest[sum-k]), both+(unrest[k]+unrest[sum-k])
		}
		marked := to-from >= 2*fewestPairs && abs32(sides) > unlike*both &&
			odd/float32(to-from) > far*(slices.Max(mean[from:to])-slices.Min(mean[from:to])+least)
		for i := sum*size + (size-1)/2; i < min(len(marks), (sum+1)*size+(size-1)/2); i++ {
			marks[i] = marked
		}
	}
	return marks
}

// concludeTurn is conclude for a full turn. The searcher may leave out the lopsided columns.
func (s *searcher) concludeTurn(findings []finding) Result {
	for _, f := range findings {
		for i, marked := range f.lopsided {
			if marked && s.even {
				f.evidence[i] = min(f.evidence[i], 0)
			}
		}
	}
	result, votes := s.conclude(findings, 0), 0
	for i, row := range result.Rows {
		if marks := findings[i].lopsided; row.Used && marks[min(max(int(2*row.Center+0.5), 0), len(marks)-1)] {
			votes++
		} else if row.Used {
			votes--
		}
	}
	result.fullTurn, result.lopsided = true, votes > 0
	return result
}

// orEven returns the result of a search without the lopsided columns, unless those that are left show next to nothing.
func (r Result) orEven(even Result, chance float64) Result {
	const share = 0.1
	if float64(even.evidence()) >= max(share*float64(r.evidence()), 3*chance) && (r.lopsided || even.Doubt == "") {
		return even
	}
	if r.lopsided {
		r.Confidence, r.Doubt = min(r.Confidence, 0.25), "it may be the object's edge, since the mean of the views is not symmetric about it"
	}
	return r
}
