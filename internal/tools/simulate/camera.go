package simulate

import (
	"math"
	"math/rand/v2"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/output"
)

const (
	airCounts   = 40000
	darkCounts  = 100
	fieldFrames = 8 // flats, and darks
	// The table of transmissions has this many entries for each unit of attenuation, up to opaque.
	tableSteps, opaque = 256, 24
)

// camera turns attenuation into what is stored.
type camera struct {
	Scan
	// beam and dark are each pixel's counts. They are uneven only where flats and darks can be stored.
	beam, dark   []float32
	transmission []float64
}

func newCamera(s Scan, uneven bool) *camera {
	c := &camera{Scan: s}
	if s.Signal == survey.Attenuation {
		return c
	}
	c.transmission = make([]float64, opaque*tableSteps+1)
	for i := range c.transmission {
		c.transmission[i] = exact.Exp(-float64(i) / tableSteps)
	}
	if uneven && s.Signal == survey.Counts {
		c.beam, c.dark = make([]float32, s.Rows*s.Columns), make([]float32, s.Rows*s.Columns)
		random := rand.NewPCG(s.Seed, math.MaxUint64)
		for i := range c.beam {
			x := float64(2*(i%s.Columns)+1)/float64(s.Columns) - 1
			c.beam[i] = float32(math.Round(airCounts * (1 - float64(0.2*x*x) + float64(0.02*normal(random)))))
			c.dark[i] = float32(math.Round(darkCounts + float64(5*normal(random))))
		}
	}
	return c
}

// normal returns nearly normal noise: the sum of four uniform numbers. The
// standard library's differs between architectures.
func normal(random *rand.PCG) float64 {
	const mean, deviation = 2 * 65535, 37837.227 // 65536 * sqrt(4/12)
	bits := random.Uint64()
	return float64(int64(bits&0xffff+bits>>16&0xffff+bits>>32&0xffff+bits>>48)-mean) * (1 / deviation)
}

// transmit returns exp(-attenuation), to eight digits.
func (c *camera) transmit(attenuation float32) float64 {
	x := min(max(float64(attenuation), 0), opaque)
	step := int(x * tableSteps)
	rest := x - float64(float64(step)/tableSteps)
	return float64(c.transmission[step] * (1 - float64(rest*(1-float64(rest/2)))))
}

// expose turns a line of attenuation into the signal, with its own stream of noise.
func (c *camera) expose(line []float32, view, row int) {
	if c.Signal == survey.Attenuation && c.Noise == 0 {
		return
	}
	random := rand.NewPCG(c.Seed, uint64(view)<<32|uint64(row))
	for k, attenuation := range line {
		if c.Signal == survey.Attenuation {
			line[k] += float32(c.Noise * normal(random))
			continue
		}
		value := c.transmit(attenuation)
		if c.Noise > 0 { // as counting photons gives it
			value += float64(c.Noise * math.Sqrt(value) * normal(random))
		}
		switch {
		case c.beam != nil:
			value = float64(value*float64(c.beam[row*c.Columns+k])) + float64(c.dark[row*c.Columns+k])
		case c.Signal == survey.Counts:
			value *= airCounts
		}
		line[k] = float32(value)
	}
}

// exchange returns what a Data Exchange file holds beside the projections. The
// flats have no noise, so that the slices have no rings.
func (c *camera) exchange() *output.Scan {
	scan := &output.Scan{Degrees: make([]float64, len(c.Angles))}
	for view, angle := range c.Angles {
		scan.Degrees[view] = math.Round(angle*(180/math.Pi)*1e11) / 1e11
	}
	if c.beam == nil {
		return scan
	}
	flats, darks := make([]uint16, fieldFrames*len(c.beam)), make([]uint16, fieldFrames*len(c.beam))
	for i := range flats {
		pixel := i % len(c.beam)
		flats[i], darks[i] = uint16(c.beam[pixel]+c.dark[pixel]), uint16(c.dark[pixel])
	}
	for i, line := 0, make([]float32, c.Columns); c.Faults[Wander] > 0 && i < len(flats); i += c.Columns {
		clear(line)
		c.wander(line, -1-i/len(c.beam), i%len(c.beam)/c.Columns)
		for k, attenuation := range line {
			pixel := (i + k) % len(c.beam)
			flats[i+k] = uint16(float32(float32(c.transmit(attenuation))*c.beam[pixel]) + c.dark[pixel])
		}
	}
	shape := [3]int{fieldFrames, c.Rows, c.Columns}
	scan.Flats, scan.Darks = array.Of(flats, shape), array.Of(darks, shape)
	return scan
}
