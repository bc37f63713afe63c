// Package rays holds the geometry and the inner loops of the projector, which is Joseph's: a ray crosses the rows
// of a slice, or its columns if it runs more along the rows, and takes a linear interpolation from each.
// Backprojection gives each ray back with the very same weights.
package rays

//go:generate go run -C ../asmgen -tags purego . ../rays

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

const (
	// PositionBits is the number of fraction bits in a position, of which the first eight give the weights.
	PositionBits = 16
	// MaxSide keeps every position within 32 bits.
	MaxSide = 16000
	// MaxViews lets one thread of a GPU sum them all. Mesa's llvmpipe ends its loops after 65,535 turns.
	MaxViews = 60000
	// Clearance is the share of the source's distance that a volume may reach. It bounds the rays through a voxel.
	Clearance = 0.9
	// Slack is more than a rounded position is ever off, in pixels.
	Slack = 0.25
)

// The halves of the rays, by the lines of the slice that they cross.
const (
	Rows = iota
	Columns
	missing // the ray does not meet the volume
)

// Spec is what the tables are made from.
type Spec struct {
	Angles  []float64
	Columns int
	Center  float64
	// Side is that of the volume's slices. If they are Round, only the circle that fits them is projected.
	Side  int
	Round bool
	// Fourier has a parallel beam's lines summed by Fourier transforms.
	Fourier bool
	// Distance is that from the source to the axis in voxels, or 0 for a parallel beam.
	Distance float64
	// Rows is the height of a cone beam's detector, or else 0, and CenterRow the row that the source's plane meets.
	Rows      int
	CenterRow float64
	// Tall gives a cone's volume every slice that a ray meets, and not only those with the numbers of the rows.
	Tall bool

	// Poses is nil unless the projector is the general one, whose volume is Grid. It has whole vectors of
	// slices, and the plan's start at First. Rows is then the detector's height, whatever the beam.
	Poses *geometry.Trajectory
	Grid  geometry.Grid
	First int
}

// radius returns how far from the axis a ray can be while it takes from the volume.
func (s *Spec) radius() float64 {
	if s.Round {
		return float64(float64(s.Side)/2) + 1
	}
	return float64(s.Side)/math.Sqrt2 + 1
}

// Check returns an error if the volume cannot be projected.
func (s *Spec) Check() error {
	switch {
	case s.Side > MaxSide:
		return fmt.Errorf("slices of %d pixels a side are too wide to project, the most being %d: bin them", s.Side, MaxSide)
	case len(s.Angles) > MaxViews:
		return fmt.Errorf("%d views are too many to project, the most being %d: use fewer of them", len(s.Angles), MaxViews)
	case s.Poses != nil:
		return general.CheckProjector(s.Poses, s.Grid, s.Round)
	case s.Distance > 0 && s.radius() > Clearance*s.Distance:
		return fmt.Errorf("the volume is too near the source to project: its radius is %.0f voxels, and the source is "+
			"%.4g from the axis; check the distances and the pixel size, or make the size smaller", s.radius(), s.Distance)
	}
	return nil
}

// Nearest returns the least depth in the volume: the distance from the source along the central ray, over the axis's.
func (s *Spec) Nearest() float64 { return 1 - s.radius()/s.Distance }

// Slices returns the height of a cone's volume, and its slice that has the number of row 0.
// It has room to fill the last vector, as Height has.
func (s *Spec) Slices() (count, first int) {
	if s.Poses != nil {
		return s.Grid.Height, s.First
	}
	count = s.Rows
	if s.Tall {
		beyond := func(rows float64) int { return 2 + int(math.Ceil(max(rows, 0)*(1-s.Nearest()))) }
		first = beyond(s.CenterRow)
		count += first + beyond(float64(s.Rows-1)-s.CenterRow)
	}
	return wholeVectors(count), first
}

