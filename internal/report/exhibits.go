package report

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/report/preview"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

// file describes the preview or the report.
func file(path string, s setting.Values, inputs []string) output.File {
	replace := setting.Overwrite.In(s) || setting.Resume.In(s) || setting.Shard.In(s).Finish
	return output.File{Path: path, Overwrite: replace, Inputs: inputs}
}

// CheckOutputs refuses what can be refused of the output, the preview and the report before the input is opened.
func CheckOutputs(s setting.Values, input string) error {
	spec, err := stream.Target(s, []string{input})
	if err == nil {
		err = output.Check(spec)
	}
	if err != nil {
		return err
	}
	return CheckFiles(s, spec.Inputs)
}

// CheckFiles refuses a preview, a report or a table of shifts that could not be written.
func CheckFiles(s setting.Values, inputs []string) error {
	picture, page := setting.Preview.In(s), setting.Report.In(s)
	ending := func(path string) string { return strings.ToLower(filepath.Ext(path)) }
	switch {
	case picture != "" && ending(picture) != ".png":
		return fmt.Errorf("--preview %s: the name must end in .png", picture)
	case page != "" && ending(page) != ".html" && ending(page) != ".htm":
		return fmt.Errorf("--report %s: the name must end in .html", page)
	}
	folder := setting.Output.In(s)
	for _, path := range []string{picture, page, shiftsFile(s)} {
		// They may go into the output's folder, which does not exist yet.
		if path == "" || folder != "" && filepath.Dir(path) == filepath.Clean(folder) {
			continue
		}
		if err := file(path, s, inputs).Check(); err != nil {
			return err
		}
	}
	return nil
}

// Exhibits is the [stream.Sink] that gathers what the preview and the report show, while the volume streams past.
type Exhibits struct {
	recipe   *decide.Recipe
	sections *preview.Sections // nil if neither is wanted
	// These are nil without a report.
	voxels   *Voxels
	sinogram *Sinogram // of the middle slice
	frames   []Frame
	axis     *decide.Axis
}

// NewExhibits prepares for what the recipe's settings ask for. For a report it
// searches for the axis even if that was given, which changes no decision.
func NewExhibits(ctx context.Context, r *decide.Recipe, observer notice.Observer) (*Exhibits, error) {
	e := &Exhibits{recipe: r}
	wantsPage := setting.Report.In(r.Settings) != ""
	if wantsPage || setting.Preview.In(r.Settings) != "" {
		e.sections = preview.New(r.Extent(), r.SliceSpacing())
	}
	if !wantsPage {
		return e, nil
	}
	e.voxels, e.sinogram = NewVoxels(r.Selection.Slices.Len(), r.Plan.Pixels()), SinogramOf(r.Selection)
	var err error
	e.axis, err = r.FindAxis(ctx)
	// The search may read what the run leaves out, so its failure is not the run's.
	if err != nil && ctx.Err() == nil {
		e.axis = nil
		observer.Warn(notice.Report.Warningf("the report has no scores for the center, since the search failed: %v", err))
	}
	if e.frames, err = readFrames(ctx, r); err != nil && ctx.Err() == nil {
		e.frames = nil
		observer.Warn(notice.Report.Warningf("the report shows no frames, since reading them failed: %v", err))
	}
	return e, ctx.Err()
}

// Memory returns the bytes of the exhibits, and of their pictures while the page is written.
func (e *Exhibits) Memory() int64 {
	if e.voxels == nil {
		return e.sections.Memory()
	}
	bytes := e.voxels.Memory() + 2*e.sinogram.Memory() + 2*e.sections.Memory()
	for _, frame := range e.frames {
		bytes += 2 * 4 * int64(len(frame.Samples))
	}
	return bytes
}

// Store implements [stream.Sink].
func (e *Exhibits) Store(_ context.Context, made stream.Made) error {
	e.sections.AddSlab(made.First, made.Samples)
	pixels := e.recipe.Plan.Pixels()
	for i := 0; e.voxels != nil && i < made.Slices; i++ {
		e.voxels.Add(made.First+i, made.Samples[i*pixels:][:pixels])
	}
	return nil
}

// Watch takes the sinogram from the slab that has it.
func (e *Exhibits) Watch(ctx context.Context, slab stream.Seen) error {
	if e.sinogram == nil {
		return nil
	}
	return e.sinogram.Watch(ctx, e.recipe, slab)
}

// shiftsFile returns where the shifts are to be saved, or nothing.
func shiftsFile(s setting.Values) string {
	if setting.Shifts.AtPreset(s) {
		return ""
	}
	return setting.SaveShifts.In(s)
}

// SaveShifts writes a recipe's table of shifts, if it is wanted.
func SaveShifts(r *decide.Recipe) error {
	path := shiftsFile(r.Settings)
	if path == "" {
		return nil
	}
	return file(path, r.Settings, r.Scan.Files).Write(r.WriteShifts)
}

// SavePreview writes the preview, if one is wanted.
func (e *Exhibits) SavePreview() error {
	r := e.recipe
	path := setting.Preview.In(r.Settings)
	if path == "" {
		return nil
	}
	return file(path, r.Settings, r.Scan.Files).Write(e.picture().Encode)
}

func (e *Exhibits) picture() preview.Picture {
	r, middle := e.recipe, e.sections.Middle()
	// As in a folder's file names, a slice has the number of its row in the input.
	middle[0] = r.Selection.SlicesAt(middle[:1])[0] * r.Selection.RowBin
	return e.sections.Picture(middle, r.Beam.VoxelSize, r.Beam.Unit)
}
