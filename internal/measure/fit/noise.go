package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// mixes returns some weighted sums of any rising views of the scan.
func (c *Copy) mixes(ctx context.Context, views []int, sums ...[]float32) ([]float32, error) {
	frames, err := c.Read(ctx, views, c.columns, c.rows)
	if err != nil {
		return nil, err
	}
	mixed := make([]float32, len(sums)*len(c.frame))
	multiply(mixed, slices.Concat(sums...), frames, len(c.frame))
	return mixed, nil
}

// energy returns the mean square of the waves in which the copy's views differ.
func (c *Copy) energy() float64 { return dot(c.waves, c.waves) / float64(len(c.waves)) }

// perView returns that of some views' waves, as a share of the copy's.
func (c *Copy) perView(waves []float32) float64 {
	return dot(waves, waves) / float64(len(waves)) / c.energy()
}

// Noise returns the misfit that noise would leave at most. The object adds to the differences between neighbouring views
// if those are few, and to those between neighbouring pixels if it has fine detail, so the lesser counts.
func (c *Copy) Noise(ctx context.Context) (float64, error) {
	const places = 3
	var bends []float32
	for i := range places {
		view := (2*i + 1) * (len(c.Bench.Angles) - 4) / (2 * places)
		bend, err := c.mixes(ctx, []int{view, view + 1, view + 2, view + 3, view + 4}, []float32{1, -4, 6, -4, 1})
		if err != nil {
			return 0, err
		}
		bends = append(bends, c.weights.of(bend)...)
	}
	if c.BeamMoves { // whose patterns are too smooth for neighbouring pixels to show
		return c.perView(bends) / 70, nil
	}
	var sizes []float32
	for i, pixels := 1, len(c.frame); i+pixels+1 < len(c.samples); i += 7 {
		a, b := c.samples[i-1:], c.samples[i-1+pixels:] // stripes are in both
		sizes = append(sizes, float32(math.Abs(float64(a[0]-a[1]+a[2]-a[1]-(b[0]-b[1]+b[2]-b[1])))))
	}
	slices.Sort(sizes)
	const toDeviation = 0.75 // from that median to the white noise that has as much at low frequencies
	deviation := toDeviation * float64(sizes[len(sizes)/2])
	return min(c.perView(bends)/70, deviation*deviation*c.perView(c.whiteNoise())), nil
}

// whiteNoise returns the waves of frames whose samples are 1 or -1 at random.
func (c *Copy) whiteNoise() []float32 {
	random, frames := rand.New(rand.NewPCG(1, 2)), make([]float32, len(c.samples))
	for i := range frames {
		frames[i] = float32(2*random.IntN(2) - 1)
	}
	return c.weights.withoutMean(c.weights.of(frames))
}
