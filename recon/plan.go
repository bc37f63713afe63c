package recon

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/linogram"
)

// Plan holds everything that follows from the settings and that all backends
// share. It does not change, so goroutines and backends may use one together.
type Plan struct {
	holder
	settings  Settings
	weighting weighting
	response  []float64
	// norm is that of TV's operator, once the first slab has measured it. Every backend finds the same.
	norm *atomic.Uint64
}

// holder gives the backends, and only them, the plan's tables: see contract.Of.
type holder = contract.Holder

// NewPlan validates the settings and prepares the tables for them.
func NewPlan(settings Settings) (*Plan, error) {
	s := settings.complete()
	if err := s.check(); err != nil {
		return nil, err
	}
	weights, err := newWeighting(s)
	if err != nil {
		return nil, err
	}
	detector := s.detector()
	plan := &Plan{settings: s, weighting: weights, response: response(s, contract.Padded(detector.Len()))}
	plan.norm = new(atomic.Uint64)
	if s.Method == Fourier {
		plan.response = linogram.Sharpen(plan.response)
	}
	spec := contract.Spec{
		Columns: s.Columns, Detector: detector, Angles: s.Angles, Weights: weights.views, Redundancy: weights.columns, Center: s.Center,
		Size: s.Size, Region: s.Region, Masked: s.Mask == MaskCircle, PadEdge: s.Pad == PadEdge,
		Response: plan.response, Gain: 1 / s.voxelSize(), Fourier: s.Method == Fourier, Projection: s.projection(),
	}
	if s.Geometry != Parallel {
		spec.Source = &contract.SourceSpec{Distance: s.distance(), Cone: s.Geometry == Cone, Rows: s.Rows, CenterRow: s.centerRow()}
	}
	plan.holder = contract.Hold(contract.New(spec))
	return plan, nil
}

// detector returns the columns round which rows are padded. With an offset axis
// they include those that only the opposite view sees.
func (s Settings) detector() contract.Span {
	unseen := max(s.fieldOfView()-s.Columns, 0)
	if s.Center < Middle(s.Columns) {
		return contract.Span{From: -unseen, To: s.Columns}
	}
	return contract.Span{To: s.Columns + unseen}
}

// Settings returns the plan's settings, with the defaults filled in.
func (p *Plan) Settings() Settings { return p.settings.complete() }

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
	if err := scan.Check(); err != nil {
		return err
	}
	views, rows, columns := scan.Samples.Shape[0], scan.Samples.Shape[1], scan.Samples.Shape[2]
	if views != len(p.settings.Angles) || columns != p.settings.Columns {
		return fmt.Errorf("the scan has %d views of %d columns, but the plan is for %d views of %d columns",
			views, columns, len(p.settings.Angles), p.settings.Columns)
	}
	if p.settings.Geometry == Cone {
		return p.checkCone(dst, scan)
	}
	if len(dst) != rows*p.Pixels() {
		return fmt.Errorf("dst has %d samples, but %d slices of %d pixels need %d", len(dst), rows, p.Pixels(), rows*p.Pixels())
	}
	return nil
}

func (p *Plan) checkCone(dst []float32, scan Scan) error {
	count, rows := len(dst)/p.Pixels(), scan.Samples.Shape[1]
	if len(dst)%p.Pixels() != 0 {
		return fmt.Errorf("dst has %d samples, which is no whole number of slices of %d pixels", len(dst), p.Pixels())
	}
	if scan.FirstSlice < 0 || scan.FirstSlice > p.settings.Rows-count {
		return fmt.Errorf("%d slices from %d on are asked for, but the volume has %d", count, scan.FirstSlice, p.settings.Rows)
	}
	if from, to := p.Rows(scan.FirstSlice, count); count > 0 && (scan.FirstRow < 0 || from < scan.FirstRow || to > scan.FirstRow+rows) {
		return fmt.Errorf("%d slices from %d on need the detector rows %d:%d, but the scan has %d:%d", count, scan.FirstSlice, from, to, scan.FirstRow, scan.FirstRow+rows)
	}
	return nil
}
