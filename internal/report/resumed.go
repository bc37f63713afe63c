package report

import (
	"context"
	"fmt"
	"image"
	"slices"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/stream"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// Complete adds the slices at the positions that other runs wrote. Every format can be written but
// not every one read, and integers have lost bits, so it computes again the little of them that is shown.
func (e *Exhibits) Complete(ctx context.Context, s *stream.Streamer, on *device.Opened, kept []int) error {
	if e.sections == nil || len(kept) == 0 {
		return nil
	}
	lines, err := e.linesPass(s, on, kept)
	if err != nil {
		return err
	}
	for _, pass := range []stream.Pass{e.slicesPass(s, on, kept), lines} {
		pass.Memory = e.Memory()
		if _, err := s.Run(ctx, pass); err != nil {
			return err
		}
	}
	return nil
}

// slicesPass makes whole slices again: the middle one, and for the
// histogram a few others, each of which counts for those nearest to it.
func (e *Exhibits) slicesPass(s *stream.Streamer, on *device.Opened, kept []int) stream.Pass {
	const most = 8
	var places []int // in kept
	if e.voxels != nil {
		places = subset.Spread(most, len(kept))
	}
	middle, found := slices.BinarySearch(kept, e.sections.Middle()[0])
	if found {
		places = slices.Compact(slices.Sorted(slices.Values(append(places, middle))))
	}
	if e.voxels != nil && len(places) < len(kept) {
		e.voxels.Remark = fmt.Sprintf("Of the %d slices that other runs wrote, %d stand for all.", len(kept), len(places))
	}
	again, bounds := make([]int, len(places)), make([]int, len(places)+1)
	for i, place := range places {
		again[i], bounds[i+1] = kept[place], len(kept)
		if i > 0 {
			bounds[i] = (places[i-1] + place + 1) / 2
		}
	}
	plan := e.recipe.Plan
	store := func(_ context.Context, made stream.Made) error {
		i := made.First
		for slice := range slices.Chunk(made.Samples, plan.Pixels()) {
			if found && places[i] == middle {
				e.sections.AddSlab(again[i], slice)
			}
			for j := bounds[i]; e.voxels != nil && j < bounds[i+1]; j++ {
				e.voxels.Add(kept[j], slice)
			}
			i++
		}
		return nil
	}
	return stream.Pass{
		Task: "previewing", Slices: e.recipe.Selection.SlicesAt(again), Method: s.Method(on, plan),
		Sinks: []stream.Sink{stream.SinkFunc(store)}, Watch: e.Watch,
	}
}

// linesPass makes the row and the column of each slice that the upright sections show.
func (e *Exhibits) linesPass(s *stream.Streamer, on *device.Opened, kept []int) (stream.Pass, error) {
	region, middle := e.recipe.Plan.Settings().Region, e.sections.Middle()
	cross := region.Min.Add(image.Pt(middle[2], middle[1]))
	row, err := e.recipe.PlanFor(image.Rect(region.Min.X, cross.Y, region.Max.X, cross.Y+1))
	if err != nil {
		return stream.Pass{}, err
	}
	column, err := e.recipe.PlanFor(image.Rect(cross.X, region.Min.Y, cross.X+1, region.Max.Y))
	if err != nil {
		return stream.Pass{}, err
	}
	shown := slices.DeleteFunc(slices.Clone(kept), func(position int) bool { return !e.sections.Shows(position) })
	width, height := region.Dx(), region.Dy()
	store := func(_ context.Context, made stream.Made) error {
		rows, columns := made.Samples, made.Samples[made.Slices*width:]
		for i := range made.Slices {
			e.sections.AddLines(shown[made.First+i], rows[i*width:][:width], columns[i*height:][:height])
		}
		return nil
	}
	return stream.Pass{
		Task: "previewing", Slices: e.recipe.Selection.SlicesAt(shown),
		Method: stream.Together{s.Method(on, row), s.Method(on, column)}, Sinks: []stream.Sink{stream.SinkFunc(store)},
	}, nil
}
