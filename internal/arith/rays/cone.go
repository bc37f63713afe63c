package rays

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/vector"
)

// The rays of one detector column cross a line above each other. So a cone blends two columns of voxels as a fan
// does two pixels, and stretches the blend by the magnification there.

// mostStep is the largest step at which the assembly finds what one vector needs in two vectors of samples.
const mostStep = 1.9

// Stretch resamples a line at another spacing. Sample i takes Taps samples,
// from that at (i - From)*Step + To on, under a triangle that reaches 1/Narrow to each side.
type Stretch struct {
	From, Step, To, High float32
	// Lead is how far the triangle's peak is beyond that position.
	Lead, Narrow float32
	Taps         int32
	// Lowest is the lane of a vector whose position is the lowest: the last one if Step is negative.
	Lowest int32
}

// Cone has what the stretches of a cone beam are made from.
type Cone struct {
	// Pad is the number of zeros before a column that is stretched. As many follow it, and two vectors more.
	Pad int
	// Row and Slice are where the source's plane is, and LastRow and LastSlice are past the ends.
	Row, Slice, LastRow, LastSlice float32
	Nearest                        float32
}

// Cone returns the constants of a cone beam.
func (s *Spec) Cone() Cone {
	count, first := s.Slices()
	pad := wholeVectors(int(2/s.Nearest()) + 2)
	return Cone{
		Pad: pad, Row: float32(s.CenterRow), Slice: float32(s.CenterRow + float64(first)),
		LastRow: float32(pad + s.Height()), LastSlice: float32(pad + count), Nearest: float32(s.Nearest()),
	}
}

// Padded returns the room that a column of n samples needs to be stretched.
func (c *Cone) Padded(n int) int { return n + 2*c.Pad + 2*vector.Lanes }

func (c *Cone) depth(depths [2]float32, line int) float32 {
	return max(depths[0]+float32(float32(line)*depths[1]), c.Nearest)
}

// ToRows returns the stretch from the slices to the rows, where a ray with those depths crosses a line.
func (c *Cone) ToRows(depths [2]float32, line int) Stretch {
	return Stretch{
		From: c.Row, Step: c.depth(depths, line), To: c.Slice + float32(c.Pad), High: c.LastSlice, Narrow: 1, Taps: 2,
	}
}

// ToSlices returns the transpose of ToRows.
func (c *Cone) ToSlices(depths [2]float32, line int) Stretch {
	depth := c.depth(depths, line)
	reach := vector.Reciprocal(depth)
	return Stretch{
		From: c.Slice, Step: reach, To: (c.Row + float32(c.Pad)) - (reach - 1), High: c.LastRow,
		Lead: reach - 1, Narrow: depth, Taps: int32(reach+reach) + 1,
	}
}

// Stretch adds the stretched src, which is padded, to dst.
func (s *Set) Stretch(dst, src []float32, by *Stretch) {
	if by.Step > mostStep {
		stretchGo(dst, src, by)
		return
	}
	s.stretch(dst, src, by)
}

func stretchGo(dst, src []float32, s *Stretch) {
	for i := range dst {
		position := min(max(float32((float32(i)-s.From)*s.Step)+s.To, 0), s.High)
		first := int(position)
		apart, sum := (position-float32(first))+s.Lead, dst[i]
		for _, sample := range src[first:][:s.Taps] {
			distance := math.Float32frombits(math.Float32bits(apart) &^ (1 << 31))
			sum += float32(max(1-float32(distance*s.Narrow), 0) * sample)
			apart--
		}
		dst[i] = sum
	}
}

// blendGo interpolates between two columns.
func blendGo(dst, first, second []float32, weights *[2]float32) {
	for i := range dst {
		dst[i] = float32(weights[0]*first[i]) + float32(weights[1]*second[i])
	}
}

// shareGo adds src to two columns, as the transpose of blendGo, and clears it.
func shareGo(src, first, second []float32, weights *[2]float32) {
	for i, whole := range src {
		first[i] += float32(weights[0] * whole)
		second[i] += float32(weights[1] * whole)
		src[i] = 0
	}
}
