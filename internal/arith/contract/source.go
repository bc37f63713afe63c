package contract

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/hierarchy"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// Headroom scales the lines of a divergent beam down while they are filtered, so
// that no valid sample grows into an invalid one.
const Headroom = 16

// SourceSpec is what the tables of a fan or cone beam are made from.
type SourceSpec struct {
	// Distance is that from the source to the axis, in voxels.
	Distance float64
	Cone     bool
	// Rows is a cone beam's detector's height, and CenterRow the row that the
	// source's plane meets.
	Rows      int
	CenterRow float64
}

// Source holds the tables of a fan or cone beam. Their samples stay float32, and
// are summed a vector.Group of views at a time.
type Source struct {
	SourceSpec
	Groups []vector.Fan
	// Across has the Center, Low and High that every group's taps use. Its columns
	// count from one before the padded row, so that none is negative.
	Across vector.Axis
	center float64
	radius float64 // of the region's unmasked pixels
}

func newSource(t *Tables, s Spec) *Source {
	source := &Source{SourceSpec: *s.Source, center: s.Center, radius: t.Reach(s.Region)}
	d := source.Distance
	source.Across.Center = float32(s.Center + float64(t.Left+1))
	if t.General == nil {
		source.Groups = make([]vector.Fan, (len(s.Angles)+vector.Group-1)/vector.Group)
		for v, angle := range s.Angles {
			sin, cos := exact.Sincos(angle)
			fan, i := &source.Groups[v/vector.Group], v%vector.Group
			fan.Cos[i], fan.Sin[i] = float32(cos), float32(sin)
			fan.NearCos[i], fan.NearSin[i] = float32(cos/d), float32(sin/d)
			fan.Weight[i], fan.Center[i] = float32(Headroom*s.Weights[v]*s.Gain), source.Across.Center
		}
	}
	if s.Hierarchical {
		t.Hierarchy = hierarchy.New(source.hierarchySpec(t, s))
	}
	t.Live = Span{From: -t.Left, To: t.FFT.Len() - t.Left}
	if t.General != nil {
		column := func(at float64) int { return int(math.Floor(min(max(at, -1<<30), 1<<30))) }
		t.Used = t.widened(Span{From: column(t.General.Columns[0]) - 1, To: column(t.General.Columns[1]) + 3}, 0)
		t.Used = Span{From: min(t.Used.From, t.Live.To-1), To: max(t.Used.To, t.Live.From+1)}.Intersect(t.Live)
	} else {
		// The ray that grazes a circle meets the plane of the axis outside it.
		t.Used = t.widened(around(s.Center, source.radius*d/math.Sqrt((d-source.radius)*(d+source.radius))), 0).Intersect(t.Live)
	}
	source.Across.Low, source.Across.High = float32(t.Used.From+t.Left), float32(t.Used.To+t.Left+1)
	return source
}

// hierarchySpec gives the hierarchical method the views of any kernel, as the general backprojector would have them.
func (s *Source) hierarchySpec(t *Tables, spec Spec) hierarchy.Spec {
	h := hierarchy.Spec{Angles: spec.Angles, Size: t.Size, Masked: t.Masked}
	if t.General != nil {
		h.Views, h.Middle, h.Slices = t.General.Views, t.General.Middle(), t.General.Grid.Height
		return h
	}
	view := general.View{Principal: [2]float32{s.Across.Center, 0}, Slices: [2]int32{0, math.MaxInt32}}
	if s.Cone {
		h.Middle, h.Slices, view.Down[2], view.Principal[1] = s.Down().Center, s.Rows, 1, s.Down().Center
	}
	for v := range spec.Angles {
		fan, i := &s.Groups[v/vector.Group], v%vector.Group
		view.Across, view.Depth = general.Affine{fan.Cos[i], fan.Sin[i]}, general.Affine{-fan.NearSin[i], fan.NearCos[i], 0, 1}
		view.Weight = fan.Weight[i]
		h.Views = append(h.Views, view)
	}
	return h
}

