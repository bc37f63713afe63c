package report

import (
	"context"
	"errors"
	"io"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/report/preview"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

// Exhibits is the [stream.Sink] that gathers what the preview and the report show, while the volume streams past.
type Exhibits struct {
	recipe   *decide.Recipe
	sections *preview.Sections // nil if neither is wanted
	// These are nil without a report.
	voxels   *Voxels
	sinogram *Sinogram // of the middle slice
	frames   []Frame
	axis     *axissearch.Axis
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
	e.voxels, e.sinogram = NewVoxels(r.Selection.Slices.Len(), r.Plan.Pixels()), SinogramOf(r)
	if r.Water() > 0 {
		e.voxels.Masked = r.Water().Hounsfield(0)
	}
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

// SaveTables writes a recipe's shifts and its poses, if they are wanted.
func SaveTables(r *decide.Recipe) (err error) {
	for key, write := range map[setting.Key[string]]func(io.Writer) error{setting.SaveShifts: r.WriteShifts, setting.SaveVectors: r.WriteVectors} {
		if file := inventory.Beside(key, r.Settings); file.Path != "" {
			err = errors.Join(err, file.Write(write))
		}
	}
	return err
}

// SavePreview writes the preview, if one is wanted.
func (e *Exhibits) SavePreview() error {
	file := inventory.Beside(setting.Preview, e.recipe.Settings)
	if file.Path == "" {
		return nil
	}
	return file.Write(e.picture().Encode)
}

func (e *Exhibits) picture() preview.Picture {
	r, middle := e.recipe, e.sections.Middle()
	// A slice has the number that a folder's file names give it.
	middle[0] = r.Selection.Number(r.Selection.SlicesAt(middle[:1])[0])
	return e.sections.Picture(middle, r.VoxelSize, r.Unit)
}
