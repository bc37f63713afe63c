// Package contract holds the numbers that the CPU and the GPU must agree on to
// give the same bits: the constants of the arithmetic, and the tables that the
// host computes once for a plan. docs/arithmetic.md explains the contract.
package contract

import (
	"image"
	"math"
	"math/bits"
	"sync"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/fft"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/hierarchy"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/rays"
)

const (
	// Block is the number of views that share a step and an integer sum.
	Block = 256
	// FractionBits is the number of fraction bits in a position.
	FractionBits = 24
	// BlankRun is the length of the runs of views, counted from view 0, within
	// which a line without valid samples is filled from its neighbours.
	BlankRun = 16
)

// Spec is what the tables are made from.
type Spec struct {
	Columns    int
	Detector   Span        // the columns that are in the middle of the padded row
	Angles     []float64   // radians
	Weights    []float64   // the angle that each view covers
	Redundancy []float32   // as in Tables
	Source     *SourceSpec // nil for a parallel beam
	Center     float64
	Size       int
	Region     image.Rectangle
	Masked     bool
	PadEdge    bool
	Response   []float64 // the filter's gain at each frequency of the padded row
	Gain       float64   // multiplies every output
	Fourier    bool      // the method is Fourier's
	Projection rays.Spec
	Reading    Reading
	// General has the general backprojector's, or is nil. Source must then be set, for its filter.
	General *general.Spec
	// Hierarchical asks for that method. It counts only if Source is set.
	Hierarchical bool
}

// Span is the columns, rows or views from From up to but without To.
type Span = geometry.Span

// View holds a view's constants. Positions have FractionBits fraction bits.
type View struct {
	// Origin is the position of the whole slice's top left pixel, plus half of
	// 1/256 column, so that dropping low bits rounds to nearest.
	Origin   int64
	Cos, Sin int32
	Weight   float32
	Dither   float32
}

// Position returns the detector position of the pixel in column x and row y.
func (v View) Position(x, y int) int64 {
	return v.Origin + int64(x)*int64(v.Cos) - int64(y)*int64(v.Sin)
}

// Tables is the part of a plan that backends read. Nothing may change it.
type Tables struct {
	Columns int
	Views   []View
	Size    int
	Region  image.Rectangle
	Masked  bool
	// Redundancy multiplies lines before they are filtered: see ViewRow.
	Redundancy []float32
	// Source is nil for the kernels of a parallel beam.
	Source *Source
	// General is nil unless the general backprojector makes the slices.
	General *general.Backprojector
	// Hierarchy is nil unless views are merged before the kernel of Source or General takes them.
	Hierarchy *hierarchy.Tables
	Reading
	// Linogram is nil unless the method is Fourier's.
	Linogram *linogram.Tables
	// Projection is the projector's geometry. Rays makes its tables when they are first needed.
	Projection rays.Spec
	Rays       func() *rays.Tables

	// A row is filtered in FFT.Len() points, with column 0 at point Left.
	FFT     *fft.Plan
	Left    int
	PadEdge bool
	// Leak is the share of a sample that its successor's difference keeps.
	Leak float32
	// Response has the complex gain of each frequency, in the FFT's order. It
	// undoes the leaky difference and the FFT's own gain.
	Response []float32

	// Live is where filtered samples set the step. Beyond it they count as zero.
	// It does not depend on the region.
	Live Span
	// Used is the part of Live that the region's unmasked pixels can touch.
	Used Span
	// Resampled is what the Fourier method reads, whatever the region. Then Used is the part of it that is live.
	Resampled Span
	// Gain multiplies every step.
	Gain float32
}

// Padded returns the length in which rows of that many columns are filtered.
func Padded(columns int) int { return 1 << bits.Len(uint(2*columns-1)) }

// New computes the tables, with the same bits on every architecture.
func New(s Spec) (_ *Tables, err error) {
	padded := len(s.Response)
	t := &Tables{
		Columns: s.Columns, Size: s.Size, Region: s.Region, Masked: s.Masked,
		FFT: fft.NewPlan(padded), Left: (padded-s.Detector.Len())/2 - s.Detector.From, Redundancy: s.Redundancy, PadEdge: s.PadEdge,
		Leak: min(1, 8/float32(padded)), Gain: float32(s.Gain),
		Views: make([]View, len(s.Angles)), Reading: s.Reading,
		Projection: s.Projection, Rays: sync.OnceValue(func() *rays.Tables { return rays.New(s.Projection) }),
	}
	for v, angle := range s.Angles {
		t.Views[v] = newView(v, angle, s)
	}

	if s.General != nil {
		if t.General, err = general.NewBackprojector(*s.General, t.Left+1); err != nil {
			return nil, err
		}
	}
	if s.Source != nil {
		t.Source = newSource(t, s)
	}
	if t.Hierarchy != nil {
		s.Response = hierarchy.Sharpen(s.Response)
	}
	t.Response = undoDifference(s.Response, float64(t.Leak))
	if t.setFootprints(); s.Source != nil {
		return t, nil
	}
	// Counting in the corners of a slice as wide as the detector, whatever the
	// settings, lets a smaller size or a mask leave the other pixels' bits alone.
	whole := image.Rect(0, 0, s.Size, s.Size)
	live := max(t.Reach(whole), float64(s.Detector.Len())/math.Sqrt2)
	t.Live = around(s.Center, live).Intersect(Span{From: -t.Left, To: padded - t.Left})
	t.Used = around(s.Center, t.Reach(s.Region)).Intersect(t.Live)
	if s.Fourier {
		t.Linogram = linogram.New(linogram.Spec{
			Angles: s.Angles, Weights: s.Weights, Center: s.Center, Size: s.Size, Masked: s.Masked,
		})
		t.Resampled = around(s.Center, float64(t.Linogram.Along.Len()/2+2))
		t.Used = t.Resampled.Intersect(t.Live)
	}
	return t, nil
}

