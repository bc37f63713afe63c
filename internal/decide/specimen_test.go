package decide_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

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

	// side is that of the slices if the axis is offset, and else 0.
	side int

	rowOffset     float64 // of the central ray from the middle row
	slant, lamino float64 // in degrees
	// move, unless it is nil, returns how far the object has moved sideways and along the axis in a view.
	move func(view int) (aside, up float64)
	// Hardening is the share that an attenuation of 1 loses, and scatter that of the beam which is spread evenly.
	// Waver is how much the beam's level and its shape change, slowly and from view to view.
	hardening, scatter, waver float64
	// Spots is the share of the pixels at which a bright one begins, of up to 5 by 5. Drift is the contrast of a pattern that
	// grows in the beam during the scan, and fringes the square of the length over which the object's edges refract.
	spots, drift, fringes float64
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

type vector = [3]float64

func mix(a float64, p vector, b float64, q vector) vector {
	return vector{a*p[0] + b*q[0], a*p[1] + b*q[1], a*p[2] + b*q[2]}
}

func dot(p, q vector) float64 { return p[0]*q[0] + p[1]*q[1] + p[2]*q[2] }

// turned turns p towards q by some degrees.
func turned(p, q vector, degrees float64) (_, _ vector) {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return mix(cos, p, sin, q), mix(cos, q, -sin, p)
}

// project adds the object's shadow in one view to a frame. The detector stands on the axis.
func (s *specimen) project(frame []float64, view int) {
	side, beam := turned(vector{1, 0, 0}, vector{0, 1, 0}, s.angles[view]*180/math.Pi)
	beam, up := turned(beam, vector{0, 0, 1}, s.lamino)
	across, _ := turned(side, beam, s.slant)
	across, down := turned(across, up, s.tilt)
	squareAcross, squareDown := turned(side, up, s.tilt) // a slant moves a shadow little
	var moved vector
	if s.move != nil {
		aside, lift := s.move(view)
		moved = mix(aside, side, lift, vector{0, 0, 1})
	}
	centerRow, perSource := recon.Middle(s.rows)+s.rowOffset, 0.0
	center := s.center + s.rowOffset*math.Tan(s.tilt*math.Pi/180)
	if s.source > 0 {
		perSource = 1 / s.source
	}
	for _, e := range s.object {
		at, squash := mix(1, vector{e.x, e.y, e.z}, 1, moved), e.radius/e.height
		grow := 1 / (1 + dot(at, beam)*perSource)
		middle := [2]float64{center + grow*dot(at, squareAcross), centerRow + grow*dot(at, squareDown)}
		slack := 2 + (0.06+math.Abs(s.slant)/100)*math.Abs(middle[0]-center)
		wide, high := 1.3*grow*e.radius+slack, min(1.3*grow*max(e.radius, e.height)+slack, 1e6)
		wide += min(high, float64(s.rows)) * math.Abs(across[2])
		for row := max(0, int(middle[1]-high)); row < min(s.rows, int(middle[1]+high)+1); row++ {
			for k := max(0, int(middle[0]-wide)); k < min(s.columns, int(middle[0]+wide)+1); k++ {
				pixel := mix(float64(k)-center, across, float64(row)-centerRow, down)
				from, way := mix(1, pixel, -1, at), mix(1, beam, perSource, pixel)
				length := dot(way, way)
				from[2], way[2] = from[2]*squash, way[2]*squash // which makes the spheroid a ball
				square, along := dot(way, way), dot(from, way)
				if inside := e.radius*e.radius - dot(from, from) + along*along/square; inside > 0 {
					frame[row*s.columns+k] += 2 * e.value * math.Sqrt(inside*length/square)
				}
			}
		}
	}
}

