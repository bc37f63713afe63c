package geometry

import "math"

// Grid is the voxels of a volume of Height slices, each of Size rows and Size columns. Voxel (k, r, c) lies at
//
//	Origin + (Voxel * (c - (Size-1)/2), Voxel * ((Size-1)/2 - r), Spacing * (k - (Height-1)/2))
type Grid struct {
	Size, Height int
	// Voxel is the side of a slice's pixel, and Spacing the distance between slices.
	Voxel, Spacing float64
	Origin         Vector
}

// Point returns where a place in the volume lies.
func (g Grid) Point(slice, row, column float64) Vector {
	return g.Origin.Plus(Vector{
		float64(g.Voxel * (column - Middle(g.Size))), float64(g.Voxel * (Middle(g.Size) - row)), float64(g.Spacing * (slice - Middle(g.Height))),
	})
}

// Place is the inverse of Point.
func (g Grid) Place(p Vector) (slice, row, column float64) {
	p = p.Minus(g.Origin)
	return p[2]/g.Spacing + Middle(g.Height), Middle(g.Size) - p[1]/g.Voxel, p[0]/g.Voxel + Middle(g.Size)
}

// RowGrid returns the grid that has a slice for each detector row, and pixels as wide as a column's image at the axis.
func (s Setup) RowGrid(size int) Grid {
	g := Grid{Size: size, Height: s.Rows, Voxel: s.AtAxis(s.PixelWidth), Spacing: s.AtAxis(s.PixelHeight)}
	g.Origin[2] = -s.RowOffset * g.Spacing
	return g
}

// Between returns the slices from one z up to another.
func (g Grid) Between(low, high float64) Span {
	slice := func(z float64) int {
		place, _, _ := g.Place(Vector{2: z})
		return int(math.Ceil(min(max(place, 0), float64(g.Height))))
	}
	return Span{slice(low), slice(high)}
}
