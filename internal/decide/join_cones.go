package decide

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/decide/overlap"
	"github.com/tomogl/tomogl/internal/decide/survey"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// stackCones returns the scan that has the views of some cones, one above another, with a pose for each.
// Their frames see the sample along other rays, so sections of their volumes are matched instead. It completes the places.
func (l layout) stackCones(ctx context.Context, groups []*group, places []overlap.Place) (*input.Source, error) {
	k := linking{level: math.NaN()}
	var benches []*geometry.Trajectory
	var across []*overlap.Part // the sections along y; those of k run along x
	for _, g := range groups {
		first := g.members[0]
		bench, err := l.benchOf(ctx, g, benches == nil)
		if err != nil {
			return nil, err
		}
		sections := [2]*overlap.Part{{Size: [2]int{bench.Columns, bench.Rows}}}
		if !l.exact {
			if sections, err = sectionsOf(ctx, l.inquiry, g.scan.Projections, bench); err != nil {
				return nil, err
			}
		}
		benches, across = append(benches, bench), append(across, sections[1])
		if k.pictures, k.names = append(k.pictures, sections[0]), append(k.names, l.names[first]); l.known != nil {
			k.known = append(k.known, [2]float64{0, l.known[first][1] + g.corner[1]})
		}
	}
	k.fits = func(a, _ int, at [2]float64) bool {
		size := k.pictures[a].Size
		return math.Abs(at[0]) < leastMove*float64(size[0]) && math.Abs(at[1]) >= leastMove*float64(size[1])
	}
	circles, err := l.link(k)
	if err == nil {
		err = l.checkLinked(k, circles)
	}
	if err != nil {
		return nil, err
	}
	moves, err := sideways(circles, across)
	if err != nil {
		return nil, err
	}
	first, anchor := benches[0], groups[0].air
	pixel, row := first.AtAxis(first.PixelWidth), first.AtAxis(first.PixelHeight)
	var low, high float64
	for i, g := range groups {
		low, high = min(low, rounded(circles[i].At[1], 100)), max(high, rounded(circles[i].At[1], 100))
		if math.Abs(g.air) < math.Abs(anchor) {
			anchor = g.air
		}
	}
	tellOfSeams(l.inquiry, circles, first)
	var poses []geometry.Pose
	var frames []*store.Array
	for i, g := range groups {
		// The slices are those of the highest part's rows, and the volume's middle is the origin.
		t, at := benches[i], rounded(circles[i].At[1], 100)
		side := float64(pixel*float64(first.Columns)) / float64(k.pictures[0].Size[0])
		by := geometry.Vector{
			float64(moves[i][0] * side), float64(moves[i][1] * side),
			float64(row * (at - low + t.CenterRow() - geometry.Middle(t.Rows+int(math.Round(high-low))))),
		}
		for _, p := range t.Poses() {
			p.Source, p.Detector = p.Source.Plus(by), p.Detector.Plus(by)
			poses = append(poses, p)
		}
		const likeAir = 0.2
		for _, member := range g.members {
			p := &places[member]
			p.At = [2]float64{p.At[0] - g.corner[0] - t.Center + groups[0].corner[0] + first.Center, p.At[1] - g.corner[1] + at + groups[0].corner[1]}
			if p.Error[1] = max(p.Error[1], circles[i].Error[1]); math.Abs(g.air) < likeAir {
				l.tiles[member].level += float32(rounded(g.air-anchor, 1e5))
			}
		}
		if moves[i] != [2]float64{} {
			l.Notef("the sample in %s stood %.2g voxels to the right of that in %s and %.2g up, which is undone", k.names[i], -by[0]/pixel, k.names[0], -by[1]/pixel)
		}
		own, _ := g.scan.Projections.(*store.Array) // a mosaic is one
		frames = append(frames, own)
	}
	all, err := store.Join(l.scan.Name, frames)
	if err != nil {
		return nil, err
	}
	scan := groups[0].scan.AsAttenuation(all)
	if scan.Poses, err = geometry.FromVectors(first.Setup, poses); err == nil && scan.Poses.Orbit != geometry.Stack {
		err = fmt.Errorf("the parts of %s are not circles one above another, each with 8 views or more", l.scan.Name)
	}
	return scan, err
}

// tellOfSeams warns if two cones overlap so little that neither sees the rim of the slices between them.
func tellOfSeams(q inquiry, circles []overlap.Place, t *geometry.Trajectory) {
	const enough = 0.9
	var heights []float64
	for _, p := range circles {
		heights = append(heights, p.At[1])
	}
	slices.Sort(heights)
	for i := 1; i < len(heights); i++ {
		if seen := (1 - (heights[i]-heights[i-1])/float64(t.Rows)) * t.Distance() / (float64(t.Columns) / 2); seen < enough {
			q.Warnf(notice.Seam, "the cones overlap so little that only the inner %.0f%% of a slice's width is seen in every view at a seam, "+
				"so what lies further out is smeared there: scan with more overlap if the sample reaches so far", 100*seen)
			return
		}
	}
}

