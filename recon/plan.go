package recon

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/linogram"
)

// Plan holds everything that follows from the settings and that all backends
// share. It does not change, so goroutines and backends may use one together.
type Plan struct {
	holder
	settings   Settings
	trajectory *geometry.Trajectory
	grid       geometry.Grid
	// inner are the settings with the detector that the kernel takes, which rebinning may have changed.
	inner Settings
	helix *helix // nil unless the orbit is one
	// shares says how a view of a helix or a stack shares the voxels with those at other heights. It is nil for other orbits.
	shares    func(view int) general.Helix
	endRows   int // see [Settings.endRows]
	weighting weighting
	response  []float64
	// norm is that of TV's operator, once the first slab has measured it. Every backend finds the same.
	norm *atomic.Uint64
}

// holder gives the backends, and only them, the plan's tables: see contract.Of.
type holder = contract.Holder

// NewPlan validates the settings and prepares the tables for them. It alone chooses the kernel.
func NewPlan(settings Settings) (_ *Plan, err error) {
	p := &Plan{settings: settings.complete(), norm: new(atomic.Uint64)}
	if err = p.settings.check(); err != nil {
		return nil, err
	}
	if p.trajectory, err = p.settings.trajectory(); err != nil {
		return nil, err
	}
	seen, err := p.completeGrid()
	if err != nil {
		return nil, err
	}
	spec, err := p.arrange()
	if err != nil {
		return nil, err
	}
	s, detector := p.inner, p.inner.detector()
	if p.response = response(s, contract.Padded(detector.Len())); s.Method == Fourier {
		p.response = linogram.Sharpen(p.response)
	}
	spec.Columns, spec.Detector, spec.Angles, spec.Center = s.Columns, detector, s.Angles, s.Center
	spec.Size, spec.Region, spec.Masked, spec.PadEdge = s.Size, s.Region, s.Mask == MaskCircle, s.Pad == PadEdge
	spec.Weights, spec.Response, spec.Gain, spec.Fourier = p.weighting.views, p.response, 1/s.voxelSize(), s.Method == Fourier
	spec.Reading.Seen, spec.Reading.Height, spec.Reading.DetectorRows = seen, p.grid.Height, p.trajectory.Rows
	spec.Reading.OwnRows, spec.Reading.Whole = p.settings.ownRows(p.trajectory), s.Method.Iterative() && spec.Projection.Rows > 0
	spec.Hierarchical = s.Method == Hierarchical
	if p.shares != nil && s.Method.backprojects() {
		spec.Reading.Slices = p.slicesOf
	}
	tables, err := contract.New(spec)
	if err != nil {
		return nil, err
	}
	p.holder = contract.Hold(tables)
	if s.Method.Iterative() && s.Iteration.Subsets > 1 && !p.TakesSubsets() {
		return nil, errors.New("subsets of the views are only for SIRT on a cone that goes round a circle, with a detector that is square to it")
	}
	return p, nil
}

// detector returns the columns round which rows are padded. With an offset axis
// they include those that only the opposite view sees.
func (s Settings) detector() contract.Span {
	unseen := max(s.columnsOfView()-s.Columns, 0)
	if s.Center < Middle(s.Columns) {
		return contract.Span{From: -unseen, To: s.Columns}
	}
	return contract.Span{To: s.Columns + unseen}
}

// Settings returns the plan's settings, with the defaults filled in.
func (p *Plan) Settings() Settings { return p.settings.complete() }

// Trajectory returns the scan's.
func (p *Plan) Trajectory() *geometry.Trajectory { return p.trajectory }

// Grid returns the whole volume's. If [Plan.OwnRows] and the settings have no Rows, its Height is 0.
func (p *Plan) Grid() geometry.Grid { return p.grid }

// FreeGrid reports whether the slices are other than one for each detector row.
func (p *Plan) FreeGrid() bool { return p.settings.freeGrid(p.trajectory) }

// VoxelSize returns the side of a slice's pixel: by default, PixelSize divided by the magnification.
func (p *Plan) VoxelSize() float64 { return p.grid.Voxel }

// Kernel names what makes the slices: "parallel", "cone" for fans too, "general", "fourier", "hierarchical", "projector" or "general-projector".
// The hierarchical method has that of Backprojection where merging would save little.
func (p *Plan) Kernel() string {
	switch t, projects := contract.Of(p), p.settings.Method.Iterative() || p.settings.Method == Projection; {
	case projects && t.Projection.Poses != nil:
		return "general-projector"
	case projects:
		return "projector"
	case t.Hierarchy != nil:
		return "hierarchical"
	case t.General != nil:
		return "general"
	case t.Source != nil:
		return "cone"
	case t.Linogram != nil:
		return "fourier"
	}
	return "parallel"
}

