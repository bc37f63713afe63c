package decide

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/decide/survey"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// checkFields warns of flats and darks that would falsify every value. The scan holds their means in the survey's rows.
func checkFields(ctx context.Context, q inquiry, in prepare.Input, scan recon.Scan) error {
	// The beam flickers in flats, and does not in darks.
	const oddFlat, oddDark = 0.2, 0.05 // as shares of the beam
	if in.Flats == nil {
		return nil
	}
	if share, limit := survey.Saturated(scan.Flats[0].Values); share > 0 {
		q.Warnf(notice.SaturatedFlat, "about %.3g%% of the flat's pixels are saturated, at %g: "+
			"the beam there is brighter than they say, so values will be too low", 100*share, limit)
	}
	var dark float64
	var darks []float64
	if in.Darks != nil {
		var err error
		if darks, err = frameLevels(ctx, q, *in.Darks); err != nil {
			return err
		}
		dark = slices.Min(darks)
	}
	var beam float64
	for _, group := range in.Flats {
		levels, err := frameLevels(ctx, q, group.Frames)
		if err != nil {
			return err
		}
		beam = max(beam, slices.Max(levels)-dark)
		if unlike(levels, oddFlat*beam) {
			warnOfUnlike(q, "flats", levels)
			break
		}
	}
	if darks != nil && unlike(darks, oddDark*beam) {
		warnOfUnlike(q, "darks", darks)
	}
	return nil
}

func unlike(levels []float64, tolerance float64) bool {
	return tolerance > 0 && slices.Max(levels)-slices.Min(levels) > tolerance
}

func warnOfUnlike(q inquiry, kind string, levels []float64) {
	q.Warnf(notice.UnlikeFields, "the %s differ, with means from %.4g to %.4g, so their average falsifies every value: "+
		"the shutter or the sample may have been in the wrong place for some; give --%[1]s only the good ones",
		kind, slices.Min(levels), slices.Max(levels))
}

// frameLevels returns the means of a few rows in a few frames.
// The first and the last frame, which go wrong most often, are among them.
func frameLevels(ctx context.Context, q inquiry, from subset.Source) ([]float64, error) {
	const rows, scratchShare = 3, 8
	info, threads := from.Info(), q.resources.Threads
	indices := [3][]int{
		subset.Spread(surveyFrames, info.Shape[0]), fixedRows(rows, info.Shape[1]), subset.Count(0, info.Shape[2]),
	}
	some := subset.New(from, indices, threads, q.resources.Memory/scratchShare)
	box := stack.Whole(some.Info().Shape)
	frames, err := some.Read(ctx, threads, mem.Aligned[byte](box.Len()*info.Type.Size()), box)
	if err != nil {
		return nil, err
	}
	return levelsOf(frames), nil
}

// levelsOf returns the mean of each frame's measured samples, or 0 if it has none.
func levelsOf(frames array.Array) []float64 {
	levels, line := make([]float64, frames.Shape[0]), make([]float32, frames.Shape[2])
	for frame := range levels {
		var sum, n float64
		for row := range frames.Shape[1] {
			frames.Row(line, frame, row)
			for _, value := range line {
				if x := float64(value); math.Abs(x) < prepare.Masked {
					sum, n = sum+x, n+1
				}
			}
		}
		levels[frame] = sum / max(n, 1)
	}
	return levels
}

// CheckViews looks at one row of a slab for views that got no beam. The survey
// sees too few views for that, and reading all of them twice would be slow.
func (r *Recipe) CheckViews(slab recon.Scan, observer notice.Observer) {
	if r.signal.input.Signal != recon.Intensity {
		return
	}
	row, columns := slab.Samples.Shape[1]/2, slab.Samples.Shape[2]
	levels, dark := levelsOf(slab.Samples.Slice(1, row, row+1, 1)), 0.0
	if slab.Dark != nil {
		dark = levelsOf(array.Of(slab.Dark[row*columns:][:columns], [3]int{1, 1, columns}))[0]
	}
	for view, level := range levels {
		switch {
		case slab.Signal == recon.Attenuation: // it was normalised on the way
			levels[view] = math.Exp(-level)
		case level == 0: // a blank line, which is repaired and counted
			levels[view] = math.NaN()
		default:
			levels[view] = level - dark
		}
	}
	dim := pick(r.Selection.Views, survey.Dim(levels))
	if len(dim) == 0 {
		return
	}
	const listed = 24 // characters
	list := spansOf(dim).String()
	if len(list) > listed {
		list = fmt.Sprintf("from %d to %d", dim[0], dim[len(dim)-1])
	}
	observer.Warn(notice.DimViews.Warningf("almost no beam reached the detector in %s (%s), which draws streaks: "+
		"if the beam was lost, or darks are among the views, leave them out with --views",
		notice.Count(len(dim), "view"), list))
}
