package trial

import (
	"image"
	"math"
	"math/rand/v2"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/recon"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Random returns a case of noise, with sizes on either side of the backends' own,
// that takes at most about that many pixel-view updates.
func Random(random *rand.Rand, updates int) Case {
	var c Case
	var views, rows int
	for c.Size == 0 || c.Size*c.Size*views*rows > updates || c.Columns*views*rows > updates/16 {
		c.Columns = pick(random, 1, 2, 3, 7, 8, 15, 16, 17, 31, 33, 63, 64, 65, 100, 127, 129, 257, 545, 2500)
		c.Size = pick(random, c.Columns, c.Columns, c.Columns+1, 1+random.IntN(150))
		views = pick(random, 1, 2, 3, 15, 16, 17, 33, 90, 255, 256, 257, 513)
		rows = pick(random, 1, 1, 2, 3, 5, 7, 8, 9, 12, 16, 17, 24, 32, 33, 45, 70)
	}
	c.Center = pick(random, recon.Middle(c.Columns), random.Float64()*float64(c.Columns-1))
	c.Filter, c.Cutoff = pick(random, recon.Filters()...), pick(random, 1, 1, 0.37)
	c.Pad, c.Mask = pick(random, recon.PadEdge, recon.PadZero), pick(random, recon.MaskCircle, recon.MaskNone)
	c.PixelSize = pick(random, 1, 0.65e-4)
	c.OffsetAxis = views > 30 && min(c.Center, float64(c.Columns-1)-c.Center) > 2 && random.IntN(4) == 0
	c.Angles = recon.EvenAngles(views, pick(random, math.Pi, -math.Pi, 2*math.Pi, 1, 4))
	if c.OffsetAxis {
		c.Angles = recon.EvenAngles(views, 2*math.Pi)
	}
	random.Shuffle(views*random.IntN(2), func(i, j int) { c.Angles[i], c.Angles[j] = c.Angles[j], c.Angles[i] })
	if c.Geometry = pick(random, recon.Parallel, recon.Parallel, recon.Parallel, recon.Fan, recon.Cone); c.Geometry != recon.Parallel {
		c.SourceDetector = c.PixelSize * float64(c.Size) * pick(random, 0.8, 1.2, 3, 1e6)
		c.SourceAxis, c.Rows, c.RowOffset = c.SourceDetector/2, rows, pick(random, 0, 0.3, -float64(rows))
	}
	c.Scan = randomScan(random, [3]int{views, rows, c.Columns})
	// The Fourier method takes about as long as 400 views would.
	if random.IntN(2) == 0 && c.Geometry == recon.Parallel && (c.Size+32)*(c.Size+32)*400*rows <= 4*updates {
		c.Method = recon.Fourier
	}
	return c
}

// RandomIterative returns a case of noise for an iterative method, of about as much work.
func RandomIterative(random *rand.Rand, updates int) Case {
	for {
		c := Random(random, updates)
		c.Method = pick(random, recon.SIRT, recon.CGLS, recon.TV)
		c.Iteration = recon.Iteration{
			Count: 1 + random.IntN(4), Weight: pick(random, 0, 0.01, 300), Extent: c.Size + pick(random, 0, 0, 5, 40),
		}
		if c.Method != recon.CGLS {
			c.Iteration.Bounds = pick(random, [2]float64{}, [2]float64{0, math.Inf(1)}, [2]float64{-0.01, 0.02})
		}
		if random.IntN(3) == 0 {
			c.Iteration.Support = image.NewAlpha(image.Rect(0, 0, c.Size, c.Size))
			for i := range c.Iteration.Support.Pix {
				c.Iteration.Support.Pix[i] = uint8(random.IntN(4))
			}
		}
		if plan, err := recon.NewPlan(c.Settings); err == nil { // its source may be too near
			if c.Iteration.Inner, c.Iteration.Fourier = len(c.Angles)%3, c.Columns%2 == 0; plan.TakesSubsets() {
				c.Iteration.Subsets = min(len(c.Angles), c.Columns%4)
			}
			return c
		}
	}
}

func randomScan(random *rand.Rand, shape [3]int) recon.Scan {
	values := make([]float32, shape[0]*shape[1]*shape[2])
	for i := range values {
		values[i] = float32(60 + random.IntN(60))
	}
	damage := func(value float32) {
		for range 1 + len(values)/500 {
			values[random.IntN(len(values))] = value
		}
		at := random.IntN(len(values))
		for i := range min(len(values)-at, pick(random, 3, 40, 3*shape[2], 3*shape[1]*shape[2])) {
			values[at+i] = value
		}
	}
	var scan recon.Scan
	switch random.IntN(6) {
	case 0:
		scan.Samples = converted[float64](values, shape)
	case 1:
		damage(pick(random, float32(math.NaN()), float32(math.Inf(-1)), 3e38))
		damage(pick(random, float32(1e-40), 1e-20, math.Float32frombits(1<<31)))
		damage(pick(random, float32(2e3), -1e9))
		scan.Samples, scan.Signal = array.Of(values, shape), pick(random, recon.Attenuation, recon.Attenuation, recon.Intensity)
	case 2:
		damage(-100)
		scan.Samples = pick(random, converted[int8], converted[int16], converted[int32])(values, shape)
	default:
		damage(0)
		scan.Samples, scan.Signal = pick(random, converted[uint8], converted[uint16], converted[uint32])(values, shape), recon.Intensity
		plane := func(level float32) []float32 {
			pixels := make([]float32, shape[1]*shape[2])
			for i := range pixels {
				pixels[i] = level + float32(random.IntN(64))/8
			}
			pixels[random.IntN(len(pixels))] = pick(random, level, 0, float32(math.NaN()))
			return pixels
		}
		scan.Dark = pick(random, nil, plane(5))
		for i := range random.IntN(4) {
			scan.Flats = append(scan.Flats, recon.Flat{View: float64(i*shape[0])/2 - 0.5, Values: plane(120 + float32(10*i))})
		}
	}
	return scan
}

func converted[T array.Element](values []float32, shape [3]int) array.Array {
	elements := make([]T, len(values))
	for i, value := range values {
		elements[i] = T(value)
	}
	return array.Of(elements, shape)
}
