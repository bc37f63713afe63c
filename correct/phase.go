package correct

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/fft"
	"github.com/tomogl/tomogl/internal/arith/lanes"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Paganin are the settings of a [PhaseFilter]. All must be positive.
type Paganin struct {
	// DeltaBeta is the material's ratio of delta to beta, where its refractive index is 1 - delta + i*beta.
	DeltaBeta float64
	// Energy is the photons', in keV.
	Energy float64
	// Distance is from the sample to the detector, and PixelSize is at the sample. Both are in cm.
	Distance, PixelSize float64
	// Aspect is a pixel's height over its width, which PixelSize is. Zero means 1.
	Aspect float64
}

// Length returns the distance over which the filter smooths, in pixels:
// sqrt(delta/beta * wavelength * distance / (4 pi)).
func (p Paganin) Length() float64 {
	const hc = 1.239841984e-7 // keV cm
	return math.Sqrt(p.DeltaBeta*(hc/p.Energy)*p.Distance/(4*math.Pi)) / p.PixelSize
}

// Opaque is the attenuation of a sample that phase retrieval leaves without beam. Every other has less.
const Opaque = 16

// faintest is the transmission below which float32 transforms cannot tell it from none.
const faintest = 0x1p-22

// PhaseFilter is the single-distance phase retrieval of Paganin, Mayo, Gureyev,
// Miller and Wilkins, Journal of Microscopy 206, 33 (2002). It divides the
// spectrum of a frame's transmission by 1 + (length*k)^2, and returns the
// attenuation that the frame would have had without fringes.
//
// The frame's edges repeat beyond it. It is filtered in tiles that are counted
// from its corner and overlap by over ten lengths, so that a row needs only those near it.
type PhaseFilter struct {
	frame
	across, down tiling
	faint, ones  []float32 // a dark and a flat for the logarithm
}

// tiling cuts an axis into tiles. Tile t starts at t*step - margin, and gives the step samples after its margin.
type tiling struct {
	size, margin, step int
	plan               *fft.Plan
	// terms add up, over both axes, to the divisor at each place of a transformed tile.
	terms []float32
}

func powerOfTwo(atLeast int) int { return 1 << bits.Len(uint(atLeast-1)) }

// cut returns the tiling of an axis into tiles of n samples or fewer, still without its plan.
func cut(size, margin, n int) (t tiling, length int) {
	// A frame that is far shorter than the margin would be nearly all padding.
	whole := powerOfTwo(size + min(2*margin, max(3*size, 12)))
	if whole <= n {
		return tiling{size: size, margin: (whole - size) / 2, step: size}, whole
	}
	return tiling{size: size, margin: margin, step: n - 2*margin}, n
}

func (t tiling) tiles() int { return ceilDiv(t.size, t.step) }

// prepare makes the plan for n samples, and terms of scale * (constant + (length*k)^2).
func (t *tiling) prepare(n int, length, constant, scale float64) {
	t.plan, t.terms = fft.NewPlan(n), make([]float32, n)
	for place := range t.terms {
		frequency := fft.Reverse(place, n)
		x := 2 * math.Pi * length * float64(min(frequency, n-frequency)) / float64(n)
		t.terms[place] = float32(scale * (constant + float64(x*x)))
	}
}

// NewPhaseFilter returns the filter for frames of one shape.
func NewPhaseFilter(p Paganin, rows, columns int) (*PhaseFilter, error) {
	const longest = 1e4
	length := p.Length()
	tall := length / cmp.Or(p.Aspect, 1) // in rows
	switch {
	case !(min(p.DeltaBeta, p.Energy, p.Distance, p.PixelSize, tall) > 0):
		return nil, fmt.Errorf("phase retrieval needs positive settings, not %+v", p)
	case !(max(length, tall) <= longest):
		return nil, fmt.Errorf("phase retrieval would smooth over %.3g pixels: check the units of the energy, the distance and the pixel size", length)
	}
	if err := checkFrame(rows, columns); err != nil {
		return nil, err
	}
	f := &PhaseFilter{frame: frame{rows, columns}, faint: slices.Repeat([]float32{faintest}, columns), ones: slices.Repeat([]float32{1}, columns)}
	// The kernel falls off as exp(-distance/length), but for a ripple from the band's edge.
	margin := int(10*max(length, tall)) + 24
	smallest := powerOfTwo(max(256, 3*margin))
	var width, height, least int
	f.down, height = cut(rows, margin, smallest)
	for n := smallest; n <= 4*smallest; n *= 2 {
		// Two tiles share a complex transform, which has at least a point for each lane.
		t, length := cut(columns, margin, n)
		if cost := ceilDiv(t.tiles(), 2) * length; least == 0 || cost < least {
			f.across, width, least = t, max(length, vector.Lanes), cost
		}
	}
	f.across.prepare(width, length, 1, float64(width*height))
	f.down.prepare(height, tall, 0, float64(width*height))
	return f, nil
}

// Needs returns the rows that Apply reads to make those from start up to but without stop.
func (f *PhaseFilter) Needs(start, stop int) (first, end int) {
	t := f.down
	return max(0, start/t.step*t.step-t.margin), min(f.rows, (stop-1)/t.step*t.step-t.margin+t.plan.Len())
}

// Scratch returns the length of the scratch space that Apply needs for those rows.
func (f *PhaseFilter) Scratch(start, stop int) int {
	first, end := f.Needs(start, stop)
	width := f.across.plan.Len()
	return len(lanes.Point{}) * (max(width, f.down.plan.Len()) + (width/vector.Lanes+1)*bandStride(end-first))
}

// bandStride is odd, so that bands do not compete for the same cache sets.
func bandStride(rows int) int { return rows | 1 }

// Apply stores the rows from start up to but without stop in dst. The rows that
// they need are in src. It returns the number of samples that were left with no
// beam at all; those become [Opaque].
func (f *PhaseFilter) Apply(dst, src, scratch []float32, start, stop int) (dark int, err error) {
	if err := f.check(dst, src, start, stop, f.Needs); err != nil {
		return 0, err
	}
	points := mem.Cast[lanes.Point](atLeast(scratch, f.Scratch(start, stop)))
	first, end := f.Needs(start, stop)
	work := max(f.across.plan.Len(), f.down.plan.Len())
	s := spectrum{PhaseFilter: f, first: first, end: end, work: points[:work], bands: points[work:]}
	for tile := 0; tile < f.across.tiles(); tile += 2 {
		s.pair = [2]int{tile, min(tile+1, f.across.tiles()-1)}
		for row := first; row < end; row += vector.Lanes {
			s.load(src[(row-first)*f.columns:], row, min(vector.Lanes, end-row))
		}
		for band := range f.across.plan.Len() / vector.Lanes {
			s.filter(band, start, stop)
		}
		for row := start; row < stop; row += vector.Lanes {
			s.store(dst[(row-start)*f.columns:], row, min(vector.Lanes, stop-row))
		}
	}
	for line := range slices.Chunk(dst, f.columns) {
		vector.Best().Logarithm(line, f.faint, f.ones, f.ones, 0)
		for k, value := range line {
			if !(value < Opaque) {
				line[k] = Opaque
				dark++
			}
		}
	}
	return dark, nil
}
