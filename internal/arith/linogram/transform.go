package linogram

import (
	"math"
	"math/bits"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/fft"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// Transform is an FFT whose length is a power of two, or three times one. Like that of package fft it
// leaves the frequencies unsorted, and does not scale.
type Transform struct {
	// Part is the plan for the whole, or for each third.
	Part *fft.Plan
	// Thirds serves the stage that cuts a signal in three, and is nil if there is none. Each has the first two
	// powers of a root of unity, and then the cosine and sine of 60 degrees.
	Thirds []Twiddle
}

// lengthFor returns the least length of a transform that is at least n.
func lengthFor(n int) int {
	const shortest = 4 * vector.Lanes // so that the frequencies of a real signal fill whole vectors
	power := 1 << bits.Len(uint(max(n, shortest)-1))
	if threeQuarters := power / 4 * 3; threeQuarters >= max(n, shortest) {
		return threeQuarters
	}
	return power
}

// NewTransform returns the transform of n points.
func NewTransform(n int) *Transform {
	if n%3 != 0 {
		return &Transform{Part: fft.NewPlan(n)}
	}
	t := &Transform{Part: fft.NewPlan(n / 3), Thirds: make([]Twiddle, n/3)}
	for j := range t.Thirds {
		for power := range 2 {
			sin, cos := exact.SincosTurns(float64((power+1)*j) / float64(n))
			t.Thirds[j][power] = [2]float32{float32(cos), float32(-sin)}
		}
		t.Thirds[j][2] = [2]float32{0.5, float32(math.Sqrt(0.75))}
	}
	return t
}

// Len returns the number of points.
func (t *Transform) Len() int { return t.Part.Len() + 2*len(t.Thirds) }

// Place returns where a frequency lies among the transformed points. A negative one counts from the end.
func (t *Transform) Place(frequency int) int {
	n, part := t.Len(), t.Part.Len()
	k, parts := (frequency+n)%n, n/part
	return k%parts*part + fft.Reverse(k/parts, part)
}

// Forward transforms Len points in place.
func (t *Transform) Forward(set *Set, points []Point) {
	if t.Thirds != nil {
		set.ForwardThirds(points[:t.Len()], t.Thirds)
	}
	for at := 0; at < t.Len(); at += t.Part.Len() {
		t.Part.Forward(set.Vector, points[at:])
	}
}

// Inverse undoes Forward, but for a factor of Len.
func (t *Transform) Inverse(set *Set, points []Point) {
	for at := 0; at < t.Len(); at += t.Part.Len() {
		t.Part.Inverse(set.Vector, points[at:])
	}
	if t.Thirds != nil {
		set.InverseThirds(points[:t.Len()], t.Thirds)
	}
}
