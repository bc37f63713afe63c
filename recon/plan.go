package recon

import (
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/internal/contract"
)

// Plan holds everything that follows from the settings and that all backends
// share. It does not change, so goroutines and backends may use one together.
type Plan struct {
	holder
	settings Settings
	weights  []float64
	response []float64
	warnings []string
}

// holder gives the backends, and only them, the plan's tables: see contract.Of.
type holder = contract.Holder

// NewPlan validates the settings and prepares the tables for them.
func NewPlan(settings Settings) (*Plan, error) {
	s := settings.complete()
	if err := s.check(); err != nil {
		return nil, err
	}
	plan := &Plan{settings: s, response: response(s)}
	plan.weights, plan.warnings = viewWeights(s.Angles)
	plan.holder = contract.Hold(contract.New(contract.Spec{
		Columns: s.Columns, Angles: s.Angles, Weights: plan.weights, Center: s.Center,
		Size: s.Size, Region: s.Region, Masked: s.Mask == MaskCircle, PadEdge: s.Pad == PadEdge,
		Response: plan.response, Gain: 1 / s.PixelSize,
	}))
	return plan, nil
}

// Settings returns the plan's settings, with the defaults filled in.
func (p *Plan) Settings() Settings { return p.settings.complete() }

// Shape returns the rows and columns of each slice that the plan makes.
func (p *Plan) Shape() (rows, columns int) { return p.settings.Region.Dy(), p.settings.Region.Dx() }

// Pixels returns the number of samples in each slice that the plan makes.
func (p *Plan) Pixels() int { return p.settings.Region.Dx() * p.settings.Region.Dy() }

// Warnings returns what a user should know about the geometry, such as a
// missing wedge of angles.
func (p *Plan) Warnings() []string { return slices.Clone(p.warnings) }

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
	if len(dst) != rows*p.Pixels() {
		return fmt.Errorf("dst has %d samples, but %d slices of %d pixels need %d", len(dst), rows, p.Pixels(), rows*p.Pixels())
	}
	return nil
}
