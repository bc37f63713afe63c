package geometry

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
)

// Vector is a point or a direction, as (x, y, z).
type Vector [3]float64

// Plus returns v + w.
func (v Vector) Plus(w Vector) Vector { return Vector{v[0] + w[0], v[1] + w[1], v[2] + w[2]} }

// Minus returns v - w.
func (v Vector) Minus(w Vector) Vector { return Vector{v[0] - w[0], v[1] - w[1], v[2] - w[2]} }

// Times returns v multiplied by a factor.
func (v Vector) Times(factor float64) Vector {
	return Vector{float64(v[0] * factor), float64(v[1] * factor), float64(v[2] * factor)}
}

// Dot returns the scalar product.
func (v Vector) Dot(w Vector) float64 {
	return float64(v[0]*w[0]) + float64(v[1]*w[1]) + float64(v[2]*w[2])
}

// Cross returns the vector product.
func (v Vector) Cross(w Vector) Vector {
	return Vector{
		float64(v[1]*w[2]) - float64(v[2]*w[1]), float64(v[2]*w[0]) - float64(v[0]*w[2]), float64(v[0]*w[1]) - float64(v[1]*w[0]),
	}
}

// Length returns the Euclidean norm.
func (v Vector) Length() float64 { return math.Sqrt(v.Dot(v)) }

// Unit returns v with the length 1.
func (v Vector) Unit() Vector { return v.Times(1 / v.Length()) }

// Without returns the part of v that is square to a unit vector.
func (v Vector) Without(unit Vector) Vector { return v.Minus(unit.Times(v.Dot(unit))) }

// turn turns p towards q, which is square to it.
func turn(p, q Vector, angle float64) (Vector, Vector) {
	if angle == 0 {
		return p, q
	}
	sin, cos := exact.Sincos(angle)
	return p.Times(cos).Plus(q.Times(sin)), q.Times(cos).Minus(p.Times(sin))
}

// azimuth is math.Atan2.
func azimuth(y, x float64) float64 {
	switch {
	case math.Abs(y) > math.Abs(x):
		return math.Copysign(math.Pi/2, y) - exact.Atan(x/y)
	case x < 0:
		return exact.Atan(y/x) + math.Copysign(math.Pi, y)
	case x == 0:
		return 0
	}
	return exact.Atan(y / x)
}

// Affine is the function that takes a point p to Slope . p + Offset.
type Affine struct {
	Slope  Vector
	Offset float64
}

// Along returns the function that has that slope, and is 0 at a point.
func Along(slope, zero Vector) Affine { return Affine{slope, -slope.Dot(zero)} }

// At returns the function's value.
func (a Affine) At(p Vector) float64 { return a.Slope.Dot(p) + a.Offset }

// Times returns the function multiplied by a factor.
func (a Affine) Times(factor float64) Affine {
	return Affine{a.Slope.Times(factor), float64(a.Offset * factor)}
}

// Plus returns the sum of two functions.
func (a Affine) Plus(b Affine) Affine { return Affine{a.Slope.Plus(b.Slope), a.Offset + b.Offset} }

// Span is the columns, rows, views or slices from From up to but without To.
type Span struct{ From, To int }

// Len returns their number.
func (s Span) Len() int { return s.To - s.From }

// Shift returns the span moved by that many places.
func (s Span) Shift(by int) Span { return Span{s.From + by, s.To + by} }

// Intersect returns the places that are in both spans.
func (s Span) Intersect(other Span) Span {
	from := max(s.From, other.From)
	return Span{from, max(from, min(s.To, other.To))}
}

// Hull returns the shortest span that holds both. An empty span does not count.
func (s Span) Hull(other Span) Span {
	switch {
	case other.Len() <= 0:
		return s
	case s.Len() <= 0:
		return other
	}
	return Span{min(s.From, other.From), max(s.To, other.To)}
}

// Middle returns the middle of that many pixels, whose first has its centre at 0.
func Middle(pixels int) float64 { return float64(float64(pixels-1) / 2) }
