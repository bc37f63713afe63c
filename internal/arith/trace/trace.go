// Package trace lets a caller see the lines that a backend makes on the way to its
// slices, so that a difference between two backends can be laid at one stage's door.
// As in net/http/httptrace, the request travels in the context, past any wrapper.
package trace

import (
	"context"

	"github.com/tomogl/tomogl/internal/arith/contract"
)

// Stage is a step of the reconstruction.
type Stage string

// The stages, and the lines that they report.
const (
	// Normalise reports attenuation, after the repairs.
	Normalise Stage = "normalise"
	// Filter reports the columns of [contract.Tables.Kept].
	Filter Stage = "filter"
	// Quantise reports the used columns as integers times their step. Only a parallel beam has it.
	Quantise Stage = "quantise"
	// Backproject reports nothing, since the slices are its output.
	Backproject Stage = "backproject"
)

// Func receives what a stage made of one view of one of the scan's rows. It is called
// concurrently, and once for each copy that a backend has of a line. It must not keep line.
type Func func(stage Stage, view, row int, line []float32)

type key struct{}

// With returns a context under which backends report to f, at a great cost in speed.
func With(ctx context.Context, f Func) context.Context { return context.WithValue(ctx, key{}, f) }

// From returns the function that a backend should report to, or nil.
func From(ctx context.Context) Func {
	f, _ := ctx.Value(key{}).(Func)
	return f
}

// Lines reports the lines of some views and rows. It does nothing if f is nil.
func (f Func) Lines(stage Stage, views, rows contract.Span, length int, sample func(view, row, k int) float32) {
	if f == nil {
		return
	}
	line := make([]float32, length)
	for view := views.From; view < views.To; view++ {
		for row := rows.From; row < rows.To; row++ {
			for k := range line {
				line[k] = sample(view, row, k)
			}
			f(stage, view, row, line)
		}
	}
}
