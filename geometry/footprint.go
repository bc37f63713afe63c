package geometry

import (
	"image"
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
)

// Footprint has, for each slice of a grid, the views or the detector rows that it is made from.
type Footprint []Span

// NewFootprint returns the footprint of n slices among that many rows. Reach gives the least and the largest row that
// a slice interpolates at, and is asked for a few slices only: each bound must be nearly straight, or bend outwards.
func NewFootprint(n, rows int, reach func(slice int) (low, high float64)) Footprint {
	const knots, slack = 32, 0.25
	f, step := make(Footprint, n), (n+knots-1)/knots
	row := func(at float64) int { return int(min(max(at, 0), float64(rows-1))) }
	low, high := reach(0)
	for from := 0; from < n; from += step {
		to := min(from+step, n-1)
		nextLow, nextHigh := reach(to)
		for slice := from; slice <= to; slice++ {
			share := float64(slice-from) / float64(max(to-from, 1))
			f[slice] = Span{row(low + float64(share*(nextLow-low)) - slack), min(row(high+float64(share*(nextHigh-high))+slack)+2, rows)}
		}
		low, high = nextLow, nextHigh
	}
	return f
}

// Of returns what some slices are made from together.
func (f Footprint) Of(slices Span) (hull Span) {
	for _, own := range f[slices.From:slices.To] {
		hull = hull.Hull(own)
	}
	return hull
}

// Most returns the most that any count consecutive slices are made from.
func (f Footprint) Most(count int) (most int) {
	all := f.Of(Span{To: len(f)}).Len()
	for first := 0; most < all && (first == 0 || first+count <= len(f)); first++ {
		most = max(most, f.Of(Span{first, min(first+count, len(f))}).Len())
	}
	return most
}

// Shares divides all that the slices are made from among them, so that each gets about the middle of its own.
// It widens a slice's footprint if that lacks its share.
func (f Footprint) Shares() Footprint {
	all, shares := f.Of(Span{To: len(f)}), make(Footprint, len(f))
	var lean float64 // positive if the footprint rises with the slices
	for slice, own := range f {
		lean += float64(float64(2*slice-len(f)+1) * float64(own.From+own.To-all.From-all.To))
	}
	from := all.From
	for i := range f {
		slice := i
		if lean < 0 {
			slice = len(f) - 1 - i
		}
		to := max(from, (f[slice].From+f[slice].To)/2)
		if f[slice].To == all.To && (lean == 0 || f[slice].From > all.From) || i == len(f)-1 {
			to = all.To
		}
		shares[slice], f[slice], from = Span{from, to}, f[slice].Hull(Span{from, to}), to
	}
	return shares
}

// Outline returns the corners of a convex polygon that holds the pixels of a region of slice 0.
// If round is set, only those within the circle that fits the slice count.
func (g Grid) Outline(region image.Rectangle, round bool) []Vector {
	const sides = 16
	left, right, top, bottom := float64(region.Min.X), float64(region.Max.X-1), float64(region.Min.Y), float64(region.Max.Y-1)
	corners := []Vector{g.Point(0, top, left), g.Point(0, top, right), g.Point(0, bottom, right), g.Point(0, bottom, left)}
	for side := 0; round && side < sides; side++ {
		sin, cos := exact.SincosTurns(float64(side) / sides)
		beyond := Along(Vector{cos, sin, 0}, g.Origin)
		beyond.Offset -= float64(g.Voxel * float64(g.Size) / 2)
		var kept []Vector
		for i, p := range corners {
			q := corners[(i+1)%len(corners)]
			if beyond.At(p) <= 0 {
				kept = append(kept, p)
			}
			if (beyond.At(p) <= 0) != (beyond.At(q) <= 0) {
				kept = append(kept, p.Plus(q.Minus(p).Times(beyond.At(p)/(beyond.At(p)-beyond.At(q)))))
			}
		}
		corners = kept
	}
	if corners == nil { // the mask hides all of it
		return []Vector{g.Point(0, Middle(g.Size), Middle(g.Size))}
	}
	return corners
}

// Window returns the heights along the axis, above the point of [Trajectory.Bench], that the middles
// of the detector's four edges see there in a view, as the least and the largest.
func (t *Trajectory) Window(view int) (low, high float64) {
	v, low, high := t.View(view), math.Inf(1), math.Inf(-1)
	for _, edge := range v.Edges() {
		height := t.HeightSeen(view, &v, edge)
		low, high = min(low, height), max(high, height)
	}
	return low, high
}

// HeightSeen returns how far above the point of [Trajectory.Bench] the ray of a (column, row) passes the axis.
func (t *Trajectory) HeightSeen(view int, v *View, pixel [2]float64) float64 {
	point, _, b := t.Bench(view)
	end, direction := v.Ray(pixel[0], pixel[1])
	end = end.Minus(point)
	return end.Minus(direction.Times(end.Dot(b) / direction.Dot(b))).Dot(t.frame.z)
}
