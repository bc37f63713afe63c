package job

import (
	"context"
	"image"
	"path/filepath"
	"slices"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/report/preview"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// extraFile describes the preview or the report.
func extraFile(path string, s *config.Settings, inputs []string) output.File {
	return output.File{Path: path, Overwrite: s.Overwrite || s.Resume || s.Finish, Inputs: inputs}
}

// checkPreview refuses a preview or a report that could not be written.
func checkPreview(s *config.Settings, inputs []string) error {
	for _, path := range []string{s.Preview, s.Report} {
		// They may go into the output's folder, which does not exist yet.
		if path == "" || filepath.Dir(path) == filepath.Clean(s.Output) {
			continue
		}
		if err := extraFile(path, s, inputs).Check(); err != nil {
			return err
		}
	}
	return nil
}

// newPreview returns nil unless a preview or a report is wanted.
func (j *Job) newPreview() *preview.Sections {
	if j.settings.Preview == "" && j.settings.Report == "" {
		return nil
	}
	rows, columns := j.Plan.Shape()
	return preview.New([3]int{j.slices.Len(), rows, columns}, j.sliceSpacing())
}

func (j *Job) savePreview(sections *preview.Sections) error {
	if j.settings.Preview == "" {
		return nil
	}
	return extraFile(j.settings.Preview, j.settings, j.Scan.Files).Write(sections.Picture(j.VoxelSize, j.Unit).Encode)
}

// completePreview adds the slices at the positions that an earlier run wrote.
// Every format can be written but not every one read, and integers have lost
// bits, so it computes again the little of them that the preview shows.
func (j *Job) completePreview(ctx context.Context, sections *preview.Sections, main Pass, positions []int) error {
	if sections == nil || len(positions) == 0 {
		return nil
	}
	backend, middle := main.Backends[0], sections.Middle()
	if slices.Contains(positions, middle[0]) {
		pass := NewPass("previewing", backend, j.Plan, j.slicesAt(middle[:1]))
		pass.Memory = main.Memory
		pass.Store = func(_ context.Context, _ stack.Range, results []float32, _ prepare.Repairs) error {
			sections.AddSlab(middle[0], results)
			return nil
		}
		if _, err := j.Stream(ctx, pass); err != nil {
			return err
		}
	}
	region := j.Plan.Settings().Region
	cross := region.Min.Add(image.Pt(middle[2], middle[1]))
	row, err := j.Replan(image.Rect(region.Min.X, cross.Y, region.Max.X, cross.Y+1))
	if err != nil {
		return err
	}
	column, err := j.Replan(image.Rect(cross.X, region.Min.Y, cross.X+1, region.Max.Y))
	if err != nil {
		return err
	}
	positions = slices.DeleteFunc(positions, func(position int) bool { return !sections.Shows(position) })
	pass := NewPass("previewing", backend, j.Plan, j.slicesAt(positions))
	pass.Memory, pass.Samples = main.Memory, row.Pixels()+column.Pixels()
	pass.Parts = []int{row.Pixels(), column.Pixels()}
	pass.Compute = func(ctx context.Context, dst []float32, scan recon.Scan) (recon.Stats, error) {
		rows := len(dst) / pass.Samples * row.Pixels()
		if stats, err := backend.Reconstruct(ctx, dst[:rows], row, scan); err != nil {
			return stats, err
		}
		return backend.Reconstruct(ctx, dst[rows:], column, scan)
	}
	pass.Store = func(_ context.Context, slab stack.Range, results []float32, _ prepare.Repairs) error {
		columns := results[slab.Len()*row.Pixels():]
		for i := range slab.Len() {
			sections.AddLines(positions[slab.Start+i], results[i*row.Pixels():][:row.Pixels()], columns[i*column.Pixels():][:column.Pixels()])
		}
		return nil
	}
	_, err = j.Stream(ctx, pass)
	return err
}
