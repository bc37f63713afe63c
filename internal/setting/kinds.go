package setting

import (
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// The words that stand in place of a value.
const (
	Auto     = "auto"
	None     = "none"
	Middle   = "middle"
	Even     = "even"
	Finish   = "finish"
	Scanner  = "scanner"
	Specimen = "specimen"
	Flat     = "flat"
	Curved   = "curved"
)

// Number is a number, unless Word stands in its place.
type Number struct {
	Word  string
	Value float64
}

func (n Number) String() string {
	if n.Word != "" {
		return n.Word
	}
	return fmt.Sprint(n.Value)
}

// MarshalJSON writes the number, or else the word.
func (n Number) MarshalJSON() ([]byte, error) {
	if n.Word != "" {
		return json.Marshal(n.Word)
	}
	return json.Marshal(n.Value)
}

// Threshold is a [Number] that is always a string in JSON.
type Threshold struct{ Number }

// MarshalJSON implements [json.Marshaler].
func (t Threshold) MarshalJSON() ([]byte, error) { return json.Marshal(t.String()) }

// Length is in cm. Zero is auto.
type Length float64

func (l Length) String() string { return fmt.Sprint(float64(l), "cm") }

// Pixel is a detector pixel's size. Height is 0 if it is square. Zero is auto, and [NoPixel] is none.
type Pixel struct{ Width, Height Length }

// NoPixel is the value none of a pixel's size.
var NoPixel = Pixel{Width: -1}

// PixelOf returns the pixel that has those sides in cm. A height of 0 makes it square.
func PixelOf(width, height float64) Pixel {
	if height == width {
		height = 0
	}
	return Pixel{Length(width), Length(height)}
}

func (p Pixel) String() string {
	if p.Height == 0 {
		return p.Width.String()
	}
	return fmt.Sprint(p.Width, ",", p.Height)
}

// Typed returns the size as people type it.
func (p Pixel) Typed() string {
	switch {
	case p.Width <= 0:
		return None
	case p.Height == 0:
		return units.FormatLength(float64(p.Width))
	}
	return units.FormatLength(float64(p.Width)) + "," + units.FormatLength(float64(p.Height))
}

// MarshalJSON writes one number, or the two sides if they differ.
func (p Pixel) MarshalJSON() ([]byte, error) {
	if p.Height == 0 {
		return json.Marshal(p.Width)
	}
	return json.Marshal([]Length{p.Width, p.Height})
}

// Point is X,Y,Z. Zero is a point that is not given.
type Point struct {
	Millimetres [3]float64
	Set         bool
}

func (p Point) String() string {
	if !p.Set {
		return ""
	}
	return joined(p.Millimetres[:])
}

// MarshalJSON writes the three numbers.
func (p Point) MarshalJSON() ([]byte, error) { return json.Marshal(p.Millimetres) }

// Directions marks some of x, y and z. Zero is auto.
type Directions struct {
	Marked [3]bool
	Set    bool
}

func (a Directions) String() string {
	var names []string
	for axis, marked := range a.Marked {
		if marked {
			names = append(names, "xyz"[axis:axis+1])
		}
	}
	return cmp.Or(strings.Join(names, ","), map[bool]string{false: Auto, true: None}[a.Set])
}

// MarshalJSON writes the text.
func (a Directions) MarshalJSON() ([]byte, error) { return json.Marshal(a.String()) }

// Interval is LOW:HIGH. Zero is auto.
type Interval [2]float64

func (i Interval) String() string { return fmt.Sprintf("%g:%g", i[0], i[1]) }

// Limits is LOW:HIGH, with an infinity for an end that is left out. Zero is auto.
type Limits [2]float64

// Unlimited is the value none of limits.
var Unlimited = Limits{math.Inf(-1), math.Inf(1)}

func (l Limits) String() string {
	end := func(x float64) string {
		if math.IsInf(x, 0) {
			return ""
		}
		return fmt.Sprint(x)
	}
	switch l {
	case Limits{}:
		return Auto
	case Unlimited:
		return None
	}
	return end(l[0]) + ":" + end(l[1])
}

// MarshalText makes the limits a string in JSON.
func (l Limits) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// Region is X,Y,WIDTH,HEIGHT. Zero is the whole slice.
type Region [4]int

// RegionOf returns the region of a rectangle.
func RegionOf(r image.Rectangle) Region { return Region{r.Min.X, r.Min.Y, r.Dx(), r.Dy()} }

// Rectangle returns the region's pixels.
func (r Region) Rectangle() image.Rectangle { return image.Rect(r[0], r[1], r[0]+r[2], r[1]+r[3]) }

// Patch is a [Region] of the detector. Zero is none.
type Patch Region

func (p Patch) String() string { return joined(p[:]) }

// Rectangle returns the patch's pixels.
func (p Patch) Rectangle() image.Rectangle { return Region(p).Rectangle() }

// MarshalJSON writes the four numbers, or null.
func (p Patch) MarshalJSON() ([]byte, error) {
	if p == (Patch{}) {
		return json.Marshal(nil)
	}
	return json.Marshal(Region(p))
}

// RingMethods are applied in turn. Nil is none.
type RingMethods []correct.RingMethod

func (m RingMethods) String() string { return cmp.Or(joined(m), None) }

// MarshalText makes the list one string in JSON.
func (m RingMethods) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// Curve is the coefficients of a polynomial from the second power on, unless Word stands in their place.
type Curve struct {
	Word  string
	Terms []float64
}

func (c Curve) String() string { return cmp.Or(c.Word, joined(c.Terms)) }

// MarshalText makes the curve one string in JSON.
func (c Curve) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// joined writes a list with commas.
func joined[T any](list []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ",")
}