// widened adds to some columns or rows those that the hierarchical method reads beside them.
func (t *Tables) widened(s Span, axis int) Span {
	if t.Hierarchy == nil {
		return s
	}
	return Span{From: s.From - t.Hierarchy.Margin[axis], To: s.To + t.Hierarchy.Margin[axis]}
}

// SourceColumns returns the number of columns that a divergent beam's kernels
// read: the used ones, with a zero before them and two after.
func (t *Tables) SourceColumns() int { return t.Used.Len() + 3 }

// HeldColumns returns those columns, as positions count them.
func (t *Tables) HeldColumns() Span { return Span{To: t.SourceColumns()}.Shift(t.Used.From + t.Left) }

// Plane describes some rows of a filtered view to the general backprojector.
func (t *Tables) Plane(rows Span) general.Plane { return general.NewPlane(t.HeldColumns(), rows) }

// Coordinate returns the x of a slice's column i, which is also the -y of its row i.
func (t *Tables) Coordinate(i int) float32 { return float32(2*i-(t.Size-1)) / 2 }

// Magnification returns the most that a voxel at that radius is magnified, over one on the axis.
func (s *Source) Magnification(radius float64) float64 { return s.Distance / (s.Distance - radius) }

// Down returns the Center, Low and High of a cone beam's rows.
func (s *Source) Down() vector.Axis {
	return vector.Axis{Center: float32(s.CenterRow), High: float32(s.Rows - 1)}
}

// Height returns a slice's distance from the source's plane.
func (s *Source) Height(slice int) float32 { return float32(slice) - float32(s.CenterRow) }

// IsCone reports whether the kernel makes slices of other rows than their own.
func (t *Tables) IsCone() bool { return t.Source != nil && t.Source.Cone }

// Rows returns the rows that the kernel makes some slices of. They are those of Rebin's result, if there is one.
func (t *Tables) Rows(slices Span) Span {
	if !t.IsCone() || slices.Len() <= 0 {
		return slices
	}
	return t.widened(t.directRows(slices), 1).Intersect(Span{To: t.Source.Rows})
}

func (t *Tables) directRows(slices Span) Span {
	if t.General != nil {
		return t.General.Rows.Of(slices)
	}
	s := t.Source
	least, most := s.Magnification(-s.radius), s.Magnification(s.radius)
	low, high := float64(slices.From)-s.CenterRow, float64(slices.To-1)-s.CenterRow
	low, high = min(low*least, low*most), max(high*least, high*most)
	// The kernels' float32 arithmetic is good to a few parts in 1e7 of the depth.
	slack := 0.01 + float64(1e-6*most*(max(-low, high)+math.Abs(s.CenterRow)))
	row := func(v float64) int { return int(min(max(s.CenterRow+v, 0), float64(s.Rows-1))) }
	return Span{From: row(low - slack), To: min(row(high+slack)+2, s.Rows)}
}

// MostRows returns the most detector rows that any count consecutive slices are made of.
func (t *Tables) MostRows(count int) (most int) {
	if !t.IsCone() {
		return count
	}
	if t.General != nil {
		return min(t.widened(Span{To: t.General.Rows.Most(count)}, 1).Len(), t.Source.Rows)
	}
	for first := range max(1, t.Source.Rows-count+1) {
		most = max(most, t.Rows(Span{From: first, To: min(first+count, t.Source.Rows)}).Len())
	}
	return most
}

// Cosines returns the cosine of each ray's angle with the central one, for some
// rows of the detector, as a table for ViewRow. It is nil for a parallel beam, and if Rebin weights the rays.
func (t *Tables) Cosines(rows Span) []float32 {
	s := t.Source
	if s == nil || t.General != nil {
		return nil
	}
	if !s.Cone {
		rows = Span{To: 1}
	}
	cosines := make([]float32, 0, rows.Len()*t.Columns)
	for row := rows.From; row < rows.To; row++ {
		square := float64(s.Distance * s.Distance)
		if v := float64(row) - s.CenterRow; s.Cone {
			square += float64(v * v)
		}
		for k := range t.Columns {
			u := float64(k) - s.center
			cosines = append(cosines, float32(s.Distance/Headroom/math.Sqrt(square+float64(u*u))))
		}
	}
	return cosines
}
