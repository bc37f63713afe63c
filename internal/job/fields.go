package job

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/decide/survey"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/stream/pipeline"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// checkFields warns of flats and darks that would falsify every value. The scan holds their means in the survey's rows.
func (j *Job) checkFields(ctx context.Context, scan recon.Scan) error {
	// The beam flickers in flats, and does not in darks.
	const oddFlat, oddDark = 0.2, 0.05 // as shares of the beam
	if j.flats == nil {
		return nil
	}
	if share, limit := survey.Saturated(scan.Flats[0].Values); share > 0 {
		j.report.Warn(fmt.Sprintf("about %.3g%% of the flat's pixels are saturated, at %g: the beam there is brighter than they say, so values will be too low", 100*share, limit))
	}
	var dark float64
	var darks []float64
	if j.darks != nil {
		var err error
		if darks, err = j.frameLevels(ctx, *j.darks); err != nil {
			return err
		}
		dark = slices.Min(darks)
	}
	var beam float64
	for _, group := range j.flats {
		levels, err := j.frameLevels(ctx, group)
		if err != nil {
			return err
		}
		beam = max(beam, slices.Max(levels)-dark)
		if j.warnOfUnlike("flats", levels, oddFlat*beam) {
			break
		}
	}
	if darks != nil {
		j.warnOfUnlike("darks", darks, oddDark*beam)
	}
	return nil
}

// warnOfUnlike warns, and returns true, if the levels of frames that are averaged differ by more than a tolerance.
func (j *Job) warnOfUnlike(kind string, levels []float64, tolerance float64) bool {
	low, high := slices.Min(levels), slices.Max(levels)
	unlike := tolerance > 0 && high-low > tolerance
	if unlike {
		j.report.Warn(fmt.Sprintf("the %s differ, with means from %.4g to %.4g, so their average falsifies every value: "+
			"the shutter or the sample may have been in the wrong place for some; give --%[1]s only the good ones", kind, low, high))
	}
	return unlike
}

// frameLevels returns the means of a few rows in a few frames. The first and the last, which go wrong most often, are among them.
func (j *Job) frameLevels(ctx context.Context, from subset.Source) ([]float64, error) {
	const rows, scratchShare = 3, 8
	shape := from.Info().Shape
	some := subset.New(from, [3][]int{subset.Spread(surveyFrames, shape[0]), fixedRows(rows, shape[1]), subset.Count(0, shape[2])}, j.budget/scratchShare)
	box := stack.Whole(some.Info().Shape)
	frames, err := some.Read(ctx, mem.Aligned[byte](box.Len()*some.Info().Type.Size()), box)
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

// beamWatcher looks at one row of one slab for views that got no beam. The survey
// sees too few views for that, and reading all of them twice would be slow.
type beamWatcher struct {
	pipeline.Reader
	job  *Job
	slab stack.Range
}

// watchBeam returns the reader of a pass, which warns of a lost beam if the pass asks for that.
func (j *Job) watchBeam(reader pipeline.Reader, p Pass, slabs []stack.Range) pipeline.Reader {
	if !p.watchBeam || j.signal() != recon.Intensity {
		return reader
	}
	return beamWatcher{reader, j, slabs[len(slabs)/2]}
}

// Read implements [pipeline.Reader].
func (w beamWatcher) Read(ctx context.Context, space *prepare.Space, slab stack.Range) (recon.Scan, prepare.Repairs, error) {
	scan, repairs, err := w.Reader.Read(ctx, space, slab)
	if err != nil || slab != w.slab || scan.Samples.Shape[0] != len(w.job.views) || scan.Samples.Shape[1] == 0 {
		return scan, repairs, err
	}
	row, columns := scan.Samples.Shape[1]/2, scan.Samples.Shape[2]
	levels, dark := levelsOf(scan.Samples.Slice(1, row, row+1, 1)), 0.0
	if scan.Dark != nil {
		dark = levelsOf(array.Of(scan.Dark[row*columns:][:columns], [3]int{1, 1, columns}))[0]
	}
	for view, level := range levels {
		switch {
		case scan.Signal == recon.Attenuation: // it was normalised on the way
			levels[view] = math.Exp(-level)
		case level == 0: // a blank line, which is repaired and counted
			levels[view] = math.NaN()
		default:
			levels[view] = level - dark
		}
	}
	w.job.warnOfDim(survey.Dim(levels))
	return scan, repairs, nil
}

// warnOfDim warns of some places among the views in use.
func (j *Job) warnOfDim(places []int) {
	const listed = 24
	if len(places) == 0 {
		return
	}
	views := make([]int, len(places))
	for i, place := range places {
		views[i] = j.views[place]
	}
	list := spansText(views)
	if len(list) > listed {
		list = fmt.Sprintf("from %d to %d", views[0], views[len(views)-1])
	}
	j.report.Warn(fmt.Sprintf("almost no beam reached the detector in %s (%s), which draws streaks: if the beam was lost, or darks are among the views, leave them out with --views",
		count(len(views), "view"), list))
}
