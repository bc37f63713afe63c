package stream

import (
	"context"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Planes is the [Volume] that gives another the planes parallel to the specimen, once it has every slice.
// They run from the slices' last row to their first, which turns the volume without mirroring it.
type Planes struct {
	*Frames
	next Volume
}

// NewPlanes returns the volume that turns a recipe's slices for next. It must be closed.
func NewPlanes(next Volume, r *decide.Recipe, observer notice.Observer) (*Planes, error) {
	frames, err := NewFrames(r.Stored(), r.Settings, r.Resources, observer)
	if err != nil {
		return nil, err
	}
	frames.reversed = true
	return &Planes{frames, next}, nil
}

// Done implements [Volume].
func (p *Planes) Done() []bool { return make([]bool, p.shape[1]) }

// Commit implements [Volume].
func (p *Planes) Commit(ctx context.Context) (output.Summary, error) {
	counts := p.Counts
	err := p.each(ctx, 1, func(planes stack.Range, samples []float32) error {
		made := Made{First: planes.Start, Slices: planes.Len(), Samples: samples, Counts: counts}
		counts = nil
		return p.next.Store(ctx, made)
	})
	if err != nil {
		return output.Summary{}, err
	}
	return p.next.Commit(ctx)
}
