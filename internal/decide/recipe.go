package decide

import (
	"context"
	"image"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/measure/audit"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/metal"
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
	// Parts are those that were joined into Scan, or nil.
	Parts []JoinedPart
	Series
	Alignment
	// Trajectory has the whole frames of all views, after any turn that the corrections give them.
	// Its lengths are in cm, or in the detector's pixels if VoxelSize is 0.
	Trajectory *geometry.Trajectory
	// VoxelSize is the side of a slice's pixel in cm, or 0 if it is unknown. Unit is that of the slices' values.
	VoxelSize float64
	Unit      string
	// Plan is for the region that the settings ask for. It is nil if the angles are unknown.
	Plan *recon.Plan
	// Metal is nil unless the settings ask for it to be corrected.
	Metal *metal.Search
	// Fit is nil if the scan is too small for one.
	Fit *Fit

	given   setting.Values
	bench   *geometry.Trajectory // the inquiry's
	signal  signal
	chain   prepare.Chain
	support *image.Alpha // nil if there is none
	// hardening is the polynomial that --hardening comes to, or nil.
	hardening correct.Polynomial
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

// Shape is [Recipe.Stored] without the slices, if there is only a lone sinogram. A series has its steps before all three.
func (r *Recipe) Shape() []int {
	extent := r.Stored()
	if r.Windows != nil {
		return append([]int{r.Steps()}, extent[:]...)
	}
	if r.frames && r.Scan.Projections.Info().Dims == 2 {
		return []int{extent[0], extent[2]}
	}
	if r.Selection.Free && extent[0] > 1 {
		return extent[:]
	}
	return extent[3-r.Scan.Projections.Info().Dims:]
}

// SliceSpacing returns the distance between the output's slices, in its pixels.
func (r *Recipe) SliceSpacing() float64 {
	switch s := r.Selection; {
	case len(r.Shape()) == 2 || r.Scan.Projections.Info().Dims == 2 && !s.Free:
		return 1
	case s.Free:
		return float64(s.Slices.Step)
	default:
		return float64(s.Slices.Step*s.RowBin) / float64(s.ColumnsPerPixel()) * r.Trajectory.Aspect()
	}
}

// Shown returns the views, among those selected, and the one row, after binning, that best show a slice's sinogram.
func (r *Recipe) Shown(slice int) (views geometry.Span, row int) {
	if r.Plan == nil {
		return geometry.Span{To: len(r.Selection.Views)}, min(slice, r.Selection.Rows-1)
	}
	views, rows := r.Plan.Footprint(slice, 1)
	if r.Selection.Free || slice < rows.From || slice >= rows.To {
		return views, (rows.From + rows.To) / 2
	}
	return views, slice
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
	return prepare.NewReader(r.signal.Input, r.request(rows), resources)
}

// openSinograms is a [sample.Opener].
func (r *Recipe) openSinograms(rows []int, besides int64) (*sample.Sinograms, int64) {
	return sample.OpenSinograms(r.signal.Input, r.request(rows), r.Resources, len(rows), len(r.Selection.Views)*r.Selection.Width, besides)
}

// Auditor returns the witness of some rising rows, counted after binning, that warns of a scan which contradicts itself.
// It sets starved if it sees rays that nothing got through.
func (r *Recipe) Auditor(rows []int, observer notice.Observer, starved *bool) prepare.Witness {
	s, own := r.Selection, make([]int, len(rows))
	for i, row := range rows {
		own[i] = row * s.RowBin
	}
	return audit.Views{
		Scan: audit.Scan{
			Angles: r.order(), Signal: r.signal.Input.Signal, Levelled: r.signal.Levels(), Threads: r.Resources.Threads,
			Columns: stack.Range{Start: s.Columns.Start, Stop: s.lastColumn() + 1}.From(r.readColumns().Start),
		},
		Numbers: s.Views, Moves: r.signal.Moves, Trajectory: r.Trajectory, MayClip: r.signal.counts && r.signal.Input.FullScale == 0,
	}.Witness(own, observer, starved)
}

// Fetcher is [Recipe.Reader] for a plan that fetches runs of views. The rows have no gaps.
func (r *Recipe) Fetcher(rows []int, resources limits.Resources) *prepare.Fetcher {
	return prepare.NewFetcher(r.signal.Input, r.request(rows), resources)
}

func (r *Recipe) request(rows []int) prepare.Request {
	request := prepare.Request{Views: r.Selection.Views, Columns: r.readColumns(), Chain: r.chain, InRuns: r.Plan != nil && r.Plan.Fetches()}
	request.Marks = !r.frames && setting.Method.In(r.Settings).Iterative()
	for _, row := range rows {
		for i := range r.Selection.RowBin {
			request.Rows = append(request.Rows, row*r.Selection.RowBin+i)
		}
	}
	return request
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
			{Key: "trajectory", Value: r.Trajectory.Orbit},
			{Key: "magnification", Value: units.Tidy(r.Trajectory.Magnification())}, {Key: "voxel_size_cm", Value: r.VoxelSize},
			{Key: "unit", Value: r.Unit}, {Key: "shape", Value: r.Shape()},
		},
	)
	if r.Parts != nil {
		members = append(members, jsonobject.Member{Key: "parts", Value: r.Parts})
	}
	if r.Times != nil {
		members = append(members, jsonobject.Object{{Key: "times", Value: r.Times}, {Key: "time_unit", Value: r.TimeUnit}}...)
	}
	return members.MarshalJSON()
}

// reopen returns a silent inquiry that starts from the recipe's decisions.
func (r *Recipe) reopen() inquiry {
	decided := r.Settings
	q := inquiry{scan: r.Scan, given: r.given, resources: r.Resources, Teller: notice.Teller{Observer: notice.Silent{}}, decided: &decided, bench: r.bench}
	if r.bench.Measured() {
		q.poses = r.bench
	}
	return q
}

// FindAxis returns what the frames show of the axis. It searches for it if the decisions did not.
// It is nil if the poses were given.
func (r *Recipe) FindAxis(ctx context.Context) (*axissearch.Axis, error) {
	if r.Axis != nil || r.bench.Measured() {
		return r.Axis, nil
	}
	found, _, err := newFinder(r.reopen(), r.Selection, r.signal).FindUpright(ctx, r.Tilt)
	return found, err
}