// volume returns the object's values, with a slice for each row.
func (s *specimen) volume() []float32 {
	n := cmp.Or(s.side, s.columns)
	values, middle, centerRow := make([]float32, s.rows*n*n), recon.Middle(n), recon.Middle(s.rows)+s.rowOffset
	for _, e := range s.object {
		for k := range s.rows {
			z := (float64(k) - centerRow - e.z) * e.radius / e.height
			for i := max(0, int(middle-e.y-e.radius-1)) * n; math.Abs(z) < e.radius+1 && i < min(n, int(middle-e.y+e.radius+2))*n; i++ {
				x, y := float64(i%n)-middle-e.x, middle-float64(i/n)-e.y
				values[k*n*n+i] += float32(e.value * min(max(e.radius+0.5-math.Sqrt(x*x+y*y+z*z), 0), 1))
			}
		}
	}
	return values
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
	for view := range s.angles {
		clear(frame)
		s.project(frame, view)
		var beam [4]float64 // its level, its slope across and down, and its curvature
		for i := 0; i < len(beam) && s.waver > 0; i++ {
			beam[i] = s.waver * (math.Sin(float64((2+i)*view)*3/float64(len(s.angles))+float64(i)) + 0.3*s.NormFloat64()) / float64(1+i)
		}
		for i, attenuation := range frame {
			frame[i] = math.Exp(-attenuation / (1 + s.hardening*attenuation))
		}
		s.spoil(frame, view)
		for i, transmission := range frame {
			x, y := 2*float64(i%s.columns)/float64(s.columns)-1, 2*float64(i/s.columns)/float64(s.rows)-1
			mean := s.photons * gains[i] * (transmission + s.scatter*(1-transmission)) * (1 + beam[0] + beam[1]*x + beam[2]*y + beam[3]*x*x)
			counts = append(counts, uint16(mean+math.Sqrt(mean)*s.NormFloat64()+0.5))
		}
	}
	return input.Arrays{
		Projections: array.Of(counts, [3]int{len(s.angles), s.rows, s.columns}), Angles: s.angles,
		Flats: array.Of(flat, [3]int{1, s.rows, s.columns}),
	}
}

// spoil adds the fringes, the drift and the spots to a frame's transmission.
func (s *specimen) spoil(frame []float64, view int) {
	if s.spots+s.drift+s.fringes == 0 {
		return
	}
	sharp := slices.Clone(frame)
	for i, own := range sharp {
		k, row := i%s.columns, i/s.columns
		bend := sharp[i-min(k, 1)] + sharp[i+min(s.columns-1-k, 1)] - 2*own
		pattern := math.Sin(23*float64(k)/float64(s.columns)+float64(row)/5) + math.Sin(41*float64(k)/float64(s.columns)+s.center)
		frame[i] = min(max(own-s.fringes*bend, 0.02), 1.15) * (1 + s.drift*pattern*float64(view)/float64(len(s.angles)))
	}
	for range int(s.spots*float64(len(frame)) + s.Float64()) {
		top, left, side := s.IntN(s.rows), s.IntN(s.columns), oneOf(s, 1, 1, 1, 2, 5)
		for i := range side * side {
			frame[min(top+i/side, s.rows-1)*s.columns+min(left+i%side, s.columns-1)] = 1.15
		}
	}
}

// offsetAxis cuts off most of the detector on one side of the axis, if the scan goes all round.
func (s *specimen) offsetAxis() {
	if s.angles[len(s.angles)-1] < 1.9*math.Pi {
		return
	}
	cut := int(s.between(0.3, 0.42) * float64(s.columns))
	if s.side, s.columns = s.columns, s.columns-cut; s.IntN(2) == 0 {
		s.center -= float64(cut)
	}
}

// settings returns those of the specimen's beam.
func (s *specimen) settings() (line string) {
	if s.side > 0 {
		line = fmt.Sprintf("offset-axis=true size=%d ", s.side)
	}
	if s.source > 0 {
		line += fmt.Sprintf("geometry=cone source-axis=%gmm source-detector=%gmm pixel-size=2mm ", s.source, 2*s.source)
	}
	return line
}

func (s *specimen) String() string {
	body := s.object[0]
	return fmt.Sprintf("%s %.0f x %.0f at %.0f, %d pores; %d x %d, %d views to %.0f, source %.0f, %g photons, stripes %g, spots %g, drift %g, fringes %g; ",
		s.kind, body.radius, body.height, math.Hypot(body.x, body.y), len(s.object)-1,
		s.columns, s.rows, len(s.angles), s.angles[len(s.angles)-1]*180/math.Pi, s.source, s.photons, s.stripes, s.spots, s.drift, s.fringes)
}
