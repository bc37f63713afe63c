package trials

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/recon"
)

// Traits are what the corrected attenuation of some rows shows, counted from the level of air.
type Traits struct {
	mean, RMS float64
	// Shadow is the mean attenuation, if each sample counts as much as it attenuates.
	Shadow float64
	// Noise is a standard deviation, in the object's shadow.
	Noise float64
	// rim is the attenuation at the detector's ends as a share of that at the axis: in the views that have most
	// but for outliers and noise, and in the median view.
	rim, usualRim float64
	// negative is set if some rays are clearly below air.
	negative bool
}

// Traits returns those of the fixed rows, for a level of air. Saturates is set if the camera does.
func (t *Trials) Traits(air float64, saturates bool) (seen Traits) {
	rows, s := t.fixed, t.plan.Settings()
	all := len(rows) * len(s.Angles) * s.Columns
	noise := noiseMeter{columns: s.Columns, step: all/mostBends | 1}
	var sizes, squares float64
	for _, row := range rows {
		for _, sample := range row.Sinogram {
			value := float64(sample) - air
			seen.mean, sizes, squares = seen.mean+value, sizes+math.Abs(value), squares+float64(value*value)
		}
		noise.add(row.Sinogram)
	}
	seen.mean, seen.RMS, seen.Shadow = seen.mean/float64(all), math.Sqrt(squares/float64(all)), squares/max(sizes, 1e-300)
	seen.Noise = noise.above(float32(seen.mean + air))
	for _, row := range rows {
		rim := rimOf(row, s, float32(air), float32(math.Copysign(1, seen.mean)), saturates)
		seen.rim, seen.usualRim = max(seen.rim, rim.share(seen, rim.high-3*seen.Noise/math.Sqrt(float64(rim.width)))), max(seen.usualRim, rim.share(seen, rim.usual))
		seen.negative = seen.negative || seen.hasNegative(row.Sinogram, s.Columns, air)
	}
	return seen
}

// hasNegative reports whether a tenth of the views have a few columns that are further below air than noise and stripes take them.
func (t Traits) hasNegative(sinogram []float32, columns int, air float64) bool {
	const width, deviations, share = 5, 3, 0.05
	limit, views := float32(air-float64(deviations*t.Noise)-float64(share*t.RMS)), 0
	for line := range slices.Chunk(sinogram, columns) {
		for k := 0; k+width <= columns; k++ {
			if slices.Max(line[k:k+width]) < limit {
				views++
				break
			}
		}
	}
	return 10*views > len(sinogram)/columns
}

// AirLevel returns what the detector's lower end reads, if that is well off zero and is air: even from view to view, and far
// flatter than the shadow of a wide object is. The traits count from zero.
func (t *Trials) AirLevel(seen Traits) float64 {
	rows, s := t.fixed, t.plan.Settings()
	const flat, even = 0.05, 0.1 // the most that the level changes over half the detector, and between the quartiles of the views
	const harmless = 0.01        // of the RMS attenuation
	width := max(2, s.Columns/32)
	if 8*width > s.Columns {
		return 0
	}
	var peak float64
	level, step, spread := math.Inf(1), 0.0, 0.0
	for _, first := range farEnds(s, width) {
		var outer, steps []float32
		for _, row := range rows {
			inner := bandMeans(row.Sinogram, s.Columns, max(first-width, width), width)
			for view, mean := range bandMeans(row.Sinogram, s.Columns, first, width) {
				outer, steps = append(outer, mean), append(steps, inner[view]-mean)
			}
		}
		if own := linear.Quantile(outer, 0.5); own < level {
			level, step, spread = own, math.Abs(linear.Quantile(steps, 0.5)), linear.Quantile(outer, 0.75)-linear.Quantile(outer, 0.25)
		}
	}
	for _, row := range rows {
		for _, sample := range row.Sinogram {
			peak = max(peak, math.Abs(float64(sample)-level))
		}
	}
	// The flats' own noise is the same in every view, so the views do not average it away.
	deviation, size := seen.Noise/math.Sqrt(float64(width)), math.Abs(level)
	doubt := float64(deviation * (5/math.Sqrt(float64(len(rows)*len(s.Angles))) + 0.4/math.Sqrt(float64(len(rows)))))
	across := float64(2*width) / float64(s.Columns)
	ofDisc := peak * (peak + float64(2*size)) / size * across // the step in the shadow of a disc that is as deep
	if size <= max(doubt, harmless*seen.RMS) || spread > float64(even*size)+float64(2*deviation) || step > min(ofDisc/4, float64(flat*size*across)+doubt) {
		return 0
	}
	return level
}

// coarseNoise returns the noise together with what pixels cannot follow of the object's edges, which acts as noise of
// about rms over the columns.
func (t Traits) coarseNoise(s recon.Settings) float64 {
	const pixels = 2
	coarse := pixels * t.RMS / float64(s.Columns)
	return math.Sqrt(float64(t.Noise*t.Noise) + float64(coarse*coarse))
}

// mostBends is about how many places show the noise.
const mostBends = 1 << 18