// Shapes returns those of a volume, as (row, column, slice), and of its views, as (view, column, row).
// They hold as many of count slices as can be projected together, which for a cone is all.
func (s *Spec) Shapes(count int) (volume, views [3]int) {
	slices, rows := Lanes[LanesFor(count)], Lanes[LanesFor(count)]
	if s.Fourier { // one slice is work enough for any device
		slices, rows = 1, 1
	}
	if s.Rows > 0 {
		slices, _ = s.Slices()
		rows = s.Height()
	}
	return [3]int{s.Side, s.Side, slices}, [3]int{len(s.Angles), s.Columns, rows}
}

// Height returns the rows that are stored of a cone's views. Those beyond the detector are zero.
func (s *Spec) Height() int { return wholeVectors(s.Rows) }

func wholeVectors(n int) int { return (n + vector.Lanes - 1) &^ (vector.Lanes - 1) }

// Bytes returns the size of the tables.
func (s *Spec) Bytes() int64 {
	rays := int64(len(s.Angles)) * int64(s.Columns)
	if s.Poses != nil {
		return int64(unsafe.Sizeof(general.Column{})) * rays
	}
	if s.Fourier {
		return 128*int64(len(s.Angles)) + 64*int64(s.Side)
	}
	if s.Distance == 0 {
		return int64(len(s.Angles)) * int64(8*s.Side+96)
	}
	if s.Rows > 0 {
		return 24*rays + 4*int64(s.Columns*s.Height())
	}
	return 16 * rays
}

// Ray crosses line i at Origin + i*Slope.
type Ray struct {
	Origin, Slope int32
	// Length is its path from one line to the next.
	Length float32
	Half   int32
}

// Sheaf is a run of one view's rays that are all of one half.
type Sheaf struct {
	View, From, To int32
	// Cos and Sin are the view's.
	Cos, Sin float32
}

// Tables are all that backends read. Nothing may change them.
type Tables struct {
	Spec
	// General is that of Poses, which has no other table but Inside.
	General *general.Projector
	// Shear is a parallel beam's, which has neither rays nor sheaves.
	Shear   *Shear
	Rays    []Ray      // (view, column)
	Sheaves [2][]Sheaf // of each half, by rising view and column
	// Inside has the places on each line that are projected, from and up to.
	Inside [][2]int32
	// Depths has each ray's depth at line 0 and its growth from line to line, and Obliquity is by how much
	// each row lengthens a column's ray, in (column, row) order. Only a cone has them.
	Depths    [][2]float32
	Obliquity []float32
}

// New computes the tables of a spec that has been checked, with the same bits on every architecture.
func New(s Spec) *Tables {
	t := &Tables{Spec: s, Inside: make([][2]int32, s.Side)}
	for line := range t.Inside {
		from := 0
		if apart := 2*line - (s.Side - 1); s.Round {
			from = (s.Side - int(math.Sqrt(float64(s.Side*s.Side-apart*apart)))) / 2
		}
		t.Inside[line] = [2]int32{int32(from), int32(s.Side - from)}
	}
	if s.Poses != nil {
		t.General = general.NewProjector(s.Poses, s.Grid)
		return t
	}
	if s.Distance == 0 {
		t.Shear = newShear(&s)
		return t
	}
	t.Rays = make([]Ray, len(s.Angles)*s.Columns)
	if s.Rows > 0 {
		t.Depths, t.Obliquity = make([][2]float32, len(t.Rays)), obliquity(&s)
	}
	for view, angle := range s.Angles {
		sin, cos := exact.Sincos(angle)
		last := int32(missing)
		for column := range s.Columns {
			ray, depth := s.aim(float64(column)-s.Center, sin, cos)
			t.Rays[view*s.Columns+column] = ray
			if s.Rows > 0 {
				t.Depths[view*s.Columns+column] = depth
			}
			if ray.Half != missing {
				sheaves := &t.Sheaves[ray.Half]
				if ray.Half != last {
					*sheaves = append(*sheaves, Sheaf{int32(view), int32(column), 0, float32(cos), float32(sin)})
				}
				(*sheaves)[len(*sheaves)-1].To = int32(column + 1)
			}
			last = ray.Half
		}
	}
	return t
}

