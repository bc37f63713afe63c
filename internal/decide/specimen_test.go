package decide_test

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/recon"
)

// spheroid has a radius across the rotation axis, and a height along it. An infinite height makes a rod.
type spheroid struct{ x, y, z, radius, height, value float64 }

// specimen is a simulated scan whose axis is known. Lengths are in pixels.
type specimen struct {
	*rand.Rand
	kind          string
	object        []spheroid
	rows, columns int
	angles        []float64
	center, tilt  float64 // in the middle row, and in degrees
	source        float64 // its distance from the axis, or 0 for a parallel beam
	photons       float64
	stripes       float64 // the deviation of the pixels' gains from the flat's
}

func (s *specimen) between(low, high float64) float64 { return low + (high-low)*s.Float64() }

func oneOf[T any](s *specimen, choices ...T) T { return choices[s.IntN(len(choices))] }

// The kinds of object.
var specimenKinds = []string{"rod", "centred rod", "ball", "spheroid", "local"}

// newSpecimen returns an upright, noisy scan without stripes. The kinds take turns.
func newSpecimen(seed int) *specimen {
	s := &specimen{Rand: rand.New(rand.NewPCG(uint64(seed), 12)), kind: specimenKinds[seed%len(specimenKinds)]}
	s.columns = oneOf(s, 96, 128, 161, 256)
	s.rows = min(96, s.columns*3/4)
	s.center = recon.Middle(s.columns) + s.between(-0.06, 0.06)*float64(s.columns)
	s.photons = oneOf(s, 3e3, 1e4, 5e4)
	views, span := oneOf(s, 120, 180, 240), oneOf(s, math.Pi, math.Pi, 2*math.Pi)
	s.angles = recon.EvenAngles(views, span)
	if s.IntN(2) == 0 {
		s.angles = append(s.angles, span)
	}
	if span > math.Pi && s.kind != "local" && s.IntN(2) == 0 {
		s.source = s.between(2.5, 6) * float64(s.columns)
	}
	room, endless := 0.41*float64(s.columns), math.Inf(1)
	body := spheroid{radius: s.between(0.6, 0.9) * room, height: endless}
	switch s.kind {
	case "ball":
		body.radius = min(body.radius, s.between(0.4, 0.6)*float64(s.rows))
		body.height = body.radius
	case "spheroid":
		body.height, body.z = s.between(0.4, 1.2)*float64(s.rows), s.between(-0.2, 0.2)*float64(s.rows)
	case "local":
		body.radius = s.between(0.7, 3) * float64(s.columns)
		room = 2*body.radius - 0.6*float64(s.columns)
	}
	if s.kind != "centred rod" {
		sin, cos := math.Sincos(s.between(0, 2*math.Pi))
		off := oneOf(s, 0.1, 1, 1) * s.Float64() * (room - body.radius)
		body.x, body.y = off*cos, off*sin
	}
	body.value = s.between(0.6, 2) / (2 * body.radius)
	s.fill(body)
	return s
}

// fill makes the object a body with pores and grains, which in some rods run along them.
func (s *specimen) fill(body spheroid) {
	s.object = []spheroid{body}
	count, size := oneOf(s, 10, 40, 150), s.between(0.02, 0.05)*float64(s.columns)
	fibres := math.IsInf(body.height, 1) && s.IntN(3) == 0
	switch {
	case fibres:
		count /= 4
	case s.kind == "local":
		count *= 2
	}
	if s.kind == "local" {
		count *= 5
	}
	for len(s.object) <= count {
		x, y, z := s.between(-1, 1), s.between(-1, 1), s.between(-0.6, 0.6)*float64(s.rows)
		radius := s.between(0.4, 1) * size
		if math.Hypot(math.Hypot(x, y), (z-body.z)/body.height) > 0.95-radius/body.radius {
			continue
		}
		pore := spheroid{body.x + x*body.radius, body.y + y*body.radius, z, radius, radius, oneOf(s, -1, 0.7) * body.value}
		if fibres {
			pore.height = math.Inf(1)
		}
		s.object = append(s.object, pore)
	}
}

// project adds the shadow of a spheroid to a frame. The detector stands on the axis, and is turned by the tilt.
func (s *specimen) project(frame []float64, e spheroid, angle float64) {
	sin, cos := math.Sincos(angle)
	leanSin, leanCos := math.Sincos(s.tilt * math.Pi / 180)
	across, depth, perSource := e.x*cos+e.y*sin, e.y*cos-e.x*sin, 0.0
	if s.source > 0 {
		perSource = 1 / s.source
	}
	squash, grow := e.radius/e.height, 1/(1+depth*perSource)
	reach := 1.2*grow*e.radius + 1
	for row := range s.rows {
		down := float64(row) - recon.Middle(s.rows)
		if math.Abs(down-grow*e.z) > 1.3*grow*e.height+math.Abs(leanSin)*float64(s.columns) {
			continue
		}
		middle := s.center + (grow*across+down*leanSin)/leanCos
		for k := max(0, int(middle-reach)); k < min(s.columns, int(middle+reach)+1); k++ {
			right := float64(k) - s.center
			u, v := right*leanCos-down*leanSin, down*leanCos+right*leanSin
			// The ray runs from (u, 0, v) along (du, 1, dv), in the space in which the spheroid is a ball.
			x, z, du, dv := u-across, (v-e.z)*squash, u*perSource, v*perSource
			square, along := du*du+1+dv*dv*squash*squash, x*du-depth+z*dv*squash
			if inside := e.radius*e.radius - x*x - depth*depth - z*z + along*along/square; inside > 0 {
				frame[row*s.columns+k] += 2 * e.value * math.Sqrt(inside*(du*du+1+dv*dv)/square)
			}
		}
	}
}

// scan returns the counts, with a flat that has no noise.
func (s *specimen) scan() input.Arrays {
	pixels := s.rows * s.columns
	gains, flat, frame := make([]float64, pixels), make([]uint16, pixels), make([]float64, pixels)
	whole := s.IntN(2) == 0 // whether a column has one gain
	for i := range gains {
		flat[i], gains[i] = uint16(s.photons), 1+s.stripes*s.NormFloat64()
		if whole {
			gains[i] = gains[i%s.columns]
		}
	}
	counts := make([]uint16, 0, len(s.angles)*pixels)
	for _, angle := range s.angles {
		clear(frame)
		for _, e := range s.object {
			s.project(frame, e, angle)
		}
		for i, attenuation := range frame {
			mean := s.photons * gains[i] * math.Exp(-attenuation)
			counts = append(counts, uint16(mean+math.Sqrt(mean)*s.NormFloat64()+0.5))
		}
	}
	return input.Arrays{
		Projections: array.Of(counts, [3]int{len(s.angles), s.rows, s.columns}), Angles: s.angles,
		Flats: array.Of(flat, [3]int{1, s.rows, s.columns}),
	}
}

// settings returns those of the specimen's beam.
func (s *specimen) settings() string {
	if s.source == 0 {
		return ""
	}
	return fmt.Sprintf("geometry=cone source-axis=%gmm source-detector=%gmm pixel-size=2mm ", s.source, 2*s.source)
}

func (s *specimen) String() string {
	body := s.object[0]
	return fmt.Sprintf("%s %.0f x %.0f at %.0f, %d pores; %d columns, %d views to %.0f, source %.0f, %g photons, stripes %g",
		s.kind, body.radius, body.height, math.Hypot(body.x, body.y), len(s.object)-1,
		s.columns, len(s.angles), s.angles[len(s.angles)-1]*180/math.Pi, s.source, s.photons, s.stripes)
}
