package decide

import (
	"context"
	"image"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// Recipe says how a scan becomes a volume, with nothing left open.
// It never changes, so goroutines and runs may share it.
type Recipe struct {
	Scan *input.Source
	// Settings has every decision, with its source.
	Settings  setting.Values
	Resources limits.Resources

	Selection Selection
	Beam      Beam
	Alignment
	// Plan is for the region that the settings ask for. It is nil if the angles are unknown.
	Plan *recon.Plan

	given   setting.Values
	signal  signal
	chain   prepare.Chain
	support *image.Alpha // nil if there is none
	// hardening is the polynomial that --hardening comes to, or nil.
	hardening correct.Polynomial
	// doubtsAngles is set if a warning has said that the frames contradict the angles.
	doubtsAngles bool
	// frames is set if the output is the corrected projections: see [Recipe.Frames].
	frames bool
}

// Extent returns the output's slices or views, rows and columns.
func (r *Recipe) Extent() [3]int {
	if s := r.Selection; r.frames {
		return [3]int{len(s.Views), s.Slices.Len(), s.Width}
	}
	region := setting.ROI.In(r.Settings).Rectangle()
	return [3]int{r.Selection.Slices.Len(), region.Dy(), region.Dx()}
}

// InPlanes reports whether the output's images are parallel to the specimen.
func (r *Recipe) InPlanes() bool { return setting.Planes.In(r.Settings) == setting.Specimen }

// Stored is the extent in the order of the output's axes.
func (r *Recipe) Stored() [3]int {
	extent := r.Extent()
	if r.InPlanes() {
		extent[0], extent[1] = extent[1], extent[0]
	}
	return extent
}

// Shape is [Recipe.Stored] without the slices, if there is only a lone sinogram.
func (r *Recipe) Shape() []int {
	extent := r.Stored()
	if r.frames && r.Scan.Projections.Info().Dims == 2 {
		return []int{extent[0], extent[2]}
	}
	return extent[3-r.Scan.Projections.Info().Dims:]
}

// SliceSpacing returns the distance between the output's slices, in its pixels.
func (r *Recipe) SliceSpacing() float64 {
	if len(r.Shape()) == 2 {
		return 1
	}
	return float64(r.Selection.Slices.Step*r.Selection.RowBin) / float64(r.Selection.ColumnsPerPixel())
}

// PlanFor returns the plan for another region of the whole slice.
func (r *Recipe) PlanFor(region image.Rectangle) (*recon.Plan, error) {
	settings := r.Plan.Settings()
	if settings.Region == region {
		return r.Plan, nil
	}
	settings.Region = region
	return recon.NewPlan(settings)
}

// Reader returns the reader of some rising rows, which are counted after binning. They come ready for the plan.
func (r *Recipe) Reader(rows []int, resources limits.Resources) *prepare.Reader {
	request := prepare.Request{Views: r.Selection.Views, Columns: r.readColumns(), Chain: r.chain}
	for _, row := range rows {
		for i := range r.Selection.RowBin {
			request.Rows = append(request.Rows, row*r.Selection.RowBin+i)
		}
	}
	return prepare.NewReader(r.signal.input, request, resources)
}

// InputRows returns the rows of the input that a slice is made from.
func (r *Recipe) InputRows(slice int) stack.Range {
	rows := stack.One(slice)
	if !r.frames {
		rows.Start, rows.Stop = r.Plan.Rows(slice, 1)
	}
	return r.chain.Needs(rows)
}

// MarshalJSON writes the decisions, which commands print and outputs store:
// the table's decisive settings, and the facts that follow from them.
func (r *Recipe) MarshalJSON() ([]byte, error) {
	var source string
	var span [2]float64
	if r.Scan.Angles != nil {
		source, span = r.Scan.AngleSource, angleSpan(r.Selection.Angles)
	}
	flats, darks := r.signal.frames()
	members := slices.Concat(
		jsonobject.Object{
			{Key: "input", Value: r.Scan.Name}, {Key: "flats", Value: flats}, {Key: "darks", Value: darks},
			{Key: "angle_source", Value: source}, {Key: "angle_range_deg", Value: span},
		},
		r.Settings.Decisions(), correctionFacts(r.Settings),
		jsonobject.Object{
			{Key: "magnification", Value: r.Beam.Magnification}, {Key: "voxel_size_cm", Value: r.Beam.VoxelSize},
			{Key: "unit", Value: r.Beam.Unit}, {Key: "shape", Value: r.Shape()},
		},
	)
	return members.MarshalJSON()
}

// reopen returns a silent inquiry that starts from the recipe's decisions.
func (r *Recipe) reopen() inquiry {
	decided := r.Settings
	return inquiry{r.Scan, r.given, r.Resources, notice.Teller{Observer: notice.Silent{}}, &decided, nil}
}

// FindAxis returns what the frames show of the axis. It searches for it if the decisions did not.
func (r *Recipe) FindAxis(ctx context.Context) (*Axis, error) {
	if r.Axis != nil {
		return r.Axis, nil
	}
	found, _, err := newFinder(r.reopen(), r.Selection, r.Beam, r.signal).findUpright(ctx, r.Tilt)
	return found, err
}
