// Package mirror finds the column about which some lines are the mirror images
// of others.
//
// The lines are split into octave bands of detail. For every band, one
// convolution gives the mismatch at all half columns at once, over just the part
// of the detector that the mirror image shares with it. A band counts by how
// well it matches, so those that noise or a background spoils drop out by themselves.
//
// Curves have a point for each half column: point i is for the column i/2.
// Results have the same bits on every architecture.
package mirror

import (
	"math"
	"math/bits"

	"github.com/tomogl/tomogl/internal/arith/fft"
)

// Levels returns the number of bands for lines of that many columns.
func Levels(columns int) int { return max(2, bits.Len(uint(columns/16))) }

// Frequency returns the middle of a band in radians per column. Level 0 is the finest.
func Frequency(level int) float64 { return math.Ldexp(0.9, -level) }

// Comparison is pairs of lines that should mirror each other.
type Comparison struct {
	// Lines has the two lines of each pair in turn. They are overwritten.
	Lines [][]float32
	// From and To are the first level to compare, and the one after the last.
	From, To int
	// Moving marks lines that hold only what changes from view to view. They
	// must come after the still lines of their levels, which set their scale.
	Moving bool
	// Bias is how far, in columns, the way that the lines were made may shift their axis.
	Bias float64
}

// Plan holds the tables for one width. Goroutines may share it.
type Plan struct {
	columns int
	fft     *fft.Plan
	// By level: the weight of each column, which fades where the filters reach
	// past the detector, and the curve of its sum over the shared columns.
	windows, shared [][]float32
	zeros, ones     []float32 // curves
}

// NewPlan returns the plan for lines of that many columns, at least 2.
func NewPlan(columns int) *Plan {
	p := &Plan{columns: columns, fft: fft.NewPlan(1 << bits.Len(uint(2*columns-1)))}
	p.zeros, p.ones = make([]float32, p.points()), make([]float32, p.points())
	for i := range p.ones {
		p.ones[i] = 1
	}
	sums := newConvolver(p)
	for level := range Levels(columns) {
		window, fade := make([]float32, columns), 4<<level
		for k := range window {
			x := min(1, (float32(min(k, columns-1-k))+0.5)/float32(fade))
			window[k] = float32(x*x) * (3 - float32(2*x))
		}
		p.windows, p.shared = append(p.windows, window), append(p.shared, make([]float32, p.points()))
		sums.add(p.shared[level], window, window)
	}
	sums.flush()
	return p
}

func (p *Plan) points() int { return 2*p.columns - 1 }
