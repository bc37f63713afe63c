package decide

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// iterationRows is the number of fixed rows from which an iterative method's settings are chosen.
const iterationRows = 5

// withIteration returns the recipe with what its settings leave open of an iterative method.
func (r Recipe) withIteration(ctx context.Context, q inquiry) (_ *Recipe, err error) {
	s := r.Plan.Settings()
	if given := setting.Extent.In(q.given); given > 0 && given < s.Size {
		return nil, fmt.Errorf("--extent %d is less than the slice's side, %d: make --size smaller, or leave it out", given, s.Size)
	}
	if s.Method == recon.TV && setting.Iterations.AtPreset(q.given) && len(r.Plan.Warnings()) > 0 {
		s.Iteration.Count *= 3 // only the penalty fills a missing wedge, and slowly
	}
	complete(q, setting.Iterations, s.Iteration.Count)
	open := func(row *setting.Row) bool {
		return row.Source(r.Settings) != setting.Unused && row.AtPreset(r.Settings)
	}
	if r.support != nil && open(setting.Extent.Row) {
		complete(q, setting.Extent, s.Size)
		r.Settings = *q.decided
	}
	var seen traits
	if open(setting.Extent.Row) || open(setting.Strength.Row) || open(setting.StrengthScale.Row) {
		if seen, err = r.traits(ctx); err != nil {
			return nil, err
		}
	}
	q.Notef("method: %s, %s, bounds %v", s.Method, notice.Count(s.Iteration.Count, "iteration"), setting.Limits(s.Iteration.Bounds))
	if open(setting.Extent.Row) {
		extent := seen.extent(s)
		if settle(q, setting.Extent, extent, setting.Guessed); extent > s.Iteration.Extent {
			q.Notef("extent: %d pixels are solved, since the object is wider than the detector (a guess: --extent sets another)", extent)
		}
	}
	if open(setting.StrengthScale.Row) {
		settle(q, setting.StrengthScale, threeDigits(max(seen.rms, 1e-20)), setting.Guessed)
	}
	if scale := setting.StrengthScale.In(*q.decided); open(setting.Strength.Row) {
		strength := threeDigits(min(seen.weight(s)*covered(r.Plan)/scale, 1e6))
		settle(q, setting.Strength, setting.Number{Value: strength}, setting.Guessed)
		q.Notef("strength: %g (a guess from noise of %.2g in an attenuation of %.2g, and %s: --strength sets another)",
			strength, seen.noise, seen.rms, notice.Count(len(s.Angles), "view"))
	}
	r.Settings = *q.decided
	s.Iteration = iterationOf(r.Settings, s.Size, r.support)
	r.Plan, err = recon.NewPlan(s)
	return &r, err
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

// threeDigits rounds a number, so that what is printed can be given as a flag.
func threeDigits(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64) // parses whatever was formatted
	return x
}

// traits are what the corrected attenuation of the fixed rows shows.
type traits struct {
	rms float64
	// noise is a standard deviation, in the object's shadow.
	noise float64
	// rim is the attenuation at the detector's ends as a share of that at the axis: in the views that have most
	// but for outliers, and in the median view.
	rim, usualRim float64
}

func (r *Recipe) traits(ctx context.Context) (t traits, err error) {
	s, rows := r.Plan.Settings(), fixedRows(iterationRows, r.Scan.Projections.Info().Shape[1]/r.Selection.RowBin)
	all := len(rows) * len(s.Angles) * s.Columns
	noise := noiseMeter{columns: s.Columns, step: all/mostBends | 1}
	lines, need := r.openSinograms(rows, 16*int64(all/noise.step))
	defer lines.close()
	if err := afford(r.Resources, "the guesses of --method "+string(s.Method), need, "--bin or --views"); err != nil {
		return t, err
	}
	var mean float64
	var rims []rim
	err = lines.each(ctx, func(sinogram []float32) error {
		for _, sample := range sinogram {
			mean, t.rms = mean+float64(sample), t.rms+float64(float64(sample)*float64(sample))
		}
		noise.add(sinogram)
		rims = append(rims, rimOf(sinogram, s))
		return nil
	})
	t.rms, t.noise = math.Sqrt(t.rms/float64(all)), noise.above(float32(mean/float64(all)))
	for _, rim := range rims {
		t.rim, t.usualRim = max(t.rim, rim.share(t, rim.high)), max(t.usualRim, rim.share(t, rim.usual))
	}
	return t, err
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
			noise = max(noise, quantile(sizes, 0.5)/perDeviation)
		}
	}
	return noise
}

