package recon

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// referenceRebinned returns some views of the rows that the kernel makes a slice of. It rebins as the backends do, in float32.
func referenceRebinned(ctx context.Context, plan *Plan, scan Scan, views contract.Span, slice int) (rows [][][]float64, stats Stats, err error) {
	t, own := contract.Of(plan), contract.Span{From: slice, To: slice + 1}
	around := t.Around(views)
	held, first, err := scan.Holding(ctx, around)
	if err != nil {
		return nil, stats, err
	}
	_, read := t.Footprint(own)
	countedViews, countedRows := t.Counted(own)
	countedViews = countedViews.Intersect(views)
	measured := map[int][][]float64{}
	for row := read.From; row < read.To; row++ {
		measured[row], _ = referenceLines(held, row-scan.FirstRow, around.Shift(-first))
		if row >= countedRows.From && row < countedRows.To {
			_, repairs := referenceLines(held, row-scan.FirstRow, countedViews.Shift(-first))
			stats.Add(repairs)
		}
	}
	made := t.Rows(own)
	rows = make([][][]float64, made.Len())
	for view := views.From; view < views.To; view++ {
		frame := make([]float32, made.Len()*t.Columns)
		place := func(row int) []float32 { return frame[(row-made.From)*t.Columns:][:t.Columns] }
		t.Rebin.Make(place, view, made, func(view int, _ geometry.Span) func(row int) []float32 {
			return func(row int) []float32 { return referenceConverted[float32](measured[row][view-around.From]) }
		})
		for i := range rows {
			rows[i] = append(rows[i], referenceConverted[float64](place(made.From+i)))
		}
	}
	return rows, stats, nil
}

func referenceConverted[To, From float32 | float64](line []From) []To {
	converted := make([]To, len(line))
	for k, sample := range line {
		converted[k] = To(sample)
	}
	return converted
}

// backprojectPosed is backprojectCone for any poses.
func (r Reference) backprojectPosed(ctx context.Context, pixels []float64, plan *Plan, filtered [][][]float64, firstView, firstRow, slice int) error {
	tables, s := contract.Of(plan), plan.inner
	t := tables.General.Trajectory
	return parallel.For(ctx, r.Threads, s.Region.Dy(), func(_, i int) error {
		inside := tables.Inside(s.Region.Min.Y + i).Intersect(contract.Span{From: s.Region.Min.X, To: s.Region.Max.X})
		for v := range filtered[0] {
			if own := tables.General.Views[firstView+v].Slices; slice < int(own[0]) || slice >= int(own[1]) {
				continue
			}
			view, shares := t.View(firstView+v), general.Helix{}
			if plan.shares != nil {
				shares = plan.shares(firstView + v)
			}
			for column := inside.From; column < inside.To; column++ {
				point := plan.grid.Point(float64(slice), float64(s.Region.Min.Y+i), float64(column))
				across, down := view.Project(point)
				depth := view.Depth.At(point) / t.AtAxis(1)
				weight := tables.General.Weights[firstView+v] * plan.VoxelSize() / depth / depth
				if plan.shares != nil {
					weight *= referenceShare(shares, tables.General.HalfTurns, point, depth)
				}
				row, fraction := math.Modf(min(max(down-float64(firstRow), 0), float64(len(filtered)-1)))
				value := interpolate(filtered[int(row)][v], across+float64(tables.Left))
				if fraction > 0 {
					value += fraction * (interpolate(filtered[int(row)+1][v], across+float64(tables.Left)) - value)
				}
				pixels[i*s.Region.Dx()+column-s.Region.Min.X] += weight * value
			}
		}
		return nil
	})
}

// referenceShare returns a view's share of a voxel of a helix. Differentiated views count by one power of the depth less.
func referenceShare(h general.Helix, halfTurns bool, point geometry.Vector, depth float64) float64 {
	factor := 1.0
	if halfTurns {
		tangent := h.Tangent.At(point) / depth
		chord := depth * (1 + tangent*tangent)
		h.Behind, h.Ahead, factor = -chord*(math.Pi/2+math.Atan(tangent)), chord*(math.Pi/2-math.Atan(tangent)), depth
	}
	return factor * h.Share(point)
}