// Part is the value of --shard.
type Part struct {
	output.Shard
	// Finish only checks and completes what the shards wrote.
	Finish bool
}

// Windows is VIEWS:STRIDE, the windows of a time series. Zero is none.
type Windows struct {
	Views, Stride int
	Auto          bool
}

func (w Windows) String() string {
	switch {
	case w.Auto:
		return Auto
	case w.Views == 0:
		return None
	}
	return fmt.Sprint(w.Views, ":", w.Stride)
}

// MarshalText makes the windows a string in JSON.
func (w Windows) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// Span is START:STOP:STEP. The user may give it before the length of its axis is known.
type Span struct {
	Start int
	Stop  int // -1 is the end of the axis
	Step  int
}

// Within returns the span with its end filled in, or an error if it reaches beyond
// an axis of length n. The zero Span is the whole axis. Noun names the axis's elements.
func (s Span) Within(n int, noun string) (Span, error) {
	if s == (Span{}) {
		return Span{Stop: n, Step: 1}, nil
	}
	if s.Stop < 0 {
		s.Stop = n
	}
	if s.Start >= n || s.Stop > n {
		return s, fmt.Errorf("the input has %d %s, numbered 0 to %d: stay within 0:%d", n, noun, n-1, n)
	}
	return s, nil
}

// Len returns the number of indices in a span whose end is filled in.
func (s Span) Len() int { return (s.Stop-s.Start-1)/s.Step + 1 }

// At returns the i-th index of the span.
func (s Span) At(i int) int { return s.Start + i*s.Step }

// Indices returns those of a span whose end is filled in.
func (s Span) Indices() []int {
	all := make([]int, s.Len())
	for i := range all {
		all[i] = s.At(i)
	}
	return all
}

func (s Span) String() string {
	text := strconv.Itoa(s.Start) + ":"
	if s.Stop > 0 {
		text += strconv.Itoa(s.Stop)
	}
	if s.Step > 1 {
		text += ":" + strconv.Itoa(s.Step)
	}
	return text
}

// MarshalText makes the span a string in JSON.
func (s Span) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Spans is a list of spans.
type Spans []Span

func (s Spans) String() string {
	parts := make([]string, len(s))
	for i, span := range s {
		parts[i] = span.String()
	}
	return strings.Join(parts, ",")
}

// MarshalText makes the list one string in JSON.
func (s Spans) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// SpansOf writes rising indices as --views and --air take them.
func SpansOf(indices []int) (spans Spans) {
	for len(indices) > 0 {
		n, step := subset.EvenRun(indices)
		if n == 2 && step > 1 {
			n, step = 1, 1
		}
		spans = append(spans, Span{Start: indices[0], Stop: indices[n-1] + 1, Step: step})
		indices = indices[n:]
	}
	return spans
}
