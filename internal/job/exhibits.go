package job

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/report"
	"github.com/tomogl/tomogl/internal/report/preview"
	"github.com/tomogl/tomogl/internal/stream/pipeline"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// exhibits gathers what a report shows while the volume streams past. A nil *exhibits gathers nothing.
type exhibits struct {
	sections *preview.Sections
	voxels   *report.Voxels
	sinogram *report.Sinogram
	slice    int // whose sinogram that is
	pixels   int // of a slice
	axis     *Axis
}

// gatherExhibits prepares for a report, if one is wanted. It searches for the axis
// even if that was given, apart from the job and its decisions.
func (j *Job) gatherExhibits(ctx context.Context, sections *preview.Sections) error {
	if j.settings.Report == "" {
		return nil
	}
	slice, left := j.slices.At(j.slices.Len()/2), float64(j.columns.Start)-float64(j.columns.Step)/2
	j.exhibits = &exhibits{
		sections: sections, voxels: report.NewVoxels(j.slices.Len(), j.Plan.Pixels()), slice: slice, pixels: j.Plan.Pixels(), axis: j.Axis,
		sinogram: report.NewSinogram(slice*j.rowBin, j.anglesOf(j.views), j.width, left, left+float64(j.width*j.columnsPerPixel())),
	}
	if j.Axis == nil {
		check := *j
		check.report = Silent{}
		// The search may read what the run leaves out, so its failure is not the run's.
		err := check.searchAxis(ctx)
		if err == nil {
			err = check.decideTilt(ctx)
		}
		if err == nil {
			j.exhibits.axis = check.Axis
		} else if ctx.Err() == nil {
			j.report.Warn("the report has no scores for the center, since the search failed: " + err.Error())
		}
	}
	return ctx.Err()
}

// memory returns the bytes of the exhibits, and of their pictures while the page is written.
func (e *exhibits) memory() int64 {
	if e == nil {
		return 0
	}
	return e.voxels.Memory() + 2*e.sinogram.Memory() + e.sections.Memory()
}

// addSlab takes what it needs from whole slices, of which the first has that position in the output.
func (e *exhibits) addSlab(first int, results []float32) {
	for i := 0; e != nil && i < len(results)/e.pixels; i++ {
		e.voxels.Add(first+i, results[i*e.pixels:][:e.pixels])
	}
}

// watch returns a pass's reader, which also takes the sinogram from the slab that has it.
func (e *exhibits) watch(reader pipeline.Reader, p Pass) pipeline.Reader {
	if e == nil {
		return reader
	}
	position, found := slices.BinarySearch(p.Slices, e.slice)
	if !found {
		return reader
	}
	if _, isCone := reader.(*cone); isCone {
		return sinogramReader{reader, e.sinogram, e.slice, true}
	}
	return sinogramReader{reader, e.sinogram, position, false}
}

type sinogramReader struct {
	pipeline.Reader
	sinogram *report.Sinogram
	at       int // as the slabs count: a cone's by slices, others by positions in the pass
	cone     bool
}

// Read implements [pipeline.Reader].
func (r sinogramReader) Read(ctx context.Context, space *prepare.Space, slab stack.Range) (recon.Scan, prepare.Repairs, error) {
	scan, repairs, err := r.Reader.Read(ctx, space, slab)
	if err != nil || r.at < slab.Start || r.at >= slab.Stop {
		return scan, repairs, err
	}
	row := r.at - slab.Start
	if r.cone {
		row = r.at - scan.FirstRow
	}
	return scan, repairs, r.sinogram.Take(ctx, scan, row)
}

// completeExhibits stands in for the slices at the positions that an earlier run
// wrote. It computes a few of them again, and each counts for those nearest to it.
func (j *Job) completeExhibits(ctx context.Context, main Pass, kept []int) error {
	const most = 8
	e := j.exhibits
	if e == nil || len(kept) == 0 {
		return nil
	}
	places := subset.Spread(most, len(kept)) // in kept
	if middle, found := slices.BinarySearch(kept, j.slices.Len()/2); found {
		places = slices.Compact(slices.Sorted(slices.Values(append(places, middle))))
	}
	again, starts := make([]int, len(places)), []int{0}
	for i, place := range places {
		if again[i] = kept[place]; i > 0 {
			starts = append(starts, (places[i-1]+place+1)/2)
		}
	}
	starts = append(starts, len(kept))
	if len(again) < len(kept) {
		e.voxels.Remark = fmt.Sprintf("Of the %d slices that other runs wrote, %d stand for all.", len(kept), len(again))
	}
	pass := NewPass("reporting", main.Backends[0], j.Plan, j.slicesAt(again))
	pass.Memory = main.Memory
	pass.Store = func(_ context.Context, slab stack.Range, results []float32, _ prepare.Repairs) error {
		for i := slab.Start; i < slab.Stop; i++ {
			for _, position := range kept[starts[i]:starts[i+1]] {
				e.voxels.Add(position, results[(i-slab.Start)*e.pixels:][:e.pixels])
			}
		}
		return nil
	}
	pass.exhibits = e
	_, err := j.Stream(ctx, pass)
	return err
}
