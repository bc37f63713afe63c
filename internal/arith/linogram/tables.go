// Package linogram holds the tables and the inner loops of the Fourier method, which both backends follow.
//
// A view that looks down the slice's columns, to within 45 degrees, gives every row the same samples, moved along
// by a distance that grows with the row. In the spectrum of a row that shift is a phase. So for each frequency, the
// sum over those views is a Fourier series in the row's number, whose terms are spread on a grid and transformed.
// The other half of the views do the same for the columns. docs/methods.md has the steps.
package linogram

//go:generate go run -C ../asmgen -tags purego . ../linogram

import (
	"cmp"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

const (
	// PositionBits is the number of fraction bits of a position on the detector.
	PositionBits = 24
	// SlopeBits is that of a position on a grid.
	SlopeBits = 30
	// FractionBits is how many of those choose the taps.
	FractionBits = 9
	// Width is the number of cells on which a term is spread.
	Width = 4
	// Block is the number of views, or of the slice's lines, that fill the lanes of a transform.
	// Views 2p and 2p+1 share a signal, and so do the lines i and i+16 of a block.
	Block = 2 * vector.Lanes
	// Rounder is added to every sum and taken off again. That leaves neither -0 nor anything so tiny
	// that a GPU could have flushed it.
	Rounder = 0x1p-36
)

// The halves of the views, by the direction in which they are resampled.
const (
	AlongColumns = iota
	AlongRows
)

// Spec is what the tables are made from.
type Spec struct {
	Angles, Weights []float64
	Center          float64
	Size            int
	Masked          bool
}

// View says how a view is resampled: point k lies half a column before the position Origin + k*Step.
type View struct {
	Origin int64
	Step   int32
	Weight float32
}

// Spoke is a view of one half. Its term of frequency m lies m*Slope cells from the middle of that frequency's grid.
type Spoke struct {
	Slope, View int32
	// At is the place of the view's real part among the [Tile]s of a frequency.
	At int32
}

// Tile is 16 frequencies of a block. Of views, it has a point for the even ones and a point for the odd ones at
// each frequency. Of lines, it has the real parts at each frequency, and then the imaginary parts.
type Tile [Block]vector.Point

// Tables is all that follows from the settings. None of it depends on the region, and nothing may change it.
type Tables struct {
	// Along transforms the views and the slice's lines, and Across the grids.
	Along, Across *Transform
	// First is the point of the slice's first pixel along a line.
	First int
	Views []View
	// Halves has the spokes by rising slope, which is the order in which a cell adds them.
	Halves [2][]Spoke
	// Mirrors has the places of the frequencies m and -m, for each m below half of Along's length.
	Mirrors [][2]int32
	// Origin is the position of the first of the cells that a term in the middle of a grid is spread on.
	Origin int64
	// Taps has the weights of those cells, for each fraction of a position.
	Taps [][Width]float32
	// Places has each line's place in a transformed grid, and Scales the factor that undoes the taps' blur there.
	// They are filled up to whole blocks.
	Places []int32
	Scales []float32
}

// Lengths returns those of the two transforms for a slice.
func Lengths(size int, masked bool) (along, across int) {
	// A line must not wrap round onto the pixels that it serves. At 45 degrees those of a circle span √2 sides
	// of it, and those of a square two. A grid as long is fine enough for four taps.
	const margin = 16
	across = lengthFor(int(math.Sqrt2*float64(size)) + margin)
	if masked {
		return across, across
	}
	return max(across, lengthFor(2*size)), across
}

// NewUnfiltered returns the tables for views that have had no ramp filter, and so have a mean.
func NewUnfiltered(angles []float64, size int, masked bool) *Tables {
	t := New(Spec{Angles: angles, Weights: make([]float64, len(angles)), Size: size, Masked: masked})
	t.Taps[0][Width-1] = 0 // so that they are symmetric at the frequency 0, which then stays real
	return t
}

// New computes the tables, with the same bits on every architecture.
func New(s Spec) *Tables {
	along, across := Lengths(s.Size, s.Masked)
	t := &Tables{
		Along: NewTransform(along), First: along/2 - s.Size/2,
		Origin: int64(across/2-1)<<SlopeBits + 1<<(SlopeBits-FractionBits-1),
	}
	if t.Across = t.Along; across != along {
		t.Across = NewTransform(across)
	}
	for m := range along / 2 {
		t.Mirrors = append(t.Mirrors, [2]int32{int32(t.Along.Place(m)), int32(t.Along.Place(-m))})
	}
	t.aim(s)
	t.weigh(s.Size)
	return t
}

// aim makes the views and the spokes.
func (t *Tables) aim(s Spec) {
	fixed := func(x float64, bits int) int64 { return int64(math.Round(math.Ldexp(x, bits))) }
	along, across := float64(t.Along.Len()), float64(t.Across.Len())
	offAxis := float64(1-s.Size%2) / 2 // how far the pixel Size/2 is from the axis, in each direction
	for v, angle := range s.Angles {
		sin, cos := exact.Sincos(angle)
		half, step, other := AlongRows, cos, -sin
		if math.Abs(sin) > math.Abs(cos) {
			half, step, other = AlongColumns, -sin, cos
		}
		// Resampling and untangling each double a view, and the transforms multiply it by their length.
		view := View{Step: int32(fixed(step, PositionBits)), Weight: float32(s.Weights[v] / (4 * along))}
		middle := s.Center + float64(offAxis*(cos-sin)) + 0.5
		view.Origin = fixed(middle, PositionBits) - int64(t.Along.Len()/2)*int64(view.Step)
		t.Views = append(t.Views, view)
		t.Halves[half] = append(t.Halves[half], Spoke{
			Slope: int32(fixed(other/step*across/along, SlopeBits)), View: int32(v),
			At: int32(v/Block*Block*Block + v%2*Block + v%Block/2),
		})
	}
	for _, spokes := range t.Halves {
		slices.SortStableFunc(spokes, func(a, b Spoke) int { return cmp.Compare(a.Slope, b.Slope) })
	}
}

// weigh makes the taps, from the window of Kaiser and Bessel, and the scales, from its transform.
func (t *Tables) weigh(size int) {
	across := t.Across.Len()
	// The shape that leaves least aliasing, after Beatty, Nishimura and Pauly (2005).
	spare := Width * (1 - float64(size)/float64(2*across))
	shape := math.Pi * math.Sqrt(float64(spare*spare)-0.8)
	peak := bessel(shape)
	t.Taps = make([][Width]float32, 1<<FractionBits)
	for fraction := range t.Taps {
		for tap := range Width {
			x := (float64(fraction)/float64(len(t.Taps)) + float64(1-tap)) / (Width / 2)
			t.Taps[fraction][tap] = float32(bessel(shape*math.Sqrt(1-float64(x*x))) / peak)
		}
	}
	lines := (size + Block - 1) / Block * Block
	t.Places, t.Scales = make([]int32, lines), make([]float32, lines)
	for line := range size {
		b := line - size/2
		turn := math.Pi * Width * float64(b) / float64(across)
		root := math.Sqrt(float64(shape*shape) - float64(turn*turn))
		blur := Width * (exact.Exp(root) - exact.Exp(-root)) / (2 * root * peak)
		// The grid's frequency 0 is in its middle, which turns the sign of every other line.
		t.Places[line], t.Scales[line] = int32(t.Across.Place(-b)), float32(float64(1-2*(b&1))/blur)
	}
}

// bessel is the modified Bessel function I0, for arguments up to 13.
func bessel(x float64) (sum float64) {
	const terms = 30
	for k, term := 1, 1.0; k <= terms; k++ {
		sum += term
		term = float64(term*x) * x / float64(4*k*k)
	}
	return sum
}

// Sharpen returns a filter's response for views that are resampled by a quadratic spline. It takes out the
// blur that the spline has beyond that of backprojection's linear interpolation.
func Sharpen(response []float64) []float64 {
	n, sharp := len(response), slices.Clone(response)
	for k := 1; k < n; k++ {
		f := float64(min(k, n-k)) / float64(n)
		sin, _ := exact.SincosTurns(f / 2)
		sharp[k] *= math.Pi * f / sin
	}
	return sharp
}

// Frequencies returns the number of frequencies that each line has, a multiple of [vector.Lanes].
func (t *Tables) Frequencies() int { return len(t.Mirrors) }

// Cells returns the cells that the spokes of a half can reach at the frequencies below end.
// They may lie a few beyond the grid's ends, where they count for nothing.
func (t *Tables) Cells(half, end int) (from, to int) {
	spokes := t.Halves[half]
	if len(spokes) == 0 {
		return 0, 0
	}
	cell := func(slope int32) int { return int((t.Origin + int64(end-1)*int64(slope)) >> SlopeBits) }
	return cell(min(0, spokes[0].Slope)), cell(max(0, spokes[len(spokes)-1].Slope)) + Width
}
