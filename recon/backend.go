package recon

import (
	"cmp"
	"context"
	"math"
	"time"
)

// Backend computes slices. Packages cpu and shaders provide the two that give
// the same bits, and [Reference] the one to measure their accuracy against.
// Backends read parts of a [Plan] that are not exported, so other modules can
// wrap one but not write their own.
type Backend interface {
	// Reconstruct makes one slice from each detector row of scan and stores them
	// in dst, in (slice, row, column) order. The length of dst must be the number
	// of rows times the plan's pixels. A slice's bits do not depend on which
	// other rows are in the call, so a scan may be passed in slabs of any height.
	// For a cone beam, it makes as many slices as dst holds, from scan.FirstSlice on.
	// It is safe for concurrent use.
	Reconstruct(ctx context.Context, dst []float32, plan *Plan, scan Scan) (Stats, error)
	// Memory returns the bytes of main memory that the backend holds, besides dst
	// and the scan, while it works on slabs of up to that many slices. Concurrent
	// calls of Reconstruct share it.
	Memory(plan *Plan, slices int) int64
	// Describe says what does the work.
	Describe() Description
	// Close releases the backend's memory and device.
	Close() error
}

// Description names a backend.
type Description struct {
	Backend string // "cpu", "gpu" or "reference"
	Device  string // the processor's or the GPU's name
	Kernel  string
	// Hardware is set for a GPU that is not a software renderer.
	Hardware bool
	// Slab is the number of rows at whose multiples the backend is fastest.
	Slab int
	// Calls is the number of concurrent calls of Reconstruct that keep it busy.
	Calls int
}

// Stats count what a call of Reconstruct repaired, and where its time went.
// For a cone beam they count only the detector rows that have the numbers of the
// slices, so that the slabs of a volume count each sample once.
type Stats struct {
	// Repaired is the number of samples that had no valid attenuation, and were
	// filled from their neighbours in the same detector row.
	Repaired int64
	// Blank is the number of (view, row) lines without any valid sample. They
	// were filled from neighbouring views, or with zeros if there were none.
	// Their samples count as repaired too.
	Blank int64
	// Stages holds the time of each stage, such as "filter" and "backproject".
	// A GPU's times come from its own timers.
	Stages map[string]time.Duration
	// Misfits has the weighted sum of the squared differences between the attenuation and the slices' projections,
	// before the first iteration and after each. Only an iterative method has them.
	Misfits []float64
	// Unfitted is the number of slices whose last differences are above both three times [Iteration]'s Noise and 5% of their attenuation.
	Unfitted int64
}

// Residuals returns the length of those differences after each iteration, as a share of the attenuation's.
// They have six decimals, so that the order in which slabs were added does not show.
func (s Stats) Residuals() (residuals []float64) {
	for i := 1; i < len(s.Misfits); i++ {
		residuals = append(residuals, math.Round(1e6*math.Sqrt(s.Misfits[i]/cmp.Or(s.Misfits[0], 1)))/1e6)
	}
	return residuals
}

// Add adds the counts and times of other to s.
func (s *Stats) Add(other Stats) {
	s.Repaired += other.Repaired
	s.Blank += other.Blank
	s.Unfitted += other.Unfitted
	for i, misfit := range other.Misfits {
		if i == len(s.Misfits) {
			s.Misfits = append(s.Misfits, 0)
		}
		s.Misfits[i] += misfit
	}
	for stage, spent := range other.Stages {
		if s.Stages == nil {
			s.Stages = map[string]time.Duration{}
		}
		s.Stages[stage] += spent
	}
}