// quantile sorts the values.
func quantile(values []float32, share float64) float64 {
	slices.Sort(values)
	return float64(values[int(share*float64(len(values)-1))])
}

// rim is the attenuation of one sinogram at the axis, in the median view, and at the detector's more shadowed end.
type rim struct {
	axis float64
	// usual is that of the median view, and high that which 95% of the views stay below.
	usual, high float64
	width       int // of the ends
}

func rimOf(sinogram []float32, s recon.Settings) rim {
	r := rim{usual: math.Inf(-1), high: math.Inf(-1), width: max(1, s.Columns/50)}
	means := func(first int) (means []float32) {
		for line := range slices.Chunk(sinogram, s.Columns) {
			var sum float32
			for _, sample := range line[first:][:r.width] {
				sum += sample
			}
			means = append(means, sum/float32(r.width))
		}
		return means
	}
	r.axis = quantile(means(min(max(int(s.Center)-r.width/2, 0), s.Columns-r.width)), 0.5)
	for _, first := range []int{0, s.Columns - r.width} {
		// The near end of an offset axis is always in the shadow.
		if near := (first == 0) == (s.Center < recon.Middle(s.Columns)); !(near && s.OffsetAxis) {
			end := means(first)
			r.usual, r.high = max(r.usual, quantile(end, 0.5)), max(r.high, quantile(end, 0.95))
		}
	}
	return r
}

// share returns an end's level, less what noise can do, as a share of the axis's.
// The axis counts as having at least the RMS attenuation, which it lacks in a row of air.
func (r rim) share(t traits, level float64) float64 {
	if axis := max(r.axis, t.rms); axis > 0 {
		return (level - 3*t.noise/math.Sqrt(float64(r.width))) / axis
	}
	return 0
}

// extent returns the side of a grid that holds the object. A disc has the share rim of its diameter
// at sqrt(1 - rim*rim) of its radius; the grid is a little wider than that disc, and 1.4 to 3 times the field of view.
func (t traits) extent(s recon.Settings) int {
	const air, spare, least, widest = 0.08, 1.1, 1.4, 3
	if t.rim < air {
		return s.Iteration.Extent
	}
	near, far := s.Center+0.5, float64(s.Columns)-0.5-s.Center
	side := 2 * max(near, far) * min(max(spare/math.Sqrt(max(1-float64(t.usualRim*t.usualRim), 0.01)), least), widest)
	if s.Geometry != recon.Parallel {
		room := float64(2*rays.Clearance*s.SourceDetector/s.PixelSize) - 8
		if s.Mask == recon.MaskNone && room < float64(s.Size)*math.Sqrt2 {
			room = 0
		}
		side = min(side, room)
	}
	extent := min(int(side), rays.MaxSide-4)
	if s.Mask == recon.MaskNone && extent > s.Size { // the circle round the slice is smaller than a square of this side
		extent = max(extent, int(float64(s.Size)*math.Sqrt2)+1)
	}
	return max(extent, s.Iteration.Extent)
}

// weight returns TV's. The noise that backprojection leaves in a pixel grows with the root of the number of views.
// Even without noise, pixels cannot follow the object's edges, which acts as noise of about rms over the columns.
func (t traits) weight(s recon.Settings) float64 {
	const pixels = 2
	factor := 1.5
	if s.Geometry == recon.Cone { // a voxel has more neighbours to hold it
		factor = 0.8
	}
	coarse := pixels * t.rms / float64(s.Columns)
	return factor * math.Sqrt(float64(len(s.Angles))*(float64(t.noise*t.noise)+float64(coarse*coarse)))
}
