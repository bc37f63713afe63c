package rays

import "github.com/tomogl/tomogl/internal/arith/isa"

// A tile holds a band of lines of as many slices as there are lanes, in (line, place, slice) order.
const (
	// Band is the number of lines whose terms a ray sums apart, before it adds them to its total.
	Band = 16
	// Width is the most places that a tile is for.
	Width = 128
	// Margin is how far the rays that touch those places stray to each side.
	Margin = 2*Band + 2
	// Pitch is the number of places in a tile's line.
	Pitch = Width + 2*Margin + 1
)

// Lanes are the numbers of slices that can be projected together.
var Lanes = [...]int{1, 4, 8, 16, 32}

// LanesFor returns the index of the lanes that serve so many slices, or as many of them as can be.
func LanesFor(slices int) (i int) {
	for i+1 < len(Lanes) && Lanes[i] < slices {
		i++
	}
	return i
}

// Weights returns those of a position's place and of the next.
func Weights(position int32) [2]float32 {
	fraction := float32(uint8(position>>(PositionBits-8))) / 256
	return [2]float32{1 - float32(fraction), fraction}
}

// Splitter is the factor with which short splits off eight bits.
const Splitter = 1<<8 + 1

// short rounds a sample to 16 significant bits. Its product with a weight is then exact, so a processor may
// fuse that with the sum, at twice the speed, and still has the bits of a GPU that does not.
func short(x float32) float32 {
	wide := float32(x * Splitter)
	return wide - (wide - x)
}

func shortenGo(samples []float32) {
	for i, x := range samples {
		samples[i] = short(x)
	}
}

// Crossing picks the rays that a tile serves: those whose position on its first Line is from Low up to but without
// Low + Span. There Low is the position First within the tile.
type Crossing struct {
	Line, Low, First int32
	Span             uint32
}

// Cross returns the crossing of the rays from one place up to another, for a tile that starts at the place left.
func Cross(line, from, to, left int) Crossing {
	return Crossing{
		int32(line), int32(from << PositionBits), int32((from - left) << PositionBits),
		uint32((to - from) << PositionBits),
	}
}

func (c *Crossing) enter(ray Ray) (position int32, served bool) {
	position = ray.Origin + c.Line*ray.Slope - c.Low
	return position + c.First, uint32(position) < c.Span
}

// Kernel takes some rays through a tile. Values has each ray's lanes.
type Kernel func(values, tile []float32, rays []Ray, crossing *Crossing)

// Set is one implementation of every loop. A field is documented by the plain Go function that defines its
// result. The assembly twins give the same bits, and so do forward.comp and back.comp in shaders/glsl.
type Set struct {
	Gather, Scatter [len(Lanes)]Kernel

	// These take whole multiples of vector.Lanes.
	Shorten func(samples []float32)
	Blend   func(dst, first, second []float32, weights *[2]float32)
	Share   func(src, first, second []float32, weights *[2]float32)
	stretch func(dst, src []float32, s *Stretch)
	combine func(first, second, lines []float32, shifts []int32, weights [][2]float32, at, pitch int)
}

// Loops has the set for each processor.
var Loops = isa.NewTable(&Set{
	[...]Kernel{gatherGo, gatherGo, gatherGo, gatherGo, gatherGo},
	[...]Kernel{scatterGo, scatterGo, scatterGo, scatterGo, scatterGo},
	shortenGo, blendGo, shareGo, stretchGo, combineGo,
})

// gatherGo adds to each ray's values the sum of what it takes from the tile's lines, whose samples are short.
func gatherGo(values, tile []float32, rays []Ray, c *Crossing) {
	lanes := len(tile) / (Band * Pitch)
	var room [2][32]float32
	for i, ray := range rays {
		position, served := c.enter(ray)
		if !served {
			continue
		}
		sums, others := room[0][:lanes], room[1][:lanes]
		clear(sums)
		clear(others)
		for line := range Band {
			near, weights := tile[(line*Pitch+int(position>>PositionBits))*lanes:], Weights(position)
			first, second := near[:len(sums)], near[lanes:][:len(sums)]
			for lane := range sums {
				sums[lane] += float32(weights[0] * first[lane])
				others[lane] += float32(weights[1] * second[lane])
			}
			position += ray.Slope
		}
		for lane, sum := range sums {
			values[i*lanes+lane] += sum + others[lane]
		}
	}
}

// scatterGo shares each ray's values, times its length, between its two places on each of the tile's lines.
func scatterGo(values, tile []float32, rays []Ray, c *Crossing) {
	lanes := len(tile) / (Band * Pitch)
	var room [32]float32
	for i, ray := range rays {
		position, served := c.enter(ray)
		if !served {
			continue
		}
		own := room[:lanes]
		for lane := range own {
			own[lane] = short(float32(values[i*lanes+lane] * ray.Length))
		}
		for line := range Band {
			near, weights := tile[(line*Pitch+int(position>>PositionBits))*lanes:], Weights(position)
			first, second := near[:len(own)], near[lanes:][:len(own)]
			for lane, whole := range own {
				first[lane] += float32(weights[0] * whole)
				second[lane] += float32(weights[1] * whole)
			}
			position += ray.Slope
		}
	}
}
