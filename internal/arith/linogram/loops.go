package linogram

import (
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// The types of package vector, under the names that the assembly's declarations use.
type (
	// Point is [vector.Point].
	Point = vector.Point
	// Twiddle is [vector.Twiddle].
	Twiddle = vector.Twiddle
)

const (
	lanes = vector.Lanes
	// Slack is how many samples Resample may read beyond those that it needs.
	Slack = 16
)

// Set is one implementation of every loop. A field is documented by the plain Go function that defines its
// result. The assembly twins give the same bits, and so do the shaders that those functions name.
type Set struct {
	Vector *vector.Set

	Resample      func(dst, line []float32, position, step int, weight float32)
	ForwardThirds func(points []Point, twiddles []Twiddle)
	InverseThirds func(points []Point, twiddles []Twiddle)
	Untangle      func(tile, points []Point, mirrors [][2]int32)
	Spread        func(grids, spectra []float32, spokes [][3]int32, taps [][4]float32, pitch, first, origin int)
	Tangle        func(points, tile []Point, mirrors [][2]int32, scales []float32)
	Finish        func(dst, src []float32, constants [][2]float32)

	// These two are the transposes of Tangle and Spread, with which a slice is projected.
	UntangleLines func(tile, points []Point, mirrors [][2]int32, scales []float32)
	Interpolate   func(spectra, grids []float32, spokes [][3]int32, taps [][4]float32, pitch, first, origin int)
}

// Loops has the set for each processor.
var Loops = isa.NewTable(&Set{
	vector.Generic, resampleGo, forwardThirdsGo, inverseThirdsGo, untangleGo, spreadGo, tangleGo, finishGo, untangleLinesGo, interpolateGo,
})

// resampleGo stores twice a quadratic spline of a line, times a weight. Dst has a multiple of 16 points, of which the
// k-th is centred on the sample after that at position + k*step. Its twin is shaders/glsl/resample.comp.
func resampleGo(dst, line []float32, position, step int, weight float32) {
	for k := range dst {
		near := line[position>>PositionBits:][:3]
		fraction := float32(position&(1<<PositionBits-1)) * (1.0 / (1 << PositionBits))
		rise := near[1] - near[0]
		bend := (near[2] - near[1]) - rise
		slope := (rise + rise) + float32(fraction*bend)
		dst[k] = ((near[0] + near[1]) + float32(fraction*slope)) * weight
		position += step
	}
}

// value is a complex number, as in package vector.
type value struct{ re, im float32 }

func get(p *Point, lane int) value    { return value{p[lane], p[lanes+lane]} }
func put(p *Point, lane int, v value) { p[lane], p[lanes+lane] = v.re, v.im }

func (a value) plus(b value) value     { return value{a.re + b.re, a.im + b.im} }
func (a value) minus(b value) value    { return value{a.re - b.re, a.im - b.im} }
func (a value) plusI(b value) value    { return value{a.re - b.im, a.im + b.re} }
func (a value) minusI(b value) value   { return value{a.re + b.im, a.im - b.re} }
func (a value) scaled(x float32) value { return value{float32(a.re * x), float32(a.im * x)} }

func (a value) times(w [2]float32) value {
	return value{float32(a.re*w[0]) - float32(a.im*w[1]), float32(a.im*w[0]) + float32(a.re*w[1])}
}

func (a value) timesConjugate(w [2]float32) value {
	return value{float32(a.re*w[0]) + float32(a.im*w[1]), float32(a.im*w[0]) - float32(a.re*w[1])}
}

// triangle is what both directions of a transform of three points share.
func triangle(a, b, c value, sixty [2]float32) (sum, middle, side value) {
	both := b.plus(c)
	return a.plus(both), a.minus(both.scaled(sixty[0])), b.minus(c).scaled(sixty[1])
}

// forwardThirdsGo is the radix-3 stage on 3*len(twiddles) points. Its twin is shaders/glsl/thirds.comp.
func forwardThirdsGo(points []Point, twiddles []Twiddle) {
	for j, w := range twiddles {
		p0, p1, p2 := &points[j], &points[j+len(twiddles)], &points[j+2*len(twiddles)]
		for lane := range lanes {
			sum, middle, side := triangle(get(p0, lane), get(p1, lane), get(p2, lane), w[2])
			put(p0, lane, sum)
			put(p1, lane, middle.minusI(side).times(w[0]))
			put(p2, lane, middle.plusI(side).times(w[1]))
		}
	}
}

// inverseThirdsGo undoes forwardThirdsGo, but for a factor of 3.
func inverseThirdsGo(points []Point, twiddles []Twiddle) {
	for j, w := range twiddles {
		p0, p1, p2 := &points[j], &points[j+len(twiddles)], &points[j+2*len(twiddles)]
		for lane := range lanes {
			b, c := get(p1, lane).timesConjugate(w[0]), get(p2, lane).timesConjugate(w[1])
			sum, middle, side := triangle(get(p0, lane), b, c, w[2])
			put(p0, lane, sum)
			put(p1, lane, middle.plusI(side))
			put(p2, lane, middle.minusI(side))
		}
	}
}

// untangleGo takes the spectrum of a pair of real signals apart, into twice theirs at some frequencies.
// Its twin is shaders/glsl/untangle.comp.
func untangleGo(tile, points []Point, mirrors [][2]int32) {
	for m, places := range mirrors {
		for lane := range lanes {
			a, b := get(&points[places[0]], lane), get(&points[places[1]], lane)
			put(&tile[2*m], lane, value{a.re + b.re, a.im - b.im})
			put(&tile[2*m+1], lane, value{a.im + b.im, b.re - a.re})
		}
	}
}

// spreadGo adds each spoke's terms to the grids of 16 frequencies, from the first on. The grids are pitch
// apart, and each cell has a real and an imaginary part. A spoke is as a [Spoke]. Its twin is shaders/glsl/gather.comp.
func spreadGo(grids, spectra []float32, spokes [][3]int32, taps [][4]float32, pitch, first, origin int) {
	for _, spoke := range spokes {
		slope, terms := int(spoke[0]), spectra[spoke[2]:]
		for m := range lanes {
			position := origin + (first+m)*slope
			cells := (*[2 * Width]float32)(grids[m*pitch+2*(position>>SlopeBits):])
			term := value{terms[2*Block*m], terms[2*Block*m+lanes]}
			for i, tap := range &taps[position>>(SlopeBits-FractionBits)&(1<<FractionBits-1)] {
				cells[2*i] += float32(term.re * tap)
				cells[2*i+1] += float32(term.im * tap)
			}
		}
	}
}

// tangleGo scales a tile's lines, and joins each two into the spectrum of one signal.
// Its twin is shaders/glsl/tangle.comp.
func tangleGo(points, tile []Point, mirrors [][2]int32, scales []float32) {
	for m, places := range mirrors {
		re, im := &tile[m], &tile[lanes+m]
		for lane := range lanes {
			a := value{re[lane], im[lane]}.scaled(scales[lane])
			b := value{re[lanes+lane], im[lanes+lane]}.scaled(scales[lanes+lane])
			put(&points[places[0]], lane, a.plusI(b))
			put(&points[places[1]], lane, value{a.re + b.im, b.re - a.im})
		}
	}
}

// untangleLinesGo takes the spectrum of each two lines apart, into a tile of twice theirs, scaled.
// Its twin is shaders/glsl/untangle_lines.comp.
func untangleLinesGo(tile, points []Point, mirrors [][2]int32, scales []float32) {
	for m, places := range mirrors {
		re, im := &tile[m], &tile[lanes+m]
		for lane := range lanes {
			z, w := get(&points[places[0]], lane), get(&points[places[1]], lane)
			a, b := value{z.re + w.re, z.im - w.im}.scaled(scales[lane]), value{z.im + w.im, w.re - z.re}.scaled(scales[lanes+lane])
			re[lane], im[lane], re[lanes+lane], im[lanes+lane] = a.re, a.im, b.re, b.im
		}
	}
}

// interpolateGo takes each spoke's terms from the grids that spreadGo would add them to. It stores them in tiles
// that have the views where others have lines. Its twin is shaders/glsl/interpolate.comp.
func interpolateGo(spectra, grids []float32, spokes [][3]int32, taps [][4]float32, pitch, first, origin int) {
	for _, spoke := range spokes {
		slope, terms := int(spoke[0]), spectra[spoke[1]/Block*Block*Block+spoke[1]%Block:]
		for m := range lanes {
			position := origin + (first+m)*slope
			cells := (*[2 * Width]float32)(grids[m*pitch+2*(position>>SlopeBits):])
			t := &taps[position>>(SlopeBits-FractionBits)&(1<<FractionBits-1)]
			for part := range 2 {
				even := float32(cells[part]*t[0]) + float32(cells[4+part]*t[2])
				terms[(part*lanes+m)*Block] = even + (float32(cells[2+part]*t[1]) + float32(cells[6+part]*t[3]))
			}
		}
	}
}

// finishGo adds src to dst, and applies the one pair of constants: [Rounder] and a gain. The assembly takes
// multiples of 16 samples. Its twin is shaders/glsl/finish.comp.
func finishGo(dst, src []float32, constants [][2]float32) {
	rounder, gain := constants[0][0], constants[0][1]
	for k, x := range src[:len(dst)] {
		dst[k] = (((dst[k] + x) + rounder) - rounder) * gain
	}
}

// Add adds the half that is resampled along rows to the other, and multiplies the sum by a gain.
func (s *Set) Add(dst, src []float32, gain float32) {
	constants, whole := [][2]float32{{Rounder, gain}}, len(dst)&^(lanes-1)
	s.Finish(dst[:whole], src[:whole], constants)
	finishGo(dst[whole:], src[whole:], constants)
}