// SheavesOf returns the sheaves of the marked views, or of all for nil.
func (t *Tables) SheavesOf(views []bool) [2][]Sheaf {
	sheaves := t.Sheaves
	for half := 0; half < len(sheaves) && views != nil; half++ {
		sheaves[half] = slices.DeleteFunc(slices.Clone(sheaves[half]), func(s Sheaf) bool { return !views[s.View] })
	}
	return sheaves
}

// aim returns the ray that ends u columns from the center, and its depths.
func (s *Spec) aim(u, sin, cos float64) (Ray, [2]float32) {
	// It goes through a point on the axis's plane in a direction, both as (line, place) from the slice's middle.
	lean := u / s.Distance
	point := [2]float64{float64(-u * sin), float64(u * cos)}
	way := [2]float64{-cos - float64(lean*sin), float64(lean*cos) - sin}
	speed := math.Sqrt(1 + float64(lean*lean))
	if math.Abs(u) > speed*s.radius() {
		return Ray{Half: missing}, [2]float32{}
	}
	half := Rows
	if math.Abs(way[1]) > math.Abs(way[0]) {
		half, point, way = Columns, [2]float64{point[1], point[0]}, [2]float64{way[1], way[0]}
	}
	fixed := func(x float64) int32 { return int32(math.Round(math.Ldexp(x, PositionBits))) }
	middle, slope, line := float64(float64(s.Side-1)/2), way[1]/way[0], s.Side/2
	// The position is right on the middle line. It has half of 1/256 more, so that dropping low bits rounds to nearest.
	there := middle + point[1] + float64((float64(line)-middle-point[0])*slope)
	ray := Ray{
		Origin: fixed(there) - int32(line)*fixed(slope) + 1<<(PositionBits-9), Slope: fixed(slope),
		Length: float32(speed / math.Abs(way[0])), Half: int32(half),
	}
	growth := 1 / s.Distance / way[0]
	return ray, [2]float32{float32(1 - float64((middle+point[0])*growth)), float32(growth)}
}

func obliquity(s *Spec) []float32 {
	factors := make([]float32, s.Columns*s.Height())
	for column := range s.Columns {
		u := float64(column) - s.Center
		for row := range s.Rows {
			v := float64(row) - s.CenterRow
			factors[column*s.Height()+row] = float32(math.Sqrt(1 + float64(v*v)/(float64(s.Distance*s.Distance)+float64(u*u))))
		}
	}
	return factors
}

// Through returns a run of a sheaf's rays that has all which cross the first or the last of some lines between
// two places, or pass between. Its twin in shaders/glsl/back.comp need not give the same run.
func (t *Tables) Through(s Sheaf, half int, lines, places [2]int) (from, to int) {
	middle, cos, sin, near := float64(float64(t.Side-1)/2), float64(s.Cos), float64(s.Sin), 1/t.Distance
	low, high := math.Inf(1), math.Inf(-1)
	for corner := range 4 {
		right := float64(places[corner%2]) + float64(Slack*float64(corner%2*2-1)) - middle
		down := float64(lines[corner/2]) - middle
		if half == Columns {
			right, down = down, right
		}
		depth := 1 - float64((float64(down*cos)+float64(right*sin))*near)
		if depth < (1-Clearance)/2 {
			return int(s.From), int(s.To)
		}
		column := t.Center + (float64(right*cos)-float64(down*sin))/depth
		low, high = min(low, column), max(high, column)
	}
	from = min(max(int(math.Ceil(low)), int(s.From)), int(s.To))
	return from, max(from, min(int(math.Floor(high))+1, int(s.To)))
}