func newView(v int, angle float64, s Spec) View {
	fixed := func(x float64) int64 { return int64(math.Round(math.Ldexp(x, FractionBits))) }
	sin, cos := exact.Sincos(angle)
	view := View{Cos: int32(fixed(cos)), Sin: int32(fixed(sin)), Weight: float32(s.Weights[v])}
	// Going out from the axis with the rounded cosine and sine keeps the axis
	// exact, and gives slices of different sizes the same positions.
	view.Origin = fixed(s.Center) - (int64(s.Size-1)*int64(view.Cos-view.Sin))>>1 + 1<<(FractionBits-9)
	view.Dither = float32(2*int(bits.Reverse8(uint8(v)))-255) / 512
	return view
}

// undoDifference divides the response by that of the leaky difference and by
// the FFT's length, and puts it in the FFT's order.
func undoDifference(response []float64, leak float64) []float32 {
	n := len(response)
	out := make([]float32, 2*n)
	for k, gain := range response[:n/2+1] {
		sin, cos := exact.SincosTurns(float64(k) / float64(n))
		re, im := 1-float64((1-leak)*cos), float64((1-leak)*sin)
		gain /= float64(n) * (float64(re*re) + float64(im*im))
		at, mirror := fft.Reverse(k, n), fft.Reverse((n-k)%n, n)
		out[2*at], out[2*at+1] = float32(gain*re), float32(-gain*im)
		out[2*mirror], out[2*mirror+1] = float32(gain*re), float32(gain*im)
	}
	return out
}

// Reach returns the greatest distance of an unmasked pixel of r from the axis.
func (t *Tables) Reach(r image.Rectangle) float64 {
	far := func(from, to int) int { return max(t.Size-1-2*from, 2*(to-1)-(t.Size-1)) }
	x, y := far(r.Min.X, r.Max.X), far(r.Min.Y, r.Max.Y)
	diameter := math.Sqrt(float64(x*x + y*y))
	if t.Masked {
		diameter = min(diameter, float64(t.Size))
	}
	return float64(diameter / 2)
}

// around returns the columns that interpolation within radius of center reads.
func around(center, radius float64) Span {
	return Span{From: int(math.Floor(center-radius)) - 1, To: int(math.Floor(center+radius)) + 3}
}

// Inside returns the unmasked pixels of the whole slice's row y: those whose
// centre is at most half the slice's side from the axis.
func (t *Tables) Inside(y int) Span {
	if !t.Masked {
		return Span{From: 0, To: t.Size}
	}
	dy := 2*y - (t.Size - 1)
	if dy*dy > t.Size*t.Size {
		return Span{}
	}
	dx := int(math.Sqrt(float64(t.Size*t.Size - dy*dy)))
	from := (t.Size - dx) / 2
	return Span{From: from, To: t.Size - from}
}

// LineBlocks returns the blocks of a slice's lines that a region touches, for each half of the Fourier method.
func LineBlocks(r image.Rectangle) (blocks [2]Span) {
	const block = linogram.Block
	blocks[linogram.AlongColumns] = Span{From: r.Min.X / block, To: (r.Max.X + block - 1) / block}
	blocks[linogram.AlongRows] = Span{From: r.Min.Y / block, To: (r.Max.Y + block - 1) / block}
	return blocks
}

// ViewRow returns a view's row of a table that is nil, or has one row for all
// views, or one for each.
func ViewRow(table []float32, view, columns int) []float32 {
	if len(table) <= columns {
		return table
	}
	return table[view*columns:][:columns]
}

// Kept returns the filtered columns that later stages read.
func (t *Tables) Kept() Span {
	if t.Source != nil {
		return t.Used
	}
	return t.Live
}

// Blocks returns the number of blocks of views.
func (t *Tables) Blocks() int { return (len(t.Views) + Block - 1) / Block }

// BlockViews returns the views of a block.
func (t *Tables) BlockViews(block int) Span {
	return Span{From: block * Block, To: min((block+1)*Block, len(t.Views))}
}

// Holder is embedded in recon.Plan, to carry its tables without exporting them.
type Holder struct{ held *Tables }

// Hold returns a Holder of t.
func Hold(t *Tables) Holder { return Holder{t} }

func (h Holder) tables() *Tables { return h.held }

// Of returns the tables of a *recon.Plan.
func Of(plan interface{ tables() *Tables }) *Tables { return plan.tables() }
