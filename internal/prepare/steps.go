package prepare

import (
	"context"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// Sinograms are attenuation samples in (row, view, column) order, all finite.
type Sinograms struct {
	Data  []float32
	Shape [3]int
}

func newSinograms(buffer *mem.Buffer, shape [3]int) (Sinograms, error) {
	data, err := mem.Get[float32](buffer, volume(shape))
	return Sinograms{data, shape}, err
}

// Line returns one view of one row.
func (s Sinograms) Line(row, view int) []float32 {
	return s.Data[(row*s.Shape[1]+view)*s.Shape[2]:][:s.Shape[2]]
}

// Rows returns the sinograms from start up to but without stop.
func (s Sinograms) Rows(start, stop int) Sinograms {
	size := s.Shape[1] * s.Shape[2]
	return Sinograms{s.Data[start*size : stop*size], [3]int{stop - start, s.Shape[1], s.Shape[2]}}
}

// eachLine calls do for every line, in parallel.
func (s Sinograms) eachLine(ctx context.Context, do func(row, view int)) error {
	const linesPerTask = 32
	lines := s.Shape[0] * s.Shape[1]
	return parallel.For(ctx, 0, (lines+linesPerTask-1)/linesPerTask, func(_, task int) error {
		for line := task * linesPerTask; line < min(lines, (task+1)*linesPerTask); line++ {
			do(line/s.Shape[1], line%s.Shape[1])
		}
		return nil
	})
}

// Step changes sinograms. A slice's result must not depend on which other
// slices are in the call.
type Step interface {
	// Shape returns the shape of the result, which is no larger than src.
	Shape(src [3]int) [3]int
	// Apply stores the result in dst, which does not overlap src.
	Apply(ctx context.Context, dst, src Sinograms) error
}

// Air is the step that gives each line an attenuation of zero in some columns.
type Air struct {
	Columns []int
	// Intensity averages the columns' transmission, as dividing counts by their
	// mean in air does. Otherwise their attenuation is averaged, whatever its unit.
	Intensity bool
}

// Shape implements [Step].
func (Air) Shape(src [3]int) [3]int { return src }

// Apply implements [Step]. Here dst may also be src itself.
func (a Air) Apply(ctx context.Context, dst, src Sinograms) error {
	return src.eachLine(ctx, func(row, view int) { a.line(dst.Line(row, view), src.Line(row, view)) })
}

func (a Air) line(dst, src []float32) {
	level, out := a.level(src), dst[:len(src)]
	for k, value := range src {
		out[k] = value - level
	}
}

func (a Air) level(line []float32) float32 {
	var sum float64
	for _, k := range a.Columns {
		if a.Intensity {
			sum += exact.Exp(-float64(line[k]))
		} else {
			sum += float64(line[k])
		}
	}
	mean := sum / float64(len(a.Columns))
	if a.Intensity {
		return float32(-exact.Log(mean))
	}
	return float32(mean)
}

// Bin is the step that takes every Step-th column from Start, and averages
// blocks of Rows by Columns of them into lines of Width samples.
type Bin struct {
	Start, Step, Width int
	Rows, Columns      int
}

// Shape implements [Step].
func (b Bin) Shape(src [3]int) [3]int { return [3]int{src[0] / b.Rows, src[1], b.Width} }

// Apply implements [Step].
func (b Bin) Apply(ctx context.Context, dst, src Sinograms) error {
	count, stride := float32(b.Rows*b.Columns), b.Columns*b.Step
	return dst.eachLine(ctx, func(row, view int) {
		out := dst.Line(row, view)
		clear(out)
		for i := range b.Rows {
			for j := range b.Columns {
				line := src.Line(row*b.Rows+i, view)[b.Start+j*b.Step:]
				for k := range out {
					out[k] += line[k*stride]
				}
			}
		}
		for k := range out {
			out[k] /= count
		}
	})
}