// benchOf decides where a group's axis lies, and returns its trajectory. A center that was given is the first group's.
func (l layout) benchOf(ctx context.Context, g *group, isFirst bool) (*geometry.Trajectory, error) {
	name := l.names[g.members[0]]
	given := setting.Signal.Set(l.given.Only(func(row *setting.Row) bool {
		return row.Among(setting.MachineGroup, "tilt", "offset-axis") || row.Among(ofBench...) || row == setting.Center.Row && (isFirst || l.exact)
	}), survey.Attenuation, setting.Stated)
	if center := setting.Center.In(given); center.Word != setting.Auto && !isFirst {
		if center.Word == setting.Middle {
			center = setting.Number{Value: geometry.Middle(g.scan.Projections.Info().Shape[2])}
		}
		center.Value -= l.known[g.members[0]][0] + g.corner[0] + l.tiles[0].at[0]
		given = setting.Center.Set(given, center, setting.Given)
	}
	r, err := Decide(ctx, g.scan, setting.Method.Drop(given), aboutPart{to: l.Observer, name: name, but: []notice.Code{notice.Truncated, notice.AirLevel, notice.MissingAngles}})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case r.Trajectory.Rows < 2:
		return nil, fmt.Errorf("no overlap is found between %s and the other parts, and a single row cannot lie above another: give --offsets", name)
	case r.Scan.Turns != 0:
		return nil, fmt.Errorf("the frames of %s lie on their side, so cones cannot be stacked: give --axes angle,column,row in place of --tilt", name)
	}
	l.Notef("center: %g for %s", r.Center, name)
	return r.reopen().trajectory(setting.Number{Value: r.Center}, r.Tilt)
}

// sideways returns how far each circle's axis stands from the first's along x and y, in the sections' columns.
// A sample that is moved up seldom keeps its place. What is not clearly measured counts as 0.
func sideways(circles []overlap.Place, alongY []*overlap.Part) (moves [][2]float64, _ error) {
	const clearly, worst, least = 3, 0.25, 0.1
	order := subset.Count(0, len(circles))
	slices.SortStableFunc(order, func(a, b int) int { return int(math.Copysign(1, circles[a].At[1]-circles[b].At[1])) })
	var links []overlap.Link
	for i := 1; i < len(order) && alongY[0] != nil; i++ {
		a, b := order[i-1], order[i]
		link, err := overlap.Refine(alongY[a], alongY[b], [2]float64{0, circles[b].At[1] - circles[a].At[1]}, [2]bool{true})
		if link.From, link.To = a, b; err != nil {
			return nil, err
		}
		if link.Error[0] > worst {
			link.At[0], link.Error = 0, [2]float64{}
		}
		links = append(links, link)
	}
	moves = make([][2]float64, len(circles))
	for axis, places := range [][]overlap.Place{circles, overlap.Arrange(len(circles), links)} {
		for i, p := range places {
			if math.Abs(p.At[0]) > max(least, clearly*p.Error[0]) {
				moves[i][axis] = rounded(p.At[0], 100)
			}
		}
	}
	return moves, nil
}

// sectionsOf returns upright sections of a cone's volume, along x and along y, by a coarse filtered backprojection.
// They have a row for each of the detector's.
func sectionsOf(ctx context.Context, q inquiry, frames stack.Stack, t *geometry.Trajectory) (sections [2]*overlap.Part, _ error) {
	const mostViews, widest, count, reach = 192, 128, 8, 15
	bin := (t.Columns + widest - 1) / widest
	width, rows, pixel := t.Columns/bin, t.Rows, t.AtAxis(t.PixelWidth)
	side := float64(pixel*float64(t.Columns)) / float64(width)
	if err := afford(q.resources, "the search for the parts' offsets", int64(rows)*int64(8*count*width*len(q.scan.Parts)+16*t.Columns), "--offsets"); err != nil {
		return sections, err
	}
	// images[n][column][row] holds section n, of which the later ones run along y.
	images, filtered := make([]float32, 2*count*width*rows), make([]float32, width*rows)
	var buffer mem.Buffer
	defer buffer.Free()
	data, err := buffer.Bytes(4 * rows * t.Columns)
	views := fixedRows(mostViews, len(t.Angles))
	for i := 0; err == nil && i < len(views); i++ {
		frame, failure := frames.Read(ctx, q.resources.Threads, data, stack.Box{stack.One(views[i]), {Stop: rows}, {Stop: t.Columns}})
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
		err = parallel.For(ctx, q.resources.Threads, 2*count, func(_, n int) error {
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
		sections[axis] = &overlap.Part{Count: count, Size: [2]int{width, rows}, Read: func(picture, first, stop int) (section []float32, _ error) {
			for i := first * width; i < stop*width; i++ {
				section = append(section, images[((axis*count+picture)*width+i%width)*rows+i/width])
			}
			return section, nil
		}}
	}
	return sections, err
}