// OwnRows reports whether each slice is made of the detector row of its number alone.
func (p *Plan) OwnRows() bool { return contract.Of(p).OwnRows }

// Whole reports whether an iterative method solves all the slices together, however few are asked for.
func (p *Plan) Whole() bool { return contract.Of(p).Whole }

// SolvesSingly reports whether a processor's projector takes one slice at a time, so that each thread solves its own.
func (p *Plan) SolvesSingly() bool {
	spec := &contract.Of(p).Projection
	return spec.Distance == 0 && spec.Poses == nil
}

// Fetches reports whether backends take a scan that has [Scan.Fetch].
func (p *Plan) Fetches() bool { return contract.Of(p).Fetches() }

// Footprint returns the views and the detector rows that count slices from the slice first on are made of.
func (p *Plan) Footprint(first, count int) (views, rows geometry.Span) {
	return contract.Of(p).Footprint(geometry.Span{From: first, To: first + count})
}

// Counted returns the part of [Plan.Footprint] whose repairs count, so that the slabs of a volume count each sample once.
func (p *Plan) Counted(first, count int) (views, rows geometry.Span) {
	return contract.Of(p).Counted(geometry.Span{From: first, To: first + count})
}

// Rows returns the rows of [Plan.Footprint], from up to but without to.
func (p *Plan) Rows(first, count int) (from, to int) {
	_, rows := p.Footprint(first, count)
	return rows.From, rows.To
}

// Shape returns the rows and columns of each slice that the plan makes.
func (p *Plan) Shape() (rows, columns int) { return p.settings.Region.Dy(), p.settings.Region.Dx() }

// Pixels returns the number of samples in each slice that the plan makes.
func (p *Plan) Pixels() int { return p.settings.Region.Dx() * p.settings.Region.Dy() }

// Gaps returns the number of runs of angles that no view covers.
func (p *Plan) Gaps() int { return p.weighting.wedges }

// Warnings returns what a user should know about the geometry, such as a
// missing wedge of angles.
func (p *Plan) Warnings() []string { return slices.Clone(p.weighting.warnings) }

// Check returns an error unless the plan can reconstruct scan into dst.
// Backends call it before they start.
func (p *Plan) Check(dst []float32, scan Scan) error {
	switch {
	case p.settings.Method == Projection:
		return errors.New("the plan is for projecting, and makes no slices")
	case scan.Fetch != nil && !p.Fetches():
		return errors.New("the plan needs all the views at once: give the scan Samples, and no Fetch")
	case scan.Fetch != nil:
		return p.checkSlab(dst, scan, MaxRows)
	}
	if err := scan.Check(); err != nil {
		return err
	}
	views, rows, columns := scan.Samples.Shape[0], scan.Samples.Shape[1], scan.Samples.Shape[2]
	if views != len(p.settings.Angles) || columns != p.settings.Columns {
		return fmt.Errorf("the scan has %d views of %d columns, but the plan is for %d views of %d columns",
			views, columns, len(p.settings.Angles), p.settings.Columns)
	}
	if !p.OwnRows() {
		return p.checkSlab(dst, scan, rows)
	}
	if len(dst) != rows*p.Pixels() {
		return fmt.Errorf("dst has %d samples, but %d slices of %d pixels need %d", len(dst), rows, p.Pixels(), rows*p.Pixels())
	}
	return nil
}

func (p *Plan) checkSlab(dst []float32, scan Scan, rows int) error {
	count := len(dst) / p.Pixels()
	if len(dst)%p.Pixels() != 0 {
		return fmt.Errorf("dst has %d samples, which is no whole number of slices of %d pixels", len(dst), p.Pixels())
	}
	if scan.FirstSlice < 0 || scan.FirstSlice > p.grid.Height-count {
		return fmt.Errorf("%d slices from %d on are asked for, but the volume has %d", count, scan.FirstSlice, p.grid.Height)
	}
	if from, to := p.Rows(scan.FirstSlice, count); count > 0 && (scan.FirstRow < 0 || from < scan.FirstRow || to > scan.FirstRow+rows) {
		return fmt.Errorf("%d slices from %d on need the detector rows %d:%d, but the scan has %d:%d", count, scan.FirstSlice, from, to, scan.FirstRow, scan.FirstRow+rows)
	}
	return nil
}
