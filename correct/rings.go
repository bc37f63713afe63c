package correct

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/correct/internal/stripe"
	"github.com/tomogl/tomogl/internal/arith/lanes"
)

// RingMethod names a way to remove rings.
type RingMethod string

// The methods. The first four follow Vo, Atwood and Drakopoulos, Optics Express
// 26, 28396 (2018), and the last Münch, Trtik, Marone and Stampanoni, Optics
// Express 17, 8567 (2009).
const (
	// AllRings mends dead columns, levels the columns' gains, mends large stripes
	// and partial ones, and ends with soft ones. It changes only what it finds to be a stripe, and
	// finds that best with [RingFilter.About].
	AllRings RingMethod = "all"
	// SortingRings sorts each column, takes a running median across the columns,
	// and puts the samples back. It is for narrow stripes, partial ones too.
	SortingRings RingMethod = "sorting"
	// LargeRings does the same with a wide median, only where it finds a wide stripe.
	LargeRings RingMethod = "large"
	// DeadRings interpolates across columns that do not respond, or that fluctuate.
	DeadRings RingMethod = "dead"
	// WaveletRings damps what is fine across the columns and steady along the views.
	WaveletRings RingMethod = "wavelet"
)

// RingMethods returns every method.
func RingMethods() []RingMethod {
	return []RingMethod{AllRings, SortingRings, LargeRings, DeadRings, WaveletRings}
}

// Rings are the settings of a [RingFilter]. A zero field takes its default.
type Rings struct {
	// Method is AllRings by default.
	Method RingMethod `json:"method"`
	// Size is the width of the sorting median in columns: odd, 3 to 1001, and 21 by default.
	Size int `json:"size"`
	// LargeSize is the same for the median that finds large and dead stripes, 61
	// by default. It should be over twice as wide as they are.
	LargeSize int `json:"large_size"`
	// SNR is how far a large or dead stripe must stand out: at least 1, and 3 by default.
	SNR float64 `json:"snr"`
	// Level is the number of wavelet levels: 1 to 16, and 4 by default.
	Level int `json:"level"`
	// Sigma is the width of the wavelet method's damping, in cycles per scan: up to 32, and 1 by default.
	Sigma float64 `json:"sigma"`
}

// RingFilter removes the stripes that become rings from sinograms of one shape.
type RingFilter struct {
	settings     Rings
	order        []int
	columns      int
	center       float64 // NaN if it is unknown
	halfTurn     bool    // or more
	narrow, wide *lanes.Median
	sorter       *stripe.Sorter
	damper       *stripe.Damper
}

// NewRingFilter returns the filter for sinograms with a view at each angle. The
// angles may come in any order.
func NewRingFilter(settings Rings, angles []float64, columns int) (*RingFilter, error) {
	s := Rings{
		cmp.Or(settings.Method, AllRings), cmp.Or(settings.Size, 21), cmp.Or(settings.LargeSize, 61),
		cmp.Or(settings.SNR, 3), cmp.Or(settings.Level, 4), cmp.Or(settings.Sigma, 1),
	}
	order, err := byAngle(angles, columns)
	if err = cmp.Or(s.check(), err); err != nil {
		return nil, err
	}
	f := &RingFilter{
		settings: s, order: order, columns: columns, center: math.NaN(), halfTurn: coversHalfATurn(angles),
		narrow: lanes.NewMedian(s.Size), wide: lanes.NewMedian(s.LargeSize),
	}
	if s.Method == WaveletRings {
		f.damper = stripe.NewDamper(len(order), s.Level, s.Sigma)
	} else if s.Method != DeadRings {
		f.sorter = stripe.NewSorter(len(order), columns)
	}
	return f, nil
}

// coversHalfATurn reports whether the views turn so far that the object's soft details cannot seem to stand still.
func coversHalfATurn(angles []float64) bool {
	const nearly = 170 * math.Pi / 180
	turned := make([]float64, len(angles))
	for i, angle := range angles {
		turned[i] = math.Remainder(angle, 2*math.Pi)
	}
	slices.Sort(turned)
	gap := 2*math.Pi - (turned[len(turned)-1] - turned[0])
	for i, angle := range turned[1:] {
		gap = max(gap, angle-turned[i])
	}
	return 2*math.Pi-gap >= nearly
}

