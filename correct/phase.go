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
// The frame's edges repeat beyond it. It is filtered in tiles that are counted from its corner and overlap by over
// ten lengths, so that a row needs only those near it. Each row is transformed, and each frequency is filtered down the rows.
type PhaseFilter struct {
	frame
	pairs       []tilePair
	down        tiling
	reach       int       // of a columnFilter's taps
	faint, ones []float32 // a dark and a flat for the logarithm
}

// tiling cuts an axis into tiles. Each gives step samples, and reads a margin before and after them.
type tiling struct{ margin, step int }

// tilePair is two tiles that follow each other along the rows, and share a complex transform.
type tilePair struct {
	tiling
	left    int // the first column that it gives
	plan    *fft.Plan
	filters []columnFilter // for each band of 16 places of the transform
}

func powerOfTwo(atLeast int) int { return 1 << bits.Len(uint(atLeast-1)) }

// marginFor returns how far a kernel reaches. It falls off as exp(-distance/length), but for a ripple from the band's edge.
func marginFor(length float64) int { return int(10*length) + mostTaps }

// pairUp returns the pairs that cover a row with the fewest points, still without their plans, and the length of each.
func pairUp(columns, margin int) (best []tilePair, lengths []int) {
	// A frame that is far narrower than the margin would be nearly all padding.
	smallest, whole := powerOfTwo(max(256, 3*margin)), powerOfTwo(max(vector.Lanes, columns+min(2*margin, max(3*columns, 12))))
	if whole <= smallest {
		return []tilePair{{tiling: tiling{(whole - columns) / 2, columns}}}, []int{whole}
	}
	least := math.MaxInt
	for longest := smallest; longest <= 4*smallest; longest *= 2 {
		var pairs []tilePair
		var own []int
		cost := 0
		for left := 0; left < columns; {
			n := min(longest, powerOfTwo(ceilDiv(columns-left, 2)+2*margin))
			pairs, own = append(pairs, tilePair{tiling: tiling{margin, n - 2*margin}, left: left}), append(own, n)
			left, cost = left+2*(n-2*margin), cost+n
		}
		if cost < least {
			best, lengths, least = pairs, own, cost
		}
	}
	return best, lengths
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
	f.down = tiling{marginFor(tall), max(64, marginFor(tall))}
	f.reach = int(max(4, min(math.Ceil(2*mostTaps/tall), mostTaps)))
	var lengths []int
	f.pairs, lengths = pairUp(columns, marginFor(max(length, tall)))
	for i, n := range lengths {
		if pair := &f.pairs[i]; i > 0 && n == lengths[i-1] {
			pair.plan, pair.filters = f.pairs[i-1].plan, f.pairs[i-1].filters
		} else {
			pair.plan, pair.filters = fft.NewPlan(n), columnFilters(n, length, tall, f.reach)
		}
	}
	return f, nil
}

// Needs returns the rows that Apply reads to make those from start up to but without stop.
func (f *PhaseFilter) Needs(start, stop int) (first, end int) {
	t := f.down
	return max(0, start/t.step*t.step-t.margin), min(f.rows, ceilDiv(stop, t.step)*t.step+t.margin)
}

// Scratch returns the length of the scratch space that Apply needs for those rows.
func (f *PhaseFilter) Scratch(start, stop int) int {
	first, end := f.Needs(start, stop)
	return pointLen * (f.workLen(end-first) + f.pairs[0].plan.Len()/vector.Lanes*bandStride(end-first))
}

// workLen returns the points that it takes to transform a row, or to filter a band of so many rows. The first pair is the longest.
func (f *PhaseFilter) workLen(rows int) int { return max(f.pairs[0].plan.Len(), 3*rows+2*f.reach+2) }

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
	s := spectrum{PhaseFilter: f, first: first, end: end, work: points[:f.workLen(end-first)], bands: points[f.workLen(end-first):]}
	for _, s.pair = range f.pairs {
		for row := first; row < end; row += vector.Lanes {
			s.load(src[(row-first)*f.columns:], row, min(vector.Lanes, end-row))
		}
		for band := range s.pair.filters {
			s.filter(band, start, stop)
		}
		for row := start; row < stop; row += vector.Lanes {
			s.store(dst[(row-start)*f.columns:], row, min(vector.Lanes, stop-row))
		}
	}
	for line := range slices.Chunk(dst, f.columns) {
		if vector.Best().Logarithm(line, f.faint, f.ones, f.ones, 0) {
			if peaks := lanes.Best().StandOut(line, f.ones, f.ones); slices.Max(peaks[:]) < Opaque-2 {
				continue
			}
		}
		for k, value := range line {
			if !(value < Opaque) {
				line[k] = Opaque
				dark++
			}
		}
	}
	return dark, nil
}
