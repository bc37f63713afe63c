package overlap

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// Sideways returns how far each circle's axis stands from the first's along x and y, in the sections' columns.
// A sample that is moved up seldom keeps its place. What is not clearly measured counts as 0.
func Sideways(circles []Place, alongY []*Part) (moves [][2]float64, _ error) {
	const clearly, worst, least = 3, 0.25, 0.1
	order := subset.Count(0, len(circles))
	slices.SortStableFunc(order, func(a, b int) int { return int(math.Copysign(1, circles[a].At[1]-circles[b].At[1])) })
	var links []Link
	for i := 1; i < len(order) && alongY[0] != nil; i++ {
		a, b := order[i-1], order[i]
		link, err := Refine(alongY[a], alongY[b], [2]float64{0, circles[b].At[1] - circles[a].At[1]}, [2]bool{true})
		if link.From, link.To = a, b; err != nil {
			return nil, err
		}
		if link.Error[0] > worst {
			link.At[0], link.Error = 0, [2]float64{}
		}
		links = append(links, link)
	}
	moves = make([][2]float64, len(circles))
	for axis, places := range [][]Place{circles, Arrange(len(circles), links)} {
		for i, p := range places {
			if math.Abs(p.At[0]) > max(least, clearly*p.Error[0]) {
				moves[i][axis] = units.Round(p.At[0], 100)
			}
		}
	}
	return moves, nil
}

// Sections returns upright sections of a cone's volume, along x and along y, by a coarse filtered backprojection.
// They have a row for each of the detector's. The budget must hold those of so many parts.
func Sections(ctx context.Context, resources limits.Resources, frames stack.Stack, t *geometry.Trajectory, parts int) (sections [2]*Part, _ error) {
	const mostViews, widest, count, reach = 192, 128, 8, 15
	bin := (t.Columns + widest - 1) / widest
	width, rows, pixel := t.Columns/bin, t.Rows, t.AtAxis(t.PixelWidth)
	side := float64(pixel*float64(t.Columns)) / float64(width)
	if err := sample.Afford(resources, "the search for the parts' offsets", int64(rows)*int64(8*count*width*parts+16*t.Columns), "--offsets"); err != nil {
		return sections, err
	}
	// images[n][column][row] holds section n, of which the later ones run along y.
	images, filtered := make([]float32, 2*count*width*rows), make([]float32, width*rows)
	var buffer mem.Buffer
	defer buffer.Free()
	data, err := buffer.Bytes(4 * rows * t.Columns)
	views := sample.FixedRows(mostViews, len(t.Angles))
	for i := 0; err == nil && i < len(views); i++ {
		frame, failure := frames.Read(ctx, resources.Threads, data, stack.Box{stack.One(views[i]), {Stop: rows}, {Stop: t.Columns}})
		if failure != nil {
			return sections, failure
		}
		line, binned := make([]float32, t.Columns), make([]float32, width)
		for row := range rows {
			frame.Row(line, 0, row)
			clear(binned)
			for k, x := range line[:width*bin] {
				binned[k/bin] += x
			}
			for k, own := range binned { // the ramp filter's nearest taps
				var sum float32
				for by := 1; by <= reach; by += 2 {
					sum += ((own - binned[max(k-by, 0)]) + (own - binned[min(k+by, width-1)])) / float32(by*by)
				}
				filtered[k*rows+row] = sum
			}
		}
		view := t.View(views[i])
		err = parallel.For(ctx, resources.Threads, 2*count, func(_, n int) error {
			for k := range width {
				point := geometry.Vector{2: float64(-t.CenterRow() * t.AtAxis(t.PixelHeight))}
				point[n/count] = float64((float64(k) - geometry.Middle(width)) * side)
				point[1-n/count] = float64((float64(n%count) - geometry.Middle(count)) * side * float64(width) / (2 * count))
				column, top := view.Project(point)
				lastColumn, bottom := view.Project(point.Plus(geometry.Vector{2: float64(float64(rows) * t.AtAxis(t.PixelHeight))}))
				for row, dst := 0, images[(n*width+k)*rows:]; row < rows; row++ {
					along := float64(row) / float64(rows)
					x, y := (column+float64(along*(lastColumn-column))-geometry.Middle(bin))/float64(bin), top+float64(along*(bottom-top))
					if x >= 0 && x < float64(width-1) {
						y = min(max(y, 0), float64(rows)-1.001)
						at, right, down := filtered[int(x)*rows+int(y):], float32(x-math.Floor(x)), float32(y-math.Floor(y))
						a, b := at[0]+float32(down*(at[1]-at[0])), at[rows]+float32(down*(at[rows+1]-at[rows]))
						dst[row] += a + float32(right*(b-a))
					}
				}
			}
			return nil
		})
	}
	for axis := range sections {
		sections[axis] = &Part{Count: count, Size: [2]int{width, rows}, Read: func(picture, first, stop int) (section []float32, _ error) {
			for i := first * width; i < stop*width; i++ {
				section = append(section, images[((axis*count+picture)*width+i%width)*rows+i/width])
			}
			return section, nil
		}}
	}
	return sections, err
}