func (s Rings) check() error {
	for _, size := range []int{s.Size, s.LargeSize} {
		if size < 3 || size > 1001 || size%2 == 0 {
			return fmt.Errorf("a ring size is %d: it must be odd, from 3 to 1001", size)
		}
	}
	switch {
	case !slices.Contains(RingMethods(), s.Method):
		return fmt.Errorf("unknown ring method %q: use one of %v", s.Method, RingMethods())
	case !(s.SNR >= 1 && s.SNR <= 1e6):
		return fmt.Errorf("the ring SNR is %g: it must be from 1 to 1e6", s.SNR)
	case s.Level < 1 || s.Level > 16:
		return fmt.Errorf("the ring level is %d: it must be from 1 to 16", s.Level)
	case !(s.Sigma > 0 && s.Sigma <= 32):
		return fmt.Errorf("the ring sigma is %g: it must be above 0 and at most 32", s.Sigma)
	}
	return nil
}

// About returns the filter for sinograms whose rotation axis is at a column.
// AllRings then tells round objects about the axis from stripes, which do not mirror each other.
func (f *RingFilter) About(center float64) *RingFilter {
	about := *f
	about.center = center
	return &about
}

// Settings returns the settings with their defaults filled in.
func (f *RingFilter) Settings() Rings { return f.settings }

// Scratch returns the length of the scratch space that Remove needs.
func (f *RingFilter) Scratch(threads int) int {
	switch {
	case f.sorter != nil:
		return f.sorter.Scratch(threads)
	case f.damper != nil:
		return f.damper.Scratch() * f.columns
	}
	return 0
}

// Remove corrects a sinogram in place, on that many threads, or on all for 0. It
// returns the number of columns that it found to be in dead or large stripes.
func (f *RingFilter) Remove(ctx context.Context, sinogram, scratch []float32, threads int) (columns int, err error) {
	return f.remove(ctx, sinogram, scratch, threads, nil)
}

// Stripes are what a [RingFilter] has found in a sinogram. They take a small part of its memory.
type Stripes struct{ changes stripe.Changes }

// Remove corrects one view's line of that sinogram in place, with the bits that the whole sinogram got.
func (s *Stripes) Remove(line []float32, view int) {
	for _, change := range s.changes {
		change(line, view)
	}
}

// Selective reports whether the method changes only what it finds to be a stripe. The others change every sample in its own way.
func (m RingMethod) Selective() bool { return m != SortingRings && m != WaveletRings }

// Find is Remove for a selective method, and adds what it finds to some stripes.
func (f *RingFilter) Find(ctx context.Context, found *Stripes, sinogram, scratch []float32, threads int) (columns int, err error) {
	if !f.settings.Method.Selective() {
		return 0, fmt.Errorf("the ring method %s changes every sample, so it can only remove stripes from a whole sinogram", f.settings.Method)
	}
	return f.remove(ctx, sinogram, scratch, threads, &found.changes)
}

func (f *RingFilter) remove(ctx context.Context, sinogram, scratch []float32, threads int, changes *stripe.Changes) (columns int, err error) {
	if err := checkLength("the sinogram", sinogram, len(f.order), f.columns); err != nil {
		return 0, err
	}
	s := stripe.Sinogram{Samples: sinogram, Columns: f.columns, Order: f.order, Threads: threads, Changes: changes}
	scratch = atLeast(scratch, f.Scratch(threads))
	var levelled stripe.Levelled
	switch f.settings.Method {
	case WaveletRings:
		return 0, f.damper.Damp(ctx, s, scratch)
	case DeadRings:
		return s.RemoveDead(ctx, f.wide, f.settings.SNR)
	case AllRings:
		if columns, err = s.RemoveSurelyDead(ctx, f.wide, f.settings.SNR, f.center); err != nil {
			return 0, err
		}
		if levelled, err = s.RemoveOffsets(ctx, f.center); err != nil {
			return 0, err
		}
	}
	sorted, err := f.sorter.Sort(ctx, s, scratch)
	if err != nil {
		return 0, err
	}
	large, err := f.smooth(ctx, sorted, levelled)
	if err != nil {
		return 0, err
	}
	if err := sorted.Restore(ctx); err != nil || !f.halfTurn {
		return columns + large, err
	}
	return columns + large, s.RemoveSoft(ctx, levelled)
}

// smooth runs the steps that share one sort.
func (f *RingFilter) smooth(ctx context.Context, sorted *stripe.Sorted, levelled stripe.Levelled) (int, error) {
	method := f.settings.Method
	if method == SortingRings {
		return 0, sorted.Smooth(ctx, f.narrow)
	}
	columns, err := sorted.RemoveLarge(ctx, f.wide, f.settings.SNR, levelled)
	if err != nil || method == LargeRings {
		return columns, err
	}
	return columns, sorted.RemovePartial(ctx, f.narrow, levelled)
}
