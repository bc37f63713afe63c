package survey

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/volume/stack"
)

// edge is the outermost points at one side of a sample.
type edge struct {
	sample Sample
	right  bool
	width  int // in points
}

func (s Sample) edges() [2]edge {
	width := max(1, min(max(3, s.points()/64), s.points()/8))
	return [2]edge{{s, false, width}, {s, true, width}}
}

// band returns the points of the n-th band from the edge.
func (e edge) band(n int) (from, to int) {
	points := e.sample.points()
	from = min(n*e.width, points-e.width)
	if e.right {
		from = points - e.width - from
	}
	return from, from + e.width
}

func (e edge) columns() stack.Range { return e.sample.span(e.band(0)) }

func (e edge) bandLevel(line []float64, n int) float64 {
	from, to := e.band(n)
	return median(line[from:to])
}

// of returns a line's value at the edge.
func (e edge) of(line []float64) float64 { return e.bandLevel(line, 0) }

// level returns the usual value at the edge.
func (e edge) level() float64 { return median(e.sample.measure(e.of)) }

// noise estimates the standard deviation of the edge's points from their second
// differences. Counts are noisier in air than behind the object.
func (e edge) noise() float64 {
	const medianOfBends = 1.652 // for normal noise of deviation 1
	from, to := e.band(0)
	var bends []float64
	for _, line := range slices.Concat(e.sample.rows...) {
		for i := from; i+2 < to; i++ {
			bends = append(bends, math.Abs(line[i]-line[i+1]-line[i+1]+line[i+2]))
		}
	}
	if bend := median(bends); finite(bend) {
		return bend / medianOfBends
	}
	return 0
}

// slope is how much the edge changes towards the middle, beyond its noise.
func (e edge) slope(noise float64) float64 {
	steps := e.sample.measure(func(line []float64) float64 { return e.bandLevel(line, 1) - e.of(line) })
	noise = max(noise, e.noise())
	common := math.Abs(median(steps)) - 3*noise/math.Sqrt(float64(len(steps)))
	for i, step := range steps {
		steps[i] = math.Abs(step)
	}
	return max(0, common, median(steps)-noise)
}

// roughness is how much the edge changes, beyond its noise, towards the middle
// and from view to view. Air does neither.
func (e edge) roughness(noise float64) float64 {
	noise = max(noise, e.noise())
	// A beam that flickers moves the edge and the whole line together.
	unrest := min(e.unrest(e.of), e.unrest(func(line []float64) float64 { return e.of(line) - mean(line) }))
	if level := e.level(); level > 10*noise {
		unrest = min(unrest, e.unrest(func(line []float64) float64 { return level * mean(line) / e.of(line) }))
	}
	return e.slope(noise) + max(0, unrest-noise)
}

// unrest returns the usual deviation of a measure from its median over a row's views.
func (e edge) unrest(of func([]float64) float64) float64 {
	var deviations []float64
	for values := range slices.Chunk(e.sample.measure(of), len(e.sample.rows[0])) {
		middle := median(values)
		for _, value := range values {
			deviations = append(deviations, math.Abs(value-middle))
		}
	}
	return median(deviations)
}

// steady reports whether the edge could be air, given the range of the sample's values.
func (e edge) steady(noise, contrast float64) bool { return e.roughness(noise) <= 0.03*contrast }

// excess sums how far lines rise above their edge, and fall below it, by more than a margin.
func (e edge) excess(lines [][]float64, margin float64) (above, below float64) {
	for _, line := range lines {
		level := e.of(line)
		for _, value := range line {
			if d := value - level; d > margin && finite(d) {
				above += d - margin
			} else if d < -margin && finite(d) {
				below += -d - margin
			}
		}
	}
	return above, below
}

// verdict is how an edge compares with the rest of its lines.
type verdict struct {
	sign  int  // -1 darker, +1 brighter, 0 neither
	clear bool // next to nothing lies on the edge's other side
}

func (e edge) judge(lines [][]float64, noise float64) verdict {
	const likely, certain = 4, 50
	above, below := e.excess(lines, 4*noise)
	// Noise alone passes the margin now and then.
	floor := 0.02 * noise * float64(len(lines)*len(lines[0]))
	switch {
	case above > max(likely*below, floor):
		return verdict{-1, above > certain*below}
	case below > max(likely*above, floor):
		return verdict{+1, below > certain*above}
	}
	return verdict{}
}

// compare judges the edge against the object, given the range of the sample's values.
func (e edge) compare(noise, contrast float64) verdict {
	lines := slices.Concat(e.sample.rows...)
	if !e.steady(noise, contrast) {
		// The object covers it, and may make it bright or dark by chance.
		if v := e.judge(lines, noise); v.clear {
			return verdict{sign: v.sign}
		}
		return verdict{}
	}
	// The object may still pass it in some views.
	level, noise := e.level(), max(noise, e.noise())
	free := slices.DeleteFunc(lines, func(line []float64) bool { return math.Abs(e.of(line)-level) > float64(contrast/4)+float64(3*noise) })
	if v := e.judge(free, noise); v.sign != 0 {
		return v
	}
	// A faint object shows only in the mean of many lines.
	return e.judge([][]float64{profile(free)}, 1.5*noise/math.Sqrt(float64(len(free))))
}

// withoutBorders drops the columns at either side that hold no image: NaN, or a
// dark border from which the values leap to a bright plateau, as padding and
// slits make. An object's attenuation rises gradually, or to a narrow peak.
func (s Sample) withoutBorders() Sample {
	values := profile(slices.Concat(s.rows...))
	from := border(values)
	slices.Reverse(values)
	if to := len(values) - border(values); to-from >= 8 {
		return s.crop(from, to)
	}
	return s
}

func border(values []float64) int {
	missing := max(0, slices.IndexFunc(values, finite))
	top := quantile(slices.Clone(values), 0.98)
	if first := slices.IndexFunc(values, func(value float64) bool { return finite(value) && value != 0 }); first > missing && first < len(values)/2 {
		if a, b := values[first], values[first+1]; a > 0.1*top && math.Abs(a-b) < 0.1*a {
			return first // zeros that end in a step
		}
	}
	dark := slices.IndexFunc(values, func(value float64) bool { return value > 0.15*top })
	start, width := dark+max(1, len(values)/100), max(3, len(values)/50)
	if dark <= missing || start+width > len(values)/2 {
		return missing
	}
	plateau := values[start : start+width]
	if low, high := slices.Min(plateau), slices.Max(plateau); low > 0.8*top && high-low < 0.05*top {
		return start
	}
	return missing
}
