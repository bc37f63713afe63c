package prepare

import (
	"context"

	"github.com/tomogl/tomogl/internal/arith/exact"
)

// Air gives each line an attenuation of zero in some columns.
type Air struct {
	Columns []int
	// Intensity averages the columns' transmission, as dividing counts by their
	// mean in air does. Otherwise their attenuation is averaged, whatever its unit.
	Intensity bool
}

// Stage returns the stage that levels every line.
func (a Air) Stage() Stage {
	return Stage{Apply: func(_ context.Context, t Task) error {
		a.Level(t.Dst, t.Src.Line(t.Rows.Start, t.View))
		return nil
	}}
}

// Level stores a levelled line in dst, which may be src itself.
func (a Air) Level(dst, src []float32) {
	level, out := a.mean(src), dst[:len(src)]
	for k, value := range src {
		out[k] = value - level
	}
}

func (a Air) mean(line []float32) float32 {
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

// Bin takes every Step-th column from Start, and averages blocks of Rows by Columns of them
// into lines of Width samples.
type Bin struct {
	Start, Step, Width int
	Rows, Columns      int
}

// Stage returns the stage that bins, which must be the last.
func (b Bin) Stage() Stage { return Stage{Apply: b.apply, Merge: b.Rows, Width: b.Width} }

func (b Bin) apply(_ context.Context, t Task) error {
	count, stride, out := float32(b.Rows*b.Columns), b.Columns*b.Step, t.Dst
	clear(out)
	for i := range b.Rows {
		for j := range b.Columns {
			line := t.Src.Line(t.Rows.Start*b.Rows+i, t.View)[b.Start+j*b.Step:]
			for k := range out {
				out[k] += line[k*stride]
			}
		}
	}
	for k := range out {
		out[k] /= count
	}
	return nil
}