// noiseMeter tells the noise from the bends of some lines, at samples a step apart. A scintillator spreads noise over
// neighbours, so bends over two columns count too.
type noiseMeter struct {
	columns, step int
	seen          int // samples
	// bends has, for neighbours one and two columns away, the sum of three samples and the size of their bend.
	bends [2][][2]float32
}

func (m *noiseMeter) add(lines []float32) {
	for apart := 1; apart <= len(m.bends); apart++ {
		for i := apart + (max(0, m.seen-apart)+m.step-1)/m.step*m.step - m.seen; i < len(lines); i += m.step {
			if k := i % m.columns; k >= apart && k < m.columns-apart {
				bend := (lines[i-apart] - lines[i]) + (lines[i+apart] - lines[i])
				m.bends[apart-1] = append(m.bends[apart-1], [2]float32{lines[i-apart] + lines[i] + lines[i+apart], max(bend, -bend)})
			}
		}
	}
	m.seen += len(lines)
}

// above returns the noise where the lines are above a level.
func (m *noiseMeter) above(level float32) (noise float64) {
	const perDeviation = 0.6745 * 2.4495 // the median of a normal bend's size, whose variance is 6
	for _, bends := range m.bends {
		var sizes []float32
		for _, bend := range bends {
			if bend[0] >= 3*level {
				sizes = append(sizes, bend[1])
			}
		}
		if len(sizes) > 0 {
			noise = max(noise, linear.Quantile(sizes, 0.5)/perDeviation)
		}
	}
	return noise
}

// rim is the attenuation of one sinogram at the axis, in the median view, and at the detector's more shadowed end.
type rim struct {
	axis float64
	// usual is that of the median view, and high that which 95% of the views stay below.
	usual, high float64
	width       int // of the ends
}

// bandMeans returns the mean of some columns in each view.
func bandMeans(sinogram []float32, columns, first, width int) (means []float32) {
	for line := range slices.Chunk(sinogram, columns) {
		var sum float32
		for _, sample := range line[first:][:width] {
			sum += sample
		}
		means = append(means, sum/float32(width))
	}
	return means
}

// farEnds returns the first columns of bands of that width at the detector's ends. The near end of an offset axis is
// always in the shadow, and is left out.
func farEnds(s recon.Settings, width int) []int {
	ends := []int{0, s.Columns - width}
	switch {
	case !s.OffsetAxis:
		return ends
	case s.Center < recon.Middle(s.Columns):
		return ends[1:]
	}
	return ends[:1]
}

// rimOf counts attenuation from the level of air, and with that sign. If the camera saturates, what it did not measure is air.
func rimOf(row recon.Trial, s recon.Settings, air, sign float32, saturates bool) rim {
	r := rim{usual: math.Inf(-1), high: math.Inf(-1), width: max(1, s.Columns/50)}
	means := func(first int) []float32 {
		means := bandMeans(row.Sinogram, s.Columns, first, r.width)
		for view := range means {
			if means[view] = sign * (means[view] - air); !slices.Contains(row.Unmeasured[view*s.Columns+first:][:r.width], false) && saturates {
				means[view] = 0
			}
		}
		return means
	}
	r.axis = linear.Quantile(means(min(max(int(s.Center)-r.width/2, 0), s.Columns-r.width)), 0.5)
	for _, first := range farEnds(s, r.width) {
		end := means(first)
		r.usual, r.high = max(r.usual, linear.Quantile(end, 0.5)), max(r.high, linear.Quantile(end, 0.95))
	}
	return r
}

// share returns an end's level as a share of the axis's.
// The axis counts as having at least the RMS attenuation, which it lacks in a row of air.
func (r rim) share(t Traits, level float64) float64 {
	if axis := max(r.axis, t.RMS); axis > 0 {
		return level / axis
	}
	return 0
}

// Extent returns the side of a grid that holds the object. A disc has the share rim of its diameter
// at sqrt(1 - rim*rim) of its radius; the grid is a little wider than that disc, and 1.4 to 3 times the field of view.
// It is less where the source leaves no room for that.
func (t Traits) Extent(plan *recon.Plan) int {
	const air, spare, least, widest = 0.08, 1.03, 1.4, 3
	s := plan.Settings()
	narrowest := s.Iteration.Extent
	if t.rim < air {
		return narrowest
	}
	near, far := s.Center+0.5, float64(s.Columns)-0.5-s.Center
	side := 2 * max(near, far) * min(max(spare/math.Sqrt(max(1-float64(t.usualRim*t.usualRim), 0.01)), least), widest)
	extent := min(int(side*(plan.Trajectory().AtAxis(s.PixelSize)/plan.VoxelSize())), rays.MaxSide-4)
	if s.Mask == recon.MaskNone && extent > s.Size { // the circle round the slice is smaller than a square of this side
		extent = max(extent, int(float64(s.Size)*math.Sqrt2)+1)
	}
	for s.Iteration.Extent = extent; s.Iteration.Extent > narrowest; s.Iteration.Extent -= 1 + extent/32 {
		if _, err := recon.NewPlan(s); err == nil {
			return s.Iteration.Extent
		}
	}
	return narrowest
}
