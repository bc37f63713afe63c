package metal

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
)

// Bridge fills the shadow of some metal in the views of a trajectory.
type Bridge struct {
	Trajectory *geometry.Trajectory
	Metal      *Voxels
	// Prior has no values if straight lines are to do.
	Prior Volume
}

// sight is one view, in which the rows may each have a plane of their own.
type sight struct {
	geometry.View
	*geometry.Trajectory
	planar bool
}

func (s *sight) project(p geometry.Vector) (column, row float64) {
	if !s.planar {
		return s.Project(p)
	}
	column, _ = s.Project(geometry.Vector{p[0], p[1]})
	return column, s.CenterRow() + p[2]/s.AtAxis(s.PixelHeight)
}

func (s *sight) ray(column, row int) (point, direction geometry.Vector) {
	point, direction = s.Ray(float64(column), float64(row))
	if s.planar {
		point[2], direction[2] = (float64(row)-s.CenterRow())*s.AtAxis(s.PixelHeight), 0
	}
	return point, direction
}

// pixels returns the columns and rows that see the hull of some points, or pass it within some distances across and along the axis.
func (s *sight) pixels(reach [2]float64, points ...geometry.Vector) (spans [2]geometry.Span) {
	low, high, scale := [2]float64{math.Inf(1), math.Inf(1)}, [2]float64{math.Inf(-1), math.Inf(-1)}, 0.0
	for _, p := range points {
		column, row := s.project(p)
		low, high = [2]float64{min(low[0], column), min(low[1], row)}, [2]float64{max(high[0], column), max(high[1], row)}
		scale = max(scale, 1/s.Depth.At(p))
	}
	sizes := [2]float64{float64(reach[0] * scale / s.PixelWidth), float64(reach[1] * scale / s.PixelHeight)}
	if s.planar {
		sizes[1] = 0.25
	}
	for i, n := range [2]float64{float64(s.Columns), float64(s.Rows)} {
		spans[i] = geometry.Span{From: int(min(max(math.Ceil(low[i]-sizes[i]), 0), n)), To: int(max(min(math.Floor(high[i]+sizes[i])+1, n), 0))}
	}
	return spans
}

// Apply bridges the lines of one view, whose rows rise. It returns how many samples it replaced.
func (b Bridge) Apply(view int, rows []int, line func(i int) []float32) (count int) {
	const margin = 1.5 // voxels from a middle, since a threshold leaves out the metal's edge
	t, m := b.Trajectory, b.Metal
	s := &sight{View: t.View(view), Trajectory: t, planar: t.PlanarRows()}
	reach, shadows, beyond := [2]float64{margin * m.Voxel, margin * m.Spacing}, make([][]bool, len(rows)), 0
	if !s.planar { // steep rays leave the grid, where its end slices stand in
		beyond = m.Height/4 + 2
	}
	among := func(span geometry.Span) (from, to int) {
		from, _ = slices.BinarySearch(rows, span.From)
		to, _ = slices.BinarySearch(rows, span.To)
		return from, to
	}
	for k := -beyond; k < m.Height+beyond; k++ {
		slice := min(max(k, 0), m.Height-1)
		at := func(row, column int) geometry.Vector { return m.Point(float64(k), float64(row), float64(column)) }
		box := m.bounds[slice].Inset(-1)
		if m.runs[slice] == nil {
			continue
		}
		// A curved detector bends the box's edges, by less than the further reach.
		corners := s.pixels([2]float64{0, reach[1] + float64(reach[1])}, at(box.Min.Y, box.Min.X), at(box.Min.Y, box.Max.X), at(box.Max.Y, box.Min.X), at(box.Max.Y, box.Max.X))
		if from, to := among(corners[1]); from >= to && !t.Curved {
			continue
		}
		for _, r := range m.runs[slice] {
			shaded := s.pixels(reach, at(int(r.row), int(r.column)), at(int(r.row), int(r.column+r.length-1)))
			for i, end := among(shaded[1]); i < end; i++ {
				if shadows[i] == nil {
					shadows[i] = make([]bool, t.Columns)
				}
				for column := shaded[0].From; column < shaded[0].To; column++ {
					shadows[i][column] = true
				}
			}
		}
	}
	for i, shadow := range shadows {
		for from := 0; from < len(shadow); from++ {
			to := from
			for to < len(shadow) && shadow[to] {
				to++
			}
			if to > from {
				b.fill(s, rows[i], line(i), shadow, geometry.Span{From: from, To: to})
				count, from = count+to-from, to
			}
		}
	}
	return count
}

// fill bridges one gap of a line.
func (b Bridge) fill(s *sight, row int, line []float32, shadow []bool, gap geometry.Span) {
	const abutment = 3 // samples on each side, whose noise is averaged
	prior := b.projection(s, row, gap.From-abutment, gap.To+abutment)
	var levels, places []float64
	for _, side := range [2][2]int{{gap.From - 1, -1}, {gap.To, 1}} {
		var level, place, n float64
		for column := side[0]; column >= 0 && column < len(line) && !shadow[column] && n < abutment; column += side[1] {
			level, place, n = level+(float64(line[column])-prior(column)), place+float64(column), n+1
		}
		if n > 0 {
			levels, places = append(levels, level/n), append(places, place/n)
		}
	}
	level, slope, place := 0.0, 0.0, 0.0
	if levels != nil {
		level, place = levels[0], places[0]
	} else if b.Prior.Values == nil { // nothing is known of this line
		return
	}
	if len(levels) == 2 {
		slope = (levels[1] - levels[0]) / (places[1] - places[0])
	}
	for column := gap.From; column < gap.To; column++ {
		line[column] = float32(prior(column) + level + float64(slope*(float64(column)-place)))
	}
}

// projection returns the prior's in some columns of a row. It casts two rays through each voxel, and interpolates between them.
func (b Bridge) projection(s *sight, row, from, to int) func(column int) float64 {
	if b.Prior.Values == nil {
		return func(int) float64 { return 0 }
	}
	step := max(1, int(b.Prior.Voxel/s.AtAxis(s.PixelWidth)/2))
	var cast []float64
	for column := from; column < to+step; column += step {
		cast = append(cast, b.Prior.integral(s.ray(column, row)))
	}
	return func(column int) float64 {
		i := (column - from) / step
		return cast[i] + float64(float64((column-from)%step)/float64(step)*(cast[min(i+1, len(cast)-1)]-cast[i]))
	}
}
