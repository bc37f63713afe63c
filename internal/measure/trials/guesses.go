package trials

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/recon"
)

// weight returns a first guess at TV's. The noise that backprojection leaves in a pixel grows with the root of the number of views.
func (t Traits) weight(s recon.Settings) float64 {
	const factor = 0.3
	return factor * math.Sqrt(float64(len(s.Angles))) * t.coarseNoise(s)
}

// mostWeight returns the most that TV gets. In a clean scan more would only tidy strong edges, and flatten faint features that the scan shows.
func (t Traits) mostWeight(s recon.Settings) float64 {
	const deviations = 2.5
	return max(deviations*math.Sqrt(float64(len(s.Angles)))*t.Noise, t.weight(s)/2)
}

// count returns a guess at the best number of iterations, where no trial can tell it. SIRT's grows with the signal
// over the noise that all the views leave and that of CGLS is about its root.
func (t Traits) count(s recon.Settings) int {
	const least, most = 20, 200
	sirt := max(least, min(0.5*math.Sqrt(float64(len(s.Angles)))*t.RMS/max(t.Noise, 1e-30), most))
	return map[recon.Method]int{recon.SIRT: int(sirt), recon.CGLS: int(math.Round(0.8 * math.Sqrt(sirt))), recon.TV: tvCount}[s.Method]
}

// innerCount returns the least number of TV's iterations with inner steps. It grows with a pixel's signal over its noise,
// and with the share of the detail that lies between the views.
func (t Traits) innerCount(s recon.Settings, inner int) int {
	const leastSteps, most = 96, 40
	views, columns := float64(len(s.Angles)), float64(s.Columns)
	signal := math.Sqrt(views) * t.RMS / (max(t.Noise, 1e-30) * columns)
	count := max(leastSteps/float64(inner), min(12*math.Sqrt(signal), most)) * max(1, columns/(2*views))
	return 2 * int(math.Ceil(min(count, tvCount)/2))
}

// covered returns the share of a half turn that a plan's views cover. In the directions of a missing wedge
// nothing resists TV, so it takes less strength to close a hole.
func covered(plan *recon.Plan) (share float64) {
	if len(plan.Warnings()) == 0 {
		return 1
	}
	for _, view := range contract.Of(plan).Views {
		share += float64(view.Weight) / math.Pi
	}
	return min(share, 1)
}

// InnerSteps returns TV's, which take a third to a half of an iteration. A small scan has none, and nor has one
// whose missing directions need many iterations anyway: a wedge or a cone.
func InnerSteps(plan *recon.Plan) int {
	const smallest, least, most, viewsEach = 256, 6, 12, 64
	s := plan.Settings()
	if min(len(s.Angles), s.Columns) < smallest || len(plan.Warnings()) > 0 || plan.Whole() {
		return 0
	}
	return min(max(least, len(s.Angles)/viewsEach), most)
}

// TransformsPay reports whether a parallel beam is projected much faster by Fourier transforms, on a grid of some side.
func TransformsPay(plan *recon.Plan, side int) bool {
	const leastColumns, leastViews = 512, 256
	s := plan.Settings()
	side = max(side, s.Iteration.Extent)
	return plan.SolvesSingly() && side >= leastColumns && len(s.Angles)*min(s.Columns, side) >= leastViews*side
}
