package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
)

// anchors is the number of places in a scan at which views are compared with others.
const anchors = 5

// mixes returns the waves of some weighted sums of any of the scan's views. Each sum has one view for each weight.
func (c *Copy) mixes(ctx context.Context, sums [][]int, weights ...float32) ([]float32, error) {
	views := slices.Compact(slices.Sorted(slices.Values(slices.Concat(sums...))))
	frames, err := c.Read(ctx, views, c.columns, c.rows)
	if err != nil {
		return nil, err
	}
	pixels := len(c.frame)
	mixed := make([]float32, len(sums)*pixels)
	for i, sum := range sums {
		for k, view := range sum {
			lanes.Best().AddScaled(mixed[i*pixels:][:pixels], frames[slices.Index(views, view)*pixels:], weights[k])
		}
	}
	return c.weights.of(mixed), nil
}

// perView returns the mean energy of some views' waves, as a share of that in which the copy's views differ.
func (c *Copy) perView(waves []float32) float64 {
	return dot(waves, waves) / float64(len(waves)) / (dot(c.waves, c.waves) / float64(len(c.waves)))
}

// Noise returns the misfit that noise would leave at most. The object adds to the differences between neighbouring views
// if those are few, and to those between neighbouring pixels if it has fine detail, so the lesser counts.
func (c *Copy) Noise(ctx context.Context) (float64, error) {
	var runs [][]int
	for i := range anchors - 2 {
		view := (2*i + 1) * (len(c.Bench.Angles) - 4) / (2 * (anchors - 2))
		runs = append(runs, []int{view, view + 1, view + 2, view + 3, view + 4})
	}
	bends, err := c.mixes(ctx, runs, 1, -4, 6, -4, 1)
	if c.BeamMoves { // whose patterns are too smooth for neighbouring pixels to show
		return c.perView(bends) / 70, err
	}
	var sizes []float32
	for i, pixels := 1, len(c.frame); i+pixels+1 < len(c.samples); i += 7 {
		a, b := c.samples[i-1:], c.samples[i-1+pixels:] // stripes are in both
		sizes = append(sizes, float32(math.Abs(float64(a[0]-a[1]+a[2]-a[1]-(b[0]-b[1]+b[2]-b[1])))))
	}
	slices.Sort(sizes)
	const toDeviation = 0.75 // from that median to the white noise that has as much at low frequencies
	deviation := toDeviation * float64(sizes[len(sizes)/2])
	return min(c.perView(bends)/70, deviation*deviation*c.perView(c.whiteNoise())), err
}

// whiteNoise returns the waves of frames whose samples are 1 or -1 at random.
func (c *Copy) whiteNoise() []float32 {
	random, frames := rand.New(rand.NewPCG(1, 2)), make([]float32, len(c.samples))
	for i := range frames {
		frames[i] = float32(2*random.IntN(2) - 1)
	}
	return c.weights.withoutMean(c.weights.of(frames))
}

// Repeats is how the views at one angle differ between the first and the last turn of a scan.
type Repeats struct {
	// Misfit is what that would leave. Pixels is the shift that would leave as much.
	Misfit, Pixels float64
	// Moved is the share of it that shifts explain.
	Moved float64
}

// Repeats compares views from the scan's start with the last at their angles. It is zero unless there are about two turns or more.
func (c *Copy) Repeats(ctx context.Context) (r Repeats, err error) {
	angles := c.Bench.Angles
	apart := func(a, b int) float64 { return math.Remainder(angles[a]-angles[b], 2*math.Pi) }
	// A view is held against the two around its angle, of which the nearer is often at just that angle.
	var differences, firsts []float32
	for i := range anchors {
		view, later := int(float64(i*len(angles))*0.9/(anchors-1)/max(2, c.Bench.Turns())), len(angles)-1
		for later > view+2 && !(apart(later, view)*apart(later-1, view) <= 0 && math.Abs(apart(later, view))+math.Abs(apart(later-1, view)) < math.Pi/8) {
			later--
		}
		if later <= view+max(2, len(angles)/4) || apart(later, later-1) == 0 {
			return r, nil
		}
		share := float32(apart(later, view) / apart(later, later-1))
		difference, err := c.mixes(ctx, [][]int{{view, later, later - 1}}, 1, share-1, -share)
		if err != nil {
			return r, err
		}
		first, err := c.Read(ctx, []int{view}, c.columns, c.rows)
		if err != nil {
			return r, err
		}
		differences, firsts = append(differences, difference...), append(firsts, first...)
	}
	slopes := c.slopesOf(firsts)
	r.Misfit, r.Pixels = c.perView(differences)/2, math.Sqrt(dot(differences, differences)/dot(slopes[0], slopes[0]))
	r.Moved = c.motion(differences, slopes).Share
	return r, nil
}
