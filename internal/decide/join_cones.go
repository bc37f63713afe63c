package decide

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/measure/overlap"
	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// stackCones returns the scan that has the views of some cones, one above another, with a pose for each.
// Their frames see the sample along other rays, so sections of their volumes are matched instead. It completes the places.
func (l layout) stackCones(ctx context.Context, groups []*group, places []overlap.Place) (*input.Source, error) {
	k := l.linking()
	k.Level = math.NaN()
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
			if sections, err = overlap.Sections(ctx, l.resources, g.scan.Projections, bench, len(l.tiles)); err != nil {
				return nil, err
			}
		}
		benches, across = append(benches, bench), append(across, sections[1])
		if k.Pictures, k.Names = append(k.Pictures, sections[0]), append(k.Names, l.names[first]); l.known != nil {
			k.Known = append(k.Known, [2]float64{0, l.known[first][1] + g.corner[1]})
		}
	}
	k.Fits = func(a, _ int, at [2]float64) bool {
		size := k.Pictures[a].Size
		return math.Abs(at[0]) < overlap.LeastMove*float64(size[0]) && math.Abs(at[1]) >= overlap.LeastMove*float64(size[1])
	}
	circles, err := k.Link()
	if err == nil {
		err = k.Check(circles)
	}
	if err != nil {
		return nil, err
	}
	moves, err := overlap.Sideways(circles, across)
	if err != nil {
		return nil, err
	}
	first, anchor := benches[0], groups[0].air
	pixel, row := first.AtAxis(first.PixelWidth), first.AtAxis(first.PixelHeight)
	var low, high float64
	for i, g := range groups {
		low, high = min(low, units.Round(circles[i].At[1], 100)), max(high, units.Round(circles[i].At[1], 100))
		if math.Abs(g.air) < math.Abs(anchor) {
			anchor = g.air
		}
	}
	tellOfSeams(l.inquiry, circles, first)
	var poses []geometry.Pose
	var frames []*store.Array
	for i, g := range groups {
		// The slices are those of the highest part's rows, and the volume's middle is the origin.
		t, at := benches[i], units.Round(circles[i].At[1], 100)
		side := float64(pixel*float64(first.Columns)) / float64(k.Pictures[0].Size[0])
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
				l.tiles[member].Level += float32(units.Round(g.air-anchor, 1e5))
			}
		}
		if moves[i] != [2]float64{} {
			l.Notef("the sample in %s stood %.2g voxels to the right of that in %s and %.2g up, which is undone", k.Names[i], -by[0]/pixel, k.Names[0], -by[1]/pixel)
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
		center.Value -= l.known[g.members[0]][0] + g.corner[0] + l.tiles[0].At[0]
		given = setting.Center.Set(given, center, setting.Given)
	}
	about := aboutPart{to: l.Observer, name: name, but: []notice.Code{notice.Truncated, notice.AirLevel, notice.MissingAngles}}
	if !setting.Shifts.AtPreset(l.given) { // they are undone once the parts are joined
		about.but = append(about.but, notice.Motion)
	}
	r, err := Decide(ctx, g.scan, setting.Method.Drop(given), about)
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
